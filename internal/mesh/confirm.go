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
)

// confirm runs the outliers again, each alone, and then finds out which end of each is to blame.
func (r *Run) confirm(ctx context.Context, rail *Rail) {
	m := &r.found
	proofs, budget := make([][2]int, len(m.Hosts)), 64+4*len(m.Hosts)
	alone := func(l Link) {
		if budget--; budget >= 0 && ctx.Err() == nil {
			r.announce("running %s → %s again, alone", m.Hosts[l.From], m.Hosts[l.To])
			r.together(ctx, rail, []Link{l}, true)
		}
	}
	for l := range rail.Links {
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
	// What a blamed host does not explain has been passed over above, and is still owed its run.
	standings := m.standings(rail)
	m.blameHosts(rail, standings)
	for _, s := range standings {
		for _, l := range s.bad[sending] {
			if !rail.At(l).Alone {
				alone(l)
			}
		}
	}
}

// crossChecks are the untested links between each suspect that has had few partners and some hosts above suspicion.
func (m *Map) crossChecks(rail *Rail, proofs [][2]int) (links []Link) {
	var sound []int
	for host, proof := range proofs {
		if proof == [2]int{} && m.Gone[host] == "" && len(sound) < leastPartners-1 {
			sound = append(sound, host)
		}
	}
	for host, s := range m.standings(rail) {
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
	return slices.DeleteFunc(links, func(l Link) bool { return rail.At(l).tested() })
}
