package tui

import (
	"cmp"
	"time"

	"github.com/bandscope/bandscope/engine"
	"github.com/bandscope/bandscope/internal/report"
)

// keptPoints is more than any terminal has columns.
const keptPoints = 2048

// A shorter run was only passed through on the way to other settings, and is no yardstick.
const shortestReference = 500 * time.Millisecond

// A point is one sample on the chart.
type point struct {
	// rate is nil while no completion has told what it was.
	rate *engine.Rate
	span time.Duration
	// moved holds how much each counter has grown since the point before, by its name.
	moved map[string]uint64
	// marker is set on the first point of a run that follows another.
	marker *marker
}

// A marker is the border between two runs.
type marker struct {
	change        string
	before, after engine.Figures
}

// trace is the history of the console's runs, end to end.
type trace struct {
	points []point
	// latest is the marker at the start of the current run.
	latest *marker
	// unmarked means that the current run has no point yet.
	unmarked bool
	elapsed  time.Duration
	// counted holds each counter's change up to the last point.
	counted map[string]uint64

	current settings
	total   engine.Figures
	// reference is the last run that measured something, which the next is compared with.
	reference      settings
	referenceTotal engine.Figures
}

func (t *trace) begin(run settings) {
	if t.total.Messages > 0 && (t.elapsed >= shortestReference || t.referenceTotal.Messages == 0) {
		t.reference, t.referenceTotal = t.current, t.total
	}
	t.current, t.total, t.elapsed, t.unmarked, t.latest = run, engine.Figures{}, 0, true, nil
	t.counted = map[string]uint64{}
	if t.referenceTotal.Messages > 0 {
		change := report.Printable(difference(t.reference, run))
		t.latest = &marker{change: cmp.Or(change, "again"), before: t.referenceTotal}
	}
}

func (t *trace) add(sample engine.Sample) {
	t.end(sample.Total)
	if t.unmarked && sample.Live == nil {
		return
	}
	next := point{rate: sample.Live, span: sample.Elapsed - t.elapsed, moved: t.countersMoved(sample)}
	if t.unmarked {
		next.marker = t.latest
	}
	// A rate covers all the time since the last one, so it fills the gap before it.
	for i := len(t.points) - 1; !t.unmarked && i >= 0 && t.points[i].rate == nil; i-- {
		t.points[i].rate = sample.Live
	}
	t.points = append(t.points, next)
	t.points = t.points[max(0, len(t.points)-keptPoints):]
	t.elapsed, t.unmarked = sample.Elapsed, false
}

func (t *trace) countersMoved(sample engine.Sample) (moved map[string]uint64) {
	for _, counter := range sample.Total.Counters {
		if name := report.CounterName(sample.Setup, counter); counter.Change > t.counted[name] {
			if moved == nil {
				moved = map[string]uint64{}
			}
			moved[name], t.counted[name] = counter.Change-t.counted[name], counter.Change
		}
	}
	return moved
}

// end records the current run's figures as they stand.
func (t *trace) end(total engine.Figures) {
	t.total = total
	if t.latest != nil {
		t.latest.after = total
	}
}

// live is the last rate that the current run has had.
func (t *trace) live() *engine.Rate {
	for i := len(t.points) - 1; !t.unmarked && i >= 0; i-- {
		if rate := t.points[i].rate; rate != nil {
			return rate
		}
	}
	return nil
}

// effect compares throughputs, or medians of the same kind. It is empty when neither can be done.
func (m *marker) effect() string {
	before, after := m.before, m.after
	switch {
	case timesMessages(before) || timesMessages(after):
		if before.LatencyKind == after.LatencyKind && before.Latency != nil && after.Latency != nil {
			return join(" ", "p50", ratio(before.Latency.P50, after.Latency.P50))
		}
	case after.Messages > 0:
		return ratio(before.BitsPerSecond, after.BitsPerSecond)
	}
	return ""
}

func timesMessages(f engine.Figures) bool {
	return f.LatencyKind == engine.HalfRoundTrip || f.LatencyKind == engine.RoundTrip
}

func ratio(before, after float64) string {
	if before <= 0 || after <= 0 {
		return ""
	}
	return report.Change(after / before)
}

// visible are the latest points, one for each of some columns.
func (t *trace) visible(columns int) []point {
	return t.points[clamp(len(t.points)-columns, 0, len(t.points)):]
}
