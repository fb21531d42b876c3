package tui

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/pcie"
)

const labelWidth = 12

// detail shows an entry: its GID table, then its port, its device and its card.
func (f *fabricScreen) detail(index, width int) pane {
	if index < 0 {
		return pane{panel: panel{title: "No port"}}
	}
	e := f.entries[index]
	box := pane{focused: f.focus == detailPanel && index == f.cursor}
	if e.provider != "" {
		box.title, box.lines = e.transportName(), f.providerDetail(e.provider, width)
		box.wants = len(box.lines)
		if box.focused {
			f.line = min(f.line, len(box.lines)-1)
			box.cursor = new(f.line)
		}
		return box
	}
	if e.sockets {
		box.title, box.lines = tcp, wrap(plain, "", f.aboutSockets(), width)
		box.wants = len(box.lines)
		return box
	}
	box.title = report.Printable(e.subject()) + " on " + f.hosts.name(e.side)
	lines := slices.Concat(f.gidTable(e), factLines(f.facts(e), width-2), f.cardLines(e.device.Card, width-2))
	for _, line := range lines {
		box.lines = append(box.lines, "  "+line)
	}
	box.wants = len(lines)
	// The cursor passes over the table's heading.
	if box.focused {
		f.line = min(f.line, len(lines)-2)
		box.cursor, box.lines[f.line+1] = new(f.line+1), selected.paint("▸ ")+lines[f.line+1]
	} else if index == f.cursor && len(e.port.GIDs) > 0 {
		box.topRight = dim.paint(when(f.focus == portsPanel, "tab: pick a GID"))
	}
	return box
}

func (f *fabricScreen) aboutSockets() string {
	const offer = "Press enter to set up a throughput or latency test over TCP."
	if !f.hosts.ready() {
		return either(f.hosts.err() == nil, "Looking for RDMA devices…", offer)
	}
	obstacle := cmp.Or(plan.Obstacle(f.hosts.states[localSide].Host), plan.Obstacle(f.hosts.states[peerSide].Host))
	return report.Join(". ", obstacle, offer)
}

func (f *fabricScreen) gidTable(e entry) []string {
	if len(e.port.GIDs) == 0 {
		return []string{dim.paint(either(e.port.GIDSlots > 0, "The GID table is empty.", "The GID table cannot be read."))}
	}
	addressWidth := len("address")
	for _, gid := range e.port.GIDs {
		addressWidth = max(addressWidth, len(gid.Address.String()))
	}
	const row = "%3v  %-*s  %-7s  %s"
	lines := []string{dim.paint(fmt.Sprintf(row, "GID", addressWidth, "address", "type", "netdev"))}
	for _, gid := range e.port.GIDs {
		line := report.Printable(fmt.Sprintf(row, gid.Index, addressWidth, gid.Address, gid.Type, gid.Netdev))
		lines = append(lines, line+accent.paint(when(f.testUses(e, gid.Index), "  ← test")))
	}
	return lines
}

func (f *fabricScreen) testUses(e entry, slot int) bool {
	test := f.testSpec()
	index := [...]*int{test.GIDIndex, test.PeerGIDIndex}[e.side]
	return targetOf(test, e.side) == e.target && index != nil && *index == slot
}

func (f *fabricScreen) facts(e entry) []report.Fact {
	device := report.Join(", ", report.Known("driver %s", e.device.Driver), report.Known("firmware %s", e.device.Firmware), report.Known("GUID %s", e.device.NodeGUID))
	return slices.Concat(
		[]report.Fact{{Label: "link", Text: report.LinkWords(e.port, ", ")}},
		report.PortFacts(f.hosts.states[e.side].Host, e.port),
		[]report.Fact{{Label: "device", Text: device}, {Label: "problem", Text: e.device.Problem}},
		report.DeviceFacts(e.device))
}

func (f *fabricScreen) cardLines(card *pcie.Card, width int) []string {
	if card == nil {
		return nil
	}
	lines := factLines(report.CardFacts(card), width)
	for _, hop := range report.PathTree(card) {
		lines = append(lines, "  "+hop)
	}
	ordering := append(report.OrderingFacts(card), report.Fact{Label: "the test", Text: f.testOrdering()})
	lines = append(lines, dim.paint("relaxed ordering"))
	for _, line := range factLines(ordering, width-2) {
		lines = append(lines, "  "+line)
	}
	return lines
}

func (f *fabricScreen) testOrdering() string {
	test := f.testSpec()
	switch {
	case plan.OnSockets(test):
		return "does not apply to " + test.Transport
	case test.RelaxedOrdering == nil:
		return "not set"
	}
	return either(*test.RelaxedOrdering, pcie.On, pcie.Off) + when(f.form.spec.RelaxedOrdering == nil, " (automatic)")
}

func factLines(facts []report.Fact, width int) (lines []string) {
	for _, fact := range facts {
		label := dim.paint(fit(fact.Label, labelWidth))
		for _, line := range wrap(plain, "", fact.Text, width-labelWidth) {
			lines, label = append(lines, label+line), spaces(labelWidth)
		}
	}
	return lines
}
