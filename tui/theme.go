package tui

import "github.com/charmbracelet/lipgloss"

// An ink is a role that text plays. Colour only repeats what a word or a glyph already says.
type ink uint8

const (
	plain ink = iota
	dim
	strong
	accent
	selected
	good
	warning
	bad
)

// The sixteen standard colours follow the terminal's own palette, so they suit light and dark alike.
var theme = [...]lipgloss.Style{
	dim:      lipgloss.NewStyle().Faint(true),
	strong:   lipgloss.NewStyle().Bold(true),
	accent:   lipgloss.NewStyle().Foreground(lipgloss.Color("6")),
	selected: lipgloss.NewStyle().Foreground(lipgloss.Color("6")).Bold(true),
	good:     lipgloss.NewStyle().Foreground(lipgloss.Color("2")),
	warning:  lipgloss.NewStyle().Foreground(lipgloss.Color("3")),
	bad:      lipgloss.NewStyle().Foreground(lipgloss.Color("1")).Bold(true),
}

func (i ink) paint(text string) string {
	if i == plain || text == "" {
		return text
	}
	return theme[i].Render(text)
}
