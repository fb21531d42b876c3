package tui

import (
	"runtime"
	"testing"
	"time"
	"weak"

	"github.com/bandscope/bandscope/engine"
)

func TestTheChartKeepsNoHistogramOfAPastRun(t *testing.T) {
	var chart trace
	var histograms []weak.Pointer[engine.Latency]
	for range 5 {
		total := engine.Figures{Messages: 1, Latency: &engine.Latency{P50: 1}}
		histograms = append(histograms, weak.Make(total.Latency))
		chart.begin(settings{})
		chart.add(engine.Sample{Elapsed: time.Second, Live: &engine.Rate{}, Total: total})
	}
	runtime.GC()
	// The last two are the current run and its reference.
	for run, histogram := range histograms[:3] {
		if histogram.Value() != nil {
			t.Errorf("the histogram of run %d is still held", run)
		}
	}
	runtime.KeepAlive(&chart)
}
