package export

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/stats"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/units"
)

// A sweep is runs of one kind between one pair of hosts, in which one or two options vary.
type sweep struct {
	options []spec.Option
	// values are each option's, in rising order, and figures are by their indices.
	values  [2][]string
	figures map[[2]int][]float64
	highest float64
	title   string
	spell   func(float64) string
}

func sweepPlots(records []history.Record) []plot {
	records = slices.DeleteFunc(slices.Clone(records), func(r history.Record) bool { return !r.HasFigure() })
	unlike := func(r history.Record) bool {
		return r.LatencyKind != records[0].LatencyKind || r.Hosts != records[0].Hosts
	}
	if len(records) < 2 || slices.ContainsFunc(records, unlike) {
		return nil
	}
	var p plot
	options, followers := leading(records, varying(records))
	switch len(options) {
	case 1:
		p = newSweep(records, options).curve()
	case 2:
		p = newSweep(records, options).heatMap()
	default:
		return nil
	}
	for _, name := range followers {
		p.explain("about", name+" changed too")
	}
	return []plot{p}
}

// leading drops each option whose value follows from another's, as an automatic one does in a file
// of results, which does not tell what was given.
func leading(records []history.Record, options []spec.Option) (leaders []spec.Option, followers []string) {
	for i := len(options) - 1; i >= 0; i-- {
		follower := options[i]
		if slices.ContainsFunc(options, func(leader spec.Option) bool {
			return leader.Name != follower.Name && follows(records, follower, leader)
		}) {
			options, followers = slices.Delete(options, i, i+1), append(followers, follower.Name)
		}
	}
	return options, followers
}

func follows(records []history.Record, follower, leader spec.Option) bool {
	seen := map[string]string{}
	for _, record := range records {
		cause, value := valueOf(record, leader), valueOf(record, follower)
		if before, found := seen[cause]; found && before != value {
			return false
		}
		seen[cause] = value
	}
	return true
}

func newSweep(records []history.Record, options []spec.Option) sweep {
	s := sweep{
		options: options, figures: map[[2]int][]float64{},
		title: report.ThroughputTitle(records[0].Result.Figures), spell: units.BitRate,
	}
	if records[0].IsLatency() {
		s.title, s.spell = report.LatencyTitle(records[0].LatencyKind, model.Spec{})+", p50", units.Duration
	}
	for i, option := range options {
		value := func(record history.Record) string { return valueOf(record, option) }
		s.values[i] = lists.Distinct(lists.Map(records, value))
		slices.SortStableFunc(s.values[i], func(a, b string) int {
			first, _ := plan.Magnitude(option, a)
			second, _ := plan.Magnitude(option, b)
			return cmp.Compare(first, second)
		})
	}
	for _, record := range records {
		var at [2]int
		for i, option := range options {
			at[i] = slices.Index(s.values[i], valueOf(record, option))
		}
		s.figures[at], s.highest = append(s.figures[at], record.Figure), max(s.highest, record.Figure)
	}
	return s
}

func valueOf(record history.Record, option spec.Option) string {
	return cmp.Or(text.Printable(record.Used.Get(option.Name)), "none")
}

func (s sweep) curve() plot {
	x, y := categories(s.values[0]), linear(s.highest, s.spell)
	p := newPlot(s.title+" by "+s.options[0].Name, s.options[0].Name, x, y)
	var medians []point
	for i, value := range s.values[0] {
		figures := s.figures[[2]int{i}]
		medians = append(medians, point{x.x(float64(i)), y.y(stats.MiddleOf(figures))})
		for _, figure := range figures {
			dot := point{x.x(float64(i)), y.y(figure)}
			p.Paths = append(p.Paths, path{
				Class: "first dot", Outline: outline(dot, dot), Tip: value + ": " + s.spell(figure),
			})
		}
	}
	p.draw("first", outline(medians...))
	p.explain("first", "● a run, ━ the median")
	return p
}

func (s sweep) heatMap() plot {
	x, y := categories(s.values[0]), categories(s.values[1])
	p := newPlot(fmt.Sprintf("%s by %s and %s", s.title, s.options[0].Name, s.options[1].Name),
		s.options[0].Name+" across, "+s.options[1].Name+" up", x, y)
	p.Paths = nil // Grid lines would cross the cells.
	for column, across := range s.values[0] {
		for row, up := range s.values[1] {
			figures := s.figures[[2]int{column, row}]
			if figures == nil {
				continue
			}
			figure := stats.MiddleOf(figures)
			i, j := float64(column), float64(row)
			p.Paths = append(p.Paths, path{
				Class:   "first cell",
				Outline: rectangle(point{x.x(i - 0.48), y.y(j - 0.48)}, point{x.x(i + 0.48), y.y(j + 0.48)}),
				Shade:   fmt.Sprintf("%.2f", 0.06+0.64*figure/s.highest), Tip: across + ", " + up + ": " + s.spell(figure),
			})
			if len(s.values[0]) <= 8 && len(s.values[1]) <= 16 {
				p.write("value", s.spell(figure), x.x(i), y.y(j)+3)
			} else if len(s.values[0]) <= 14 && len(s.values[1]) <= 9 {
				number, unit, _ := strings.Cut(s.spell(figure), " ")
				p.write("value", number, x.x(i), y.y(j)-2)
				p.write("value", unit, x.x(i), y.y(j)+8)
			}
		}
	}
	p.explain("first", "░ 0 to █ "+s.spell(s.highest))
	return p
}
