package mesh

import (
	"cmp"
	"slices"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/stats"
)

// A culprit is a piece that could explain some bad links, since next to no sound one crosses it the same way.
type culprit struct {
	piece int
	// ways are those in which it would be at fault.
	ways []crossing
	bad  []Link
	// sound counts the links that speak against it.
	sound int
}

func (c culprit) score() int { return len(c.bad) - c.sound }

func (c culprit) isOn(crossings []crossing) bool {
	return slices.ContainsFunc(c.ways, func(way crossing) bool { return slices.Contains(crossings, way) })
}

// pairs counts the pairs of hosts among its bad links.
func (c culprit) pairs() int {
	return len(lists.DistinctBy(c.bad, func(l Link) Link { return Link{min(l.From, l.To), max(l.From, l.To)} }))
}

// A crossingTally has the links that take one crossing.
type crossingTally struct {
	bad []Link
	// merit is that of the median bad link, if there is one with a figure.
	merit  *float64
	sounds int
}

// routed yields the links that tell something of the subnet and are still to be explained, with what they cross.
func (m *Map) routed(r *Rail, taken map[Link]bool, wanted func(Grade) bool, yield func(Link, []crossing)) {
	var crossings []crossing
	for l := range r.links {
		if grade := m.Grade(r, l); wanted(grade) && !taken[l] && r.routes.joins(l) {
			crossings = r.routes.crossings(crossings[:0], l, grade == Failed)
			yield(l, crossings)
		}
	}
}

func isBad(grade Grade) bool { return grade >= Low }

func isFine(grade Grade) bool { return grade == Fine }

// crossingTallies has only the crossings of bad links. A fine link speaks against one only if it is well ahead of
// those: a slower port's may be fine on a narrow cable, and so may one that was just within the bar.
func (m *Map) crossingTallies(r *Rail, taken map[Link]bool) map[crossing]*crossingTally {
	tallies := map[crossing]*crossingTally{}
	m.routed(r, taken, isBad, func(l Link, crossings []crossing) {
		for _, c := range crossings {
			if tallies[c] == nil {
				tallies[c] = &crossingTally{}
			}
			tallies[c].bad = append(tallies[c].bad, l)
		}
	})
	if len(tallies) == 0 {
		return nil
	}
	for _, tally := range tallies {
		figures := lists.Map(tally.bad, func(l Link) float64 { return float64(r.at(l).figure) })
		if slices.Sort(figures); figures[(len(figures)-1)/2] > 0 {
			tally.merit = new(m.merit(stats.Middle(figures)))
		}
	}
	m.routed(r, taken, isFine, func(l Link, crossings []crossing) {
		merit := m.merit(float64(r.at(l).figure))
		for _, c := range crossings {
			if tally := tallies[c]; tally != nil && (tally.merit == nil || merit-*tally.merit > m.margin()) {
				tally.sounds++
			}
		}
	})
	return tallies
}

// culprits come with the one that explains most first. Among equals that is a host, and then a cable.
func (m *Map) culprits(r *Rail, taken map[Link]bool) []culprit {
	t, byPiece := r.routes, map[int]culprit{}
	for c, tally := range m.crossingTallies(r, taken) {
		// Adaptive routing leads some tests round the bad cable of a group.
		badPerSound := 10
		if t.pieces[c.piece()].kind == cableGroupKind {
			badPerSound = 1
		}
		if len(tally.bad) > badPerSound*tally.sounds {
			found := byPiece[c.piece()]
			byPiece[c.piece()] = culprit{
				c.piece(), append(found.ways, c), append(found.bad, tally.bad...), found.sound + tally.sounds,
			}
		}
	}
	var all []culprit
	for _, found := range byPiece {
		slices.SortFunc(found.bad, func(a, b Link) int { return cmp.Or(a.From-b.From, a.To-b.To) })
		found.bad = slices.Compact(found.bad)
		all = append(all, found)
	}
	slices.SortFunc(all, func(a, b culprit) int {
		return cmp.Or(b.score()-a.score(), t.pieces[a.piece].compare(t.pieces[b.piece]), a.piece-b.piece)
	})
	return all
}

func (p piece) compare(other piece) int {
	kinds := []string{hostKind, cableKind, cableGroupKind, switchKind}
	return cmp.Or(slices.Index(kinds, p.kind)-slices.Index(kinds, other.kind),
		cmp.Compare(p.at.Node, other.at.Node), p.at.Port-other.at.Port)
}

// rivals are the other culprits that explain all that has been proven of the first, with no more against them.
func rivals(r *Rail, all []culprit) []culprit {
	proofs := lists.Filter(all[0].bad, r.proven)
	return lists.Filter(all[1:], func(other culprit) bool {
		return other.sound <= all[0].sound && len(missingFrom(other.bad, proofs)) == 0
	})
}

// missingFrom gives those of some links that a list lacks.
func missingFrom(list, links []Link) []Link {
	has := lists.Set(list)
	return lists.Filter(links, func(l Link) bool { return !has[l] })
}
