package tui

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/guptarohit/asciigraph"

	"github.com/bandscope/bandscope/engine"
	"github.com/bandscope/bandscope/internal/units"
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

// chart draws a rate over time from zero, one column for each sample.
type chart struct {
	points []point
	value  func(engine.Rate) float64
	// link is the ceiling of value, or zero.
	link     float64
	linkName string
	// latest stays named after it has scrolled out of sight.
	latest *marker
}

func bits(rate engine.Rate) float64     { return rate.BitsPerSecond }
func messages(rate engine.Rate) float64 { return rate.MessagesPerSecond }

// render returns the chart, whose last line names the markers, and the time that it covers.
func (c chart) render(width, height int) (lines []string, span time.Duration) {
	rows, columns := height-2, width-chartMargin
	if rows < 1 || columns < 1 {
		return nil, 0
	}
	values, peak := make([]float64, len(c.points)), 0.0
	for i, point := range c.points {
		span += point.span
		values[i] = math.NaN()
		if point.rate != nil && c.value(*point.rate) < math.Inf(1) {
			values[i] = max(0, c.value(*point.rate))
			peak = max(peak, values[i])
		}
	}
	step := roundStep(peak / float64(rows))
	// The link is the top of the scale while the trace is within reach of it, and not well above it.
	if c.link > 0 && peak <= c.link*linkSlack && (peak == 0 || c.link <= peak*linkReach) {
		step = c.link / float64(rows)
	}

	picture := newCanvas(width, height)
	drawScale(picture, rows, step, peak > 0 || c.link > 0)
	c.drawLink(picture, rows, step)
	c.drawMarkers(picture, rows)
	drawTrace(picture, values, rows, step)
	c.nameLink(picture, rows, step)
	return picture.lines(), span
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

func drawScale(picture canvas, rows int, step float64, isKnown bool) {
	every := 1 + rows/9
	for level := range rows + 1 {
		label := "      │"
		if level%every == 0 && (isKnown || level == 0) {
			label = fmt.Sprintf("%5s ┤", scaleLabel(float64(level)*step))
		}
		picture.write(0, rows-level, dim, label)
	}
	picture.write(chartMargin-1, rows, dim, "┼"+strings.Repeat("─", len(picture[0])))
}

func scaleLabel(value float64) string {
	prefixes := []string{"", "k", "M", "G", "T"}
	for value >= 999.5 && len(prefixes) > 1 {
		value, prefixes = value/1000, prefixes[1:]
	}
	return strconv.FormatFloat(value, 'g', 3, 64) + prefixes[0]
}

// linkRow is negative when the link lies above the scale.
func (c chart) linkRow(rows int, step float64) int {
	return rows - int(math.Round(min(c.link/step, float64(rows+1))))
}

func (c chart) drawLink(picture canvas, rows int, step float64) {
	if c.link > 0 {
		picture.write(chartMargin, c.linkRow(rows, step), dim, strings.Repeat("╌", len(picture[0])))
	}
}

// nameLink writes on the link's line, or beside it where the trace runs along it.
func (c chart) nameLink(picture canvas, rows int, step float64) {
	if c.link <= 0 {
		return
	}
	row, label := c.linkRow(rows, step), " "+c.linkName+" "+units.BitRate(c.link)
	if row < 0 {
		row, label = 0, " ↑"+label
	}
	x := len(picture[0]) - widthOf(label)
	for _, y := range []int{row, row - 1, row + 1, row + 2, row + 3} {
		if y < rows && picture.holds(x, y) &&
			!slices.ContainsFunc(picture[y][x:], func(c cell) bool { return c.ink == accent }) {
			picture.write(x, y, dim, label)
			return
		}
	}
}

// drawMarkers names the newest markers first, and the older ones where there is still room.
func (c chart) drawMarkers(picture canvas, rows int) {
	width, latestSeen := len(picture[0]), false
	for i, point := range slices.Backward(c.points) {
		if point.marker == nil {
			continue
		}
		latestSeen = latestSeen || point.marker == c.latest
		x := chartMargin + i
		for y := range rows {
			picture.write(x, y, dim, "┊")
		}
		picture.write(x, rows, warning, "┴")
		label := point.marker.label(width - 1)
		start := min(x, width-widthOf(label))
		if picture.isFree(start, rows+1, min(widthOf(label)+1, width-start)) {
			picture.write(start, rows+1, warning, label)
		}
	}
	if c.latest != nil && !latestSeen && len(c.points) > 0 {
		picture[rows+1] = make([]cell, width)
		picture.write(0, rows+1, warning, "◂ "+c.latest.label(width-2))
	}
}

// label shortens the change rather than its effect.
func (m *marker) label(width int) string {
	effect := m.effect()
	return join(" ", shorten(m.change, width-widthOf(effect)-1), effect)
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
