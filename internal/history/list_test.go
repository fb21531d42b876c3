package history

import (
	"strings"
	"testing"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/store"
)

func entry(s model.Spec, rate float64) store.Header {
	result := model.Result{Status: model.Completed}
	result.Spec, result.BitsPerSecond = s, rate
	return NewRecord(s, "", result, Series{}).Header
}

func TestNoiseIsNoEffect(t *testing.T) {
	var entries []store.Header
	for i, rate := range []float64{100, 101, 99, 200, 202, 198, 150, 260, 210} {
		entries = append(entries, entry(model.Spec{Test: "send_bw", QPs: 1 + i/3}, rate))
	}
	for at, want := range []string{"", "", "", "+100%", "", "", "+0.8%?", "", ""} {
		if _, effect := Since(entries, at); effect != want {
			t.Errorf("run %d has the effect %q, want %q", at, effect, want)
		}
	}
}

func TestAFoldedSuiteCountsItsFailures(t *testing.T) {
	const group = "suite-quick-abcdefgh"
	folded := Fold([]store.Header{
		{Kind: store.Suite, Group: group, Verdict: model.VerdictPassed}, {Kind: store.Suite, Group: group, Verdict: model.VerdictFailed, Status: model.Completed},
		{Kind: store.Suite, Group: group, Verdict: model.VerdictFailed, Status: model.Unsupported},
	})
	if len(folded) != 1 || folded[0].Verdict != model.VerdictFailed || Outcome(folded[0]) != "3 runs, 1 failed, 1 unsupported" {
		t.Errorf("got %+v", folded)
	}
}

func TestSince(t *testing.T) {
	before := entry(model.Spec{Test: "send_bw", Transport: "rc", QPs: 1}, 1)
	for want, s := range map[[2]string]model.Spec{
		{"qps 1→2, duration none→1s", "+100%?"}: {Test: "send_bw", Transport: "rc", QPs: 2, Duration: time.Second},
		{"test send_bw→read_bw", ""}:            {Test: "read_bw", Transport: "rc", QPs: 1},
		{"transport rc→tcp", ""}:                {Test: "send_bw", Transport: "tcp", QPs: 1},
	} {
		if changes, effect := Since([]store.Header{before, entry(s, 2)}, 1); [2]string{changes, effect} != want {
			t.Errorf("got %q and %q, want %q", changes, effect, want)
		}
	}
}

func TestARecapNamesWhatChangedBetweenLikeRuns(t *testing.T) {
	var results []model.Result
	for _, s := range []model.Spec{{Test: "send_bw", PostList: 1}, {Test: "send_bw", PostList: 1}, {Test: "send_bw", PostList: 8}, {Test: "read_bw"}} {
		result := model.Result{Status: model.Completed}
		result.Spec, result.BitsPerSecond = s, 1e9
		results = append(results, result)
	}
	for i, line := range Recap(results) {
		if strings.HasSuffix(line, "; post-list 1→8") != (i == 2) || i != 2 && strings.Contains(line, "→") {
			t.Errorf("line %d is %q", i, line)
		}
	}
}
