// Package cli does the work of each command without a screen. Results go to standard output, and all
// else to standard error. Each function returns the error from which [ExitStatus] tells the status.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/run"
	"github.com/bandscope/bandscope/internal/export"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/metrics"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/store"
	"github.com/bandscope/bandscope/internal/units"
)

// DefaultDuration is that of a run without a screen that is given no end.
const DefaultDuration = 2 * time.Second

// Job says where runs are made and kept, and how they are printed.
type Job struct {
	Keeper    *history.Keeper
	JSON, CSV bool
	// Reports are those of a mesh or an acceptance.
	Reports Reports
	// Samples adds a JSON line for each live sample.
	Samples bool
	// Metrics is nil unless they were asked for.
	Metrics *metrics.Set
}

type runner struct {
	Job
	Outcome
	csv      *export.CSV
	said     map[string]bool
	measured bool
	// excused, if set, tells a refusal that is no failure.
	excused func(model.Result) bool
}

func (job Job) runner() *runner {
	return &runner{Job: job, csv: export.NewCSV(os.Stdout), said: map[string]bool{}}
}

// fail keeps the first error, which explains those after it.
func (r *runner) fail(err error) { r.Err = cmp.Or(r.Err, err) }

// flush tells of a run that is not saved at once, since another error may be the one that ends the job.
func (r *runner) flush() {
	if err := r.Keeper.Flush(); err != nil {
		report.WarnOf(err)
		r.Failed = true
	}
}

// runAll makes an experiment's runs, until one fails or ctx ends. see has each result before the
// experiment does.
func (r *runner) runAll(ctx context.Context, experiment plan.Experiment, group store.Group, see func(model.Result)) {
	began := time.Now()
	// A run is started even after an interruption, so that the history has one that was cut short.
	for spec, more := experiment.Next(); more && !r.Failed && r.Err == nil; spec, more = experiment.Next() {
		var overall string
		if progress := experiment.Progress(); progress > 0 {
			overall = fmt.Sprintf("[%.0f%%, %v left] ", 100*progress, plan.TimeLeft(began, progress))
		}
		result := r.runOne(ctx, spec, group, overall)
		r.Failed = result.Status == model.Failed
		see(result)
		r.measured = r.measured || result.Messages > 0
		if result.Status == model.Stopped {
			r.Take(result)
			break
		}
		experiment.Take(result)
	}
	r.flush()
	r.Failed = r.Failed || !r.measured
}

// runOne marks a run as cut short if it is one of several, or if its samples cannot be printed.
func (r *runner) runOne(ctx context.Context, spec model.Spec, group store.Group, overall string) model.Result {
	own, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	defer context.AfterFunc(ctx, func() {
		cause := context.Cause(ctx)
		if group.ID != "" && errors.Is(cause, context.Canceled) {
			cause = &run.Cutoff{Status: model.Stopped, Reason: "it was interrupted before the end of the last run"}
		}
		stop(cause)
	})()
	running := r.Keeper.StartExcusing(own, spec, group, r.excused)
	go warnOfFailing(own, running.Failing())
	r.follow(running.Samples(), overall, func() {
		stop(&run.Cutoff{Status: model.Stopped, Reason: "its samples could not be printed"})
	})
	return running.Wait()
}

func warnOfFailing(ctx context.Context, failing <-chan string) {
	select {
	case cause := <-failing:
		showStatus("")
		report.Warn("stopping the test: %s", cause)
	case <-ctx.Done():
	}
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
func (r *runner) printData(result model.Result) bool {
	switch {
	case r.JSON:
		r.fail(report.JSON(os.Stdout, result))
	case r.CSV:
		r.fail(r.csv.Row(r.Keeper.Label, result))
	}
	return r.JSON || r.CSV
}

// tell prints sentences for people, and keeps them out of a stream of data.
func (r *runner) tell(text string) {
	out := os.Stdout
	if r.JSON || r.CSV {
		out = os.Stderr
	}
	_, err := out.WriteString(text)
	r.fail(err)
}

// Run runs each point of a sweep, some times over.
func Run(ctx context.Context, job Job, sweep plan.Sweep, repeat int) error {
	r, survey := job.runner(), plan.NewSurvey(sweep, repeat, DefaultDuration)
	column := func(axis plan.Axis) []string { return append([]string{axis.Option.Name}, axis.Values...) }
	table := report.NewSweepTable(os.Stdout, lists.Map(sweep.Axes, column))
	var group store.Group
	if sweep.Len() > 1 || repeat > 1 {
		group = store.NewGroup()
	}
	var cutShort bool
	r.excused = func(result model.Result) bool { return r.measured && sweep.PastSizeLimit(result) }
	r.runAll(ctx, survey, group, func(result model.Result) {
		if r.excused(result) {
			if !cutShort {
				report.Warn("The sweep leaves out the sizes from here on: %s", result.Error)
			}
			cutShort = true
			return
		}
		switch {
		case r.printData(result):
		case group.ID != "":
			r.fail(table.Row(sweep.Values(survey.Current()), result))
		case result.Messages > 0 || len(result.Sizes) > 0:
			r.fail(report.Result(os.Stdout, result))
		}
		r.sayOnce(slices.Concat(result.Notes, result.Reasons())...)
		r.Take(result)
		job.Metrics.TakeRun(pointName(sweep, survey.Current()), result)
	})
	for i, point := range survey.Points {
		if repeat > 1 && len(point.Figures) > 0 {
			r.tell(strings.Join(append(sweep.Values(i), report.Median(point.Median(), point.IsLatency)), ", ") + "\n")
		}
	}
	return r.Exit()
}

// pointName is such as "size=4 KiB, qps=2", and empty without a sweep.
func pointName(sweep plan.Sweep, point int) string {
	values := sweep.Values(point)
	for i, axis := range sweep.Axes {
		values[i] = axis.Option.Name + "=" + values[i]
	}
	return strings.Join(values, ", ")
}

// PrintPerftest prints the commands that run a test with perftest.
func PrintPerftest(sweep plan.Sweep, peer string) error {
	if sweep.Base.Iterations == 0 {
		sweep.Base.Duration = cmp.Or(sweep.Base.Duration, DefaultDuration)
	}
	server, client, caveat, err := sweep.Perftest(peer)
	if err != nil {
		return Usage(err)
	}
	_, err = fmt.Printf("%s\n%s\n", server, client)
	if caveat != "" {
		report.Warn("%s", caveat)
	}
	return err
}

// RunOpening runs the test that the console would open on.
func RunOpening(ctx context.Context, job Job, sweep plan.Sweep) error {
	pair := job.Keeper.Pair
	local, err := pair.LocalHost()
	if err != nil {
		return err
	}
	peer, err := pair.PeerHost(ctx)
	if err != nil {
		return err
	}
	var notice string
	if sweep.Base, notice = plan.Opening(sweep.Base, local, peer); notice != "" {
		report.Warn("%s", notice)
	}
	return Run(ctx, job, sweep, 1)
}

// follow keeps one line of a terminal up to date. A log gets only the start of each stall.
func (r *runner) follow(samples <-chan model.Sample, overall string, unprintable func()) {
	live := statusWidth() > 0 && !r.Samples
	var last model.Phase
	for sample := range samples {
		if r.Samples && r.Err == nil {
			if r.Err = report.JSON(os.Stdout, sampleLine(sample)); r.Err != nil {
				unprintable()
			}
		}
		if live {
			showStatus(overall + report.Progress(sample))
		} else if sample.Phase == model.Stalled && last != model.Stalled {
			report.Warn("%s", report.Progress(sample))
		}
		last = sample.Phase
	}
	if live {
		showStatus("")
	}
}

// sampleLine has no status, which tells it from a result.
func sampleLine(sample model.Sample) any {
	return struct {
		Schema  int         `json:"schema"`
		Type    string      `json:"type"`
		Phase   model.Phase `json:"phase"`
		Elapsed float64     `json:"elapsed_seconds"`
		*model.Rate
		Messages uint64             `json:"messages"`
		Flows    []model.Rate       `json:"flows,omitzero"`
		Times    *model.Percentiles `json:"latency_ns,omitzero"`
		Counters []model.Counter    `json:"counters,omitzero"`
	}{
		1, "sample", sample.Phase, sample.Elapsed.Seconds(), sample.Live,
		sample.Total.Messages, sample.Flows, sample.Recent, sample.Total.Counters,
	}
}

// Tune runs a tuning. Each try goes to standard error, and the answer to standard output.
func Tune(ctx context.Context, job Job, tuning *plan.Tuning) error {
	r := job.runner()
	var last model.Result
	r.runAll(ctx, tuning, store.NewGroup(), func(result model.Result) {
		last = result
		if result.Messages > 0 {
			fmt.Fprintf(os.Stderr, "%12s  %s\n", report.Figure(store.Figure(result), plan.IsLatency(result.Spec)),
				plan.Knobs(result.Spec))
		}
		if r.Failed || !r.measured || result.Status == model.Stopped {
			r.sayOnce(result.Error)
		}
	})
	outcome, found := tuning.Outcome()
	if !found {
		r.Failed = true
		return r.Exit()
	}
	r.sayOnce(outcome.Result.Reasons()...)
	r.Take(outcome.Result)
	command := plan.SettingsOf(outcome.Spec).CommandOn(job.Keeper.Pair)
	if job.JSON {
		r.fail(report.JSON(os.Stdout, tuningJSON(outcome, last.Spec.Size, len(tuning.Tried()), command)))
		return r.Exit()
	}
	lines := []string{outcome.WordsWith(units.BitRate)}
	if !plan.IsLatency(outcome.Spec) {
		lines = append(lines, "That is "+units.MessageRate(outcome.Chosen/8/float64(last.Spec.Size))+".")
	}
	r.tell(strings.Join(append(lines, "", "  "+command, ""), "\n"))
	return r.Exit()
}

func tuningJSON(outcome plan.Outcome, size, runs int, command string) map[string]any {
	fields := map[string]any{
		"schema": 1, "spec": outcome.Spec, "command": command, "confirmed": outcome.Confirmed,
		"runs": runs, "verdict": outcome.Result.Verdict,
	}
	figure := "bits_per_second"
	if plan.IsLatency(outcome.Spec) {
		figure = "p50_ns"
	} else {
		fields["messages_per_second"] = outcome.Chosen / 8 / float64(size)
	}
	fields[figure], fields["start_"+figure], fields["best_"+figure] = outcome.Chosen, outcome.Start, outcome.Best
	return fields
}
