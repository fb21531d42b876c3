package tui

import (
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// garbagePercent starts at twice Go's. A new console's heap is a few megabytes, and at the usual setting
// collecting each frame's garbage takes as long as drawing it. It falls to Go's as the chart's samples add
// up, or each of them would take three times its size.
func garbagePercent(liveBytes uint64) int {
	const usual, garbageBytes = 100, 10 << 20
	return int(min(max(100*garbageBytes/max(1, liveBytes), usual), 2*usual))
}

// paceCollector keeps to garbagePercent until restore is called.
func paceCollector() (restore func()) {
	before, ticker := debug.SetGCPercent(garbagePercent(0)), time.NewTicker(5*time.Second)
	stop := make(chan struct{})
	go func() {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		for {
			select {
			case <-stop:
				return
			case <-ticker.C:
				metrics.Read(live)
				debug.SetGCPercent(garbagePercent(live[0].Value.Uint64()))
			}
		}
	}()
	return func() {
		stop <- struct{}{}
		debug.SetGCPercent(before)
	}
}
