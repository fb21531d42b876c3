package tui

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bandscope/bandscope/ibdev"
	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/pcie"
)

const (
	// portsWidth is the list's width when the details stand beside it.
	portsWidth    = 80
	longestDevice = 20
)

func (f *fabricScreen) view(width, height int) []string {
	if f.drawn != nil {
		return f.drawn
	}
	failure := f.errorPanel(width)
	if height -= len(failure); height < fabricPanels*(panelRows+1) {
		return exactly(failure, height+len(failure))
	}
	listWidth, detailWidth := width, width
	if width >= portsWidth*2 {
		listWidth, detailWidth = portsWidth, width-portsWidth
	}
	ports, selectedLine := f.ports(listWidth - panelColumns)
	detail, warnings := f.detail(detailWidth-panelColumns), f.warnings(width-panelColumns)

	var heights []int
	if listWidth < width {
		heights = shareRows(height, max(len(ports.lines), len(detail.lines)), len(warnings.lines))
		heights = slices.Insert(heights, detailPanel, heights[portsPanel])
	} else {
		heights = shareRows(height, len(ports.lines), len(detail.lines), len(warnings.lines))
	}
	f.scrolls[portsPanel].follow(selectedLine, heights[portsPanel]-panelRows)
	list := f.frame(portsPanel, ports, listWidth, heights)
	if details := f.frame(detailPanel, detail, detailWidth, heights); listWidth < width {
		list = beside(list, details)
	} else {
		list = append(list, details...)
	}
	f.drawn = slices.Concat(failure, list, f.frame(warningsPanel, warnings, width, heights))
	return f.drawn
}

// shareRows deals rows in turn to the panels that still have lines to show. The last but one takes
// what is left, so that the first keeps its size while its cursor moves.
func shareRows(height int, wanted ...int) []int {
	heights := slices.Repeat([]int{panelRows + 1}, len(wanted))
	height -= len(wanted) * (panelRows + 1)
	for before := -1; height != before; {
		before = height
		for i := range heights {
			if height > 0 && heights[i]-panelRows < wanted[i] {
				heights[i]++
				height--
			}
		}
	}
	heights[len(heights)-2] += height
	return heights
}

func (f *fabricScreen) frame(which int, box panel, width int, heights []int) []string {
	box.lines, box.bottomRight = f.scrolls[which].window(box.lines, heights[which]-panelRows)
	if which == f.focus {
		box.border, box.title = accent, "▸ "+box.title
	}
	return box.render(width, heights[which])
}

func (f *fabricScreen) errorPanel(width int) []string {
	for _, side := range f.hosts.sides() {
		if err := f.hosts.states[side].err; err != nil {
			box := panel{title: "No answer from " + f.hosts.name(side), border: bad, bottomRight: "r tries again"}
			if side == localSide {
				box.title = "Cannot read this host"
			}
			box.lines = wrap(plain, "", err.Error(), width-panelColumns)
			return box.render(width, len(box.lines)+panelRows)
		}
	}
	return nil
}

func (f *fabricScreen) ports(width int) (box panel, selectedLine int) {
	nameWidth := len("port")
	for _, e := range f.entries {
		nameWidth = clamp(widthOf(e.subject()), nameWidth, longestDevice)
	}
	box.title = "Ports"
	add := func(i int, text string) {
		if i == f.cursor {
			selectedLine, text = len(box.lines), selected.paint("▸ ")+text
		} else {
			text = "  " + text
		}
		box.lines = append(box.lines, text)
	}
	for _, side := range f.hosts.sides() {
		box.lines = append(box.lines, f.hostLine(side))
		if len(f.hosts.states[side].Devices) > 0 {
			box.lines = append(box.lines, dim.paint("  "+portLine(fit("port", nameWidth), "state  ", "link layer", "rate", "MTU", "LID", "netdev")))
		}
		for i, e := range f.entries {
			if e.side == side && !e.sockets {
				add(i, f.entryLine(i, nameWidth, width-2))
			}
		}
	}
	box.lines = append(box.lines, strong.paint("Without RDMA"))
	add(len(f.entries)-1, f.nameInk(len(f.entries)-1).paint(fit(tcp, nameWidth))+"  send_bw and send_lat over sockets")
	// The first entry brings the headings into view with it.
	if f.cursor == 0 {
		f.scrolls[portsPanel] = 0
	}
	return box, selectedLine
}

func (f *fabricScreen) hostLine(of side) string {
	state, role := f.hosts.states[of], "this host"
	switch {
	case of == peerSide:
		role = "peer"
	case state.Captured:
		role = "captured tree"
	case f.hosts.address == "":
		role = "both ends of the test"
	}
	var remark string
	switch {
	case state.looking:
		remark = dim.paint("looking…")
	case state.err != nil:
		remark = bad.paint("✗ not known")
	case state.known && len(state.Devices) == 0:
		remark = warning.paint("no RDMA device")
	}
	name := f.hosts.name(of)
	return join("  ", strong.paint(name), dim.paint(when(name != role, role)), remark)
}

func portLine(name, state, layer, rate, mtu, lid, netdev string) string {
	return fmt.Sprintf("%s  %s %s %9s %5s %6s  %s", name, state, fit(layer, 10), rate, mtu, lid, netdev)
}

func (f *fabricScreen) nameInk(i int) ink {
	if i == f.cursor {
		return selected
	}
	return plain
}

func (f *fabricScreen) entryLine(i, nameWidth, width int) string {
	e, stateInk := f.entries[i], bad
	if e.port.State == ibdev.Active {
		stateInk = good
	}
	line := portLine(
		f.nameInk(i).paint(fit(report.Printable(e.subject()), nameWidth)),
		stateInk.paint(fit(report.Printable(cmp.Or(e.port.State, "?")), 7)),
		report.Printable(e.port.LinkLayer),
		cmp.Or(known("%g Gb/s", e.port.RateGbps), "-"), cmp.Or(known("%d", e.port.MTU), "-"),
		cmp.Or(known("%#x", e.port.LID), "-"), report.Printable(e.port.Netdev))
	if slices.ContainsFunc(f.concerns, func(c concern) bool { return c.isAbout(e) }) {
		return spread(line, warning.paint("⚠"), min(width, portsWidth-panelColumns-2))
	}
	return line
}

// known formats a value unless it is zero, which stands for one that could not be read.
func known[T comparable](format string, value T) string {
	var zero T
	return when(value != zero, fmt.Sprintf(format, value))
}

func (f *fabricScreen) detail(width int) panel {
	e := f.entries[f.cursor]
	if e.sockets {
		return panel{title: tcp, lines: wrap(plain, "", f.aboutSockets(), width)}
	}
	facts := join(", ", known("driver %s", e.device.Driver), known("firmware %s", e.device.Firmware),
		when(e.port.State != ibdev.Active, known("link %s", e.port.PhysicalState)), cardFacts(e.device.Card))
	return panel{
		title: report.Printable(e.subject()) + " on " + f.hosts.name(e.side),
		lines: append(wrap(plain, "", facts, width), gidTable(e.port)...),
	}
}

func (f *fabricScreen) aboutSockets() string {
	const offer = "Press enter to set up a throughput or latency test over TCP."
	if !f.hosts.ready() {
		return cmp.Or(when(f.hosts.err() == nil, "Looking for RDMA devices…"), offer)
	}
	obstacle := cmp.Or(plan.Obstacle(f.hosts.states[localSide].Host), plan.Obstacle(f.hosts.states[peerSide].Host))
	return join(". ", obstacle, offer)
}

func cardFacts(card *pcie.Card) string {
	if card == nil {
		return ""
	}
	return join(", ", "PCIe "+card.Address, known("root port %s", card.RelaxedOrdering.RootPort),
		known("relaxed ordering %s", card.RelaxedOrdering.CardBit))
}

func gidTable(port ibdev.Port) []string {
	if len(port.GIDs) == 0 {
		return []string{dim.paint(cmp.Or(when(port.GIDSlots > 0, "The GID table is empty."), "The GID table cannot be read."))}
	}
	const row = "%3s  %-39s  %-7s  %s"
	lines := []string{dim.paint(fmt.Sprintf(row, "GID", "address", "type", "netdev"))}
	for _, gid := range port.GIDs {
		lines = append(lines, report.Printable(fmt.Sprintf(row, fmt.Sprint(gid.Index), gid.Address, gid.Type, gid.Netdev)))
	}
	return lines
}

// warnings puts those about the selected port first.
func (f *fabricScreen) warnings(width int) panel {
	box := panel{title: "Warnings"}
	if f.unknown > 0 {
		box.topRight = dim.paint(fmt.Sprintf("%d unknown: see bandscope doctor", f.unknown))
	}
	var others []string
	for _, c := range f.concerns {
		with, sign := warning, "⚠ "
		if c.Status == doctor.Fail {
			with, sign = bad, "✗ "
		}
		subject := join(" ", f.hosts.name(c.side), when(c.Subject != "host", c.Subject))
		lines := append(wrap(with, sign, subject+": "+c.Detail, width), wrap(dim, "  fix: ", c.Fix, width)...)
		if c.isAbout(f.entries[f.cursor]) {
			box.lines = append(box.lines, lines...)
		} else {
			others = append(others, lines...)
		}
	}
	if box.lines = append(box.lines, others...); len(box.lines) == 0 {
		box.lines = []string{dim.paint(cmp.Or(when(f.hosts.ready(), "None."), "None so far."))}
	}
	return box
}
