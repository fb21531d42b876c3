package tui

import (
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/bandscope/bandscope/engine"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
)

// A trial is an experiment that the Test screen is running, or has just run.
type trial struct {
	plan.Experiment
	// say words where it stands.
	say func() string
	// awaited means that the live run is the experiment's, and over that no more will follow.
	awaited, over bool
}

func (t *trial) running() bool { return t != nil && !t.over }

func (t *trial) status() string {
	switch {
	case t == nil:
		return ""
	case t.over && t.Progress() < 1:
		return "Stopped early. " + t.say()
	}
	return t.say()
}

// begin runs an experiment in place of whatever is running.
func (t *testScreen) begin(experiment plan.Experiment, say func() string) tea.Cmd {
	t.failure, t.form.remark = "", ""
	t.trial = &trial{Experiment: experiment, say: say}
	if t.runner.live != nil {
		t.runner.stop()
		return nil
	}
	return t.proceed(engine.Result{})
}

// proceed follows the end of a run with the experiment's next. A failure ends the experiment.
func (t *testScreen) proceed(last engine.Result) tea.Cmd {
	if !t.trial.running() {
		return nil
	}
	if t.trial.awaited {
		if t.trial.over = last.Status != engine.Completed; t.trial.over {
			return nil
		}
		t.trial.Take(last)
	}
	next, more := t.trial.Next()
	if t.trial.awaited, t.trial.over = more, !more; !more {
		return nil
	}
	return t.runner.run(next)
}

// compare interleaves two settings, and says whether the second is really different.
func (t *testScreen) compare(a, b engine.Spec, change string) tea.Cmd {
	ab := plan.NewAB(a, b, t.form.setup.DSCP != nil)
	return t.begin(ab, func() string {
		if pairs := ab.Runs() / 2; ab.Progress() == 1 {
			return fmt.Sprintf("A/B of %s: %s.", change, report.Verdict(ab.Ratio(), plan.IsLatency(a)))
		} else if pairs > 0 {
			return fmt.Sprintf("A/B of %s: %.0f%% done, %s so far.", change, 100*ab.Progress(), report.Change(ab.Ratio().Value))
		}
		return "A/B of " + change + ": the two settings take turns."
	})
}

func (t *testScreen) compareOrdering() tea.Cmd {
	off, on := t.form.spec, t.form.spec
	off.RelaxedOrdering, on.RelaxedOrdering = new(false), new(true)
	return t.compare(off, on, "relaxed-ordering off→on")
}
