package compare

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/units"
)

// Write prints the comparison for people.
func (c Comparison) Write(w io.Writer) error {
	var out strings.Builder
	row := func(label string, lines ...string) {
		for _, line := range lines {
			fmt.Fprintf(&out, "%-9s%s\n", label, text.Printable(line))
			label = ""
		}
	}
	if c.Points != nil {
		out.WriteString(c.table() + "\n")
		row("At", c.Name)
	}
	row("A", c.words(c.A))
	row("B", c.words(c.B))
	if c.measured() {
		row("Ratio", "B/A "+c.ratio())
	}
	row("Verdict", c.Verdict)
	if c.measured() {
		row("Options", differenceLines(c.Options, "the same")...)
		row("Hosts", differenceLines(c.Hosts, "the same, as far as both sides tell")...)
	}
	row("Notes", c.Notes...)
	if c.Gate != nil {
		row("Gate", c.Gate.Reason)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (p *Point) ratio() string {
	ratio := report.Known("%.3f", p.Value)
	if p.High != 0 {
		ratio += fmt.Sprintf(" (%.3f to %.3f)", p.Low, p.High)
	}
	return ratio
}

// mostRows keeps a large mesh on a screen or two. Its JSON has every link.
const mostRows = 64

// table has the points in their order or, if they are too many, those that failed and the worst.
func (c Comparison) table() string {
	points := c.Points
	if len(points) > mostRows {
		points = slices.Clone(points)
		slices.SortStableFunc(points, func(a, b Point) int { return cmp.Compare(a.rank(), b.rank()) })
		points = points[:mostRows]
	}
	var table text.Listing
	table.Line(0, c.unit, "A", "B", "B/A", "verdict")
	for _, p := range points {
		verdict := p.Verdict
		if p.measured() {
			verdict, _, _ = strings.Cut(verdict, ":")
		}
		if p.Gate != nil {
			gate, _, _ := strings.Cut(p.Gate.Reason, ":")
			verdict = gate + "; " + verdict
		}
		table.Line(0, text.Printable(p.Name), p.median(p.A), p.median(p.B), p.ratio(), text.Printable(verdict))
	}
	return table.String() + report.Known("and %d more, which --json lists\n", len(c.Points)-len(points))
}

// rank is lowest for the points that most need to be seen.
func (p *Point) rank() float64 {
	if p.Gate != nil && p.Gate.Failed {
		return -1 / (1 + p.Performance)
	}
	return p.Performance
}

func (p *Point) median(s Side) string {
	if s.figures == nil {
		return "-"
	}
	return report.Figure(s.Median, p.isLatency())
}

func (p *Point) words(s Side) string {
	text := s.Name + ": "
	if s.figures != nil {
		text += history.Title(s.records[0].Header) + ", " + p.median(s) + ", "
	}
	if len(s.Runs) > 1 {
		text += "median of "
	}
	return text + units.Several(len(s.Runs), "run") +
		report.Known(" (and %d left out that failed or measured nothing)", s.LeftOut)
}

func differenceLines(differences []report.Difference, otherwise string) []string {
	if len(differences) == 0 {
		return []string{otherwise}
	}
	return lists.Map(differences, report.Difference.Words)
}
