package mesh

import (
	"cmp"
	"image"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/tui/ui"
)

// findings has the faults first, and then the rest of the summary. selected is the first line of the selected fault.
func (s *screen) findings(width int, withEvidence bool) (box ui.Panel, selected int) {
	box.Title = "Findings"
	if s.running() {
		box.Add(nil, ui.Dim.Wrap("", "Faults are named at the end, once each outlier has run again alone.", width)...)
	}
	box.Add(nil, ui.Warning.Wrap("⚠ ", s.failure, width)...)
	for i, fault := range s.faults {
		mark, ink := ui.Bad.Paint("✗ "), ui.Strong
		if i+1 == s.fault {
			mark, ink, selected = ui.Selected.Paint("▸ "), ui.Selected, len(box.Lines)
		}
		lines := ui.Hang(mark, ink.Wrap("", fault.Words, width-2))
		if withEvidence {
			lines = append(lines, ui.Dim.Wrap("  ", fault.Evidence, width)...)
		}
		box.Add(func() { s.clickFault(i) }, lines...)
	}
	box.Add(nil, ui.Bullets(width, s.remarks...)...)
	return box, selected
}

func (s *screen) clickFault(number int) {
	if number+1 == s.fault && s.cursor == s.faults[number].Link {
		s.open()
	} else {
		s.showFault(number)
	}
}

// findingsPanel gives the evidence only if every fault's words would still be in sight.
func (s *screen) findingsPanel(area image.Rectangle) []string {
	const rowsForEvidence = 5
	roomy := area.Dy() >= rowsForEvidence*len(s.faults)+ui.PanelRows
	box, selected := s.findings(area.Dx()-ui.PanelColumns, roomy)
	if s.fault > 0 {
		s.faultList.Follow(selected, area.Dy())
	}
	s.OnLineClick(area, box, &s.faultList, func() { s.summarising = !s.running() })
	return s.faultList.Render(box, area.Dx(), area.Dy())
}

// hostsPanel lists the hosts around the cursor's sender, with a bar for the worse of each one's two medians.
func (s *screen) hostsPanel(found *mesh.Map, rail *mesh.Rail, area image.Rectangle) []string {
	u, name := s.unitOf(found, rail), ui.Column{Width: max(s.names.Width, len("host"))}
	figure := ui.Column{Width: len(" receives"), Right: true}
	s.hostList.Follow(s.cursor.From, len(found.Hosts), area.Dy()-ui.PanelRows-1)
	box := ui.Panel{
		Title: "Hosts", TopRight: ui.Dim.Paint("median " + u.Name),
		Lines: []string{ui.Dim.Paint("  " + name.Pad("host") + figure.Pad("sends") + figure.Pad("receives"))},
	}
	barWidth := area.Dx() - ui.PanelColumns - ui.Width(box.Lines[0]) - 2
	s.hostList.Fill(&box, func(host int) string {
		medians, selected := s.mediansOf(found, rail, host), host == s.cursor.From
		line := ui.Pointer(selected) + ui.Plain.SelectedIf(selected).Paint(name.Pad(s.names.Short[host]))
		for _, median := range medians {
			line += figure.Pad(cmp.Or(u.Figure(median), "-"))
		}
		return line + "  " + bar(found, rail, medians, barWidth)
	})
	s.OnRowClick(area, s.hostList, func(host int) {
		if host == s.cursor.From {
			s.open()
		} else if s.cursor.From = host; host == s.cursor.To {
			s.cursor.To = (host + 1) % len(s.names.Short)
		}
	})
	return box.RenderIn(area)
}

func (s *screen) mediansOf(found *mesh.Map, rail *mesh.Rail, host int) [2]float64 {
	medians, known := s.medians[railHost{s.rail, host}]
	if !known {
		medians = found.Medians(rail, host)
	}
	if !s.running() {
		s.medians[railHost{s.rail, host}] = medians
	}
	return medians
}

// bar is full for a host that is as good as the typical link.
func bar(found *mesh.Map, rail *mesh.Rail, medians [2]float64, width int) string {
	typical, goal := found.Goal(rail)
	measured := slices.DeleteFunc(medians[:], func(median float64) bool { return median == 0 })
	if len(measured) == 0 || typical == 0 {
		return ""
	}
	merit, ink := slices.Min(measured)/typical, ui.Good
	if found.IsLatency {
		merit = typical / slices.Max(measured)
	}
	if merit < min(goal, 1/goal) {
		ink = ui.Warning
	}
	return ink.Paint(strings.Repeat("■", max(0, int(min(merit, 1)*float64(width)+0.5))))
}
