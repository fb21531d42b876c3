package batch

import (
	"fmt"
	"os"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"

	"github.com/bandscope/bandscope/engine"
	"github.com/bandscope/bandscope/internal/report"
)

// follow keeps one line of a terminal up to date. A log gets only the start of each stall.
func (r *runner) follow(samples <-chan engine.Sample, overall string) {
	width, _, err := term.GetSize(os.Stderr.Fd())
	live := err == nil && width > 0 && os.Getenv("TERM") != "dumb" && !r.Samples
	var last engine.Phase
	for sample := range samples {
		if r.Samples && r.Err == nil {
			r.Err = report.JSON(os.Stdout, sampleLine(sample))
		}
		if live {
			fmt.Fprint(os.Stderr, "\r"+ansi.Truncate(overall+report.Progress(sample), width-1, "")+ansi.EraseLineRight)
		} else if sample.Phase == engine.Stalled && last != engine.Stalled {
			report.Warn("%s", report.Progress(sample))
		}
		last = sample.Phase
	}
	if live {
		fmt.Fprint(os.Stderr, "\r"+ansi.EraseLineRight)
	}
}

// sampleLine has no status, which tells it from a result.
func sampleLine(sample engine.Sample) any {
	return struct {
		Schema  int          `json:"schema"`
		Type    string       `json:"type"`
		Phase   engine.Phase `json:"phase"`
		Elapsed float64      `json:"elapsed_seconds"`
		*engine.Rate
		Messages uint64              `json:"messages"`
		Flows    []engine.Rate       `json:"flows,omitzero"`
		Times    *engine.Percentiles `json:"latency_ns,omitzero"`
		Counters []engine.Counter    `json:"counters,omitzero"`
	}{1, "sample", sample.Phase, sample.Elapsed.Seconds(), sample.Live, sample.Total.Messages, sample.Flows, sample.Recent, sample.Total.Counters}
}
