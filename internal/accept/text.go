package accept

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/units"
)

const (
	pageWidth = 80
	// mostListed is how many failures, and how many warnings, a person is shown.
	mostListed = 20
)

// A page wraps its lines, but for those that are to be copied.
type page struct{ strings.Builder }

// wrapped lines a sentence up under its start.
func (p *page) wrapped(label, sentence string) {
	lines := report.Wrap(label, strings.Repeat(" ", len(label)), sentence, pageWidth)
	p.WriteString(strings.Join(lines, "\n") + "\n")
}

func (p *page) whole(label, words string) {
	if words != "" {
		p.WriteString(label + text.Printable(words) + "\n")
	}
}

// Text writes the conclusion for a person.
func (a *Acceptance) Text(w io.Writer) error {
	var p page
	p.wrapped(string(a.Outcome())+": ", a.Brief)
	p.findings("To do, worst first", 1, a.withStatus(doctor.Fail))
	p.findings("Warnings, which do not fail the cluster", a.Failures()+1, a.withStatus(doctor.Warn))
	p.sentences("Not judged", a.Unjudged)
	p.sentences("Not tested", a.NotTested)
	p.WriteString("\n")
	p.whole("Sound:    ", a.Sound)
	p.whole("Faulty:   ", a.Faulty)
	p.whole("Unproven: ", a.Unproven)
	_, err := io.WriteString(w, p.String())
	return err
}

func (a *Acceptance) withStatus(status doctor.Status) []Finding {
	return lists.Filter(a.Findings, func(f Finding) bool { return f.Status == status })
}

func (p *page) findings(heading string, first int, findings []Finding) {
	for i, f := range findings[:min(len(findings), mostListed)] {
		p.WriteString("\n")
		if i == 0 {
			p.WriteString(heading + ":\n")
		}
		p.finding(first+i, f)
	}
	if more := len(findings) - mostListed; more > 0 {
		fmt.Fprintf(p, "\n    And %d more, which --json and the HTML report list.\n", more)
	}
}

func (p *page) finding(number int, f Finding) {
	label := func(word string) string { return fmt.Sprintf("    %-10s ", text.Printable(word)) }
	p.wrapped(fmt.Sprintf("%2d. ", number), f.Where()+": "+f.Summary)
	for i, sentence := range f.Evidence {
		step := "evidence"
		if i < len(f.Steps) {
			step = string(f.Steps[i])
		}
		// A warning's only sentence is mostly its summary again.
		if f.Status == doctor.Fail && sentence != f.Summary || !strings.Contains(sentence, f.Summary) {
			p.wrapped(label(step), sentence)
		}
	}
	p.wrapped(label("fix"), f.Fix)
	if f.Status == doctor.Fail {
		p.whole(label("test"), f.Command)
	}
}

// Where is such as "gpu03 mlx5_4/1 (slot 7, switch port leaf4:17)".
func (f Finding) Where() string {
	if len(f.Hosts) == 0 && f.SwitchPort != "" {
		return f.SwitchPort
	}
	hosts := cmp.Or(units.HostRanges(f.Hosts), "cluster")
	details := report.Join("; ", report.Known("slot %s", f.Slot), report.Known("switch port %s", f.SwitchPort))
	return report.Join(" ", hosts, f.Card, report.Known("(%s)", details))
}

func (p *page) sentences(heading string, sentences []string) {
	if len(sentences) > 0 {
		p.WriteString("\n" + heading + ":\n")
	}
	for _, sentence := range sentences {
		p.wrapped("  - ", sentence)
	}
}
