package main

import (
	"context"
	"time"

	"github.com/bandscope/bandscope/engine"
	"github.com/bandscope/bandscope/test/nullverbs"
	"github.com/bandscope/bandscope/test/nullverbs/stock"
)

const (
	fastLink = "NULLVERBS_GBPS=400 NULLVERBS_LATENCY_NS=2000"
	slowLink = "NULLVERBS_GBPS=0.5"
)

// cases are the rows of the table.
var cases = []benchCase{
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
		round: inTurn(highestSample(engine.Spec{Test: "write_bw", Size: 8 << 20, Duration: 2 * time.Second}), fixed(0.5)),
	},
	{
		name: "highest live sample, -Q 100", against: "the link", device: slowLink,
		format: "%.4f Gb/s", target: always(atMost(1)),
		round: inTurn(highestSample(engine.Spec{Test: "write_bw", CQMod: 100, Duration: 2 * time.Second}), fixed(0.5)),
	},
	{
		name: "messages, -n 1000000 --warmup 0", against: "the device's log",
		format: "%.0f", target: always(equal),
		round: besideLog("write_bw -n 1000000 --warmup 0", func(r engine.Result, c nullverbs.Counts) round {
			return round{float64(r.Messages), float64(c.Messages)}
		}),
	},
	{
		name: "bytes, -n 1000000 --warmup 0", against: "the device's log",
		format: "%.0f", target: always(equal),
		round: besideLog("write_bw -n 1000000 --warmup 0", func(r engine.Result, c nullverbs.Counts) round {
			return round{float64(r.Bytes), float64(c.Bytes)}
		}),
	},
	{
		name: "write_bw -s 8 -Q 64", against: "ib_write_bw",
		format: "%.1f M msg/s", target: atLeast(1),
		round: sameFlags("write_bw -s 8 -Q 64 -n 64000000", millionsOfMessages, stock.MillionsOfMessages),
	},
	{
		name: "first frame", against: "100 ms",
		format: "%.0f ms", target: atMost(1),
		round: inTurn(firstFrame, fixed(100)),
	},
}

type benchCase struct {
	name, against string
	// device holds the null device's switches, besides fast mode.
	device string
	// format prints a figure with its unit.
	format string
	target target
	round  roundFunc
}

// round is bandscope's figure and the one that it is held against.
type round struct{ ours, theirs float64 }

func (r round) ratio() float64 { return r.ours / r.theirs }

type (
	roundFunc  func(context.Context, *tools) (round, error)
	figureFunc func(context.Context, *tools) (float64, error)
)

// inTurn takes both figures back to back, so that a change in the machine's load reaches both.
func inTurn(ours, theirs figureFunc) roundFunc {
	return func(ctx context.Context, t *tools) (r round, err error) {
		if r.ours, err = ours(ctx, t); err != nil {
			return r, err
		}
		r.theirs, err = theirs(ctx, t)
		return r, err
	}
}

// sameFlags runs "TEST FLAGS" in bandscope, then "ib_TEST FLAGS".
func sameFlags(command string, ours func(engine.Result) float64, theirs stock.Column) roundFunc {
	return inTurn(bandscope(command, ours), perftest("ib_"+command, theirs))
}

func fixed(value float64) figureFunc {
	return func(context.Context, *tools) (float64, error) { return value, nil }
}

func gbps(r engine.Result) float64 { return r.BitsPerSecond / 1e9 }

func millionsOfMessages(r engine.Result) float64 { return r.MessagesPerSecond / 1e6 }

func medianMicroseconds(r engine.Result) float64 {
	if r.Latency == nil {
		return 0
	}
	return r.Latency.P50 / 1e3
}
