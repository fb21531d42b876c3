package export

import (
	"fmt"
	"math"
	"strings"

	"github.com/bandscope/bandscope/internal/units"
)

// The edges of the area that holds the data, within the template's view box.
const left, right, top, bottom = 76.0, 536.0, 12.0, 240.0

// A plot is shapes and words. The template makes SVG of them, and so escapes every word.
type plot struct {
	Title  string
	Legend []label
	Paths  []path
	Labels []label
}

type path struct{ Class, Outline, Shade, Tip string }

type label struct {
	Class, Text string
	X, Y        int
}

type point struct{ x, y float64 }

// An axis places values between 0 and 1, and names some of them.
type axis struct {
	share func(float64) float64
	ticks []float64
	spell func(float64) string
}

func (a axis) x(value float64) float64 { return left + a.share(value)*(right-left) }
func (a axis) y(value float64) float64 { return bottom - a.share(value)*(bottom-top) }

// bounded keeps a damaged figure from making an axis without end.
func bounded(value, lowest float64) float64 { return min(max(value, lowest), 1e18) }

// linear goes from zero to a round number at or above highest.
func linear(highest float64, spell func(float64) string) axis {
	highest = bounded(highest, 1e-3)
	step := math.Pow(10, math.Floor(math.Log10(highest/6)))
	for _, factor := range []float64{2, 2.5, 2} {
		if highest/step > 6 {
			step *= factor
		}
	}
	steps := math.Ceil(highest / step)
	a := axis{share: func(value float64) float64 { return value / (steps * step) }, spell: spell}
	for i := range int(steps) + 1 {
		a.ticks = append(a.ticks, float64(i)*step)
	}
	return a
}

// logarithmic covers the whole powers of ten around two values.
func logarithmic(lowest, highest float64, spell func(float64) string) axis {
	from := math.Floor(math.Log10(bounded(lowest, 1)))
	decades := max(1, math.Ceil(math.Log10(bounded(highest, 1)))-from)
	a := axis{share: func(value float64) float64 { return (math.Log10(max(value, 1)) - from) / decades }, spell: spell}
	for i := range int(decades) + 1 {
		power := math.Pow(10, from+float64(i))
		a.ticks = append(a.ticks, power)
		if decades <= 2 && i < int(decades) {
			a.ticks = append(a.ticks, 2*power, 5*power)
		}
	}
	return a
}

// categories gives each name an equal stretch, with its index in the middle.
func categories(names []string) axis {
	const mostTicks = 10
	a := axis{
		share: func(index float64) float64 { return (index + 0.5) / float64(len(names)) },
		spell: func(index float64) string { return names[int(index)] },
	}
	for i := 0; i < len(names); i += (len(names) + mostTicks - 1) / mostTicks {
		a.ticks = append(a.ticks, float64(i))
	}
	return a
}

func newPlot(title, across string, x, y axis) plot {
	p := plot{Title: title}
	var grid string
	for _, tick := range x.ticks {
		grid += outline(point{x.x(tick), top}, point{x.x(tick), bottom})
		p.write("", units.Trimmed(x.spell(tick)), x.x(tick), bottom+16)
	}
	for _, tick := range y.ticks {
		grid += outline(point{left, y.y(tick)}, point{right, y.y(tick)})
		p.write("end", units.Trimmed(y.spell(tick)), left-6, y.y(tick)+4)
	}
	p.write("", across, (left+right)/2, bottom+34)
	p.draw("grid", grid)
	return p
}

func (p *plot) draw(class, outline string) {
	p.Paths = append(p.Paths, path{Class: class, Outline: outline})
}

func (p *plot) write(class, text string, x, y float64) {
	p.Labels = append(p.Labels, label{class, text, int(x), int(y)})
}

func (p *plot) explain(class, text string) {
	p.Legend = append(p.Legend, label{Class: class, Text: text})
}

func outline(points ...point) string {
	var text strings.Builder
	command := 'M'
	for _, p := range points {
		fmt.Fprintf(&text, "%c%.1f %.1f", command, p.x, p.y)
		command = 'L'
	}
	return text.String()
}

func rectangle(from, to point) string {
	return outline(from, point{to.x, from.y}, to, point{from.x, to.y})
}
