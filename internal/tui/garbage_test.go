package tui

import "testing"

func TestRoomForGarbageDoesNotGrowWithAFewMegabytesOfSamples(t *testing.T) {
	for megabytes, want := range map[uint64]int{0: 200, 5: 200, 8: 125, 10: 100, 400: 100} {
		if got := garbagePercent(megabytes << 20); got != want {
			t.Errorf("a heap of %d MiB has %d%%, want %d%%", megabytes, got, want)
		}
	}
}
