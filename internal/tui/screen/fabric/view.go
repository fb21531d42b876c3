package fabric

import (
	"cmp"
	"slices"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
)

const (
	// twoColumnsWidth is the width from which the panels below the ports stand in two columns.
	twoColumnsWidth = 116
	// The ports keep leastPortsRows whatever has the focus, and leave leastRowsBelow for the path and a finding.
	leastPortsRows, leastRowsBelow = 6, 7
)

func (s *screen) View(width, height int) []string {
	if s.drawn == nil || width != s.width || height != s.height {
		s.width, s.height, s.Zones = width, height, nil
		s.drawn = ui.Exactly(s.draw(width, height), height)
	}
	return s.drawn
}

func (s *screen) draw(width, height int) []string {
	lines := s.errorPanel(width)
	room := height - len(lines)
	if room < leastPortsRows+ui.PanelRows+1 {
		return lines
	}
	stacks, list := s.stacks(width), s.listLines()
	below := max(leastRowsBelow, room*3/10)
	for _, box := range slices.Concat(stacks...) {
		if box.id == s.focus {
			below = max(below, min(len(box.Lines)+ui.PanelRows, room*3/5))
		}
	}
	rows := min(s.portsRows(list), max(leastPortsRows, room-below))
	lines = append(lines, s.drawPorts(list, len(lines), width, rows)...)
	return append(lines, s.drawStacks(stacks, len(lines), width, room-rows)...)
}

// drawStacks gives the rows that no stack needs to the transports, unless a chart can use them.
func (s *screen) drawStacks(stacks [][]pane, y, width, height int) []string {
	const leastSpare = 5
	spare := height - slices.Max(lists.Map(stacks, wantedRows))
	if e := s.selected(); spare < leastSpare || e.Sockets || len(s.hosts.Traffic[e.Target].Flow.Sent) > 0 {
		spare = 0
	}
	lines, x := make([]string, height-spare), 0
	for i, stack := range stacks {
		end := width * (i + 1) / len(stacks)
		lines = ui.Beside(lines, s.drawStack(stack, x, y, end-x, len(lines)))
		x = end
	}
	if spare > 0 {
		return slices.Concat(lines, s.drawPane(s.transportsPane(width-ui.PanelColumns), 0, y+len(lines), width, spare))
	}
	return lines
}

// stacks are the columns of panels below the ports. In each, the later ones give way.
func (s *screen) stacks(width int) [][]pane {
	narrow := width < twoColumnsWidth
	if !narrow {
		width /= 2
	}
	width -= ui.PanelColumns
	e := s.selected()
	checks, detail := s.checksPane(width), s.detailPane(width)
	path, traffic := s.pathPanes(width), s.trafficPanes()
	switch {
	case e.Sockets && narrow:
		return [][]pane{{detail, s.transportsPane(width), checks}}
	case e.Sockets:
		return [][]pane{{detail, s.transportsPane(width)}, {checks, s.hostsPane(width)}}
	case narrow:
		return [][]pane{slices.Concat(path, []pane{checks, s.gidsPane(), detail}, traffic)}
	}
	detail.least, checks.least = len(detail.Lines), min(checks.least, s.height/3)
	return [][]pane{append(path, s.gidsPane(), detail, s.hostsPane(width)), append([]pane{checks}, traffic...)}
}

// trafficPanes is empty for a port whose traffic is not counted.
func (s *screen) trafficPanes() []pane {
	const leastRows, mostRows = 6, 14
	e := s.selected()
	flow := s.hosts.Traffic[e.Target].Flow
	if len(flow.Sent) == 0 {
		return nil
	}
	return []pane{{
		Panel:  ui.Panel{Title: "Traffic, b/s", TopRight: ui.FlowLegend(), Lines: make([]string, mostRows)},
		least:  leastRows,
		chart:  func(width, height int) []string { return flow.Chart(e.port.RateGbps*1e9, ui.FromZero, width, height) },
		anyRow: s.watch,
	}}
}

func (s *screen) errorPanel(width int) []string {
	if s.hosts.Err() == nil {
		return nil
	}
	title := "No answer from " + s.hosts.Name(workspace.Peer)
	if s.hosts.States[workspace.Local].Err != nil {
		title = "Cannot read " + cmp.Or(text.Printable(s.hosts.From), "this host")
	}
	return ui.ErrorPanel(title, s.hosts.Err().Error(), "r tries again", width)
}
