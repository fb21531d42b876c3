package accept

import (
	"image"
	"slices"
	"strings"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
	"github.com/bandscope/bandscope/internal/units"
)

// From sideWidth the panels stand in two columns.
const sideWidth = 130

// Status leaves the other screens the test's, since an acceptance has hosts of its own.
func (s *screen) Status(int) (state string, ok bool) {
	switch {
	case s.stopping:
		state = ui.Dim.Paint("◌ stopping")
	case s.running():
		state = ui.Accent.Paint("● running")
	case s.board == nil:
	case s.board.Verdict == model.VerdictPassed:
		state = ui.Good.Paint("✓ passed")
	case !s.board.Finished():
		state = ui.Warning.Paint("■ not finished")
	default:
		state = ui.Bad.Paint("✗ failed")
	}
	return state, s.w.Showing == workspace.Accept
}

func (s *screen) View(width, height int) []string {
	s.Zones, s.listArea = nil, image.Rectangle{}
	if s.setsUp() {
		return ui.Exactly(s.setup(width, height), height)
	}
	lines, area := []string{ui.Shorten(s.headline(), width)}, image.Rect(0, 1, width, max(1, height))
	switch {
	case s.printout != nil:
		lines = append(lines, s.printout.view(width, height-1)...)
	case s.enlarged && s.focus == findingsFocus:
		lines = append(lines, s.findingsPanel(area)...)
	case s.enlarged:
		area.Max.Y--
		lines = append(append(lines, s.gridPanel(area)...), s.cardLine(width))
	case width < sideWidth:
		lines = append(lines, s.stacked(area)...)
	default:
		lines = append(lines, s.sideBySide(area)...)
	}
	return ui.Exactly(lines, height)
}

// headline is the answer, or how far it still is.
func (s *screen) headline() string {
	b := s.board
	if s.running() {
		return " " + report.Join("  ", ui.Selected.Paint("RUNNING"), ui.Strong.Paint(units.Several(len(b.Hosts), "host")),
			ui.ProgressBar(s.progress.Share), units.Clock(max(0, s.w.Hosts.Backend.Now().Sub(b.Started))), s.timeLeft())
	}
	badge := ui.WarningFill.Paint(" UNSURE ")
	switch b.Outcome() {
	case accept.Passed:
		badge = ui.GoodFill.Paint(" PASS ")
	case accept.Failed:
		badge = ui.BadFill.Paint(" FAIL ")
	case accept.Unfinished:
		badge = ui.WarningFill.Paint(" UNFINISHED ")
	}
	about := report.Join(" · ", b.Started.Local().Format(time.DateTime), text.Printable(b.Spec.Transport))
	return " " + report.Join("  ", badge, ui.Strong.Paint(text.Printable(b.Brief)), ui.Dim.Paint(about))
}

// stacked gives the steps a place if the findings can spare it.
func (s *screen) stacked(area image.Rectangle) []string {
	foot := append([]string{s.cardLine(area.Dx())}, s.rangesFoot(area.Dx())...)
	area.Max.Y = max(area.Min.Y, area.Max.Y-len(foot))
	if s.running() {
		above, below := ui.CutRows(area, len(s.board.Steps)+ui.PanelRows)
		return slices.Concat(s.stepsPanel(above), s.gridPanel(below), foot)
	}
	// This does not depend on which finding is open, so that the grid stays still.
	wanted, _ := s.findings(area.Dx()-ui.PanelColumns, len(s.board.Findings))
	findings := len(wanted.Lines) + ui.PanelRows
	least := area.Dy() * 3 / 5
	if len(s.board.Findings) > 0 {
		least = area.Dy() * 2 / 5
	}
	grid := s.gridHeight(area.Dx(), max(least, area.Dy()-findings))
	steps := s.stepsHeight(area.Dx(), area.Dy()-grid-findings)
	if steps < len(s.board.Steps)+ui.PanelRows {
		steps = 0
	}
	above, rest := ui.CutRows(area, area.Dy()-grid-steps)
	middle, below := ui.CutRows(rest, grid)
	return slices.Concat(s.findingsPanel(above), s.gridPanel(middle), s.stepsPanel(below), foot)
}

// sideBySide puts the steps that have ended under the card if they fit there, and otherwise under the findings.
func (s *screen) sideBySide(area image.Rectangle) []string {
	const cardRows = 12
	left, right := ui.CutColumns(area, area.Dx()/2)
	var ranges []string
	if !s.running() {
		box := ui.Panel{Title: "Hosts", Lines: s.rangeLines(right.Dx() - ui.PanelColumns)}
		ranges = box.Render(right.Dx(), min(len(box.Lines)+ui.PanelRows, right.Dy()/4))
		right.Max.Y -= len(ranges)
	}
	top, right := ui.CutRows(right, s.gridHeight(right.Dx(), max(right.Dy()-cardRows, right.Dy()/2)))
	grid := s.gridPanel(top)
	var first, second []string
	switch spare := right.Dy() - cardRows; {
	case s.running():
		first, second = s.stepsPanel(left), s.cardPanel(right)
	case spare >= len(s.board.Steps)+ui.PanelRows:
		card, steps := ui.CutRows(right, right.Dy()-s.stepsHeight(right.Dx(), spare))
		first, second = s.findingsPanel(left), append(s.cardPanel(card), s.stepsPanel(steps)...)
	default:
		findings, steps := ui.CutRows(left, left.Dy()-s.stepsHeight(left.Dx(), left.Dy()/3))
		first, second = append(s.findingsPanel(findings), s.stepsPanel(steps)...), s.cardPanel(right)
	}
	return ui.Beside(first, slices.Concat(grid, second, ranges))
}

type hostRange struct {
	label, hosts string
	ink          ui.Ink
}

func (s *screen) ranges() []hostRange {
	b := s.board
	return []hostRange{{"faulty", b.Faulty, ui.Bad}, {"unproven", b.Unproven, ui.Warning}, {"sound", b.Sound, ui.Good}}
}

func (s *screen) rangeLines(width int) []string {
	page := ui.Sheet{Width: width, LabelWidth: len("unproven  ")}
	for _, each := range s.ranges() {
		page.Add(each.label, each.ink, each.hosts)
	}
	return page.Lines
}

// rangesFoot has all the ranges on one line if they fit, and otherwise one line for each.
func (s *screen) rangesFoot(width int) (lines []string) {
	for _, each := range s.ranges() {
		if each.hosts != "" {
			line := "   " + ui.Dim.Paint(each.label) + " " + each.ink.Paint(text.Printable(each.hosts))
			lines = append(lines, ui.Shorten(line, width))
		}
	}
	if whole := strings.Join(lines, ""); whole != "" && ui.Width(whole) <= width {
		return []string{whole}
	}
	return lines
}
