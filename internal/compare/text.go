package compare

import (
	"fmt"
	"io"
	"strings"

	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/units"
)

// Write prints the comparison for people.
func (c Comparison) Write(w io.Writer) error {
	var text strings.Builder
	row := func(label string, lines ...string) {
		for _, line := range lines {
			fmt.Fprintf(&text, "%-9s%s\n", label, report.Printable(line))
			label = ""
		}
	}
	ratio := fmt.Sprintf("B/A %.3f", c.Value)
	if c.High != 0 {
		ratio += fmt.Sprintf(" (%.3f to %.3f)", c.Low, c.High)
	}
	row("A", c.A.words())
	row("B", c.B.words())
	row("Ratio", ratio)
	row("Verdict", c.Verdict)
	row("Options", differenceLines(c.Options, "the same")...)
	row("Hosts", differenceLines(c.Hosts, "the same, as far as both sides tell")...)
	row("Notes", c.Notes...)
	if c.Gate != nil {
		row("Gate", c.Gate.Reason)
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func (s Side) words() string {
	typical := s.records[0].Entry
	typical.Figure = s.Median
	text := fmt.Sprintf("%s: %s, %s, ", s.Name, typical.Title(), typical.Outcome())
	if len(s.Runs) > 1 {
		text += "median of "
	}
	text += units.Several(len(s.Runs), "run")
	if s.LeftOut > 0 {
		text += fmt.Sprintf(" (and %d left out that failed or measured nothing)", s.LeftOut)
	}
	return text
}

func differenceLines(differences []Difference, otherwise string) (lines []string) {
	for _, d := range differences {
		lines = append(lines, d.Name+" "+d.A+" → "+d.B)
	}
	if lines == nil {
		return []string{otherwise}
	}
	return lines
}
