package mesh

import (
	"slices"
	"testing"
)

func TestEntriesAccountForEveryLinkOfThePattern(t *testing.T) {
	m, _ := play(AllPairs, 3, func(l Link, _ int) float64 { return float64(100 * l.From) }, 2)
	want := []Entry{
		{Link: Link{0, 1}, Grade: Failed, Failure: "stalled"}, {Link: Link{1, 0}, Grade: Fine, Figure: 100},
		{Link: Link{0, 2}, Grade: Lost, Failure: "2 is gone: it is off"},
		{Link: Link{2, 1}, Grade: Lost, Failure: "2 is gone: it is off"},
	}
	m = throughHistory(t, m)
	var got []Entry
	for entry := range m.Entries(m.Rails[0]) {
		entry.Share = 0 // It has been through a logarithm, and is not exact.
		got = append(got, entry)
	}
	if len(got) != 6 || slices.ContainsFunc(want, func(each Entry) bool { return !slices.Contains(got, each) }) {
		t.Errorf("got %+v", got)
	}
}
