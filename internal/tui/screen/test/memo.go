package test

import (
	"image"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
)

// slowInterval is how often samples redraw the lesser panels.
const slowInterval = time.Second

// A pace says which messages make a panel out of date. Each includes those of the paces after it.
type pace int

const (
	eachSample pace = iota
	eachSlowInterval
	eachChange
)

// A memo keeps panels as they were drawn. Drawing all of a large screen for each sample and each timer would
// take several percent of a core, on a host whose cores are being measured.
type memo struct {
	panels [eachChange + 1]map[image.Rectangle]drawnPanel
	// elapsed is the run's time when the lesser panels were last forgotten.
	elapsed time.Duration
}

type drawnPanel struct {
	lines []string
	zones ui.Zones
}

func (m *memo) update(msg tea.Msg) {
	outdated := eachChange
	switch msg := msg.(type) {
	case workspace.TimerMsg:
		return
	case workspace.RunMsg:
		if msg.Began != nil || msg.Result != nil {
			// The first figures are not to wait.
			m.elapsed = -slowInterval / 2
			break
		}
		outdated = eachSample
		if elapsed := msg.Samples[len(msg.Samples)-1].Elapsed; elapsed-m.elapsed >= slowInterval {
			outdated, m.elapsed = eachSlowInterval, elapsed
		}
	}
	clear(m.panels[:outdated+1])
}

// memoised draws a panel and adds its zones, unless it has them from an earlier frame.
func (s *screen) memoised(at pace, area image.Rectangle, draw func() []string) []string {
	if kept, found := s.memo.panels[at][area]; found {
		s.Zones = append(s.Zones, kept.zones...)
		return kept.lines
	}
	first := len(s.Zones)
	lines := slices.Clip(draw())
	if s.memo.panels[at] == nil {
		s.memo.panels[at] = map[image.Rectangle]drawnPanel{}
	}
	s.memo.panels[at][area] = drawnPanel{lines, slices.Clone(s.Zones[first:])}
	return lines
}
