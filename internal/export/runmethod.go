package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/store"
	"github.com/bandscope/bandscope/internal/units"
)

// runCoverage says how far the verdict of some runs reaches.
func runCoverage(runs []history.Record, pass *history.Pass) []block {
	measured := lists.Filter(runs, func(r history.Record) bool { return r.Result.Messages > 0 })
	// inSome ends a sentence with the runs that it is true of.
	inSome := func(sentence string, fits func(model.Result) bool) string {
		switch fitting := lists.Count(measured, func(r history.Record) bool { return fits(r.Result) }); fitting {
		case 0:
			return ""
		case len(measured):
			return sentence + "."
		default:
			return fmt.Sprintf("%s (%d of the %d runs with figures).", sentence, fitting, len(measured))
		}
	}
	tested := append(lists.Map(lists.GroupBy(measured, testAndPair), testedSentence),
		inSome("The data that arrived was compared with what was sent", func(r model.Result) bool { return r.Spec.Verify }))
	untested := append(untestedCases(pass),
		inSome("Speed was measured and not judged: no threshold was given",
			func(r model.Result) bool { return !r.Spec.HasThreshold() }),
		inSome("The data was not checked, which takes --verify", func(r model.Result) bool { return !r.Spec.Verify }),
		inSome("No cable or switch was tested, since both ends were one port or host",
			func(r model.Result) bool { return r.Loopback }),
		inSome("The line's rate is not known, so no share of it is given",
			func(r model.Result) bool { return r.Ceiling == 0 && !r.Loopback }),
		"No other host, card or route was tested, and the hosts had only some of the doctor's checks.")
	if last := runs[len(runs)-1]; pass == nil && last.Kind == store.Suite {
		untested = append(untested,
			"This is not the verdict of the whole suite, which `bandscope report "+last.Group+"` gives.")
	}
	return slices.Concat(listOf("Tested", tested...), listOf("Not tested", untested...))
}

func scopeOfRuns(records []history.Record) string {
	held := lists.Count(records, func(r history.Record) bool { return r.Acceptance != nil || r.Spec().HasThreshold() })
	switch {
	case held == 0:
		return "Nothing ended in an error. No threshold was given, so speed was measured and not judged."
	case len(records) == 1:
		return "It ended without an error, and met " + thresholdsOf(records[0].Spec()) + "."
	}
	return fmt.Sprintf("Nothing ended in an error, and the thresholds were met in the %s that had any.",
		units.Several(held, "run"))
}

func testAndPair(r history.Record) string {
	return r.Result.Spec.Test + " on " + r.Result.Spec.Transport + report.Known(", %s", report.Join(" → ",
		report.EndName(r.Result.Local), report.EndName(r.Result.Peer)))
}

func testedSentence(alike []history.Record) string {
	var seconds float64
	sizes := lists.Map(alike, func(r history.Record) int { return r.Result.Spec.Size })
	for _, r := range alike {
		seconds += r.Result.Seconds
	}
	size := strings.Join(slices.Compact([]string{units.Bytes(slices.Min(sizes)), units.Bytes(slices.Max(sizes))}), " to ")
	return fmt.Sprintf("%s: %s with messages of %s, %s of traffic.",
		testAndPair(alike[0]), units.Several(len(alike), "run"), size, units.Duration(seconds*1e9))
}

// thresholdsOf words those of a test, such as "--min-bandwidth 90 Gb/s".
func thresholdsOf(s model.Spec) string {
	var given []string
	for _, option := range spec.Options() {
		if value := option.Get(s); value != "" && option.Scope.Has(spec.Threshold) {
			given = append(given, "--"+option.Name+" "+value)
		}
	}
	return strings.Join(given, ", ")
}

const (
	bandwidthMethod = "Throughput counts payload alone, without headers, in powers of ten: 1 Gb/s is 10⁹ bits a second."
	warmUpMethod    = "Figures leave out the warm-up. One that could not be measured is absent, and none is estimated."
)

func runMethod(runs []history.Record) []block {
	thresholds := lists.Map(runs, func(r history.Record) string { return thresholdsOf(r.Result.Spec) })
	thresholds = lists.Distinct(thresholds)
	return slices.Concat([]block{{List: []string{
		"A run sends messages between two ends, each with threads that post and poll. Its options are with its figures, " +
			"and so is the command that repeats it.",
		"It passes if it ends without an error and meets every threshold that it was given. A warning about a host " +
			"does not change the verdict.",
		bandwidthMethod, warmUpMethod,
	}}}, listOf("Thresholds", thresholds...))
}
