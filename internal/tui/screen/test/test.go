// Package test is the screen that sets up a test, runs it and draws it.
package test

import (
	"image"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/analysis"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
)

// settleTime is longer than the gap between the repeats of a held key.
const settleTime = 150 * time.Millisecond

type screen struct {
	w        *workspace.Workspace
	settings *workspace.Settings
	runner   *workspace.Runner
	form     form

	// changes numbers the edits, and settled is the last one that was followed by a pause.
	changes, settled int
	undone           undoStack
	// resumes means that the test is to run again at the next edit, since the last edit made it fail.
	resumes bool
	// routed means that the route has been switched on for these hosts, so that a user who switches it off is obeyed.
	routed bool

	ledger ledger
	table  runsTable
	trace  trace
	// held is drawn in place of the runner's run, if it is set.
	held *held
	looks
	ui.Zones
	// runsArea and chartArea are those of the last view.
	runsArea, chartArea image.Rectangle
	memo                memo
}

// New returns the Test screen.
func New(w *workspace.Workspace) ui.Screen {
	s := &screen{w: w, settings: w.Settings, runner: w.Runner, form: form{Settings: w.Settings, hosts: w.Hosts}}
	s.table = runsTable{ledger: &s.ledger, unit: &w.Unit}
	s.form.refresh()
	return s
}

func (s *screen) Update(msg tea.Msg) {
	s.memo.update(msg)
	switch msg := msg.(type) {
	case workspace.HostMsg:
		s.form.refresh()
		if s.runner.Waiting && !s.w.Hosts.Looking() {
			s.runner.Waiting = false
			if s.w.Hosts.Ready() {
				s.start()
			}
		}
	case workspace.RunMsg:
		s.take(msg)
	case workspace.AimMsg:
		s.change(func() { s.form.adopt(s.form.restoreTest(msg.Apply(s.settings.Spec))) })
	case workspace.CardsMsg:
		s.change(func() { s.useCards(msg.Cards) })
	case workspace.LoadMsg:
		s.load(msg)
	case workspace.SweepMsg:
		s.beginSweep(msg.Sweep)
	case workspace.RecordMsg:
		if msg.Mesh == nil && msg.Acceptance == nil {
			s.recall(msg.Record)
		}
	}
}

func (s *screen) hostFacts() (hosts [2]model.Host) {
	hosts[workspace.Local], hosts[workspace.Peer] = s.w.Hosts.Both()
	return hosts
}

// take adds a run's news to the chart and the table.
func (s *screen) take(msg workspace.RunMsg) {
	if msg.Began != nil {
		label := s.ledger.begin(*msg.Began, s.hostFacts())
		began := s.w.Hosts.Backend.Now().Add(-msg.Samples[len(msg.Samples)-1].Elapsed)
		s.trace.begin(*msg.Began, s.ledger.current().number, label, began)
	}
	if msg.Unstarted != nil {
		s.trace.skip(s.ledger.begin(*msg.Unstarted, s.hostFacts()))
		s.ledger.current().failed = true
	}
	if msg.Result != nil && msg.Result.Error != "" {
		row := s.ledger.current()
		s.resumes = row.Experiment == nil && row.change != "" && !analysis.HasEnd(&row.Given)
	}
	// A run that ends without a sample never began, and leaves the figures of the one before.
	if !s.trace.live {
		return
	}
	row := s.ledger.current()
	for _, sample := range msg.Samples {
		s.trace.add(sample)
		row.score, row.elapsed = s.trace.score(sample.Setup, sample.Total), sample.Elapsed
	}
	if msg.Result != nil {
		s.trace.live = false
		row.score, row.failed = s.trace.score(msg.Result.Setup, msg.Result.Figures), msg.Result.Status == model.Failed
	}
}

func (s *screen) load(msg workspace.LoadMsg) {
	var err error
	if s.remember(func() { err = s.form.load(msg.Settings) }); s.w.Failed(err) {
		return
	}
	s.w.Show(workspace.Test)
	s.form.remark = msg.Remark
	if msg.Start {
		s.start()
	} else {
		s.runner.Stop()
	}
}

// Back leaves one state at a time, the most passing first.
func (s *screen) Back() bool {
	switch {
	case s.cursor != nil:
		s.cursor = nil
	case s.table.focused:
		s.table.focus(false)
	case s.view == "facts":
		s.toggleFacts()
	case s.enlarged:
		s.enlarged = false
	case s.held != nil:
		s.goLive()
	case s.view != "":
		s.view = ""
	default:
		return false
	}
	return true
}

func (s *screen) Click(x, y int) {
	if s.form.input == nil {
		s.Zones.Click(x, y)
	}
}

// Scroll moves in the runs, and zooms over the charts.
func (s *screen) Scroll(x, y, lines int) bool {
	switch at := image.Pt(x, y); {
	case at.In(s.runsArea) && len(s.ledger.runs) > 0:
		if !s.table.focused {
			s.table.focus(true)
		}
		s.table.move(lines)
	case at.In(s.chartArea):
		s.changeZoom(map[int]string{-1: "+", 1: "-"}[lines])
	default:
		s.table.focus(false)
		return false
	}
	return true
}

func (s *screen) editing(edit func()) func() { return func() { s.change(edit) } }

// change makes an edit that can be undone.
func (s *screen) change(edit func()) { s.follow(func() { s.remember(edit) }) }

// follow makes an edit, and moves a running test to the new settings: at once after a pause, and
// otherwise when the edits stop coming, so that a held key does not start a run for each repeat.
func (s *screen) follow(edit func()) {
	before, used := s.settings.Spec, s.settings.Setup.Spec
	edit()
	if workspace.SameSpec(before, s.settings.Spec) {
		return
	}
	if moot := plan.Moot(used, s.settings.Setup.Spec, s.hostFacts()); moot != "" {
		s.form.remark = report.Join(" ", s.form.remark, "That cannot apply: "+moot+".")
	}
	s.runner.DropExperiment()
	if s.resumes && !s.runner.Active() && s.w.Job == "" && s.settings.Problem == nil && len(s.settings.Axes) == 0 {
		s.resumes = false
		s.runner.Run(s.settings.Applicable())
		return
	}
	if !s.runner.Active() {
		return
	}
	if s.settled == s.changes {
		s.restart()
	}
	s.changes++
	change := s.changes
	s.w.After(settleTime, func() {
		if change == s.changes {
			s.settled = change
			s.restart()
		}
	})
}

// restart leaves a running test alone if it has the settings already, or if they cannot run.
func (s *screen) restart() {
	next := s.settings.Applicable()
	current := !s.runner.Stopping && workspace.SameSpec(next, s.runner.Spec)
	if s.runner.Active() && s.settings.Problem == nil && !current {
		s.runner.Run(next)
	}
}

// start tries even when the settings have a problem, since the hosts may have changed since they were read.
func (s *screen) start() {
	s.form.remark, s.resumes = "", false
	s.goLive()
	s.runner.DropExperiment()
	switch {
	case s.w.BusyBeyond(workspace.Test):
		s.w.Say("The test has not started: " + s.w.Busy() + ".")
	case !s.w.Hosts.Ready():
		s.runner.Waiting = true
		if !s.w.Hosts.Looking() {
			s.w.Hosts.Discover()
		}
	case len(s.settings.Axes) > 0:
		s.beginSweep(s.settings.Sweep())
	default:
		s.followRoute()
		s.runner.Run(s.settings.Applicable())
	}
}

// again repeats an experiment that failed, and otherwise starts what the form holds.
func (s *screen) again() {
	if e := s.runner.Experiment; s.runner.Failure != "" && e != nil && e.Again != nil && s.unready() == "" {
		e.Again()
	} else {
		s.start()
	}
}

func (s *screen) stop() {
	if e := s.runner.Experiment; e.Running() && e.Salvage != nil {
		e.Salvage()
	}
	s.runner.Stop()
}
