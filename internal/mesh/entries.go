package mesh

import "iter"

// An Entry is a link's line in a report.
type Entry struct {
	Link
	// Figure and Share are those of Reading. The figure of a Starved link says nothing of the fabric.
	Figure, Share float64
	Grade         Grade
	// Missed means that it did not meet a threshold of the Spec.
	Missed bool
	// Failure says why it has no figure: its test failed, or one of its hosts was gone.
	Failure string
}

// Entries are a rail's links that were tested, and those that a gone or failing host kept from it. They come one at
// a time, since there may be millions.
func (m *Map) Entries(r *Rail) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for l := range r.links {
			if !yield(m.entry(r, l)) {
				return
			}
		}
		for step := range m.Pattern.Steps(len(m.Hosts)) {
			for _, l := range m.step(step) {
				if !r.at(l).tested() && (m.lost(l) || r.Skipped > 0) && !yield(m.entry(r, l)) {
					return
				}
			}
		}
	}
}

func (m *Map) entry(r *Rail, l Link) Entry {
	cell := r.at(l)
	entry := Entry{Link: l, Grade: m.Grade(r, l), Missed: cell.missed}
	switch entry.Figure, entry.Share = m.Reading(r, l); {
	case cell.figure > 0, cell.isStarved():
	case cell.cause > 0:
		entry.Failure = m.Causes[cell.cause-1]
	case m.Gone[l.From] != "":
		entry.Failure = m.Hosts[l.From] + " is gone: " + m.Gone[l.From]
	case m.Gone[l.To] != "":
		entry.Failure = m.Hosts[l.To] + " is gone: " + m.Gone[l.To]
	default:
		entry.Failure = "it was left out, since one end kept failing"
	}
	return entry
}

// Advice says where to look for what is blamed.
func (b Blame) Advice() string {
	switch b.Kind {
	case unreachableKind:
		return "Check that the host is up and that its agent can be reached or started."
	case portKind:
		return "Reseat or replace the port's cable, and check the speeds that are enabled at both of its ends."
	case pairKind, groupKind:
		return "Check the switches and cables between these hosts. With --subnet the mesh can name one."
	case cableKind, cableGroupKind, switchKind, oneOfKind:
		return "Look at the width, speed and errors of the parts that are named with `bandscope subnet`, " +
			"and reseat or replace the cable."
	}
	return "Run `bandscope doctor` on the host, and check its card's PCIe link, its cable and its switch port."
}
