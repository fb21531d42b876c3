package ui

import (
	"cmp"
	"strings"
)

// A Tile is one cell of a Grid. Its Mark says what its Ink says, for those who see no colour.
type Tile struct {
	Ink Ink
	// Figure is left out where it does not fit, and Note goes under it where there is room.
	Figure, Note, Mark string
}

// A Grid is a table of coloured tiles, which grow to fill its area.
type Grid struct {
	// Corner stands above the names of the Rows.
	Corner        string
	Rows, Columns []string
	Tile          func(row, column int) Tile
	// CursorRow and CursorColumn count from 1.
	CursorRow, CursorColumn int

	left, top, tileWidth, tileHeight int
}

// TileColumns is what a tile needs beside its figure: a gap that holds the cursor, and its mark.
const TileColumns = 2

// GridRoom is the area that a grid has for tiles, if the longest name of a row has some width.
func GridRoom(nameWidth, width, height int) (columns, rows int) {
	return max(TileColumns, width-nameWidth), max(1, height-1)
}

// Render centres the grid. The caller picks no more rows and columns than GridRoom has room for.
func (g *Grid) Render(nameWidth, width, height int) []string {
	const widest, tallest = 24, 7
	columns, rows := GridRoom(nameWidth, width, height)
	g.tileWidth = Clamp(columns/len(g.Columns), TileColumns, widest)
	g.tileHeight = Clamp(min(rows/len(g.Rows), g.tileWidth/2), 1, tallest)
	g.left = nameWidth + max(0, columns-g.tileWidth*len(g.Columns))/2
	g.top = 1 + max(0, rows-g.tileHeight*len(g.Rows))/2
	canvas, names := NewCanvas(width, height), Column{Width: nameWidth, Right: true}
	canvas.Write(g.left-nameWidth, g.top-1, Dim, names.Pad(g.Corner))
	g.nameColumns(canvas)
	for row, name := range g.Rows {
		y := g.top + row*g.tileHeight
		canvas.Write(g.left-nameWidth, y+g.figureRow(), Plain.SelectedIf(row+1 == g.CursorRow), names.Pad(name))
		for column := range g.Columns {
			x, tile := g.left+column*g.tileWidth, g.Tile(row, column)
			g.drawTile(canvas, x+1, y, tile)
			if row+1 == g.CursorRow && column+1 == g.CursorColumn {
				g.drawCursor(canvas, x, y+g.figureRow(), tile)
			}
		}
	}
	return canvas.Lines()
}

// At is the tile that the last Render drew at a place.
func (g *Grid) At(x, y int) (row, column int, found bool) {
	row, column = (y-g.top)/g.tileHeight, (x-g.left)/g.tileWidth
	return row, column, x >= g.left && y >= g.top && row < len(g.Rows) && column < len(g.Columns)
}

// nameColumns leaves out a name that would touch another, but never the cursor's.
func (g *Grid) nameColumns(canvas Canvas) {
	write := func(column int, ink Ink) {
		name := g.Columns[column]
		x := g.left + column*g.tileWidth + max(1, (g.tileWidth-Width(name)+1)/2)
		if ink == Selected && len(canvas) > 0 {
			x = min(x, len(canvas[0])-Width(name))
		}
		if canvas.IsFree(x-1, g.top-1, Width(name)+1) && !canvas.isTaken(x+Width(name), g.top-1) {
			canvas.Write(x, g.top-1, ink, name)
		}
	}
	if g.CursorColumn > 0 {
		write(g.CursorColumn-1, Selected)
	}
	for column := range g.Columns {
		write(column, Plain)
	}
}

func (c Canvas) isTaken(x, y int) bool { return c.holds(x, y) && !c.IsFree(x, y, 1) }

// filledRows leaves a gap under a tile that is tall enough.
func (g *Grid) filledRows() int { return max(1, g.tileHeight-1) }

func (g *Grid) figureRow() int { return (g.filledRows() - 1) / 2 }

func (g *Grid) drawTile(canvas Canvas, x, y int, tile Tile) {
	room := g.tileWidth - 1
	blank := strings.Repeat(" ", room)
	for row := range g.filledRows() {
		canvas.Write(x, y+row, tile.Ink, blank)
	}
	centre := func(row int, text string) { canvas.Write(x+(room-Width(text)+1)/2, y+row, tile.Ink, text) }
	if tile.Figure == "" || Width(tile.Figure) >= room {
		centre(g.figureRow(), cmp.Or(tile.Mark, "·"))
		return
	}
	centre(g.figureRow(), tile.Figure+cmp.Or(tile.Mark, " "))
	if g.filledRows() > 1 && Width(tile.Note) < room {
		centre(g.figureRow()+1, tile.Note+" ")
	}
}

// drawCursor stands inside a wide tile, where the gap would be as near to its neighbour.
func (g *Grid) drawCursor(canvas Canvas, x, y int, tile Tile) {
	const bracketColumns = 4
	if g.tileWidth < Width(tile.Figure)+TileColumns+bracketColumns {
		canvas.Write(x, y, Selected, "▸")
		return
	}
	canvas.Write(x+1, y, tile.Ink, "▶")
	canvas.Write(x+g.tileWidth-1, y, tile.Ink, "◀")
}

// Swatch is a tile's entry in a legend.
func (t Tile) Swatch(meaning string) string {
	return t.Ink.Paint(" "+cmp.Or(t.Mark, "·")+" ") + " " + meaning
}
