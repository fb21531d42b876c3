// Package batch runs tests without a screen. Results go to standard output, and all else to
// standard error.
package batch

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/bandscope/bandscope/engine"
	"github.com/bandscope/bandscope/internal/export"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
)

// DefaultDuration is that of a run without a screen that is given no end.
const DefaultDuration = 2 * time.Second

// Job says where runs are made and kept, and how they are printed.
type Job struct {
	Keeper    *history.Keeper
	JSON, CSV bool
	// Samples adds a JSON line for each live sample.
	Samples bool
}

// Outcome is how a job ended. All but Err has been said already.
type Outcome struct {
	Failed, Missed bool
	Err            error
}

type runner struct {
	Job
	Outcome
	csv      *export.CSV
	said     map[string]bool
	measured bool
}

func (job Job) runner() *runner {
	return &runner{Job: job, csv: export.NewCSV(os.Stdout), said: map[string]bool{}}
}

// flush only warns, since results that could not be kept have still been printed.
func (job Job) flush() {
	if err := job.Keeper.Flush(); err != nil {
		report.Warn("%v", err)
	}
}

// conduct makes an experiment's runs, until one fails or ctx ends. see has each result before the
// experiment does.
func (r *runner) conduct(ctx context.Context, experiment plan.Experiment, group string, see func(engine.Result)) {
	began := time.Now()
	for spec, more := experiment.Next(); more && !r.Failed && r.Err == nil && ctx.Err() == nil; spec, more = experiment.Next() {
		var overall string
		if progress := experiment.Progress(); progress > 0 {
			overall = fmt.Sprintf("[%.0f%%, %v left] ", 100*progress, plan.TimeLeft(began, progress))
		}
		run := r.Keeper.Start(ctx, spec, group)
		r.follow(run.Samples(), overall)
		result := run.Wait()
		r.Failed = result.Status == engine.Failed
		see(result)
		r.measured = r.measured || result.Messages > 0
		if result.Status != engine.Stopped {
			experiment.Take(result)
		}
	}
	if !r.measured && !r.Failed && ctx.Err() != nil {
		report.Warn("interrupted before the first message after the warm-up, so nothing was measured")
	}
	r.flush()
	r.Failed = r.Failed || !r.measured
}

func (r *runner) sayOnce(sentences ...string) {
	for _, sentence := range sentences {
		if sentence != "" && !r.said[sentence] {
			r.said[sentence] = true
			report.Warn("%s", sentence)
		}
	}
}

// printData prints a result as JSON or CSV, and reports whether either was asked for.
func (r *runner) printData(result engine.Result) bool {
	switch {
	case r.JSON:
		r.Err = report.JSON(os.Stdout, result)
	case r.CSV:
		r.Err = r.csv.Row(r.Keeper.Label, result)
	}
	return r.JSON || r.CSV
}

// prose is where sentences for people go, so that they stay out of a stream of data.
func (r *runner) prose() io.Writer {
	if r.JSON || r.CSV {
		return os.Stderr
	}
	return os.Stdout
}

// Run runs each point of a sweep, some times over.
func Run(ctx context.Context, job Job, sweep plan.Sweep, repeat int) Outcome {
	r, survey := job.runner(), plan.NewSurvey(sweep, repeat, DefaultDuration)
	table := report.NewSweepTable(os.Stdout, columns(sweep))
	var group string
	if sweep.Len() > 1 || repeat > 1 {
		group = history.NewGroup()
	}
	var cutShort bool
	r.conduct(ctx, survey, group, func(result engine.Result) {
		if r.measured && sweep.PastSizeLimit(result) {
			if !cutShort {
				report.Warn("The sweep leaves out the sizes from here on: %s", result.Error)
			}
			cutShort = true
			return
		}
		switch {
		case r.printData(result):
		case group != "":
			r.Err = table.Row(sweep.Values(survey.Current()), result)
		case result.Messages > 0 || len(result.Sizes) > 0:
			r.Err = report.Result(os.Stdout, result)
		}
		r.sayOnce(slices.Concat(result.Notes, result.Missed, []string{result.Error})...)
		r.Missed = r.Missed || len(result.Missed) > 0
	})
	for i, point := range survey.Points {
		if repeat > 1 && len(point.Figures) > 0 {
			fmt.Fprintln(r.prose(), strings.Join(append(sweep.Values(i), report.Median(point.Median(), point.IsLatency)), ", "))
		}
	}
	return r.Outcome
}

func columns(sweep plan.Sweep) (columns [][]string) {
	for _, axis := range sweep.Axes {
		columns = append(columns, append([]string{axis.Option.Name}, axis.Values...))
	}
	return columns
}
