package topology

import (
	"cmp"
	"image"
	"slices"

	"github.com/bandscope/bandscope/internal/tui/ui"
)

const (
	// besideWidth is the terminal's from which the tree stands beside the matrix, unless it is short.
	besideWidth = 116
	// leastPanel is the height of a panel that has given way.
	leastPanel = 4
)

func (s *screen) View(width, height int) []string {
	s.Zones = nil
	h := s.shown()
	switch {
	case h.Map == nil:
		return s.drawUnknown(width, height)
	case width < besideWidth || len(h.tree) <= height/4:
		return s.drawStacked(width, height)
	}
	left := ui.Clamp(width-h.matrixWidth(), width*3/10, min(width*2/5, h.treeWidth()))
	matrix := s.matrixHeight(width-left, height*2/3)
	side, checks := s.drawLeft(left, height)
	return ui.Beside(side, slices.Concat(
		s.drawMatrix(image.Rect(left, 0, width, matrix)),
		s.drawNotes(image.Rect(left, matrix, width, height), !checks)))
}

// drawLeft puts the checks in the room that the tree leaves, and reports whether all of them are there.
func (s *screen) drawLeft(width, height int) (lines []string, hasChecks bool) {
	h := s.shown()
	tree := len(h.tree) + ui.PanelRows
	if !h.hasCells() || height-tree < leastPanel {
		return s.drawTree(image.Rect(0, 0, width, height)), false
	}
	box, room := ui.Panel{Title: "Checks", Lines: h.checkLines(width - ui.PanelColumns)}, height-tree-ui.PanelRows
	box.BottomRight = ui.OutOfSight(0, min(room, len(box.Lines)), len(box.Lines))
	s.OnClick(0, tree, width, height-tree, func(int, int) { s.focus = notesPanel })
	return append(s.drawTree(image.Rect(0, 0, width, tree)), box.Render(width, height-tree)...), len(box.Lines) <= room
}

// drawStacked gives the panel with the focus what it needs first.
func (s *screen) drawStacked(width, height int) []string {
	const leastTree = 6
	matrix := s.matrixHeight(width, max(height-leastPanel-leastTree, height/2))
	if s.focus != matrixPanel {
		matrix = min(matrix, max(leastPanel+1, height/4))
	}
	tree := min(len(s.shown().tree)+ui.PanelRows, max(leastTree, (height-matrix)*3/5), height-matrix-leastPanel)
	switch s.focus {
	case treePanel:
		tree = min(len(s.shown().tree)+ui.PanelRows, height-matrix-leastPanel)
	case notesPanel:
		tree = min(tree, leastPanel)
	}
	return slices.Concat(
		s.drawMatrix(image.Rect(0, 0, width, matrix)),
		s.drawTree(image.Rect(0, matrix, width, matrix+tree)),
		s.drawNotes(image.Rect(0, matrix+tree, width, height), true))
}

func (s *screen) drawUnknown(width, height int) []string {
	reason := "Looking at the host…"
	switch state := s.w.Hosts.States[s.side]; {
	case state.Err != nil:
		reason = "The host is not known: " + state.Err.Error()
	case state.Stock != "":
		reason = "A " + state.Stock + " server tells nothing of its host."
	}
	box := ui.Panel{Title: s.hostTabs(image.Point{})}
	box.Lines = ui.Centred(reason, width-ui.PanelColumns, height-ui.PanelRows)
	return box.Render(width, height)
}

// hostTabs is the title of a panel that has its corner there.
func (s *screen) hostTabs(corner image.Point) string {
	const longestName = 20
	title := "Topology of"
	for _, side := range s.w.Hosts.Sides() {
		name := ui.Shorten(s.w.Hosts.Name(side), longestName)
		if s.w.Hosts.Peer != "" && side == s.side {
			name = "[" + name + "]"
		}
		s.OnClick(corner.X+3+ui.Width(title), corner.Y, ui.Width(name), 1, func(int, int) { s.showSide(side) })
		title += " " + name
	}
	return title
}

// frame is an empty panel that takes the focus on a click.
func (s *screen) frame(panel int, title string, area image.Rectangle) ui.Panel {
	s.OnClickIn(area, func(int, int) { s.focus = panel })
	box := ui.Panel{Title: title}
	box.Focus(s.focus == panel)
	return box
}

var signInks = map[string]ui.Ink{"✗": ui.Bad, "!": ui.Warning, "~": ui.Dim}

func inkOf(sign string, otherwise ui.Ink) ui.Ink { return cmp.Or(signInks[sign], otherwise) }
