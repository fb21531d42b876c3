package batch

import (
	"fmt"
	"os"
	"strings"

	"github.com/bandscope/bandscope/engine"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"
)

// showProgress keeps one line of a terminal up to date. A log gets only the start of each stall.
func showProgress(run *engine.Run) {
	width, _, err := term.GetSize(os.Stderr.Fd())
	live := err == nil && width > 0 && !strings.HasPrefix(os.Getenv("TERM"), "dumb")
	var last engine.Phase
	for sample := range run.Samples() {
		if live {
			fmt.Fprint(os.Stderr, "\r"+ansi.Truncate(report.Progress(sample), width-1, "")+ansi.EraseLineRight)
		} else if sample.Phase == engine.Stalled && last != engine.Stalled {
			report.Warn("%s", report.Progress(sample))
		}
		last = sample.Phase
	}
	if live {
		fmt.Fprint(os.Stderr, "\r"+ansi.EraseLineRight)
	}
}
