// Package batch runs tests without a screen. Results go to standard output, and all else to
// standard error.
package batch

import (
	"context"
	"os"
	"time"

	"github.com/bandscope/bandscope/engine"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
)

const defaultDuration = 2 * time.Second

// Job is what the command line asked for.
type Job struct {
	Sweep plan.Sweep
	Pair  engine.Pair
	JSON  bool
}

// Outcome is how a job ended. All but Err has been said already.
type Outcome struct {
	Failed, Missed bool
	Err            error
}

type runner struct {
	Job
	Outcome
	table    *report.SweepTable
	said     map[string]bool
	measured bool
}

// Run runs each point in turn, until one fails or ctx ends.
func Run(ctx context.Context, job Job) Outcome {
	r := &runner{Job: job, said: map[string]bool{}, table: report.NewSweepTable(os.Stdout, columns(job.Sweep))}
	for point := 0; point < job.Sweep.Len() && !r.Failed && r.Err == nil && ctx.Err() == nil; point++ {
		r.take(point, r.run(ctx, job.Sweep.Spec(point)))
	}
	if !r.measured && !r.Failed && ctx.Err() != nil {
		report.Warn("interrupted before the first message after the warm-up, so nothing was measured")
	}
	r.Failed = r.Failed || !r.measured
	return r.Outcome
}

func (r *runner) run(ctx context.Context, spec engine.Spec) engine.Result {
	if spec.Duration == 0 && spec.Iterations == 0 {
		spec.Duration = defaultDuration
	}
	run := engine.Start(ctx, spec, r.Pair)
	showProgress(run)
	return run.Wait()
}

func (r *runner) take(point int, result engine.Result) {
	if r.measured && r.Sweep.PastSizeLimit(result) {
		if !r.said["size"] {
			report.Warn("The sweep leaves out the sizes from here on: %s", result.Error)
		}
		r.said["size"] = true
		return
	}
	r.Err = r.print(point, result)
	for _, note := range result.Notes {
		r.sayOnce(note)
	}
	for _, sentence := range result.Missed {
		report.Warn("%s", sentence)
	}
	r.sayOnce(result.Error)
	r.measured = r.measured || result.Messages > 0
	r.Missed = r.Missed || len(result.Missed) > 0
	r.Failed = result.Status == engine.Failed
}

func (r *runner) sayOnce(sentence string) {
	if sentence != "" && !r.said[sentence] {
		r.said[sentence] = true
		report.Warn("%s", sentence)
	}
}

func (r *runner) print(point int, result engine.Result) error {
	switch {
	case r.JSON:
		return report.JSON(os.Stdout, result)
	case len(r.Sweep.Axes) > 0:
		return r.table.Row(r.Sweep.Values(point), result)
	case result.Messages > 0:
		return report.Result(os.Stdout, result)
	}
	return nil
}

func columns(sweep plan.Sweep) (columns [][]string) {
	for _, axis := range sweep.Axes {
		columns = append(columns, append([]string{axis.Option.Name}, axis.Values...))
	}
	return columns
}
