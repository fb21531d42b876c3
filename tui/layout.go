package tui

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/bandscope/bandscope/internal/report"
)

const (
	minWidth, minHeight = 80, 24
	// wideWidth is the width from which screens spread out.
	wideWidth = 130
	// A panel spends this much on its border and padding.
	panelColumns, panelRows = 4, 2
)

func widthOf(text string) int { return ansi.StringWidth(text) }

func spaces(count int) string { return strings.Repeat(" ", max(0, count)) }

func shorten(text string, width int) string { return ansi.Truncate(text, max(0, width), "…") }

// ending is like shorten, but keeps the end.
func ending(text string, width int) string {
	if widthOf(text) <= width {
		return text
	}
	return ansi.TruncateLeft(text, widthOf(text)-max(1, width)+1, "…")
}

// fit pads or cuts text to exactly width columns.
func fit(text string, width int) string {
	used := widthOf(text)
	if used > width {
		text = shorten(text, width)
		used = widthOf(text)
	}
	return text + spaces(width-used)
}

// spread sets two texts at the ends of a line. The left one gives way.
func spread(left, right string, width int) string {
	return fit(left, width-widthOf(right)-1) + " " + right
}

// wrap breaks text of any origin into harmless lines, hung from a prefix. It breaks at spaces only,
// unless a word is longer than a line, so that flags and commands can be copied whole.
func wrap(with ink, prefix, text string, width int) []string {
	room := max(1, width-widthOf(prefix))
	var lines []string
	for word := range strings.FieldsSeq(report.Printable(text)) {
		if last := len(lines) - 1; last >= 0 && widthOf(lines[last])+1+widthOf(word) <= room {
			lines[last] += " " + word
		} else {
			lines = append(lines, strings.Split(ansi.Hardwrap(word, room, false), "\n")...)
		}
	}
	for i, line := range lines {
		lines[i] = with.paint(prefix + line)
		prefix = spaces(widthOf(prefix))
	}
	return lines
}

// exactly pads or cuts lines to a height.
func exactly(lines []string, height int) []string {
	sized := make([]string, max(0, height))
	copy(sized, lines)
	return sized
}

// beside joins two blocks of the same height, the first of which has an even width.
func beside(left, right []string) []string {
	lines := make([]string, len(left))
	for i := range lines {
		lines[i] = left[i] + right[i]
	}
	return lines
}

// centred sets a sentence in the middle of an empty area.
func centred(text string, width, height int) []string {
	wrapped := wrap(dim, "", text, width)
	lines := exactly(nil, (height-len(wrapped))/2)
	for _, line := range wrapped {
		lines = append(lines, spaces((width-widthOf(line))/2)+line)
	}
	return lines
}

// A panel is a box with a caption at each corner.
type panel struct {
	title, topRight, bottomLeft, bottomRight string
	// border is dim unless it is given.
	border ink
	lines  []string
}

// render returns exactly height lines of exactly width columns.
func (p panel) render(width, height int) []string {
	if p.border == plain {
		p.border = dim
	}
	lines := []string{p.edge("╭", strong.paint(p.title), p.topRight, "╮", width)}
	wall := p.border.paint("│")
	for _, line := range exactly(p.lines, height-panelRows) {
		lines = append(lines, wall+" "+fit(line, width-panelColumns)+" "+wall)
	}
	return exactly(append(lines, p.edge("╰", p.bottomLeft, p.bottomRight, "╯", width)), height)
}

func (p panel) edge(opening, left, right, closing string, width int) string {
	room := width - 2
	if left != "" {
		left = " " + shorten(left, room-2) + " "
	}
	room -= widthOf(left)
	if right == "" || widthOf(right)+3 > room {
		right = ""
	} else {
		right = " " + right + " "
	}
	rule := strings.Repeat("─", max(0, room-widthOf(right)))
	return p.border.paint(opening) + left + p.border.paint(rule) + right + p.border.paint(closing)
}
