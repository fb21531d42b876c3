package tui

import (
	"slices"
	"strings"
)

const helpKeyColumns = 19

// keyBar lists the main keys. One that does nothing now keeps its place, dimmed. Where they do not
// all fit, those before help and quit give way.
func keyBar(actions []action, width int) string {
	const kept = 2
	var entries []string
	for _, a := range actions {
		label, _, _ := strings.Cut(a.Help().Key, " ")
		switch {
		case a.brief == "":
		case a.unavailable != "":
			entries = append(entries, dim.paint(label+" "+a.brief))
		default:
			entries = append(entries, selected.paint(label)+" "+a.brief)
		}
	}
	if bar := " " + strings.Join(entries, "   "); widthOf(bar) <= width {
		return bar
	}
	for len(entries) > kept && widthOf(strings.Join(entries, "  ")) >= width {
		entries = slices.Delete(entries, len(entries)-kept-1, len(entries)-kept)
	}
	return " " + strings.Join(entries, "  ")
}

func helpView(title string, own, shared []action, at *scroll, width, height int) []string {
	lines := slices.Concat(helpSection(title, own), []string{""}, helpSection("Everywhere", shared))
	return panel{title: "Keys", lines: lines}.scrolled(at, width, height)
}

func helpSection(title string, actions []action) []string {
	lines := []string{strong.paint(title)}
	for _, a := range actions {
		label, meaning := fit(a.Help().Key, helpKeyColumns), a.Help().Desc
		if a.unavailable != "" {
			lines = append(lines, dim.paint("  "+label+meaning+" ("+a.unavailable+")"))
		} else {
			lines = append(lines, "  "+selected.paint(label)+meaning)
		}
	}
	return lines
}
