package engine

import (
	"math"
	"time"

	"github.com/bandscope/bandscope/engine/internal/endpoint"
	"github.com/bandscope/bandscope/engine/internal/spec"
)

// A flow is the traffic that one end drives.
type flow struct{ from int }

func flows(Spec) []flow { return []flow{{initiator}} }

func (f flow) drivers(r reports) (workers []endpoint.Worker) {
	for _, worker := range r[f.from].Workers {
		if worker.Job.Drives() {
			workers = append(workers, worker)
		}
	}
	return workers
}

// counters are the workers whose word it takes that a message got through.
func (f flow) counters(s Spec, r reports) (workers []endpoint.Worker) {
	if !spec.CountsAtReceiver(s) {
		return f.drivers(r)
	}
	for _, worker := range r[1-f.from].Workers {
		if worker.Job == endpoint.Receive {
			workers = append(workers, worker)
		}
	}
	return workers
}

// combine adds workers up as if they were one, over the window that covers them all.
func combine(workers []endpoint.Worker) (sum endpoint.Totals) {
	sum.Began, sum.Watched = math.MaxInt64, math.MaxInt64
	for _, worker := range workers {
		sum.Activity += worker.Activity
		if !worker.Measuring {
			continue
		}
		sum.Measuring = true
		sum.Count, sum.Untimed, sum.Tail = sum.Count+worker.Count, sum.Untimed+worker.Untimed, sum.Tail+worker.Tail
		sum.Began, sum.At, sum.Since = min(sum.Began, worker.Began), max(sum.At, worker.At), max(sum.Since, worker.Since)
		if !worker.Finished && worker.Watched != 0 {
			sum.Watched = min(sum.Watched, worker.Watched)
		}
	}
	sum.Since = min(sum.Since, sum.Watched)
	return sum
}

// span is the time that messages take at the rate of the timed ones, or zero if none was timed.
func span(totals endpoint.Totals, messages uint64) time.Duration {
	if totals.Count <= totals.Untimed || totals.At <= totals.Began {
		return 0
	}
	return time.Duration(float64(totals.At-totals.Began) * float64(messages) / float64(totals.Count-totals.Untimed))
}

func rateOf(s Spec, messagesPerSecond float64) Rate {
	return Rate{MessagesPerSecond: messagesPerSecond, BitsPerSecond: messagesPerSecond * float64(s.Size) * 8}
}

// measure turns reports into figures. settled says that all that was sent has had time to arrive.
func measure(s Spec, r reports, settled bool) Figures {
	var counters, drivers []endpoint.Worker
	for _, f := range flows(s) {
		counters, drivers = append(counters, f.counters(s, r)...), append(drivers, f.drivers(r)...)
	}
	counted, driven := combine(counters), combine(drivers)
	if counted.Count == 0 {
		return Figures{}
	}
	figures := Figures{Messages: counted.Count, Bytes: counted.Count * uint64(s.Size)}
	// A sender counts only what was acknowledged.
	if !spec.CountsAtReceiver(s) {
		figures.Lost = new(uint64(0))
	}
	took := span(counted, counted.Count)
	if settled && spec.CountsAtReceiver(s) {
		figures.Sent = driven.Count + driven.Tail
		figures.Lost = new(figures.Sent - min(figures.Sent, counted.Count+counted.Tail))
		// A receiver that starts late finds a backlog, and reads it faster than it was sent.
		if took > 0 {
			took = max(took, span(driven, figures.Sent))
		}
	}
	if figures.Seconds = took.Seconds(); took > 0 {
		figures.Rate = rateOf(s, float64(figures.Messages)/figures.Seconds)
	}
	if figures.Latency = distribution(r, drivers, latencyKind(s)); figures.Latency != nil {
		figures.LatencyKind = latencyKind(s)
	}
	return figures
}
