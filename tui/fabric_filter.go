package tui

import (
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/bandscope/bandscope/internal/report"
)

func (f *fabricScreen) filterActions() []action {
	set := func(typing bool, filter []rune) func(tea.KeyMsg) tea.Cmd {
		return just(func() {
			f.typing, f.focus = typing, portsPanel
			f.setFilter(filter)
		})
	}
	begin := action{Binding: filterKey, brief: "filter", do: set(true, f.filter)}
	drop := action{Binding: unfilterKey, brief: "all", do: set(false, nil)}
	switch {
	case f.typing:
		return []action{{Binding: keepKey, brief: "keep the filter", do: set(false, f.filter)}, drop}
	case len(f.filter) > 0:
		return []action{begin, drop}
	}
	return []action{begin}
}

func (f *fabricScreen) editor() func(tea.KeyMsg) {
	return when(f.typing, func(pressed tea.KeyMsg) { f.setFilter(edited(f.filter, pressed)) })
}

// setFilter counts a port that a filter led to as chosen, so that it stays when the filter goes.
func (f *fabricScreen) setFilter(filter []rune) {
	f.filter = filter
	f.list()
	if len(filter) > 0 && len(f.entries) > 1 {
		if e := f.entries[f.cursor]; e.sockets && e.provider == "" {
			f.cursor = slices.IndexFunc(f.entries, func(other entry) bool { return other.target != e.target })
		}
		f.moveTo(f.cursor)
	}
}

// matches reports whether each word of the filter is somewhere in what names or describes an entry.
func (f *fabricScreen) matches(e entry) bool {
	if len(f.filter) == 0 {
		return true
	}
	parts := []string{f.hosts.name(e.side), e.subject(), e.device.Driver, e.device.Firmware, report.LinkWords(e.port, " ")}
	if card := e.device.Card; card != nil {
		parts = append(parts, card.Address, card.Own().Model)
	}
	for _, fact := range report.PortFacts(f.hosts.states[e.side].Host, e.port) {
		parts = append(parts, fact.Text)
	}
	for _, gid := range e.port.GIDs {
		parts = append(parts, fmt.Sprint(gid.Address), gid.Netdev)
	}
	return f.passes(parts...)
}

func (f *fabricScreen) passes(parts ...string) bool {
	words := strings.Fields(strings.ToLower(string(f.filter)))
	text := strings.ToLower(strings.Join(parts, " "))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

func (f *fabricScreen) filterCaption() string {
	return accent.paint(when(f.typing || len(f.filter) > 0, "/"+string(f.filter)+when(f.typing, "▏")))
}
