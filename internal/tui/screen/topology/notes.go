package topology

import (
	"cmp"
	"image"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/topo"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/pcie"
)

// drawNotes has the selected cell first, and then all that is wrong, that card's other cells, the legend
// and the cell's other checks.
func (s *screen) drawNotes(area image.Rectangle, withChecks bool) []string {
	h, width := s.shown(), area.Dx()-ui.PanelColumns
	box := ui.Panel{Title: "Notes"}
	if h.hasCells() {
		box.Title, box.Lines = text.Printable(h.Name(h.cursor)), s.selectedLines(width)
	}
	s.addRemarks(&box, width)
	if h.hasCells() {
		s.addBars(&box, width)
		box.Lines = slices.Concat(box.Lines, []string{""}, legend())
	}
	if h.hasCells() && withChecks {
		box.Lines = slices.Concat(box.Lines, []string{""}, h.checkLines(width))
	}
	box.Focus(s.focus == notesPanel)
	s.OnLineClick(area, box, &s.notes, func() { s.focus = notesPanel })
	if s.focus != notesPanel {
		s.notes = ui.Viewport{}
	}
	return s.notes.Render(box, area.Dx(), area.Dy())
}

func (s *screen) selectedLines(width int) []string {
	h := s.shown()
	cell, way := h.At(h.cursor), "The distance is not known."
	for _, meaning := range topo.Meanings {
		if meaning.Distance == cell.Distance {
			way = string(cell.Distance) + ": " + meaning.Words + "."
		}
	}
	var outcome string
	switch {
	case cell.Error != "":
		outcome = "It could not run: " + cell.Error
	case cell.BitsPerSecond > 0:
		outcome = h.Measured(h.cursor, s.w.Unit.Rate) + "."
	case h.Excuse(h.cursor) != "":
		outcome = "Not to be measured: " + h.Excuse(h.cursor) + "."
	}
	sign := report.Known("%s ", cell.Sign())
	return append(inkOf(cell.Sign(), ui.Strong).Wrap(sign, outcome, width), ui.Plain.Wrap("", way, width)...)
}

// addRemarks leaves out a finding that the selected cell has just given. A click on any other selects its cell.
func (s *screen) addRemarks(box *ui.Panel, width int) {
	h := s.shown()
	for _, sentence := range h.Notes() {
		box.Add(nil, ui.Plain.Wrap("", sentence, width)...)
	}
	for _, finding := range h.Findings(s.w.Unit.Rate) {
		if finding.Place != h.cursor || finding.Sign == "~" {
			lines := inkOf(finding.Sign, ui.Plain).Wrap(finding.Sign+" ", finding.Text, width)
			box.Add(func() { s.clickCell(finding.Place) }, lines...)
		}
	}
	for _, concern := range h.concerns {
		box.Add(nil, ui.Warning.Wrap("! ", concern.Subject+": "+concern.Detail, width)...)
		box.Add(nil, ui.Dim.Wrap("  fix: ", concern.Fix, width)...)
	}
}

// checkLines are the checks of the selected card, its GPU and the host that did not warn.
func (h *host) checkLines(width int) []string {
	subjects := []string{"host", h.Cards[h.cursor.Card].Name}
	if gpu := h.Columns[h.cursor.Column].GPU; gpu != nil {
		subjects = append(subjects, gpu.Address)
	}
	var lines []string
	for _, check := range h.checks {
		switch {
		case !slices.Contains(subjects, check.Subject):
		case check.Status == doctor.Pass:
			lines = append(lines, ui.Dim.Wrap("✓ ", check.Check+": "+check.Detail, width)...)
		case check.Status == doctor.Unknown:
			lines = append(lines, ui.Dim.Wrap("? ", check.Check+": "+check.Detail, width)...)
		}
	}
	return lines
}

// addBars draws the selected card's row: its figures, or until there are any the payload that PCIe allows.
func (s *screen) addBars(box *ui.Panel, width int) {
	const words = 31
	h := s.shown()
	card, title := h.Cards[h.cursor.Card], "What the card's own PCIe links allow; r measures"
	rates := lists.Map(h.Columns, func(column topo.Column) float64 { return allowed(card.Card, column.GPU) })
	if h.Begun() {
		title = "Its loopback to each place"
		rates = lists.Map(card.Cells, func(c topo.Cell) float64 { return c.BitsPerSecond })
	}
	box.Add(nil, "", ui.Dim.Paint(title))
	most := slices.Max(rates)
	for i, cell := range card.Cells {
		line := ui.Pointer(i == h.cursor.Column) + ui.Fit(h.Columns[i].Name, topo.CellWidth+1) +
			ui.Fit(cmp.Or(string(cell.Distance), "?"), len(pcie.NODE)+1)
		figure, bar := "-", ""
		if rates[i] > 0 {
			figure = s.w.Unit.Rate(rates[i])
			bar = strings.Repeat("■", int(float64(max(0, width-words))*rates[i]/most))
		}
		line += ui.Column{Width: 14, Right: true}.Pad(figure) + ui.Fit(" "+cell.Sign(), 3)
		line += inkOf(cell.Sign(), ui.Accent).Paint(bar)
		place := topo.Place{Card: h.cursor.Card, Column: i}
		box.Add(func() { s.clickCell(place) }, line)
	}
}

// allowed is in bits a second, or zero. A GPU's own links are left out, since an idle one lowers their speed.
func allowed(card, gpu *pcie.Card) (least float64) {
	for _, span := range card.SpansTo(gpu) {
		if gbps, _ := card.Payload(span); gbps > 0 && (least == 0 || gbps*1e9 < least) {
			least = gbps * 1e9
		}
	}
	return least
}

func legend() (lines []string) {
	for _, meaning := range topo.Meanings {
		name := distanceInks[meaning.Distance].Paint(centred(string(meaning.Distance), topo.CellWidth))
		lines = append(lines, name+" "+ui.Dim.Paint(meaning.Words))
	}
	return lines
}
