package ui

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/text"
)

// WideWidth is the terminal width from which screens spread out.
const WideWidth = 130

// Width counts the columns of text, without its escapes.
func Width(text string) int { return ansi.StringWidth(text) }

// Spaces takes a negative count as zero.
func Spaces(count int) string { return strings.Repeat(" ", max(0, count)) }

// Shorten cuts the end off text that is wider than width.
func Shorten(text string, width int) string { return ansi.Truncate(text, max(0, width), "…") }

// KeepEnd cuts the start off a name, since those of hosts, switches and ports differ at their ends.
func KeepEnd(name string, width int) string {
	if Width(name) <= width {
		return name
	}
	return ansi.TruncateLeft(name, Width(name)-max(1, width)+1, "…")
}

// Widest is the width of the widest text, or zero.
func Widest(texts []string) int { return slices.Max(append(lists.Map(texts, Width), 0)) }

// Fit pads or cuts text to exactly width columns.
func Fit(text string, width int) string {
	used := Width(text)
	if used > width {
		text = Shorten(text, width)
		used = Width(text)
	}
	return text + Spaces(width-used)
}

// Spread sets two texts at the ends of a line. The left one gives way.
func Spread(left, right string, width int) string {
	return Fit(left, width-Width(right)-1) + " " + right
}

// Wrap breaks untrusted text into printable lines, indented under a prefix. It breaks at spaces only,
// unless a word is longer than a line, so that flags and commands can be copied whole. No text gives no line.
func (i Ink) Wrap(prefix, words string, width int) (lines []string) {
	room := max(1, width-Width(prefix))
	for word := range strings.FieldsSeq(text.Printable(words)) {
		if last := len(lines) - 1; last >= 0 && Width(lines[last])+1+Width(word) <= room {
			lines[last] += " " + word
		} else {
			lines = append(lines, strings.Split(ansi.Hardwrap(word, room, false), "\n")...)
		}
	}
	for n, line := range lines {
		lines[n] = i.Paint(prefix + line)
		prefix = Spaces(Width(prefix))
	}
	return lines
}

// Hang sets a lead before the first line, and indents the others as far.
func Hang(lead string, lines []string) (hung []string) {
	for _, line := range lines {
		hung, lead = append(hung, lead+line), Spaces(Width(lead))
	}
	return hung
}

// Bullets wraps each sentence under a dot.
func Bullets(width int, sentences ...string) (lines []string) {
	for _, sentence := range sentences {
		lines = append(lines, Plain.Wrap("· ", sentence, width)...)
	}
	return lines
}

// Pack sets whole parts in as few lines as it can, and leaves out the empty ones.
func Pack(parts []string, gap string, width int) (lines []string) {
	for _, part := range parts {
		switch last := len(lines) - 1; {
		case part == "":
		case last >= 0 && Width(lines[last]+gap+part) <= width:
			lines[last] += gap + part
		default:
			lines = append(lines, part)
		}
	}
	return lines
}

// Exactly pads or cuts lines to a height.
func Exactly(lines []string, height int) []string {
	sized := make([]string, max(0, height))
	copy(sized, lines)
	return sized
}

// Beside joins two blocks of the same height. The lines of the left one must be equally wide.
func Beside(left, right []string) []string {
	lines := make([]string, len(left))
	for i := range lines {
		lines[i] = left[i] + right[i]
	}
	return lines
}

// Centred sets a sentence in the middle of an empty area.
func Centred(text string, width, height int) []string {
	wrapped := Dim.Wrap("", text, width)
	lines := Exactly(nil, (height-len(wrapped))/2)
	for _, line := range wrapped {
		lines = append(lines, Spaces((width-Width(line))/2)+line)
	}
	return lines
}

// Clamp keeps a value within bounds. If they cross, lowest wins.
func Clamp(value, lowest, highest int) int { return max(lowest, min(value, highest)) }
