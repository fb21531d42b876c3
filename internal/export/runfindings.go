package export

import (
	"fmt"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/units"
)

// failuresAlike has the places of the runs that failed, with those together that did so for one reason on one pair.
func failuresAlike(records []history.Record) [][]int {
	failed := lists.Filter(lists.UpTo(len(records)), func(at int) bool { return verdictOf(records[at]) == model.VerdictFailed })
	return lists.GroupBy(failed, func(place int) string {
		return fmt.Sprintf("%q %q", records[place].Reasons(), endsOf(records[place].Result))
	})
}

func runsNamed(places []int) fact {
	numbers := clipped(units.Ranges(lists.Map(places, func(place int) int { return place + 1 })), 60)
	if len(places) > 1 {
		return fact{"Runs", numbers}
	}
	return fact{"Run", numbers}
}

func endsOf(r model.Result) []fact {
	return factsOf(fact{"From", report.EndName(r.Local)}, fact{"To", report.EndName(r.Peer)})
}

func failedRuns(records []history.Record) []finding {
	return lists.Map(failuresAlike(records), func(places []int) finding {
		r := records[places[0]]
		f := finding{Status: doctor.Fail, Summary: testOf(r), Evidence: evidenceOf(r.Reasons()...)}
		if len(places) > 1 {
			f.Summary += " and " + units.Several(len(places)-1, "other run")
		}
		if f.Summary += " did not pass"; len(records) > 1 {
			f.Where = []fact{runsNamed(places)}
		}
		if !isCluster(r) {
			f.Where = append(f.Where, endsOf(r.Result)...)
			f.Evidence = append(f.Evidence, factsOf(fact{fmt.Sprint("Run ", places[0]+1), report.Headline(r.Result)})...)
			f.Fix, f.Command = fixOf(r.Result), commandOf(r)
		}
		return f
	})
}

// testOf has what most often tells the cases of a suite apart.
func testOf(r history.Record) string {
	s, title := r.Result.Spec, history.Title(r.Header)
	if s.QPs > 1 {
		title += fmt.Sprint(", qps ", s.QPs)
	}
	if s.Reversed {
		title += ", reversed"
	}
	if s.Bidirectional {
		title += ", both ways"
	}
	return title
}

// fixOf goes by what limited the run, which is all that is known of why it was slow.
func fixOf(r model.Result) string {
	switch {
	case r.Status == model.Unsupported:
		return "Run it on hosts and a transport that can, or leave it out."
	case r.Status == model.Failed:
		return "Deal with the error above. `bandscope doctor` on each host looks for the usual causes."
	case r.Missed != nil:
		return text.Printable(report.Known("Start from what limited it: %s", r.Limit.Detail))
	case r.Unjudged != nil:
		return "Run it where the threshold can be judged, or leave that out."
	}
	return ""
}
