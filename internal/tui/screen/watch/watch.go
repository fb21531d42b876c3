// Package watch is the screen that shows what every port carries, whoever sends it.
package watch

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
)

type screen struct {
	w     *workspace.Workspace
	hosts *workspace.Hosts

	rows []row
	// chosen is the selected port, to which the cursor returns when that port does.
	chosen         workspace.Target
	ports          ui.Window
	fitted, frozen bool
	// onCounters means that the list of counters has the focus.
	onCounters bool
	counters   ui.Viewport
	ui.Zones
}

// New returns the Watch screen.
func New(w *workspace.Workspace) ui.Screen { return &screen{w: w, hosts: w.Hosts} }

func (s *screen) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case workspace.WatchMsg:
		s.chosen = msg.Target
	case workspace.ShownMsg:
		s.frozen = false
		s.relist()
	case workspace.ActivityMsg:
		s.relist()
	}
}

func (s *screen) relist() {
	if s.frozen {
		return
	}
	s.rows = nil
	for _, side := range s.hosts.Sides() {
		for _, port := range s.hosts.Activity[side].Ports {
			at := workspace.Target{Side: side, Device: port.Device, Port: port.Port}
			r := row{Traffic: s.hosts.Traffic[at], at: at, lineRate: lineRate(s.hosts.States[side].Host, at)}
			if s.hosts.Peer != "" {
				r.host = s.hosts.Name(side)
			}
			s.rows = append(s.rows, r)
		}
	}
}

// lineRate is in bits a second, and zero for a port that is not up.
func lineRate(host model.Host, at workspace.Target) float64 {
	for _, device := range host.Devices {
		for _, port := range device.Ports {
			if device.Name == at.Device && port.Number == at.Port && port.Usable() {
				return port.RateGbps * 1e9
			}
		}
	}
	return 0
}

func (s *screen) cursor() int {
	return max(0, slices.IndexFunc(s.rows, func(r row) bool { return r.at == s.chosen }))
}

func (s *screen) Actions() []ui.Action {
	const noPort = "no port has counters"
	none := len(s.rows) == 0
	return append(ui.Moves("port", s.move),
		ui.Bind("enter", "open the Test screen with this port", s.openTest).Hint("test").RefuseIf(none, noPort),
		ui.Bind("n", "move to the next port whose counters have moved", func() { s.chosen = s.rows[s.nextFault()].at }).
			HintIf(s.nextFault() >= 0, "next fault").RefuseIf(s.nextFault() < 0, "no counter has moved"),
		ui.Bind("f", "freeze the picture, or let it go on", s.freeze).Hint("freeze").HintIf(s.frozen, "go on"),
		ui.Bind("F", "fit the chart's scale to the data, or start it at zero", func() { s.fitted = !s.fitted }).
			Hint("fit").HintIf(s.fitted, "from zero").RefuseIf(none, noPort),
		ui.Bind("tab", "move between the ports and their counters", func() { s.onCounters = !s.onCounters }).
			RefuseIf(none, noPort))
}

func (s *screen) move(lines int) {
	if s.onCounters {
		s.counters.Scroll(lines)
	} else if len(s.rows) > 0 {
		s.chosen, s.counters = s.rows[ui.Clamp(s.cursor()+lines, 0, len(s.rows)-1)].at, ui.Viewport{}
	}
}

// nextFault goes round the list, and is -1 if no port has one.
func (s *screen) nextFault() int {
	return ui.NextWhere(s.cursor(), len(s.rows), func(at int) bool { return len(s.rows[at].Counters) > 0 })
}

func (s *screen) freeze() {
	s.frozen = !s.frozen
	s.relist()
}

func (s *screen) openTest() {
	s.w.Show(workspace.Test)
	s.w.Send(workspace.AimMsg{Target: s.rows[s.cursor()].at})
}

func (s *screen) clickPort(at workspace.Target) {
	if len(s.rows) > 0 && s.rows[s.cursor()].at == at && !s.onCounters {
		s.openTest()
	}
	s.chosen, s.onCounters = at, false
}

func (r row) name() string { return r.Device + report.Known("/%d", r.Port) }

func (r row) fullName() string { return report.Join(" ", r.host, r.name()) }
