package accept

import (
	"image"
	"slices"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/tui/ui"
)

const widestCard = 16

// A layout has the hosts across in bands, one under another, each with a row for each card.
type layout struct {
	// across is the hosts in a band, and bands how many are in sight.
	across, bands int
	// rows is the cards in sight, and bandHeight has their heading too.
	rows, bandHeight int
	nameWidth        int
	figures          bool
}

func (s *screen) unit() ui.CellUnit {
	return ui.CellUnitFor(s.board.typical[s.view], views[s.view].isLatency, s.w.Unit.Scale(1))
}

// layoutFor has the largest tiles with which all hosts are in sight, or else pages of the smallest.
func (s *screen) layoutFor(width, height int) (l layout) {
	const roomyColumns, roomyRows = 4, 3
	b, hosts := s.board, len(s.board.Hosts)
	l.nameWidth = min(ui.Widest(b.rows), widestCard)
	l.rows = ui.Clamp(height-1, 1, len(b.rows))
	tileWidth := s.unit().Width + ui.TileColumns
	for _, tile := range []image.Point{{tileWidth + roomyColumns, roomyRows}, {tileWidth, 1}, {ui.TileColumns, 1}} {
		l.across, l.bandHeight, l.figures = max(1, (width-l.nameWidth)/tile.X), tile.Y*l.rows+1, tile.X >= tileWidth
		if l.bands = (hosts + l.across - 1) / l.across; l.bands*l.bandHeight <= height {
			l.across = (hosts + l.bands - 1) / l.bands
			return l
		}
	}
	l.bands = max(1, height/l.bandHeight)
	return l
}

// gridHeight is what the panel would use of some rows.
func (s *screen) gridHeight(width, most int) int {
	l := s.layoutFor(width-ui.PanelColumns, most-ui.PanelRows)
	return min(most, l.bands*l.bandHeight+ui.PanelRows)
}

func (s *screen) gridPanel(area image.Rectangle) []string {
	b, unit, width := s.board, s.unit(), area.Dx()-ui.PanelColumns
	l := s.layoutFor(width, area.Dy()-ui.PanelRows)
	s.across = l.across
	page := l.across * l.bands
	first := s.cursor.host / page * page
	last := min(first+page, len(b.Hosts))
	s.rows.Follow(s.cursor.row, len(b.rows), l.rows)
	box := ui.Panel{Title: report.Join(" · ", "Cards", b.names.Common), Border: ui.BorderInk(s.focus == gridFocus)}
	if l.figures && unit.Name != "" {
		box.Title += " · " + views[s.view].title + ", " + unit.Name
	}
	if last-first < len(b.Hosts) {
		box.TopRight = ui.Dim.Paint(report.Join(" ", report.Known("←%d", first), report.Known("%d→", len(b.Hosts)-last)))
	}
	box.BottomRight = ui.OutOfSight(s.rows.From, s.rows.To, len(b.rows))
	seen := map[grade]bool{}
	for from := first; from < last; from += l.across {
		corner, top := spot{from, s.rows.From}, area.Min.Y+1+len(box.Lines)
		grid := s.band(l, corner, seen)
		box.Lines = append(box.Lines, grid.Render(l.nameWidth, width, l.bandHeight)...)
		s.OnClick(area.Min.X+ui.PanelColumns/2, top, width, l.bandHeight, func(x, y int) {
			if row, column, hit := grid.At(x, y); hit && corner.host+column < last {
				s.clickTile(spot{corner.host + column, corner.row + row})
			}
		})
	}
	for g, look := range grades {
		if seen[grade(g)] && look.meaning != "" {
			box.BottomLeft = report.Join("  ", box.BottomLeft, look.Swatch(look.meaning))
		}
	}
	return box.RenderIn(area)
}

// band notes in seen the grades that it draws. A short one is padded, so that its tiles stand under the others.
func (s *screen) band(l layout, corner spot, seen map[grade]bool) *ui.Grid {
	b, unit := s.board, s.unit()
	names := b.names.Short[corner.host:min(corner.host+l.across, len(b.Hosts))]
	grid := &ui.Grid{
		Rows:    lists.Map(b.rows[corner.row:corner.row+l.rows], text.Printable),
		Columns: slices.Concat(names, make([]string, l.across-len(names))),
	}
	if column := s.cursor.host - corner.host; column >= 0 && column < len(names) {
		grid.CursorRow, grid.CursorColumn = s.cursor.row-corner.row+1, column+1
	}
	grid.Tile = func(row, column int) ui.Tile {
		if column >= len(names) {
			return grades[absent].Tile
		}
		at := spot{corner.host + column, corner.row + row}
		graded := b.grade(at)
		tile := grades[graded].Tile
		if seen[graded] = true; l.figures && b.card(at) != nil {
			tile.Figure = unit.Figure(views[s.view].of(*b.card(at)))
			if !views[s.view].isLatency {
				tile.Note = lineShare(*b.card(at))
			}
		}
		return tile
	}
	return grid
}

func (s *screen) clickTile(at spot) {
	if s.focus == gridFocus && at == s.cursor {
		s.open()
	} else {
		s.focus = gridFocus
		s.moveTo(at)
	}
}

// move goes on into the band above or below from a band's edge.
func (s *screen) move(key string) {
	at, rows, hosts := s.cursor, len(s.board.rows), len(s.board.Hosts)
	at.host += ui.Columns[key]
	switch step := ui.Rows[key]; {
	case step*step > 1:
		at.host += step
	case at.row+step < 0 && at.host >= s.across:
		at = spot{at.host - s.across, rows - 1}
	case at.row+step >= rows && (at.host/s.across+1)*s.across < hosts:
		at = spot{at.host + s.across, 0}
	default:
		at.row += step
	}
	s.moveTo(spot{ui.Clamp(at.host, 0, hosts-1), ui.Clamp(at.row, 0, rows-1)})
}

// moveTo selects the worst finding of the card too, if it has one.
func (s *screen) moveTo(at spot) {
	s.cursor = at
	if findings := s.board.findingsAt(at); findings != nil && !slices.Contains(findings, s.finding) {
		s.finding, s.follows = findings[0], true
	}
}
