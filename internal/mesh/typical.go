package mesh

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/stats"
)

// A Class is the links that can be compared.
type Class struct {
	// Rate is that of the slower port, in Gb/s.
	Rate float32 `json:"rate_gbps"`
	// Inner means that the two ends are one host under two names.
	Inner bool `json:"within_one_host,omitzero"`
}

// Typical is how the sound links of a class did.
type Typical struct {
	Class
	Figure float64 `json:"figure"`
	// Scatter is their standard deviation as a share, and Links how many gave it. Both are zero until the
	// pattern has run.
	Scatter float64 `json:"scatter,omitzero"`
	Links   int     `json:"links,omitzero"`

	// early has the first figures in order. Their median serves while the pattern runs.
	early []float64
	// references are some links from the middle, which are run again beside an outlier.
	references []Link
	// retested means that the median link has had a whole retest beside faster ones, and was not cleared.
	retested bool
}

const mostEarly, mostReferences = 255, 16

func (r *Rail) classOf(l Link) Class {
	return Class{min(r.Rates[l.From], r.Rates[l.To]), r.at(l).inner}
}

func (r *Rail) placeOf(class Class) int {
	return slices.IndexFunc(r.Typical, func(t Typical) bool { return t.Class == class })
}

func (r *Rail) typicalOf(l Link) Typical {
	if at := r.placeOf(r.classOf(l)); at >= 0 {
		return r.Typical[at]
	}
	return Typical{}
}

// estimate lets a new figure move the typical one, so that a mesh can be drawn while it runs.
func (r *Rail) estimate(l Link) {
	class, figure := r.classOf(l), float64(r.at(l).figure)
	if r.placeOf(class) < 0 {
		r.Typical = append(r.Typical, Typical{Class: class})
	}
	if t := &r.Typical[r.placeOf(class)]; t.Links == 0 && len(t.early) < mostEarly {
		at, _ := slices.BinarySearch(t.early, figure)
		t.early = slices.Insert(t.early, at, figure)
		t.Figure = stats.Middle(t.early)
	}
}

// A reading is a link and the merit of its figure.
type reading struct {
	Link
	merit float64
}

// Readings are in order, the worst first.
type readings []reading

// readings leaves out the starved runs, which say nothing of the fabric, and the links that cannot run again.
func (m *Map) readings(r *Rail, class Class) (all readings) {
	for l := range r.links {
		if cell := r.at(l); cell.figure > 0 && !cell.isStarved() && !m.lost(l) && r.classOf(l) == class {
			all = append(all, reading{l, m.merit(float64(cell.figure))})
		}
	}
	slices.SortFunc(all, func(a, b reading) int { return cmp.Or(cmp.Compare(a.merit, b.merit), a.From-b.From, a.To-b.To) })
	return all
}

func (all readings) merits() []float64 {
	return lists.Map(all, func(each reading) float64 { return each.merit })
}

func (all readings) above(merit float64) readings {
	at, _ := slices.BinarySearchFunc(all, merit, func(each reading, merit float64) int {
		return cmp.Compare(each.merit, merit)
	})
	return all[at:]
}

// median is the worse of the middle two.
func (all readings) median() reading { return all[(len(all)-1)/2] }

// byHost has the merits of each host's links, in order.
func (all readings) byHost() map[int][]float64 {
	merits := map[int][]float64{}
	for _, each := range all {
		merits[each.From], merits[each.To] = append(merits[each.From], each.merit), append(merits[each.To], each.merit)
	}
	return merits
}

// leader is the fastest host, which must not set the bar for the rest. Among fewer than four there is none, since
// its links are most of them.
func (all readings) leader() int {
	hosts := all.byHost()
	leader, lead := -1, math.Inf(-1)
	if len(hosts) < 4 {
		return leader
	}
	// A host may be faster only in what it sends, or in what it receives.
	ways := map[[2]int][]float64{}
	for _, each := range all {
		for way, host := range each.ends() {
			ways[[2]int{host, way}] = append(ways[[2]int{host, way}], each.merit)
		}
	}
	for key, merits := range ways {
		if host, merit := key[0], stats.Middle(merits)+stats.Middle(hosts[key[0]]); merit > lead || merit == lead && host < leader {
			leader, lead = host, merit
		}
	}
	return leader
}

// without leaves out a host's links, unless there are no others.
func (all readings) without(host int) readings {
	if rest := slices.DeleteFunc(slices.Clone(all), func(each reading) bool { return each.touches(host) }); len(rest) > 0 {
		return rest
	}
	return all
}

// typicalAmong sets the outliers aside, since many of them would drag the median down and widen the scatter.
func (m *Map) typicalAmong(class Class, all readings) Typical {
	sound := all.above(stats.Middle(all.merits()) - m.margin())
	merits := sound.merits()
	t := Typical{Class: class, Figure: m.figureOf(stats.Middle(merits)), Scatter: scatter(merits), Links: len(sound)}
	central := sound[len(sound)/4 : len(sound)-len(sound)/4]
	count := min(len(central), mostReferences)
	for i := range count {
		t.references = append(t.references, central[i*len(central)/count].Link)
	}
	return t
}

// scatter is the standard deviation within some groups, each in order. It goes by the mean distance from a group's
// middle without the largest fifth, so that a few stalls do not move it.
func scatter(groups ...[]float64) float64 {
	// This is the ratio in a normal distribution.
	const deviationsPerDistance = 1.79
	var distances []float64
	for _, values := range groups {
		centre := stats.Middle(values)
		for i, value := range values {
			// The middle one of an odd number is no distance from itself.
			if 2*i+1 != len(values) {
				distances = append(distances, math.Abs(value-centre))
			}
		}
	}
	if distances == nil {
		return 0
	}
	slices.Sort(distances)
	kept, sum := distances[:len(distances)-len(distances)/5], 0.0
	for _, distance := range kept {
		sum += distance
	}
	return deviationsPerDistance * sum / float64(len(kept))
}

// settle finds the typical link of each class. That is the median one, unless most links are slow, as when one of
// three hosts is, or a trunk.
func (r *Run) settle(ctx context.Context, rail *Rail) {
	for at := range len(rail.Typical) {
		if all := r.found.readings(rail, rail.Typical[at].Class); all != nil && !rail.Typical[at].retested {
			r.settleClass(ctx, rail, at, all)
		}
	}
}

func (r *Run) settleClass(ctx context.Context, rail *Rail, at int, all readings) {
	m := &r.found
	class, leader := rail.Typical[at].Class, all.leader()
	usual := all.without(leader)
	median, typical := usual.median(), m.typicalAmong(class, usual)
	fast, margin := m.fasterThan(median.merit, all)
	r.change(func(*Map) { rail.Typical[at] = typical })
	if fast == nil {
		return
	}
	// Some links are fast by luck, or had a shared path to themselves, so the median one is retested beside them.
	raised := m.typicalAmong(class, fast.without(leader))
	if found := r.retestLink(ctx, rail, median.Link, raised, margin); found != slow {
		r.change(func(*Map) {
			rail.Typical[at].retested = rail.retests[median.Link].Rounds == mostRounds && found != cleared
		})
		return
	}
	if raised.retested = true; raised.Links < knownLinks {
		raised.Figure = rail.reference(median.Link)
	}
	r.change(func(*Map) {
		rail.Typical[at] = raised
		// Those were cleared beside links that are slow themselves.
		maps.DeleteFunc(rail.retests, func(l Link, t retest) bool {
			return t.Finding == cleared && rail.classOf(l) == class
		})
	})
}

// The merits by which one host may be ahead and show no fault in the others: as one of a pair, and among more.
var leadOfOneLink, leadOfOneHost = math.Log(1.05), math.Log(1.5)

// fasterThan gives the links that would make the median one an outlier, if they are enough to be the sound ones,
// and the margin by which they have to prove it. A third of all links are enough. Fewer must be far ahead.
func (m *Map) fasterThan(median float64, all readings) (readings, float64) {
	const farAhead, leastHosts = 3, 3
	margin := m.margin()
	if len(all) == 2 {
		margin += leadOfOneLink
	}
	if fast := all.above(median + margin); 3*len(fast) >= len(all) && !fast.ofOneHost() {
		return fast, margin
	}
	fast := all.above(median + farAhead*margin)
	if len(fast) > 1 && fast.ofOneHost() {
		fast = fast.above(median + leadOfOneHost)
	}
	if hosts := len(fast.byHost()); len(fast) > 1 && (hosts >= leastHosts || 3*hosts >= len(all.byHost())) {
		return fast, (farAhead - 1) * margin
	}
	return nil, 0
}

// ofOneHost holds for links that one host has with several partners.
func (all readings) ofOneHost() bool {
	hosts := all.byHost()
	return len(hosts) > 2 && max(len(hosts[all[0].From]), len(hosts[all[0].To])) == len(all)
}

// fillIn tests every pair of a few hosts whose links differ. With a partner or two each, one fast host and one
// slow one look alike.
func (r *Run) fillIn(ctx context.Context, rail *Rail) (did bool) {
	const fewHosts = 6
	m := &r.found
	living := lists.Filter(lists.UpTo(len(m.Gone)), func(host int) bool { return m.Gone[host] == "" })
	if r.Pattern == AllPairs || len(living) > fewHosts || !m.uneven(rail) {
		return false
	}
	for step := 0; step < AllPairs.Steps(len(living)) && ctx.Err() == nil; step++ {
		r.announce("testing the other pairs, since the links differ")
		links := among(living, AllPairs.step(len(living), step))
		r.unshared(ctx, rail, slices.DeleteFunc(links, func(l Link) bool { return rail.at(l).tested() }))
	}
	return true
}

func (m *Map) uneven(rail *Rail) bool {
	return slices.ContainsFunc(rail.Typical, func(t Typical) bool {
		all := m.readings(rail, t.Class)
		return all != nil && all[len(all)-1].merit-all[0].merit > m.margin()
	})
}
