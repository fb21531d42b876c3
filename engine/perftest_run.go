package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/bandscope/bandscope/engine/internal/loop"
	"github.com/bandscope/bandscope/engine/internal/perftest"
	"github.com/bandscope/bandscope/engine/internal/spec"
)

const (
	// perftest gives no peak for longer runs.
	longestPeakRun = 20_000
	mostRawWords   = 1 << 24
)

// runSizes follows the program's script for each size, and for its ending.
func (x *perftestSession) runSizes(ctx context.Context) error {
	s := x.end.Spec
	x.channel.Patience += x.peerDelay()
	sizes := x.sizes
	if s.Reversed && !seesPeer(s) {
		sizes = sizes[len(sizes)-1:] // This end only lends its memory, and hears of nothing until the end.
		if err := x.channel.Prompt(x.own[0]); err != nil {
			return err
		}
	}
	for i, size := range sizes {
		x.end.Spec.Size = size
		if err := x.runSize(ctx, i == len(sizes)-1); err != nil {
			return err
		}
	}
	err := x.finish(ctx)
	select {
	case <-time.After(x.Linger):
	case <-ctx.Done():
	}
	return err
}

// overhear measures traffic that is arranged by the command line alone.
func (x *perftestSession) overhear(ctx context.Context) error {
	if err := x.resolve(0, 0); err != nil {
		return err
	}
	if err := x.openQueuePairs(ctx, 0); err != nil {
		return err
	}
	if err := x.end.Connect(ctx, x.address); err != nil {
		return err
	}
	if err := x.end.begin(x.address, x.rawWords()); err != nil {
		return err
	}
	if x.Connected != nil {
		x.Connected(x.end.Setup, x.own, nil)
	}
	err := x.end.measure(ctx, x.run, nil)
	if err == nil && x.Measured != nil {
		x.Measured(x.row())
	}
	return err
}

func (x *perftestSession) finish(ctx context.Context) error {
	if x.Spec.Test != "write_lat" {
		if err := x.barrier(ctx); err != nil {
			return err
		}
	}
	x.channel.AwaitExit()
	return nil
}

// peerDelay is how much later than this end the peer may finish: by its own clock, or because its
// search for the peak takes a step for each pair of messages.
func (x *perftestSession) peerDelay() time.Duration {
	s := x.end.Spec
	if s.Duration != 0 || s.Iterations > longestPeakRun {
		return s.Duration + s.StallTimeout
	}
	messages := float64(s.Iterations * spec.Connections(s))
	return time.Duration(min(messages*messages*20, float64(time.Hour)))
}

// oneWay is a bandwidth test that only one end can see.
func (x *perftestSession) oneWay() bool {
	s := x.end.Spec
	return !spec.IsLatency(s) && !spec.Consumes(s) && !s.Bidirectional
}

func (x *perftestSession) runSize(ctx context.Context, last bool) error {
	s := x.end.Spec
	if err := x.end.begin(x.peerAddress(), x.rawWords()); err != nil {
		return err
	}
	if endless := s.Duration == 0 && s.Iterations == 0; spec.Consumes(s) || s.Bidirectional && !endless {
		if err := x.barrier(ctx); err != nil {
			return err
		}
	}
	err := x.measure(ctx)
	row := x.row()
	if errors.Is(err, errStopped) && x.oneWay() && !s.Reversed {
		// The server is waiting for the figures however early they come.
		ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), stockSlack)
		defer cancel()
		if x.swapFigures(ending, &row, true) == nil {
			_ = x.finish(ending)
		}
	}
	if err != nil {
		return err
	}
	if err := x.swapFigures(ctx, &row, last); err != nil {
		return err
	}
	if x.Measured != nil {
		x.Measured(row)
	}
	return nil
}

func (x *perftestSession) measure(ctx context.Context) error {
	watching, stop := context.WithCancel(context.Background())
	defer stop()
	return x.end.measure(ctx, x.run, x.channel.Watch(watching))
}

func (x *perftestSession) rawWords() int {
	switch s := x.end.Spec; {
	case !x.Raw:
	case spec.IsLatency(s):
		return min(s.Iterations, mostRawWords)
	case s.Iterations <= longestPeakRun:
		// Each turn that is kept posts or completes a message.
		return min(2*s.Iterations*spec.Connections(s)*loop.TurnWords, mostRawWords)
	}
	return 0
}

// swapFigures takes the steps that follow a size's traffic.
func (x *perftestSession) swapFigures(ctx context.Context, row *PerftestRow, last bool) error {
	s := x.end.Spec
	var steps []func(context.Context) error
	report := func(ctx context.Context) error { return x.swapReports(ctx, row) }
	switch {
	case spec.IsLatency(s):
	case x.oneWay() && last:
		steps = append(steps, x.barrier, report)
	case x.oneWay():
	default:
		if x.AllSizes {
			steps = append(steps, x.barrier)
		}
		if s.Bidirectional && (!spec.Consumes(s) || s.Duration == 0) {
			steps = append(steps, report)
		}
		if spec.Verb(s) == spec.Send {
			slices.Reverse(steps)
		}
	}
	return x.steps(ctx, steps...)
}

func (x *perftestSession) swapReports(ctx context.Context, row *PerftestRow) error {
	s := x.end.Spec
	theirs, err := x.channel.Reports(ctx, row.Sent)
	var ports [2]perftest.PortReport
	if err == nil && x.PerPort {
		ports, err = x.channel.PortReports(ctx, row.Ports)
	}
	if err != nil || !s.Reversed && !s.Bidirectional {
		return err
	}
	// A server that only lends its memory serves any size that fits.
	if x.oneWay() && theirs.Size > 0 && theirs.Size <= uint64(s.Size) {
		s.Size = int(theirs.Size)
		x.run.result.Spec.Size = s.Size
	}
	if err := theirs.Check(s.Size); err != nil {
		return err
	}
	if row.Received = theirs; !spec.Consumes(s) {
		for i, port := range ports {
			row.Ports[i].Average, row.Ports[i].Rate = row.Ports[i].Average+port.Average, row.Ports[i].Rate+port.Rate
		}
		x.run.result.addReported(theirs)
		row.Result = x.run.result
	}
	return nil
}

// addReported adds the direction that only the peer could measure.
func (r *Result) addReported(theirs PerftestReport) {
	rate := rateOf(r.Spec, theirs.Rate*1e6)
	if r.Messages > 0 {
		r.Flows = []Flow{{Messages: r.Messages, Rate: r.Rate}, {FromPeer: true, Messages: theirs.Messages, Rate: rate}}
	} else if rate.MessagesPerSecond > 0 {
		r.Seconds = float64(theirs.Messages) / rate.MessagesPerSecond
	}
	r.Messages += theirs.Messages
	r.Bytes, r.Rate = r.Messages*uint64(r.Spec.Size), rateOf(r.Spec, r.MessagesPerSecond+rate.MessagesPerSecond)
	r.note("The figures of what the peer sent are its own, so the live rate left them out.")
}

func (x *perftestSession) row() PerftestRow {
	s, row := x.end.Spec, PerftestRow{Result: x.run.result}
	if spec.IsLatency(s) {
		row.RoundTrips = slices.Concat(x.end.Raw()...)
		return row
	}
	unit := 8.0 * (1 << 20)
	if x.Gigabits {
		unit = 1e9
	}
	parts := row.Result.Flows
	if parts == nil {
		parts = []Flow{{FromPeer: s.Reversed, Messages: row.Result.Messages, Rate: row.Result.Rate}}
	}
	for _, part := range parts {
		report, port := &row.Sent, &row.Ports[0]
		if part.FromPeer {
			report = &row.Received
		}
		if part.Second {
			port = &row.Ports[1]
		}
		average, rate := part.BitsPerSecond/unit, part.MessagesPerSecond/1e6
		report.Size, report.Messages = uint64(s.Size), report.Messages+part.Messages
		report.Average, report.Rate = report.Average+average, report.Rate+rate
		port.Average, port.Rate = port.Average+average, port.Rate+rate
	}
	for _, turns := range x.end.Raw() {
		row.Sent.Peak += rateOf(s, loop.Peak(turns)).BitsPerSecond / unit
	}
	if row.Sent.Peak > 0 {
		row.Sent.Peak = max(row.Sent.Peak, row.Sent.Average)
	}
	return row
}
