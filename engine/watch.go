package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/bandscope/bandscope/engine/internal/endpoint"
	"github.com/bandscope/bandscope/engine/internal/spec"
)

const (
	watchdogEvery = 100 * time.Millisecond
	// Any link carries less than this within a stall timeout.
	largeBatch = 1 << 20
)

// reports are the two ends' reports at one moment.
type reports [2]endpoint.Report

func (t *trial) reports() reports {
	return reports{t.ends[initiator].Report(), t.ends[target].Report()}
}

func (r reports) failure() *endpoint.Failure {
	return endpoint.Cause(r[initiator].Failure, r[target].Failure)
}

// watch samples the run until it ends by itself, is stopped, stalls or fails.
func (t *trial) watch(ctx context.Context, samples chan<- Sample) error {
	s := t.setup.Spec
	sampler := newSampler(*t.setup)
	sampler.offer(samples, t.reports())
	for ticks, watchdog := time.Tick(s.Interval), time.Tick(watchdogEvery); ; {
		due := false
		select {
		case <-ctx.Done():
			return errStopped
		case <-ticks:
			due = true
		case <-watchdog:
		case <-t.ends[initiator].Changed():
		case <-t.ends[target].Changed():
		}
		current := t.reports()
		if failure := current.failure(); failure != nil {
			return failure
		}
		if sampler.finished(current) {
			return nil
		}
		if sampler.observe(current) >= s.StallTimeout {
			return stallError(*t.setup, sampler.moved())
		}
		if due {
			sampler.offer(samples, current)
		}
	}
}

func stallError(setup Setup, moved bool) error {
	s := setup.Spec
	advice := "the path may have failed"
	if !moved && !spec.OnSockets(s) {
		advice = "none ever did, so check that the path carries the MTU (try --mtu 1024)"
		if setup.Local.GID != "" {
			advice += ", the GIDs, and on RoCE that UDP port 4791 is open"
		}
	}
	if batch := s.Size * max(1, s.CQMod); batch >= largeBatch {
		advice += fmt.Sprintf("; or, if the link needs that long for the %s behind each completion, "+
			"lower --size or --cq-mod, or raise --stall-timeout", spec.FormatSize(batch))
	}
	return &endpoint.Failure{Kind: endpoint.Consequence, Message: fmt.Sprintf(
		"stalled: both ends are alive, but no message completed for %s; %s", s.StallTimeout, advice)}
}

// caveats are the notes that a finished run's figures call for.
func caveats(s Spec, figures Figures) (notes []string) {
	if figures.Messages > 0 && figures.Seconds == 0 {
		notes = append(notes, "A receiver's clock starts at the first arrival and none came later, so there is no rate; send more messages.")
	}
	if s.Duration != 0 && figures.Seconds > 1.5*s.Duration.Seconds()+0.5 {
		notes = append(notes, "The run outlasted --duration, since it starts and ends at a completion and those were "+
			"far apart; lower --size or --cq-mod for a shorter one.")
	}
	return notes
}

// finish winds both ends down, and returns the figures and the best explanation of the ending.
func (t *trial) finish(ctx context.Context, ending error) (Figures, error) {
	var final reports
	var failures [2]*endpoint.Failure
	step := func(call func(side int) (endpoint.Report, error)) {
		_ = t.both(ctx, func(_ context.Context, side int) error {
			report, err := call(side)
			final[side], failures[side] = report, endpoint.Cause(failures[side], endpoint.AsFailure(err))
			return nil
		})
	}
	step(func(side int) (endpoint.Report, error) { return t.ends[side].Halt(ctx) })
	halted := final
	step(func(side int) (endpoint.Report, error) {
		return t.ends[side].Stop(ctx, expectation(t.setup.Spec, halted[1-side], ending))
	})
	failure := endpoint.Cause(final.failure(), endpoint.Cause(failures[initiator], failures[target]))
	if ending != nil && !errors.Is(ending, errStopped) {
		failure = endpoint.Cause(endpoint.AsFailure(ending), failure)
	}
	settled := failure == nil && ending == nil
	figures := measure(t.setup.Spec, final, settled)
	if failure != nil {
		return figures, failure
	}
	t.setup.Notes = append(t.setup.Notes, caveats(t.setup.Spec, figures)...)
	return figures, ending
}

// expectation is what an end should wait for, given what the other has sent.
func expectation(s Spec, sender endpoint.Report, ending error) (expect endpoint.Expectation) {
	if ending != nil || !spec.CountsAtReceiver(s) {
		return expect
	}
	expect.Patience = s.StallTimeout
	for _, worker := range sender.Workers {
		if worker.Job == endpoint.Stream {
			expect.Messages = append(expect.Messages, worker.Count+worker.Tail)
		}
	}
	return expect
}
