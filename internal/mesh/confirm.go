package mesh

import (
	"context"
	"slices"
)

const (
	// A host is taken to be bad one way, without more runs, after this many of its links have been.
	enoughProof = 3
	// Telling a host from a pair takes this many partners.
	leastPartners = 3
	mostPasses    = 3
	mostTries     = 3
)

// confirm runs the outliers again, each alone, and then finds out which end of each is to blame.
func (r *Run) confirm(ctx context.Context, rail *Rail) {
	m := &r.found
	proofs, budget := make([][2]int, len(m.Hosts)), 64+8*len(m.Hosts)
	alone := func(l Link) {
		if budget--; budget >= 0 && ctx.Err() == nil {
			r.announce("running %s → %s again, alone", m.Hosts[l.From], m.Hosts[l.To])
			r.together(ctx, rail, []Link{l}, true)
			// A passing stall only ever makes a figure worse, so a near miss is believed after more tries.
			for try := 1; try < mostTries && m.Grade(rail, l) == Low; try++ {
				r.together(ctx, rail, []Link{l}, true)
			}
		}
	}
	for l := range rail.links {
		if m.Grade(rail, l) < Low || proofs[l.From][sending] >= enoughProof || proofs[l.To][receiving] >= enoughProof {
			continue
		}
		if alone(l); m.Grade(rail, l) >= Low {
			proofs[l.From][sending]++
			proofs[l.To][receiving]++
		}
	}
	for _, l := range m.crossChecks(rail, proofs) {
		alone(l)
	}
	// Each run may change who is blamed, and so what is still owed.
	for range mostPasses {
		for _, l := range m.owed(rail) {
			alone(l)
		}
	}
}

// owed are the outliers that have been passed over, and that no blamed host explains.
func (m *Map) owed(rail *Rail) []Link {
	standings := m.standings(rail)
	_, links := m.blameHosts(rail, standings)
	for _, s := range standings {
		links = append(links, s.bad[sending]...)
	}
	return slices.DeleteFunc(links, func(l Link) bool { return rail.at(l).alone })
}

// crossChecks are the untested links between each suspect that has had few partners and some hosts above suspicion.
func (m *Map) crossChecks(rail *Rail, proofs [][2]int) (links []Link) {
	var sound []int
	standings := m.standings(rail)
	for host, s := range standings {
		if len(s.bad[sending])+len(s.bad[receiving]) == 0 && m.Gone[host] == "" && len(sound) < leastPartners-1 {
			sound = append(sound, host)
		}
	}
	for host, s := range standings {
		if proofs[host] == [2]int{} || min(s.tested[sending], s.tested[receiving]) >= leastPartners {
			continue
		}
		for _, other := range sound {
			links = append(links, Link{host, other}, Link{other, host})
		}
		for _, l := range s.bad[sending] {
			links = append(links, l.reversed())
		}
	}
	return slices.DeleteFunc(links, func(l Link) bool { return rail.at(l).tested() })
}
