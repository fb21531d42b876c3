package test

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/units"
)

// timesOf picks the times to draw: a probe's, if there is one.
func timesOf(f model.Figures) (*model.Latency, model.LatencyKind) {
	if f.Probe != nil {
		return f.Probe, f.ProbeKind
	}
	return f.Latency, f.LatencyKind
}

// A distribution is one that a latency panel shows.
type distribution struct {
	name string
	*model.Latency
}

// distributions are the run's, and then the one that it is held against: the idle probe's, or the baseline's
// if that timed the same thing.
func (c *charts) distributions() []distribution {
	latency, kind := timesOf(c.run.Figures)
	switch {
	case latency == nil:
		return nil
	case c.run.Probe != nil && c.run.ProbeIdle != nil:
		return []distribution{{"loaded", latency}, {"idle", c.run.ProbeIdle}}
	case c.w.Baseline != nil:
		if baseline, of := timesOf(c.w.Baseline.Figures); baseline != nil && of == kind {
			return []distribution{{"now", latency}, {"baseline", baseline}}
		}
	}
	return []distribution{{"", latency}}
}

func (c *charts) timed() string {
	_, kind := timesOf(c.run.Figures)
	if c.run.Probe != nil {
		return "Probe"
	}
	return cmp.Or(report.LatencyTitle(kind, c.run.Spec), "Latency")
}

func (c *charts) waiting(title string, width, height int) drawing {
	return drawing{Panel: ui.Panel{Title: title, Lines: ui.Centred(c.awaited(), width, height)}}
}

// figureTable has a column for each percentile, as far as they fit. The maximum is kept, and then the tail.
func figureTable(rows []distribution, width int) []string {
	const columnWidth = 8
	figures := lists.Map(rows, func(row distribution) []report.LatencyFigure { return report.LatencyFigures(*row.Latency) })
	names := ui.Column{Width: ui.Widest(lists.Map(rows, func(row distribution) string { return row.name }))}
	wanted := strings.Fields("p50 max p99 p99.99 p99.9 min mean stddev")
	wanted = wanted[:ui.Clamp((width-names.Width)/columnWidth, 0, len(wanted))]
	cells := ui.Column{Width: min((width-names.Width)/max(1, len(wanted)), 12), Right: true}
	lines := append([]string{names.Pad("")}, lists.Map(rows, func(row distribution) string { return names.Pad(row.name) })...)
	for _, figure := range figures[0] {
		if !slices.Contains(wanted, figure.Name) {
			continue
		}
		lines[0] += ui.Dim.Paint(cells.Pad(figure.Name))
		for i, ink := range []ui.Ink{ui.Strong, ui.Magenta}[:len(rows)] {
			var value string
			if at := slices.IndexFunc(figures[i], func(f report.LatencyFigure) bool { return f.Name == figure.Name }); at >= 0 {
				value = units.Duration(figures[i][at].Nanoseconds)
			}
			lines[i+1] += ink.Paint(cells.Pad(value))
		}
	}
	return lines
}

// latencyPanel is titled, and has the figures where it is the main panel or they are nowhere else.
func (c *charts) latencyPanel(shown []distribution, withFigures bool, width int) ui.Panel {
	box := ui.Panel{Title: c.timed(), TopRight: ui.Dim.Paint(units.Count(shown[0].Samples) + " samples")}
	if withFigures {
		box.Lines = figureTable(shown, width)
	}
	return box
}

func (c *charts) heatMap(width, height int) drawing {
	shown := c.distributions()
	if shown == nil {
		return c.waiting("Latency over time", width, height)
	}
	isMain := plan.IsLatency(c.run.Spec) || c.run.Probe != nil || c.view == "heat map"
	box := c.latencyPanel(shown, isMain, width)
	box.Title += " over time"
	if plan.IsLatency(c.run.Spec) {
		box.Lines = append(box.Lines, packed(c.details(), width, 1)...)
	}
	box.BottomLeft = ui.HeatLegend()
	if len(c.trace.worst) > 0 {
		worst := c.trace.worst[0]
		box.BottomRight = ui.Dim.Paint("max at ") + worst.at.Format(timeOfDay)
	}
	w := c.window(ui.HeatColumns(width))
	bands := func(each column) []ui.Band { return each.bands(timingOf(c.run.Figures)) }
	heat := ui.HeatMap{Columns: lists.Map(w.columns, bands), Total: ui.BandsOf(shown[0].Buckets), Axis: w.Axis}
	box.Lines = append(box.Lines, heat.Render(width, height-len(box.Lines))...)
	return c.overTime(box, w)
}

func (c *charts) histogram(width, height int) drawing {
	shown := c.distributions()
	if shown == nil {
		return c.waiting("Histogram", width, height)
	}
	isMain := c.view == "histogram" || !plan.IsLatency(c.run.Spec) && c.run.Probe == nil || c.held != nil
	box := c.latencyPanel(shown, isMain, width)
	histogram := ui.Histogram{Latency: *shown[0].Latency, Linear: c.linear}
	box.BottomRight = ui.Dim.Paint("L: linear counts")
	if c.linear {
		box.BottomRight = ui.Dim.Paint("L: log counts")
	}
	box.BottomLeft = ui.Warning.Paint("█") + ui.Dim.Paint(" past p99")
	if len(shown) > 1 && len(shown[1].Buckets) > 0 {
		histogram.Outline, box.BottomLeft = shown[1].Latency, ui.Magenta.Paint("▓")+" "+shown[1].name
	}
	box.Lines = append(box.Lines, histogram.Render(width, height-len(box.Lines))...)
	return drawing{Panel: box}
}

// The percentile curve gives each further nine the same width, from the median to p99.999.
var (
	percentileTicks        = []string{"p90", "p99", "99.9", "99.99", "99.999"}
	fewestNines, mostNines = math.Log10(2), float64(len(percentileTicks))
)

// percentileCurve ends where the samples do: a thousand of them have no p99.99.
func percentileCurve(latency *model.Latency, columns int) []float64 {
	var total, below float64
	for _, bucket := range latency.Buckets {
		total += float64(bucket.Count)
	}
	curve, buckets := slices.Repeat([]float64{math.NaN()}, columns), latency.Buckets
	for x := range curve {
		beyond := total / math.Pow(10, fewestNines+(mostNines-fewestNines)*float64(x)/float64(max(1, columns-1)))
		if beyond < 0.999 {
			break
		}
		for len(buckets) > 1 && below+float64(buckets[0].Count) < total-beyond {
			below, buckets = below+float64(buckets[0].Count), buckets[1:]
		}
		curve[x] = min(buckets[0].High, latency.Max)
	}
	return curve
}

func (c *charts) percentiles(width, height int) drawing {
	// The last tick's label needs room to its right.
	shown, columns := c.distributions(), width-ui.ChartMargin-2
	if shown == nil || columns < 1 {
		return c.waiting("Percentiles", width, height)
	}
	box := ui.Panel{Title: "Percentiles", TopRight: ui.Dim.Paint(c.timed())}
	chart := ui.Chart{Range: ui.Logarithmic, Label: units.BriefDuration}
	chart.Ticks = []ui.Mark{{Label: "p50"}}
	for i, label := range percentileTicks {
		share := (float64(i+1) - fewestNines) / (mostNines - fewestNines)
		chart.Ticks = append(chart.Ticks, ui.Mark{Column: int(math.Round(share * float64(columns-1))), Label: label})
	}
	for i, each := range shown {
		chart.Series = append(chart.Series, percentileCurve(each.Latency, columns))
		if len(shown) > 1 {
			box.BottomLeft = report.Join("  ", box.BottomLeft, ui.Legend(i, each.name))
		}
	}
	box.Lines = chart.Render(width, height)
	return drawing{Panel: box}
}

// intervals draws each sample's own median, 99th percentile and maximum.
func (c *charts) intervals(width, height int) drawing {
	const title = "Each interval"
	w := c.window(width - ui.ChartMargin)
	chart := ui.Chart{Series: make([][]float64, 3), Range: ui.Logarithmic, Label: units.BriefDuration, Axis: w.Axis}
	var last model.Percentiles
	for _, each := range w.columns {
		times := each.times(timingOf(c.run.Figures))
		last = cmp.Or(times, last)
		for i, nanoseconds := range []float64{times.P50, times.P99, times.Max} {
			chart.Series[i] = append(chart.Series[i], cmp.Or(nanoseconds, math.NaN()))
		}
	}
	if last.P50 == 0 {
		return c.waiting(title, width, height)
	}
	legend := []string{ui.Legend(0, "p50 "+units.Duration(last.P50)), ui.Legend(1, "p99 "+units.Duration(last.P99))}
	if last.Max > 0 {
		legend = append(legend, ui.Legend(2, "max "+units.Duration(last.Max)))
	}
	box := ui.Panel{Title: title, TopRight: ui.Dim.Paint(c.timed()), Lines: packed(legend, width, 2)}
	box.Lines = append(box.Lines, chart.Render(width, height-len(box.Lines))...)
	return c.overTime(box, w)
}

// worst lists the run's longest times, one for an interval. A click on one puts the cursor there.
func (c *charts) worst(width, height int) drawing {
	const title = "Worst samples"
	worst := c.trace.worst[:ui.Clamp(height, 0, len(c.trace.worst))]
	if len(worst) == 0 {
		return c.waiting(title, width, height)
	}
	box := ui.Panel{Title: title, TopRight: ui.Dim.Paint("one for an interval")}
	for _, each := range worst {
		time := ui.Strong.Paint(ui.Column{Width: 8, Right: true}.Pad(units.Duration(each.nanoseconds)))
		box.Lines = append(box.Lines, time+"  at "+each.at.Format(timeOfDay)+
			ui.Dim.Paint(ui.Column{Width: 12, Right: true}.Pad(c.since(each.at))))
	}
	return drawing{Panel: box, click: func(_, y int) {
		if y >= 0 && y < len(worst) {
			c.putCursor(worst[y].index)
		}
	}}
}
