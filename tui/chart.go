package tui

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/guptarohit/asciigraph"

	"github.com/bandscope/bandscope/internal/report"
)

const (
	// chartMargin holds a label such as "12.5G", a space and the axis.
	chartMargin = 7
	// plotMargin is what asciigraph puts before the data when its labels are empty.
	plotMargin = 3
	// linkReach is how many times the trace's peak the scale may stretch to show the link. Beyond it
	// the trace would be squashed against zero.
	linkReach = 4
	// linkSlack keeps rounding from changing the scale of a full link.
	linkSlack = 1.01
)

// chart draws a value from zero. Each of its lists has an entry for each column, NaN for none.
type chart struct {
	line []float64
	// low and high, if given, are the extremes behind each column of line.
	low, high []float64
	// dots are further series, each drawn with one of seriesGlyphs.
	dots [][]float64
	// link is the ceiling, and baseline a level to compare with. Zero is none.
	link, baseline level
	// step, if given, is the value of a row, and label words the axis.
	step  float64
	label func(float64) string

	markers []*marker
	// latest stays named after it has scrolled out of sight.
	latest *marker
}

// A level is a named horizontal line.
type level struct {
	value float64
	name  string
}

var seriesGlyphs = []string{"•", "×", "○", "+"}

// render returns the chart, whose last line names the markers.
func (c chart) render(width, height int) []string {
	rows := height - 2
	if rows < 1 || width <= chartMargin {
		return nil
	}
	peak := c.baseline.value
	for _, value := range slices.Concat(append(c.dots, c.line, c.high)...) {
		if value > peak && !math.IsInf(value, 0) {
			peak = value
		}
	}
	step := cmp.Or(c.step, roundStep(peak/float64(rows)))
	// The link is the top of the scale while the trace is within reach of it, and not well above it.
	if link := c.link.value; link > 0 && peak <= link*linkSlack && (peak == 0 || link <= peak*linkReach) {
		step = link / float64(rows)
	}

	picture := newCanvas(width, height)
	c.drawScale(picture, rows, step, peak > 0 || c.link.value > 0)
	c.link.draw(picture, "╌", rows, step)
	c.baseline.draw(picture, "┈", rows, step)
	c.drawMarkers(picture, rows)
	drawTrace(picture, c.line, rows, step)
	c.drawExtremes(picture, rows, step)
	for i, series := range c.dots {
		for x, value := range series {
			if value >= 0 {
				picture.write(chartMargin+x, rowOf(value, rows, step), good, seriesGlyphs[i%len(seriesGlyphs)])
			}
		}
	}
	c.link.writeName(picture, rows, step)
	c.baseline.writeName(picture, rows, step)
	return picture.lines()
}

// rowOf is negative above the scale.
func rowOf(value float64, rows int, step float64) int {
	return rows - int(math.Round(min(value/step, float64(rows+1))))
}

// drawExtremes marks what a column's mean hides.
func (c chart) drawExtremes(picture canvas, rows int, step float64) {
	for x := range c.low {
		if math.IsNaN(c.line[x]) {
			continue
		}
		top, middle, bottom := rowOf(c.high[x], rows, step), rowOf(c.line[x], rows, step), rowOf(c.low[x], rows, step)
		for y := top; y < bottom; y++ {
			if picture.isFree(chartMargin+x, y, 1) {
				picture.write(chartMargin+x, y, dim, "╎")
			}
		}
		if bottom > middle {
			picture.write(chartMargin+x, bottom, warning, "▼")
		}
	}
}

// roundStep is the least round number that is no smaller than a value.
func roundStep(value float64) float64 {
	if value <= 0 {
		return 1
	}
	decade := math.Pow(10, math.Floor(math.Log10(value)))
	for _, factor := range []float64{1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8} {
		if factor*decade >= value {
			return factor * decade
		}
	}
	return 10 * decade
}

func (c chart) drawScale(picture canvas, rows int, step float64, isKnown bool) {
	every := 1 + rows/9
	for row := range rows + 1 {
		label := "      │"
		if row%every == 0 && (isKnown || row == 0) {
			label = fmt.Sprintf("%5s ┤", c.label(float64(row)*step))
		}
		picture.write(0, rows-row, dim, label)
	}
	picture.write(chartMargin-1, rows, dim, "┼"+strings.Repeat("─", len(picture[0])))
}

func (l level) draw(picture canvas, glyph string, rows int, step float64) {
	if l.value > 0 {
		picture.write(chartMargin, rowOf(l.value, rows, step), dim, strings.Repeat(glyph, len(picture[0])))
	}
}

// writeName writes on the level's line, or beside it where the trace runs along it.
func (l level) writeName(picture canvas, rows int, step float64) {
	if l.value <= 0 {
		return
	}
	row, label := rowOf(l.value, rows, step), " "+l.name
	if row < 0 {
		row, label = 0, " ↑"+label
	}
	x := max(chartMargin, len(picture[0])-widthOf(label))
	taken := func(c cell) bool { return c.ink == accent || c.ink == warning || unicode.IsLetter(c.glyph) }
	for _, y := range []int{row, row - 1, row + 1, row + 2, row + 3} {
		if y < rows && picture.holds(x, y) && !slices.ContainsFunc(picture[y][x:], taken) {
			picture.write(x, y, dim, label)
			return
		}
	}
}

// drawMarkers names the newest markers first, and the older ones where there is still room.
func (c chart) drawMarkers(picture canvas, rows int) {
	width, latestSeen := len(picture[0]), false
	for i, marker := range slices.Backward(c.markers) {
		if marker == nil {
			continue
		}
		latestSeen = latestSeen || marker == c.latest
		x := chartMargin + i
		for y := range rows {
			picture.write(x, y, dim, "┊")
		}
		picture.write(x, rows, warning, "┴")
		label := marker.label(width - 1)
		start := min(x, width-widthOf(label))
		if picture.isFree(start, rows+1, min(widthOf(label)+1, width-start)) {
			picture.write(start, rows+1, warning, label)
		}
	}
	if c.latest != nil && !latestSeen && len(c.markers) > 0 && c.latest.change != "" {
		picture[rows+1] = make([]cell, width)
		picture.write(0, rows+1, warning, "◂ "+c.latest.label(width-2))
	}
}

// label shortens the change rather than its effect.
func (m *marker) label(width int) string {
	effect := m.effect()
	return report.Join(" ", shorten(m.change, width-widthOf(effect)-1), effect)
}

func drawTrace(picture canvas, values []float64, rows int, step float64) {
	if len(values) == 0 {
		return
	}
	// asciigraph draws the moves between values, so the first is given twice to earn its column.
	levels := make([]float64, 0, len(values)+1)
	for _, value := range slices.Concat(values[:1], values) {
		levels = append(levels, min(value/step, float64(rows)))
	}
	plot := asciigraph.Plot(levels, asciigraph.Height(rows), asciigraph.Offset(plotMargin),
		asciigraph.LowerBound(0), asciigraph.UpperBound(float64(rows)),
		asciigraph.YAxisValueFormatter(func(float64) string { return "" }))
	for y, line := range strings.Split(plot, "\n") {
		for x, glyph := range []rune(line)[plotMargin:] {
			if glyph != ' ' {
				picture.write(chartMargin+x, y, accent, string(glyph))
			}
		}
	}
}
