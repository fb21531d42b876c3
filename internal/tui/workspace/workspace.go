// Package workspace holds what the console's screens share: the hosts, the settings and the one job that runs.
//
// Only the goroutine that runs bubbletea's Update may use it. Slow work leaves that goroutine through Go,
// and screens reach each other through Send.
package workspace

import (
	"cmp"
	"errors"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/suite"
	"github.com/bandscope/bandscope/internal/topology"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/units"
)

// Config is what the command line asked for.
type Config struct {
	Keeper *history.Keeper
	// Sweep holds the options that were given. Test and Transport may be empty.
	Sweep plan.Sweep
	// Suite, if given, starts at once.
	Suite *suite.Suite
	// MeshHosts, if given, are those of the Mesh and Accept screens. The Mesh screen then shows first.
	MeshHosts string
	// TakeSuite is given the last suite that was open, once the terminal has been restored.
	TakeSuite func(*suite.Suite, *suite.Tally)
	// TakeMesh is likewise given the last mesh that was run, and TakeSurvey a sweep that no run has followed.
	TakeMesh   func(*mesh.Map)
	TakeSurvey func(*plan.Survey)
	// TakeAcceptance is given the last acceptance that was run.
	TakeAcceptance func(*accept.Acceptance)
}

// Workspace is the console's shared state.
type Workspace struct {
	Config
	ui.Dialog
	// Move replaces Hosts and Settings.
	Hosts    *Hosts
	Settings *Settings
	Runner   *Runner
	Baseline *Baseline
	Unit     Unit
	// Subnet is the last discovery, or nil. A dump or a record never stands in for it.
	Subnet *topology.Subnet
	// Showing names the screen on show.
	Showing string
	// Job names the screen whose test, suite, mesh or acceptance is running, and is empty when none is. A screen sets it
	// only while it is empty, and gives it back with EndJob.
	Job string

	connect  func() Backend
	messages []tea.Msg
	commands []tea.Cmd
}

// New returns the workspace as it was last left, unless config has options of its own. connect is
// called for each pair of hosts, once the keeper has that pair.
func New(config Config, connect func() Backend) *Workspace {
	w := &Workspace{Config: config, Showing: Fabric, connect: connect}
	w.Runner = &Runner{w: w}
	w.restore()
	w.openHosts()
	return w
}

// A Move is a change to another pair of hosts.
type Move struct {
	From, Peer string
	Settings   plan.Settings
	// Show names the screen to open, and Start runs the settings as soon as the hosts have answered.
	Show  string
	Start bool
}

// Move stops a running test and reads other hosts. A mesh or an acceptance goes on, since it has hosts of its own.
func (w *Workspace) Move(to Move) error {
	if w.HoldsHosts() {
		return errors.New(w.Busy())
	}
	pair := w.Keeper.Pair
	pair.From, pair.Peer = to.From, to.Peer
	sweep, err := to.Settings.Sweep()
	if err = cmp.Or(err, pair.Validate()); err != nil {
		return err
	}
	w.Runner.abandon()
	w.Runner.Waiting = to.Start
	w.Hosts.Backend.Close()
	w.Send(MovedMsg{From: w.Hosts.From, Peer: w.Hosts.Peer})
	w.Keeper.Pair = pair
	w.Sweep = sweep
	// These were for the start only.
	w.Suite, w.MeshHosts = nil, ""
	w.openHosts()
	w.Show(to.Show)
	return nil
}

// Busy says which job is running, or returns "".
func (w *Workspace) Busy() string {
	switch w.Job {
	case Topology:
		return "the topology is being measured"
	case Accept:
		return "an acceptance is running"
	}
	return report.Known("a %s is running", strings.ToLower(w.Job))
}

// HoldsHosts reports whether the running job keeps the console from moving to other hosts.
func (w *Workspace) HoldsHosts() bool { return w.Job == Suite || w.Job == Topology }

// BusyBeyond reports whether a job of another screen is running.
func (w *Workspace) BusyBeyond(screen string) bool { return w.Job != "" && w.Job != screen }

// EndJob makes room for the next job.
func (w *Workspace) EndJob() {
	w.Job = ""
	w.Send(JobEndedMsg{})
}

// Close stops a running test, waits for it, and returns the last results, oldest first. It is for after the program.
func (w *Workspace) Close() []model.Result {
	results := w.Runner.finish()
	w.Hosts.Backend.Close()
	if w.Runner.EndedOnSweep() && w.TakeSurvey != nil {
		w.TakeSurvey(w.Runner.Sweep.Survey)
	}
	return results
}

// A Unit is that of the rates on every screen.
type Unit struct{ mebibytes bool }

// Rate words bits a second.
func (u *Unit) Rate(bitsPerSecond float64) string {
	if u.mebibytes {
		return units.ByteRate(bitsPerSecond)
	}
	return units.BitRate(bitsPerSecond)
}

// Figure words a time in nanoseconds, or a rate.
func (u *Unit) Figure(value float64, isLatency bool) string {
	if isLatency {
		return units.Duration(value)
	}
	return u.Rate(value)
}

// Brief words bits a second in five columns, without the unit.
func (u *Unit) Brief(bitsPerSecond float64) string { return units.Brief(u.Scale(bitsPerSecond)) }

// Scale turns bits a second into what an axis counts.
func (u *Unit) Scale(bitsPerSecond float64) float64 {
	if u.mebibytes {
		return bitsPerSecond / (8 << 20)
	}
	return bitsPerSecond
}

// Name is that of what Scale gives.
func (u *Unit) Name() string {
	if u.mebibytes {
		return "MiB/s"
	}
	return "b/s"
}

// Action is the key that changes the unit.
func (u *Unit) Action() ui.Action {
	return ui.Bind("U", "switch between Gb/s and MiB/s", func() { u.mebibytes = !u.mebibytes })
}
