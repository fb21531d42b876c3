package doctor

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/units"
)

// findingWidth keeps a finding's indented text within 80 columns.
const findingWidth = 68

type listing struct{ text.Listing }

// Print writes findings under their hosts, the failures of all hosts first, and then
// counts them. A host's passes take one line, unless all are asked for.
func Print(w io.Writer, findings []Finding, all bool) error {
	var l listing
	for _, section := range findingSections(findings) {
		l.Line(0, cmp.Or(section[0].Host, "this host"))
		l.findings(section, all)
		l.Line(0)
	}
	count := countByStatus(findings)
	l.Line(0, fmt.Sprintf("%d pass, %d warn, %d fail, %d unknown",
		count[Pass], count[Warn], count[Fail], count[Unknown]))
	return l.Print(w)
}

// PrintSubnet is Print for a subnet, which has no hosts and no passes.
func PrintSubnet(w io.Writer, found []SubnetFinding) error {
	var l listing
	findings := lists.Map(found, func(f SubnetFinding) Finding { return f.Finding })
	count := countByStatus(findings)
	l.Line(0, fmt.Sprintf("%d fail, %d warn, %d unknown", count[Fail], count[Warn], count[Unknown]))
	l.findings(findings, false)
	return l.Print(w)
}

func countByStatus(findings []Finding) map[Status]int {
	return lists.CountBy(findings, func(f Finding) Status { return f.Status })
}

func (l *listing) findings(section []Finding, all bool) {
	var listed []string
	shared := func(f Finding) Finding { return Finding{Status: f.Status, Check: f.Check, Detail: f.Detail} }
	for _, group := range lists.GroupBy(section, shared) {
		if group[0].Status != Pass || all {
			listed = l.group(group, listed)
		}
	}
	switch passes := countByStatus(section)[Pass]; {
	case all || passes == 0:
	case passes == 1:
		l.heading(Pass, "1 check, which --all shows")
	default:
		l.heading(Pass, fmt.Sprintf("%d checks, which --all lists", passes))
	}
}

// group writes one finding that several subjects share, each of which may need a command of its own. It takes the
// long list of subjects that was printed last, which it does not repeat, and returns the same.
func (l *listing) group(group []Finding, listed []string) []string {
	first, subjects := group[0], lists.Map(group, func(f Finding) string { return f.Subject })
	switch names := strings.Join(subjects, ", "); {
	case len(subjects) == 1 || len(names)+len(first.Check) < findingWidth:
		l.heading(first.Status, names+" "+first.Check)
		listed = nil
	case slices.Equal(subjects, listed):
		l.heading(first.Status, "the same "+counted(subjects)+" "+first.Check)
	default:
		l.heading(first.Status, counted(subjects)+" "+first.Check)
		l.wrapped("on " + names)
		listed = subjects
	}
	l.wrapped(first.Detail)
	// A fix holds commands to copy, so it stays on one line.
	for _, fix := range lists.NonZero(lists.Distinct(lists.Map(group, func(f Finding) string { return f.Fix }))) {
		l.Line(5, "fix: "+fix)
	}
	return listed
}

func (l *listing) heading(status Status, text string) {
	// Capitals make the findings that need attention stand out without colour.
	word := string(status)
	if status.IsAmiss() {
		word = strings.ToUpper(word)
	}
	l.Line(1, fmt.Sprintf("%-7s %s", word, text))
}

func (l *listing) wrapped(sentence string) {
	for line := range strings.Lines(ansi.Wordwrap(text.Strip(sentence), findingWidth, "")) {
		l.Line(5, line)
	}
}

// findingSections returns runs of one host's findings, worst first. Every host's failures come before
// anything else, so a host may have two runs.
func findingSections(findings []Finding) (sections [][]Finding) {
	// Hosts keep their order among those whose worst finding is as bad.
	place, worst := map[string]int{}, map[string]int{}
	rank := func(finding Finding) int { return finding.Status.Rank() }
	for i, finding := range findings {
		if _, seen := place[finding.Host]; !seen {
			place[finding.Host], worst[finding.Host] = i, rank(finding)
		}
		worst[finding.Host] = min(worst[finding.Host], rank(finding))
	}
	sorted := slices.SortedStableFunc(slices.Values(findings), func(a, b Finding) int {
		return cmp.Or(min(rank(a), 1)-min(rank(b), 1), worst[a.Host]-worst[b.Host],
			place[a.Host]-place[b.Host], rank(a)-rank(b))
	})
	for i, finding := range sorted {
		if i == 0 || finding.Host != sorted[i-1].Host {
			sections = append(sections, nil)
		}
		sections[len(sections)-1] = append(sections[len(sections)-1], finding)
	}
	return sections
}

// endsInPort matches a card's port and a switch's: mlx5_0/1 and leaf1:5.
var endsInPort = regexp.MustCompile(`/|:\d+$`)

func counted(subjects []string) string {
	if endsInPort.MatchString(subjects[0]) {
		return units.Several(len(subjects), "port")
	}
	return units.Several(len(subjects), "device")
}
