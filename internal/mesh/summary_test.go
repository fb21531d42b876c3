package mesh

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/run"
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
		{slowHost, "Fault: 4 sends and receives at ", "neither confirmed"},
		{two, "median 99.00 Gb/s", "Fault:"},
		{stopped, "Fault: 7 is gone. Evidence: it is off.\nOutliers that are neither confirmed", "at fault"},
		{failed, "", "neither confirmed"},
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
	r.test = func(context.Context, model.Spec, run.Pair) (result model.Result) {
		result.BitsPerSecond, result.Missed, result.Verdict = 100, []string{"too slow"}, model.VerdictFailed
		return result
	}
	r.found = Map{Hosts: r.Hosts, Pattern: Ring, Threshold: UsualBandwidthShare, Gone: make([]string, 3), Rails: []*Rail{newRail("", 0, 3)}}
	r.runAll(context.Background())
	if summary := r.found.Summary(); r.found.Missed() != 3 || !strings.Contains(summary[len(summary)-1], "missed") {
		t.Errorf("%d missed: %q", r.found.Missed(), summary)
	}
	if got := throughHistory(t, &r.found).Judge().Brief; got != "3 links past a threshold" {
		t.Errorf("the history says %q", got)
	}
}

func throughHistory(t *testing.T, m *Map) (again *Map) {
	t.Helper()
	stored, _ := json.Marshal(m)
	if err := json.Unmarshal(stored, &again); err != nil {
		t.Fatal(err)
	}
	return again
}

func TestWhatTheHeatMapHidesIsSaid(t *testing.T) {
	atFirst := func(figure float64) *Map {
		m, _ := play(AllPairs, 4, func(l Link, before int) float64 {
			if l == (Link{1, 2}) && before == 0 {
				return figure
			}
			return 100
		})
		return m
	}
	wide := atFirst(100)
	wide.Rails[0].Rates = []float32{100, 100, 400, 100}
	quick, _ := play(Quick, 4, func(Link, int) float64 { return 100 })
	for want, m := range map[string]*Map{
		"as on a shared path: 1; for one, 1 → 2 has 30": atFirst(30),
		"above the usual 100 Gb/s: 2 at 400.":           wide,
		"only some of the 12 links":                     quick,
	} {
		if got := strings.Join(throughHistory(t, m).Summary(), "\n"); !strings.Contains(got, want) || len(m.Blames) > 0 {
			t.Errorf("want no blame and %q in:\n%s", want, got)
		}
	}
}

func TestTwoNamesOfOneHostDoNotSetTheBar(t *testing.T) {
	r := &Run{Config: Config{Hosts: []string{"a1", "a2", "b1", "c1"}, Pattern: AllPairs}}
	r.test = func(_ context.Context, _ model.Spec, pair run.Pair) (result model.Result) {
		result.BitsPerSecond, result.Hosts = 100, [2]model.Host{{Boot: pair.From[:1]}, {Boot: pair.Peer[:1]}}
		if pair.From[0] == pair.Peer[0] {
			result.BitsPerSecond = 10_000
		}
		return result
	}
	r.found = Map{Hosts: r.Hosts, Pattern: AllPairs, Threshold: UsualBandwidthShare, Gone: make([]string, 4), Rails: []*Rail{newRail("", 0, 4)}}
	r.runAll(context.Background())
	if got := strings.Join(throughHistory(t, &r.found).Summary(), "\n"); !strings.Contains(got, "test no cable: 2") || !strings.HasSuffix(got, "Nothing is at fault.") {
		t.Error(got)
	}
}

func TestCellsOfTheFirstReleaseOpen(t *testing.T) {
	var m Map
	err := json.Unmarshal([]byte(`{"hosts":["a","b"],"pattern":"all-pairs","latency":false,"threshold":0.93,"gone":["",""],
		"rails":[{"rates_gbps":[0,0],"cells":[[0,1,100,0,0],[1,0,20,0,1]]}],"blames":[]}`), &m)
	if err != nil || m.Rails[0].at(Link{1, 0}) != (outcome{figure: 20, alone: true}) || m.Grade(m.Rails[0], Link{1, 0}) != Poor {
		t.Errorf("got %+v, %v", m.Rails, err)
	}
}
