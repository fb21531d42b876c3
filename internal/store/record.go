// Package store keeps records of any kind, each in a file of its own, and knows the user's folders. It
// reads a record's header, and leaves the body to the feature that wrote it. docs/formats.md gives the
// format.
package store

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/spec"
)

// Record is one file of the store.
type Record struct {
	Header
	Body Body
}

// Body is a record's second and third lines, as JSON.
type Body struct {
	// Summary has the fields of `run --json` that apply to the record's kind.
	Summary json.RawMessage
	// Detail has the rest, which only the kind's own feature reads.
	Detail json.RawMessage
}

// Kind says which feature a record belongs to.
type Kind string

// The kinds. A suite or an A/B has a record in [Store.Groups], and its runs bear its kind too.
const (
	Run   Kind = "run"
	Mesh  Kind = "mesh"
	Suite Kind = "suite"
	AB    Kind = "ab"
	// Subnet is a discovery, which is in [Store.Subnets].
	Subnet Kind = "subnet"
	// Acceptance is that of a cluster, which is in [Store.Acceptances].
	Acceptance Kind = "acceptance"
)

// Header is a record's first line: all that a list of records shows.
type Header struct {
	Format  int           `json:"format"`
	ID      string        `json:"id"`
	Kind    Kind          `json:"kind"`
	Started time.Time     `json:"started"`
	Status  model.Status  `json:"status"`
	Verdict model.Verdict `json:"verdict"`
	Label   string        `json:"label,omitzero"`
	// Group and GroupName are the ID and the Name of the record's [Group].
	Group     string `json:"group,omitzero"`
	GroupName string `json:"group_name,omitzero"`
	// GroupVerdict is that of a whole group, in the last of its records.
	GroupVerdict model.Verdict `json:"suite_verdict,omitzero"`
	// Subject and Outcome are a group's own record in words: what it varied, and what it found.
	Subject string `json:"subject,omitzero"`
	Outcome string `json:"outcome,omitzero"`
	// Peer is the HOST that was given, and Hosts the names of the two ends.
	Peer  string    `json:"peer,omitzero"`
	Hosts [2]string `json:"hosts"`
	// From is the flag of that name. Of --launcher, only the program's name is ever stored or read.
	From     string `json:"from,omitzero"`
	Launcher string `json:"launcher,omitzero"`
	// Brief takes the place of Figure for many runs together, as in "16 hosts, 1 fault".
	Brief string `json:"mesh,omitzero"`
	// AllHosts has the hosts of those runs, parted by spaces, for filters.
	AllHosts string `json:"mesh_hosts,omitzero"`
	// Given holds the options that a person gave, and Used all that the run used.
	Given map[string]string `json:"given"`
	Used  Options           `json:"used"`
	// Figure is the result's [Figure], and LatencyKind what its times are of.
	Figure      float64           `json:"figure,omitzero"`
	LatencyKind model.LatencyKind `json:"latency_kind,omitzero"`
	// Rest is the length in bytes of the body, by which a list finds a cut file.
	Rest int `json:"rest_bytes"`
	// Checksum is absent from the first records.
	Checksum string `json:"checksum,omitzero"`
}

// Group ties together the runs of one sweep, repeat, tuning, suite or A/B. It is zero for a run on its own.
type Group struct {
	Kind Kind
	// ID is the name that people use for the group, and Name what its feature calls it.
	ID, Name string
}

// NewGroup returns a group of plain runs.
func NewGroup() Group { return Group{Kind: Run, ID: "g" + strings.ToLower(rand.Text()[:8])} }

// NewID returns an id for a record that started at some time.
func NewID(started time.Time) string {
	return started.UTC().Format(idTime) + "-" + strings.ToLower(rand.Text()[:6])
}

// Join puts the record in a group.
func (h *Header) Join(group Group) {
	h.Kind = cmp.Or(group.Kind, Run)
	h.Group, h.GroupName = group.ID, group.Name
}

// IsLatency reports whether Figure is a median time, and not a throughput.
func (h Header) IsLatency() bool {
	return h.LatencyKind == model.HalfRoundTrip || h.LatencyKind == model.RoundTrip
}

// Matches reports whether each word of a filter is somewhere in the header, in any letter case. A
// word such as qps=1 must end where a word does, so that it does not find qps=16.
func (h Header) Matches(filter string) bool {
	if filter == "" {
		return true
	}
	options := strings.ReplaceAll(string(h.Used), ";", " ")
	parts := []string{h.ID, string(h.Status), string(h.Verdict), h.Label, h.Group,
		h.Peer, h.Hosts[0], h.Hosts[1], h.AllHosts, options}
	if h.Kind == Subnet || h.Kind == Acceptance {
		parts = append(parts, string(h.Kind))
	}
	text := strings.ToLower(strings.Join(parts, " ") + " ")
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(filter)), func(word string) bool {
		if strings.Index(strings.TrimSuffix(word, "="), "=") > 0 {
			word += " "
		}
		return !strings.Contains(text, word)
	})
}

// HasFigure reports whether the run has a figure and ended without an error. It may have missed a threshold.
func (h Header) HasFigure() bool {
	return h.Figure > 0 && (h.Status == model.Completed || h.Status == model.Stopped)
}

// Identity is the same for two copies of a run. An id alone is not enough, since a file may have none.
func (h Header) Identity() string { return fmt.Sprint(h.ID, " ", h.Figure) }

// Figure is the one number by which a run is judged: bits a second, or a latency test's median in
// nanoseconds. It is zero when the run has none.
func Figure(r model.Result) float64 {
	switch {
	case !spec.IsLatency(&r.Spec):
		return r.BitsPerSecond
	case r.Latency != nil:
		return r.Latency.P50
	}
	return 0
}

// Options are written "name=value;name=value", which is several times quicker to read than a map.
type Options string

// OptionsOf lists those that s gives.
func OptionsOf(s model.Spec) Options {
	var pairs []string
	for _, option := range spec.Options() {
		if value := option.Get(s); value != "" {
			// The layers of a libfabric provider may be joined by either mark.
			pairs = append(pairs, option.Name+"="+strings.ReplaceAll(value, ";", "+"))
		}
	}
	return Options(strings.Join(pairs, ";"))
}

// Get returns "" for an option that was not used.
func (o Options) Get(name string) string {
	for pair := range strings.SplitSeq(string(o), ";") {
		if value, found := strings.CutPrefix(pair, name); found && strings.HasPrefix(value, "=") {
			return value[1:]
		}
	}
	return ""
}
