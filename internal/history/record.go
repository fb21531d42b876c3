// Package history keeps every run in a file of its own. docs/formats.md gives the format.
package history

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bandscope/bandscope/engine"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/plan"
)

// format is the version of the files that this release writes.
const format = 1

var errCut = errors.New("it has been cut short")

// Entry is the first line of a record: all that a list of runs shows.
type Entry struct {
	Format  int           `json:"format"`
	ID      string        `json:"id"`
	Started time.Time     `json:"started"`
	Status  engine.Status `json:"status"`
	Label   string        `json:"label,omitzero"`
	// Group is shared by the runs of one sweep, repeat, A/B or tuning.
	Group string `json:"group,omitzero"`
	// Peer is the HOST that was given, and Hosts the names of the two ends.
	Peer  string    `json:"peer,omitzero"`
	Hosts [2]string `json:"hosts"`
	// From and Launcher are the flags of those names.
	From     string `json:"from,omitzero"`
	Launcher string `json:"launcher,omitzero"`
	// MeshOutcome is set when the record is of a whole mesh, such as "16 hosts, 1 fault".
	MeshOutcome string `json:"mesh,omitzero"`
	// MeshHosts has its hosts' names, parted by spaces, for filters.
	MeshHosts string `json:"mesh_hosts,omitzero"`
	// Given holds the options that a person gave, and Used all that the run used.
	Given plan.Settings `json:"given"`
	Used  Options       `json:"used"`
	// Figure is plan.Figure of the result, and Kind what its times are of.
	Figure float64            `json:"figure,omitzero"`
	Kind   engine.LatencyKind `json:"latency_kind,omitzero"`
	// Rest is the length in bytes of the lines that follow, by which a list finds a cut file.
	Rest int `json:"rest_bytes"`
	// Folded counts the runs of a suite for which the entry stands in a list. It is then no run itself.
	Folded int `json:"-"`
}

// Options are written "name=value;name=value", which is several times quicker to read than a map.
type Options string

func optionsOf(s engine.Spec) Options {
	var pairs []string
	for _, option := range engine.Options() {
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

// Record is all that is kept of a run.
type Record struct {
	Entry
	// Result has its hosts and its histograms' buckets, which its own JSON leaves out.
	Result engine.Result
	Series Series
	Mesh   *mesh.Map
}

// evidence is the third line of a record.
type evidence struct {
	Hosts          [2]engine.Host `json:"hosts"`
	Histogram      [][3]float64   `json:"histogram,omitzero"`
	ProbeHistogram [][3]float64   `json:"probe_histogram,omitzero"`
	Series         Series         `json:"series"`
	Mesh           *mesh.Map      `json:"mesh,omitzero"`
}

// NewRecord describes a run that has ended.
func NewRecord(given engine.Spec, peer string, result engine.Result, series Series) Record {
	result.Hosts = [2]engine.Host{
		withDevices(result.Hosts[0], result.Local, result.SecondLocal), withDevices(result.Hosts[1], result.Peer, result.SecondPeer),
	}
	return Record{
		Entry: Entry{
			Format: format, ID: result.ID, Started: result.Started, Status: result.Status, Peer: peer,
			Hosts: [2]string{result.Local.Host, result.Peer.Host}, Given: plan.SettingsOf(given), Used: optionsOf(result.Spec),
			Figure: plan.Figure(result), Kind: result.LatencyKind,
		},
		Result: result, Series: series,
	}
}

// withDevices keeps the devices that the run used, since it looked closely at no others.
func withDevices(host engine.Host, ends ...engine.End) engine.Host {
	host.Routes = nil
	host.Devices = slices.DeleteFunc(slices.Clone(host.Devices), func(device engine.Device) bool {
		return !slices.ContainsFunc(ends, func(end engine.End) bool { return end.Device == device.Name })
	})
	return host
}

func (r Record) encode() ([]byte, error) {
	var rest, whole bytes.Buffer
	lines := json.NewEncoder(&rest)
	err := errors.Join(lines.Encode(r.Result), lines.Encode(evidence{r.Result.Hosts, bars(r.Result.Latency), bars(r.Result.Probe), r.Series, r.Mesh}))
	r.Rest = rest.Len()
	err = errors.Join(err, json.NewEncoder(&whole).Encode(r.Entry))
	return append(whole.Bytes(), rest.Bytes()...), err
}

func decodeEntry(line []byte) (entry Entry, err error) {
	switch err := json.Unmarshal(line, &entry); {
	case entry.Format > format:
		return entry, fmt.Errorf("it has format %d, from a later bandscope", entry.Format)
	case err != nil:
		return entry, err
	case entry.Format < 1 || entry.ID == "":
		return entry, errors.New("it is no record of a run")
	}
	return entry, nil
}

func decode(text []byte) (r Record, err error) {
	first, rest, _ := bytes.Cut(text, []byte("\n"))
	if r.Entry, err = decodeEntry(first); err != nil {
		return r, err
	}
	if len(rest) < r.Rest {
		return r, errCut
	}
	var found evidence
	lines := json.NewDecoder(bytes.NewReader(rest))
	if err := cmp.Or(lines.Decode(&r.Result), lines.Decode(&found)); err != nil {
		return r, err
	}
	r.Result.Hosts, r.Series, r.Mesh = found.Hosts, found.Series, found.Mesh
	restore(r.Result.Latency, found.Histogram)
	restore(r.Result.Probe, found.ProbeHistogram)
	return r, nil
}

func bars(latency *engine.Latency) (bars [][3]float64) {
	if latency != nil {
		for _, bucket := range latency.Buckets {
			bars = append(bars, [3]float64{bucket.Low, bucket.High, float64(bucket.Count)})
		}
	}
	return bars
}

func restore(latency *engine.Latency, bars [][3]float64) {
	if latency != nil {
		for _, bar := range bars {
			latency.Buckets = append(latency.Buckets, engine.Bucket{Low: bar[0], High: bar[1], Count: uint64(bar[2])})
		}
	}
}
