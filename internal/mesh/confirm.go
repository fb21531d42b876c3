package mesh

import (
	"cmp"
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
	// The budget is how many links of one rail may run again.
	baseBudget, budgetPerHost = 64, 8
)

// confirm runs the outliers again, each alone, and then finds out which end of each is to blame.
func (r *Run) confirm(ctx context.Context, rail *Rail) {
	m := &r.found
	proofs, budget := make([][2]int, len(m.Hosts)), baseBudget+budgetPerHost*len(m.Hosts)
	alone := func(l Link) {
		if budget > 0 && ctx.Err() == nil {
			budget--
			r.runAlone(ctx, rail, l)
		}
	}
	for l := range rail.links {
		if m.Grade(rail, l) < Low || proofs[l.From][sending] >= enoughProof || proofs[l.To][receiving] >= enoughProof {
			continue
		}
		alone(l)
		if m.Grade(rail, l) >= Low {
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

func (r *Run) runAlone(ctx context.Context, rail *Rail, l Link) {
	r.announce("running %s → %s again, alone", r.Hosts[l.From], r.Hosts[l.To])
	before, first := r.found.Grade(rail, l), r.found.Describe(rail, l)
	// A passing stall only ever makes a figure worse, so a near miss is believed after more tries.
	for range mostTries {
		r.together(ctx, rail, []Link{l}, true)
		if r.found.Grade(rail, l) != Low {
			break
		}
	}
	if before >= Low && r.found.Grade(rail, l) == Fine {
		r.change(func(m *Map) { m.noteRecovery(before, rail.sentence("%s", first)) })
	}
}

func (m *Map) noteRecovery(before Grade, example string) {
	kind := &m.Slowed
	if before == Failed {
		kind = &m.Faltered
	}
	kind.Count++
	kind.Example = cmp.Or(kind.Example, example)
}

// owed are the runs alone that blame still waits for: a few for each suspect without proof, and each outlier that no suspect explains.
func (m *Map) owed(rail *Rail) (links []Link) {
	suspects, rest := m.suspects(rail)
	for _, s := range suspects {
		if _, proven := s.proof(rail); !proven {
			links = append(links, s.links[:min(len(s.links), enoughProof)]...)
		}
	}
	return slices.DeleteFunc(append(links, rest...), func(l Link) bool { return rail.at(l).alone })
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
