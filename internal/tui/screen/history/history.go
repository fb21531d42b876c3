// Package history is the screen that lists the kept runs, each with what changed from the one before and with
// the trend of its settings.
package history

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/store"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
)

type screen struct {
	w     *workspace.Workspace
	store store.Store

	catalogue
	// readings counts those that were begun, and shown is the number of the one in the catalogue.
	readings, shown int
	filter          string
	// opened is the group whose runs are listed in place of all others.
	opened string
	// listed are the rows, oldest first. The cursor counts from the top, where the newest is.
	listed []store.Header
	cursor int
	// record is that of the last selected run, once it has been read.
	record           history.Record
	enlarged, fitted bool

	// window, width and Zones describe the last view.
	window ui.Window
	width  int
	ui.Zones
}

// New returns the History screen. It goes to the disk only through Workspace.Go, so a slow one freezes nothing.
func New(w *workspace.Workspace) ui.Screen { return &screen{w: w, store: w.Hosts.Backend.Store} }

func (s *screen) Update(msg tea.Msg) {
	switch msg.(type) {
	case workspace.ShownMsg, workspace.JobEndedMsg:
		if s.w.Showing == workspace.History {
			keeper := s.w.Keeper
			s.readAfter(func() error {
				_ = keeper.Flush() // The Test screen tells of a failure.
				return nil
			})
		}
	}
}

// readAfter does some work on the disk, and then reads the history anew.
func (s *screen) readAfter(work func() error) {
	s.readings++
	reading := s.readings
	s.w.Go(func() func() {
		err := work()
		found := readCatalogue(s.store)
		return func() {
			if s.w.Failed(err); reading > s.shown {
				s.catalogue, s.shown = found, reading
				s.list()
			}
		}
	})
}

func (s *screen) selected() store.Header {
	if len(s.listed) == 0 {
		return store.Header{}
	}
	return s.listed[s.place(s.cursor)]
}

// place turns a row into its index in listed, and back.
func (s *screen) place(row int) int { return len(s.listed) - 1 - row }

// list chooses the rows. A cursor that has left the top stays on its run or, if that is gone, on its row.
func (s *screen) list() {
	chosen := nameOf(s.selected())
	if s.members[s.opened] == nil {
		s.opened = ""
	}
	s.listed = s.rows(s.opened, s.filter)
	if s.cursor == 0 || !s.find(chosen) {
		s.move(0)
	}
}

// find moves to the row of a run or a group, and reports whether there is one.
func (s *screen) find(name string) bool {
	at := slices.IndexFunc(s.listed, func(entry store.Header) bool { return nameOf(entry) == name })
	if at >= 0 {
		s.move(s.place(at) - s.cursor)
	}
	return at >= 0
}

func (s *screen) move(lines int) {
	s.cursor = ui.Clamp(s.cursor+lines, 0, len(s.listed)-1)
	s.readSelected()
}

func (s *screen) setFilter(filter string) {
	chosen := nameOf(s.selected())
	s.filter = filter
	if s.list(); nameOf(s.selected()) != chosen {
		s.move(-s.cursor)
	}
}

// openGroup lists the runs of a suite or an A/B, or everything for "".
func (s *screen) openGroup(group string) {
	s.opened, s.cursor = group, 0
	s.list()
}

// goTo selects a run, wherever it is folded away or filtered out.
func (s *screen) goTo(run store.Header) {
	if s.find(run.ID) {
		return
	}
	s.filter = ""
	if s.openGroup(""); !s.find(run.ID) {
		s.openGroup(run.Group)
		s.find(run.ID)
	}
}

func (s *screen) stepInTrend(key string) {
	trend, step := s.trends[s.selected().ID], map[string]int{"[": -1, "]": 1}[key]
	s.goTo(trend.Runs[ui.Clamp(trend.At+step, 0, len(trend.Runs)-1)])
}

func (s *screen) Back() bool {
	switch group := s.opened; {
	case s.enlarged:
		s.enlarged = false
	case s.filter != "":
		s.setFilter("")
	case group != "":
		s.openGroup("")
		s.find(group)
	default:
		return false
	}
	return true
}

func (s *screen) enter() {
	if entry := s.selected(); history.IsFolded(entry) {
		s.openGroup(entry.Group)
	} else {
		s.withRecord(s.open)()
	}
}

func (s *screen) Actions() []ui.Action {
	entry := s.selected()
	var nothing, noRun, noTrend string
	open := ui.Bind("enter", "open this run's charts", s.enter).Hint("charts")
	switch {
	case len(s.listed) == 0:
		nothing, noRun = "there is no run", "there is no run"
	case history.IsFolded(entry):
		noRun = "this is a group of runs; enter lists them"
		open = ui.Bind("enter", "list the runs of this A/B or suite", s.enter).Hint("open")
	case entry.Kind == store.Acceptance:
		open = ui.Bind("enter", "open this acceptance", s.enter).Hint("open")
	}
	if s.trends[entry.ID].Runs == nil {
		noTrend = "no other run has these settings and hosts"
	}
	askFilter := func() { s.w.Ask(&ui.Prompt{Question: "Show runs with:", Text: s.filter, Changed: s.setFilter}) }
	return append(ui.Moves("", s.move), open.Refuse(nothing),
		ui.Bind("r", "run it again", s.withRecord(s.rerun)).Hint("again").Refuse(noRun).Traffic(),
		ui.Bind("b", "pin this run as the baseline, or unpin it", s.withRecord(s.pin)).Hint("baseline").Refuse(noRun),
		ui.Bind("/", "filter the runs", askFilter).Hint("filter"),
		ui.Bind("e", "give it a label", s.askLabel).Hint("label").Refuse(nothing),
		ui.Bind("E", "export an HTML report of it, its sweep or A/B, and the baseline", s.askExport).
			Hint("export").Refuse(nothing),
		ui.Bind("d", "delete it", s.askDelete).Alias("delete").Hint("delete").Refuse(nothing),
		ui.BindEach("[ ]", "go to the previous or next run with these settings", s.stepInTrend).
			Parts("go to the previous run with these settings", "go to the next run with these settings").
			HintIf(noTrend == "", "trend").Refuse(noTrend),
		ui.Bind("F", "fit the charts' scale to the data, or start it at zero", func() { s.fitted = !s.fitted }).
			Hint("fit").Refuse(nothing),
		ui.Bind("z", "give the list the whole screen, or share it", func() { s.enlarged = !s.enlarged }).
			Hint("enlarge").Refuse(nothing),
		ui.Bind("y", "copy its command", s.copyCommand).Refuse(noRun).
			RefuseIf(entry.Kind == store.Mesh, "enter opens the mesh, which has its command").
			RefuseIf(entry.Kind == store.Acceptance, "enter opens the acceptance, whose findings have commands"))
}
