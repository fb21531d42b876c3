package cli

import (
	"bufio"
	"io"
	"os"
	"slices"
	"time"

	"github.com/bandscope/bandscope/internal/export"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/store"
)

// A Listing is what `history` was asked for. Each limit that is zero keeps everything.
type Listing struct {
	Filter    string
	Since     time.Time
	Last      int
	CSV, JSON bool
}

// History lists the runs. Its table has the discoveries and the acceptances among them.
func History(l Listing) error {
	index := history.Index{Index: store.Default().Index(report.WarnOf)}
	matches := func(h store.Header) bool { return h.Matches(l.Filter) }
	headers, isTable := index.Headers, !l.CSV && !l.JSON
	if l.Filter != "" {
		headers = index.Where(matches)
	} else if isTable {
		headers = history.Fold(headers, index.Store.Groups().Index(report.WarnOf).Headers...)
	}
	var apart []store.Header
	if isTable {
		apart = store.Merge(openDiscoveries().Headers, index.Store.Acceptances().Index(report.WarnOf).Headers)
	}
	isEmpty := len(index.Headers)+len(apart) == 0
	apart = slices.DeleteFunc(apart, func(h store.Header) bool { return !matches(h) || h.Started.Before(l.Since) })
	// The earlier runs stay in the list, since the first row says what changed from the one before it.
	from := store.StartOf(headers, l.Since)
	if l.Last > 0 {
		var skipped int
		skipped, apart = history.Newest(l.Last, headers[from:], apart)
		from += skipped
	}
	switch {
	case isEmpty && len(index.Store.Acceptances().Index(report.WarnOf).Headers) > 0:
		report.Warn("there are no runs in %s yet, and its acceptances are listed only without --csv and --json",
			index.Store.Folder)
	case isEmpty:
		report.Warn("there are no runs in %s yet", index.Store.Folder)
	case from == len(headers) && len(apart) == 0:
		report.Warn("no run %s", l.words())
	case isTable:
		return history.Table(os.Stdout, headers, from, apart...)
	default:
		return printRecords(index, headers[from:], l.CSV)
	}
	return nil
}

func (l Listing) words() string {
	words := report.Known("matches %q", l.Filter)
	if l.Since.IsZero() {
		return words
	}
	return report.Join(" and ", words, "has started since "+l.Since.Local().Format(time.DateTime))
}

// printRecords holds a few records at a time, however many there are.
func printRecords(index history.Index, headers []store.Header, asCSV bool) (err error) {
	const atOnce = 256
	out := bufio.NewWriterSize(os.Stdout, 64<<10)
	// A CSV would take the buffer for its own, and flush it after each row.
	rows := export.NewCSV(struct{ io.Writer }{out})
	index.Depth = history.SummaryOnly
	for some := range slices.Chunk(headers, atOnce) {
		for _, record := range index.Load(some) {
			if asCSV {
				err = rows.Row(record.Label, record.Result)
			} else {
				err = report.JSON(out, history.Line{Result: record.Result, Label: record.Label, Group: record.Group})
			}
			if err != nil {
				return err
			}
		}
	}
	return out.Flush()
}
