// Package subnet is the screen that shows an InfiniBand subnet: its switches and cables, their faults and
// their traffic, and the routes through them. It walks the subnet only when asked, and only ever reads.
package subnet

import (
	"image"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
)

type screen struct {
	w *workspace.Workspace
	// tree is nil until something has been walked or opened.
	tree *tree
	// live is nil unless tree is a discovery whose way into the subnet is still open.
	live *live
	// walk is nil unless one is under way.
	walk *walk
	// refusals say why the last walk failed, for each host that tried.
	refusals []string
	// recorded is the history's last discovery, which is looked for when the screen first shows.
	recorded *tree
	looked   bool
	// from is the local end's host, and staying marks a move to a host of this subnet.
	from    string
	staying bool
	wanted  wanted

	onDetails   bool
	details     ui.Viewport
	detailsArea image.Rectangle
	ui.Zones
}

// New returns the screen, which has asked nothing of the subnet.
func New(w *workspace.Workspace) ui.Screen { return &screen{w: w, from: w.Hosts.From} }

func (s *screen) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case workspace.ShownMsg:
		if s.showing() {
			s.lookForRecord()
			s.resume()
		}
	case workspace.HostMsg:
		if msg.Side == workspace.Peer && msg.Err == nil {
			s.aim(msg.Host)
		}
	case workspace.MovedMsg:
		s.moved()
	case workspace.ExitMsg:
		s.stop()
		s.release()()
	}
}

func (s *screen) showing() bool { return s.w.Showing == workspace.Subnet }

// moved forgets a discovery that was made through a host which the console has left, since the new hosts
// may be on another subnet.
func (s *screen) moved() {
	sameHost := s.from == s.w.Hosts.From && (s.live == nil || s.live.side == workspace.Local)
	if s.stop(); !sameHost && !s.staying {
		s.disconnect()
		s.tree, s.w.Subnet = nil, nil
	}
	s.from, s.staying, s.refusals = s.w.Hosts.From, false, nil
}

// show replaces the tree, and stays at the same switch or port if the new one has it.
func (s *screen) show(next *tree) {
	if s.tree != nil && next.Node(s.tree.selected().end.Node) != nil {
		next.goTo(s.tree.selected().end)
	}
	s.tree, s.refusals, s.details = next, nil, ui.Viewport{}
	s.w.Failed(next.trouble)
}
