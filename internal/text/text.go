// Package text makes text from a user, a peer or sysfs safe to show, and lays out listings of it.
package text

import (
	"io"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/bandscope/bandscope/internal/lists"
)

// Printable keeps s on one line and harmless to a terminal. Each white space character becomes a
// space, and whatever else does not print is dropped.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		}
		return printOrDrop(r)
	}, s)
}

// PrintableAll is Printable of each.
func PrintableAll(sentences []string) []string { return lists.Map(sentences, Printable) }

// Strip drops all that does not print. Unlike Printable, it leaves no space for a tab or a line's end.
func Strip(s string) string { return strings.Map(printOrDrop, s) }

func printOrDrop(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return -1
}

// Listing collects indented lines, and strips each of their cells. Its zero value is empty.
type Listing struct {
	lines strings.Builder
}

// Line adds a line whose cells are aligned with those of the lines next to it.
func (l *Listing) Line(depth int, cells ...string) {
	line := strings.Join(lists.Map(cells, Strip), "\t")
	l.lines.WriteString(strings.Repeat("  ", depth) + strings.TrimRight(line, "\t") + "\n")
}

// Print writes the lines.
func (l *Listing) Print(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, l.lines.String()); err != nil {
		return err
	}
	return table.Flush()
}

// String is what Print writes.
func (l *Listing) String() string {
	var aligned strings.Builder
	_ = l.Print(&aligned) // A Builder takes any write.
	return aligned.String()
}
