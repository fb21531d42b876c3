package history

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/store"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/units"
)

const (
	// OpenedByB is the name of the group of an A/B whose first run was of side B.
	OpenedByB = "ba"
	// NoVerdict is the Ruling of an A/B that did not come to its end.
	NoVerdict = "no verdict"
	// FlowLabel differs between the pairs of an A/B, whose runs are still of one setting.
	FlowLabel = "flow-label"
)

// Sides are the runs of an A/B's two settings, oldest first. One that was stopped at once has an empty side.
type Sides [2][]store.Header

// SidesOf parts the runs of an A/B, which are oldest first.
func SidesOf(runs []store.Header) (sides Sides) {
	for _, ignored := range []string{FlowLabel, ""} {
		sides = Sides{}
		for _, run := range runs {
			side := min(1, len(givenApart(runs[0], run, ignored)))
			sides[side] = append(sides[side], run)
		}
		if sides[1] != nil {
			break
		}
	}
	if runs[0].GroupName == OpenedByB {
		slices.Reverse(sides[:])
	}
	return sides
}

// givenApart names the options that two runs were not given alike, but for one.
func givenApart(a, b store.Header, ignored string) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a.Given)), maps.Keys(b.Given))
	names = slices.DeleteFunc(names, func(name string) bool { return name == ignored || a.Given[name] == b.Given[name] })
	return lists.SortedDistinct(names)
}

// Figures are those of a side's completed runs.
func (s Sides) Figures(side int) (figures []float64) {
	for _, run := range s[side] {
		if run.HasFigure() && run.Status == model.Completed {
			figures = append(figures, run.Figure)
		}
	}
	return figures
}

// Differences are the options in which the sides differ.
func (s Sides) Differences() []report.Difference {
	if s[0] == nil || s[1] == nil {
		return nil
	}
	a, b := s[0][0], s[1][0]
	names := givenApart(a, b, FlowLabel)
	if len(names) == 0 {
		names = []string{FlowLabel}
	}
	return lists.Map(names, func(name string) report.Difference {
		return report.Difference{Name: name, A: a.Used.Get(name), B: b.Used.Get(name)}
	})
}

func subjectOf(differences []report.Difference) string {
	word := func(d report.Difference) string { return report.OptionChange(d.Name, d.A, d.B) }
	return strings.Join(lists.Map(differences, word), ", ")
}

// wordAB says what an A/B varied and found. One that was cut short has no record, and nor have the first ones.
func wordAB(runs []store.Header, record store.Header) (subject, outcome string) {
	switch {
	case record.Verdict == model.VerdictFailed:
		return record.Subject, NoVerdict + ": " + record.Outcome
	case record.ID != "":
		return record.Subject, record.Outcome
	}
	sides := SidesOf(runs)
	subject = cmp.Or(subjectOf(sides.Differences()), "of "+Title(runs[0]))
	ab := plan.AB{Figures: [2][]float64{sides.Figures(0), sides.Figures(1)}}
	if ab.Progress() < 1 || len(ab.Figures[0]) != len(ab.Figures[1]) {
		return subject, NoVerdict + ": it was cut short after " + units.Several(len(runs), "run")
	}
	return subject, report.Verdict(ab.Ratio(), runs[0].IsLatency())
}

// IsAB reports whether a header stands for a whole A/B.
func IsAB(h store.Header) bool { return IsFolded(h) && h.Kind == store.AB }

// Ruling parts the outcome of a whole A/B into its verdict and the grounds for that.
func Ruling(h store.Header) (verdict, grounds string) {
	verdict, grounds, _ = strings.Cut(text.Printable(h.Brief), ": ")
	if verdict == "better" || verdict == "worse" {
		verdict = "B is " + verdict
	}
	return verdict, grounds
}
