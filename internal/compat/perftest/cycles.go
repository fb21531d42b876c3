package perftest

// #include "cycles.h"
import "C"

import "time"

// cyclesPerMicrosecond times the cycle counter, which is 0 where there is none.
func cyclesPerMicrosecond() float64 {
	began, first := time.Now(), C.read_cycles()
	time.Sleep(50 * time.Millisecond)
	return float64(C.read_cycles()-first) / (1e6 * time.Since(began).Seconds())
}
