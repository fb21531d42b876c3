package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"

	"github.com/bandscope/bandscope/internal/report"
)

// printEither prints a document as JSON, or else its text for people.
func printEither(asJSON bool, document any, text func(io.Writer) error) error {
	if asJSON {
		return report.JSON(os.Stdout, document)
	}
	return text(os.Stdout)
}

// statusWidth is zero where standard error has no line that can be rewritten.
func statusWidth() int {
	width, _, err := term.GetSize(os.Stderr.Fd())
	if err != nil || os.Getenv("TERM") == "dumb" {
		return 0
	}
	return width
}

func showStatus(line string) {
	if width := statusWidth(); width > 0 {
		fmt.Fprint(os.Stderr, "\r"+ansi.Truncate(line, width-1, "")+ansi.EraseLineRight)
	}
}

// showUntil keeps a status up to date until some work has ended.
func showUntil(ended <-chan struct{}, show func()) {
	defer showStatus("")
	ticks := time.Tick(200 * time.Millisecond)
	for {
		select {
		case <-ticks:
			show()
		case <-ended:
			return
		}
	}
}

// drawOver draws over the last lines on a terminal that holds them, and otherwise adds more.
func drawOver() func(lines []string) error {
	drawn := 0
	return func(lines []string) error {
		var back string
		if width, height, err := term.GetSize(os.Stdout.Fd()); err == nil && len(lines) < height {
			for i := range lines {
				lines[i] = ansi.Truncate(lines[i], width-1, "…")
			}
			if drawn > 0 {
				back = ansi.CursorUp(drawn) + ansi.EraseScreenBelow
			}
			drawn = len(lines)
		}
		_, err := fmt.Println(back + strings.Join(lines, "\n"))
		return err
	}
}
