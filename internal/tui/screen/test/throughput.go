package test

import (
	"cmp"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/units"
)

// rates returns the rate to headline, and a caption with the live and the mean value of it.
func (c *charts) rates(spell func(model.Rate) string) (rate *model.Rate, caption string) {
	if c.run.Messages > 0 {
		rate, caption = &c.run.Rate, ui.Dim.Paint("mean ")+spell(c.run.Rate)
	}
	if now := c.trace.lastRate(); now != nil && c.Live {
		rate, caption = now, report.Join("  ", ui.Selected.Paint(spell(*now)), caption)
	}
	return rate, caption
}

func (c *charts) bitRate(rate model.Rate) string { return c.w.Unit.Rate(rate.BitsPerSecond) }

func (c *charts) level(name string, bitsPerSecond float64) ui.Level {
	return ui.Level{Value: c.w.Unit.Scale(bitsPerSecond), Name: name + " " + c.w.Unit.Rate(bitsPerSecond)}
}

func (c *charts) throughput(width, height int) drawing {
	rate, caption := c.rates(c.bitRate)
	box := ui.Panel{Title: report.ThroughputTitle(c.run.Figures), TopRight: caption}
	w := c.window(width - ui.ChartMargin)
	chart, legend := c.throughputChart(w)
	if rate != nil {
		share := report.LinkShare(c.run.Setup, rate.BitsPerSecond)
		box.Lines = []string{ui.Spread(units.MessageRate(rate.MessagesPerSecond), share, width)}
	} else {
		box.Lines = ui.Centred(c.awaited(), width, 1)
	}
	box.Lines = append(box.Lines, packed(append(legend, c.details()...), width, 1+height/5)...)
	if height -= len(box.Lines); len(c.run.Cards) > 1 {
		box.Lines = append(box.Lines, c.besideCards(width, height, func(width int) []string {
			w = c.window(width - ui.ChartMargin)
			chart, _ = c.throughputChart(w)
			return chart.Render(width, height)
		})...)
	} else {
		box.Lines = append(box.Lines, chart.Render(width, height)...)
	}
	box.BottomRight = ui.Dim.Paint("F fits the scale")
	if c.fitted {
		box.BottomRight = ui.Warning.Paint("scale fitted") + ui.Dim.Paint(": F starts it at zero")
	}
	return c.overTime(box, w)
}

// throughputChart has the total, in the colours of an A/B's sides, or else with each direction and port.
func (c *charts) throughputChart(w window) (chart ui.Chart, legend []string) {
	chart = ui.Chart{Ceiling: c.level(report.CeilingName(c.run.Setup), c.run.Ceiling), Label: units.Brief, Axis: w.Axis}
	if c.fitted {
		chart.Range = ui.Fitted
	}
	if b := c.w.Baseline; b != nil && !plan.IsTrip(b.Figures.LatencyKind) {
		chart.Baseline = c.level("baseline", b.Figures.BitsPerSecond)
	}
	var total []float64
	for _, each := range w.columns {
		low, mean, high := each.rates()
		chart.Low, chart.High = append(chart.Low, c.w.Unit.Scale(low)), append(chart.High, c.w.Unit.Scale(high))
		total = append(total, c.w.Unit.Scale(mean))
	}
	chart.Series, chart.FitFrom = [][]float64{total}, comparableFrom(w.columns, total)
	chart.Styles = lists.Map(w.columns, func(each column) int { return each.last().side })
	if ab := abOf(c.trace.settings.Experiment); ab != nil {
		for side, name := range sideNames {
			legend = append(legend, ui.Legend(side+1, name+" "+text.Printable(ab.values[side])))
		}
	} else if len(c.run.Flows) > 1 && len(c.run.Cards) < 2 {
		legend = []string{ui.Legend(0, "total")}
		for i, flow := range c.run.Flows {
			if c.Live && len(c.Sample.Flows) == len(c.run.Flows) {
				flow.Rate = c.Sample.Flows[i]
			}
			rates := lists.Map(w.columns, func(each column) float64 { return c.w.Unit.Scale(each.flow(i)) })
			chart.Series = append(chart.Series, rates)
			legend = append(legend, ui.Legend(i+1, report.FlowName(c.run.Setup, flow)+" "+c.bitRate(flow.Rate)))
		}
	}
	return chart, legend
}

// comparableFrom is the first column of the latest runs whose rates are near enough to need a fine scale.
// One that is far off shows its difference from zero, and would only flatten the others.
func comparableFrom(columns []column, rates []float64) (from int) {
	const near = 1.25
	var latest float64
	for from = len(columns); from > 0; {
		var own []float64
		start := from
		for run := columns[from-1].last().run; start > 0 && columns[start-1].last().run == run; start-- {
			if rates[start-1] >= 0 {
				own = append(own, rates[start-1])
			}
		}
		if len(own) > 0 {
			mean := stat.Mean(own, nil)
			if latest = cmp.Or(latest, mean); mean > latest*near || mean < latest/near {
				break
			}
		}
		from = start
	}
	return from
}

// details are the figures that only some runs have.
func (c *charts) details() []string {
	parts := []string{c.againstBaseline()}
	if flows := c.run.Flows; len(flows) == 1 {
		parts = append(parts, "threads "+strings.Join(lists.Map(flows[0].Threads, c.bitRate), " + "))
	}
	if c.Live && c.Sample.Offered != nil {
		parts = append(parts, c.bitRate(*c.Sample.Offered)+" sent")
	}
	if c.run.Sent > 0 || c.run.Verified > 0 {
		parts = append(parts, report.Delivery(c.run.Figures))
	}
	if idle, loaded := c.run.ProbeIdle, c.run.Probe; idle != nil && loaded != nil && c.view != "heat map" {
		parts = append(parts, "probe p50: idle "+units.Duration(idle.P50)+", loaded "+units.Duration(loaded.P50))
	}
	return parts
}

func (c *charts) againstBaseline() string {
	if c.w.Baseline == nil || c.trace.settings.Experiment != nil {
		return ""
	}
	// The baseline's own samples are not kept, so this run's stand for both.
	before, after := scoreOf(c.w.Baseline.Figures, c.trace.samples), scoreOf(c.run.Figures, c.trace.samples)
	outcome := judge(before, after, c.ledger.repeats[c.ledger.current().path()])
	if outcome.words == "" {
		return ""
	}
	return "against the baseline: " + outcome.ink.Paint(outcome.words)
}

// packed sets whole parts in at most some lines, and leaves out the empty ones.
func packed(parts []string, width, most int) []string {
	lines := ui.Pack(parts, "   ", width)
	return lines[:min(len(lines), most)]
}

// counterRows are a counter's name and its sparkline.
const counterRows = 2

// counterStrips draws each counter's growth in the columns of the chart's samples.
func (c *charts) counterStrips(width, height int) drawing {
	box := ui.Panel{Title: "Counters", TopRight: ui.Dim.Paint(report.Priority(c.run.Setup))}
	shown := min(len(c.counters), height/counterRows)
	box.BottomRight = ui.Dim.Paint(report.Known("%d more", len(c.counters)-shown))
	w := c.window(width - ui.ChartMargin)
	moved := lists.Map(w.columns, column.moved)
	for _, counter := range c.counters[:shown] {
		name := report.CounterName(c.run.Setup, counter)
		growth := lists.Map(moved, func(each map[string]uint64) float64 { return float64(each[name]) })
		box.Lines = append(box.Lines,
			ui.Spread(name, ui.Warning.Paint(report.CounterChange(counter.Counter)), width),
			ui.Dim.Paint(ui.Spaces(ui.ChartMargin-1)+"│")+ui.Warning.Paint(ui.Sparkline(growth)))
	}
	return c.overTime(box, w)
}
