package ui

import "math"

// A Curve joins evenly spaced points with straight lines.
type Curve struct {
	// Values has NaN for a point without one. Names label the points along the axis.
	Values []float64
	Names  []string
	Range  Range
	// Label words a value for the scale, in five columns.
	Label func(float64) string
	// Failed, if set, picks the points that get a cross.
	Failed func(point int) bool
	Cursor int

	plot
	scale scale
}

// magnified keeps values below 1 on a logarithmic scale, which begins there.
const magnified = 1e3

// A braille glyph has two columns of four dots. dotBits go from the bottom up.
const emptyBraille = '⠀'

var dotBits = [2][4]rune{{0x40, 0x04, 0x02, 0x01}, {0x80, 0x20, 0x10, 0x08}}

// Render returns the curve, or nothing if there is no room for it.
func (c *Curve) Render(width, height int) []string {
	var fits bool
	if c.plot, fits = newPlot(width, height); !fits {
		return nil
	}
	c.chooseScale()
	c.drawScale(c.scale.labels(c.rows), func(value float64) string { return c.Label(value / magnified) })
	c.drawBehind(c.axis())
	for point := 1; point < len(c.Values); point++ {
		c.join(point-1, point)
	}
	for point := range c.Values {
		if c.Failed != nil && c.Failed(point) {
			c.drawPoint(point, Bad, "✗")
		} else if 2*len(c.Values) <= c.columns {
			c.drawPoint(point, Accent, "●")
		}
	}
	c.drawPoint(c.Cursor, Marked, "◆")
	c.put(c.columnOf(c.Cursor), 0, Selected, "▲")
	return c.Lines()
}

// At is the point nearest to a column of the last Render.
func (c *Curve) At(x int) int {
	return Clamp((x-ChartMargin)*len(c.Values)/max(1, c.columns), 0, len(c.Values)-1)
}

func (c *Curve) columnOf(point int) int { return (2*point + 1) * c.columns / (2 * len(c.Values)) }

func (c *Curve) heightOf(point int) float64 { return c.scale.height(c.Values[point] * magnified) }

// axis names every point, or every second, third and so on, so that the ticks are even.
func (c *Curve) axis() Axis {
	widest := Widest(c.Names)
	axis := Axis{Cursor: c.columnOf(c.Cursor) + 1}
	for point := 0; point < len(c.Names); point += 1 + (widest+1)*len(c.Names)/c.columns {
		axis.Ticks = append(axis.Ticks, Mark{c.columnOf(point), c.Names[point]})
	}
	return axis
}

// chooseScale leaves room under the lowest point, so that it does not lie on the axis.
func (c *Curve) chooseScale() {
	lowest, highest := math.Inf(1), 0.0
	for _, value := range c.Values {
		if value > 0 {
			lowest, highest = min(lowest, value*magnified), max(highest, value*magnified)
		}
	}
	switch rows := float64(c.rows); {
	case highest == 0 || c.Range == FromZero:
		c.scale = linearScale(0, highest, c.rows)
	case c.Range == Logarithmic:
		c.scale = logScale(lowest/math.Pow(2*highest/lowest, 1/rows), highest, c.rows)
	default:
		c.scale = linearScale(max(0, lowest-max(highest-lowest, highest/100)/rows), highest, c.rows)
	}
}

func (c *Curve) drawPoint(point int, ink Ink, glyph string) {
	if height := c.heightOf(point); !math.IsNaN(height) {
		c.put(c.columnOf(point), Clamp(int(math.Round(height)), 0, c.rows), ink, glyph)
	}
}

func (c *Curve) join(from, to int) {
	x, y := float64(c.columnOf(from)), c.heightOf(from)
	across, up := float64(c.columnOf(to))-x, c.heightOf(to)-y
	if math.IsNaN(up) {
		return
	}
	steps := math.Ceil(max(1, 2*across, 4*math.Abs(up)))
	for step := 0.0; step <= steps; step++ {
		c.drawDot(int(2*(x+across*step/steps)+0.5), int(4*(y+up*step/steps)+2))
	}
}

// drawDot counts in dots, from the foot of the axis's row.
func (c *Curve) drawDot(across, up int) {
	x, y := ChartMargin+across/2, c.rows-up/4
	if up < 4 || !c.holds(x, y) {
		return
	}
	if c.Canvas[y][x].ink != Accent {
		c.Canvas[y][x] = cell{emptyBraille, Accent}
	}
	c.Canvas[y][x].glyph |= dotBits[across%2][up%4]
}
