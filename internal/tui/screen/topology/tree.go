package topology

import (
	"image"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/topo"
	"github.com/bandscope/bandscope/internal/tui/ui"
)

func linkWords(line topo.Line) string {
	if line.Fault != "" {
		return line.Link + " !"
	}
	return line.Link
}

// treeColumns are the widths of the names and the links.
func (h *host) treeColumns() (names, links int) {
	for _, line := range h.tree {
		names, links = max(names, ui.Width(line.Stem+line.Name)), max(links, ui.Width(linkWords(line)))
	}
	return names, links
}

// treeWidth is about what shows all but the end of a long model's name.
func (h *host) treeWidth() int {
	const addressAndRemark = 56
	names, links := h.treeColumns()
	return names + links + addressAndRemark
}

func (s *screen) drawTree(area image.Rectangle) []string {
	h, box := s.shown(), s.frame(treePanel, "PCIe tree", area)
	faults := len(lists.Filter(h.tree, func(line topo.Line) bool { return line.Fault != "" }))
	box.TopRight = ui.Warning.Paint(report.Known("! %d marked", faults))
	names, links := h.treeColumns()
	box.Lines = make([]string, len(h.tree))
	s.tree.Follow(s.treeLine, area.Dy())
	for i := range h.tree {
		if s.tree.Reaches(i, len(h.tree), area.Dy()) {
			box.Lines[i] = s.treeText(i, names, links, area.Dx()-ui.PanelColumns)
		}
	}
	s.OnClickIn(area, func(_, y int) { s.clickTree(s.tree.LineAt(y)) })
	return s.tree.Render(box, area.Dx(), area.Dy())
}

// treeText leaves out an address or a remark that has no room, so that only a model's name is ever cut.
func (s *screen) treeText(index, names, links, width int) string {
	const leastRemark = 12
	h, line := s.shown(), s.shown().tree[index]
	nameInk, linkInk := ui.Plain, ui.Good
	switch {
	case h.hasCells() && (line.Card == h.cursor.Card || line.Column == h.cursor.Column):
		nameInk = ui.Selected
	case line.Stem == "":
		nameInk = ui.Strong
	case line.Card < 0 && line.Column < 0:
		nameInk = ui.Dim
	}
	if line.Fault != "" {
		linkInk = ui.Warning
	}
	words := ui.Pointer(index == s.treeLine) + ui.Fit(ui.Dim.Paint(line.Stem)+nameInk.Paint(line.Name), names+1)
	if line.Stem == "" {
		return words + ui.Dim.Paint(line.Remark)
	}
	words += ui.Fit(linkInk.Paint(linkWords(line)), links)
	fault := report.Known(" %s", ui.Warning.Paint(line.Fault))
	if ui.Width(words+fault)+1+len(line.Address) <= width {
		words += " " + ui.Dim.Paint(line.Address)
	}
	if words += fault; ui.Width(words)+leastRemark <= width {
		words += " " + line.Remark
	}
	return words
}
