package report

import (
	"io"
	"strings"
	"text/tabwriter"
	"unicode"
)

// listing collects indented lines. Its text may come from a peer, so only what prints gets in.
type listing struct {
	lines strings.Builder
}

// line adds a line whose cells are aligned with those of the lines next to it.
func (l *listing) line(depth int, cells ...string) {
	for i, cell := range cells {
		cells[i] = printingOnly(cell)
	}
	l.lines.WriteString(strings.Repeat("  ", depth) + strings.TrimRight(strings.Join(cells, "\t"), "\t") + "\n")
}

func (l *listing) writeTo(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, l.lines.String()); err != nil {
		return err
	}
	return table.Flush()
}

// printingOnly differs from Printable in that it leaves no space for a tab or the end of a line.
func printingOnly(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return -1
		}
		return r
	}, text)
}
