package history

import (
	"fmt"
	"image"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/stats"
	"github.com/bandscope/bandscope/internal/store"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/units"
)

// A chart fills a panel that will be drawn in an area.
type chart func(area image.Rectangle) ui.Panel

// charts are those of the selected row, the most telling first.
func (s *screen) charts() (charts []chart) {
	entry, record := s.selected(), s.selectedRecord()
	if history.IsAB(entry) {
		return []chart{s.sidesChart}
	}
	if s.trends[entry.ID].Runs != nil {
		charts = append(charts, s.trendChart)
	}
	if len(record.Series.Spans) > 1 {
		charts = append(charts, s.courseChart)
	}
	if latency := record.Result.Latency; latency != nil && latency.Buckets != nil {
		charts = append(charts, s.histogram)
	}
	return charts
}

func columnsIn(area image.Rectangle) int { return max(1, area.Dx()-ui.PanelColumns-ui.ChartMargin) }

// newChart is for figures, which are times or rates.
func (s *screen) newChart(isLatency bool) (c ui.Chart, scale func(float64) float64) {
	c.Label, scale = units.Brief, s.w.Unit.Scale
	if isLatency {
		c.Label, scale = units.BriefDuration, func(value float64) float64 { return value }
	}
	if s.fitted {
		c.Range = ui.Fitted
	}
	return c, scale
}

func render(c ui.Chart, area image.Rectangle) []string {
	return c.Render(area.Dx()-ui.PanelColumns, area.Dy()-ui.PanelRows)
}

// spread gives each value an equal share of the columns. A column of several has their mean and extremes.
func spread(values []float64, columns int) (means, lows, highs []float64) {
	for column := range columns {
		from := column * len(values) / columns
		some := values[from:max(from+1, (column+1)*len(values)/columns)]
		low, high := slices.Min(some), slices.Max(some)
		// Rounding must not put the mean of one value beside it.
		means = append(means, max(low, min(stats.Mean(some), high)))
		lows, highs = append(lows, low), append(highs, high)
	}
	return means, lows, highs
}

// middleOf is the column at the middle of a value's share.
func middleOf(index, count, columns int) int { return (2*index + 1) * columns / (2 * count) }

// trendChart gives each run the same width, however long the pauses between them were.
func (s *screen) trendChart(area image.Rectangle) ui.Panel {
	entry, columns := s.selected(), columnsIn(area)
	trend := s.trends[entry.ID]
	figures := lists.Map(trend.Runs, func(run store.Header) float64 { return run.Figure })
	c, scale := s.newChart(entry.IsLatency())
	c.Series = make([][]float64, 1)
	c.Series[0], c.Low, c.High = spread(lists.Map(figures, scale), columns)
	c.Ticks, c.Cursor = dateTicks(trend, columns), 1+middleOf(trend.At, len(figures), columns)
	s.OnClick(area.Min.X+ui.PanelColumns/2+ui.ChartMargin, area.Min.Y, columns, area.Dy(), func(x, _ int) {
		s.goTo(trend.Runs[x*len(figures)/columns])
	})
	word := func(value float64) string { return s.w.Unit.Figure(value, entry.IsLatency()) }
	mean := stats.Mean(figures)
	return ui.Panel{
		Title: "Trend of " + units.Several(len(figures), "run"), Lines: render(c, area),
		TopRight: ui.Dim.Paint(word(slices.Min(figures)) + " to " + word(slices.Max(figures))),
		BottomLeft: fmt.Sprintf("▲ run %d: %s, %s from the mean of %s",
			trend.At+1, word(entry.Figure), report.Change(entry.Figure/mean), word(mean)),
	}
}

// dateTicks are in step with the selected run, so that the cursor falls on the space in the middle of a date.
func dateTicks(trend history.Trend, columns int) (ticks []ui.Mark) {
	const longTime = 60 * 24 * time.Hour
	runs, layout := trend.Runs, shortDate
	if runs[len(runs)-1].Started.Sub(runs[0].Started) > longTime {
		layout = "2006 01-02"
	}
	step := 1 + len(runs)*(len(layout)+2)/columns
	for i := trend.At % step; i < len(runs); i += step {
		date := runs[i].Started.Local().Format(layout)
		// A date at the edge would be moved, and the cursor would then hide a digit.
		if column := middleOf(i, len(runs), columns); column+len(date)/2 < columns {
			ticks = append(ticks, ui.Mark{Column: column, Label: date})
		}
	}
	return ticks
}

// sidesChart has a line for each side of an A/B, from pair to pair.
func (s *screen) sidesChart(area image.Rectangle) ui.Panel {
	runs, columns := s.runsOf(s.selected()), columnsIn(area)
	sides, box := history.SidesOf(runs), ui.Panel{Title: "The two sides"}
	c, scale := s.newChart(runs[0].IsLatency())
	pairs := max(len(sides.Figures(0)), len(sides.Figures(1)))
	for side, name := range sideNames {
		figures, line := sides.Figures(side), slices.Repeat([]float64{math.NaN()}, columns)
		for column := range line {
			if pair := column * pairs / columns; pair < len(figures) {
				line[column] = scale(figures[pair])
			}
		}
		c.Series = append(c.Series, line)
		if figures != nil {
			name += ": mean " + s.w.Unit.Figure(stats.Mean(figures), runs[0].IsLatency())
		}
		box.BottomLeft = report.Join("  ", box.BottomLeft, ui.Legend(side, name))
	}
	for pair := range pairs {
		c.Ticks = append(c.Ticks, ui.Mark{Column: middleOf(pair, pairs, columns), Label: fmt.Sprint("pair ", pair+1)})
	}
	if box.Lines = render(c, area); pairs == 0 {
		box.Lines = ui.Centred("No run was finished.", area.Dx()-ui.PanelColumns, area.Dy()-ui.PanelRows)
	}
	s.OnClickIn(area, func(int, int) { s.enter() })
	return box
}

// courseChart is the selected run's figure over its own time.
func (s *screen) courseChart(area image.Rectangle) ui.Panel {
	spans, columns, isLatency := s.record.Series.Spans, columnsIn(area), s.record.IsLatency()
	c, scale := s.newChart(isLatency)
	c.Series = make([][]float64, 1)
	seconds := spans[len(spans)-1].To
	at := func(column int) int {
		moment := seconds * float64(column) / float64(columns)
		return sort.Search(len(spans)-1, func(i int) bool { return spans[i].To > moment })
	}
	for column := range columns {
		span := spans[at(column)]
		for i, end := at(column)+1, at(column+1); i < end; i++ {
			span = span.Joined(spans[i])
		}
		if isLatency {
			c.Series[0] = append(c.Series[0], span.Times.P50)
			continue
		}
		c.Series[0] = append(c.Series[0], scale(span.Mean))
		c.Low, c.High = append(c.Low, scale(span.Low)), append(c.High, scale(span.High))
	}
	c.Ticks = timeTicks(seconds, columns)
	s.OnClickIn(area, func(int, int) { s.enter() })
	title := map[bool]string{false: "Throughput", true: "Median latency"}[isLatency]
	return ui.Panel{Title: title + " during this run", Lines: render(c, area)}
}

// timeTicks are at multiples of 1, 2 or 5 times a power of ten.
func timeTicks(seconds float64, columns int) (ticks []ui.Mark) {
	const leastApart = 10
	least := max(seconds*leastApart/float64(columns), 1e-3)
	step := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{2, 2.5, 2} {
		if step < least {
			step *= factor
		}
	}
	for moment := step; moment < seconds; moment += step {
		column := int(moment / seconds * float64(columns))
		ticks = append(ticks, ui.Mark{Column: column, Label: fmt.Sprintf("%.6gs", moment)})
	}
	return ticks
}

func (s *screen) histogram(area image.Rectangle) ui.Panel {
	result := s.record.Result
	s.OnClickIn(area, func(int, int) { s.enter() })
	return ui.Panel{
		Title:    report.LatencyTitle(result.LatencyKind, result.Spec),
		TopRight: ui.Dim.Paint(units.Count(result.Latency.Samples) + " samples"),
		Lines:    ui.Histogram{Latency: *result.Latency}.Render(area.Dx()-ui.PanelColumns, area.Dy()-ui.PanelRows),
	}
}
