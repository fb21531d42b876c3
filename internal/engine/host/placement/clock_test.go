package placement

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAClockIsJudgedByItsBestTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// Now and then the thread loses its core for a while.
		taking := func(usually time.Duration) func() {
			readings := 0
			return func() {
				time.Sleep(usually)
				if readings++; readings%50 == 1 {
					time.Sleep(time.Millisecond)
				}
			}
		}
		for reading, want := range map[time.Duration]bool{20: false, 60: false, 95: true, 110: true} {
			if got := isNoQuicker(taking(reading), taking(100)); got != want {
				t.Errorf("a reading of %v against a system call of 100ns: %v", reading, got)
			}
		}
	})
}
