package tui

import (
	"cmp"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/bandscope/bandscope/engine"
	"github.com/bandscope/bandscope/internal/report"
)

// side is one of the two hosts of a test.
type side int

const (
	localSide side = iota
	peerSide
)

// hostMsg is the outcome of looking at one host.
type hostMsg struct {
	side side
	host engine.Host
	err  error
}

// hostState is what is known of one host.
type hostState struct {
	engine.Host
	known, looking bool
	err            error
}

// hosts is what every screen knows of the two ends.
type hosts struct {
	backend backend
	// address is the peer as it was typed, and empty when both ends are this machine.
	address string
	states  [2]hostState
}

// sides lists the distinct hosts.
func (h *hosts) sides() []side {
	if h.address == "" {
		return []side{localSide}
	}
	return []side{localSide, peerSide}
}

// discover looks at each host in the background, unless it is already doing so.
func (h *hosts) discover() tea.Cmd {
	describe := [...]func() (engine.Host, error){h.backend.localHost, h.backend.peerHost}
	var commands []tea.Cmd
	for _, side := range h.sides() {
		if h.states[side].looking {
			continue
		}
		h.states[side].looking, h.states[side].err = true, nil
		commands = append(commands, func() tea.Msg {
			host, err := describe[side]()
			return hostMsg{side, host, err}
		})
	}
	return tea.Batch(commands...)
}

func (h *hosts) learn(msg hostMsg) {
	h.states[msg.side] = hostState{Host: msg.host, known: msg.err == nil, err: msg.err}
	if h.address == "" {
		h.states[peerSide] = h.states[localSide]
	}
}

func (h *hosts) ready() bool { return h.states[localSide].known && h.states[peerSide].known }

func (h *hosts) looking() bool { return h.states[localSide].looking || h.states[peerSide].looking }

func (h *hosts) err() error { return cmp.Or(h.states[localSide].err, h.states[peerSide].err) }

func (h *hosts) name(of side) string {
	fallback := "this host"
	if of == peerSide && h.address != "" {
		fallback = h.address
	}
	return report.Printable(cmp.Or(h.states[of].Name, fallback))
}

func (h *hosts) resolve(s engine.Spec) (engine.Setup, error) {
	return h.backend.resolve(s, h.states[localSide].Host, h.states[peerSide].Host)
}

func (h *hosts) device(on side, name string) engine.Device {
	for _, device := range h.states[on].Devices {
		if device.Name == name {
			return device
		}
	}
	return engine.Device{}
}
