package test

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
	"github.com/bandscope/bandscope/internal/units"
)

const timeOfDay = "15:04:05.0"

// charts draws one frame of the run on show.
type charts struct {
	*screen
	workspace.Snapshot
	trace *trace
	// run has the figures so far, or before the first sample only the settings.
	run model.Result
	// counters are those that have moved, the busiest first.
	counters []model.Counter
}

func (s *screen) charts() *charts {
	c := &charts{screen: s, Snapshot: s.runner.Snapshot, trace: s.shown()}
	if s.held != nil {
		c.Snapshot = s.held.Snapshot
	}
	switch {
	case c.Sample == nil:
		c.run.Setup = s.settings.Setup
		c.run.Spec = s.settings.Resolved()
	case c.Result != nil:
		c.run = *c.Result
	default:
		c.run = model.Result{Setup: c.Sample.Setup, Figures: c.Sample.Total, Limit: c.Sample.Limit}
	}
	busier := func(a, b model.Counter) int { return cmp.Compare(b.Change, a.Change) }
	c.counters = slices.SortedStableFunc(slices.Values(report.Counters(c.run.Setup, c.run.Figures)), busier)
	return c
}

// A view is one way to look at a run. It draws itself at an inner size.
type view struct {
	name string
	draw func(width, height int) drawing
}

// A drawing is a panel, with what a click on its inside does.
type drawing struct {
	ui.Panel
	click func(x, y int)
	// window is set for a chart over time.
	window *window
}

// views begin with what the run is there to measure. main is the one that the user has chosen.
func (c *charts) views() (views []view, main int) {
	if !plan.IsLatency(c.run.Spec) {
		views = []view{{"throughput", c.throughput}}
	}
	if len(c.run.Cards) > 1 {
		views = append(views, view{"cards", c.cardsView})
	}
	times := []view{{"heat map", c.heatMap}, {"histogram", c.histogram}}
	if len(views) > 0 && !c.run.Spec.Probe {
		slices.Reverse(times)
	}
	if len(c.trace.points) > 0 && c.held != nil && c.held.name != "" {
		// The history keeps no distribution over time.
		times = []view{{"histogram", c.histogram}}
	}
	views = append(append(views, times...),
		view{"percentiles", c.percentiles}, view{"worst", c.worst}, view{"intervals", c.intervals})
	if c.run.Route != nil {
		views = slices.Insert(views, 1, view{"route", c.route})
	}
	if len(c.counters) > 0 {
		views = append(views, view{"counters", c.counterStrips})
	}
	views = append(views, view{"facts", c.facts})
	return views, max(0, slices.IndexFunc(views, func(v view) bool { return v.name == c.view }))
}

func (c *charts) window(columns int) window {
	span := usualSpan
	if c.held != nil && c.held.name != "" {
		span = math.MaxInt64
	} else if abOf(c.trace.settings.Experiment) != nil {
		span = abSpan
	}
	return c.trace.window(columns, c.zoom, span, c.cursor)
}

// overTime makes a panel of a chart that fills some columns after its margin. A click there puts the cursor.
func (c *charts) overTime(box ui.Panel, w window) drawing {
	return drawing{Panel: box, window: &w, click: func(x, _ int) {
		if column := x - ui.ChartMargin; column >= 0 && column < len(w.columns) {
			c.putCursor(w.first + column*w.zoom)
		}
	}}
}

func (c *charts) progress() string {
	endless := c.run.Spec.Duration == 0 && c.run.Spec.Iterations == 0
	switch {
	case c.runner.Experiment.Running():
		return c.runner.Experiment.ProgressBar()
	case c.Sample == nil || c.trace.settings.Experiment != nil || c.held != nil || endless:
		return ""
	case c.run.Status == model.Completed:
		return ui.ProgressBar(1)
	}
	return ui.ProgressBar(c.Sample.Progress)
}

// awaited says why there is nothing to draw yet.
func (c *charts) awaited() string {
	switch {
	case c.Live && c.Sample.Phase == model.WarmingUp:
		return "Warming up…"
	case c.Live:
		return "Waiting for the first completion…"
	case c.runner.Active() || c.runner.Waiting:
		return "Connecting to " + c.w.Hosts.Name(workspace.Peer) + "…"
	case c.resumes:
		return "u takes the change back."
	case c.held != nil || c.run.Messages > 0:
		return "This run has no such figures."
	}
	return "Press enter to start " + c.settings.Spec.Test + "."
}

// reading words the samples under the cursor, with the counters that moved then.
func (c *charts) reading() string {
	t, zoom := c.trace, max(1, c.drawnZoom)
	from := max(0, c.cursor.index-t.dropped) / zoom * zoom
	under := column(t.points[from:min(from+zoom, len(t.points))]).latest()
	last := under.last()
	parts := []string{last.at().Format(timeOfDay) + report.Known(", run %d", last.run) + []string{"", "A", "B"}[last.side]}
	if low, mean, high := under.rates(); !math.IsNaN(mean) && !plan.IsLatency(c.run.Spec) {
		rate := c.w.Unit.Rate(mean)
		if len(under) > 1 {
			rate += " (" + strconv.Itoa(len(under)) + " samples, " + c.w.Unit.Rate(low) + " to " + c.w.Unit.Rate(high) + ")"
		}
		parts = append(parts, rate)
	}
	if times := under.times(last.timed); times.P50 > 0 {
		words := "p50 " + units.Duration(times.P50) + ", p99 " + units.Duration(times.P99)
		if times.Max > 0 {
			words += ", max " + units.Duration(times.Max)
		}
		parts = append(parts, words)
	}
	moved := under.moved()
	for _, name := range slices.Sorted(maps.Keys(moved)) {
		parts = append(parts, name+" +"+units.Count(moved[name]))
	}
	if len(moved) == 0 && len(c.counters) > 0 && last.run != 0 {
		parts = append(parts, "no counter moved")
	}
	return report.Join(" · ", parts...)
}

// since words how far into the run a moment was.
func (c *charts) since(at time.Time) string {
	began := cmp.Or(c.trace.origin.began, c.run.Started)
	return strconv.FormatFloat(at.Sub(began).Seconds(), 'f', 1, 64) + " s in"
}
