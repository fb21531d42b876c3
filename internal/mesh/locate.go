package mesh

import (
	"context"
	"maps"
	"slices"

	"github.com/bandscope/bandscope/internal/lists"
)

// A search explains a rail's bad links by its routes, one culprit after another.
type search struct {
	*Run
	rail   *Rail
	budget *int
	// settled are the culprits so far, and taken their links.
	settled []culprit
	taken   map[Link]bool
	// tried are the links that it has run, so that one which gives nothing is not run for ever.
	tried map[Link]bool
}

// locate names the cables and switches that explain bad links. Hosts compete with them, so that a slow one is not
// taken for its leaf's cable, but are left to be blamed as they are without a subnet.
func (r *Run) locate(ctx context.Context, rail *Rail, budget *int) {
	if rail.routes == nil {
		return
	}
	s := search{Run: r, rail: rail, budget: budget, taken: map[Link]bool{}, tried: map[Link]bool{}}
	var found located
	for ctx.Err() == nil {
		all := r.found.culprits(rail, s.taken)
		if all == nil {
			break
		}
		best, others := all[0], rivals(rail, all)
		if *budget > 0 && s.learn(ctx, best, others) {
			continue
		}
		tied := lists.Filter(others, func(other culprit) bool { return other.score() == best.score() })
		found.add(&r.found, rail, append([]culprit{best}, tied...))
		s.settled = append(s.settled, best)
		maps.Copy(s.taken, lists.Set(best.bad))
	}
	found.addNarrow(&r.found, rail)
	r.change(func(*Map) { rail.located, rail.Wiring.Alike = found, found.alike })
}

// learn makes the one retest or extra test that says most about the best culprit. It is false if none is left.
func (s *search) learn(ctx context.Context, best culprit, others []culprit) bool {
	if lists.Count(best.bad, s.rail.proven) < enoughRetests && s.retestOneOf(ctx, best.bad) {
		return true
	}
	if !slices.ContainsFunc(best.bad, s.rail.proven) {
		return false
	}
	for _, other := range others {
		if s.separate(ctx, best, other) {
			return true
		}
	}
	return s.widen(ctx, best)
}

// separate looks for a link that only one of two culprits would slow.
func (s *search) separate(ctx context.Context, best, other culprit) bool {
	only := func(a, b culprit) func(Link, []crossing) bool {
		return func(_ Link, crossings []crossing) bool { return a.isOn(crossings) && !b.isOn(crossings) }
	}
	return s.retestOneOf(ctx, missingFrom(other.bad, best.bad)) || s.retestOneOf(ctx, missingFrom(best.bad, other.bad)) ||
		s.testOne(ctx, only(other, best)) || s.testOne(ctx, only(best, other))
}

// widen tries a piece with enough pairs to tell it from one of them, and a cable or a host the other way too.
func (s *search) widen(ctx context.Context, best culprit) bool {
	if best.pairs() < leastPartners && s.testOne(ctx, func(l Link, crossings []crossing) bool {
		return best.isOn(crossings) && !slices.Contains(best.bad, l.reversed())
	}) {
		return true
	}
	back, crossed := crossingOf(best.piece, 1-best.ways[0].way()), false
	s.found.routed(s.rail, s.taken, func(grade Grade) bool { return isFine(grade) || isBad(grade) },
		func(_ Link, crossings []crossing) { crossed = crossed || slices.Contains(crossings, back) })
	return !crossed && s.testOne(ctx, func(_ Link, crossings []crossing) bool { return slices.Contains(crossings, back) })
}

func (s *search) retestOneOf(ctx context.Context, links []Link) bool {
	at := slices.IndexFunc(links, func(l Link) bool { return !s.rail.decided(l) })
	if at < 0 {
		return false
	}
	s.retestOnce(ctx, s.rail, links[at], s.budget)
	return true
}

// testOne runs the first untested link that fits, and that crosses no earlier culprit.
func (s *search) testOne(ctx context.Context, fits func(Link, []crossing) bool) bool {
	var crossings []crossing
	for at := range len(s.Hosts) * len(s.Hosts) {
		l := Link{at / len(s.Hosts), at % len(s.Hosts)}
		if s.rail.at(l).tested() || s.tried[l] || s.found.lost(l) || !s.rail.routes.joins(l) {
			continue
		}
		crossings = s.rail.routes.crossings(crossings[:0], l, false)
		if fits(l, crossings) && !slices.ContainsFunc(s.settled, func(c culprit) bool { return c.isOn(crossings) }) {
			*s.budget--
			s.tried[l] = true
			s.remeasure(ctx, s.rail, l)
			return true
		}
	}
	return false
}

// located is what a search has found.
type located struct {
	blames []Blame
	// explained are the links of those blames, for which no host, pair or group has to answer.
	explained map[Link]bool
	alike     []string
}

// add takes culprits that cannot be told apart. They need proof, and more than one pair of hosts.
func (f *located) add(m *Map, r *Rail, tied []culprit) {
	best := tied[0]
	parts := lists.Filter(tied, func(c culprit) bool { return r.routes.pieces[c.piece].kind != hostKind })
	proof := slices.IndexFunc(best.bad, r.proven)
	switch {
	case proof < 0 || parts == nil:
		return
	case len(parts) < len(tied) || best.pairs() < 2:
		f.alike = append(f.alike, m.alikeInWords(r, parts, best.bad[proof]))
		return
	}
	f.explain(m.blameParts(r, tied, best.bad[proof]), best.bad)
}

func (f *located) explain(blame Blame, links []Link) {
	if f.blames = append(f.blames, blame); f.explained == nil {
		f.explained = map[Link]bool{}
	}
	maps.Copy(f.explained, lists.Set(links))
}
