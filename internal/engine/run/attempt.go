package run

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/peer/external"
	"github.com/bandscope/bandscope/internal/engine/resolve"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/lists"
)

// An attempt drives two endpoints through one test, wherever they are. It has a goroutine to itself.
type attempt struct {
	run  *Run
	pair Pair
	// request comes with the paths to keep away from.
	request resolve.Request
	// Resolution is nil until the ends are described. Its Setup is the result's.
	*resolve.Resolution

	ends [2]endpoint.Endpoint
	// tool is the target, if that is another tool.
	tool external.Peer
	// unreached means that the path carried nothing.
	unreached bool
	// stalls are the cards that have stopped moving while others went on.
	stalls []endpoint.Failure
}

func (a *attempt) perform(ctx context.Context) (err error) {
	result := &a.run.result
	a.request.Spec = result.Spec
	if a.ends, a.request.Route, err = a.pair.ends(ctx, result.Spec, result.ID); err != nil {
		return stoppedOr(ctx, err)
	}
	a.tool, _ = a.ends[endpoint.Target].(external.Peer)
	defer func() { a.close(err) }()
	if err := a.prepare(ctx); err != nil {
		return stoppedOr(ctx, a.suggestTCP(err))
	}
	stages := a.stages()
	if stages == nil {
		return a.measure(ctx)
	}
	for _, stage := range stages {
		if err := a.measureStage(ctx, stage); err != nil {
			return err
		}
	}
	return nil
}

// stages is nil for a test of one size between bandscope's own ends.
func (a *attempt) stages() []endpoint.Stage {
	if a.tool != nil {
		return a.tool.Stages()
	}
	if a.Spec.SizeSet == "" {
		return nil
	}
	return lists.Map(spec.Sizes(&a.Spec, a.Spec.Size), func(size int) endpoint.Stage {
		at := spec.AtSize(a.request.Spec, size)
		return endpoint.Stage{Size: at.Size, Iterations: at.Iterations, CQMod: at.CQMod}
	})
}

func (a *attempt) measureStage(ctx context.Context, stage endpoint.Stage) error {
	a.Spec.Size, a.Spec.CQMod = stage.Size, stage.CQMod
	a.Spec.Iterations = stage.Iterations
	err := stoppedOr(ctx, a.both(ctx, func(ctx context.Context, side int) error { return a.ends[side].Next(ctx, stage) }))
	if err == nil {
		err = a.measure(ctx)
	}
	switch result := &a.run.result; {
	case a.Spec.SizeSet == "" || errors.Is(err, endpoint.ErrStopped):
	case err != nil:
		return fmt.Errorf("at %s: %w", spec.FormatSize(stage.Size), err)
	default:
		result.Sizes = append(result.Sizes, model.SizeFigures{Size: stage.Size, Figures: result.Figures})
	}
	return err
}

// both calls the two ends at once, and the first failure interrupts the other call. Another tool
// takes each step once this host has, as its protocol expects.
func (a *attempt) both(ctx context.Context, call func(ctx context.Context, side int) error) error {
	if a.tool != nil {
		if err := call(ctx, endpoint.Initiator); err != nil {
			return err
		}
		return call(ctx, endpoint.Target)
	}
	calls, ctx := errgroup.WithContext(ctx)
	for side := range a.ends {
		calls.Go(func() error { return call(ctx, side) })
	}
	return calls.Wait()
}

const releaseTimeout = 500 * time.Millisecond

// close does not let a failure's message wait for a device that is slow to let go: Soft-RoCE takes
// most of a minute while its packets are stuck behind a dead link.
func (a *attempt) close(err error) {
	var cause string
	var deadline <-chan time.Time
	if err != nil && !errors.Is(err, endpoint.ErrStopped) {
		cause, deadline = err.Error(), time.After(releaseTimeout)
	}
	closed := make(chan struct{}, len(a.ends))
	for _, end := range a.ends {
		go func() {
			end.Close(cause)
			closed <- struct{}{}
		}()
	}
	for range a.ends {
		select {
		case <-closed:
		case <-deadline:
			return
		}
	}
}

func stoppedOr(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return endpoint.ErrStopped
	}
	return err
}

// suggestTCP adds the command that works without a device. The transport is never swapped unasked.
func (a *attempt) suggestTCP(err error) error {
	if !errors.Is(err, resolve.ErrNoDevice) || a.tool != nil {
		return err
	}
	test := "send_bw"
	if spec.IsLatency(&a.request.Spec) {
		test = "send_lat"
	}
	return fmt.Errorf("%w; `bandscope doctor` says more; to measure TCP instead: bandscope run %s -c tcp",
		err, strings.TrimSpace(test+" "+a.pair.Peer))
}
