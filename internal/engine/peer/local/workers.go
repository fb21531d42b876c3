package local

import (
	"context"
	"sync"
	"time"

	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/host/placement"
	"github.com/bandscope/bandscope/internal/engine/meter"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/engine/wait"
)

// A worker is one poller: a job, its thread and its meter.
type worker struct {
	job    endpoint.Job
	lane   int
	thread *placement.Thread
	meter  *meter.Meter
	// ended is nil until the worker starts.
	ended chan struct{}
	// stolen is the share of its core that a hypervisor took. It is known once the end has halted.
	stolen float64
}

func (e *Endpoint) bounds(share endpoint.Share) meter.Bounds {
	s := e.plan.Spec
	part := float64(share.Count) / float64(spec.Connections(&s)*len(e.plan.Rails))
	return meter.Bounds{
		Warmup: spec.Value(s.Warmup), Duration: s.Duration, Iterations: s.Iterations,
		DrainsWarmup: e.plan.Peer.CountsAtReceiver(&s), Lossy: spec.Lossy(&s),
		Rate: spec.MessageRate(&s) * part, Turns: s.Iterations * share.Count, Sleeps: s.Events,
		ExternalPeer: e.plan.Peer.External, Pause: e.plan.Tool.Gap, Burst: e.plan.Tool.Burst,
	}
}

func (e *Endpoint) addWorker(job endpoint.Job, share endpoint.Share, request placement.Request) error {
	w := &worker{job: job, lane: share.Lane, thread: placement.NewThread(request)}
	if err := w.renewMeter(e.bounds(share)); err != nil {
		w.thread.Close()
		return err
	}
	e.workers = append(e.workers, w)
	if cpu, pinned := w.thread.CPU(); pinned {
		e.address.CPUs = append(e.address.CPUs, cpu)
	}
	e.address.Crowded = e.address.Crowded || w.thread.Crowded()
	return nil
}

// sharesCore reports whether a poller of this test may need the core on which another one waits. If
// not, a yield only hands a whole time slice to some other program.
func (e *Endpoint) sharesCore(peer endpoint.Address) bool {
	theirs := endpoint.Plan{Spec: e.plan.Spec, Initiator: !e.plan.Initiator}
	// Another tool does not say where it runs.
	beside := len(theirs.Jobs()) > 0 && (peer.Boot == e.address.Boot || e.plan.Peer.External)
	return e.address.Crowded && (beside || len(e.workers) > 1) || peer.Crowded && beside
}

// renewMeter allocates on the worker's thread, so that the meter is near its core. A failure leaves the old one.
func (w *worker) renewMeter(bounds meter.Bounds) error {
	return w.thread.Do(func() error {
		fresh, err := meter.New(bounds)
		if err != nil {
			return err
		}
		if w.meter != nil {
			w.meter.Close()
		}
		w.meter = fresh
		w.ended = nil
		w.stolen = 0
		return nil
	})
}

func (w *worker) finished() bool { return wait.IsOver(w.ended) }

// Start implements endpoint.Endpoint.
func (e *Endpoint) Start(context.Context) error {
	e.began, e.halted = readTimes(), nil
	e.startWorkers(true)
	return nil
}

// startWorkers returns once the workers that drive, or the others, are running.
func (e *Endpoint) startWorkers(driving bool) {
	var running sync.WaitGroup
	defer running.Wait()
	for _, w := range e.workers {
		if w.job.Drives() != driving {
			continue
		}
		lane := e.lanes[w.lane]
		job := lane.Loop(w.job)
		w.meter.Arm(e.epoch, e.yields)
		w.ended = make(chan struct{})
		running.Add(1)
		w.thread.Go(func() {
			running.Done()
			if err := w.meter.Run(job); err != nil {
				e.failOn(e.plan.RailOf(w.lane), lane.Explain(err))
			}
			close(w.ended)
			wait.Signal(e.changed)
		})
	}
}

// onCard marks an error as one card's, in a run on cards.
func (e *Endpoint) onCard(rail int, err error) *endpoint.Failure {
	failure := endpoint.AsFailure(err)
	if failure != nil && e.plan.Spec.Cards != "" {
		failure.Rail = &rail
	}
	return failure
}

func (e *Endpoint) failOn(rail int, err error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if failure := e.onCard(rail, err); failure != nil && failure.Rail != nil {
		e.cardFailures[rail] = endpoint.Cause(e.cardFailures[rail], failure)
	} else {
		e.failure = endpoint.Cause(e.failure, failure)
	}
}

// Report implements endpoint.Endpoint.
func (e *Endpoint) Report() endpoint.Report {
	report := endpoint.Report{Usage: e.usage}
	report.Counters, report.CounterKinds = e.monitor.Counters()
	var counts [endpoint.HistogramBuckets]int64
	for _, w := range e.workers {
		// Read first: a worker that has finished has published all it will.
		finished := w.finished()
		report.Workers = append(report.Workers, endpoint.Worker{
			Job: w.job, Lane: w.lane, Finished: finished, Totals: w.meter.Totals(), Absence: e.absenceOf(w),
		})
		if w.job != endpoint.Receive {
			w.meter.AddCounts(&counts)
		}
	}
	for bucket, count := range &counts {
		if count != 0 {
			report.Counts = append(report.Counts, [2]int64{int64(bucket), count})
		}
	}
	for i, lane := range e.lanes {
		e.failOn(e.plan.RailOf(i), lane.AsyncError())
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	report.Failure = e.failure
	for _, failure := range e.cardFailures {
		report.CardFailures = append(report.CardFailures, *failure)
	}
	return report
}

func anyWorker(*worker) bool { return true }

func (e *Endpoint) stopWorkers(chosen func(*worker) bool) {
	for _, w := range e.workers {
		if chosen(w) {
			w.meter.Stop()
		}
	}
	for _, w := range e.workers {
		if chosen(w) && w.ended != nil {
			<-w.ended
		}
	}
}

// Halt implements endpoint.Endpoint.
func (e *Endpoint) Halt(context.Context) (endpoint.Report, error) {
	e.stopWorkers(func(w *worker) bool { return w.job.Drives() })
	now := readTimes()
	e.usage = now.since(e.began)
	for _, w := range e.workers {
		if cpu, pinned := w.thread.CPU(); pinned {
			w.stolen = now.stolenSince(e.began, cpu)
		}
	}
	e.halted = new(e.Report())
	return *e.halted, nil
}

// Stop implements endpoint.Endpoint.
func (e *Endpoint) Stop(ctx context.Context, expect endpoint.Expectation) (endpoint.Report, error) {
	if e.halted == nil {
		_, _ = e.Halt(ctx)
	}
	if e.plan.Peer.External {
		return e.stopBesideTool(), nil
	}
	e.settle(ctx, expect)
	e.stopWorkers(anyWorker)
	e.monitor.Finish() // Before the flush below, which the counters would show as errors.
	for _, lane := range e.lanes {
		lane.Quiesce()
	}
	return e.Report(), nil
}

// settle waits for messages that are still on their way, for as long as some keep arriving.
func (e *Endpoint) settle(ctx context.Context, expect endpoint.Expectation) {
	var seen uint64
	for changed := time.Now(); ctx.Err() == nil && time.Since(changed) < expect.Timeout; time.Sleep(time.Millisecond) {
		var activity uint64
		missing := false
		for _, w := range e.workers {
			if w.job == endpoint.Receive && w.lane < len(expect.Messages) && !w.finished() {
				totals := w.meter.Totals()
				activity += totals.Activity
				missing = missing || totals.Count < expect.Messages[w.lane]
			}
		}
		if !missing {
			return
		}
		if activity != seen {
			seen, changed = activity, time.Now()
		}
	}
}
