// Package fabric is the screen that lists both hosts' ports, and what the doctor thinks of them.
package fabric

import (
	tea "github.com/charmbracelet/bubbletea"

	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
)

// The panels, in the order in which tab visits them.
const (
	portsPanel = iota + 1
	checksPanel
	gidsPanel
	detailPanel
)

type screen struct {
	w     *workspace.Workspace
	hosts *workspace.Hosts

	// entries are the ports that pass the filter, and then sockets and the providers. There is always one.
	entries  []entry
	findings []finding
	// concerns are the warnings and failures of each subject, on each host.
	concerns [2]map[string][]doctor.Finding
	counts   map[doctor.Status]int
	// providers is nil for a host that has not told them yet.
	providers [2]*providers
	farEnds   [2]farEnds
	// proof is what the last try of the path found.
	proof   []doctor.Finding
	proving bool
	filter  string
	// input is nil unless the filter is being typed.
	input *ui.Input

	cursor int
	// chosen is where the cursor was put, to which it returns when that entry does. last is the same for each host.
	chosen workspace.Target
	last   [2]workspace.Target
	// moved means that the cursor is where a person put it.
	moved bool
	focus int
	// gidLine is the cursor within the GID table.
	gidLine int
	ports   ui.Window
	// scrolled belongs to the panel below the ports that has the focus.
	scrolled ui.Viewport

	// drawn is the last view, which the samples of a running test reuse.
	drawn         []string
	width, height int
	ui.Zones
}

// New returns the Fabric screen.
func New(w *workspace.Workspace) ui.Screen {
	s := &screen{w: w, hosts: w.Hosts, focus: portsPanel}
	s.relist(false)
	return s
}

func (s *screen) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case workspace.RunMsg:
		if msg.Began == nil {
			return
		}
	case workspace.ShownMsg:
		// What the hosts must agree on depends on the ports that the Test screen has chosen.
		if s.w.Showing == workspace.Fabric {
			s.examine()
			s.askFarEnds()
		}
	case workspace.HostMsg:
		s.proof = nil
		s.farEnds[msg.Side].follow(msg)
		s.examine()
		s.relist(!msg.Routine)
		s.askProviders(msg)
		s.askFarEnds()
	}
	s.drawn = nil
}

func (s *screen) selected() entry { return s.entries[s.cursor] }
