package sweep

import (
	"image"
	"math"
	"slices"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/units"
)

// logSpread is the ratio of the highest figure to the lowest from which a linear scale would flatten some.
const logSpread = 20

var rangeNames = map[ui.Range]string{ui.FromZero: "linear", ui.Fitted: "fitted", ui.Logarithmic: "log"}

// A quantity is what a curve draws.
type quantity struct {
	name  string
	of    func(point int) float64
	label func(float64) string
}

// figures leaves out the points that are not of the best one's kind.
func (s *screen) figures(best int) quantity {
	q, scale := quantity{name: "bits/s", label: units.Brief}, s.w.Unit.Scale(1)
	if s.survey.Points[best].IsLatency {
		q, scale = quantity{name: "median", label: units.BriefDuration}, 1
	} else if scale != 1 {
		q.name = "MiB/s"
	}
	q.of = func(point int) float64 {
		if math.IsNaN(s.share(point, best)) {
			return math.NaN()
		}
		return s.figure(point) * scale
	}
	return q
}

// secondPanel draws the cursor's row of a heat map. Beside a curve, it draws the message rate or the tail.
func (s *screen) secondPanel(best int, area image.Rectangle) []string {
	points := s.survey.Points
	title, q := "Message rate", quantity{"msg/s", func(at int) float64 { return points[at].MessagesPerSecond }, units.Brief}
	if len(s.survey.Axes) > 1 {
		title, q = "At "+s.survey.Axes[0].Option.Name+" "+compact(s.survey.Values(s.cursor)[0]), s.figures(best)
	} else if points[best].IsLatency {
		title, q = "Tail", quantity{"p99", func(at int) float64 { return points[at].P99 }, units.BriefDuration}
	}
	return s.curvePanel(ui.Panel{Title: title}, q, area)
}

// row has a value, or NaN, for each point in the cursor's row.
func (s *screen) row(of func(point int) float64) []float64 {
	values := make([]float64, len(s.across().Values))
	for column := range values {
		if values[column] = of(s.cursor/len(values)*len(values) + column); values[column] == 0 {
			values[column] = math.NaN()
		}
	}
	return values
}

func (s *screen) rangeOf(values []float64) ui.Range {
	if s.scale != nil {
		return *s.scale
	}
	positive := lists.Filter(values, func(value float64) bool { return value > 0 })
	if positive != nil && slices.Max(positive) > logSpread*slices.Min(positive) {
		return ui.Logarithmic
	}
	return ui.FromZero
}

func (s *screen) curvePanel(box ui.Panel, q quantity, area image.Rectangle) []string {
	values := s.row(q.of)
	first := s.cursor / len(values) * len(values)
	curve := &ui.Curve{
		Values: values, Names: lists.Map(s.across().Values, compact), Range: s.rangeOf(values), Label: q.label,
		Failed: func(point int) bool { return s.missed(first + point) }, Cursor: s.cursor - first,
	}
	box.Lines = curve.Render(area.Dx()-ui.PanelColumns, area.Dy()-ui.PanelRows)
	box.BottomRight = ui.Dim.Paint("↑ " + q.name + ", " + rangeNames[curve.Range] + "  " + s.across().Option.Name + " →")
	s.takeClicks(area, func(x, _ int) { s.pick(first + curve.At(x)) })
	return box.RenderIn(area)
}
