package history

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/engine"
	"github.com/bandscope/bandscope/internal/report"
)

// incidental are the options that an experiment sets for its own ends.
var incidental = []string{"duration", "warmup", "flow-label"}

// Since is what a list says of a run beside an earlier one.
func (e Entry) Since(before Entry) (changes, effect string) {
	if e.Folded+before.Folded > 0 || e.MeshOutcome+before.MeshOutcome != "" {
		return "", ""
	}
	return e.changes(before), e.effect(before)
}

// changes names what a person changed, and leaves out the automatic values that followed. A narrow
// list shows only the first change, so the incidental ones go last.
func (e Entry) changes(before Entry) string {
	var first, last []string
	if before.Peer != e.Peer {
		first = append(first, report.OptionChange("peer", before.Peer, e.Peer))
	}
	if before.From != e.From {
		first = append(first, report.OptionChange("from", cmp.Or(before.From, "here"), cmp.Or(e.From, "here")))
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(e.Given)), maps.Keys(before.Given))
	names = slices.DeleteFunc(names, func(name string) bool { return e.Given[name] == before.Given[name] })
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		switch from, to := before.Used.Get(name), e.Used.Get(name); {
		case from == to:
		case slices.Contains(incidental, name):
			last = append(last, report.OptionChange(name, from, to))
		default:
			first = append(first, report.OptionChange(name, from, to))
		}
	}
	return report.Printable(strings.Join(append(first, last...), ", "))
}

// effect compares the figures. Runs of different tests or transports have none to show.
func (e Entry) effect(before Entry) string {
	measured := func(e Entry) bool { return e.Figure > 0 && e.Status != engine.Failed }
	same := func(option string) bool { return e.Used.Get(option) == before.Used.Get(option) }
	if !measured(e) || !measured(before) || e.Kind != before.Kind || !same("test") || !same("transport") {
		return ""
	}
	return report.Change(e.Figure / before.Figure)
}
