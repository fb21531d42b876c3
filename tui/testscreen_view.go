package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/engine"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/units"
)

const (
	narrowFormWidth, wideFormWidth = 29, 36
	// The least heights at which a panel is worth drawing.
	leastMainHeight, leastSecondHeight = 8, 6
	mostDetailLines                    = 2
	progressColumns                    = 14
)

// view gives an error all the room that it needs, and notes what the panels can spare.
func (t *testScreen) view(width, height int) []string {
	formWidth, hintHeight := narrowFormWidth, 2
	if width >= wideWidth {
		formWidth, hintHeight = wideFormWidth, 1
	}
	hint := t.form.hint(width - 1)
	below := slices.Concat(t.errorPanel(width), exactly(hint, max(hintHeight, len(hint))))
	notes := t.notes(width - 1)
	notes = notes[:clamp(height-len(below)-leastMainHeight, 0, len(notes))]
	below = slices.Insert(below, len(below)-max(hintHeight, len(hint)), notes...)

	rest := height - len(below)
	if rest <= panelRows {
		return exactly(below, height)
	}
	return append(beside(t.form.view(formWidth, rest), t.graphs(width-formWidth, rest)), below...)
}

// graphs gives most of the room to what the test is there to measure.
func (t *testScreen) graphs(width, height int) []string {
	main, second := t.throughputPanel, t.latencyPanel
	if plan.IsLatency(t.onShow().Spec) {
		main, second = t.latencyPanel, t.messageRatePanel
	}
	countersHeight := 0
	if moved := len(t.movedCounters()); moved > 0 && height >= leastMainHeight+panelRows+counterRows {
		countersHeight = panelRows + counterRows*clamp(height/10-1, 1, moved)
	}
	secondHeight := max(leastSecondHeight, (height-countersHeight)*3/8)
	if height-countersHeight-secondHeight < leastMainHeight {
		secondHeight = 0
	}
	draw := func(fill func(width, height int) panel, height int) []string {
		if height == 0 {
			return nil
		}
		return fill(width-panelColumns, height-panelRows).render(width, height)
	}
	withProgress := func(width, height int) panel {
		top := main(width, height)
		top.bottomLeft = cmp.Or(t.progress(), top.bottomLeft)
		return top
	}
	return slices.Concat(draw(withProgress, height-countersHeight-secondHeight), draw(t.countersPanel, countersHeight), draw(second, secondHeight))
}

// onShow is the run whose figures are drawn, or before the first run the one that the form describes.
func (t *testScreen) onShow() engine.Result {
	switch {
	case t.sample == nil:
		return engine.Result{Setup: engine.Setup{Spec: cmp.Or(t.form.setup.Spec, t.form.spec)}}
	case t.result != nil:
		return *t.result
	}
	return engine.Result{Setup: t.sample.Setup, Figures: t.sample.Total}
}

// rates returns the rate to headline, and a caption with the live and the mean value of it.
func (t *testScreen) rates(spell func(engine.Rate) string) (rate *engine.Rate, caption string) {
	var live, mean string
	if run := t.onShow(); run.Messages > 0 {
		rate, mean = &run.Rate, dim.paint("mean ")+spell(run.Rate)
	}
	if now := t.trace.live(); now != nil && t.drawing {
		rate, live = now, selected.paint(spell(*now))
	}
	return rate, join("  ", live, mean)
}

func (t *testScreen) throughputPanel(width, height int) panel {
	setup := t.onShow().Setup
	rate, caption := t.rates(func(rate engine.Rate) string { return units.BitRate(rate.BitsPerSecond) })
	var figures string
	if rate != nil {
		figures = spread(units.MessageRate(rate.MessagesPerSecond), report.LinkShare(setup, rate.BitsPerSecond), width)
	}
	above := append([]string{figures}, t.details(width)...)
	box := t.chartPanel(chart{value: bits, link: setup.Ceiling, linkName: report.CeilingName(setup)}, width, height-len(above))
	box.title, box.topRight, box.lines = report.ThroughputTitle(t.onShow().Figures), caption, append(above, box.lines...)
	return box
}

func (t *testScreen) messageRatePanel(width, height int) panel {
	above := t.details(width)
	box := t.chartPanel(chart{value: messages}, width, height-len(above))
	box.title, box.lines = "Rate", append(above, box.lines...)
	_, box.topRight = t.rates(func(rate engine.Rate) string { return units.MessageRate(rate.MessagesPerSecond) })
	if t.onShow().Loopback {
		box.bottomLeft = dim.paint(report.LinkShare(t.onShow().Setup, 0))
	}
	return box
}

// details are the figures that only some runs have: parts, loss, checks and, at the end, CPU use.
func (t *testScreen) details(width int) []string {
	run := t.onShow()
	var parts []string
	for i, flow := range run.Flows {
		if t.drawing && len(t.sample.Flows) == len(run.Flows) {
			flow.Rate = t.sample.Flows[i]
		}
		threads := strings.Join(each(flow.Threads, func(rate engine.Rate) string { return units.BitRate(rate.BitsPerSecond) }), " + ")
		if len(run.Flows) > 1 {
			parts = append(parts, report.FlowName(run.Setup, flow)+" "+units.BitRate(flow.BitsPerSecond))
		} else {
			parts = append(parts, "threads "+threads)
		}
	}
	if t.drawing && t.sample.Offered != nil {
		parts = append(parts, units.BitRate(t.sample.Offered.BitsPerSecond)+" sent")
	}
	if run.Sent > 0 || run.Verified > 0 {
		parts = append(parts, report.Delivery(run.Figures))
	}
	if local, peer := run.Local.Usage, run.Peer.Usage; local != (engine.Usage{}) {
		parts = append(parts, fmt.Sprintf("CPU %.2f cores", local.User+local.System)+known(", peer %.2f", peer.User+peer.System))
	}
	if width >= portsWidth && t.sample != nil && len(t.movedCounters()) == 0 {
		parts = append(parts, report.Priority(run.Setup))
	}
	lines := wrap(dim, "", join(" · ", parts...), width)
	return lines[:min(len(lines), mostDetailLines)]
}

func (t *testScreen) chartPanel(c chart, width, height int) panel {
	if len(t.trace.points) == 0 {
		return panel{lines: centred(t.awaited(), width, height)}
	}
	c.points, c.latest = t.trace.visible(width-chartMargin), t.trace.latest
	lines, span := c.render(width, height)
	return panel{lines: lines, bottomRight: dim.paint("last " + units.Duration(float64(span)))}
}

func (t *testScreen) latencyPanel(width, height int) panel {
	run := t.onShow()
	box := panel{title: cmp.Or(report.LatencyTitle(run.LatencyKind, run.Spec), "Latency")}
	if run.Latency == nil {
		box.lines = centred(when(plan.IsLatency(run.Spec) || t.drawing, t.awaited()), width, height)
		return box
	}
	box.topRight = dim.paint(units.Count(run.Latency.Samples) + " samples")
	box.lines = histogram(*run.Latency, width, height)
	return box
}

// awaited says why there is nothing to draw yet.
func (t *testScreen) awaited() string {
	switch {
	case t.drawing && t.sample.Phase == engine.WarmingUp:
		return "Warming up…"
	case t.drawing:
		return "Waiting for the first completion…"
	case t.runner.active() || t.waiting:
		return "Connecting to " + t.hosts.name(peerSide) + "…"
	}
	return "Press enter to start " + t.form.spec.Test + "."
}

func (t *testScreen) progress() string {
	spec := t.onShow().Spec
	if t.sample == nil || spec.Duration == 0 && spec.Iterations == 0 {
		return ""
	}
	share := t.sample.Progress
	if t.result != nil && t.result.Status == engine.Completed {
		share = 1
	}
	done := clamp(int(share*progressColumns), 0, progressColumns)
	return accent.paint(strings.Repeat("█", done)) + dim.paint(strings.Repeat("░", progressColumns-done)) +
		fmt.Sprintf(" %3d%%", int(share*100))
}

func (t *testScreen) errorPanel(width int) []string {
	box := panel{border: bad}
	var text string
	switch {
	case t.failure != "":
		box.title, box.bottomRight, text = "The test failed", "r runs it again", t.failure
	case t.hosts.err() != nil:
		box.title, box.bottomRight, text = "Cannot start", "r tries again", t.hosts.err().Error()
	case t.form.problem != nil:
		box.title, text = "These settings cannot run", t.form.problem.Error()
		box.bottomRight = when(t.runner.active(), "the earlier ones are still running")
	default:
		return nil
	}
	box.lines = wrap(plain, "", text, width-panelColumns)
	return box.render(width, len(box.lines)+panelRows)
}

// notes are what may colour the figures, the most pressing first.
func (t *testScreen) notes(width int) []string {
	var notes []string
	if t.drawing && t.sample.Phase == engine.Stalled {
		notes = append(notes, fmt.Sprintf("Stalled: nothing is completing. The test fails after %v of this.",
			t.sample.Setup.Spec.StallTimeout))
	}
	if t.form.spec.Transport == tcp && t.notice != "" {
		notes = append(notes, t.notice)
	}
	setup := t.form.setup
	if t.sample != nil && (t.runner.live != nil || sameSpec(t.runner.spec, t.form.spec.Applicable())) {
		setup = t.onShow().Setup
	}
	lines := wrap(strong, " ⇄ ", t.trial.status(), width)
	if limit := t.onShow().Limit.Detail; limit != "" && t.trial == nil {
		lines = wrap(strong, " ⊤ ", "Limit: "+limit+".", width)
	}
	for _, note := range slices.Concat(notes, t.onShow().Missed, setup.Notes) {
		lines = append(lines, wrap(warning, " ⚠ ", note, width)...)
	}
	return lines
}
