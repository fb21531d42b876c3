package suite

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/bandscope/bandscope/engine"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/units"
)

// Verdict is how a case ended.
type Verdict string

// The verdicts. NotRun is that of a case that was interrupted or never reached.
const (
	Passed      Verdict = "passed"
	Failed      Verdict = "failed"
	Unsupported Verdict = "unsupported"
	Invalid     Verdict = "invalid"
	NotRun      Verdict = "not_run"
)

const (
	// usualTimeout is what a case gets beyond its own duration.
	usualTimeout = 5 * time.Minute
	// stopGrace is how long a run has to end once it is told to.
	stopGrace = 15 * time.Second
)

// Outcome is a case's run and its verdict. As JSON it is a run's object with more fields.
type Outcome struct {
	engine.Result
	Index   int     `json:"index"`
	Set     string  `json:"set"`
	Verdict Verdict `json:"verdict"`
	// Cause says why the case did not pass, or of one that did, which threshold was not judged.
	Cause string `json:"cause,omitzero"`
	// Took includes set-up and tear-down.
	Took time.Duration `json:"-"`
}

// Runner runs the cases of one pass through a suite.
type Runner struct {
	keeper  *history.Keeper
	group   string
	timeout time.Duration
	// reached means that the peer has answered since the last failure.
	reached bool
}

// NewRunner takes each case's deadline, or zero for the usual one.
func NewRunner(s *Suite, keeper *history.Keeper, timeout time.Duration) *Runner {
	return &Runner{keeper: keeper, group: history.NewSuiteGroup(s.Name), timeout: timeout}
}

// Run runs a case. An error means that the peer cannot be reached, so that no case can run.
func (r *Runner) Run(ctx context.Context, c Case) (Outcome, error) {
	began := time.Now()
	unrun := engine.Result{Schema: 1, ID: fmt.Sprintf("%s-%d", r.group, c.Index), Started: began, Setup: engine.Setup{Spec: c.Spec}}
	o := Outcome{Result: unrun, Index: c.Index, Set: c.Set, Verdict: NotRun}
	if c.Invalid != "" {
		o.Status, o.Error, o.Verdict, o.Cause = engine.Unsupported, c.Invalid, Invalid, c.Invalid
		return o, nil
	}
	if pair := r.keeper.Pair; !r.reached && pair.Peer != "" {
		if _, err := pair.PeerHost(ctx); err != nil && ctx.Err() == nil {
			return o, err
		}
	}
	o.Result = r.perform(ctx, c.Spec, unrun)
	o.judge(c)
	o.Took, r.reached = time.Since(began), o.Status != engine.Failed
	return o, nil
}

// perform gives up on a run that does not stop when told to, and returns the stand-in as failed.
func (r *Runner) perform(ctx context.Context, s engine.Spec, result engine.Result) engine.Result {
	usual := usualTimeout + s.Duration
	if s.Warmup != nil {
		usual += *s.Warmup
	}
	timeout := cmp.Or(r.timeout, usual)
	bounded, release := context.WithTimeout(ctx, timeout)
	defer release()
	run, ended := r.keeper.Start(bounded, s, r.group), make(chan engine.Result, 1)
	go func() { ended <- run.Wait() }()
	select {
	case result = <-ended:
	case <-bounded.Done():
		select {
		case result = <-ended:
		case <-time.After(stopGrace):
			result.Status = engine.Stopped
		}
	}
	if result.Status == engine.Stopped && ctx.Err() == nil {
		result.Status, result.Error = engine.Failed, fmt.Sprintf("it had not ended at its deadline of %v; --timeout gives it longer", timeout)
	}
	return result
}

func (o *Outcome) judge(c Case) {
	switch {
	case o.Status == engine.Stopped:
		o.Verdict = NotRun
	case o.Status == engine.Unsupported:
		o.Verdict, o.Cause = Unsupported, o.Error
	case o.Status == engine.Failed && o.hostWithoutRDMA() != "":
		o.Verdict, o.Cause = Unsupported, o.hostWithoutRDMA()+" has no RDMA device; `bandscope doctor` says more, and --provider tcp runs the cases over TCP"
		o.Status, o.Error = engine.Unsupported, o.Cause
	case o.Status != engine.Completed:
		o.Verdict, o.Cause = Failed, o.Error
	case o.Messages == 0:
		o.Verdict, o.Cause = Failed, "no message arrived"
	case c.Spec.Verify && o.Verified == 0:
		o.Verdict, o.Cause = Failed, "no message was verified"
	default:
		o.Verdict = Passed
		o.judgeShare(c.LinkShare)
		if len(o.Missed) > 0 {
			o.Verdict, o.Cause = Failed, strings.Join(o.Missed, " ")
		}
	}
}

// hostWithoutRDMA names a host that has none of the devices that the test needs. One whose ports are
// only down is not healthy, and so fails.
func (o *Outcome) hostWithoutRDMA() string {
	if plan.OnSockets(o.Spec) || strings.HasPrefix(o.Spec.Transport, "ofi:") {
		return ""
	}
	for _, host := range o.Hosts {
		if host.Name != "" && host.Stock == "" && len(host.Devices) == 0 {
			return host.Name
		}
	}
	return ""
}

func (o *Outcome) judgeShare(least float64) {
	switch {
	case least == 0:
	case o.Loopback:
		o.Cause = shareKey + " was not judged: a loopback uses no link"
	case report.LinkShare(o.Setup, o.BitsPerSecond) == "":
		o.Cause = shareKey + " was not judged: the link's rate is not known"
	case o.BitsPerSecond < least*o.Ceiling:
		o.Missed = append(o.Missed, fmt.Sprintf("%s is %.1f%% of the %s's %s, below %s, %.4g%%.", units.BitRate(o.BitsPerSecond),
			100*o.BitsPerSecond/o.Ceiling, report.CeilingName(o.Setup), units.BitRate(o.Ceiling), shareKey, 100*least))
	}
}
