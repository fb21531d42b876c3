package mesh

import (
	"encoding/json"
	"errors"
	"slices"
)

// Map is all that a mesh has found. The history keeps its JSON.
type Map struct {
	Hosts   []string `json:"hosts"`
	Pattern Pattern  `json:"pattern"`
	// IsLatency means that the figures are medians in nanoseconds, and not bits a second.
	IsLatency bool `json:"latency"`
	// Threshold is the multiple of the best figure past which a link is an outlier.
	Threshold float64 `json:"threshold"`
	// Gone has, for each host, why it took no further part, or "".
	Gone   []string `json:"gone"`
	Rails  []*Rail  `json:"rails"`
	Causes []string `json:"causes,omitzero"`
	// Totals has one for each step of a pattern whose tests run together on purpose.
	Totals []Total `json:"totals,omitzero"`
	Blames []Blame `json:"blames"`
}

// Rail holds the cells of one card on every host, or of the card that each run picks.
type Rail struct {
	Device string `json:"device,omitzero"`
	Port   int    `json:"port,omitzero"`
	// Rates are the hosts' port rates in Gb/s, or zero.
	Rates []float32 `json:"rates_gbps"`
	// Skipped counts the links that were not run because one end kept failing.
	Skipped int `json:"skipped,omitzero"`

	cells []outcome
	bests []best
}

// A best is the best figure among links of one rate. One that ran alone stands only while there is no
// other, since on a shared fabric it would make an outlier of every link that ran in company.
type best struct {
	rate, figure float32
	alone        bool
}

// An outcome is how one link did. It is small, since 2,048 hosts have four million.
type outcome struct {
	figure float32
	// cause counts from one in the map's list, and is zero unless the test failed.
	cause uint16
	// alone means that nothing else ran at the time.
	alone bool
	// missed means that the run did not meet a threshold of the Spec. The history does not keep it.
	missed bool
}

func (c outcome) tested() bool { return c.figure > 0 || c.cause > 0 }

// Total is what some tests moved together.
type Total struct {
	Rail          int     `json:"rail"`
	Tests         int     `json:"tests"`
	BitsPerSecond float64 `json:"bits_per_second"`
	// Fairness is Jain's index: 1 when all got the same, and 1/Tests when one got it all.
	Fairness float64 `json:"fairness"`
}

func newRail(device string, port, hosts int) *Rail {
	return &Rail{Device: device, Port: port, Rates: make([]float32, hosts), cells: make([]outcome, hosts*hosts)}
}

func (r *Rail) at(l Link) outcome { return r.cells[l.From*len(r.Rates)+l.To] }

func (r *Rail) rate(l Link) float32 { return min(r.Rates[l.From], r.Rates[l.To]) }

func (m *Map) set(r *Rail, l Link, cell outcome) {
	r.cells[l.From*len(r.Rates)+l.To] = cell
	if cell.figure == 0 {
		return
	}
	candidate := best{r.rate(l), cell.figure, cell.alone}
	at := slices.IndexFunc(r.bests, func(b best) bool { return b.rate == candidate.rate })
	if at < 0 {
		r.bests = append(r.bests, candidate)
	} else if m.beats(candidate, r.bests[at]) {
		r.bests[at] = candidate
	}
}

func (m *Map) beats(candidate, holder best) bool {
	switch {
	case candidate.alone != holder.alone:
		return holder.alone
	case m.IsLatency:
		return candidate.figure < holder.figure
	}
	return candidate.figure > holder.figure
}

// bestFor is the best figure among the links whose slower port has the same rate as this one's.
func (r *Rail) bestFor(l Link) float64 {
	for _, b := range r.bests {
		if b.rate == r.rate(l) {
			return float64(b.figure)
		}
	}
	return 0
}

// measured reports whether any test has given a figure.
func (m *Map) measured() bool {
	return slices.ContainsFunc(m.Rails, func(r *Rail) bool { return r.bests != nil })
}

// Missed counts the links whose latest run did not meet a threshold such as --min-bandwidth.
func (m *Map) Missed() (count int) {
	for _, r := range m.Rails {
		for l := range r.links {
			if r.at(l).missed {
				count++
			}
		}
	}
	return count
}

// mostCauses bounds the messages that are kept, which often differ only in a host's name.
const mostCauses = 1000

func (m *Map) cause(message string) uint16 {
	if len(m.Causes) >= mostCauses && !slices.Contains(m.Causes, message) {
		message = "it failed; run this pair alone for the cause"
	}
	if !slices.Contains(m.Causes, message) {
		m.Causes = append(m.Causes, message)
	}
	return uint16(slices.Index(m.Causes, message) + 1)
}

// A Grade is how a link did. A higher one is worse.
type Grade uint8

// The grades. Poor is less than half as good as the best, or a quarter for latency.
const (
	Untested Grade = iota
	Fine
	Lost
	Low
	Poor
	Failed
)

const poorShare, poorFactor = 0.5, 4

// Grade judges a link by the best so far.
func (m *Map) Grade(r *Rail, l Link) Grade {
	cell := r.at(l)
	switch {
	case cell.figure > 0:
		return m.gradeFigure(float64(cell.figure) / r.bestFor(l))
	case l.From != l.To && m.lost(l):
		return Lost
	case cell.cause > 0:
		return Failed
	}
	return Untested
}

func (m *Map) lost(l Link) bool { return m.Gone[l.From] != "" || m.Gone[l.To] != "" }

func (m *Map) gradeFigure(ratio float64) Grade {
	switch {
	case m.Pattern.shares(), m.IsLatency && ratio <= m.Threshold, !m.IsLatency && ratio >= m.Threshold:
		return Fine
	case ratio < poorShare || ratio > poorFactor:
		return Poor
	}
	return Low
}

// links yields every link that has been tested.
func (r *Rail) links(yield func(Link) bool) {
	for i, cell := range r.cells {
		if cell.tested() && !yield(Link{i / len(r.Rates), i % len(r.Rates)}) {
			return
		}
	}
}

// storedRail lists only the cells that were tested, each as from, to, figure, cause, and 1 if it ran alone.
type storedRail struct {
	*plainRail
	Cells [][5]float32 `json:"cells"`
}

type plainRail Rail

// MarshalJSON implements json.Marshaler.
func (r *Rail) MarshalJSON() ([]byte, error) {
	stored := storedRail{plainRail: (*plainRail)(r)}
	for l := range r.links {
		cell, alone := r.at(l), float32(0)
		if cell.alone {
			alone = 1
		}
		stored.Cells = append(stored.Cells, [5]float32{float32(l.From), float32(l.To), cell.figure, float32(cell.cause), alone})
	}
	return json.Marshal(stored)
}

var errNoMap = errors.New("its mesh does not add up")

// UnmarshalJSON implements json.Unmarshaler.
func (m *Map) UnmarshalJSON(text []byte) error {
	type plainMap Map
	stored := struct {
		*plainMap
		Rails []struct {
			plainRail
			Cells [][5]float32 `json:"cells"`
		} `json:"rails"`
	}{plainMap: (*plainMap)(m)}
	if err := json.Unmarshal(text, &stored); err != nil {
		return err
	}
	if len(m.Hosts) < 2 || len(m.Hosts) > MostHosts || len(m.Gone) != len(m.Hosts) || len(stored.Rails) == 0 {
		return errNoMap
	}
	if slices.ContainsFunc(m.Totals, func(t Total) bool { return t.Rail < 0 || t.Rail >= len(stored.Rails) }) {
		return errNoMap
	}
	hosts := float32(len(m.Hosts))
	for _, kept := range stored.Rails {
		rail := newRail(kept.Device, kept.Port, len(m.Hosts))
		rail.Skipped = kept.Skipped
		copy(rail.Rates, kept.Rates)
		for _, c := range kept.Cells {
			from, to, figure, cause, alone := c[0], c[1], c[2], c[3], c[4]
			if slices.Min(c[:]) < 0 || from >= hosts || to >= hosts || cause > float32(len(m.Causes)) {
				return errNoMap
			}
			m.set(rail, Link{int(from), int(to)}, outcome{figure: figure, cause: uint16(cause), alone: alone != 0})
		}
		m.Rails = append(m.Rails, rail)
	}
	return nil
}
