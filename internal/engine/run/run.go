// Package run is the one driver: it takes any two endpoints through a test, and makes samples and a
// result of their reports.
package run

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/analysis"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/peer/external"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/engine/wait"
)

// mostSamples may wait for a slow reader.
const mostSamples = 16

// Run is a test in progress. Its methods may be called from any goroutine.
type Run struct {
	stop    func()
	samples chan model.Sample
	failing chan string
	ended   chan struct{}
	// result belongs to the run's goroutine until ended is closed.
	result model.Result
}

// Cutoff is a cause for the end of a run's context. It says that the run was not meant to end
// there. The run then has the Status, and the Reason as its Error. A run without an end of its own
// cannot be cut short.
type Cutoff struct {
	Status model.Status
	Reason string
}

func (c *Cutoff) Error() string { return c.Reason }

// Start begins a test and returns at once. Any failure, even to set up, is in the Result. The end
// of ctx stops the run.
func Start(ctx context.Context, s model.Spec, pair Pair) *Run {
	return spawn(ctx, s, func(ctx context.Context, r *Run) error {
		if err := spec.Validate(s); err != nil {
			return endpoint.Refusal("", "%v", err)
		}
		if s.Cards != "" {
			return r.loadCards(ctx, pair)
		}
		return r.tryPaths(ctx, pair)
	})
}

// StartAgainst is Start between this host and another tool that has options of its own.
func StartAgainst(ctx context.Context, s model.Spec, peer external.Peer) *Run {
	return spawn(ctx, s, func(ctx context.Context, r *Run) error { return r.tryPaths(ctx, Pair{tool: peer}) })
}

// spawn gives perform a run to fill in, and concludes it.
func spawn(ctx context.Context, s model.Spec, perform func(context.Context, *Run) error) *Run {
	ctx, stop := context.WithCancel(ctx)
	now := time.Now()
	id := now.UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:6])
	r := &Run{
		stop: stop, samples: make(chan model.Sample, mostSamples), failing: make(chan string, 1), ended: make(chan struct{}),
		result: model.Result{Schema: 1, ID: id, Started: now, Setup: model.Setup{Spec: s}},
	}
	go func() {
		defer close(r.samples)
		defer close(r.ended)
		defer stop()
		r.conclude(ctx, perform(ctx, r))
	}()
	return r
}

// Samples gives the run's state at each interval, and is closed once the run has released
// everything. Nobody has to read it: a slow reader gets fewer samples, which span more time.
func (r *Run) Samples() <-chan model.Sample { return r.samples }

// Failing says that the peer or the link is lost, if the result is slow to follow: a device behind a dead
// link can take seconds to wind down. The result may yet name a deeper cause. The channel is never closed.
func (r *Run) Failing() <-chan string { return r.failing }

const slowWindDown = 250 * time.Millisecond

// foretell has Failing give such an ending, unless the run is over soon.
func (r *Run) foretell(ending error) {
	failure := endpoint.AsFailure(ending)
	if failure == nil || failure.Kind != endpoint.PeerLost && failure.Kind != endpoint.LinkLost {
		return
	}
	go func(message string) {
		if !wait.AtMost(slowWindDown, r.ended) {
			select {
			case r.failing <- message:
			default: // An earlier one has not been read.
			}
		}
	}(failure.Message)
}

// Stop asks the run to end, and returns at once.
func (r *Run) Stop() { r.stop() }

// Wait returns the result once the run has ended.
func (r *Run) Wait() model.Result {
	<-r.ended
	return r.result
}

func (r *Run) conclude(ctx context.Context, err error) {
	switch failure := endpoint.AsFailure(err); {
	case err == nil:
		r.result.Status = model.Completed
	case errors.Is(err, endpoint.ErrStopped):
		r.result.Status = model.Stopped
		if cutoff, found := errors.AsType[*Cutoff](context.Cause(ctx)); found && analysis.HasEnd(&r.result.Spec) {
			r.result.Status, r.result.Error = cutoff.Status, cutoff.Reason
		}
	case failure.Kind == endpoint.Unsupported:
		r.result.Status = model.Unsupported
		r.result.Error, r.result.Refused = failure.Message, failure.Option
	default:
		r.result.Status = model.Failed
		r.result.Error, r.result.Undelivered = failure.Message, failure.Undelivered
	}
	analysis.Judge(&r.result)
}

// mostPaths bounds the wait on a host of many rails that are all cut off.
const mostPaths = 3

// tryPaths goes on to the next pair of ports when the first bytes fail on a pair that nobody chose.
// If none works, the result is the first pair's.
func (r *Run) tryPaths(ctx context.Context, pair Pair) error {
	fresh := r.result
	a := &attempt{run: r, pair: pair}
	firstErr := a.perform(ctx)
	first := r.result
	// A gate would pass on the strength of another rail.
	free := pair.Group == "" && !pair.KeepPorts && !fresh.Spec.HasThreshold()
	for free && a.unreached && ctx.Err() == nil && len(first.Sizes) == 0 && len(a.Paths) == 1 && !a.Loopback {
		next := a.request
		next.Failed = append(slices.Clone(next.Failed), a.Paths[0])
		if len(next.Failed) >= mostPaths || !next.HasAnother() {
			break
		}
		r.result = fresh
		a = &attempt{run: r, pair: pair, request: next}
		err := a.perform(ctx)
		if err == nil || errors.Is(err, endpoint.ErrStopped) || !a.unreached && r.result.Messages > 0 {
			return err
		}
		if a.Resolution != nil && a.Paths != nil {
			first.AddNote(fmt.Sprintf("The test also failed from %s.", a.Paths[0]))
		}
	}
	r.result = first
	return firstErr
}
