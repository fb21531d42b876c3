package mesh

import (
	"cmp"
	"fmt"
	"image"
	"slices"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/tui/ui"
)

const corner = "from╲to"

var gradeTiles = [...]ui.Tile{
	mesh.Untested: {Mark: " "}, mesh.Fine: {Ink: ui.GoodFill}, mesh.Lost: {Ink: ui.Dim, Mark: "-"},
	mesh.Starved: {Ink: ui.Warning, Mark: "?"}, mesh.Low: {Ink: ui.WarningFill, Mark: "▽"},
	mesh.Poor: {Ink: ui.BadFill, Mark: "▼"}, mesh.Failed: {Ink: ui.BadFill, Mark: "X"},
}

// A frame is the part of a rail that is in sight: some rows and columns of blocks, each of span hosts on a side.
type frame struct {
	rail, span, rows, columns int
	first                     mesh.Link
	// figures means that the blocks are wide enough for them.
	figures bool
}

// A page has the worst link of each block in a frame.
type page struct {
	frame
	worst []mesh.Link
}

func (s *screen) unitOf(found *mesh.Map, rail *mesh.Rail) ui.CellUnit {
	typical, _ := found.Goal(rail)
	return ui.CellUnitFor(typical, found.IsLatency, s.w.Unit.Scale(1))
}

// frameFor shows all hosts, or pages along with the cursor when it is zoomed in. The closest zoom has figures.
func (s *screen) frameFor(found *mesh.Map, figureWidth, width, height int) frame {
	whole := found.Whole(min(height, width/ui.TileColumns))
	f := frame{rail: s.rail, span: whole.Span, rows: whole.Blocks, columns: whole.Blocks}
	tileWidth := figureWidth + ui.TileColumns
	if s.zoom == 1 || s.zoom > 0 && s.zoom < whole.Span {
		f.span, f.rows, f.columns = s.zoom, height, max(1, width/tileWidth)
		f.first.From, f.rows = pageOf(s.cursor.From, len(found.Hosts), f.span, f.rows)
		f.first.To, f.columns = pageOf(s.cursor.To, len(found.Hosts), f.span, f.columns)
	} else {
		s.zoom = 0
	}
	f.figures = f.columns*tileWidth <= width
	return f
}

// pageOf gives the first host of the page that holds one, and its blocks. The last page is as full as the others.
func pageOf(host, hosts, span, room int) (first, blocks int) {
	all := (hosts + span - 1) / span
	blocks = min(room, all)
	return min(host/span/blocks*blocks, all-blocks) * span, blocks
}

// turnTo keeps the page of a mesh that has ended, since finding it may take a pass over every link.
func (s *screen) turnTo(f frame, found *mesh.Map, rail *mesh.Rail) {
	if f == s.page.frame && !s.running() {
		return
	}
	s.page = page{frame: f}
	for row := range f.rows {
		for column := range f.columns {
			worst, _ := found.Worst(rail, mesh.Link{From: f.first.From + row*f.span, To: f.first.To + column*f.span}, f.span)
			s.page.worst = append(s.page.worst, worst)
		}
	}
}

func (s *screen) mapPanel(found *mesh.Map, rail *mesh.Rail, area image.Rectangle) []string {
	legend := s.legend(found, area.Dx()-ui.PanelColumns)
	width, height := area.Dx()-ui.PanelColumns, max(0, area.Dy()-ui.PanelRows-len(legend)+1)
	u, leafWidth := s.unitOf(found, rail), leafColumns(found, rail)
	nameWidth := max(leafWidth+s.names.Width, ui.Width(corner))
	columns, rows := ui.GridRoom(nameWidth, width, height)
	s.turnTo(s.frameFor(found, u.Width, columns, rows), found, rail)
	p := s.page
	grid := &ui.Grid{
		Corner: corner, Rows: s.rowNames(rail, leafWidth), Columns: s.columnNames(rail),
		CursorRow: (s.cursor.From-p.first.From)/p.span + 1, CursorColumn: (s.cursor.To-p.first.To)/p.span + 1,
		Tile: func(row, column int) ui.Tile { return p.tile(found, rail, u, p.worst[row*p.columns+column]) },
	}
	last := len(legend) - 1
	box := ui.Panel{
		Title: s.mapTitle(rail, u), Border: ui.Accent, BottomLeft: legend[last],
		Lines: append(grid.Render(nameWidth, width, height), legend[:last]...),
	}
	s.OnClick(area.Min.X+ui.PanelColumns/2, area.Min.Y+1, width, height, func(x, y int) {
		if row, column, hit := grid.At(x, y); hit && row+1 == grid.CursorRow && column+1 == grid.CursorColumn {
			s.open()
		} else if hit {
			s.cursor = p.worst[row*p.columns+column]
		}
	})
	box.TopRight = s.railStrip(found, area, ui.Width(box.Title))
	return box.RenderIn(area)
}

func (p page) tile(found *mesh.Map, rail *mesh.Rail, u ui.CellUnit, link mesh.Link) ui.Tile {
	tile := gradeTiles[found.Grade(rail, link)]
	if figure, share := found.Reading(rail, link); p.figures && share > 0 {
		tile.Figure, tile.Note = u.Figure(figure), found.Share(share)
	} else if p.figures && figure > 0 {
		tile.Figure = u.Figure(figure)
	}
	return tile
}

func (s *screen) mapTitle(rail *mesh.Rail, u ui.CellUnit) string {
	parts := []string{text.Printable(rail.Name()), s.names.Common}
	if len(s.railGrades) > 1 && s.rail == s.worstRail && s.railGrades[s.rail] > mesh.Fine {
		parts[0] += ", the worst rail"
	}
	if s.page.figures {
		parts = append(parts, u.Name)
	}
	if s.page.span > 1 {
		parts = append(parts, fmt.Sprintf("worst of %d×%[1]d", s.page.span))
	}
	return report.Join(" · ", parts...)
}

// railStrip has a mark for each rail's worst link, or only the rail's number where they do not fit.
func (s *screen) railStrip(found *mesh.Map, area image.Rectangle, titleWidth int) string {
	const markWidth, captionColumns = 3, 7
	rails := len(found.Rails)
	if rails < 2 {
		return ""
	}
	strip := fmt.Sprintf("rail %d of %d ", s.rail+1, rails)
	if s.running() || titleWidth+len(strip)+rails*markWidth+captionColumns > area.Dx() {
		return strip[:len(strip)-1]
	}
	for rail, grade := range s.railGrades {
		form, tile := " %s ", gradeTiles[grade]
		if rail == s.rail {
			form = "[%s]"
		}
		strip += tile.Ink.Paint(fmt.Sprintf(form, cmp.Or(tile.Mark, "·")))
	}
	s.OnClick(area.Max.X-2-rails*markWidth, area.Min.Y, rails*markWidth, 1, func(x, _ int) { s.showRail(x / markWidth) })
	return strip
}

// legend has as many lines as it needs, and at least one.
func (s *screen) legend(found *mesh.Map, width int) []string {
	meanings := found.Meanings()
	if !slices.ContainsFunc(found.Gone, func(why string) bool { return why != "" }) {
		meanings[mesh.Lost] = ""
	}
	// A host is named as busy only late in a mesh.
	if found.Blames == nil {
		meanings[mesh.Starved] = "starved"
	}
	meant := lists.Filter(mesh.LegendOrder, func(grade mesh.Grade) bool { return meanings[grade] != "" })
	swatches := lists.Map(meant, func(grade mesh.Grade) string { return gradeTiles[grade].Swatch(meanings[grade]) })
	lines := ui.Pack(swatches, "  ", width)
	return ui.Exactly(lines, max(1, len(lines)))
}
