package subnet

import (
	"fmt"
	"image"
	"slices"
	"time"

	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/units"
)

// narrowestTree has room for a port's traffic.
const narrowestTree = 80

func (s *screen) View(width, height int) []string {
	s.Zones = s.Zones[:0]
	if s.tree == nil {
		return s.drawWelcome(width, height)
	}
	top := slices.Concat([]string{ui.Shorten(" "+s.tree.summary(), width)}, s.notice(width))
	treeArea, detailsArea := s.divide(image.Rect(0, len(top), width, height))
	s.detailsArea = detailsArea
	tree, details := s.drawTree(treeArea), s.drawDetails(detailsArea)
	if treeArea.Dx() < width {
		return append(top, ui.Beside(tree, details)...)
	}
	return slices.Concat(top, tree, details)
}

// divide gives the panel with the focus the most room, where one stands above the other.
func (s *screen) divide(area image.Rectangle) (tree, details image.Rectangle) {
	const leastPanel, narrowestDetails = 5, 70
	if area.Dx() >= narrowestTree+narrowestDetails {
		return ui.CutColumns(area, min(area.Dx()-narrowestDetails, area.Dx()*3/5))
	}
	rows := area.Dy() * 3 / 5
	if s.onDetails {
		rows = min(rows, leastPanel)
	}
	return ui.CutRows(area, rows)
}

// notice is what is under way or has gone wrong, above a tree that is still on show.
func (s *screen) notice(width int) []string {
	const mostLines = 3
	var lines []string
	switch {
	case s.walk != nil:
		lines = []string{" " + s.progress()}
	case s.refusals != nil:
		lines = ui.Bad.Wrap(" ✗ ", "The walk failed. "+report.Join("; ", s.refusals...), width-1)
	case s.live != nil && s.live.trouble != nil:
		words := fmt.Sprintf("The counters are tried again in %v: %v", s.live.pause, s.live.trouble)
		lines = ui.Warning.Wrap(" ! ", words, width-1)
	}
	return lines[:min(len(lines), mostLines)]
}

func (s *screen) progress() string {
	return ui.Accent.Paint("◌ Walking the subnet: "+units.Several(s.walk.nodes.Load(), "node")+" so far.") + " s stops."
}

func (s *screen) drawTree(area image.Rectangle) []string {
	t, columns := s.tree, s.columns(area.Dx()-ui.PanelColumns)
	t.window.Follow(t.cursor, len(t.rows), area.Dy()-ui.PanelRows-1)
	box := ui.Panel{Title: t.title(), TopRight: ui.Dim.Paint(t.origin + t.taken())}
	box.Focus(!s.onDetails)
	if s.live == nil && s.walk == nil {
		box.BottomLeft = ui.Dim.Paint("no traffic or routes until r walks")
	}
	box.Lines = []string{heading(columns)}
	t.window.Fill(&box, func(i int) string { return s.line(t.rows[i], i == t.cursor, columns) })
	s.OnClickIn(area, func(int, int) { s.onDetails = false })
	s.OnRowClick(area, t.window, s.clickRow)
	return box.RenderIn(area)
}

// title names the switch of the first ports in sight, once its own row has scrolled away.
func (t *tree) title() string {
	if rows := t.inSight(); len(rows) > 0 && rows[0].end.Port != 0 {
		return "Subnet: " + rows[0].branch.name
	}
	return "Subnet"
}

func (t *tree) taken() string {
	if t.Taken.IsZero() {
		return ""
	}
	return ", " + t.Taken.Local().Format(time.DateTime)
}

func (s *screen) drawWelcome(width, height int) []string {
	const widestText = 100
	room := min(width-ui.PanelColumns, widestText)
	box := ui.Panel{Title: "Subnet", Lines: s.outcome(room)}
	offer := func(key, words string) {
		lines := ui.Plain.Wrap(ui.Selected.Paint(ui.Fit(key, 7)), words, room)
		s.OnClick(0, 1+len(box.Lines), width, len(lines), func(int, int) { s.w.Send(ui.Press(key)) })
		box.Lines = append(append(box.Lines, lines...), "")
	}
	offer("enter", "Walk the InfiniBand subnet from this host, or through the peer if only that may. The walk asks "+
		"each switch and card what it is and where its cables lead. It only reads, a few requests at a time. "+
		"It needs access to /dev/infiniband/umad*, which is usually root's.")
	offer("e", "Open a file with the output of ibnetdiscover or iblinkinfo. That needs no privileges, and has no "+
		"traffic or routes.")
	if last := s.recorded; last != nil {
		offer("v", "View the last recorded discovery"+last.taken()+":")
		box.Lines[len(box.Lines)-1] = ui.Spaces(7) + last.summary()
	}
	return box.Render(width, height)
}

// outcome heads the empty screen.
func (s *screen) outcome(width int) (lines []string) {
	// This leaves room for the keys on the smallest screen.
	const mostLines = 5
	switch {
	case s.walk != nil:
		return []string{s.progress(), ""}
	case s.refusals == nil:
		return append(ui.Strong.Wrap("", "See the switches, cables and routes beyond this host's port, and which of "+
			"them are slow, busy or faulty. Nothing is sent until you ask.", width), "")
	}
	lines = []string{ui.Bad.Paint("The subnet could not be walked.")}
	for _, refusal := range s.refusals {
		wrapped := ui.Warning.Wrap("✗ ", refusal, width)
		lines = append(lines, wrapped[:min(len(wrapped), mostLines)]...)
	}
	return append(lines, "")
}
