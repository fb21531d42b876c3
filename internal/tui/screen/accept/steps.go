package accept

import (
	"cmp"
	"image"
	"strings"

	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/units"
)

const stepColumns = len("inventory  ")

// stepMark has no tick for a step that is done, which would read as passed.
func stepMark(state accept.State) (string, ui.Ink) {
	switch state {
	case accept.Running:
		return "●", ui.Selected
	case accept.Done:
		return "■", ui.Plain
	case accept.Skipped:
		return "-", ui.Dim
	case accept.Interrupted:
		return "◩", ui.Warning
	}
	return "□", ui.Dim
}

// stepLines wrap each step's method if there is room, and otherwise give each step a line.
func (s *screen) stepLines(width int, wrapped bool) (lines []string) {
	for _, step := range s.board.Steps {
		mark, ink := stepMark(step.State)
		took, words, wordsInk := string(step.State), step.Method, ui.Dim
		switch {
		case step.State == accept.Done:
			took = units.Clock(step.Took)
		case step.State == accept.Running && s.running():
			words, wordsInk = cmp.Or(s.progress.Words, words), ui.Accent
		case step.State == accept.Waiting && s.running():
			took, words = "", cmp.Or(words, purposes[step.Name])
		case step.State != accept.Skipped:
			took = "to do"
		}
		lead := ink.Paint(mark + " " + ui.Fit(text.Printable(string(step.Name)), stepColumns) + ui.Fit(took, len("running  ")))
		room := width - ui.Width(lead)
		said := []string{wordsInk.Paint(ui.Shorten(text.Printable(words), room))}
		if wrapped && words != "" {
			said = append(wordsInk.Wrap("", words, room), ui.Warning.Wrap("", strings.Join(step.LeftOut, " "), room)...)
		}
		lines = append(lines, ui.Hang(lead, said)...)
	}
	return lines
}

// stepsHeight is what the panel would use of some rows.
func (s *screen) stepsHeight(width, most int) int {
	if whole := len(s.stepLines(width-ui.PanelColumns, true)) + ui.PanelRows; whole <= most {
		return whole
	}
	return min(most, len(s.board.Steps)+ui.PanelRows)
}

func (s *screen) stepsPanel(area image.Rectangle) []string {
	box := ui.Panel{Title: "Steps", Lines: s.stepLines(area.Dx()-ui.PanelColumns, true)}
	if len(box.Lines) > area.Dy()-ui.PanelRows {
		box.Lines = s.stepLines(area.Dx()-ui.PanelColumns, false)
	}
	if s.running() {
		box.BottomLeft = ui.Dim.Paint("faults are named at the end, when all steps have had their say")
	}
	return box.RenderIn(area)
}

func (s *screen) timeLeft() string {
	if s.stopping {
		return "stopping"
	}
	if s.progress.Left <= 0 {
		return ""
	}
	return report.Known("about %s left", units.Clock(s.progress.Left))
}
