package history

import (
	"bufio"
	"io"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/bandscope/bandscope/engine"
	"github.com/bandscope/bandscope/internal/report"
)

// widestColumn keeps one long cell from pushing every row apart.
const widestColumn = 32

type tableRow [8]string

// Table lists entries[from:], each with what changed since the entry before it.
func Table(w io.Writer, entries []Entry, from int) error {
	rows := append(make([]tableRow, 0, 1+len(entries)-from), tableRow{"run", "time", "test", "figure", "effect", "changed", "group", "label"})
	for i := from; i < len(entries); i++ {
		entry := entries[i]
		// The end of an id is its random part, which names the run as well as the whole does.
		row := tableRow{report.Printable(entry.ID[strings.LastIndex(entry.ID, "-")+1:]), entry.Started.Local().Format(time.DateTime),
			entry.Title(), entry.Outcome(), "", "", report.Printable(entry.Group), report.Printable(entry.Label)}
		if i > 0 {
			row[5], row[4] = entry.Since(entries[i-1])
		}
		if entry.Status == engine.Stopped && entry.Figure > 0 {
			row[3] += " (stopped)"
		}
		rows = append(rows, row)
	}
	var widths [len(tableRow{})]int
	for _, row := range rows {
		for i, text := range row {
			if len(text) > widths[i] {
				widths[i] = max(widths[i], min(ansi.StringWidth(text), widestColumn))
			}
		}
	}
	out := bufio.NewWriterSize(w, 64<<10)
	for _, row := range rows {
		gap := 0
		for i, text := range row {
			if text != "" {
				_, _ = out.WriteString(strings.Repeat(" ", gap)) // Flush returns the first error.
				_, _ = out.WriteString(text)
				gap = 0
			}
			gap += 2 + max(0, widths[i]-ansi.StringWidth(text))
		}
		_ = out.WriteByte('\n')
	}
	return out.Flush()
}
