package test

import (
	"cmp"
	"slices"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
)

const (
	// widestZoom is the most samples in one column.
	widestZoom = 512
	// keptPoints is 1.8 hours at the usual interval.
	keptPoints = 128 * widestZoom
	// keptWorst is more than the tallest panel lists.
	keptWorst = 64
)

// A point is one sample on the chart. A trace has many thousands, so they share what they can.
type point struct {
	*origin
	*remarks
	// rate is nil while no completion has told what it was.
	rate *model.Rate
	// clock counts the traffic of all runs, up to the sample's end.
	clock time.Duration
	flows []model.Rate
	times model.Percentiles
	bands []ui.Band
}

// at is the time of day at the sample's end.
func (p *point) at() time.Time { return p.began.Add(p.clock - p.clockAtStart) }

// An origin is what the points of one run have in common.
type origin struct {
	// run is the number in the table, and side counts the side of an A/B from 1.
	run, side    int
	began        time.Time
	clockAtStart time.Duration
	// timed says what the times are of, since unlike ones cannot share a chart.
	timed timing
}

// remarks are what few points have.
type remarks struct {
	// low and high are the extremes in bits a second, where a stored point stands for several samples.
	low, high float64
	// moved holds how much each counter has grown since the point before, by its name. It is nil if none has.
	moved map[string]uint64
	// label marks the first point of a run.
	label string
}

var noRemarks = &remarks{}

// A timing is what a run's times are of.
type timing struct {
	kind    model.LatencyKind
	ofProbe bool
}

func timingOf(f model.Figures) timing {
	_, kind := timesOf(f)
	return timing{kind, f.Probe != nil}
}

// An outlier is the longest time of one sample.
type outlier struct {
	nanoseconds float64
	at          time.Time
	// index is the sample's, among all that the trace has had.
	index int
}

// A trace is the samples of the console's runs, end to end.
type trace struct {
	points []point
	// dropped counts the points that have gone from the start.
	dropped int
	currentRun
}

// currentRun is the part of a trace that starts afresh with each run.
type currentRun struct {
	settings workspace.RunSettings
	origin   origin
	// label waits for its first point.
	label string
	// live means that it has not ended, and plotted that it has a point.
	live, plotted bool
	// counted holds each counter's change up to the last point.
	counted map[string]uint64
	// samples and tails are the scatter of its samples' figures and 99th percentiles.
	samples, tails scatter
	// worst is sorted, the longest first.
	worst []outlier
}

func storedTrace(record history.Record) trace {
	t := trace{currentRun: currentRun{settings: workspace.RecordSettings(record)}}
	shared := &origin{began: record.Result.Started, timed: timingOf(record.Result.Figures)}
	for _, span := range record.Series.Spans {
		t.append(point{
			origin: shared, remarks: &remarks{low: span.Low, high: span.High}, times: span.Times,
			rate: &model.Rate{BitsPerSecond: span.Mean}, clock: time.Duration(span.To * float64(time.Second)),
		})
	}
	return t
}

func (t *trace) count() int { return t.dropped + len(t.points) }

func (t *trace) begin(settings workspace.RunSettings, number int, label string, began time.Time) {
	next := origin{run: number, began: began}
	if len(t.points) > 0 {
		next.clockAtStart = t.points[len(t.points)-1].clock
	}
	if ab := abOf(settings.Experiment); ab != nil {
		next.side = 1 + ab.sideOfRun(settings.Given)
	}
	// A run that never had a point hands its label on, so that no number is missing from the chart.
	label = report.Join(",", t.label, label)
	t.currentRun = currentRun{settings: settings, origin: next, label: label, live: true, counted: map[string]uint64{}}
}

// skip takes the label of a run that never began.
func (t *trace) skip(label string) { t.label = report.Join(",", t.label, label) }

func (t *trace) score(setup model.Setup, figures model.Figures) score {
	s := scoreOf(figures, t.samples)
	s.tails = t.tails
	for _, end := range []model.End{setup.Local, setup.Peer} {
		if end.Starved {
			s.starved = max(s.starved, spec.Value(end.OffCore))
		}
	}
	return s
}

// figureOf is what a sample is compared by, or zero during the warm-up.
func figureOf(sample model.Sample) float64 {
	switch isTrip := plan.IsTrip(sample.Total.LatencyKind); {
	case sample.Phase == model.WarmingUp:
	case isTrip && sample.Recent != nil:
		return sample.Recent.P50
	case !isTrip && sample.Live != nil:
		return sample.Live.BitsPerSecond
	}
	return 0
}

func (t *trace) add(sample model.Sample) {
	if figure := figureOf(sample); figure > 0 {
		t.samples.add(figure)
		if sample.Recent != nil && sample.Recent.P99 > 0 {
			t.tails.add(sample.Recent.P99)
		}
	}
	if !t.plotted && sample.Live == nil {
		return
	}
	from := t.origin
	p := point{remarks: noRemarks, rate: sample.Live, clock: from.clockAtStart + sample.Elapsed, flows: sample.Flows}
	if moved := t.growth(sample); moved != nil || t.label != "" {
		p.remarks = &remarks{moved: moved, label: t.label}
	}
	if sample.Recent != nil {
		p.times, p.bands = *sample.Recent, ui.BandsOf(sample.RecentBuckets)
		from.timed = timingOf(sample.Total)
	}
	p.origin = t.shared(from)
	// A rate covers all the time since the last one, so it fills the gap before it.
	for i := len(t.points) - 1; t.plotted && i >= 0 && t.points[i].rate == nil; i-- {
		t.points[i].rate = sample.Live
	}
	t.append(p)
	t.label, t.plotted = "", true
}

// shared is the last point's origin, if that is the same.
func (t *trace) shared(from origin) *origin {
	if count := len(t.points); count > 0 && *t.points[count-1].origin == from {
		return t.points[count-1].origin
	}
	return new(from)
}

func (t *trace) growth(sample model.Sample) (moved map[string]uint64) {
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

func (t *trace) append(p point) {
	longer := func(each outlier, nanoseconds float64) int { return cmp.Compare(nanoseconds, each.nanoseconds) }
	if at, _ := slices.BinarySearchFunc(t.worst, p.times.Max, longer); p.times.Max > 0 && at < keptWorst {
		// A frozen copy of the trace shares the old list.
		kept := t.worst[:min(len(t.worst), keptWorst-1)]
		t.worst = slices.Concat(kept[:at], []outlier{{p.times.Max, p.at(), t.count()}}, kept[at:])
	}
	t.points = append(t.points, p)
	if len(t.points) > keptPoints {
		t.points, t.dropped = t.points[widestZoom:], t.dropped+widestZoom
	}
}

// lastRate is the last that the current run has had.
func (t *trace) lastRate() *model.Rate {
	for _, p := range slices.Backward(t.points) {
		if t.plotted && p.rate != nil {
			return p.rate
		}
	}
	return nil
}
