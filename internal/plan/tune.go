package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/store"
	"github.com/bandscope/bandscope/internal/units"
)

// The goals of a tuning.
const (
	forBandwidth = "bandwidth"
	forRate      = "rate"
	forLatency   = "latency"
)

// Goals lists them.
var Goals = []string{forBandwidth, forRate, forLatency}

// DefaultBudget is the time that a tuning takes at most, unless its runs overrun.
const DefaultBudget = 15 * time.Second

// smallMessage is the size at which a message rate is sought, unless one is given.
const smallMessage = 8

// Tuning is the Experiment that looks for the cheapest setting within 2% of the best.
//
// The search is written as plain loops. For each next run it is played again from the start on the
// results so far, up to the first measurement that it lacks.
type Tuning struct {
	// Clock is what the budget is held against. A simulation replaces it before the first run.
	Clock func() time.Time

	start  model.Spec
	budget time.Duration
	tried  []TuningRun
	began  time.Time
	ended  bool
}

// A TuningRun is one run of a tuning.
type TuningRun struct {
	Result model.Result
	// spent is the time that the tuning had taken by its end.
	spent time.Duration
}

// Outcome is what a tuning found.
type Outcome struct {
	// Start, Best and Chosen are the figures, as Figure gives them, of the settings that were given,
	// the best ones, and the cheapest that come within 2% of those.
	Start, Best, Chosen float64
	Spec                model.Spec
	// Changes names what differs from the start, such as "tx-depth 1→512".
	Changes []string
	// Confirmed means that Best and Chosen are medians of repeats, made after the search.
	Confirmed bool
	// Result is the run that gave Chosen, whose verdict is the tuning's.
	Result model.Result
}

// NewTuning begins from the values that s gives. An empty goal is the test's own.
func NewTuning(s model.Spec, goal string, budget time.Duration) (*Tuning, error) {
	switch {
	case goal != "" && !slices.Contains(Goals, goal):
		return nil, fmt.Errorf("%q is not one of %s", goal, strings.Join(Goals, ", "))
	case goal != "" && IsLatency(s) != (goal == forLatency):
		return nil, fmt.Errorf("%s does not measure %s: tune a _lat test for latency, and a _bw test for the others",
			s.Test, goal)
	case s.Rate != model.Rate{}:
		return nil, errors.New("a paced test goes as fast as --rate says, so there is nothing to tune")
	case goal == forRate:
		s.Size = cmp.Or(s.Size, smallMessage)
	}
	return &Tuning{start: s, budget: cmp.Or(budget, DefaultBudget), Clock: time.Now}, nil
}

// Tried lists the runs so far.
func (t *Tuning) Tried() []TuningRun { return t.tried }

func (t *Tuning) replay() *search {
	s := &search{tried: t.tried, budget: t.budget, seen: map[string]setting{}}
	s.run(t.start)
	return s
}

// Next implements Experiment.
func (t *Tuning) Next() (model.Spec, bool) {
	if t.began.IsZero() {
		t.began = t.Clock()
	}
	wanted := t.replay().wanted
	if t.ended = wanted == nil; t.ended {
		return model.Spec{}, false
	}
	length := min(max(t.budget/100, 100*time.Millisecond), time.Second)
	s := Bounded(*wanted, length)
	if s.Iterations == 0 {
		s.Warmup = cmp.Or(s.Warmup, new(length/3))
	}
	return s, true
}

// Take implements Experiment.
func (t *Tuning) Take(result model.Result) {
	result.Hosts = [2]model.Host{}
	t.tried = append(t.tried, TuningRun{result, t.Clock().Sub(t.began)})
}

// Progress implements Experiment.
func (t *Tuning) Progress() float64 {
	if t.ended {
		return 1
	}
	if len(t.tried) == 0 {
		return 0
	}
	return min(0.99, t.tried[len(t.tried)-1].spent.Seconds()/t.budget.Seconds())
}

// Outcome is the best answer so far, and false until the first run has given a figure.
func (t *Tuning) Outcome() (Outcome, bool) {
	s := t.replay()
	if s.chosen.score == 0 {
		return Outcome{}, false
	}
	figure := func(score float64) float64 {
		if IsLatency(t.start) {
			return 1 / score
		}
		return score
	}
	return Outcome{
		Start: store.Figure(t.tried[0].Result), Best: figure(s.best.score), Chosen: figure(s.chosen.score), Spec: s.chosen.given,
		Changes: knobChanges(t.tried[0].Result.Spec, s.chosen.used), Confirmed: s.confirmed, Result: *s.chosen.result,
	}, true
}

// WordsWith sums an outcome up in a sentence, with throughputs as rate spells them.
func (o Outcome) WordsWith(rate func(bitsPerSecond float64) string) string {
	figure := rate
	if IsLatency(o.Spec) {
		figure = units.Duration
	}
	text := "The settings that were given reach " + figure(o.Chosen)
	if len(o.Changes) > 0 {
		text = fmt.Sprintf("%s: %s, from %s", strings.Join(o.Changes, ", "), figure(o.Chosen), figure(o.Start))
	}
	if !o.Confirmed {
		return text + ", in a single run."
	}
	return text + ", confirmed by a repeat. The best found was " + figure(o.Best) + "."
}
