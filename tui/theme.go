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

// The sixteen standard colours follow the terminal's own palette, which is usually made for a dark ground.
var darkInks = [...]lipgloss.Style{
	dim:      lipgloss.NewStyle().Faint(true),
	strong:   lipgloss.NewStyle().Bold(true),
	accent:   lipgloss.NewStyle().Foreground(lipgloss.Color("6")),
	selected: lipgloss.NewStyle().Foreground(lipgloss.Color("6")).Bold(true),
	good:     lipgloss.NewStyle().Foreground(lipgloss.Color("2")),
	warning:  lipgloss.NewStyle().Foreground(lipgloss.Color("3")),
	bad:      lipgloss.NewStyle().Foreground(lipgloss.Color("1")).Bold(true),
}

var lightInks = [...]lipgloss.Style{
	dim:      lipgloss.NewStyle().Foreground(lipgloss.Color("242")),
	strong:   lipgloss.NewStyle().Bold(true),
	accent:   lipgloss.NewStyle().Foreground(lipgloss.Color("25")),
	selected: lipgloss.NewStyle().Foreground(lipgloss.Color("25")).Bold(true),
	good:     lipgloss.NewStyle().Foreground(lipgloss.Color("28")),
	warning:  lipgloss.NewStyle().Foreground(lipgloss.Color("130")),
	bad:      lipgloss.NewStyle().Foreground(lipgloss.Color("124")).Bold(true),
}

// lightTheme is the user's to set, since asking the terminal for its colours can stall the start.
var lightTheme bool

func (i ink) paint(text string) string {
	if i == plain || text == "" {
		return text
	}
	if lightTheme {
		return lightInks[i].Render(text)
	}
	return darkInks[i].Render(text)
}
