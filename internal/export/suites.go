package export

import (
	"fmt"
	"slices"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/suite"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/units"
)

// wholePass is the pass through a suite of which the records are all the runs, or else nil.
func wholePass(records []history.Record) *history.Pass {
	pass := records[0].Pass
	if pass == nil || len(records) != len(pass.Runs) ||
		slices.ContainsFunc(records, func(r history.Record) bool { return r.Pass != pass }) {
		return nil
	}
	return pass
}

func casesWith(pass *history.Pass, verdict suite.Verdict) []history.Case {
	return lists.Filter(pass.Cases, func(c history.Case) bool { return c.Verdict == string(verdict) })
}

// headAsSuite takes the suite's own verdict, which its runs do not give if some cases were never reached.
func (d *document) headAsSuite(records []history.Record, pass *history.Pass) {
	first := records[0]
	d.Kind, d.Title = "Suite report", text.Printable("suite "+first.GroupName+report.Known(", %s", first.Label))
	d.About = text.Printable(report.Join(" · ", "Started "+moment(first.Started), pairsOf(records), "Group "+first.Group))
	passed, failed, all := len(casesWith(pass, suite.Passed)), len(casesWith(pass, suite.Failed)), len(pass.Cases)
	if d.Verdict == model.VerdictPassed && pass.Verdict != model.VerdictPassed {
		d.Verdict, d.Reasons = model.VerdictFailed, nil
	}
	d.Tally = fmt.Sprintf(", %d of %s", passed, units.Several(all, "case"))
	if d.Verdict == model.VerdictFailed {
		d.Tally = fmt.Sprintf(", with %d of %s passed", passed, units.Several(all, "case"))
	}
	for _, f := range unfinished(pass) {
		d.Reasons = append(d.Reasons, reason{Text: f.Summary + "."})
	}
	d.Lead = []block{{Tiles: []tile{
		{Name: "Cases", Value: fmt.Sprint(all)}, {Name: "Passed", Value: fmt.Sprint(passed)},
		{Name: "Failed", Value: fmt.Sprint(failed)},
		{"Did not run", fmt.Sprint(all - passed - failed), "unsupported, invalid or not reached"},
	}}}
}

func indexesOf(cases []history.Case) string {
	return units.Ranges(lists.Map(cases, func(c history.Case) int { return c.Index }))
}

// unfinished is the finding of a suite that ended early.
func unfinished(pass *history.Pass) []finding {
	if pass == nil || casesWith(pass, suite.NotRun) == nil {
		return nil
	}
	unrun := casesWith(pass, suite.NotRun)
	return []finding{{
		Status: doctor.Fail, Summary: "The suite ended with " + units.Several(len(unrun), "case") + " not run",
		Fix: "Run the suite again with `--only " + indexesOf(unrun) + "`.",
	}}
}

func hasRun(c history.Case) bool { return !c.Skipped && c.Verdict != string(suite.NotRun) }

// caseTable leaves the cases without a run to untestedCases, since a suite may have thousands.
func caseTable(records []history.Record, pass *history.Pass) block {
	places := lists.PlacesBy(records, func(r history.Record) string { return r.ID })
	t, cases := newTable("Case", "Verdict", "Test", "Measured", "Held to", "Figures"), lists.Filter(pass.Cases, hasRun)
	// A case that was run again has two records, and then their order no longer tells which is which.
	if len(cases) == 0 || len(cases) > len(records) || len(cases) < len(records)-1 ||
		len(cases) < len(records) && casesWith(pass, suite.NotRun) == nil {
		return summary(records)
	}
	for i, c := range cases {
		place := places[pass.Runs[i]]
		r, verdict := records[place], verdictEntry(verdictOf(records[place]))
		verdict.Text = text.Printable(c.Verdict)
		t.add(plain(fmt.Sprint(c.Index)), verdict, plain(testOf(r)), plain(report.Headline(r.Result)),
			plain(thresholdsOf(r.Result.Spec)),
			entry{Text: fmt.Sprint("Run ", place+1), Class: unbroken, Anchor: runAnchor(place)})
	}
	return t.block()
}

func untestedCases(pass *history.Pass) (sentences []string) {
	if pass == nil {
		return nil
	}
	causeOf := func(c history.Case) string { return fmt.Sprint(c.Cause, c.Skipped) }
	for _, verdict := range []suite.Verdict{suite.NotRun, suite.Invalid, suite.Unsupported} {
		for _, alike := range lists.GroupBy(casesWith(pass, verdict), causeOf) {
			which := fmt.Sprintf("%s (%s) %s", units.Several(len(alike), "case"), clipped(indexesOf(alike), 200),
				verdict.Words())
			if alike[0].Skipped {
				which += ", and optional"
			}
			sentences = append(sentences, report.Join(": ", which, alike[0].Cause))
		}
	}
	return sentences
}
