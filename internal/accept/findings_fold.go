package accept

import (
	"cmp"
	"slices"

	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/lists"
)

// mostAlike is how many faults of one kind are listed one by one.
const mostAlike = 5

// A likeness is shared by faults that may be one.
type likeness struct {
	kind, words string
	status      doctor.Status
	scope       scope
}

// faults has one for each thing to do, worst first.
func (q *inquiry) faults() []*fault {
	all := lists.FlatMap(lists.UpTo(len(q.Hosts)), q.foldCards)
	all = q.foldHosts(append(all, q.shared...))
	slices.SortStableFunc(all, worse)
	return all
}

func merged(alike []*fault) *fault {
	for _, other := range alike[1:] {
		alike[0].merge(other)
	}
	return alike[0]
}

// foldCards makes one fault of what several cards of a host have. Each has a slot and a cable of its own, so those
// are one fault only where they share a PCIe link, or all have it.
func (q *inquiry) foldCards(host int) (folded []*fault) {
	inUse := lists.Count(q.Hosts[host].Cards, func(card Card) bool { return !card.Spare })
	for _, alike := range lists.GroupBy(q.owned[host], hostLikeness) {
		family := familyOf(alike[0].kind())
		if family != pcieKind && family != linkRateKind || len(alike) >= inUse || !alike[0].fails() {
			folded = append(folded, merged(alike))
			continue
		}
		folded = append(folded, lists.Map(lists.GroupBy(alike, sharedHop), merged)...)
	}
	return folded
}

func hostLikeness(f *fault) likeness {
	// A card without its driver is both missing by its name and idle by its address.
	if f.kind() == missingCardKind {
		return likeness{kind: f.kind()}
	}
	return likeness{kind: f.kind(), status: f.lead().status}
}

func sharedHop(f *fault) string {
	onHop := lists.First(f.clues, func(c clue) bool { return c.hop != "" })
	return cmp.Or(onHop.hop, f.places[0].card())
}

// foldHosts makes one fault of a warning that several hosts have, and of a failure that most or many have.
func (q *inquiry) foldHosts(faults []*fault) (folded []*fault) {
	for _, alike := range lists.GroupBy(faults, clusterLikeness) {
		first := alike[0]
		count := len(lists.Distinct(lists.FlatMap(alike, (*fault).hosts)))
		most := count > 1 && 2*count > q.living() && first.scope == own && first.kind() != unreachableKind
		oneJob := !first.fails() || first.kind() == firmwareKind || first.kind() == mtuKind
		many := len(alike) > mostAlike && (first.scope == between || first.kind() == unreachableKind)
		switch {
		case most && isSymptom(first.kind()) && !first.standsOut():
			for _, f := range alike {
				f.everywhere, f.scope = true, elsewhere
			}
			folded = append(folded, merged(alike))
		case most, oneJob, many:
			folded = append(folded, merged(alike))
		default:
			folded = append(folded, alike...)
		}
	}
	return foldWidespread(folded)
}

func clusterLikeness(f *fault) likeness {
	like := likeness{kind: f.kind(), words: f.lead().summary, status: f.lead().status, scope: f.scope}
	switch {
	case f.everywhere, f.scope == between, isSymptom(f.kind()) && !f.standsOut():
		like.words = ""
	case isSymptom(f.kind()):
		like.words = "outlier"
	case f.scope == elsewhere && f.fails():
		like.words += f.part
	}
	return like
}

// foldWidespread leaves one fault of each kind that is everywhere, whichever steps found it so.
func foldWidespread(faults []*fault) []*fault {
	first := map[string]*fault{}
	return slices.DeleteFunc(faults, func(f *fault) bool {
		if !f.everywhere {
			return false
		}
		if first[f.kind()] == nil {
			first[f.kind()] = f
			return false
		}
		first[f.kind()].merge(f)
		return true
	})
}
