package watch

import (
	"image"
	"slices"

	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
)

const (
	title = "Traffic of every port"
	// leastChartRows leaves a chart three rows above its axis.
	leastChartRows = 7
)

func (s *screen) View(width, height int) []string {
	s.Zones = s.Zones[:0]
	absent := s.absentHosts(width - ui.PanelColumns)
	if len(s.rows) == 0 {
		return ui.Panel{Title: title, Lines: absent}.Render(width, height)
	}
	counters := s.countersPanel()
	counterRows := ui.PanelRows + min(len(counters.Lines), height/7)
	most := max(height/3, height-max(leastChartRows, height/3)-counterRows)
	lines := s.drawPorts(absent, width, min(most, ui.PanelRows+1+len(absent)+len(s.rows)))
	lines = append(lines, s.drawChart(width, height-len(lines)-counterRows)...)
	s.OnClick(0, len(lines), width, counterRows, func(int, int) { s.onCounters = true })
	return ui.Exactly(append(lines, s.counters.Render(counters, width, counterRows)...), height)
}

// absentHosts says why each host that has no row has none.
func (s *screen) absentHosts(width int) (lines []string) {
	for _, side := range s.hosts.Sides() {
		if slices.ContainsFunc(s.rows, func(r row) bool { return r.at.Side == side }) {
			continue
		}
		if err := s.hosts.Activity[side].Err; err != nil {
			lines = append(lines, ui.Bad.Wrap("✗ ", s.hosts.Name(side)+": "+err.Error(), width)...)
		} else {
			lines = append(lines, ui.Dim.Wrap("", s.hosts.Name(side)+": "+s.absence(side), width)...)
		}
	}
	return lines
}

func (s *screen) absence(side workspace.Side) string {
	switch state := s.hosts.States[side]; {
	case state.Err != nil:
		return "it cannot be read; esc shows why."
	case !state.Known:
		return "looking…"
	case state.Stock != "":
		return "a " + state.Stock + " server does not tell its counters."
	case len(state.Devices) == 0:
		return "there is no RDMA device to watch."
	}
	return "no counters yet. They are in sysfs, so a port that is not there has none."
}

func (s *screen) drawPorts(absent []string, width, height int) []string {
	table := ui.NewRankedTable(s.columns(), s.rows, width-ui.PanelColumns-ui.Width(ui.Pointer(false)))
	box := ui.Panel{Title: title, TopRight: s.totals(), Lines: append(absent, ui.Pointer(false)+table.Heading())}
	box.Border = ui.BorderInk(!s.onCounters)
	if s.frozen {
		box.BottomLeft = ui.Warning.Paint("frozen")
	}
	cursor, rows := s.cursor(), s.rows
	s.ports.Follow(cursor, len(rows), height-ui.PanelRows-len(box.Lines))
	s.ports.Fill(&box, func(i int) string { return ui.Pointer(i == cursor) + table.Row(i) })
	s.OnRowClick(image.Rect(0, 0, width, height), s.ports, func(i int) { s.clickPort(rows[i].at) })
	return box.Render(width, height)
}

// totals are those of the selected port's host, since what one host sends the other may receive.
func (s *screen) totals() string {
	selected := s.rows[s.cursor()]
	var sent, received float64
	var counted bool
	for _, r := range s.rows {
		if r.at.Side == selected.at.Side && r.SentBits != nil && r.ReceivedBits != nil {
			sent, received, counted = sent+*r.SentBits, received+*r.ReceivedBits, true
		}
	}
	if !counted {
		return ""
	}
	caption := ui.Dim.Paint(report.Join(" ", selected.host, "in all"))
	return caption + " ↑" + s.w.Unit.Rate(sent) + " ↓" + s.w.Unit.Rate(received)
}

func (s *screen) drawChart(width, height int) []string {
	r := s.rows[s.cursor()]
	box := ui.Panel{Title: text.Printable(r.fullName()) + ", b/s", TopRight: ui.FlowLegend()}
	if r.WholeInterface {
		box.BottomLeft = ui.Dim.Paint("the whole interface: the device counts only packets")
	}
	scale := ui.FromZero
	if s.fitted {
		scale = ui.Fitted
	}
	if box.Lines = r.Flow.Chart(r.lineRate, scale, width, height); len(r.Flow.Sent) == 0 {
		box.Lines = ui.Centred("Its counters have given no rate so far.", width-ui.PanelColumns, height-ui.PanelRows)
	}
	return box.Render(width, height)
}

// countersPanel lists the selected port's counters first.
func (s *screen) countersPanel() ui.Panel {
	box := ui.Panel{Title: "Counters", TopRight: ui.Dim.Paint("since the first reading")}
	cursor := s.cursor()
	for _, r := range slices.Concat(s.rows[cursor:], s.rows[:cursor]) {
		for _, counter := range r.Counters {
			change := ui.Warning.Paint(text.Printable(report.CounterChange(counter)))
			box.Lines = append(box.Lines, text.Printable(r.fullName()+"  "+counter.Name)+" "+change)
		}
	}
	if len(box.Lines) == 0 {
		box.Lines = []string{ui.Good.Paint("✓ ") + "No error, retry or congestion counter has moved."}
	}
	box.Focus(s.onCounters)
	return box
}
