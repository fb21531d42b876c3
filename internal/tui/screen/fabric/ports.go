package fabric

import (
	"fmt"
	"slices"

	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
	"github.com/bandscope/bandscope/internal/units"
)

// A listLine is a port, by its index among the entries, unless it has a text of its own.
type listLine struct {
	entry int
	text  string
}

// listLines gives a host a line of its own when there are two, or when it has no port to show.
func (s *screen) listLines() (lines []listLine) {
	for _, side := range s.hosts.Sides() {
		var ports []listLine
		for i, e := range s.entries {
			if e.Side == side && !e.Sockets {
				ports = append(ports, listLine{entry: i})
			}
		}
		if s.hosts.Peer != "" || len(ports) == 0 {
			lines = append(lines, listLine{text: s.hostLine(side, len(ports))})
		}
		lines = append(lines, ports...)
		for _, card := range s.hosts.States[side].IdleCards {
			status := worstOf(s.concerns[side][card.Address])
			lines = append(lines, listLine{text: statusInks[status].Paint(signs[status] + " " + report.IdleCardWords(card))})
		}
	}
	return lines
}

// portsRows is the height at which the ports' panel would show every line.
func (s *screen) portsRows(lines []listLine) int {
	return ui.PanelRows + min(1, s.indexOf(sockets)) + len(lines)
}

// drawPorts draws the table from row top on. Its heading stays while its rows scroll.
func (s *screen) drawPorts(lines []listLine, top, width, height int) []string {
	const roomForCount = 14
	box := ui.Panel{Title: s.portsTitle(), TopRight: s.summary(), Border: ui.BorderInk(s.focus == portsPanel)}
	rows := s.rows()
	table := ui.NewRankedTable(columns, rows, width-ui.PanelColumns-ui.Width(ui.Pointer(false)))
	if len(rows) > 0 {
		box.Lines = []string{ui.Pointer(false) + table.Heading()}
	}
	at := slices.Index(lines, listLine{entry: s.cursor})
	if at < 0 {
		at = s.ports.From + 1
	}
	s.ports.Follow(at, len(lines), height-ui.PanelRows-len(box.Lines))
	s.OnClick(0, top, width, height, func(int, int) { s.setFocus(portsPanel) })
	s.ports.Fill(&box, func(i int) string {
		line := lines[i]
		if line.text != "" {
			return line.text
		}
		s.OnClick(0, top+1+len(box.Lines), width, 1, func(int, int) { s.clickEntry(line.entry) })
		return ui.Pointer(line.entry == s.cursor) + table.Row(line.entry)
	})
	box.BottomLeft = s.transportStrip(top+height-1, width-roomForCount)
	return box.Render(width, height)
}

func (s *screen) portsTitle() string {
	title := "Ports"
	if s.hosts.States[workspace.Local].Captured && s.hosts.Peer == "" {
		title += " of a captured tree"
	}
	return report.Join("  ", title, ui.Accent.Paint(s.filterCaption()))
}

// summary counts what both hosts have, whatever the filter. Ports that lead to no other host are left out.
func (s *screen) summary() string {
	var active, all int
	for _, side := range s.hosts.Sides() {
		for _, device := range s.hosts.States[side].Devices {
			for _, port := range device.Ports {
				if port.Role == "" {
					all++
				}
				if port.Usable() {
					active++
				}
			}
		}
	}
	var ports string
	if all > 0 {
		ports = fmt.Sprintf("%d of %d active", active, all)
	}
	faults := report.Join("  ", s.counted(doctor.Fail, "failure"), s.counted(doctor.Warn, "warning"))
	if faults == "" && s.hosts.Ready() {
		faults = ui.Good.Paint("✓ no faults")
	}
	return report.Join("  ", ports, faults)
}

func (s *screen) counted(status doctor.Status, noun string) string {
	if s.counts[status] == 0 {
		return ""
	}
	return statusInks[status].Paint(signs[status] + " " + units.Several(s.counts[status], noun))
}

func (s *screen) filterCaption() string {
	if s.input == nil {
		return report.Known("/%s", s.filter)
	}
	before, after := s.input.Split("▏")
	return "/" + before + after
}

func (s *screen) hostLine(side workspace.Side, listed int) string {
	var remark string
	switch state := s.hosts.States[side]; {
	case state.Looking:
		remark = ui.Dim.Paint("looking…")
	case state.Err != nil:
		remark = ui.Bad.Paint("✗ not known")
	case state.Stock != "":
		remark = ui.Dim.Paint("it does not tell its ports")
	case state.Known && len(state.Devices) == 0:
		remark = ui.Warning.Paint("no RDMA device")
	case state.Known && listed == 0:
		remark = ui.Warning.Paint("no port matches")
	}
	name, role := s.hosts.Name(side), s.role(side)
	if role == name {
		role = ""
	}
	return report.Join("  ", ui.Strong.Paint(name), ui.Dim.Paint(role), remark)
}

func (s *screen) role(side workspace.Side) string {
	switch state := s.hosts.States[side]; {
	case state.Stock != "":
		return "a " + state.Stock + " server"
	case side == workspace.Peer:
		return "peer"
	case state.Captured:
		return "captured tree"
	case s.hosts.Peer == "":
		return "both ends of the test"
	case s.hosts.From != "":
		return "from"
	}
	return "this host"
}
