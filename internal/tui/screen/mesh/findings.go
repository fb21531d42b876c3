package mesh

import (
	"cmp"
	"image"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/tui/ui"
)

// findings has the faults first, and then the rest of the summary. owners gives each line's fault, from 1.
func (s *screen) findings(width int, withEvidence bool) (lines []string, owners []int) {
	add := func(owner int, more []string) {
		lines, owners = append(lines, more...), append(owners, slices.Repeat([]int{owner}, len(more))...)
	}
	if s.running() {
		add(0, ui.Dim.Wrap("", "Faults are named at the end, once each outlier has run again alone.", width))
	}
	add(0, ui.Warning.Wrap("⚠ ", s.failure, width))
	for i, fault := range s.faults {
		mark, ink := ui.Bad.Paint("✗ "), ui.Strong
		if i+1 == s.fault {
			mark, ink = ui.Selected.Paint("▸ "), ui.Selected
		}
		words := ink.Wrap("", fault.Words, width-2)
		for _, line := range words {
			add(i+1, []string{mark + line})
			mark = "  "
		}
		if withEvidence {
			add(i+1, ui.Dim.Wrap("  ", fault.Evidence, width))
		}
	}
	for _, remark := range s.remarks {
		add(0, ui.Plain.Wrap("· ", remark, width))
	}
	return lines, owners
}

// findingsPanel gives the evidence only if every fault's words would still be in sight.
func (s *screen) findingsPanel(area image.Rectangle) []string {
	const rowsForEvidence = 5
	roomy := area.Dy() >= rowsForEvidence*len(s.faults)+ui.PanelRows
	lines, owners := s.findings(area.Dx()-ui.PanelColumns, roomy)
	if s.fault > 0 {
		s.faultList.Follow(slices.Index(owners, s.fault), area.Dy())
	}
	s.Zones.Over(area, func(_, y int) {
		switch line := s.faultList.LineAt(y); {
		case line < 0 || line >= len(owners) || owners[line] == 0:
			s.summarising = !s.running()
		case owners[line] == s.fault && s.cursor == s.faults[s.fault-1].Link:
			s.open()
		default:
			s.showFault(owners[line] - 1)
		}
	})
	return s.faultList.Render(ui.Panel{Title: "Findings", Lines: lines}, area.Dx(), area.Dy())
}

func (s *screen) summary(width int) (lines []string) {
	for _, sentence := range s.sentences {
		lines = append(lines, ui.Plain.Wrap("· ", sentence, width)...)
	}
	return lines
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
	s.Zones.Rows(area, s.hostList, func(host int) {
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
