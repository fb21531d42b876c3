package tui

import (
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/bandscope/bandscope/engine"
	"github.com/bandscope/bandscope/ibdev"
	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/plan"
)

// The panels of the Fabric screen, in the order in which tab visits them.
const (
	portsPanel = iota
	detailPanel
	warningsPanel
	fabricPanels
)

// An entry is a line of the list that can be selected: a port, a device without any, or sockets.
type entry struct {
	target
	device engine.Device
	port   ibdev.Port
}

// subject is the doctor's name for the entry.
func (e entry) subject() string {
	if e.port.Number == 0 {
		return e.device.Name
	}
	return fmt.Sprintf("%s/%d", e.device.Name, e.port.Number)
}

// suits reports whether s could mean this entry.
func (e entry) suits(s engine.Spec) bool {
	if e.sockets {
		return s.Device == "" && (s.Transport == "" || plan.OnSockets(s))
	}
	return e.side == localSide && (s.Device == "" || s.Device == e.device.Name) && (s.Port == 0 || s.Port == e.port.Number)
}

// A concern is a check that warned or failed.
type concern struct {
	doctor.Finding
	side side
}

func (c concern) isAbout(e entry) bool {
	return !e.sockets && c.side == e.side && (c.Subject == e.subject() || c.Subject == e.device.Name)
}

// fabricScreen lists both hosts' ports, and what the doctor thinks of them.
type fabricScreen struct {
	hosts *hosts
	given engine.Spec
	open  func(target) tea.Cmd

	entries  []entry
	concerns []concern
	// unknown counts the checks that could not be made.
	unknown int

	cursor int
	// moved means that the cursor is where a person put it.
	moved   bool
	focus   int
	scrolls [fabricPanels]scroll
	// drawn is the last view. Samples of a running test change nothing here, so they reuse it.
	drawn []string
}

func newFabricScreen(given engine.Spec, hosts *hosts, open func(target) tea.Cmd) *fabricScreen {
	f := &fabricScreen{hosts: hosts, given: given, open: open}
	f.list()
	return f
}

func (f *fabricScreen) title() string { return "Fabric" }

func (f *fabricScreen) update(msg tea.Msg) tea.Cmd {
	if _, isHost := msg.(hostMsg); isHost {
		chosen := f.entries[f.cursor].target
		f.list()
		f.cursor = slices.IndexFunc(f.entries, func(e entry) bool { return e.target == chosen })
		if !f.moved || f.cursor < 0 {
			f.cursor = f.likeliest()
		}
	}
	if _, isRun := msg.(runMsg); !isRun {
		f.drawn = nil
	}
	return nil
}

func (f *fabricScreen) list() {
	f.entries, f.concerns, f.unknown = nil, nil, 0
	for _, side := range f.hosts.sides() {
		state := f.hosts.states[side]
		if !state.known {
			continue
		}
		for _, device := range state.Devices {
			ports := device.Ports
			if len(ports) == 0 {
				ports = []ibdev.Port{{}}
			}
			for _, port := range ports {
				f.entries = append(f.entries, entry{target{side: side, device: device.Name, port: port.Number}, device, port})
			}
		}
		for _, finding := range doctor.Examine(state.Host) {
			switch finding.Status {
			case doctor.Warn, doctor.Fail:
				f.concerns = append(f.concerns, concern{finding, side})
			case doctor.Unknown:
				f.unknown++
			}
		}
	}
	f.entries = append(f.entries, entry{target: target{sockets: true}})
}

// likeliest is the entry that the opening test would use, so that enter keeps to the command line.
func (f *fabricScreen) likeliest() int {
	local, peer := f.hosts.states[localSide], f.hosts.states[peerSide]
	spec := plan.WithTest(f.given)
	if f.hosts.ready() && !local.Captured {
		spec, _ = plan.Opening(f.given, local.Host, peer.Host)
	}
	if plan.OnSockets(spec) {
		return len(f.entries) - 1
	}
	if setup, err := f.hosts.resolve(spec.Applicable()); f.hosts.ready() && err == nil {
		spec = setup.Spec
	}
	named := func(e entry) bool { return e.suits(spec) }
	if at := slices.IndexFunc(f.entries, func(e entry) bool { return named(e) && e.port.State == ibdev.Active }); at >= 0 {
		return at
	}
	return max(0, slices.IndexFunc(f.entries, named))
}

func (f *fabricScreen) actions() []action {
	refresh := "refresh"
	if f.hosts.err() != nil {
		refresh = "retry"
	}
	return append(moves("move", f.move),
		action{Binding: openKey, brief: "test", do: always(f.choose)},
		action{Binding: panelKey, brief: "next panel", do: func(tea.KeyMsg) tea.Cmd {
			f.focus, f.drawn = (f.focus+1)%fabricPanels, nil
			return nil
		}},
		action{Binding: refreshKey, brief: refresh, do: func(tea.KeyMsg) tea.Cmd {
			f.drawn = nil
			return f.hosts.discover()
		}},
	)
}

// choose lets the command line's choice stand when the cursor is only the console's guess: before
// the ports are known, or when none of them is the one that was asked for.
func (f *fabricScreen) choose() tea.Cmd {
	e := f.entries[f.cursor]
	if !f.moved && (f.hosts.looking() || !e.suits(f.given)) {
		return f.open(target{})
	}
	return f.open(e.target)
}

func (f *fabricScreen) move(lines int) {
	f.drawn = nil
	if f.focus != portsPanel {
		f.scrolls[f.focus] += scroll(lines)
		return
	}
	f.cursor, f.moved = clamp(f.cursor+lines, 0, len(f.entries)-1), true
	f.scrolls[detailPanel], f.scrolls[warningsPanel] = 0, 0
}
