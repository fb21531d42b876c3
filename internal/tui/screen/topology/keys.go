package topology

import (
	"slices"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/topo"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
)

// GlobalActions implements ui.GlobalBinder.
func (s *screen) GlobalActions() []ui.Action {
	local, peer := s.w.Hosts.Both()
	hasGPUs := len(local.Accelerators)+len(peer.Accelerators) > 0
	show := ui.Bind(Key, "show the topology of cards and GPUs", func() { s.w.Show(workspace.Topology) })
	return []ui.Action{show.HintIf(hasGPUs && s.w.Showing == workspace.Fabric, "topology")}
}

func (s *screen) Actions() []ui.Action {
	h, alone := s.shown(), s.w.Hosts.Peer == ""
	const noCell = "there is no cell"
	begun, faulty := h.hasCells() && h.Begun(), len(h.faults()) > 0
	return []ui.Action{
		ui.BindEach(ui.Arrows, "move by a cell, or by a line", s.move),
		ui.Jump(s.move),
		ui.Bind("r", "run the loopback from each card to each GPU and NUMA node", s.measure).Traffic().
			HintIf(!s.running(), "measure").Refuse(s.w.Busy()).Refuse(h.obstacle()),
		ui.Bind("s", "stop measuring, and keep the figures", func() { s.cancel() }).
			HintIf(s.running(), "stop").RefuseIf(!s.running(), "nothing is being measured"),
		ui.Bind("enter", "open the Test screen with this card and this memory", s.openTest).
			Hint("test").RefuseIf(!h.hasCells(), noCell),
		ui.Bind("n", "move to the next cell that is slow or has failed", s.nextFault).
			HintIf(faulty, "next fault").RefuseIf(!faulty, "no cell is slow or has failed"),
		ui.BindEach("[ ]", "show the previous or the next host", func(string) { s.showSide(workspace.Peer - s.side) }).
			HintIf(!alone, "host").RefuseIf(alone, "both ends are on one host"),
		ui.Bind("tab", "move to the next panel: matrix, tree, notes", func() { s.focus = (s.focus + 1) % panels }).
			Hint("panel"),
		ui.Bind("v", "view the distances alone, or the figures", func() { s.distancesOnly = !s.distancesOnly }).
			HintIf(begun, "view").RefuseIf(!begun, "nothing has been measured"),
	}
}

func (h *host) obstacle() string {
	if h.Map == nil {
		return "the host's cards are not known"
	}
	if err := h.Obstacle(); err != nil {
		return err.Error()
	}
	return ""
}

// Back implements ui.Backer.
func (s *screen) Back() bool {
	left := s.focus != matrixPanel
	s.focus = matrixPanel
	return left
}

func (s *screen) showSide(side workspace.Side) {
	s.side, s.notes = side, ui.Viewport{}
	s.findInTree()
}

func (s *screen) move(key string) {
	switch h, rows := s.shown(), ui.Rows[key]; {
	case s.focus == treePanel && rows != 0:
		s.moveInTree(s.treeLine + rows)
	case s.focus == notesPanel && rows != 0:
		s.notes.Scroll(rows)
	default:
		s.moveTo(topo.Place{Card: h.cursor.Card + rows, Column: h.cursor.Column + ui.Columns[key]})
	}
}

func (s *screen) moveTo(place topo.Place) {
	if h := s.shown(); h.hasCells() {
		h.cursor.Card = ui.Clamp(place.Card, 0, len(h.Cards)-1)
		h.cursor.Column = ui.Clamp(place.Column, 0, len(h.Columns)-1)
		s.findInTree()
	}
}

func (s *screen) findInTree() {
	h := s.shown()
	s.treeLine = max(0, slices.IndexFunc(h.tree, func(line topo.Line) bool { return line.Card == h.cursor.Card }))
}

// moveInTree selects the row or the column that a line stands for.
func (s *screen) moveInTree(index int) {
	h := s.shown()
	if len(h.tree) == 0 {
		return
	}
	s.treeLine = ui.Clamp(index, 0, len(h.tree)-1)
	if line := h.tree[s.treeLine]; line.Card >= 0 {
		h.cursor.Card = line.Card
	} else if line.Column >= 0 {
		h.cursor.Column = line.Column
	}
}

func (h *host) faults() []topo.Place {
	if !h.hasCells() || !h.Begun() {
		return nil
	}
	return lists.Filter(h.Places(), func(p topo.Place) bool { return h.At(p).Slow() || h.At(p).Error != "" })
}

func (s *screen) nextFault() {
	faults, from := s.shown().faults(), s.shown().cursor
	later := func(p topo.Place) bool { return p.Card > from.Card || p.Card == from.Card && p.Column > from.Column }
	s.moveTo(faults[max(0, slices.IndexFunc(faults, later))])
}

func (s *screen) clickCell(place topo.Place) {
	if s.focus == matrixPanel && place == s.shown().cursor {
		s.openTest()
		return
	}
	s.focus = matrixPanel
	s.moveTo(place)
}

func (s *screen) clickTree(index int) {
	h := s.shown()
	again := s.focus == treePanel && index == s.treeLine
	s.focus = treePanel
	switch {
	case index < 0 || index >= len(h.tree):
	case again && h.hasCells():
		s.openTest()
	default:
		s.moveInTree(index)
	}
}

// openTest sets the end that is on this host. Where both are, the test is the cell's own loopback.
func (s *screen) openTest() {
	h, test, sides := s.shown(), s.w.Settings.Spec, []workspace.Side{s.side}
	if !h.hasCells() {
		return
	}
	if s.w.Hosts.Peer == "" {
		sides = append(sides, workspace.Peer)
	}
	card, column := h.Cards[h.cursor.Card], h.Columns[h.cursor.Column]
	test.Cards, test.PeerCards = "", ""
	for _, side := range sides {
		test = workspace.Target{Side: side, Device: card.Name, Port: card.Port.Number}.Apply(test)
		if side == workspace.Local {
			test.Memory, test.CPUs = column.Settings(false)
		} else {
			test.PeerMemory, test.PeerCPUs = column.Settings(true)
		}
	}
	s.w.Send(workspace.LoadMsg{Settings: plan.SettingsOf(plan.WithTest(test))})
}
