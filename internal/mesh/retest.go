package mesh

import (
	"cmp"
	"context"
	"slices"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/stats"
)

const (
	// A host is taken to be bad one way, without more runs, after this many of its links have failed or been starved.
	enoughProof = 3
	// A retest is many runs, so fewer of those are enough.
	enoughRetests = 2
	// Telling a host from a pair takes this many partners.
	leastPartners = 3
	mostPasses    = 3
)

// budget is how many links of one rail may run again for being starved, and how many for being outliers.
func (r *Run) budget() int { return 64 + 8*len(r.Hosts) }

// confirm finds the typical link, retests the outliers, and then finds out which end of each is to blame.
func (r *Run) confirm(ctx context.Context, rail *Rail) {
	r.repeatStarved(ctx, rail)
	if r.fillIn(ctx, rail) {
		r.repeatStarved(ctx, rail)
	}
	budget := r.budget()
	var proofs [][2]int
	// Stalls among a few links can hide which are the typical ones, until they have been cleared.
	for range 2 {
		r.settle(ctx, rail)
		r.locate(ctx, rail, &budget)
		proofs = r.retestOutliers(ctx, rail, &budget)
	}
	for _, l := range r.found.crossChecks(rail, proofs) {
		if budget > 0 && !rail.at(l).tested() {
			budget--
			r.remeasure(ctx, rail, l)
		}
	}
	r.retestOutliers(ctx, rail, &budget)
	r.locate(ctx, rail, &budget)
	// Each retest may change who is blamed, and so what is still pending.
	for range mostPasses {
		for _, l := range r.found.pendingRetests(rail) {
			r.retestOnce(ctx, rail, l, &budget)
		}
	}
}

// retestOutliers returns how many of each host's links are proven bad, each way.
func (r *Run) retestOutliers(ctx context.Context, rail *Rail, budget *int) [][2]int {
	proofs := make([][2]int, len(r.Hosts))
	for l := range rail.links {
		if r.found.Grade(rail, l) < Low || rail.located.explained[l] {
			continue
		}
		if max(proofs[l.From][sending], proofs[l.To][receiving]) < enoughRetests {
			r.retestOnce(ctx, rail, l, budget)
		}
		if rail.proven(l) {
			proofs[l.From][sending]++
			proofs[l.To][receiving]++
		}
	}
	return proofs
}

func (r *Run) retestOnce(ctx context.Context, rail *Rail, l Link, budget *int) {
	if typical := rail.typicalOf(l); *budget > 0 && ctx.Err() == nil && !rail.decided(l) {
		*budget--
		r.retestLink(ctx, rail, l, typical, r.found.marginFor(typical))
	}
}

// pendingRetests are the retests that blame still waits for: a few for each suspect without proof, each outlier
// that no suspect explains, and each that may split a group.
func (m *Map) pendingRetests(rail *Rail) (links []Link) {
	suspects, rest := m.suspects(rail)
	for _, s := range suspects {
		if _, proven := s.proof(rail); !proven {
			links = append(links, s.links[:min(len(s.links), enoughProof)]...)
		}
	}
	return slices.DeleteFunc(slices.Concat(links, rest, m.oneWayBetween(rail, suspects)), rail.decided)
}

// crossChecks are the untested links between each suspect that has had few partners and some hosts above suspicion.
func (m *Map) crossChecks(rail *Rail, proofs [][2]int) (links []Link) {
	var sound []int
	tallies := m.hostTallies(rail)
	for host, s := range tallies {
		present := m.Gone[host] == "" && m.isOn(rail, host)
		if len(s.bad[sending])+len(s.bad[receiving]) == 0 && present && len(sound) < leastPartners-1 {
			sound = append(sound, host)
		}
	}
	for host, s := range tallies {
		if proofs[host] == [2]int{} || min(s.tested[sending], s.tested[receiving]) >= leastPartners {
			continue
		}
		for _, other := range sound {
			links = append(links, Link{host, other}, Link{other, host})
		}
		links = append(links, lists.Map(s.bad[sending], Link.reversed)...)
	}
	return links
}

// A finding is how a retest ended.
type finding string

const (
	cleared finding = "cleared"
	slow    finding = "slow"
	// unclear means that the link stayed an outlier, but by no more than its runs and the references' differ
	// among themselves.
	unclear finding = "unclear"
)

// A retest ran an outlier alone, in turn with typical links. Whatever slows the whole fabric or its hosts
// for a while slows those too.
type retest struct {
	Link
	// Reference is the median figure of those links, and Rounds how often each side ran.
	Reference float64 `json:"reference,omitzero"`
	Rounds    int     `json:"rounds,omitzero"`
	Finding   finding `json:"finding"`
}

const (
	leastRounds, mostRounds = 3, 12
	// With fewer sound links than knownLinks the mesh tells little of the scatter, and the retest has to.
	knownLinks, leastRoundsUnknown = 10, 6
	// A gap of this many scatters needs no more rounds even then.
	glaring             = 30
	referencesPerRetest = 3
)

// retestRuns is a retest in progress. The merits of both sides are in order.
type retestRuns struct {
	typical             Typical
	bar, margin         float64
	suspect, references []float64
	runs                []outcome
}

// finding is "" while the runs are not enough either way.
func (h *retestRuns) finding() finding {
	rounds := len(h.suspect)
	best, reference := h.suspect[rounds-1], stats.Middle(h.references)
	gap := reference - stats.Middle(h.suspect)
	switch {
	case rounds < leastRounds && max(h.bar, h.references[rounds-1])-stats.Middle(h.suspect) <= h.margin:
		// The bar counts too, since a reference that stalled would clear anything.
		return cleared
	case rounds < leastRounds:
		return ""
	case gap <= h.margin:
		return cleared
	case rounds < leastRoundsUnknown && h.typical.Links < knownLinks && gap <= glaring*h.scatter():
		return ""
	case reference-best > h.margin/2 && gap > scattersNeeded(rounds)*h.scatter():
		// A stall only ever makes a figure worse, so even the best run has to be slow.
		return slow
	}
	return ""
}

// scatter is that from run to run, or from link to link if that is known and larger.
func (h *retestRuns) scatter() float64 {
	if h.typical.Links < knownLinks {
		return scatter(h.suspect, h.references)
	}
	return max(h.typical.Scatter, scatter(h.suspect, h.references))
}

// scattersNeeded falls from 10 to under 3, since a scatter from few runs may be far too small.
func scattersNeeded(rounds int) float64 { return 2 + 8/float64(rounds-leastRounds+1) }

// retestLink retests a link, and keeps the finding and the link's median run.
func (r *Run) retestLink(ctx context.Context, rail *Rail, l Link, typical Typical, margin float64) finding {
	m := &r.found
	r.announce("running %s → %s again, in turn with typical links", r.Hosts[l.From], r.Hosts[l.To])
	h := &retestRuns{typical: typical, bar: m.merit(typical.Figure), margin: margin}
	references := m.referencesFor(rail, l, typical)
	var found finding
	for found == "" && len(h.runs) < mostRounds && r.retestRound(ctx, rail, l, h, &references) {
		found = h.finding()
	}
	if cell := rail.at(l); ctx.Err() == nil && cell.figure > 0 && !cell.isStarved() {
		r.change(func(m *Map) { m.conclude(rail, retest{Link: l, Finding: cmp.Or(found, unclear)}, h) })
	}
	return found
}

// retestRound runs a reference and the suspect. It is false if either side can give no figure.
func (r *Run) retestRound(ctx context.Context, rail *Rail, l Link, h *retestRuns, references *[]Link) bool {
	reference, ran := r.runReference(ctx, rail, references)
	if !ran {
		return false
	}
	run, busy := r.measure(ctx, rail, l)
	if busy != nil {
		r.change(func(m *Map) { rail.set(l, run); m.nameBusy(busy) })
	}
	if run.figure == 0 || busy != nil {
		return false
	}
	h.runs = append(h.runs, run)
	h.suspect = append(h.suspect, r.found.merit(float64(run.figure)))
	h.references = append(h.references, r.found.merit(float64(reference.figure)))
	slices.Sort(h.suspect)
	slices.Sort(h.references)
	return true
}

// runReference takes the first few links in turn. One that gives no figure makes way for a spare.
func (r *Run) runReference(ctx context.Context, rail *Rail, links *[]Link) (outcome, bool) {
	var busy []int
	for len(*links) > 0 {
		l := (*links)[0]
		*links = (*links)[1:]
		run, starved := r.measure(ctx, rail, l)
		if run.figure > 0 && starved == nil {
			*links = slices.Insert(*links, min(len(*links), referencesPerRetest-1), l)
			return run, true
		}
		busy = append(busy, starved...)
	}
	r.change(func(m *Map) { m.nameBusy(busy) })
	return outcome{}, false
}

// referencesFor prefers links that share no host with the suspect, since such a host may be what is slow.
func (m *Map) referencesFor(rail *Rail, l Link, typical Typical) []Link {
	shared := func(other Link) float32 { return bit(other.touches(l.From)) + bit(other.touches(l.To)) }
	links := slices.DeleteFunc(slices.Clone(typical.references), func(other Link) bool {
		return other == l || m.lost(other) || m.Grade(rail, other) != Fine
	})
	slices.SortStableFunc(links, func(a, b Link) int { return cmp.Compare(shared(a), shared(b)) })
	return links[:min(len(links), 2*referencesPerRetest)]
}

func (m *Map) conclude(rail *Rail, t retest, h *retestRuns) {
	if t.Finding == cleared && m.Grade(rail, t.Link) >= Low {
		m.countIn(&m.Slowed, rail, t.Link)
	}
	// A retest that was broken off leaves the first figure, lest one run replace it, and the link stays an outlier.
	t.Reference = h.typical.Figure
	if t.Rounds = len(h.runs); t.Finding != unclear || t.Rounds >= leastRounds {
		slices.SortFunc(h.runs, func(a, b outcome) int { return cmp.Compare(a.figure, b.figure) })
		median := h.runs[t.Rounds/2]
		median.figure, t.Reference = float32(m.figureOf(stats.Middle(h.suspect))), m.figureOf(stats.Middle(h.references))
		rail.set(t.Link, median)
	}
	// Fast links that fail to prove the median one slow are no measure of it.
	if t.Finding == cleared && h.margin > m.marginFor(h.typical) {
		t.Reference = 0
	}
	rail.retests[t.Link] = t
}

// proven holds for a bad link that needs no more runs to be blamed. A failure is its own proof.
func (r *Rail) proven(l Link) bool { return r.at(l).cause > 0 || r.retests[l].Finding == slow }

// decided holds for a link that more runs would tell nothing new of.
func (r *Rail) decided(l Link) bool { return r.at(l).cause > 0 || r.retests[l].Finding != "" }
