package export

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/stats"
	"github.com/bandscope/bandscope/internal/units"
)

// A tally is what a page shows of a survey. It is made in one pass, and holds no more of a link than its figure.
type tally struct {
	*cluster
	*survey
	// whole has the worst link of all rails in each cell.
	whole  grid
	byRail []railTally
	// first has every link until there are too many, and worst the few worst of each faulty host and of the rest.
	first []link
	worst map[int][]link
	// figures has those of all rails, in order.
	figures []float32
}

type railTally struct {
	grid
	counts [mesh.Failed + 1]int
	// figures and shares, which are of the line, are in order.
	figures, shares []float32
}

func (r railTally) bad() int { return r.counts[mesh.Low] + r.counts[mesh.Poor] + r.counts[mesh.Failed] }

// A grid has the worst link between each two bands.
type grid struct {
	bands  []band
	places []int
	cells  []link
}

func (c *cluster) newGrid(leaves []string) grid {
	bands := c.bands(leaves, mostBands-mostBlocks)
	return grid{bands, placesIn(bands, len(c.hosts)), make([]link, len(bands)*len(bands))}
}

func (g grid) take(l link, isLatency bool) {
	if cell := &g.cells[g.places[l.from]*len(g.bands)+g.places[l.to]]; l.reading().isWorse(cell.reading(), isLatency) {
		*cell = l
	}
}

func (l link) reading() reading { return reading{l.figure, l.grade} }

// A page has all links up to fewLinks, and otherwise mostLinks of them. One faulty host could fill those alone.
const fewLinks, mostLinks, mostOfOneHost = 256, 50, 6

func (c *cluster) tally(s *survey) *tally {
	t := &tally{cluster: c, survey: s, worst: map[int][]link{}}
	t.byRail = lists.Map(s.rails, func(r rail) railTally { return railTally{grid: c.newGrid(r.leaves)} })
	if len(s.rails) == 0 {
		return t
	}
	t.whole = c.newGrid(s.rails[0].leaves)
	for l := range s.links {
		t.take(l)
	}
	for _, r := range t.byRail {
		slices.Sort(r.figures)
		slices.Sort(r.shares)
		t.figures = append(t.figures, r.figures...)
	}
	slices.Sort(t.figures)
	return t
}

func (t *tally) take(l link) {
	r := &t.byRail[l.rail]
	r.counts[l.grade]++
	r.take(l, t.isLatency)
	t.whole.take(l, t.isLatency)
	if l.figure > 0 && l.grade != mesh.Starved {
		r.figures = append(r.figures, float32(l.figure))
		if l.ofLine > 0 {
			r.shares = append(r.shares, float32(l.ofLine))
		}
	}
	if len(t.first) <= fewLinks {
		t.first = append(t.first, l)
	}
	t.rankAmongWorst(l)
}

func (t *tally) rankAmongWorst(l link) {
	host, room := -1, mostLinks
	for _, end := range [2]int{l.to, l.from} {
		if l.grade != mesh.Fine && t.hosts[end].verdict == model.VerdictFailed && (host < 0 || !t.hosts[host].gone) {
			host, room = end, mostOfOneHost
		}
	}
	worst := t.worst[host]
	if len(worst) == room && t.compare(l, worst[room-1]) >= 0 {
		return
	}
	at, _ := slices.BinarySearchFunc(worst, l, t.compare)
	worst = slices.Insert(worst, at, l)
	t.worst[host] = worst[:min(len(worst), room)]
}

// compare puts the worst link first.
func (t *tally) compare(a, b link) int {
	switch {
	case a.reading().isWorse(b.reading(), t.isLatency):
		return -1
	case b.reading().isWorse(a.reading(), t.isLatency):
		return 1
	}
	return cmp.Or(a.rail-b.rail, a.from-b.from, a.to-b.to)
}

func (t *tally) count(grades ...mesh.Grade) (count int) {
	for _, r := range t.byRail {
		for _, grade := range grades {
			count += r.counts[grade]
		}
	}
	return count
}

func (t *tally) total() int { return t.count(mesh.Untested) + t.count(mesh.LegendOrder...) }

// ends gives the best and the worst of figures in order.
func (t *tally) ends(ordered []float32) (best, worst float64) {
	if len(ordered) == 0 {
		return 0, 0
	}
	if best, worst = float64(ordered[len(ordered)-1]), float64(ordered[0]); t.isLatency {
		return worst, best
	}
	return best, worst
}

func (t *tally) spell(figure float64) string {
	if figure <= 0 {
		return ""
	}
	return report.Figure(figure, t.isLatency)
}

func percent(share float64) string {
	if share <= 0 {
		return ""
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

// tiles leave the count of an acceptance's links to its bandwidth.
func (t *tally) tiles() (tiles []tile) {
	if t.step == "" || !t.isLatency {
		tiles = []tile{{"Links that are " + t.wordFor(mesh.Fine), fmt.Sprintf("%d of %d", t.count(mesh.Fine), t.total()),
			"on " + units.Several(len(t.rails), "rail")}}
	}
	if len(t.figures) == 0 {
		return tiles
	}
	shares := lists.FlatMap(t.byRail, func(r railTally) []float32 { return r.shares })
	slices.Sort(shares)
	_, worst := t.ends(t.figures)
	remark := report.Join("; ", report.Known("%s of line", percent(stats.Middle(shares))), "worst "+t.spell(worst))
	return append(tiles, tile{"Median " + strings.ToLower(t.survey.title()), t.spell(stats.Middle(t.figures)), remark})
}
