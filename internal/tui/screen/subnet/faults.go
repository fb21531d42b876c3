package subnet

import (
	"cmp"
	"slices"

	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/topology"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/units"
)

// faults are a subnet's findings, by the rows that show them.
type faults struct {
	all []doctor.SubnetFinding
	// at has a cable's under both its ends, and within those of a branch and of all its ports.
	at     map[topology.End][]doctor.SubnetFinding
	within map[topology.GUID][]doctor.SubnetFinding
	// stops has one row for each faulty cable or node, in the tree's order.
	stops []topology.End
	// degraded counts the cables that are narrow or slow, and others the findings of other checks.
	degraded, others int
}

// examine reads nothing that Update changes, so any goroutine may call it.
func (t *tree) examine(growth map[topology.End]topology.Traffic) *faults {
	f := &faults{at: map[topology.End][]doctor.SubnetFinding{}, within: map[topology.GUID][]doctor.SubnetFinding{}}
	degraded := map[topology.End]bool{}
	for _, found := range doctor.ExamineSubnet(t.Subnet, growth) {
		f.all = append(f.all, found)
		ends := t.rowsOf(found.End)
		for _, end := range ends {
			f.at[end], f.within[end.Node] = append(f.at[end], found), append(f.within[end.Node], found)
		}
		if len(ends) > 0 {
			f.stops = append(f.stops, ends[0])
		}
		if len(ends) > 0 && (found.Check == "link-width" || found.Check == "link-speed") {
			degraded[ends[0]] = true
		} else {
			f.others++
		}
	}
	slices.SortFunc(f.stops, t.compare)
	f.stops, f.degraded = slices.Compact(f.stops), len(degraded)
	return f
}

// rowsOf are the rows that show an end or its cable, in the tree's order.
func (t *tree) rowsOf(end topology.End) []topology.End {
	end, found := t.place(end)
	if !found {
		return nil
	}
	ends := []topology.End{end}
	if port := t.Port(end); port != nil && t.branches[port.Peer.Node] != nil {
		ends = append(ends, port.Peer)
	}
	slices.SortFunc(ends, t.compare)
	return ends
}

func (t *tree) compare(a, b topology.End) int {
	return cmp.Or(t.branches[a.Node].rank-t.branches[b.Node].rank, a.Port-b.Port)
}

func (t *tree) nextFault() {
	from := t.selected()
	next := slices.IndexFunc(t.faults.stops, func(stop topology.End) bool {
		if from.branch == nil {
			return t.branches[stop.Node].rank >= from.tier.branches[0].rank
		}
		return t.compare(stop, from.end) > 0
	})
	t.goTo(t.faults.stops[max(0, next)])
}

func (f *faults) summary() string {
	others := units.SeveralIfAny(f.others, "finding")
	if f.degraded > 0 {
		others = units.SeveralIfAny(f.others, "other fault")
	}
	words := report.Join("  ", report.Known("%d degraded", f.degraded), others)
	_, ink := signOf(f.all)
	return cmp.Or(ink.Paint(words), ui.Good.Paint("no faults"))
}

// signOf marks the worst of some findings.
func signOf(findings []doctor.SubnetFinding) (string, ui.Ink) {
	switch {
	case len(findings) == 0:
		return "", ui.Plain
	case slices.ContainsFunc(findings, func(f doctor.SubnetFinding) bool { return f.Status == doctor.Fail }):
		return "✗", ui.Bad
	}
	return "!", ui.Warning
}
