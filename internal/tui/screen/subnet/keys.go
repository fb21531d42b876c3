package subnet

import (
	"image"

	"github.com/bandscope/bandscope/internal/tui/ui"
)

func (s *screen) Actions() []ui.Action {
	const noMap = "no subnet has been walked or opened"
	empty, walking := s.tree == nil, s.walk != nil
	faulty := !empty && len(s.tree.faults.stops) > 0
	return []ui.Action{
		ui.Bind("s", "stop the walk", s.stop).HintIf(walking, "stop").RefuseIf(!walking, "no walk is under way"),
		s.enterAction(),
		ui.BindEach("↑↓ k j", "move by a line", s.move).RefuseIf(empty, noMap),
		ui.Jump(s.move).RefuseIf(empty, noMap),
		ui.Bind("← h", "fold, or step out", s.moving((*tree).outwards)).RefuseIf(empty, noMap),
		ui.Bind("→ l", "unfold, step in, or follow the cable", s.moving((*tree).inwards)).RefuseIf(empty, noMap),
		ui.Bind("/", "find a host, a switch, a LID or a GUID", s.find).HintIf(!empty, "find").RefuseIf(empty, noMap),
		ui.Bind("n", "move to the next fault", s.moving((*tree).nextFault)).
			HintIf(faulty, "next fault").RefuseIf(empty, noMap).RefuseIf(!faulty, "no cable or node has a fault"),
		ui.Bind("r", "run the discovery: walk the subnet", s.startWalk).
			HintIf(!empty && !walking, "walk").RefuseIf(walking, "a walk is under way"),
		ui.Bind("space", "fold or unfold", s.moving((*tree).fold)).HintIf(!empty, "fold").RefuseIf(empty, noMap),
		ui.Bind("tab", "move between the tree and the details", func() { s.onDetails = !s.onDetails }).
			HintIf(!empty, "panel").RefuseIf(empty, noMap),
		ui.Bind("v", "view the last recorded discovery", func() { s.show(s.recorded) }).
			HintIf(empty && s.recorded != nil, "view the last").
			RefuseIf(!empty, "a subnet is on show").RefuseIf(s.recorded == nil, "none has been recorded"),
		ui.Bind("e", "type the name of a dump to open", s.askForDump).Hint("open a dump"),
	}
}

func (s *screen) enterAction() ui.Action {
	if s.tree == nil {
		return ui.Bind("enter", "walk the subnet", s.startWalk).Hint("walk").RefuseIf(s.walk != nil, "a walk is under way")
	}
	at, target := s.tree.selected(), s.tree.target()
	switch node := s.tree.Node(target.Node); {
	case isHost(node):
		return ui.Bind("enter", "test against this host", func() { s.askToTest(target) }).
			Hint("test").Refuse(s.obstacle(node))
	case at.end.Port != 0:
		return ui.Bind("enter", "follow the cable", s.moving((*tree).inwards)).
			Hint("follow").RefuseIf(!isSwitch(node), "this port leads to no host or switch")
	}
	return ui.Bind("enter", "fold or unfold", s.moving((*tree).fold)).Hint("open")
}

// moving wraps whatever may change the selection, so that the details follow it.
func (s *screen) moving(change func(*tree)) func() {
	return func() {
		change(s.tree)
		s.onDetails, s.details = false, ui.Viewport{}
		s.traceSoon()
	}
}

func (s *screen) move(key string) {
	if s.onDetails {
		s.details.Scroll(ui.Rows[key])
		return
	}
	s.moving(func(t *tree) { t.move(ui.Rows[key]) })()
}

// Back implements ui.Backer.
func (s *screen) Back() bool {
	left := s.onDetails
	s.onDetails = false
	return left
}

// Scroll implements ui.Scroller. The wheel turns the panel that it is over.
func (s *screen) Scroll(x, y, lines int) bool {
	switch {
	case s.tree == nil:
	case image.Pt(x, y).In(s.detailsArea):
		s.details.Scroll(lines)
	default:
		s.moving(func(t *tree) { t.move(lines) })()
	}
	return true
}

func (s *screen) clickRow(index int) {
	switch {
	case index >= len(s.tree.rows):
	case index == s.tree.cursor && !s.onDetails:
		s.w.Send(ui.Press("enter"))
	default:
		s.moving(func(t *tree) { t.cursor = index })()
	}
}
