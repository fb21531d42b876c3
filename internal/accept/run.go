package accept

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/engine/run"
	"github.com/bandscope/bandscope/internal/launcher"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/store"
)

// How an acceptance ends before its last step has.
var (
	ErrStopped   = errors.New("the acceptance was stopped before its end")
	ErrOutOfTime = errors.New("the budget ran out before the acceptance's end")
)

// Progress is how far a run has come.
type Progress struct {
	// Step is empty once the run has ended, and Words say what goes on in it.
	Step  StepName
	Words string
	// Share goes from 0 to 1, and Left is a guess.
	Share float64
	Left  time.Duration
}

// Run is an acceptance in progress. Its exported methods may be called from any goroutine.
type Run struct {
	config       Config
	stop         func()
	ended, steps chan struct{}
	// test and alive are all that Load and Verify ask of the engine, so that they can be simulated.
	test  func(context.Context, model.Spec, run.Pair) model.Result
	alive func(ctx context.Context, address string) error

	// These belong to the run's goroutine, which is also the only one that writes found, and so reads it unlocked.
	budget budget
	// scope has the places of the hosts that are tested, with partners side by side.
	scope  []int
	traits map[int]doctor.Traits

	mutex    sync.Mutex
	found    *Acceptance
	progress Progress
	// due is when the step is expected to end, and later how long the steps after it are to take.
	due   time.Time
	later time.Duration
	mesh  *mesh.Run
	err   error
}

// Start begins a valid acceptance and returns at once.
func Start(ctx context.Context, c Config) *Run {
	r := newRun(c)
	ctx, r.stop = context.WithCancel(ctx)
	go func() {
		defer close(r.steps)
		defer close(r.ended)
		defer r.stop()
		r.runAll(ctx)
	}()
	return r
}

func newRun(c Config) *Run {
	// All steps are one group, so that no new agent takes the place of one that has died.
	c.Pair.Group = rand.Text()
	r := &Run{config: c, ended: make(chan struct{}), steps: make(chan struct{}, 1), found: c.begin()}
	a := r.found
	a.Started, a.Ended, a.Goals.Budget = time.Now(), time.Time{}, c.Goals.Budget
	a.ID = store.NewID(a.Started)
	a.Launcher = launcher.Program(c.Pair.Launcher)
	a.Judge()
	r.budget = budget{began: a.Started, total: a.Goals.Budget, overhead: usualOverhead}
	r.scope = a.scope()
	r.test = func(ctx context.Context, s model.Spec, pair run.Pair) model.Result {
		return mesh.TestWithin(ctx, patienceFor(s), s, pair)
	}
	r.alive = func(ctx context.Context, address string) error { return mesh.Alive(ctx, c.Pair, address) }
	return r
}

func (c Config) begin() *Acceptance {
	if c.Earlier != nil {
		return c.takeUp()
	}
	a := &Acceptance{Spec: c.Spec, Goals: c.Goals, Plans: c.Plans}
	for i, name := range namesOf(c.Hosts) {
		a.Hosts = append(a.Hosts, Host{Address: c.Hosts[i], Name: name, Cards: []Card{}})
	}
	a.Steps = lists.Map(Steps, func(name StepName) Step { return Step{Name: name, State: Waiting} })
	return a
}

// Stop asks the acceptance to end, and returns at once.
func (r *Run) Stop() { r.stop() }

// Ended is closed once no test is running.
func (r *Run) Ended() <-chan struct{} { return r.ended }

// Stepped tells its one reader that a step has ended, and is closed with the run's end.
func (r *Run) Stepped() <-chan struct{} { return r.steps }

// Wait returns what was found, and why that is not the whole of it if it is not.
func (r *Run) Wait() (*Acceptance, error) {
	<-r.ended
	return r.found, r.err
}

// Look calls at with what is known so far, as it was judged after the latest step. That is locked meanwhile, and at
// must not keep it.
func (r *Run) Look(at func(*Acceptance, Progress)) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	progress := r.progress
	if r.mesh != nil {
		r.mesh.Look(func(_ *mesh.Map, words string) { progress.Words = words })
	}
	if elapsed := time.Since(r.budget.began); progress.Step != "" {
		// A step that is late is taken to need another second.
		progress.Left = min(max(time.Until(r.due), time.Second)+r.later, max(r.budget.total-elapsed, time.Second))
		progress.Share = float64(elapsed) / float64(elapsed+progress.Left)
	}
	at(r.found, progress)
}

func (r *Run) change(edit func()) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	edit()
}

func (r *Run) announce(format string, arguments ...any) {
	r.change(func() { r.progress.Words = fmt.Sprintf(format, arguments...) })
}

func (r *Run) runAll(outer context.Context) {
	ctx, cancel := context.WithDeadline(outer, r.budget.cutoff())
	defer cancel()
	a := r.found
	for i := range a.Steps {
		if step := &a.Steps[i]; !step.isOver() && ctx.Err() == nil {
			r.runStep(ctx, step)
		}
	}
	r.change(func() {
		switch {
		case a.Finished():
		case outer.Err() != nil:
			r.err = ErrStopped
		default:
			r.err = ErrOutOfTime
			a.noteOutOfTime()
		}
		a.Ended, r.progress = time.Now(), Progress{Share: 1}
		a.Judge()
	})
}

func (a *Acceptance) noteOutOfTime() {
	for i := range a.Steps {
		if step := &a.Steps[i]; !step.isOver() {
			step.LeftOut = append(step.LeftOut, a.outOfTime(step.Name))
		}
	}
}

func (a *Acceptance) outOfTime(step StepName) string {
	return fmt.Sprintf("The budget of %v ran out before the %s step had ended.", a.Goals.Budget, step)
}

func (s Step) isOver() bool { return s.State == Done || s.State == Skipped }

// Finished holds if no step is left to run.
func (a *Acceptance) Finished() bool {
	return !slices.ContainsFunc(a.Steps, func(s Step) bool { return !s.isOver() })
}

// An account is what a step says of itself. One that did not apply says why.
type account struct {
	method  string
	leftOut []string
	skipped bool
}

func skipped(format string, arguments ...any) account {
	return account{method: fmt.Sprintf(format, arguments...), skipped: true}
}

func (r *Run) runStep(ctx context.Context, step *Step) {
	pending, began := r.pending(step.Name), time.Now()
	first, later := r.forecast(pending)
	r.change(func() {
		step.State, r.progress, r.due, r.later = Running, Progress{Step: step.Name}, began.Add(first), later
	})
	told := r.perform(ctx, step, r.budget.slotFor(pending))
	r.change(func() {
		step.Took += time.Since(began)
		step.take(told, r.found.Repeated != nil, ctx.Err() != nil)
		r.found.Judge()
	})
	select {
	case r.steps <- struct{}{}:
	default:
	}
}

// pending are a step, and those after it that are still to run.
func (r *Run) pending(first StepName) []StepName {
	steps := []StepName{first}
	for _, step := range r.found.Steps {
		if step.Name != first && !step.isOver() && !r.found.Plans[step.Name].Off {
			steps = append(steps, step.Name)
		}
	}
	return steps
}

func (r *Run) perform(ctx context.Context, step *Step, allowed slot) account {
	switch name := step.Name; {
	case name == Doctor:
		// The other steps need the hosts' cards, so this one runs even when it is to check nothing.
		return r.examine(ctx)
	case r.found.Plans[name].Off:
		return switchedOff
	case name == Inventory:
		return r.compareInventories(ctx)
	case name == Subnet:
		return r.readSubnets(ctx, step, allowed)
	case len(r.living()) < 2:
		return skipped("Fewer than two hosts answered.")
	case len(r.layout()) == 0:
		return skipped("No two hosts have an active card on the same rail.")
	case name == Load || name == Verify:
		return r.runTrials(ctx, step, allowed)
	}
	return r.runMesh(ctx, step, allowed)
}

var switchedOff = skipped("It was switched off.")

// again parts what a step did for the whole cluster from what it did for the hosts that were repeated.
const again = " Again, for the hosts that were repeated: "

func (s *Step) take(told account, repeated, interrupted bool) {
	first, _, _ := strings.Cut(s.Method, again)
	switch {
	case interrupted:
		s.State = Interrupted
	case repeated && s.ranBefore():
		s.State, s.LeftOut = Done, lists.Distinct(append(s.LeftOut, told.leftOut...))
		if s.Method = first; told.method != first {
			s.Method += again + told.method
		}
	case told.skipped:
		s.State, s.Method, s.LeftOut = Skipped, told.method, nil
	default:
		s.State, s.Method, s.LeftOut = Done, told.method, told.leftOut
	}
}

// ranBefore holds for a step that is being repeated, and was done the first time.
func (s *Step) ranBefore() bool { return s.Method != "" }

// living are the hosts in scope that are not gone.
func (r *Run) living() []int {
	return lists.Filter(r.scope, func(host int) bool { return r.found.Hosts[host].Gone == "" })
}

func (r *Run) addresses(hosts []int) []string {
	return lists.Map(hosts, func(host int) string { return r.found.Hosts[host].Address })
}

func (r *Run) tests() testMaker {
	tests := testMaker{given: r.found.Spec, plans: r.found.Plans}
	for _, host := range r.found.Hosts {
		for _, card := range host.Cards {
			tests.hardware = tests.hardware || card.Device != "" && !card.Software && !card.Spare
			tests.sendsOnly = tests.sendsOnly || card.Driver == efaDriver
		}
	}
	return tests
}

// paceOf is how long a test takes in all.
func (r *Run) paceOf(s model.Spec) time.Duration { return s.Duration + *s.Warmup + r.budget.overhead }
