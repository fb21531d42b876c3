package history

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/engine"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/units"
)

// IsLatency reports whether Figure is a median time, and not a throughput.
func (e Entry) IsLatency() bool { return e.Kind == engine.HalfRoundTrip || e.Kind == engine.RoundTrip }

// Title is the test, such as "write_bw rc 64 KiB".
func (e Entry) Title() string {
	if e.Folded > 0 {
		return report.Printable("suite " + e.suiteName())
	}
	if e.MeshOutcome != "" {
		return report.Printable(strings.TrimSpace("mesh " + e.Used.Get("test") + " " + e.Used.Get("transport")))
	}
	return report.Printable(strings.TrimSpace(e.Used.Get("test") + " " + e.Used.Get("transport") + " " + e.Used.Get("size")))
}

// Outcome is the run's figure, or how it ended if that was badly.
func (e Entry) Outcome() string {
	switch {
	case e.Folded > 0:
		return units.Several(e.Folded, "run")
	case e.MeshOutcome != "":
		return report.Printable(e.MeshOutcome)
	case e.Figure == 0 || e.Status == engine.Failed:
		return report.Printable(string(e.Status))
	case e.IsLatency():
		return units.Duration(e.Figure)
	}
	return units.BitRate(e.Figure)
}

// Changes names what a person changed since another run, such as "qps 1→4". It leaves out the
// automatic values that followed.
func (e Entry) Changes(before Entry) string {
	var changes []string
	if before.Peer != e.Peer {
		changes = append(changes, "peer "+cmp.Or(before.Peer, "none")+"→"+cmp.Or(e.Peer, "none"))
	}
	if before.From != e.From {
		changes = append(changes, "from "+cmp.Or(before.From, "here")+"→"+cmp.Or(e.From, "here"))
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(e.Given)), maps.Keys(before.Given))
	names = slices.DeleteFunc(names, func(name string) bool { return e.Given[name] == before.Given[name] })
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if from, to := before.Used.Get(name), e.Used.Get(name); from != to {
			changes = append(changes, name+" "+cmp.Or(from, "none")+"→"+cmp.Or(to, "none"))
		}
	}
	return report.Printable(strings.Join(changes, ", "))
}

// Effect compares the figure with another run's, or is "" if they cannot be compared.
func (e Entry) Effect(before Entry) string {
	if e.Figure <= 0 || before.Figure <= 0 || e.Kind != before.Kind || e.Status == engine.Failed || before.Status == engine.Failed {
		return ""
	}
	return report.Change(e.Figure / before.Figure)
}

// Matches reports whether each word of a filter is somewhere in the entry, in any letter case. A
// word such as qps=1 must end where a word does, so that it does not find qps=16.
func (e Entry) Matches(filter string) bool {
	if filter == "" {
		return true
	}
	text := strings.ToLower(strings.Join([]string{e.ID, string(e.Status), e.Label, e.Group, e.Peer, e.Hosts[0], e.Hosts[1], strings.ReplaceAll(string(e.Used), ";", " "), ""}, " "))
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(filter)), func(word string) bool {
		if strings.Index(strings.TrimSuffix(word, "="), "=") > 0 {
			word += " "
		}
		return !strings.Contains(text, word)
	})
}

// IsEvidence reports whether the run has a figure and did not fail.
func (e Entry) IsEvidence() bool {
	return e.Figure > 0 && (e.Status == engine.Completed || e.Status == engine.Stopped)
}
