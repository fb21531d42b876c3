package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/bandscope/bandscope/engine/internal/endpoint"
	"github.com/bandscope/bandscope/engine/internal/spec"
)

// What has not come after this long without any arrival is lost.
const lossPatience = 200 * time.Millisecond

// reports are the two ends' reports at one moment.
type reports [2]endpoint.Report

func (t *trial) reports() reports {
	return reports{t.ends[initiator].Report(), t.ends[target].Report()}
}

func (r reports) failure() *endpoint.Failure {
	return endpoint.Cause(r[initiator].Failure, r[target].Failure)
}

// watch samples the run until it ends by itself, is stopped, stalls or fails.
func (t *trial) watch(ctx context.Context, samples chan<- Sample, probe *probe) error {
	s := t.setup.Spec
	sampler := newSampler(*t.setup, t.paths, probe)
	sampler.offer(samples, t.reports())
	for ticks, watchdog := time.Tick(s.Interval), time.Tick(endpoint.LookGap(s)); ; {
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
		if err := probe.follow(); err != nil {
			return err
		}
		if sampler.finished(current) {
			return nil
		}
		if sampler.observe(current) >= s.StallTimeout {
			return &endpoint.Failure{Kind: endpoint.Consequence, Undelivered: true, Message: fmt.Sprintf(
				"stalled: both ends are alive, but no message completed for %s", s.StallTimeout)}
		}
		if due {
			sampler.offer(samples, current)
		}
	}
}

// fellBehind goes by the senders' own clocks. A lost ping's wait is no part of the pace.
func (e evidence) fellBehind() bool {
	const fewest, share = 20, 0.9
	return slices.ContainsFunc(flows(e.Spec), func(f flow) bool {
		driven := combine(f.drivers(e.final))
		rate := rateOver(e.Spec, driven.Count, span(driven, driven.Count)).MessagesPerSecond
		return driven.Count > fewest && driven.Lost == 0 && rate < share*spec.MessageRate(e.Spec)/float64(spec.Rails(e.Spec))
	})
}

// caveats are the notes that a finished run's figures call for.
func (e evidence) caveats() (notes []string) {
	s, figures := e.Spec, e.Figures
	if figures.Messages > 0 && figures.Seconds == 0 {
		notes = append(notes, "A receiver's clock starts at the first arrival and none came later, so there is no rate; send more messages.")
	}
	if e.fellBehind() {
		notes = append(notes, "The test could not keep up with --rate, so its times include the growing wait to be sent.")
	}
	if s.Duration != 0 && figures.Seconds > 1.5*s.Duration.Seconds()+0.5 {
		notes = append(notes, "The run outlasted --duration, since it starts and ends at a completion and those were "+
			"far apart; lower --size or --cq-mod for a shorter one.")
	}
	return notes
}

// finish winds both ends down, and returns what they found and the best explanation of the ending.
func (t *trial) finish(ctx context.Context, ending error) (evidence, error) {
	var final reports
	var failures [2]*endpoint.Failure
	step := func(call func(side int) (endpoint.Report, error)) {
		_ = t.both(ctx, func(_ context.Context, side int) error {
			report, err := call(side)
			final[side], failures[side] = report, endpoint.Cause(failures[side], endpoint.AsFailure(err))
			return nil
		})
	}
	if final = t.reports(); ending != nil {
		step(func(side int) (endpoint.Report, error) { return t.ends[side].Halt(ctx) })
	}
	halted := final
	step(func(side int) (endpoint.Report, error) {
		return t.ends[side].Stop(ctx, expectation(t.setup.Spec, halted[1-side], ending))
	})
	failure := endpoint.Cause(final.failure(), endpoint.Cause(failures[initiator], failures[target]))
	if ending != nil && !errors.Is(ending, errStopped) {
		failure = endpoint.Cause(endpoint.AsFailure(ending), failure)
	}
	s := t.setup.Spec
	figures := measure(s, final, failure == nil && (ending == nil || spec.Lossy(s)))
	t.setup.Local.Usage = costed(final[initiator].Usage, figures)
	if !t.oneProcess {
		t.setup.Peer.Usage = costed(final[target].Usage, figures)
	}
	if failure == nil && ending == nil && figures.Messages == 0 {
		failure = &endpoint.Failure{Undelivered: true, Message: fmt.Sprintf("none of the %d messages arrived", figures.Sent)}
	}
	found := evidence{*t.setup, t.paths, final, figures}
	if failure != nil {
		return found, found.explain(*failure)
	}
	for _, caveat := range found.caveats() {
		t.setup.note(caveat)
	}
	return found, ending
}

func costed(usage Usage, figures Figures) Usage {
	if figures.BitsPerSecond > 0 {
		usage.SecondsPerGB = (usage.User + usage.System) / (figures.BitsPerSecond / 8e9)
	}
	return usage
}

// expectation is what an end should wait for, given what the other has sent.
func expectation(s Spec, sender endpoint.Report, ending error) (expect endpoint.Expectation) {
	switch {
	case !spec.CountsAtReceiver(s):
		return expect
	case spec.Lossy(s) && (ending == nil || errors.Is(ending, errStopped)):
		expect.Patience = lossPatience
	case ending == nil:
		expect.Patience = s.StallTimeout
	}
	for _, worker := range sender.Workers {
		if worker.Job == endpoint.Stream {
			expect.Messages = append(expect.Messages, worker.Count+worker.Tail)
		}
	}
	return expect
}
