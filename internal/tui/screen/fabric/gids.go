package fabric

import (
	"fmt"

	"github.com/bandscope/bandscope/ibdev"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
)

// gidsPane marks the GID that the test would use, and keeps it in sight.
func (s *screen) gidsPane() pane {
	e := s.selected()
	box := pane{Panel: ui.Panel{Title: "GIDs"}, id: gidsPanel, least: 2}
	if len(e.port.GIDs) == 0 && e.port.GIDSlots > 0 {
		box.Lines = []string{ui.Dim.Paint("The GID table is empty.")}
	} else if len(e.port.GIDs) == 0 {
		box.Lines = []string{ui.Dim.Paint("The GID table cannot be read.")}
	}
	addressWidth := ui.Widest(lists.Map(e.port.GIDs, func(gid ibdev.GID) string { return gid.Address.String() }))
	test := s.w.Settings.Resolved()
	used := [...]*int{test.GIDIndex, test.PeerGIDIndex}[e.Side]
	s.gidLine = ui.Clamp(s.gidLine, 0, len(e.port.GIDs)-1)
	for i, gid := range e.port.GIDs {
		slot := fmt.Sprintf("%2d  %-*s", gid.Index, addressWidth, gid.Address)
		line := text.Printable(report.Join("  ", slot, gid.Type, gid.Netdev))
		if workspace.TargetOf(test, e.Side) == e.Target && used != nil && *used == gid.Index {
			line, box.cursor = line+ui.Accent.Paint(" ← test"), new(i)
		}
		box.Add(func() { s.clickGID(i) }, ui.Pointer(s.focus == gidsPanel && i == s.gidLine)+line)
	}
	if s.focus == gidsPanel {
		box.cursor = new(s.gidLine)
	}
	return box
}

func (s *screen) clickGID(line int) {
	switch {
	case s.focus != gidsPanel:
		s.setFocus(gidsPanel)
	case s.gidLine == line:
		s.openTest()
	}
	s.gidLine = line
}
