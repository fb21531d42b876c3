package tui

import (
	tea "github.com/charmbracelet/bubbletea"

	"github.com/bandscope/bandscope/internal/report"
)

const longestValue = 256

// edited returns a line of text after a key.
func edited(typed []rune, pressed tea.KeyMsg) []rune {
	switch pressed.Type {
	case tea.KeyRunes, tea.KeySpace:
		typed = append(typed, []rune(report.Printable(string(pressed.Runes)))...)
		return typed[:min(len(typed), longestValue)]
	case tea.KeyBackspace, tea.KeyCtrlH:
		return typed[:max(0, len(typed)-1)]
	case tea.KeyCtrlU:
		return nil
	}
	return typed
}
