package fabric

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
)

// The doctor's subjects that are no device or port.
const (
	hostSubject = "host"
	pairSubject = "pair"
)

var (
	statusInks = map[doctor.Status]ui.Ink{doctor.Fail: ui.Bad, doctor.Warn: ui.Warning, doctor.Unknown: ui.Dim}
	signs      = map[doctor.Status]string{doctor.Fail: "✗", doctor.Warn: "!", doctor.Unknown: "?", doctor.Pass: "✓"}
)

// A finding is the doctor's, on one of the hosts.
type finding struct {
	doctor.Finding
	side workspace.Side
}

func isConcern(status doctor.Status) bool { return status == doctor.Warn || status == doctor.Fail }

func (f finding) isAbout(e entry) bool {
	return !e.Sockets && f.side == e.Side && (f.Subject == e.Device || f.Subject == e.subject())
}

func (s *screen) examine() {
	s.findings, s.counts = nil, map[doctor.Status]int{}
	s.concerns = [2]map[string][]doctor.Finding{{}, {}}
	for _, side := range s.hosts.Sides() {
		if s.hosts.States[side].Known {
			s.record(side, doctor.Examine(s.host(side)))
		}
	}
	if local, peer := s.hosts.Both(); s.hosts.Ready() && s.hosts.Peer != "" {
		s.record(workspace.Peer, s.proof)
		s.record(workspace.Peer, doctor.ExaminePair(s.w.Settings.Spec, local, peer))
	}
}

func (s *screen) record(side workspace.Side, all []doctor.Finding) {
	for _, found := range all {
		// A host's name helps only where there are two.
		if found.Host = ""; s.hosts.Peer != "" && found.Subject != pairSubject {
			found.Host = s.hosts.Name(side)
		}
		s.findings = append(s.findings, finding{found, side})
		s.counts[found.Status]++
		if isConcern(found.Status) {
			s.concerns[side][found.Subject] = append(s.concerns[side][found.Subject], found)
		}
	}
}

// concernsOf are those of a port and its device. The test's two ports also have those on their rates and MTUs.
func (s *screen) concernsOf(e entry) []doctor.Finding {
	if e.Sockets {
		return nil
	}
	concerns := slices.Clone(s.concerns[e.Side][e.Device])
	if e.Port != 0 {
		concerns = append(concerns, s.concerns[e.Side][e.subject()]...)
	}
	for _, found := range s.concerns[workspace.Peer][pairSubject] {
		if cellOf[found.Check] != "" && workspace.TargetOf(s.w.Settings.Setup.Spec, e.Side) == e.Target {
			concerns = append(concerns, found)
		}
	}
	return concerns
}

// worstOf is empty for no findings.
func worstOf(findings []doctor.Finding) doctor.Status {
	if len(findings) == 0 {
		return ""
	}
	return slices.MinFunc(findings, worseFirst).Status
}

func worseFirst(a, b doctor.Finding) int {
	return slices.Index(doctor.WorstFirst, a.Status) - slices.Index(doctor.WorstFirst, b.Status)
}

// prove has the doctor send on the path of the selected port.
func (s *screen) prove() {
	test := s.selected().Apply(s.w.Settings.Spec)
	local, peer := s.hosts.Both()
	s.proving, s.proof = true, nil
	s.setFocus(checksPanel)
	s.w.Go(func() func() {
		proof := doctor.ProvePath(test, local, peer, s.hosts.Backend.Probe)
		return func() {
			s.proving, s.proof = false, proof
			s.examine()
		}
	})
}

// listedFindings are the selected port's faults, the proof, and all other faults, each the worst first. The other
// checks of that port and of the hosts follow, and with the focus those of every port.
func (s *screen) listedFindings() []doctor.Finding {
	var ownFaults, proof, faults, own, general, rest []doctor.Finding
	e := s.selected()
	for _, found := range s.findings {
		list := &rest
		switch {
		case isConcern(found.Status) && found.isAbout(e):
			list = &ownFaults
		case strings.HasPrefix(found.Check, "path-"):
			list = &proof
		case isConcern(found.Status):
			list = &faults
		case found.isAbout(e):
			list = &own
		case found.Subject == hostSubject || found.Subject == pairSubject:
			list = &general
		case s.focus != checksPanel:
			continue
		}
		*list = append(*list, found.Finding)
	}
	groups := [][]doctor.Finding{proof, ownFaults, faults, slices.Concat(own, general, rest)}
	for _, group := range groups {
		slices.SortStableFunc(group, worseFirst)
	}
	return doctor.Fold(slices.Concat(groups...))
}

func (s *screen) checksPane(width int) pane {
	box := pane{Panel: ui.Panel{Title: "Checks", TopRight: ui.Dim.Paint(s.tally())}, id: checksPanel, least: 2}
	for _, found := range s.listedFindings() {
		box.Add(func() { s.clickFinding(found) }, findingLines(found, box.id == s.focus, width)...)
		if isConcern(found.Status) {
			box.least = len(box.Lines)
		}
	}
	if len(box.Lines) == 0 {
		box.Lines = []string{ui.Dim.Paint("None until a host has answered.")}
	}
	return box
}

// clickFinding selects the port that a finding names first, or else the panel.
func (s *screen) clickFinding(found doctor.Finding) {
	found.Subject, _, _ = strings.Cut(found.Subject, " ")
	at := slices.IndexFunc(s.entries, func(e entry) bool {
		return finding{found, e.Side}.isAbout(e) && (found.Host == "" || found.Host == s.hosts.Name(e.Side))
	})
	if at >= 0 && at != s.cursor {
		s.selectEntry(at)
	} else if s.focus != checksPanel {
		s.setFocus(checksPanel)
	}
}

// findingLines has the fix of a fault, and if asked the advice that comes with any other finding.
func findingLines(found doctor.Finding, advice bool, width int) []string {
	subject := found.Host
	if found.Subject != hostSubject {
		subject = report.Join(" ", subject, found.Subject)
	}
	sign := signs[found.Status] + " "
	if !isConcern(found.Status) {
		subject = report.Join(" ", subject, found.Check)
	}
	lines := statusInks[found.Status].Wrap(sign, cmp.Or(subject, hostSubject)+": "+found.Detail, width)
	if found.Status == doctor.Pass {
		lines[0] = ui.Good.Paint(sign) + strings.TrimPrefix(lines[0], sign)
	}
	if isConcern(found.Status) || advice {
		lines = append(lines, ui.Dim.Wrap("  fix: ", found.Fix, width)...)
	}
	return lines
}

func (s *screen) tally() string {
	count := func(status doctor.Status) string { return report.Known("%d "+string(status), s.counts[status]) }
	return report.Join(", ", lists.Map(doctor.WorstFirst, count)...)
}
