package ui

import (
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"
)

// An Ink is a role that text plays. Colour only repeats what a word or a glyph already says.
type Ink uint8

// The inks.
const (
	Plain Ink = iota
	Dim
	Strong
	Accent
	Selected
	Good
	Warning
	Bad
	// Magenta and Blue tell series apart, and say nothing of them.
	Magenta
	Blue
	// Marked is a run's number, on the chart and in the table.
	Marked
	// These fill a cell's background, from the best to the worst.
	GoodFill
	FairFill
	WarningFill
	BadFill
)

// Light selects the theme for a light background. The user sets it, since asking the terminal can stall the start.
var Light bool

// The dark theme uses the terminal's own sixteen colours, which are usually made for a dark background.
var inks = [...]struct {
	dark, light, fill string
	bold              bool
}{
	Dim:         {dark: "245", light: "242"},
	Strong:      {bold: true},
	Accent:      {dark: "6", light: "25"},
	Selected:    {dark: "6", light: "25", bold: true},
	Good:        {dark: "2", light: "28"},
	Warning:     {dark: "3", light: "130"},
	Bad:         {dark: "1", light: "124", bold: true},
	Magenta:     {dark: "5", light: "127"},
	Blue:        {dark: "12", light: "57"},
	Marked:      {dark: "3", light: "130", bold: true},
	GoodFill:    {dark: "16", light: "16", fill: "71"},
	FairFill:    {dark: "16", light: "16", fill: "149"},
	WarningFill: {dark: "16", light: "16", fill: "214"},
	BadFill:     {dark: "231", light: "231", fill: "160", bold: true},
}

// escapes holds what goes before and after each ink's text. Working them out for each stretch would take
// a quarter of a frame's time.
var escapes struct {
	known, light bool
	profile      termenv.Profile
	around       [len(inks)][2]string
}

func (i Ink) around() (before, after string) {
	if profile := lipgloss.ColorProfile(); !escapes.known || escapes.profile != profile || escapes.light != Light {
		escapes.known, escapes.profile, escapes.light = true, profile, Light
		for ink := Plain + 1; int(ink) < len(inks); ink++ {
			escapes.around[ink][0], escapes.around[ink][1], _ = strings.Cut(ink.style(profile).Styled("|"), "|")
		}
	}
	return escapes.around[i][0], escapes.around[i][1]
}

func (i Ink) style(profile termenv.Profile) termenv.Style {
	style, colour := profile.String(), inks[i].dark
	if Light {
		colour = inks[i].light
	}
	if inks[i].bold {
		style = style.Bold()
	}
	return style.Foreground(profile.Color(colour)).Background(profile.Color(inks[i].fill))
}

// Paint colours one line of text.
func (i Ink) Paint(text string) string {
	if i == Plain || text == "" {
		return text
	}
	before, after := i.around()
	return before + text + after
}

// SelectedIf is Selected while a condition holds, and otherwise the ink itself.
func (i Ink) SelectedIf(selected bool) Ink {
	if selected {
		return Selected
	}
	return i
}
