package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/bandscope/bandscope/internal/doctor"
)

// findingWidth keeps a finding's indented text within 80 columns.
const findingWidth = 68

// WorstFirst orders the doctor's statuses for a reader with little time.
var WorstFirst = []doctor.Status{doctor.Fail, doctor.Warn, doctor.Unknown, doctor.Pass}

// Findings prints the doctor's findings under their hosts, and then counts them.
func Findings(w io.Writer, findings []doctor.Finding) error {
	var text listing
	findings = doctor.Fold(findings)
	counts := map[doctor.Status]int{}
	for i, finding := range findings {
		if i == 0 || finding.Host != findings[i-1].Host {
			if i > 0 {
				text.line(0)
			}
			text.line(0, cmp.Or(finding.Host, "this host"))
		}
		text.finding(finding)
		counts[finding.Status]++
	}
	text.line(0)
	text.line(0, fmt.Sprintf("%d pass, %d warn, %d fail, %d unknown",
		counts[doctor.Pass], counts[doctor.Warn], counts[doctor.Fail], counts[doctor.Unknown]))
	return text.writeTo(w)
}

func (l *listing) finding(finding doctor.Finding) {
	// Capitals make the findings that need attention stand out without colour.
	status := string(finding.Status)
	if finding.Status == doctor.Warn || finding.Status == doctor.Fail {
		status = strings.ToUpper(status)
	}
	l.line(1, fmt.Sprintf("%-7s %s %s", status, finding.Subject, finding.Check))
	for line := range strings.Lines(ansi.Wordwrap(printingOnly(finding.Detail), findingWidth, "")) {
		l.line(5, line)
	}
	// A fix holds commands to copy, so it stays on one line.
	if finding.Fix != "" {
		l.line(5, "fix: "+finding.Fix)
	}
}
