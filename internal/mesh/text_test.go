package mesh

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/bandscope/bandscope/engine"
)

func TestSummary(t *testing.T) {
	slowHost, _ := play(AllPairs, 8, slowFour)
	two, _ := play(AllPairs, 2, func(l Link, _ int) float64 { return 98e9 + 2e9*float64(l.From) })
	stopped, _ := play(AllPairs, 8, slowFour, 7)
	stopped.Blames = nil
	failed, _ := play(AllPairs, 2, func(Link, int) float64 { return 0 })
	shared := simulate(ManyToOne, []string{"x", "y"}, func(from, _, _ string) bool { return from == "b" })
	for _, c := range []struct {
		m              *Map
		want, unwanted string
	}{
		{slowHost, "Host 4 is at fault", "not run again"},
		{two, "median 99.00 Gb/s", "is at fault:"},
		{stopped, "Host 7 is gone: it is off.\nOutliers that were not run again", "at fault"},
		{failed, "", "not run again"},
		{shared, "y/1 7 tests together", "Nothing is at fault"},
		{shared, "grades no link", "below"},
	} {
		text := c.m.Legend() + "\n" + strings.Join(c.m.Summary(), "\n")
		if !strings.Contains(text, c.want) || strings.Contains(text, c.unwanted) {
			t.Errorf("want %q and not %q in:\n%s", c.want, c.unwanted, text)
		}
	}
}

func TestTheSummaryIsTheSameFromTheHistory(t *testing.T) {
	m, _ := play(AllPairs, 8, slowFour)
	m.Rails[0].Skipped = 5
	stored, _ := json.Marshal(m)
	var again Map
	if err := json.Unmarshal(stored, &again); err != nil || !slices.Equal(again.Summary(), m.Summary()) {
		t.Errorf("got %q, %v; want %q", again.Summary(), err, m.Summary())
	}
	m.Totals = []Total{{Rail: 1}}
	stored, _ = json.Marshal(m)
	if json.Unmarshal(stored, new(Map)) == nil {
		t.Error("a total of a rail that does not exist was taken")
	}
}

func TestEvenLinksMayAllMissAThreshold(t *testing.T) {
	r := &Run{Config: Config{Hosts: []string{"a", "b", "c"}, Pattern: Ring}}
	r.test = func(context.Context, engine.Spec, engine.Pair) (result engine.Result) {
		result.BitsPerSecond, result.Missed = 100, []string{"too slow"}
		return result
	}
	r.found = Map{Hosts: r.Hosts, Threshold: UsualBandwidthShare, Gone: make([]string, 3), Rails: []*Rail{newRail("", 0, 3)}}
	r.conduct(context.Background())
	if summary := r.found.Summary(); r.found.Missed() != 3 || len(summary) != 2 || !strings.Contains(summary[1], "missed") {
		t.Errorf("%d missed: %q", r.found.Missed(), summary)
	}
}
