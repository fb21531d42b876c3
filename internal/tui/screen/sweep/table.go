package sweep

import (
	"image"
	"math"
	"strings"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/units"
)

func (s *screen) columns(best int) []ui.Column {
	columns := lists.Map(s.survey.Axes, func(axis plan.Axis) ui.Column {
		width := max(len(axis.Option.Name), ui.Widest(lists.Map(axis.Values, compact)))
		return ui.Column{Title: axis.Option.Name, Width: width, Right: true}
	})
	add := func(width int, titles ...string) {
		for _, title := range titles {
			columns = append(columns, ui.Column{Title: title, Width: width, Right: true})
		}
	}
	if s.survey.Points[best].IsLatency {
		add(len(" 1.23 ms"), "median", "p99", "p99.9")
	} else {
		add(len(" 123.4 Gb/s"), "rate")
		add(len(" 1.23M"), "msg/s")
	}
	add(len("of best"), "of best")
	return columns
}

// cells may be fewer than the columns.
func (s *screen) cells(point, best int) []string {
	cells, found := lists.Map(s.survey.Values(point), compact), s.survey.Points[point]
	share := s.share(point, best)
	switch full, brief := s.words(point); {
	case math.IsNaN(share):
		return append(cells, brief)
	case found.IsLatency:
		cells = append(cells, units.Duration(s.figure(point)), units.Duration(found.P99), units.Duration(found.P999))
	default:
		cells = append(cells, full, units.Brief(found.MessagesPerSecond))
	}
	return append(cells, percent(share))
}

func (s *screen) tablePanel(best int, area image.Rectangle) []string {
	s.listed.Follow(s.cursor, len(s.survey.Points), area.Dy()-ui.PanelRows-1)
	from, to := s.listed.From, s.listed.To
	var cells [][]string
	for point := from; point < to; point++ {
		cells = append(cells, s.cells(point, best))
	}
	heading, rows := ui.Table(s.columns(best), cells)
	box := ui.Panel{Title: "Points", Lines: []string{ui.Dim.Paint("  " + heading)}}
	barWidth := area.Dx() - ui.PanelColumns - ui.Width(box.Lines[0])
	s.listed.Fill(&box, func(point int) string {
		cursor, mark, ink := " ", " ", ui.Plain
		if point == s.cursor {
			cursor, ink = "▸", ui.Selected
		}
		if s.missed(point) {
			mark = ui.Bad.Paint("✗")
		}
		line := ink.Paint(cursor) + mark + ink.Paint(rows[point-from])
		if share := s.share(point, best); share > 0 && barWidth > 0 {
			line += bandOf(share).bar.Paint(strings.Repeat("■", int(math.Round(share*float64(barWidth)))))
		}
		return line
	})
	s.takeClicks(area, func(_, y int) {
		if y > 0 && y <= to-from {
			s.pick(from + y - 1)
		}
	})
	return box.RenderIn(area)
}
