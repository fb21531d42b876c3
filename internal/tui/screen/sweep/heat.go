package sweep

import (
	"fmt"
	"image"
	"math"
	"strings"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/tui/ui"
)

// A band holds the points that have at least some share of the best, and are in no band before it.
type band struct {
	least   float64
	meaning string
	tile    ui.Tile
	bar     ui.Ink
}

var bands = []band{
	{0.95, "95%+", ui.Tile{Ink: ui.GoodFill, Mark: "▲"}, ui.Good},
	{0.75, "75%+", ui.Tile{Ink: ui.FairFill, Mark: "△"}, ui.Good},
	{0.5, "50%+", ui.Tile{Ink: ui.WarningFill, Mark: "▽"}, ui.Warning},
	{0, "under 50% of the best", ui.Tile{Ink: ui.BadFill, Mark: "▼"}, ui.Warning},
}

func bandOf(share float64) band {
	for _, b := range bands {
		if share >= b.least {
			return b
		}
	}
	return band{tile: ui.Tile{Ink: ui.Dim}}
}

func percent(share float64) string {
	switch {
	case math.IsNaN(share):
		return ""
	case share < 0.005:
		return "<1%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

func (s *screen) heatPanel(box ui.Panel, best int, area image.Rectangle) []string {
	const figureColumns, widestName = 5, 16
	down, across := s.survey.Axes[0], s.across()
	width, height := area.Dx()-ui.PanelColumns, area.Dy()-ui.PanelRows-1
	grid := &ui.Grid{Corner: down.Option.Name + " ↓", Rows: lists.Map(down.Values, compact)}
	nameWidth := ui.Clamp(ui.Widest(grid.Rows), ui.Width(grid.Corner), widestName)
	count := len(across.Values)
	columns, rows := ui.GridRoom(nameWidth, width, height)
	s.tileColumns.Follow(s.cursor%count, count, columns/(figureColumns+ui.TileColumns))
	s.tileRows.Follow(s.cursor/count, len(down.Values), rows)
	left, top := s.tileColumns.From, s.tileRows.From
	grid.Rows, grid.Columns = grid.Rows[top:s.tileRows.To], lists.Map(across.Values[left:s.tileColumns.To], compact)
	grid.CursorRow, grid.CursorColumn = s.cursor/count-top+1, s.cursor%count-left+1
	grid.Tile = func(row, column int) ui.Tile { return s.tile((top+row)*count+left+column, best) }
	legend := strings.Join(lists.Map(bands, func(b band) string { return b.tile.Swatch(b.meaning) }), "  ")
	box.Lines = append(grid.Render(nameWidth, width, height), legend)
	box.BottomRight = s.figures(best).name + "  " + across.Option.Name + " →"
	if hidden := len(s.survey.Points) - len(grid.Rows)*len(grid.Columns); hidden > 0 {
		box.BottomRight = fmt.Sprintf("%d more  %s", hidden, box.BottomRight)
	}
	box.BottomRight = ui.Dim.Paint(box.BottomRight)
	s.takeClicks(area, func(x, y int) {
		if row, column, hit := grid.At(x, y); hit {
			s.pick((top+row)*count + left + column)
		}
	})
	return box.RenderIn(area)
}

func (s *screen) tile(point, best int) ui.Tile {
	share := s.share(point, best)
	tile := bandOf(share).tile
	_, tile.Figure = s.words(point)
	if tile.Note = percent(share); s.missed(point) {
		tile.Mark = "✗"
	}
	return tile
}
