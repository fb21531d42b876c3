package topology

import (
	"cmp"
	"image"
	"strings"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/topo"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/units"
	"github.com/bandscope/bandscope/pcie"
)

const (
	// roomyCell holds a distance beside a figure.
	roomyCell   = 12
	longestCard = 16
)

// A grid is the shape of the matrix in its panel.
type grid struct{ label, cell, lines int }

func (h *host) labelWidth() int {
	names := lists.Map(h.Cards, func(card topo.Card) string { return card.Name })
	return min(ui.Widest(names), longestCard) + ui.Width(ui.Pointer(false)) + 1
}

// matrixWidth is the least that shows every column.
func (h *host) matrixWidth() int {
	return ui.PanelColumns + h.labelWidth() + len(h.Columns)*topo.CellWidth
}

// gridIn gives a cell a second line for its figure, if there is room for that and none beside the distance.
func (h *host) gridIn(width, height int) grid {
	g := grid{label: h.labelWidth(), lines: 1}
	g.cell = ui.Clamp((width-ui.PanelColumns-g.label)/max(1, len(h.Columns)), topo.CellWidth, roomyCell+2)
	if h.Begun() && g.cell < roomyCell && 2*len(h.Cards)+1+ui.PanelRows <= height {
		g.lines = 2
	}
	return g
}

func (s *screen) matrixHeight(width, most int) int {
	h := s.shown()
	return min(most, max(1, len(h.Cards))*h.gridIn(width, most).lines+1+ui.PanelRows)
}

func (s *screen) drawMatrix(area image.Rectangle) []string {
	h, box := s.shown(), s.frame(matrixPanel, "", area)
	box.Title += s.hostTabs(area.Min.Add(image.Pt(ui.Width(box.Title), 0)))
	box.TopRight = s.summary()
	if !h.hasCells() {
		box.Lines = ui.Dim.Wrap("", "A matrix needs a card, and a GPU or a NUMA node.", area.Dx()-ui.PanelColumns)
		return box.RenderIn(area)
	}
	g := h.gridIn(area.Dx(), area.Dy())
	s.cards.Follow(h.cursor.Card, len(h.Cards), (area.Dy()-ui.PanelRows-1)/g.lines)
	s.columns.Follow(h.cursor.Column, len(h.Columns), (area.Dx()-ui.PanelColumns-g.label)/g.cell)
	top, bottom, left, right := s.cards.From, s.cards.To, s.columns.From, s.columns.To
	box.Lines = []string{h.heading(g, left, right)}
	for card := top; card < bottom; card++ {
		box.Lines = append(box.Lines, s.row(g, card, left, right)...)
	}
	s.OnClick(area.Min.X+2, area.Min.Y+2, g.label+(right-left)*g.cell, (bottom-top)*g.lines, func(x, y int) {
		place := topo.Place{Card: top + y/g.lines, Column: left + (x-g.label)/g.cell}
		if x < g.label {
			place.Column = h.cursor.Column
		}
		s.clickCell(place)
	})
	box.BottomLeft = ui.Dim.Paint(s.key())
	across := report.Join(" ", report.Known("←%d", left), report.Known("→%d", len(h.Columns)-right))
	box.BottomRight = report.Join(" ", ui.Dim.Paint(across), ui.OutOfSight(top, bottom, len(h.Cards)))
	return box.RenderIn(area)
}

func (s *screen) showsFigures() bool { return s.shown().Begun() && !s.distancesOnly }

func (s *screen) key() string {
	if !s.showsFigures() {
		return "near PIX PXB PHB NODE SYS far"
	}
	unit := "MiB/s"
	if s.w.Unit.Scale(1) == 1 {
		unit = "Gb/s"
	}
	return unit + "  ! slow  ✗ failed  ~ starved"
}

func (s *screen) summary() string {
	h := s.shown()
	if !h.Begun() && h.Virtual {
		return ui.Warning.Paint("! a virtual machine's tree")
	}
	if !h.Begun() {
		return units.Several(len(h.Cards), "card") + ", " + units.Several(len(h.Host.Accelerators), "GPU")
	}
	counts := map[string]int{}
	for _, place := range h.Places() {
		counts[h.At(place).Sign()]++
	}
	faults := report.Join("  ", ui.Bad.Paint(report.Known("✗ %d failed", counts["✗"])),
		ui.Warning.Paint(report.Known("! %d slow", counts["!"])), report.Known("~ %d starved", counts["~"]))
	_, left := h.Next()
	switch _, live := s.live(); {
	case left && !live:
		return report.Join("  ", faults, "■ stopped at "+h.Progress())
	case left || faults != "":
		return faults
	}
	return ui.Good.Paint("✓ none slow")
}

func (h *host) heading(g grid, left, right int) string {
	var line strings.Builder
	line.WriteString(ui.Spaces(g.label))
	for i, column := range h.Columns[left:right] {
		ink := ui.Dim.SelectedIf(left+i == h.cursor.Column)
		line.WriteString(ink.Paint(centred(column.Name, g.cell)))
	}
	return line.String()
}

func (s *screen) row(g grid, card, left, right int) []string {
	h, ink := s.shown(), ui.Plain
	if card == h.cursor.Card {
		ink = ui.Selected
	} else if !h.Cards[card].Port.Usable() {
		ink = ui.Dim
	}
	label := ui.Fit(ui.Pointer(card == h.cursor.Card)+ink.Paint(text.Printable(h.Cards[card].Name)), g.label)
	lines := []string{label, ui.Spaces(g.label)}[:g.lines]
	for column := left; column < right; column++ {
		place := topo.Place{Card: card, Column: column}
		for i, words := range s.cellWords(g, place) {
			if place == h.cursor {
				words = bracketed(words, g.cell)
			}
			lines[i] += s.cellInk(place).Paint(centred(words, g.cell))
		}
	}
	return lines
}

// cellWords has one for each line of the cell.
func (s *screen) cellWords(g grid, place topo.Place) []string {
	distance, figure := cmp.Or(string(s.shown().At(place).Distance), "?"), s.figure(place)
	switch {
	case !s.showsFigures():
		return []string{distance, ""}[:g.lines]
	case g.lines > 1:
		return []string{distance, figure}
	case g.cell >= roomyCell:
		return []string{ui.Fit(distance, len(pcie.NODE)) + ui.Column{Width: topo.CellWidth, Right: true}.Pad(figure)}
	}
	return []string{figure}
}

func (s *screen) figure(place topo.Place) string {
	h := s.shown()
	switch live, has := s.live(); {
	case has && live == place:
		return "●"
	case h.At(place).BitsPerSecond > 0:
		value := s.w.Unit.Scale(h.At(place).BitsPerSecond)
		if value == h.At(place).BitsPerSecond {
			value /= 1e9
		}
		return topo.Figure(value) + h.At(place).Sign()
	case h.At(place).Error != "":
		return "✗"
	case h.Excuse(place) != "":
		return "-"
	}
	return "·"
}

var distanceInks = map[pcie.Distance]ui.Ink{
	pcie.PIX: ui.GoodFill, pcie.PXB: ui.GoodFill, pcie.PHB: ui.Accent, pcie.SYS: ui.Dim, "": ui.Dim,
}

func (s *screen) cellInk(place topo.Place) ui.Ink {
	cell := s.shown().At(place)
	switch {
	case s.showsFigures() && cell.Error != "":
		return ui.BadFill
	case s.showsFigures() && cell.Slow():
		return ui.WarningFill
	case s.showsFigures() && (!cell.Tried() || cell.Starved):
		return ui.Dim
	}
	return distanceInks[cell.Distance]
}

func centred(words string, width int) string {
	return ui.Fit(ui.Spaces((width-ui.Width(words)+1)/2)+words, width)
}

// bracketed gives up its closing bracket before any of a figure.
func bracketed(words string, width int) string {
	if ui.Width(words) > width-2 {
		return "[" + words
	}
	return "[" + centred(words, width-2) + "]"
}
