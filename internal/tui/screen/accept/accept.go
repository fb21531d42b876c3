// Package accept is the screen that tests a whole cluster, and shows its verdict, its findings and its cards.
package accept

import (
	"image"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
	"github.com/bandscope/bandscope/internal/units"
)

const drawInterval = 250 * time.Millisecond

type focus int

const (
	findingsFocus focus = iota
	gridFocus
)

type screen struct {
	w *workspace.Workspace
	next
	shown
	// live is nil unless an acceptance is running.
	live     workspace.LiveAcceptance
	progress accept.Progress
	stopping bool
	// ran is the last acceptance that this console ran.
	ran *accept.Acceptance

	// Zones and listArea are those of the last view.
	ui.Zones
	listArea image.Rectangle
}

// shown is the acceptance on show, and the user's place in it.
type shown struct {
	// board is nil until there is one, and record zero until it has ended.
	board   *board
	record  history.Record
	failure string
	// preparing shows the next one's settings in its place.
	preparing bool

	focus         focus
	finding, view int
	cursor        spot
	enlarged      bool
	// follows keeps the selected finding in sight, until the list is scrolled.
	follows bool
	list    ui.Viewport
	// across and rows describe the last grid.
	across int
	rows   ui.Window

	// printout, if set, shows in place of the panels.
	printout *printout
}

// New returns the Accept screen, with the hosts that the command line named for a mesh.
func New(w *workspace.Workspace) ui.Screen {
	named, _ := workspace.ReadHosts(w.MeshHosts) // Running it says what is wrong with them.
	return &screen{w: w, next: next{hosts: w.MeshHosts, named: named}}
}

func (s *screen) running() bool { return s.live != nil }

func (s *screen) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case workspace.ClusterMsg:
		s.hosts, s.named = msg.Text, msg.Hosts
		s.preparing = s.preparing || s.w.Showing == workspace.Accept
	case workspace.RecordMsg:
		if msg.Acceptance != nil {
			s.recall(msg.Record, msg.Rerun)
		}
	case workspace.ExitMsg:
		if s.running() {
			s.live.Stop()
			s.finish()
		}
		if s.ran != nil && s.w.TakeAcceptance != nil {
			s.w.TakeAcceptance(s.ran)
		}
	}
}

// poll causes a frame at each interval until the acceptance has ended.
func (s *screen) poll() {
	if !s.running() {
		return
	}
	select {
	case <-s.live.Ended():
		s.finish()
	default:
		var now *accept.Acceptance
		s.live.Look(func(a *accept.Acceptance, progress accept.Progress) { now, s.progress = copyOf(a), progress })
		s.setBoard(newBoard(now, false))
		s.w.AfterAnywhere(drawInterval, s.poll)
	}
}

func (s *screen) setBoard(b *board) {
	s.board, s.across = b, max(1, s.across)
	s.cursor = spot{min(s.cursor.host, len(b.Hosts)-1), min(s.cursor.row, len(b.rows)-1)}
}

// finish blocks until the acceptance has ended.
func (s *screen) finish() {
	found, err := s.live.Wait()
	s.live, s.stopping, s.ran = nil, false, found
	record := history.Record{Header: found.Header(), Acceptance: found}
	record.Label = s.w.Keeper.Label
	if s.show(record); err != nil {
		s.failure = err.Error() + "; R goes on with it"
	}
	s.w.EndJob()
}

func (s *screen) show(record history.Record) {
	s.shown = shown{record: record, focus: gridFocus}
	s.setBoard(newBoard(record.Acceptance, true))
	if len(s.board.Findings) > 0 {
		s.showFinding(0)
	}
}

// recall shows an acceptance from the history, whose hosts and settings become those of the next.
func (s *screen) recall(record history.Record, rerun bool) {
	s.w.Show(workspace.Accept)
	if s.running() {
		s.w.Say("An acceptance is running. Stop it with s to open another.")
		return
	}
	a := record.Acceptance
	addresses := lists.Map(a.Hosts, func(host accept.Host) string { return host.Address })
	s.next = next{hosts: units.HostRanges(addresses), named: addresses, like: a}
	if s.show(record); !a.Finished() {
		s.failure = accept.ErrStopped.Error() + "; R goes on with it"
	}
	if rerun {
		s.runAll()
	}
}

func (s *screen) runAll() {
	if config, err := s.config(); !s.w.Failed(err) {
		s.start(config)
	}
}

// runRest goes on with the acceptance on show, or repeats the hosts that it did not find sound.
func (s *screen) runRest() {
	// A run uses up its earlier acceptance, which an export or the way out may still be reading.
	body, err := s.board.Body()
	config := accept.Config{Pair: s.w.Keeper.Pair, Goals: s.board.Goals, Retry: s.board.Finished()}
	if err == nil {
		config.Earlier, err = accept.Open(body)
	}
	if !s.w.Failed(err) {
		s.start(config)
	}
}

func (s *screen) start(config accept.Config) {
	if s.w.Job != "" {
		s.w.Say("The acceptance has not started: " + s.w.Busy() + ".")
		return
	}
	if s.w.Failed(config.Validate()) {
		return
	}
	s.w.Job, s.shown = workspace.Accept, shown{focus: gridFocus}
	s.live = s.w.Hosts.Backend.StartAccept(config)
	s.poll()
}

func (s *screen) stop() {
	s.stopping = true
	s.live.Stop()
}

func (s *screen) Back() bool {
	left := s.board != nil && (s.preparing || s.printout != nil || s.enlarged)
	s.preparing, s.printout, s.enlarged = false, nil, false
	return left
}
