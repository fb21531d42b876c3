// Package topology is the screen that draws a host's PCIe tree and the distances from its cards, and measures them.
package topology

import (
	"context"
	"slices"
	"strings"
	"sync"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/topo"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
)

// Key opens the screen from anywhere.
const Key = "G"

// The panels, in the order in which tab visits them.
const (
	matrixPanel = iota
	treePanel
	notesPanel
	panels
)

// A host is what the screen has of one side. Its Map is nil until that is known.
type host struct {
	*topo.Map
	tree []topo.Line
	// checks are the doctor's, about PCIe and GPUs, and concerns the warnings among them.
	checks, concerns []doctor.Finding
	cursor           topo.Place
}

type screen struct {
	w     *workspace.Workspace
	hosts [2]host
	side  workspace.Side

	// measured is the side of the live or the last measurement. cancel ends it, and working waits for that.
	measured workspace.Side
	cancel   func()
	working  sync.WaitGroup

	focus int
	// distancesOnly hides the figures where a cell has no room for both.
	distancesOnly bool
	// treeLine is the cursor within the tree.
	treeLine       int
	cards, columns ui.Window
	tree, notes    ui.Viewport
	ui.Zones
}

// New returns the Topology screen.
func New(w *workspace.Workspace) ui.Screen { return &screen{w: w} }

func (s *screen) shown() *host { return &s.hosts[s.side] }

func (s *screen) running() bool { return s.w.Job == workspace.Topology }

func (s *screen) Update(msg tea.Msg) {
	switch msg.(type) {
	case workspace.HostMsg, workspace.ShownMsg:
		if s.w.Showing == workspace.Topology {
			s.remap()
		}
	case workspace.ExitMsg:
		if s.running() {
			s.cancel()
			s.working.Wait()
		}
	}
}

// remap keeps a measurement for as long as its host has the same cards and GPUs.
func (s *screen) remap() {
	for _, side := range s.w.Hosts.Sides() {
		state, own := s.w.Hosts.States[side], &s.hosts[side]
		if s.running() && side == s.measured {
			continue
		}
		if !state.Known || state.Stock != "" {
			*own = host{}
			continue
		}
		fresh := topo.Of(state.Host)
		if !fresh.Inherit(own.Map) && len(fresh.Cards) > 0 {
			first := max(0, slices.IndexFunc(fresh.Cards, func(card topo.Card) bool { return card.Port.Usable() }))
			own.cursor = topo.Place{Card: first, Column: max(0, fresh.Cards[first].Nearest)}
		}
		own.Map, own.tree = fresh, fresh.Tree()
		own.examine()
	}
	s.findInTree()
}

func (h *host) examine() {
	h.checks = lists.Filter(doctor.Examine(h.Host), func(f doctor.Finding) bool {
		family, _, _ := strings.Cut(f.Check, "-")
		return slices.Contains([]string{"gpu", "pcie", "iommu", "numa"}, family)
	})
	h.concerns = doctor.Fold(lists.Filter(h.checks, func(f doctor.Finding) bool { return f.Status == doctor.Warn }))
}

// hasCells is false of a host that is not known, or has no card or no column.
func (h *host) hasCells() bool { return h.Map != nil && len(h.Cards) > 0 && len(h.Columns) > 0 }

func (s *screen) measure() {
	ctx, cancel := context.WithCancel(context.Background())
	s.w.Job, s.measured, s.cancel = workspace.Topology, s.side, cancel
	s.distancesOnly = false
	s.shown().Begin(model.Spec{})
	s.next(ctx)
}

func (s *screen) next(ctx context.Context) {
	found := s.hosts[s.measured].Map
	place, left := found.Next()
	if !left || ctx.Err() != nil {
		s.cancel()
		s.w.EndJob()
		return
	}
	loopback, side, test := s.w.Hosts.Backend.Loopback, s.measured, found.Test(place)
	s.w.GoNow(&s.working, func() func() {
		result := loopback(ctx, side, test)
		return func() {
			if ctx.Err() == nil {
				found.Take(result)
			}
			s.next(ctx)
		}
	})
}

// live is the cell that is being measured on the host on show.
func (s *screen) live() (place topo.Place, has bool) {
	if !s.running() || s.measured != s.side {
		return place, false
	}
	return s.shown().Next()
}

// Status implements ui.StatusWriter.
func (s *screen) Status(width int) (string, bool) {
	if !s.running() {
		return "", false
	}
	state := ui.Good.Paint("● measuring " + s.hosts[s.measured].Progress())
	return ui.Shorten(s.w.Hosts.Name(s.measured), width-ui.Width(state)-2) + "  " + state, true
}
