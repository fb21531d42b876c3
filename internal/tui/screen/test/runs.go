package test

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
)

const (
	keptRuns = 999
	// A shorter run was only passed through on the way to other settings, and is no reference.
	shortestReference = 500 * time.Millisecond
)

// A run is a row of the table. A whole experiment is one.
type run struct {
	// RunSettings are most of a row's size, so a repeat shares those of the run before.
	*workspace.RunSettings
	number int
	// change names what differs from the run that it is compared with, and is empty if nothing does.
	change string
	// moot says why the change cannot have had an effect.
	moot          string
	before, score score
	// earlier is the scatter between runs as it was known when this one began.
	earlier repeats
	elapsed time.Duration
	failed  bool
}

// A path is what the scatter between runs belongs to.
type path struct {
	transport string
	isLatency bool
}

func (r *run) path() path { return path{r.Used.Transport, plan.IsLatency(r.Used)} }

// sound holds for a run that others can be compared with.
func (r *run) sound() bool { return r.Experiment == nil && !r.failed && r.score.figure > 0 }

// A ledger numbers the console's runs, and compares each with the one before.
type ledger struct {
	runs []*run
	// reference is the last run that measured something.
	reference *run
	repeats   map[path]repeats
}

func (l *ledger) current() *run {
	if len(l.runs) == 0 {
		return &run{RunSettings: &workspace.RunSettings{}}
	}
	return l.runs[len(l.runs)-1]
}

// begin returns the run's label on the chart, if it has one.
func (l *ledger) begin(settings workspace.RunSettings, hosts [2]model.Host) string {
	last := l.current()
	if settings.Experiment != nil && settings.Experiment == last.Experiment {
		return ""
	}
	l.close(last)
	next := &run{RunSettings: last.RunSettings, number: last.number + 1}
	if settings.Experiment != last.Experiment || !reflect.DeepEqual(settings, *last.RunSettings) {
		next.RunSettings = new(settings)
	}
	next.earlier = l.repeats[next.path()]
	if l.reference != nil && settings.Experiment == nil {
		next.before, next.change = l.reference.score, text.Printable(difference(*l.reference.RunSettings, settings))
		next.moot = plan.Moot(l.reference.Used, settings.Used, hosts)
	}
	l.runs = append(l.runs[max(0, len(l.runs)+1-keptRuns):], next)
	return strconv.Itoa(next.number)
}

// close learns what a run that has ended has to tell. Any return to earlier settings shows how much runs differ.
func (l *ledger) close(last *run) {
	if !last.sound() {
		return
	}
	for _, earlier := range slices.Backward(l.runs[:len(l.runs)-1]) {
		if earlier.sound() && earlier.score.trip == last.score.trip && workspace.SameSpec(earlier.Used, last.Used) {
			if l.repeats == nil {
				l.repeats = map[path]repeats{}
			}
			l.repeats[last.path()] = l.repeats[last.path()].with(last.score.ratioTo(earlier.score))
			break
		}
	}
	// A run with a count or a duration is as long as it was meant to be.
	if l.reference == nil || last.elapsed >= shortestReference || last.Used.Iterations != 0 || last.Used.Duration != 0 {
		l.reference = last
	}
}

// effect withdraws a change's effect if later repeats show that much scatter.
func (l *ledger) effect(r *run) effect {
	switch {
	case r.failed:
		return effect{"✗ failed", ui.Bad}
	case r.change != "" && r.moot != "":
		return effect{"cannot apply", ui.Warning}
	case r.change != "":
		outcome := judge(r.before, r.score, r.earlier, l.repeats[r.path()])
		if tail, differs := judgeTail(r.before, r.score); differs && outcome.words == withinNoise {
			return tail
		}
		return outcome
	case len(r.earlier) < fewestRepeats && r.score.ratioTo(r.before) > 0:
		// The first repeats are what noise means.
		return effect{withinNoise, ui.Dim}
	}
	return judge(r.before, r.score, r.earlier)
}

// title says what a run was.
func (r *run) title() string {
	switch {
	case r.Experiment != nil:
		return report.Join(" ", r.Experiment.Name, text.Printable(r.Experiment.Subject))
	case r.before == score{}:
		return r.Used.Test + " on " + text.Printable(r.Used.Transport)
	}
	return cmp.Or(r.change, "again")
}

// difference names what a person changed between two runs, such as "qps 1→4". It leaves out the
// automatic values that followed, and the options that began or ceased to apply.
func difference(before, after workspace.RunSettings) string {
	var changes []string
	for _, option := range spec.Options() {
		if option.Get(before.Given) == option.Get(after.Given) {
			continue
		}
		from, to := valueOf(option, before.Used), valueOf(option, after.Used)
		if from != to && option.Inapplicable(before.Used) == "" && option.Inapplicable(after.Used) == "" {
			changes = append(changes, report.OptionChange(option.Name, from, to))
		}
	}
	return strings.Join(changes, ", ")
}

// valueOf is "off" for a switch that is not given.
func valueOf(option spec.Option, s model.Spec) string {
	if option.IsSwitch() {
		return cmp.Or(option.Get(s), off)
	}
	return option.Get(s)
}
