package mesh

import (
	"context"
	"fmt"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/run"
	"github.com/bandscope/bandscope/internal/lists"
)

// Limits fit a mesh into a time. One that is zero does not hold.
type Limits struct {
	// Pattern is when all-pairs or cables is to have ended on every rail. Each host is tested on each rail even so.
	Pattern time.Time
	// Retests is when those end. The outliers that are left then stay unconfirmed.
	Retests time.Time
	// Test is how long one test may take, its set-up included.
	Test time.Duration
}

// TestWithin fails a test that takes longer than a limit, unless that is zero.
func TestWithin(ctx context.Context, limit time.Duration, s model.Spec, pair run.Pair) model.Result {
	if limit > 0 {
		var cancel func()
		late := &run.Cutoff{Status: model.Failed, Reason: fmt.Sprintf("the test did not end within %v", limit.Round(time.Second))}
		ctx, cancel = context.WithTimeoutCause(ctx, limit, late)
		defer cancel()
	}
	return run.Start(ctx, s, pair).Wait()
}

// shareOf is the end of the first of some equal parts of the time from now to an end.
func shareOf(end time.Time, parts int) time.Time {
	if end.IsZero() {
		return end
	}
	return time.Now().Add(time.Until(end) / time.Duration(parts))
}

// hasRoom holds if some more steps would end in time, at the pace of those that are done. The first always have room.
func hasRoom(began time.Time, done, more int, until time.Time) bool {
	if until.IsZero() || done == 0 {
		return true
	}
	return time.Since(began)*time.Duration(more)/time.Duration(done) <= time.Until(until)
}

// omitRounds counts the links of the steps from one on.
func (r *Run) omitRounds(rail *Rail, first int) {
	m, omitted := &r.found, 0
	for step := first; step < r.Pattern.Steps(len(r.Hosts)); step++ {
		omitted += lists.Count(m.step(step), func(l Link) bool { return m.canRun(rail, l) })
	}
	r.change(func(*Map) { rail.Omitted = omitted })
}

// omitCables leaves the coverage of only the tests that ran.
func (r *Run) omitCables(rail *Rail, ran []Link, planned int) {
	coverage := rail.routes.coverageOf(lists.Set(lists.FlatMap(ran, rail.routes.exits)))
	coverage.Tests = len(ran)
	r.change(func(*Map) { rail.Wiring.Coverage, rail.Omitted = &coverage, planned-len(ran) })
}

func (r *Run) confirmUntil(ctx context.Context, rail *Rail, until time.Time) {
	if !until.IsZero() {
		var cancel func()
		ctx, cancel = context.WithDeadline(ctx, until)
		defer cancel()
	}
	r.confirm(ctx, rail)
}

// Tested counts the links that have been, on all rails.
func (m *Map) Tested() int { return m.count(outcome.tested).Count }
