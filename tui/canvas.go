package tui

import "strings"

type cell struct {
	glyph rune
	ink   ink
}

// A canvas is a grid of glyphs, each one column wide. Drawing outside it does nothing.
type canvas [][]cell

func newCanvas(width, height int) canvas {
	c := make(canvas, max(0, height))
	for y := range c {
		c[y] = make([]cell, max(0, width))
	}
	return c
}

func (c canvas) holds(x, y int) bool { return y >= 0 && y < len(c) && x >= 0 && x < len(c[y]) }

func (c canvas) write(x, y int, with ink, text string) {
	for _, glyph := range text {
		if c.holds(x, y) {
			c[y][x] = cell{glyph, with}
		}
		x++
	}
}

// isFree reports whether a stretch of a row lies on the canvas with nothing drawn in it.
func (c canvas) isFree(x, y, length int) bool {
	for ; length > 0; x, length = x+1, length-1 {
		if !c.holds(x, y) || c[y][x].glyph != 0 {
			return false
		}
	}
	return true
}

// lines paints each stretch of one ink at once, which keeps escapes few.
func (c canvas) lines() []string {
	lines := make([]string, len(c))
	for y, row := range c {
		var line, stretch strings.Builder
		current := plain
		for _, cell := range row {
			if cell.glyph == 0 {
				cell.glyph, cell.ink = ' ', current
			}
			if cell.ink != current {
				line.WriteString(current.paint(stretch.String()))
				stretch.Reset()
				current = cell.ink
			}
			stretch.WriteRune(cell.glyph)
		}
		lines[y] = line.String() + current.paint(stretch.String())
	}
	return lines
}
