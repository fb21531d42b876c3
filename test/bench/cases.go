package main

import (
	"slices"
	"strings"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/test/nullverbs"
	"github.com/bandscope/bandscope/test/nullverbs/stock"
)

const (
	fastLink = "NULLVERBS_GBPS=400 NULLVERBS_LATENCY_NS=2000"
	slowLink = "NULLVERBS_GBPS=0.5"
)

// cases are the rows of the table.
var cases = slices.Concat(
	truthCases, mlx5.cases(), []benchCase{controlCase()}, unlockedCases(), efa.cases(), bnxt.cases(), nullCases(),
	postingCases(), costCases, tuningCases(), cardCases, discoveryCases,
)

var truthCases = []benchCase{
	{
		name: "write_bw on a 400 Gb/s link", against: "the link", device: fastLink,
		format: "%.2f Gb/s", target: within(0.5),
		round: inTurn(bandscope("write_bw", gbps), fixed(400)),
	},
	{
		name: "write_bw -n 1000000 on that link", against: "ib_write_bw", device: fastLink,
		format: "%.2f Gb/s", target: within(0.5),
		round: sameFlags("write_bw -n 1000000", gbps, stock.AverageGbps),
	},
	{
		name: "read_lat -n 100000 median, 2 µs link", against: "ib_read_lat", device: fastLink,
		format: "%.2f µs", target: within(5),
		round: sameFlags("read_lat -n 100000", medianMicroseconds, stock.MedianMicroseconds),
	},
	{
		name: "highest live sample, -s 8M", against: "the link", device: slowLink,
		format: "%.4f Gb/s", target: always(atMost(1)),
		round: inTurn(highestSample(model.Spec{Test: "write_bw", Size: 8 << 20, Duration: 2 * time.Second}), fixed(0.5)),
	},
	{
		name: "highest live sample, -Q 100", against: "the link", device: slowLink,
		format: "%.4f Gb/s", target: always(atMost(1)),
		round: inTurn(highestSample(model.Spec{Test: "write_bw", CQMod: 100, Duration: 2 * time.Second}), fixed(0.5)),
	},
	{
		name: "messages, -n 1000000 --warmup 0", against: "the device's log",
		format: "%.0f", target: always(equal),
		round: besideLog("write_bw -n 1000000 --warmup 0", func(r model.Result, c nullverbs.Counts) round {
			return round{float64(r.Messages), float64(c.Messages)}
		}),
	},
	{
		name: "bytes, -n 1000000 --warmup 0", against: "the device's log",
		format: "%.0f", target: always(equal),
		round: besideLog("write_bw -n 1000000 --warmup 0", func(r model.Result, c nullverbs.Counts) round {
			return round{float64(r.Bytes), float64(c.Bytes)}
		}),
	},
}

var costCases = []benchCase{
	{
		name: "write_bw -s 8 -q 2 --threads 2", against: "one thread", format: "%.1f M msg/s", target: atLeast(1.7),
		round: inTurn(bandscope("write_bw -s 8 -q 2 --threads 2", millionsOfMessages), bandscope("write_bw -s 8 -q 2", millionsOfMessages)),
	},
	{
		name: "write_bw -s 8 in the console", against: "`run`", format: "%.1f M msg/s", target: atLeast(0.97),
		round: inTurn(drawing(consoleCost.millionsOfMessages), bandscope("write_bw -s 8 -D 8", millionsOfMessages)),
	},
	{
		name: "the console's own CPU, 200x50", against: "2% of a core", format: "%.1f%%", target: atMost(1),
		round: inTurn(drawing(consoleCost.percentOfCore), fixed(2)),
	},
	{
		name: "write_bw -n 5000, start to exit", against: "ib_write_bw", format: "%.3f s", target: atMost(0.1),
		round: processes("write_bw -n 5000", seconds),
	},
	{
		name: "read_lat -a -n 1000, start to exit", against: "ib_read_lat", format: "%.3f s", target: atMost(0.05),
		round: processes("read_lat -a -n 1000", seconds),
	},
	{
		name: "read_lat -n 20000000, peak memory", against: "ib_read_lat", format: "%.1f MB", target: under(40),
		round: processes("read_lat -n 20000000", megabytes),
	},
	{
		name: "read_lat -n 200000000, peak memory", against: "40 MB", format: "%.1f MB", target: under(40),
		round: inTurn(ourProcess("read_lat -n 200000000", megabytes), fixed(40)),
	},
	{
		name: "tune write_bw -s 4K -t 1, 20 µs link", against: "the link", device: "NULLVERBS_GBPS=400 NULLVERBS_LATENCY_NS=20000",
		format: "%.1f Gb/s", target: atLeast(0.98), round: inTurn(tuned("write_bw -s 4K -t 1"), fixed(400)),
	},
	{
		name: "send_bw -c tcp", against: "the better of iperf3 and qperf", format: "%.1f Gb/s", target: atLeast(1),
		round: inTurn(bandscope("send_bw -c tcp", gbps), better(iperf3, qperf)),
	},
	{
		name: "send_lat -c tcp -s 14, median", against: "sockperf", format: "%.2f µs", target: atMost(1.05),
		round: inTurn(bandscope("send_lat -c tcp -s 14", medianMicroseconds), sockperf),
	},
	dumpCase("time", processSeconds, 1, "%.2f s"),
	dumpCase("peak memory", processMegabytes, 150, "%.0f MB"),
	{
		name: "subnet: a dump of 10,000 hosts, a key on its screen, the slowest of 10", against: "30 ms", format: "%.0f ms",
		target: atMost(1), round: inTurn(subnetKeyLatency, fixed(30)),
	},
	meshCase("200 stand-ins, overhead of a round", amongStandIns(meshAgents, "write_bw"), overheadPercent, 10, "%"),
	meshCase("200 stand-ins, the same for send_bw", amongStandIns(meshAgents, "send_bw"), overheadPercent, 10, "%"),
	meshCase("200 processes, the coordinator's peak memory", amongProcesses, peakMegabytes, 200, "MB"),
	meshCase("2,000 stand-ins, the coordinator's peak memory", amongStandIns(10*meshAgents, "write_bw"), peakMegabytes, 2000, "MB"),
	historyCase,
	acceptCase,
	besidePingpong("shm", "shm", "rdm", 1000000),
	besidePingpong("tcp", "lo", "msg", 100000),
	besidePingpong("tcp", "lo", "rdm", 100000),
	{
		name: "`r` until the new run's traffic is on screen", against: "50 ms", format: "%.0f ms", target: atMost(1),
		round: inTurn(rerun, fixed(50)),
	},
	{
		name: "a key until it shows, the slowest of 10", against: "30 ms", format: "%.0f ms", target: atMost(1),
		round: inTurn(keyLatency, fixed(30)),
	},
	{
		name: "first frame", against: "50 ms", format: "%.0f ms", target: atMost(1),
		round: inTurn(firstFrame, fixed(50)),
	},
}

// postingCases hold each posting interface against perftest's use of the same one.
func postingCases() (rows []benchCase) {
	for _, api := range []struct{ name, device string }{{"classic", ""}, {"wr", "NULLVERBS_PART_ID=4123"}} {
		for _, c := range []struct {
			flags, count string
			reach        float64
		}{
			{"write_bw -s 8 -Q 64", "64000000", 2}, {"write_bw -s 8 -Q 1", "64000000", 1.5},
			{"write_bw -s 8 -l 32", "96000000", 1}, {"write_bw -s 8 -Q 64 -q 64", "1024000", 1.5},
			{"read_bw -s 8 -Q 64", "64000000", 1.5}, {"atomic_bw -Q 64", "64000000", 1.5},
		} {
			command := c.flags + " -n " + c.count
			rows = append(rows, benchCase{
				name: c.flags + ", " + api.name, against: "ib_" + strings.Fields(command)[0], device: api.device,
				format: "%.1f M msg/s", target: atLeast(c.reach),
				round: inTurn(bandscope(command+" --post-api "+api.name, millionsOfMessages), perftest("ib_"+command, stock.MillionsOfMessages)),
			})
		}
	}
	return rows
}
