package suite

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bandscope/bandscope/internal/report"
)

// Verdicts are in the order in which they are shown.
var Verdicts = []Verdict{Passed, Failed, Unsupported, Invalid, NotRun}

// Words is the verdict for people.
func (v Verdict) Words() string { return strings.ReplaceAll(string(v), "_", " ") }

// Mark is what a tally keeps of a case.
type Mark struct {
	Index   int
	Verdict Verdict
	Cause   string
	// Figures is what it measured, in one line.
	Figures string
	Took    time.Duration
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
	t.Marks[at] = Mark{Index: o.Index, Verdict: o.Verdict, Cause: report.Printable(o.Cause), Took: o.Took}
	if o.Messages > 0 {
		o.Error = ""
		t.Marks[at].Figures = report.Summary(o.Result)
	}
}

// Count counts the cases with a verdict.
func (t *Tally) Count(v Verdict) int { return t.counts[v] }

// With lists the indexes of the cases with a verdict.
func (t *Tally) With(v Verdict) (indexes []int) {
	for _, mark := range t.Marks {
		if mark.Verdict == v {
			indexes = append(indexes, mark.Index)
		}
	}
	return indexes
}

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
