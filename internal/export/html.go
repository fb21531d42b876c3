package export

import (
	_ "embed" // for the template
	"html/template"
	"io"
	"sync"

	"github.com/bandscope/bandscope/internal/history"
)

//go:embed report.html
var pageText string

// page is parsed at first use, since every command would otherwise pay for it.
var page = sync.OnceValue(func() *template.Template { return template.Must(template.New("report").Parse(pageText)) })

const (
	// mostOpen is the number of runs beyond which each starts folded.
	mostOpen = 3
	// All runs share allSpans, so that hundreds of long ones make a file that still opens at once.
	allSpans, fewestSpans = 10_000, 32
)

// HTML writes the report as one file that runs no script and fetches nothing.
func HTML(w io.Writer, records []history.Record) error {
	d, err := describe(records)
	if err != nil {
		return err
	}
	for i, record := range records {
		if record.Mesh != nil {
			d.Runs[i].Plots = meshPlots(record.Mesh)
			continue
		}
		d.Runs[i].Plots = runPlots(record, max(fewestSpans, allSpans/len(records)))
	}
	return page().Execute(w, struct {
		document
		Sweep []plot
		Open  bool
	}{d, sweepPlots(records), len(records) <= mostOpen})
}
