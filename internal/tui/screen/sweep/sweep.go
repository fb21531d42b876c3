// Package sweep is the screen that draws the last sweep as it fills in: a curve, or a heat map.
package sweep

import (
	"cmp"
	"math"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
	"github.com/bandscope/bandscope/internal/units"
)

type screen struct {
	w *workspace.Workspace
	// survey is the runner's, and nil until there has been a sweep.
	survey *plan.Survey
	// cursor is a point of the survey. Until it has been moved, it rests on the best.
	cursor int
	moved  bool
	// tileRows and tileColumns are the heat map's in sight, and listed the table's points.
	tileRows, tileColumns, listed ui.Window
	// scale is the curve's, and nil until the user has chosen one.
	scale *ui.Range
	ui.Zones
}

// New returns the Sweep screen. It may be shown only once the runner has a sweep.
func New(w *workspace.Workspace) ui.Screen { return &screen{w: w} }

func (s *screen) Update(tea.Msg) {
	if sweep := s.w.Runner.Sweep; sweep != nil && sweep.Survey != s.survey {
		*s = screen{w: s.w, survey: sweep.Survey}
	}
	if s.survey != nil && !s.moved {
		s.cursor = s.best()
	}
}

func (s *screen) Actions() []ui.Action {
	running := s.w.Runner.Sweep.Running()
	again := func() { s.w.Send(workspace.SweepMsg{Sweep: s.survey.Sweep}) }
	return []ui.Action{
		ui.BindEach(ui.Arrows, "move to another point", s.move).Hint("move"),
		ui.Jump(s.move),
		ui.Bind("enter", "load this point's settings", s.use).Hint("use"),
		ui.Bind("L", "switch between a log and a linear scale", func() { s.toggle(ui.Logarithmic) }).
			HintIf(len(s.survey.Axes) == 1, "log"),
		ui.Bind("F", "fit the scale to the figures, or start it at zero", func() { s.toggle(ui.Fitted) }).
			HintIf(len(s.survey.Axes) == 1, "fit"),
		s.w.SaveSuiteAction(),
		ui.Bind("s", "stop the test", s.w.Runner.Stop).HintIf(running, "stop").RefuseIf(!running, "the sweep has ended"),
		ui.Bind("r", "run again, with fresh figures", again).HintIf(!running, "run again").Traffic(),
	}
}

// move takes all four arrows along a curve.
func (s *screen) move(key string) {
	down, across := ui.Rows[key], ui.Columns[key]
	if len(s.survey.Axes) == 1 {
		across += down
	}
	columns := len(s.across().Values)
	row := ui.Clamp(s.cursor/columns+down, 0, len(s.survey.Points)/columns-1)
	s.cursor = row*columns + ui.Clamp(s.cursor%columns+across, 0, columns-1)
	s.moved = true
}

// across is the axis whose values lie side by side.
func (s *screen) across() plan.Axis { return s.survey.Axes[len(s.survey.Axes)-1] }

func (s *screen) toggle(scale ui.Range) {
	if s.rangeOf(s.row(s.figure)) == scale {
		scale = ui.FromZero
	}
	s.scale = &scale
}

// pick selects a point, or uses the one that is selected.
func (s *screen) pick(point int) {
	if point == s.cursor {
		s.use()
	}
	s.cursor, s.moved = point, true
}

func (s *screen) use() {
	remark := "These are the settings of " + s.name(s.cursor) + ". enter runs them."
	s.w.Send(workspace.LoadMsg{Settings: plan.SettingsOf(s.survey.Spec(s.cursor)), Remark: remark})
}

// figure is NaN for a point that has none.
func (s *screen) figure(point int) float64 {
	if figures := s.survey.Points[point].Figures; len(figures) > 0 {
		return figures[0]
	}
	return math.NaN()
}

// merit rises with throughput, and falls with latency.
func (s *screen) merit(point int) float64 {
	if s.survey.Points[point].IsLatency {
		return 1 / s.figure(point)
	}
	return s.figure(point)
}

// share is a point's merit beside the best one's. A sweep of tests may mix latency and throughput, which have none.
func (s *screen) share(point, best int) float64 {
	if s.survey.Points[point].IsLatency != s.survey.Points[best].IsLatency {
		return math.NaN()
	}
	return s.merit(point) / s.merit(best)
}

func (s *screen) best() (best int) {
	for point := range s.survey.Points {
		if cmp.Less(s.merit(best), s.merit(point)) { // It puts NaN lowest.
			best = point
		}
	}
	return best
}

// missed holds for a point that has a figure and did not pass.
func (s *screen) missed(point int) bool {
	return s.survey.Points[point].Error == "" && s.survey.Points[point].Reasons != ""
}

func (s *screen) name(point int) string {
	values := s.survey.Values(point)
	for i, axis := range s.survey.Axes {
		values[i] = axis.Option.Name + " " + values[i]
	}
	return text.Printable(strings.Join(values, ", "))
}

// words gives a point's figure in full, and in five columns.
func (s *screen) words(point int) (full, brief string) {
	switch found, figure := s.survey.Points[point], s.figure(point); {
	case found.Error != "":
		return found.Error, "n/a"
	case math.IsNaN(figure):
		return "not measured", "·"
	case found.IsLatency:
		return "median " + units.Duration(figure), units.BriefDuration(figure)
	default:
		return s.w.Unit.Rate(figure), s.w.Unit.Brief(figure)
	}
}
