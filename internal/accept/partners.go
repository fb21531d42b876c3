package accept

import (
	"slices"

	"github.com/bandscope/bandscope/internal/lists"
)

// arrange picks the next runs, with each host in at most one. When it is late, only untested sides get one.
func (t *trials) arrange(late bool) (matches []match) {
	living := lists.Filter(t.hosts, func(host int) bool { return t.found.Hosts[host].Gone == "" })
	proven := t.provenRails(living)
	wants := func(s *side) bool {
		// Only a sound partner is worth anything after two others, and the search for one is long.
		hopeless := lists.Count(s.tries, try.isBad) > 1 && !proven[1-s.way][s.card.Rail]
		return s.tries == nil || !late && !hopeless && s.inDoubt()
	}
	busy := map[int]bool{}
	for at, host := range living {
		for way := range 2 {
			wanting := lists.Filter(t.sides[host][way], wants)
			if busy[host] || wanting == nil {
				continue
			}
			// The neighbours come first, since they most likely share a switch and no cable with other pairs.
			others := slices.Concat(living[at+1:], living[:at])
			if partner, found := t.partnerFor(wanting, others, busy); found {
				busy[host], busy[partner] = true, true
				matches = append(matches, t.matchOf(host, way, partner))
			}
		}
	}
	return matches
}

// provenRails are those on which some side has done well, each way.
func (t *trials) provenRails(hosts []int) [2]map[string]bool {
	proven := [2]map[string]bool{{}, {}}
	for _, host := range hosts {
		for _, s := range slices.Concat(t.sides[host][outward], t.sides[host][inward]) {
			proven[s.way][s.card.Rail] = proven[s.way][s.card.Rail] || s.didWell()
		}
	}
	return proven
}

// counterpart is a host's side that faces another's, or nil.
func (t *trials) counterpart(s *side, host int) *side {
	return lists.First(t.sides[host][1-s.way], func(other *side) bool { return other.card.Rail == s.card.Rail })
}

// What a partner is worth to a side, from the least.
const (
	useless = iota
	// metBefore can still clear a slow or starved run.
	metBefore
	doubtful
	lesser
	sound
	// untested is tested by the same run.
	untested
)

func (s *side) worthOf(partner *side) int {
	if partner == nil || partner.isBroken() {
		return useless
	}
	met := lists.Count(s.tries, func(t try) bool { return t.partner == partner }) > 0
	switch {
	case met && (s.didWell() || lists.Count(s.tries, try.isBad) > 1 || lists.Count(s.tries, try.isHard) > 0):
		return useless
	case met:
		return metBefore
	case s.tries == nil && partner.tries == nil:
		return untested
	case partner.didWell() && s.isMatchedBy(partner):
		return sound
	case s.didWell():
		return useless
	case partner.didWell():
		return lesser
	case lists.Count(s.tries, try.isBad) > 1:
		// Where every host falls short, a third of them tells nothing new.
		return useless
	}
	return doubtful
}

// partnerFor takes the first host that is worth most to some sides. If those are all busy, the sides wait for one.
func (t *trials) partnerFor(wanting []*side, others []int, busy map[int]bool) (partner int, found bool) {
	// Past so many hosts, a free partner is good enough.
	const mostCompared = 64
	most := 0
	for compared, other := range others {
		worth := 0
		for _, s := range wanting {
			worth += s.worthOf(t.counterpart(s, other))
		}
		if worth > most || worth == most && worth > 0 && !found {
			most, partner, found = worth, other, !busy[other]
		}
		if found && (most == len(wanting)*untested || compared >= mostCompared) {
			break
		}
	}
	return partner, found
}

// matchOf has all the cards that the two hosts have on the same rails, also where only one is in doubt, since cards may
// be slow only together. A broken one is left out, lest it stall the run.
func (t *trials) matchOf(host, way, partner int) match {
	m := match{from: host, to: partner}
	if way == inward {
		m.from, m.to = partner, host
	}
	for _, sender := range t.sides[m.from][outward] {
		if receiver := t.counterpart(sender, m.to); receiver != nil && !sender.isBroken() && !receiver.isBroken() {
			m.pairs = append(m.pairs, [2]*side{sender, receiver})
		}
	}
	return m
}
