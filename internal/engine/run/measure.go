package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/bandscope/bandscope/internal/engine/analysis"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/spec"
)

const (
	// What has not come after this long without any arrival is lost.
	lossTimeout = 200 * time.Millisecond
	// Another tool signals nothing, so the end of its traffic is looked for this often.
	toolPollInterval = 2 * time.Millisecond
)

// measure takes connected ends from Start to Stop, and fills in the result.
func (a *attempt) measure(ctx context.Context) error {
	result := &a.run.result
	probe := newProbe(result, a.pair)
	probe.measureIdle(ctx, result)
	if probe != nil && ctx.Err() != nil {
		return endpoint.ErrStopped
	}
	route := a.traceRoute(ctx)
	if err := a.start(ctx); err != nil {
		route.finish()
		return stoppedOr(ctx, err)
	}
	probe.start(ctx)
	route.start(ctx)
	ending := a.watch(ctx, probe, route)
	a.run.foretell(ending)
	probe.finish()
	a.TakeRoute(route.finish())
	final, failure := a.stop(context.WithoutCancel(ctx), ending)
	ending = a.record(final, ending, failure)
	probe.addTo(result)
	if a.tool != nil {
		return stoppedOr(ctx, a.tool.Settle(ctx, result, final[endpoint.Initiator], ending))
	}
	return ending
}

func (a *attempt) start(ctx context.Context) error {
	if a.Spec.Bidirectional {
		return a.both(ctx, func(ctx context.Context, side int) error { return a.ends[side].Start(ctx) })
	}
	// An end that only answers starts first, so that its clock covers all of the traffic.
	first := endpoint.Target
	if a.Spec.Reversed {
		first = endpoint.Initiator
	}
	if err := a.ends[first].Start(ctx); err != nil {
		return err
	}
	return a.ends[1-first].Start(ctx)
}

func (a *attempt) reports() analysis.Reports {
	return a.withStalls(analysis.Reports{a.ends[endpoint.Initiator].Report(), a.ends[endpoint.Target].Report()})
}

// withStalls adds what only the driver can tell.
func (a *attempt) withStalls(r analysis.Reports) analysis.Reports {
	r[endpoint.Initiator].CardFailures = slices.Concat(r[endpoint.Initiator].CardFailures, a.stalls)
	return r
}

// watch samples the run until it ends by itself, is stopped, stalls or fails.
func (a *attempt) watch(ctx context.Context, probe *probe, route *tracer) error {
	sampler := analysis.NewSampler(a.Resolution)
	// A reader that is behind loses no time, since the next sample covers this one's.
	offer := func(current analysis.Reports) {
		if samples := a.run.samples; len(samples) < cap(samples) {
			a.TakeRoute(route.recent())
			samples <- sampler.Sample(current, probe.figures())
		}
	}
	offer(a.reports())
	pollInterval := endpoint.PollInterval(&a.Spec)
	if a.tool != nil {
		pollInterval = toolPollInterval
	}
	for ticks, polls := time.Tick(a.Spec.Interval), time.Tick(pollInterval); ; {
		due := false
		select {
		case <-ctx.Done():
			return endpoint.ErrStopped
		case <-ticks:
			due = true
		case <-polls:
		case <-a.ends[endpoint.Initiator].Changed():
		case <-a.ends[endpoint.Target].Changed():
		}
		current := a.reports()
		if ended, err := a.ended(sampler, current, probe); ended {
			return err
		}
		if due {
			offer(current)
		}
	}
}

// ended reports whether the traffic is over, and why if it did not end by itself.
func (a *attempt) ended(sampler *analysis.Sampler, current analysis.Reports, probe *probe) (bool, error) {
	if a.tool != nil {
		sampler.Observe(current)
		return a.tool.Ended(current[endpoint.Initiator])
	}
	if err := cmp.Or(current.Failure().Err(), probe.follow()); err != nil || sampler.Finished(current) {
		return true, err
	}
	for rail, still := range sampler.Observe(current) {
		if still < a.Spec.StallTimeout {
			continue
		}
		stall := endpoint.Failure{Kind: endpoint.Consequence, Undelivered: true, Message: fmt.Sprintf(
			"stalled: both ends are alive, but no message completed for %s", a.Spec.StallTimeout)}
		if a.Spec.Cards == "" {
			return true, &stall
		}
		stall.Rail = &rail
		a.stalls = append(a.stalls, stall)
	}
	return false, nil
}

// stop winds both ends down, and returns their last reports and the failure that best explains the ending.
func (a *attempt) stop(ctx context.Context, ending error) (analysis.Reports, *endpoint.Failure) {
	final := a.reports()
	var failures [2]*endpoint.Failure
	step := func(call func(side int) (endpoint.Report, error)) {
		_ = a.both(ctx, func(_ context.Context, side int) error {
			report, err := call(side)
			final[side], failures[side] = report, endpoint.Cause(failures[side], endpoint.AsFailure(err))
			return nil
		})
	}
	// A card that has failed at one end may still be sending at the other.
	failed := final.CardFailures()
	if ending != nil || a.tool != nil || len(failed) > 0 {
		step(func(side int) (endpoint.Report, error) { return a.ends[side].Halt(ctx) })
	}
	halted := final
	step(func(side int) (endpoint.Report, error) {
		return a.ends[side].Stop(ctx, a.expectation(halted[1-side], ending, failed))
	})
	final = a.withStalls(final)
	failure := endpoint.Cause(final.Failure(), endpoint.Cause(failures[endpoint.Initiator], failures[endpoint.Target]))
	switch {
	case ending != nil && !errors.Is(ending, endpoint.ErrStopped):
		return final, endpoint.Cause(endpoint.AsFailure(ending), failure)
	case a.tool != nil:
		return final, nil // A tool that is done may take its queue pairs away at any moment.
	}
	return final, failure
}

// expectation is what an end should wait for, given what the other has sent.
func (a *attempt) expectation(sender endpoint.Report, ending error, failed map[int]*endpoint.Failure) (expect endpoint.Expectation) {
	s := &a.Spec
	switch {
	case !a.Traits.CountsAtReceiver(s):
		return expect
	case spec.Lossy(s) && (ending == nil || errors.Is(ending, endpoint.ErrStopped)):
		expect.Timeout = lossTimeout
	case ending == nil:
		expect.Timeout = s.StallTimeout
	}
	for _, worker := range sender.Workers {
		if worker.Job == endpoint.Stream && failed[worker.Lane/max(1, s.Threads)] != nil {
			expect.Messages = append(expect.Messages, 0)
		} else if worker.Job == endpoint.Stream {
			expect.Messages = append(expect.Messages, worker.Count+worker.Tail)
		}
	}
	return expect
}

// record puts the figures and what they show in the result, and returns how the stage has ended.
func (a *attempt) record(final analysis.Reports, ending error, failure *endpoint.Failure) error {
	found := analysis.Examine(a.Resolution, final, failure == nil && (ending == nil || spec.Lossy(&a.Spec)))
	a.run.result.Figures = found.Figures
	a.Local.Usage = found.Usage(endpoint.Initiator)
	// The processor time of two ends in one process cannot be told apart.
	if a.request.OwnEnds < len(a.ends) {
		a.Peer.Usage = found.Usage(endpoint.Target)
	}
	switch {
	case a.tool != nil && failure != nil:
		return failure // Nothing is known of its ports that could explain it.
	case a.tool == nil && failure == nil && ending == nil && found.Messages == 0 && found.Cards == nil:
		failure = &endpoint.Failure{Undelivered: true, Message: fmt.Sprintf("none of the %d messages arrived", found.Sent)}
	}
	if failure != nil {
		a.unreached = failure.Undelivered && !found.EverMoved()
		return found.Explain(*failure)
	}
	found.MarkStarved(a.Setup)
	for _, caveat := range found.Caveats() {
		a.AddNote(caveat)
	}
	a.run.result.Limit = found.Limit()
	return cmp.Or(analysis.CardsFailure(found.Cards), ending)
}
