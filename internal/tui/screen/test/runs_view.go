package test

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
)

// A line of the table is a run, or one side of an A/B.
type line struct {
	*run
	// side counts from 1.
	side int
}

// runsTable lists the runs, the newest first.
type runsTable struct {
	ledger  *ledger
	unit    *workspace.Unit
	focused bool
	// chosen stays on its run as others are added above it.
	chosen line
	window ui.Window
}

func (t *runsTable) lines() (lines []line) {
	for _, r := range slices.Backward(t.ledger.runs) {
		lines = append(lines, line{run: r})
		if abOf(r.Experiment) != nil {
			lines = append(lines, line{r, 1}, line{r, 2})
		}
	}
	return lines
}

func (t *runsTable) focus(focused bool) {
	t.focused = focused && len(t.ledger.runs) > 0
	t.chosen = line{run: t.ledger.current()}
}

func (t *runsTable) move(by int) {
	lines := t.lines()
	t.chosen = lines[ui.Clamp(slices.Index(lines, t.chosen)+by, 0, len(lines)-1)]
}

// settings are false for an experiment, whose runs had many.
func (l line) settings() (model.Spec, bool) {
	if l.side > 0 {
		return abOf(l.Experiment).settings[l.side-1], true
	}
	return l.Given, l.Experiment == nil
}

func (l line) name() string {
	return "run " + strconv.Itoa(l.number) + []string{"", "A", "B"}[l.side]
}

func (t *runsTable) figure(value float64, isLatency bool) string {
	if value <= 0 {
		return ""
	}
	return t.unit.Figure(value, isLatency)
}

func (t *runsTable) cells(l line) (number, change, figure string, outcome effect) {
	ab := abOf(l.Experiment)
	switch {
	case l.side > 0:
		side := l.side - 1
		change = ui.Legend(l.side, sideNames[side]+" "+text.Printable(ab.values[side]))
		return "", change, t.figure(ab.mean(side), plan.IsLatency(l.Given)), ab.effectOf(side)
	case ab != nil:
		outcome = ab.verdict(l.Experiment.Running())
	case l.Experiment == nil:
		figure, outcome = t.figure(l.score.figure, l.score.trip != ""), t.ledger.effect(l.run)
	case l.Experiment.Running():
		outcome = effect{"running", ui.Dim}
	}
	return strconv.Itoa(l.number), l.title(), figure, outcome
}

func (t *runsTable) row(l line, width int) string {
	const effectColumns = 13
	number, change, figure, outcome := t.cells(l)
	mark := " "
	if t.focused && l == t.chosen {
		mark = ui.Selected.Paint("▸")
	}
	digits := ui.Column{Width: len(strconv.Itoa(t.ledger.current().number)), Right: true}
	left := mark + ui.Marked.Paint(digits.Pad(number)) + " "
	right := ui.Strong.Paint(figure) + " " + outcome.ink.Paint(ui.Column{Width: effectColumns, Right: true}.Pad(outcome.words))
	if figure == "" {
		right = outcome.ink.Paint(outcome.words)
	}
	// An option's name gives way before its values do.
	const shortestName = 5
	excess := ui.Width(left+change+right) + 1 - width
	if name, values, _ := strings.Cut(change, " "); excess > 0 && l.change != "" && len(name)-excess >= shortestName {
		change = ui.Shorten(name, len(name)-excess) + " " + values
	}
	return ui.Spread(left+change, right, width)
}

// panel also returns the lines in sight.
func (t *runsTable) panel(width, height int) (ui.Panel, []line) {
	box, lines := ui.Panel{Title: "Runs"}, t.lines()
	if len(lines) == 0 {
		box.Lines = ui.Centred("Each change gets a row here, with its figure and its effect.", width, height)
		return box, nil
	}
	cursor := 0
	box.TopRight = ui.Dim.Paint("tab")
	if t.focused {
		cursor, box.Border = max(0, slices.Index(lines, t.chosen)), ui.Accent
		box.TopRight = ui.Dim.Paint("enter returns to its settings")
	}
	t.window.Follow(cursor, len(lines), height)
	t.window.Fill(&box, func(i int) string { return t.row(lines[i], width) })
	return box, lines[t.window.From:t.window.To]
}

// explanation gives the chosen line in full.
func (t *runsTable) explanation(width int) []string {
	l := t.chosen
	words := l.title() + "."
	switch settings, single := l.settings(); {
	case l.change != "" && l.moot != "":
		words = l.title() + " cannot apply: " + l.moot + "."
	case single:
		words += " " + strings.TrimPrefix(plan.SettingsOf(settings).Command(""), "bandscope run ")
	default:
		words = l.Experiment.Status()
	}
	return ui.Plain.Wrap(" ▸ ", "R"+l.name()[1:]+": "+words, width)
}
