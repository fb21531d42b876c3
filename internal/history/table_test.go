package history

import (
	"testing"
	"time"

	"github.com/bandscope/bandscope/engine"
)

func TestSince(t *testing.T) {
	entry := func(s engine.Spec, rate float64) Entry {
		result := engine.Result{Status: engine.Completed}
		result.Spec, result.BitsPerSecond = s, rate
		return NewRecord(s, "", result, Series{}).Entry
	}
	before := entry(engine.Spec{Test: "send_bw", Transport: "rc", QPs: 1}, 1)
	for want, s := range map[[2]string]engine.Spec{
		{"qps 1→2, duration none→1s", "+100%"}: {Test: "send_bw", Transport: "rc", QPs: 2, Duration: time.Second},
		{"test send_bw→read_bw", ""}:           {Test: "read_bw", Transport: "rc", QPs: 1},
		{"transport rc→tcp", ""}:               {Test: "send_bw", Transport: "tcp", QPs: 1},
	} {
		if changes, effect := entry(s, 2).Since(before); [2]string{changes, effect} != want {
			t.Errorf("got %q and %q, want %q", changes, effect, want)
		}
	}
}
