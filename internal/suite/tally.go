package suite

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/junit"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/units"
)

// Verdicts are in the order in which they are shown.
var Verdicts = []Verdict{Passed, Failed, Unsupported, Invalid, NotRun}

// Words is the verdict for people.
func (v Verdict) Words() string { return strings.ReplaceAll(string(v), "_", " ") }

func (v Verdict) lacking() bool { return v == Unsupported || v == Invalid }

// Mark is what a tally keeps of a case. The history keeps its JSON.
type Mark struct {
	Index   int     `json:"index"`
	Verdict Verdict `json:"verdict"`
	Cause   string  `json:"cause,omitzero"`
	// Skipped means that the case is optional, and was unsupported or invalid.
	Skipped bool `json:"skipped,omitzero"`
	// Figures is what it measured, in one line.
	Figures string        `json:"figures,omitzero"`
	Took    time.Duration `json:"-"`
}

// Tally holds the latest verdict of each of some cases.
type Tally struct {
	// Marks are by rising index.
	Marks  []Mark
	counts map[Verdict]int
}

// NewTally takes rising indexes, of cases that have yet to run.
func NewTally(indexes []int) *Tally {
	t := &Tally{make([]Mark, len(indexes)), map[Verdict]int{NotRun: len(indexes)}}
	for i, index := range indexes {
		t.Marks[i] = Mark{Index: index, Verdict: NotRun}
	}
	return t
}

// Take records the outcome of one of the cases. An interrupted run leaves an earlier verdict standing.
func (t *Tally) Take(o Outcome) {
	if o.Verdict == NotRun {
		return
	}
	at, _ := slices.BinarySearchFunc(t.Marks, o.Index, func(m Mark, index int) int { return cmp.Compare(m.Index, index) })
	t.counts[t.Marks[at].Verdict]--
	t.counts[o.Verdict]++
	t.Marks[at] = Mark{Index: o.Index, Verdict: o.Verdict, Cause: text.Printable(o.Cause), Took: o.Took}
	t.Marks[at].Skipped = o.Optional && o.Verdict.lacking()
	if o.Messages > 0 {
		t.Marks[at].Figures = report.Measured(o.Result)
	}
}

// Count counts the cases with a verdict.
func (t *Tally) Count(v Verdict) int { return t.counts[v] }

// With lists the indexes of the cases with a verdict.
func (t *Tally) With(v Verdict) []int {
	return t.where(func(mark Mark) bool { return mark.Verdict == v })
}

func (t *Tally) where(fits func(Mark) bool) (indexes []int) {
	for _, mark := range t.Marks {
		if fits(mark) {
			indexes = append(indexes, mark.Index)
		}
	}
	return indexes
}

// Verdict is that of the whole suite.
func (t *Tally) Verdict() model.Verdict {
	if t.Count(Failed) > 0 || t.Shortfall() != nil {
		return model.VerdictFailed
	}
	return model.VerdictPassed
}

// Shortfall says why a suite does not pass, even if no case failed. It is nil if every case that had
// to run did.
func (t *Tally) Shortfall() error {
	lacking := t.where(func(mark Mark) bool { return mark.Verdict.lacking() && !mark.Skipped })
	switch {
	case t.Count(NotRun) > 0:
		return errors.New("interrupted before the last case")
	case t.nothingRan():
		return errors.New("no case could run, so nothing was tested")
	case lacking != nil:
		return fmt.Errorf("the suite does not pass, since %s could not run: %.60s. A set that a host may lack takes `optional = true`",
			units.Several(len(lacking), "case"), units.Ranges(lacking))
	}
	return nil
}

func (t *Tally) nothingRan() bool { return t.Count(Passed)+t.Count(Failed) == 0 }

// Totals is "3 passed, 0 failed, 1 unsupported, 0 invalid", with those that did not run if there are any.
func (t *Tally) Totals() string {
	var parts []string
	for _, v := range Verdicts {
		if v != NotRun || t.Count(v) > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", t.Count(v), v.Words()))
		}
	}
	return strings.Join(parts, ", ")
}

type group struct {
	cause   string
	indexes []int
	// skipped means that the cases are optional.
	skipped bool
}

var numbers = regexp.MustCompile(`\b(0x[0-9a-f]+|\d+(\.\d+)?([nµm]?s)?)\b`)

// groups gathers the cases with a verdict by their cause, the largest group first.
func (t *Tally) groups(v Verdict) (groups []*group) {
	marks := lists.Filter(t.Marks, func(mark Mark) bool { return mark.Verdict == v && mark.Cause != "" })
	shape := func(mark Mark) string { return numbers.ReplaceAllString(mark.Cause, "#") + fmt.Sprint(mark.Skipped) }
	for _, alike := range lists.GroupBy(marks, shape) {
		cause := alike[0].Cause
		// The causes may differ in their numbers.
		if slices.ContainsFunc(alike, func(mark Mark) bool { return mark.Cause != cause }) {
			cause = "such as: " + cause
		}
		indexes := lists.Map(alike, func(mark Mark) int { return mark.Index })
		groups = append(groups, &group{cause, indexes, alike[0].Skipped})
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return len(b.indexes) - len(a.indexes) })
	return groups
}

// folded keeps the largest groups, and joins the rest into one.
func folded(groups []*group) []*group {
	const mostShown = 8
	if len(groups) <= mostShown+1 {
		return groups
	}
	rest := &group{cause: fmt.Sprintf("%d other causes, which --json and --junit give", len(groups)-mostShown)}
	rest.indexes = lists.FlatMap(groups[mostShown:], func(g *group) []int { return g.indexes })
	slices.Sort(rest.indexes)
	return append(groups[:mostShown], rest)
}

// indented wraps a cause. Its hyphens are hidden meanwhile, or a line could end inside a flag.
func indented(cause string) string {
	const width, unbroken = 78, "\u2011"
	wrapped := ansi.Wordwrap(strings.ReplaceAll(cause, "-", unbroken), width, "")
	return strings.NewReplacer(unbroken, "-", "\n", "\n  ").Replace(wrapped)
}

// Summary gives each cause once, with its cases, and then the totals. Only failures are never folded.
func (t *Tally) Summary(name string) string {
	const mostListed = 60
	var text strings.Builder
	for _, v := range []Verdict{Invalid, Unsupported, Failed} {
		groups := t.groups(v)
		if v != Failed {
			groups = folded(groups)
		}
		for _, g := range groups {
			verdict := string(v)
			if g.skipped {
				verdict += ", and optional"
			}
			fmt.Fprintf(&text, "%d %s: %s\n", len(g.indexes), verdict,
				ansi.Truncate(units.Ranges(g.indexes), mostListed, "…"))
			text.WriteString("  " + indented(g.cause) + "\n")
		}
	}
	return text.String() + name + ": " + units.Several(len(t.Marks), "case") + ": " + t.Totals() + "\n"
}

// JUnit is the tally as XML. It has a failure or an error whenever the suite does not pass.
func (t *Tally) JUnit(s *Suite) ([]byte, error) {
	cases := make([]junit.Case, len(t.Marks))
	for i, mark := range t.Marks {
		c := s.Case(mark.Index)
		cases[i] = junit.Case{
			Name: fmt.Sprintf("%d %s", c.Index, c.Title()), Class: c.Set, Time: junit.Seconds(mark.Took), Output: mark.Figures,
		}
		cause := &junit.Cause{Type: string(mark.Verdict), Message: report.Join(": ", mark.Verdict.Words(), mark.Cause)}
		switch {
		case mark.Verdict == Passed:
		case mark.Verdict == Failed:
			cases[i].Failure = &junit.Cause{Type: string(Failed), Message: mark.Cause}
		case mark.Verdict == NotRun:
			cases[i].Error = cause
		case mark.Skipped && !t.nothingRan():
			cases[i].Skipped = cause
		default:
			cases[i].Failure = cause
		}
	}
	return junit.Marshal(s.Name, junit.Suite{Name: s.Name, Cases: cases})
}
