// Package lab_test holds bandscope's figures against stock perftest's on shaped links in the lab.
// It compares timings, so it is a benchmark and no part of the tests.
package lab_test

import (
	"math"
	"os"
	"strings"
	"testing"

	"github.com/bandscope/bandscope/test/internal/hosts"
	"github.com/bandscope/bandscope/test/nullverbs/stock"
)

func TestMain(m *testing.M) { os.Exit(hosts.Main(m)) }

func perftest(t *testing.T, command string, column stock.Column) float64 {
	t.Helper()
	local, peer := hosts.Open(t)
	figure, err := stock.Calibrated(func() (float64, error) {
		words := strings.Fields("ib_" + command + " -F --report_gbits -x 1")
		server := peer.Start(words...)
		defer server.Kill()
		peer.WaitForListener(18515, server)
		outcome := local.Start(append(words, peer.Address)...).Wait()
		return stock.Report(outcome.Stdout + outcome.Stderr).Figure(column)
	})
	if err != nil {
		t.Fatal(err)
	}
	return figure
}

func compare(t *testing.T, command, unit string, ours, theirs, tolerance float64) {
	t.Helper()
	t.Logf("| %s | %.4g %s | %.4g %s | %.4f | within %g%% |", command, ours, unit, theirs, unit, ours/theirs, 100*tolerance)
	if math.Abs(ours/theirs-1) > tolerance {
		t.Fail()
	}
}

func TestBandwidthAt40Megabits(t *testing.T) {
	local, peer := hosts.Open(t)
	peer.Serve()
	local.Shape("tbf rate 40mbit burst 32k limit 16m")
	peer.Shape("tbf rate 40mbit burst 32k limit 16m")
	for _, test := range []string{"write_bw", "read_bw", "send_bw"} {
		command := test + " -n 400 -t 8"
		compare(t, command, "Mb/s", local.Measure(command+" "+peer.Address).BitsPerSecond/1e6, 1e3*perftest(t, command, stock.AverageGbps), 0.03)
	}
}

func TestLatencyAt5Milliseconds(t *testing.T) {
	local, peer := hosts.Open(t)
	peer.Serve()
	local.Shape("netem delay 5ms")
	peer.Shape("netem delay 5ms")
	for _, test := range []string{"write_lat", "send_lat", "read_lat", "atomic_lat"} {
		command := test + " -n 200"
		compare(t, command, "ms", local.Measure(command+" "+peer.Address).Latency.P50/1e6, perftest(t, command, stock.MedianMicroseconds)/1e3, 0.1)
	}
}
