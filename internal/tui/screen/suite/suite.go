// Package suite is the screen that runs a suite, one case after another, and draws their verdicts as a grid.
package suite

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/suite"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
)

// Key opens the screen from anywhere.
const Key = "S"

// longestFault is in columns, and fits above the prompt on the smallest screen.
const longestFault = 400

type screen struct {
	w *workspace.Workspace

	suite  *suite.Suite
	tally  *suite.Tally
	runner *suite.Runner
	// queue has the indexes that are still to run, the live one first.
	queue []int
	// cancel ends the live case, and working waits for that.
	cancel  func()
	working sync.WaitGroup
	failure string

	// cursor is a place in the tally. It follows the live case until it has been moved.
	cursor          int
	moved, detailed bool
	// perRow counts the cases in a row of the last view.
	perRow   int
	viewport ui.Viewport
	list     ui.Window
	// listing means that the arrows move in the list, and not in the grid.
	listing bool
	ui.Zones
}

// New returns the Suite screen, which starts the command line's suite if there is one.
func New(w *workspace.Workspace) ui.Screen {
	s := &screen{w: w}
	if w.Suite != nil {
		s.open(w.Suite)
	}
	return s
}

func (s *screen) running() bool { return s.w.Job == workspace.Suite }

func (s *screen) Update(msg tea.Msg) {
	if _, exiting := msg.(workspace.ExitMsg); !exiting || s.suite == nil {
		return
	}
	if s.running() {
		s.stop()
		s.working.Wait()
		s.runner.End(s.tally)
	}
	if s.w.TakeSuite != nil {
		s.w.TakeSuite(s.suite, s.tally)
	}
}

func (s *screen) GlobalActions() []ui.Action {
	show := func() { s.w.Show(workspace.Suite) }
	if s.suite == nil {
		show = s.ask
	}
	action := ui.Bind(Key, "run a suite, or show the one that is open", show)
	return []ui.Action{action.RefuseIf(s.w.BusyBeyond(workspace.Suite) && s.w.Job != workspace.Test, s.w.Busy())}
}

func (s *screen) Actions() []ui.Action {
	failed, busy := s.tally.Count(suite.Failed) > 0, s.w.Busy()
	if s.running() {
		busy = "the suite is running"
	}
	const faultless = "no case has failed"
	return []ui.Action{
		ui.BindEach(ui.Arrows, "move by a case, or by a row", s.move).HintIf(!failed, "move"),
		ui.Jump(s.move),
		ui.Bind("tab", "move between the list and the grid", func() { s.listing = !s.listing }),
		ui.Bind("enter", "show the case's cause and its command, or the grid again", s.toggleDetails).
			Hint("details").HintIf(s.detailed, "grid"),
		ui.Bind("n", "move to the next failure", s.nextFailure).
			HintIf(failed, "next failure").RefuseIf(!failed, faultless),
		ui.Bind("s", "stop the test", s.stop).HintIf(s.running(), "stop").RefuseIf(!s.running(), "the suite has ended"),
		ui.Bind("R", "run the failures again, alone", func() { s.run(s.tally.With(suite.Failed)) }).
			HintIf(failed && busy == "", "rerun failures").Refuse(busy).RefuseIf(!failed, faultless).Traffic(),
		ui.Bind("r", "run again, with fresh figures", s.runAll).HintIf(busy == "", "rerun all").Refuse(busy).Traffic(),
		ui.Bind("e", "type the name of another suite", s.ask).HintIf(busy == "", "open").Refuse(busy).Traffic(),
	}
}

func (s *screen) ask() {
	if s.w.Job == workspace.Test {
		s.w.Say("A test is running. Stop it with s on the Test screen before a suite.")
		return
	}
	tomls, _ := filepath.Glob("*.toml") // The patterns are sound.
	tests, _ := filepath.Glob("*.test")
	choices := slices.Concat(suite.Builtin, tomls, tests)
	s.w.Ask(&ui.Prompt{Question: "Run the suite (quick, acceptance or a file):", Choices: choices, Accept: s.load})
}

// load gives the suite the Test screen's choice of devices and the like. An option that is swept is left to the file.
func (s *screen) load(name string) error {
	site := plan.SettingsOf(s.w.Settings.Spec).Only(spec.OptionNames(spec.SuiteWide)...)
	for _, axis := range s.w.Settings.Axes {
		delete(site, axis.Option.Name)
	}
	opened, err := suite.Load(workspace.ExpandHome(cmp.Or(strings.TrimSpace(name), suite.Builtin[0])), site)
	if err != nil {
		// The prompt keeps the end of a long text, and the file and the line come first.
		const rest = "… `bandscope suite FILE --list` says the rest."
		return errors.New(ansi.Truncate(text.Printable(err.Error()), longestFault, rest))
	}
	s.open(opened)
	return nil
}

// open starts the suite only once the program runs, so that a console that cannot start sends nothing.
func (s *screen) open(opened *suite.Suite) {
	s.suite, s.tally = opened, suite.NewTally(opened.Indexes())
	s.cursor = 0
	if len(opened.Warnings) > 0 {
		s.w.Say(strings.Join(opened.Warnings, ". "))
	}
	s.w.Show(workspace.Suite)
	s.w.After(0, s.runAll)
}

func (s *screen) runAll() {
	if s.w.Job == "" {
		s.tally = suite.NewTally(s.suite.Indexes())
		s.run(s.suite.Indexes())
	}
}

func (s *screen) run(indexes []int) {
	s.w.Job = workspace.Suite
	s.runner = suite.NewRunner(s.suite, s.w.Keeper, 0)
	s.queue, s.failure = indexes, ""
	s.moved, s.detailed = false, false
	s.next()
}

func (s *screen) next() {
	if len(s.queue) == 0 {
		s.runner.End(s.tally)
		s.w.EndJob()
		if failed := s.tally.With(suite.Failed); failed != nil && !s.moved && s.failure == "" {
			s.cursor = failed[0] - 1
		}
		return
	}
	if !s.moved {
		s.cursor = s.queue[0] - 1
	}
	ctx, cancel := context.WithCancel(context.Background())
	s.cancel = cancel
	runCase, runner, live := s.w.Hosts.Backend.RunCase, s.runner, s.suite.Case(s.queue[0])
	s.w.GoNow(&s.working, func() func() {
		defer cancel()
		outcome, err := runCase(runner, ctx, live)
		return func() { s.take(outcome, err) }
	})
}

// take follows a case. An error means that none can run.
func (s *screen) take(outcome suite.Outcome, err error) {
	if err != nil {
		s.failure, s.queue = "The suite has ended: "+err.Error(), nil
	} else {
		s.tally.Take(outcome)
		s.queue = s.queue[min(1, len(s.queue)):]
	}
	s.next()
}

func (s *screen) stop() {
	s.queue = nil
	s.cancel()
}

func (s *screen) Back() bool {
	left := s.detailed
	s.detailed = false
	return left
}

func (s *screen) toggleDetails() {
	s.detailed = !s.detailed
	s.moveTo(s.cursor)
}

func (s *screen) move(key string) {
	switch rows := ui.Rows[key]; {
	case s.detailed && rows != 0:
		s.viewport.Scroll(rows)
	case s.listing || len(s.tally.Marks) <= s.perRow:
		s.moveTo(s.cursor + rows + ui.Columns[key])
	default:
		s.moveTo(s.cursor + rows*s.perRow + ui.Columns[key])
	}
}

// pick selects a case, or opens the one that is selected.
func (s *screen) pick(place int) {
	s.detailed = place == s.cursor
	s.moveTo(place)
}

func (s *screen) moveTo(place int) {
	s.cursor = ui.Clamp(place, 0, len(s.tally.Marks)-1)
	s.moved, s.viewport = true, ui.Viewport{}
}

func (s *screen) nextFailure() {
	failed := s.tally.With(suite.Failed)
	after, _ := slices.BinarySearch(failed, s.cursor+2)
	s.moveTo(failed[after%len(failed)] - 1)
}
