package report

import (
	"strings"
	"testing"

	"github.com/bandscope/bandscope/engine/model"
)

func TestASweepMarksAPointWhosePollerWasStarved(t *testing.T) {
	var text strings.Builder
	table := NewSweepTable(&text, [][]string{{"qps", "1", "2"}})
	result := model.Result{Status: model.Completed, Figures: model.Figures{Messages: 5, LatencyKind: model.Completion}}
	for _, qps := range []string{"1", "2"} {
		result.Peer.Starved = qps == "2"
		if err := table.Row([]string{qps}, result); err != nil {
			t.Fatal(err)
		}
	}
	got := text.String()
	if strings.Count(got, "busy host") != 1 || !strings.HasSuffix(got, "busy host\n") || !strings.Contains(got, "in the send call") {
		t.Errorf("want the second row marked, under a heading for sockets:\n%s", got)
	}
}
