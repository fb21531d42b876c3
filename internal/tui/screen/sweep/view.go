package sweep

import (
	"cmp"
	"image"
	"math"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/tui/ui"
)

const (
	// From sideWidth the table stands beside the picture, and not under it.
	sideWidth = 110
	// A second curve is worth drawing from this height.
	leastCurveRows = 9
)

func (s *screen) View(width, height int) []string {
	s.Zones = nil
	below := s.foot(width)
	below = below[:min(len(below), height/2)]
	area, best := image.Rect(0, 0, width, height-len(below)), s.best()
	tableRows := len(s.survey.Points) + ui.PanelRows + 1
	if width < sideWidth {
		main, table := ui.CutRows(area, area.Dy()-min(tableRows, area.Dy()*2/5))
		return slices.Concat(s.mainPanel(best, main), s.tablePanel(best, table), below)
	}
	main, table := ui.CutColumns(area, width-ui.Clamp(width*2/5, 56, 80))
	if len(s.survey.Axes) > 1 {
		tableRows = min(tableRows, table.Dy()*3/5)
	}
	var second []string
	if above, rest := ui.CutRows(table, tableRows); rest.Dy() >= leastCurveRows {
		table, second = above, s.secondPanel(best, rest)
	}
	return append(ui.Beside(s.mainPanel(best, main), append(s.tablePanel(best, table), second...)), below...)
}

// foot words the selected point. It has two rows once any point has a cause to tell, so that the panels stay still.
func (s *screen) foot(width int) []string {
	selected, _ := s.words(s.cursor)
	if s.missed(s.cursor) {
		selected += "; failed: " + s.survey.Points[s.cursor].Reasons
	}
	rows := 1
	for _, point := range s.survey.Points {
		if point.Error != "" || point.Reasons != "" {
			rows = 2
		}
	}
	lines := ui.Exactly(ui.Strong.Wrap(" ▸ ", s.name(s.cursor)+": "+selected, width-1), rows)
	if runner := s.w.Runner; runner.Failure != "" && runner.Experiment == runner.Sweep {
		lines = append(lines, runner.FailurePanel(width)...)
	}
	return lines
}

func (s *screen) mainPanel(best int, area image.Rectangle) []string {
	box := ui.Panel{Title: "Sweep of " + cmp.Or(s.survey.Base.Test, "tests"), Border: ui.Accent}
	if figure, _ := s.words(best); !math.IsNaN(s.figure(best)) {
		box.TopRight = "best " + figure + ui.Dim.Paint(" at "+s.name(best))
	}
	box.BottomLeft = s.w.Runner.Sweep.ProgressBar()
	if len(s.survey.Axes) == 1 {
		return s.curvePanel(box, s.figures(best), area)
	}
	return s.heatPanel(box, best, area)
}

// takeClicks hands on a click in the columns and rows of a panel's inside.
func (s *screen) takeClicks(area image.Rectangle, click func(x, y int)) {
	s.OnClick(area.Min.X+ui.PanelColumns/2, area.Min.Y+1, area.Dx()-ui.PanelColumns, area.Dy()-ui.PanelRows, click)
}

func compact(value string) string { return text.Printable(strings.ReplaceAll(value, " ", "")) }
