package history

import (
	"image"
	"slices"

	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/units"
)

const (
	// From this width the details and the charts stand side by side.
	sideBySideWidth = 110
	// These are the fewest rows in which each panel is of use.
	leastChart, leastDetails = 8, 4
	// listOverhead is the list's border and heading.
	listOverhead = ui.PanelRows + 1
)

func (s *screen) View(width, height int) []string {
	s.width, s.Zones = width, nil
	warning := s.warning(width)
	height -= len(warning)
	if len(s.listed) == 0 {
		return append(s.emptyPanel(width, height), warning...)
	}
	lines := s.banner(width)
	room := height - len(lines)
	listHeight := s.listHeight(room)
	lines = append(lines, s.listPanel(image.Rect(0, len(lines), width, len(lines)+listHeight))...)
	if listHeight < room {
		lines = append(lines, s.lowerPanels(image.Rect(0, len(lines), width, height))...)
	}
	return append(lines, warning...)
}

// listHeight does not depend on the selected row, so that the rows stay still.
func (s *screen) listHeight(room int) int {
	most := max(room-leastChart-leastDetails, 0)
	if s.opened == "" {
		most = min(most, room/2)
	}
	if s.enlarged || most <= listOverhead+1 {
		return room
	}
	return min(len(s.listed)+listOverhead, most)
}

func (s *screen) warning(width int) []string {
	if len(s.warnings) == 0 {
		return nil
	}
	const mostLines = 3
	warning := units.Several(len(s.warnings), "record") + " left out: " + s.warnings[0].Error()
	lines := ui.Warning.Wrap(" ⚠ ", warning, width-1)
	return lines[:min(len(lines), mostLines)]
}

// banner heads the runs of an A/B with its sides and its verdict.
func (s *screen) banner(width int) []string {
	whole := s.wholes[s.opened]
	if !history.IsAB(whole) {
		return nil
	}
	box := ui.Panel{Title: history.Title(whole), Lines: s.verdictLines(whole, width-ui.PanelColumns)}
	return box.Render(width, len(box.Lines)+ui.PanelRows)
}

// lowerPanels are the selected row's details, and as many of its charts as fit.
func (s *screen) lowerPanels(area image.Rectangle) []string {
	charts := s.charts()
	if area.Dx() < sideBySideWidth || len(charts) == 0 {
		return s.detailsOver(charts, area, true)
	}
	const widestDetails = 90
	left, right := ui.CutColumns(area, min(area.Dx()/2, widestDetails))
	beside := ui.Clamp(area.Dy()/(leastChart+2), 1, max(1, len(charts)-1))
	return ui.Beside(s.detailsOver(charts[beside:], left, false), stack(charts[:beside], right))
}

// detailsOver gives charts the room that the details leave. With insist, the details give
// way to a trend or an A/B's sides.
func (s *screen) detailsOver(charts []chart, area image.Rectangle, insist bool) []string {
	details := s.details(area.Dx() - ui.PanelColumns)
	left := area.Dy() - len(details.Lines) - ui.PanelRows
	if entry := s.selected(); insist && (history.IsAB(entry) || s.trends[entry.ID].Runs != nil) {
		left = max(left, leastChart)
	}
	charts = charts[:ui.Clamp(left/leastChart, 0, len(charts))]
	if len(charts) == 0 {
		left = 0
	}
	height := area.Dy() - left
	if hidden := len(details.Lines) + ui.PanelRows - height; hidden > 0 {
		details.BottomRight = ui.Dim.Paint(units.Several(hidden, "more line") + " on a larger screen")
	}
	above, below := ui.CutRows(area, height)
	s.OnClickIn(above, func(int, int) { s.enter() })
	return append(details.RenderIn(above), stack(charts, below)...)
}

// stack shares an area's rows evenly.
func stack(charts []chart, area image.Rectangle) (lines []string) {
	for i, draw := range charts {
		part := area
		part.Min.Y, part.Max.Y = area.Min.Y+len(lines), area.Min.Y+area.Dy()*(i+1)/len(charts)
		lines = append(lines, draw(part).RenderIn(part)...)
	}
	return lines
}

func (s *screen) emptyPanel(width, height int) []string {
	box, room := ui.Panel{Title: "Runs", TopRight: s.tally()}, width-ui.PanelColumns
	switch {
	case s.shown == 0:
		box.Lines = ui.Centred("Reading the history…", room, height-ui.PanelRows)
	case s.filter != "":
		const advice = "A filter takes words such as write_bw, qps=4, failed, a host or a label. esc drops it."
		box.Lines = ui.Centred("No run matches. "+advice, room, height-ui.PanelRows)
	default:
		box.Lines = s.invitation(room, height-ui.PanelRows)
	}
	return box.Render(width, height)
}

// invitation says what the screen will hold, and how to get there.
func (s *screen) invitation(width, height int) []string {
	const blockWidth = 64
	key := func(key, meaning string) string { return ui.Accent.Paint(ui.Fit(key, 17)) + meaning }
	lines := slices.Concat(
		[]string{ui.Strong.Paint("No run has ended yet."), ""},
		ui.Plain.Wrap("", "Every run is kept here, with what changed and its effect. "+
			"An A/B is one row with its verdict, and settings that you run again get a trend.", blockWidth),
		[]string{"", key("2, then r", "run a test; s stops it"), key("4", "test many hosts"),
			key("bandscope run", "its runs are listed here too"), ""},
		ui.Dim.Wrap("", "They are kept in "+s.store.Folder, blockWidth))
	for i := range lines {
		lines[i] = ui.Spaces((width-blockWidth)/2) + lines[i]
	}
	return append(ui.Exactly(nil, (height-len(lines))/2), lines...)
}
