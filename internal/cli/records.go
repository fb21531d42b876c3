package cli

import (
	"errors"
	"io"
	"slices"

	"github.com/bandscope/bandscope/internal/compare"
	"github.com/bandscope/bandscope/internal/compare/drift"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/store"
)

func openHistory() history.Index { return history.NewIndex(store.Default(), report.WarnOf) }

func openDiscoveries() store.Index { return store.Default().Subnets().Index(report.WarnOf) }

// holderOf is the index with the records that some names stand for. Runs and acceptances go first, and only
// they are counted back from the last.
func holderOf(names ...string) store.Index {
	runs := openHistory().Index
	if slices.ContainsFunc(names, func(name string) bool {
		_, err := runs.Find(name)
		return store.IsReserved(name) || !errors.Is(err, store.ErrNoMatch)
	}) {
		return runs
	}
	if discoveries := openDiscoveries(); discoveries.Holds(names[0]) {
		return discoveries
	}
	return runs
}

// countKinds is such as "3 runs and 1 acceptance".
func countKinds(headers []store.Header) string {
	counts := lists.CountBy(headers, func(h store.Header) store.Kind { return h.Kind })
	maps, acceptances := counts[store.Subnet], counts[store.Acceptance]
	return report.Enumerate("and", counted(len(headers)-maps-acceptances, "run", "runs"),
		counted(maps, "subnet map", "subnet maps"), counted(acceptances, "acceptance", "acceptances"))
}

// Label sets the label of the runs that a name stands for.
func Label(name, label string) error {
	if store.IsReserved(label) {
		return Usagef("%q names a run by its place, so it cannot be a label", label)
	}
	index := holderOf(name)
	headers, err := index.Find(name)
	for i := 0; i < len(headers) && err == nil; i++ {
		err = index.Store.Holding(headers[i].Kind).SetLabel(headers[i].ID, label)
	}
	if err == nil {
		report.Warn("set the label of %s", countKinds(headers))
	}
	return err
}

// Delete removes the runs that some names stand for.
func Delete(names []string) error {
	index := holderOf(names...)
	deleted, err := index.Delete(names)
	if len(deleted) > 0 {
		report.Warn("deleted %s", countKinds(deleted))
	}
	return err
}

// Compare compares the runs or the acceptances of two names, or the two sides of one. failBelow is zero for no gate.
func Compare(names []string, failBelow float64, asJSON bool) error {
	index := openHistory()
	comparison, err := drift.Named(index, names)
	if errors.Is(err, drift.ErrOfRuns) {
		return compareRuns(index, names, failBelow, asJSON)
	} else if err == nil && failBelow > 0 {
		err = comparison.FailBelow(failBelow)
	}
	if err != nil {
		return err
	}
	return printComparison(comparison, failBelow > 0 && comparison.Gate.Failed, asJSON)
}

func compareRuns(index history.Index, names []string, failBelow float64, asJSON bool) (err error) {
	var comparison compare.Comparison
	if len(names) == 2 {
		comparison, err = compare.Named(index, [2]string(names))
	} else {
		comparison, err = compare.Within(index, names[0])
	}
	switch {
	case errors.Is(err, compare.ErrNotTwoSides):
		return Usagef("%w; name a second run, as in `bandscope compare A B`", err)
	case err == nil && failBelow > 0:
		err = comparison.FailBelow(failBelow)
	case err == nil:
		err = comparison.Usable()
	}
	if err != nil {
		return err
	}
	return printComparison(comparison, failBelow > 0 && comparison.Gate.Failed, asJSON)
}

func printComparison(comparison interface{ Write(io.Writer) error }, failed, asJSON bool) error {
	err := printEither(asJSON, comparison, comparison.Write)
	if err == nil && failed {
		return errCheck
	}
	return err
}
