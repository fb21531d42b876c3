package wait

import (
	"testing"
	"time"
)

func TestSignalsDoNotPileUp(t *testing.T) {
	changed := make(chan struct{}, 1)
	Signal(changed)
	Signal(changed)
	if len(changed) != 1 {
		t.Errorf("%d signals wait, want 1", len(changed))
	}
}

func TestOnlyAClosedChannelIsOver(t *testing.T) {
	done := make(chan struct{})
	if IsOver(nil) || IsOver(done) || AtMost(time.Millisecond, done) {
		t.Error("a channel that is nil or open is over")
	}
	close(done)
	if !IsOver(done) || !AtMost(time.Hour, done) {
		t.Error("a closed channel is not over")
	}
}
