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
		column := ui.Column{Title: axis.Option.Name, Width: len(axis.Option.Name), Right: true}
		for _, value := range axis.Values {
			column.Width = max(column.Width, ui.Width(compact(value)))
		}
		return column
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

func tableLine(columns []ui.Column, cells []string) (line string) {
	for i, cell := range ui.Exactly(cells, len(columns)) {
		line += columns[i].Pad(cell) + " "
	}
	return line
}

func (s *screen) tablePanel(best int, area image.Rectangle) []string {
	columns, points := s.columns(best), len(s.survey.Points)
	from, to := ui.Window(s.firstListed, s.cursor, points, area.Dy()-ui.PanelRows-1)
	s.firstListed = from
	heading := "  " + tableLine(columns, lists.Map(columns, func(column ui.Column) string { return column.Title }))
	box := ui.Panel{Title: "Points", BottomRight: ui.OutOfSight(from, to, points), Lines: []string{ui.Dim.Paint(heading)}}
	barWidth := area.Dx() - ui.PanelColumns - ui.Width(heading)
	for point := from; point < to; point++ {
		cursor, mark, ink := " ", " ", ui.Plain
		if point == s.cursor {
			cursor, ink = "▸", ui.Selected
		}
		if s.missed(point) {
			mark = ui.Bad.Paint("✗")
		}
		line := ink.Paint(cursor) + mark + ink.Paint(tableLine(columns, s.cells(point, best)))
		if share := s.share(point, best); share > 0 && barWidth > 0 {
			line += bandOf(share).bar.Paint(strings.Repeat("■", int(math.Round(share*float64(barWidth)))))
		}
		box.Lines = append(box.Lines, line)
	}
	s.takeClicks(area, func(_, y int) {
		if y > 0 && y <= to-from {
			s.pick(from + y - 1)
		}
	})
	return box.RenderIn(area)
}
