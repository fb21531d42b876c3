package perftest

import (
	"context"
	"errors"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/meter"
	"github.com/bandscope/bandscope/internal/engine/peer/external"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/engine/wait"
)

const (
	// perftest gives no peak for longer runs.
	longestPeakRun = 20_000
	mostRawWords   = 1 << 24
)

// Stages implements external.Peer.
func (x *Peer) Stages() (stages []endpoint.Stage) {
	s := x.own.Spec
	if !x.AllSizes || x.Connectionless || x.lendsMemory() {
		x.sizes = []int{s.Size} // The largest.
	}
	if !x.Connectionless {
		x.channel.Timeout += x.peerDelay()
	}
	for _, size := range x.sizes {
		stages = append(stages, endpoint.Stage{Size: size, Iterations: s.Iterations, CQMod: s.CQMod, Peer: new(x.peerAddress()), Raw: x.rawWords()})
	}
	return stages
}

// lendsMemory holds at an end that only offers its memory, and so hears of nothing until the last size is over.
func (x *Peer) lendsMemory() bool { return len(x.own.Traits.Senders(&x.own.Spec)) == 0 }

// Next implements endpoint.Endpoint.
func (x *Peer) Next(ctx context.Context, _ endpoint.Stage) (err error) {
	s := x.own.Spec
	switch endless := s.Duration == 0 && s.Iterations == 0; {
	case x.Connectionless:
	case x.lendsMemory():
		err = x.channel.Prompt(x.ownKeys[0])
	case spec.Consumes(&s), s.Bidirectional && !endless:
		err = x.barrier(ctx)
	}
	x.progress = external.NewProgress(s, x.Knobs)
	return err
}

// Ended implements external.Peer.
func (x *Peer) Ended(own endpoint.Report) (bool, error) {
	if !x.Connectionless {
		x.progress.Hear(x.channel.Peek())
	}
	return x.progress.Ended(own)
}

// Settle implements external.Peer. After the last size it takes the program's closing steps.
func (x *Peer) Settle(ctx context.Context, result *model.Result, own endpoint.Report, ending error) error {
	row := x.row(*result, own.Raw)
	last := result.Spec.Size == x.sizes[len(x.sizes)-1]
	switch {
	case x.Connectionless:
	case ending == nil:
		ending = x.swapFigures(ctx, &row, last)
	case errors.Is(ending, endpoint.ErrStopped) && x.oneWay() && !result.Spec.Reversed:
		// The server is waiting for the figures however early they come.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), external.Slack)
		defer cancel()
		if x.swapFigures(ctx, &row, true) == nil {
			_ = x.takeLeave(ctx)
		}
	}
	*result = row.Result
	if ending == nil && x.Measured != nil {
		x.Measured(row)
	}
	if ending != nil || !last || x.Connectionless {
		return ending
	}
	err := x.takeLeave(ctx)
	wait.AtMost(x.Linger, ctx.Done())
	return err
}

func (x *Peer) takeLeave(ctx context.Context) error {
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
func (x *Peer) peerDelay() time.Duration {
	s := x.own.Spec
	if s.Duration != 0 || s.Iterations > longestPeakRun {
		return s.Duration + s.StallTimeout
	}
	messages := float64(s.Iterations * spec.Connections(&s))
	return time.Duration(min(messages*messages*20, float64(time.Hour)))
}

// oneWay is a bandwidth test that only one end can see.
func (x *Peer) oneWay() bool {
	s := x.own.Spec
	return !spec.IsLatency(&s) && !spec.Consumes(&s) && !s.Bidirectional
}

func (x *Peer) rawWords() int {
	switch s := x.own.Spec; {
	case !x.Raw:
	case spec.IsLatency(&s):
		return min(s.Iterations, mostRawWords)
	case s.Iterations <= longestPeakRun:
		// Each turn that is kept posts or completes a message.
		return min(2*s.Iterations*spec.Connections(&s)*meter.TurnWords, mostRawWords)
	}
	return 0
}
