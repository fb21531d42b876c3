package fabric

import (
	"slices"

	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
)

func (s *screen) Actions() []ui.Action {
	unfilter := ui.Bind("esc", "show all ports again", func() { s.endFilter("") }).Hint("all")
	if s.input != nil {
		keep := ui.Bind("enter", "keep the filter", func() { s.endFilter(s.filter) }).Hint("keep the filter")
		return []ui.Action{keep, unfilter, s.input.Action(func() { s.setFilter(s.input.Value()) })}
	}
	actions := ui.Moves("", s.move)
	if s.filter != "" {
		actions = append(actions, unfilter)
	}
	alone, e := s.hosts.Peer == "", s.selected()
	actions = append(actions,
		ui.Bind("enter", "open the Test screen with this port, this GID, or the marked cards", s.openTest).
			Hint("test").HintIf(s.pickedGID() != nil, "use GID").HintIf(s.usesMarks(), "test the marked"))
	return append(append(actions, s.markActions()...),
		ui.Bind("n", "move to the next port with a fault", func() { s.selectEntry(s.nextFault()) }).
			HintIf(s.nextFault() >= 0, "next fault").RefuseIf(s.nextFault() < 0, "no port has a fault"),
		ui.Bind("tab", "move to the next panel: ports, every check, GIDs, details", s.nextPanel).Hint("panel"),
		ui.Bind("w", "watch every port's traffic and errors", s.watch).Hint("watch"),
		ui.Bind("V", "prove the path with one byte and one full packet", s.prove).Traffic().
			HintIf(!alone, "prove").HintIf(s.proving, "proving…").
			RefuseIf(alone, "a path needs a peer").
			RefuseIf(!s.hosts.Ready(), "the hosts are not known yet").
			RefuseIf(e.Sockets, "choose an RDMA port").
			RefuseIf(s.proving, "a test is running").Refuse(s.w.Busy()),
		ui.Bind("/", "show only the ports that match some words", s.beginFilter).Hint("filter"),
		ui.Bind("g", "pick one of this port's GIDs", s.toggleGIDs).
			HintIf(!e.Sockets, "GIDs").RefuseIf(e.Sockets, "choose an RDMA port"),
		ui.BindEach("←→ h l", "move to the other host, or along the transports", s.moveAcross).
			HintIf(!alone, "host").RefuseIf(alone && !e.Sockets, "both ends are on one host"),
		ui.Bind("r", "look at the hosts again", s.hosts.Discover).Hint("refresh").HintIf(s.hosts.Err() != nil, "retry"))
}

// Back implements ui.Backer.
func (s *screen) Back() bool {
	left := s.focus != portsPanel
	s.setFocus(portsPanel)
	return left
}

// setFocus also takes the panel back to its top.
func (s *screen) setFocus(panel int) { s.focus, s.gidLine, s.scrolled = panel, 0, ui.Viewport{} }

func (s *screen) nextPanel() {
	next := s.focus%detailPanel + 1
	if next == gidsPanel && s.selected().Sockets {
		next++
	}
	s.setFocus(next)
}

func (s *screen) toggleGIDs() {
	if s.focus == gidsPanel {
		s.setFocus(portsPanel)
	} else {
		s.setFocus(gidsPanel)
	}
}

func (s *screen) watch() {
	s.w.Show(workspace.Watch)
	s.w.Send(workspace.WatchMsg{Target: s.selected().Target})
}

// openTest lets the command line's choice stand when the cursor is only the console's guess: before
// the ports are known, or when none of them is the one that was asked for.
func (s *screen) openTest() {
	e := s.selected()
	e.GID = s.pickedGID()
	s.w.Show(workspace.Test)
	if !s.usesMarks() && (s.moved || e.GID != nil || !s.hosts.Looking() && e.suits(s.w.Sweep.Base)) {
		s.w.Send(workspace.AimMsg{Target: e.Target})
	}
}

// usesMarks holds unless the cursor has been put on something that cards cannot be.
func (s *screen) usesMarks() bool {
	onSockets := s.moved && s.selected().Sockets
	return s.w.Settings.Spec.Cards != "" && s.pickedGID() == nil && !onSockets
}

func (s *screen) pickedGID() *int {
	if gids := s.selected().port.GIDs; s.focus == gidsPanel && s.gidLine < len(gids) {
		return new(gids[s.gidLine].Index)
	}
	return nil
}

func (s *screen) move(lines int) {
	switch s.focus {
	case portsPanel:
		s.moveTo(ui.Clamp(s.cursor+lines, 0, len(s.entries)-1))
	case gidsPanel:
		s.gidLine = ui.Clamp(s.gidLine+lines, 0, len(s.selected().port.GIDs)-1)
	default:
		s.scrolled.Scroll(lines)
	}
}

func (s *screen) moveAcross(key string) {
	if e := s.selected(); e.Sockets {
		s.moveTo(ui.Clamp(s.cursor+ui.Columns[key], s.indexOf(sockets), len(s.entries)-1))
	} else if at := s.landingOn(workspace.Peer - e.Side); at >= 0 {
		s.moveTo(at)
	}
}

// nextFault goes round the list, and is -1 if no port has one.
func (s *screen) nextFault() int {
	return ui.NextWhere(s.cursor, len(s.entries), func(at int) bool {
		e := s.entries[at]
		return len(s.concernsOf(e)) > 0 || s.hosts.Traffic[e.Target].NewErrors() > 0
	})
}

func (s *screen) moveTo(index int) {
	if left := s.selected(); !left.Sockets {
		s.last[left.Side] = left.Target
	}
	s.cursor, s.chosen = index, s.entries[index].Target
	s.moved = true
	s.setFocus(s.focus)
}

// Click implements ui.Clicker. The zones of a view that is out of date may lead to entries that have gone.
func (s *screen) Click(x, y int) {
	if s.drawn == nil {
		s.View(s.width, s.height)
	}
	s.Zones.Click(x, y)
}

func (s *screen) clickEntry(index int) {
	if index == s.cursor && s.focus == portsPanel {
		s.moved = true
		s.openTest()
	} else {
		s.selectEntry(index)
	}
}

func (s *screen) selectEntry(index int) {
	s.setFocus(portsPanel)
	s.moveTo(index)
}

func (s *screen) beginFilter() {
	s.input, s.focus = ui.NewInput(s.filter), portsPanel
	s.setFilter(s.filter)
}

func (s *screen) endFilter(filter string) {
	s.input, s.focus = nil, portsPanel
	s.setFilter(filter)
}

// setFilter counts a port that a filter led to as chosen, so that it stays when the filter goes.
func (s *screen) setFilter(filter string) {
	s.filter = filter
	s.relist(false)
	if filter == "" || len(s.entries) == 1 {
		return
	}
	if s.selected().Target == sockets {
		s.cursor = slices.IndexFunc(s.entries, func(e entry) bool { return e.Target != sockets })
	}
	s.moveTo(s.cursor)
}
