// Package external has what the endpoints of other tools share. Such an endpoint is always a run's target.
package external

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/resolve"
	"github.com/bandscope/bandscope/internal/engine/spec"
)

// Peer is an endpoint with the External trait. Its protocol carries no facts, options or live totals, so it
// has the steps below besides. The driver calls this host's end first and the Peer second at every step,
// so the plan of its Open has this host's address.
type Peer interface {
	endpoint.Endpoint
	// Agree takes the place of resolving, and returns once the tool is reached. The driver goes on to
	// write to the Resolution. With an error it is nil, or as far as it got. afresh describes this host again.
	Agree(ctx context.Context, request resolve.Request, afresh func() resolve.Request) (*resolve.Resolution, error)
	// Stages lists the sizes to run. It follows Connect.
	Stages() []endpoint.Stage
	// Ended reports whether the stage is over and why, from this host's report. It does not wait.
	Ended(own endpoint.Report) (bool, error)
	// Settle follows Stop. It swaps figures with the tool, adds the tool's to the result, and returns how the
	// stage has ended in all. ending is how it had until then.
	Settle(ctx context.Context, result *model.Result, own endpoint.Report, ending error) error
}

// Base has the steps that mean nothing to a tool.
type Base struct {
	// Host is all that is known of the tool's host: its name, and the tool's.
	Host model.Host
}

// Traits implements endpoint.Endpoint.
func (Base) Traits() endpoint.Traits { return endpoint.Traits{External: true} }

// Describe implements endpoint.Endpoint.
func (b Base) Describe(context.Context, []string) (model.Host, error) { return b.Host, nil }

// Start implements endpoint.Endpoint. A tool starts as it leaves Next.
func (Base) Start(context.Context) error { return nil }

// Report implements endpoint.Endpoint.
func (Base) Report() endpoint.Report { return endpoint.Report{} }

// Stop implements endpoint.Endpoint.
func (Base) Stop(context.Context, endpoint.Expectation) (endpoint.Report, error) {
	return endpoint.Report{}, nil
}

// The tools whose server can be a run's peer, as NAME://HOST.
const (
	Perftest = "perftest"
	Qperf    = "qperf"
)

// Split parts NAME://HOST, and finds nothing in the address of an agent.
func Split(peer string) (tool, address string, found bool) {
	scheme, address, found := strings.Cut(strings.TrimSpace(peer), "://")
	tool = strings.ToLower(scheme)
	return tool, address, found && (tool == Perftest || tool == Qperf)
}

// Slack is the most that the two ends' clocks start apart, and that a tool's last message trails its exit.
const Slack = 500 * time.Millisecond

// Progress decides when one stage is over, which the tool does not say.
type Progress struct {
	spec model.Spec
	// pause is the longest time for which the traffic is meant to be still.
	pause    time.Duration
	activity uint64
	// awaitsFirst means that nothing is overdue before the first traffic.
	awaitsFirst bool
	// first and changed are when traffic was first and last seen, and movedOn when the tool spoke or was lost.
	first, changed, movedOn time.Time
	lost                    error
}

// NewProgress is called as the stage's traffic starts.
func NewProgress(s model.Spec, knobs endpoint.Knobs) *Progress {
	pause := spec.Pause(&s) + 2*knobs.Gap
	if rate := spec.MessageRate(&s); rate > 0 {
		burst := float64(knobs.Burst*spec.Rails(&s)) / rate * float64(time.Second)
		pause += time.Duration(min(burst, math.MaxInt64/4))
	}
	return &Progress{spec: s, pause: pause, awaitsFirst: knobs.AwaitsFirst, changed: time.Now()}
}

// Hear takes the state of the control connection: whether the tool has gone on to its protocol's next
// step, and why it is lost, if it is.
func (p *Progress) Hear(spoke bool, lost error) {
	switch {
	case spoke && p.movedOn.IsZero():
		p.movedOn = time.Now()
	case lost != nil && p.lost == nil:
		p.movedOn, p.lost = time.Now(), lost
	}
}

// Ended implements Peer.Ended.
func (p *Progress) Ended(own endpoint.Report) (bool, error) {
	var activity uint64
	for _, worker := range own.Workers {
		activity += worker.Activity
	}
	if activity != p.activity {
		p.activity, p.changed = activity, time.Now()
		if p.first.IsZero() {
			p.first = p.changed
		}
	}
	switch {
	case len(own.Workers) == 0:
		return !p.movedOn.IsZero(), p.lost
	case !slices.ContainsFunc(own.Workers, p.working):
		return true, own.Failure.Err()
	case p.lost != nil && time.Since(p.movedOn) > Slack:
		return true, p.lost
	case own.Failure != nil:
		return true, own.Failure
	case p.awaitsFirst && p.first.IsZero():
	case p.still() > p.spec.StallTimeout:
		return true, &endpoint.Failure{Undelivered: true, Message: fmt.Sprintf("stalled: no message completed for %s; "+
			"the peer may have been started with other options, or a message was lost", p.spec.StallTimeout)}
	}
	return false, nil
}

// still is how long the traffic has been overdue.
func (p *Progress) still() time.Duration { return time.Since(p.changed) - p.pause }

func (p *Progress) working(w endpoint.Worker) bool {
	s := p.spec
	switch {
	case w.Finished || w.Count == 0:
		return !w.Finished
	case s.Duration != 0 && p.lost != nil:
		// A peer that goes by its own clock may exit a little before this end's time is up.
		return p.movedOn.Sub(p.first) < *s.Warmup+s.Duration-Slack
	case s.Duration != 0:
		// The peer may stop answering first. Its margins are as long as the warm-up.
		return (w.Job.Drives() || w.At-w.Began < s.Duration) && time.Since(p.first) < 2**s.Warmup+s.Duration+Slack
	case w.Job != endpoint.Receive:
		return true
	case s.Iterations == 0:
		return p.movedOn.IsZero() || p.lost != nil
	}
	return w.Count < uint64(s.Iterations)*uint64(spec.Connections(&s)) && (!spec.Lossy(&s) || p.still() < 2*Slack)
}
