package drift

import (
	"math"
	"slices"

	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/stats"
)

const slower, faster = "slower", "faster"

// A measure is one of a card's figures.
type measure struct {
	name      string
	of        func(*accept.Card) float64
	isLatency bool
}

var measures = []measure{
	{name: "loaded out", of: func(c *accept.Card) float64 { return c.Loaded }},
	{name: "loaded in", of: func(c *accept.Card) float64 { return c.LoadedIn }},
	{name: "sends", of: func(c *accept.Card) float64 { return c.Sends }},
	{name: "receives", of: func(c *accept.Card) float64 { return c.Receives }},
	{name: "latency", of: func(c *accept.Card) float64 { return c.Latency }, isLatency: true},
}

// figure is zero for a card that is absent or was not measured.
func (m measure) figure(card *accept.Card) float64 {
	if card == nil {
		return 0
	}
	return max(0, m.of(card))
}

// floor is the least change that counts, as a logarithm. Cards at line rate hardly scatter at all.
func (m measure) floor() float64 {
	if m.isLatency {
		return math.Log(1.1)
	}
	return -math.Log(0.97)
}

// A Shift is one figure in both acceptances, in bits a second or nanoseconds.
type Shift struct {
	Figure string  `json:"figure"`
	A      float64 `json:"a"`
	B      float64 `json:"b"`
	// Performance is B over A, inverted for latency.
	Performance float64 `json:"performance"`
	// Everywhere marks a typical figure that moved on nearly all cards.
	Everywhere bool `json:"everywhere,omitzero"`

	place
	isLatency bool
}

func (m measure) shift(at place, a, b float64) Shift {
	s := Shift{Figure: m.name, A: a, B: b, Performance: b / a, place: at, isLatency: m.isLatency}
	if m.isLatency {
		s.Performance = a / b
	}
	return s
}

func (s Shift) distance() float64 { return math.Abs(math.Log(s.Performance)) }

func (s Shift) direction() string {
	if s.Performance < 1 {
		return slower
	}
	return faster
}

func (s Shift) words() string {
	return s.Figure + " " + report.Figure(s.A, s.isLatency) + " → " + report.Figure(s.B, s.isLatency) +
		" (" + report.Change(s.B/s.A) + ")"
}

// figures are those of a card in A and in B. A host that its acceptance could not judge has none, since
// what was measured there may be the speed of its busy cores.
func (c *Comparison) figures(m measure, host hostPair, card cardPair) (a, b float64) {
	if !c.A.doubts(host.a) {
		a = m.figure(card.a)
	}
	if !c.B.doubts(host.b) {
		b = m.figure(card.b)
	}
	return a, b
}

// shifts are those of the cards that have a figure on both sides.
func (c *Comparison) shifts(m measure) (shifts []Shift) {
	for _, host := range c.hosts {
		for _, card := range host.cards {
			if a, b := c.figures(m, host, card); a > 0 && b > 0 {
				shifts = append(shifts, m.shift(card.place, a, b))
			}
		}
	}
	return shifts
}

func (c *Comparison) compareFigures(worse, better entries) {
	c.Typical = []Shift{}
	for _, m := range measures {
		shifts := c.shifts(m)
		if shifts == nil {
			continue
		}
		band := bandOf(lists.Map(shifts, func(s Shift) float64 { return math.Log(s.Performance) }), m.floor())
		median := func(of func(Shift) float64) float64 { return stats.MiddleOf(lists.Map(shifts, of)) }
		typical := m.shift(place{}, median(func(s Shift) float64 { return s.A }), median(func(s Shift) float64 { return s.B }))
		typical.Everywhere = band.everywhere
		c.Typical = append(c.Typical, typical)
		for _, shift := range shifts {
			side, at := worse, shift.place
			if change := math.Log(shift.Performance); change > band.high {
				side = better
			} else if change >= band.low {
				continue
			}
			shift.place = place{}
			side.at(at).Figures = append(side.at(at).Figures, shift)
		}
	}
}

// A band holds the changes of the cards that went with the others, as logarithms.
type band struct {
	low, high  float64
	everywhere bool
}

const (
	// fewestForScatter is how many cards it takes to tell it. With fewer, the floor counts blindFloors times.
	fewestForScatter, blindFloors = 5, 3
	// scatters keeps chance from naming one of several thousand cards.
	scatters = 5
)

// bandOf always holds no change, so a card that stood still is neither worse nor better than those that moved.
func bandOf(changes []float64, floor float64) (b band) {
	slices.Sort(changes)
	count := len(changes)
	margin := floor
	if count < fewestForScatter {
		floor *= blindFloors
		margin = floor
	} else {
		margin = max(margin, scatters*scatterOf(changes))
	}
	centre, tenth := stats.Middle(changes), count/10
	b.everywhere = count > 1 &&
		(centre < -floor && changes[count-1-tenth] < -floor/2 || centre > floor && changes[tenth] > floor/2)
	if !b.everywhere {
		centre = max(-floor, min(centre, floor))
	}
	b.low, b.high = min(centre, 0)-margin, max(centre, 0)+margin
	return b
}

// scatterOf estimates a standard deviation from the narrowest run of sorted values that holds half of them. Unlike
// the spread around the median, that stays small when half of a cluster has moved together.
func scatterOf(sorted []float64) float64 {
	const halfOfNormal = 1.349
	span, narrowest := (len(sorted)+1)/2-1, math.Inf(1)
	for i := range len(sorted) - span {
		narrowest = min(narrowest, sorted[i+span]-sorted[i])
	}
	// Among few values, some half is narrow by chance.
	return narrowest / halfOfNormal * (1 + 15/float64(len(sorted)))
}
