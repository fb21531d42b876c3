package suite

import (
	"cmp"
	"fmt"
	"image"
	"slices"
	"strconv"
	"strings"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/suite"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/units"
)

// A cell of several cases shows the one of the highest rank, so that only passes alone look passed.
var verdictLooks = map[suite.Verdict]struct {
	glyph string
	ink   ui.Ink
	rank  int
}{
	suite.Passed: {"✓", ui.Good, 0}, suite.Invalid: {"i", ui.Dim, 1}, suite.Unsupported: {"-", ui.Warning, 2},
	suite.NotRun: {"·", ui.Dim, 3}, suite.Failed: {"X", ui.Bad, 4},
}

func (s *screen) Status(width int) (string, bool) {
	state := s.state()
	return s.w.Hosts.Route(width-ui.Width(state)-2) + "  " + state, true
}

func (s *screen) state() string {
	switch {
	case s.running() && len(s.queue) == 0:
		return ui.Dim.Paint("◌ stopping")
	case s.running():
		return ui.Good.Paint(fmt.Sprintf("● case %d of %d", s.queue[0], s.suite.Len()))
	case s.failure != "":
		return ui.Bad.Paint("✗ no host")
	case s.tally.Count(suite.Failed) > 0:
		return ui.Bad.Paint("✗ failed")
	case s.tally.Count(suite.NotRun) > 0:
		return "■ stopped"
	case s.tally.Count(suite.Passed) == 0:
		return ui.Warning.Paint("- nothing ran")
	case s.tally.Shortfall() != nil:
		return ui.Bad.Paint("✗ incomplete")
	}
	return ui.Good.Paint("✓ passed")
}

// mark leaves out what a live case gave in its last run.
func (s *screen) mark(place int) (mark suite.Mark, verdict string) {
	mark = s.tally.Marks[place]
	if len(s.queue) > 0 && s.queue[0] == mark.Index {
		return suite.Mark{Index: mark.Index, Verdict: suite.NotRun}, "running"
	}
	return mark, mark.Verdict.Words()
}

func (s *screen) View(width, height int) []string {
	const leastListRows, tallHeight, detailRows = 5, 30, 9
	s.Zones = nil
	if s.detailed {
		s.OnClick(0, 0, width, height, func(_, _ int) { s.toggleDetails() })
		return s.viewport.Render(s.casePanel(width), width, height)
	}
	below := s.caseInBrief(width)
	if height >= tallHeight {
		box := s.casePanel(width)
		box.Lines = slices.DeleteFunc(box.Lines, func(line string) bool { return line == "" })
		below = box.Render(width, detailRows)
	}
	below = slices.Concat(ui.Bad.Wrap(" ✗ ", s.failure, width-1), below)[:len(below)]
	height -= len(below)
	s.OnClick(0, height, width, len(below), func(_, _ int) { s.toggleDetails() })
	grid := s.gridPanel(width, min(height*3/5, height-leastListRows))
	return slices.Concat(grid, s.listPanel(len(grid), width, height-len(grid)), below)
}

func (s *screen) caseInBrief(width int) []string {
	const rows = 4
	mark, verdict := s.mark(s.cursor)
	chosen := s.suite.Case(mark.Index)
	return ui.Exactly(slices.Concat(
		ui.Strong.Wrap(" ▸ ", fmt.Sprintf("%d %s. %s: %s", mark.Index, verdict, chosen.Set, chosen.Title()), width-1),
		ui.Plain.Wrap("   ", cmp.Or(mark.Cause, mark.Figures), width-1)), rows)
}

func (s *screen) casePanel(width int) ui.Panel {
	mark, verdict := s.mark(s.cursor)
	box := ui.Panel{Title: fmt.Sprintf("Case %d of %s: %s", mark.Index, s.suite.Name, verdict)}
	box.Lines = s.details(s.suite.Case(mark.Index), mark, width-ui.PanelColumns)
	if mark.Verdict == suite.Failed {
		box.Border = ui.Bad
	}
	return box
}

// gridPanel is only as tall as it needs to be.
func (s *screen) gridPanel(width, mostRows int) []string {
	lines, perCell := s.grid(width-ui.PanelColumns, mostRows-ui.PanelRows)
	count := units.Several(s.suite.Len(), "case")
	if perCell > 1 {
		count += fmt.Sprintf(", %d to a cell, worst shown", perCell)
	}
	box := ui.Panel{Title: "Suite " + s.suite.Name, TopRight: ui.Dim.Paint(count), BottomLeft: s.legend(), Lines: lines}
	box.Border = ui.BorderInk(!s.listing)
	left := ui.PanelColumns/2 + s.numberWidth() + 1
	s.OnClick(left, 1, 2*s.perRow/perCell, len(lines), func(x, y int) {
		if first := y*s.perRow + x/2*perCell; first < len(s.tally.Marks) {
			s.listing = false
			s.pick(worst(s.tally.Marks[first:min(first+perCell, len(s.tally.Marks))]).Index - 1)
		}
	})
	return box.Render(width, len(lines)+ui.PanelRows)
}

// listPanel has a line for each case around the cursor.
func (s *screen) listPanel(top, width, height int) []string {
	box := ui.Panel{Title: "Cases", Border: ui.BorderInk(s.listing)}
	s.list.Follow(s.cursor, len(s.tally.Marks), height-ui.PanelRows)
	s.list.Fill(&box, func(place int) string { return s.listLine(place, ui.Clamp(width*2/5, 36, 70)) })
	s.OnRowClick(image.Rect(0, top, width, top+height), s.list, func(place int) {
		s.listing = true
		s.pick(place)
	})
	return box.Render(width, height)
}

func (s *screen) listLine(place, titleWidth int) string {
	mark, _ := s.mark(place)
	listed, ink := s.suite.Case(mark.Index), ui.Plain.SelectedIf(place == s.cursor)
	// The figures begin with the test, which the title has said.
	_, figures, _ := strings.Cut(mark.Figures, ": ")
	title := fmt.Sprintf(" %*d %s: %s", s.numberWidth(), mark.Index, listed.Set, listed.Title())
	return s.cell(s.tally.Marks[place:place+1]) + ink.Paint(ui.Fit(text.Printable(title), titleWidth)) + "  " +
		verdictLooks[mark.Verdict].ink.Paint(text.Printable(cmp.Or(mark.Cause, figures, mark.Figures)))
}

func (s *screen) numberWidth() int { return len(strconv.Itoa(len(s.tally.Marks))) }

func worst(marks []suite.Mark) suite.Mark {
	return slices.MaxFunc(marks, func(a, b suite.Mark) int {
		return verdictLooks[a.Verdict].rank - verdictLooks[b.Verdict].rank
	})
}

func (s *screen) legend() string {
	return strings.Join(lists.Map(suite.Verdicts, func(verdict suite.Verdict) string {
		look := verdictLooks[verdict]
		return fmt.Sprintf("%s %d %s", look.ink.Paint(look.glyph), s.tally.Count(verdict), verdict.Words())
	}), "  ")
}

// grid puts as many cases in a cell as it takes for all to be in sight.
func (s *screen) grid(width, height int) (lines []string, perCell int) {
	marks := s.tally.Marks
	labelWidth := s.numberWidth()
	columns := (width - labelWidth - 1) / 2 / 5 * 5
	perCell = (len(marks)-1)/(columns*max(1, height)) + 1
	s.perRow = columns * perCell
	for row := range slices.Chunk(marks, s.perRow) {
		line := ui.Dim.Paint(fmt.Sprintf("%*d ", labelWidth, row[0].Index))
		for cell := range slices.Chunk(row, perCell) {
			line += s.cell(cell)
		}
		lines = append(lines, line)
	}
	return lines, perCell
}

func (s *screen) cell(marks []suite.Mark) string {
	holds := func(index int) bool { return index >= marks[0].Index && index <= marks[len(marks)-1].Index }
	look := verdictLooks[worst(marks).Verdict]
	if len(s.queue) > 0 && holds(s.queue[0]) {
		look.glyph, look.ink = "●", ui.Accent
	}
	if holds(s.cursor + 1) {
		return ui.Selected.Paint("▸") + look.ink.Paint(look.glyph)
	}
	return " " + look.ink.Paint(look.glyph)
}

func (s *screen) details(chosen suite.Case, mark suite.Mark, width int) (lines []string) {
	add := func(label, text string) {
		if text != "" {
			lines = slices.Concat(lines, ui.Plain.Wrap(ui.Fit(label, 10), text, width), []string{""})
		}
	}
	add("Cause", cmp.Or(mark.Cause, chosen.Invalid))
	add("Test", chosen.Set+": "+chosen.Title())
	add("Measured", mark.Figures)
	add("Command", plan.SettingsOf(chosen.Spec).CommandOn(s.w.Keeper.Pair))
	return lines
}
