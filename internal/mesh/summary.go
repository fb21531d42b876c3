package mesh

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/units"
)

// Name is the rail's device and port, or "" when each run picks its own.
func (r *Rail) Name() string {
	if r.Device == "" {
		return ""
	}
	return fmt.Sprintf("%s/%d", r.Device, r.Port)
}

func (m *Map) figure(value float64) string {
	if m.IsLatency {
		return units.Duration(value)
	}
	return units.BitRate(value)
}

// Describe says how one link did.
func (m *Map) Describe(r *Rail, l Link) string {
	cell, text := r.at(l), m.Hosts[l.From]+" → "+m.Hosts[l.To]
	switch grade := m.Grade(r, l); {
	case cell.figure > 0:
		text += fmt.Sprintf(" has %s, %.0f%% of the best", m.figure(float64(cell.figure)), 100*float64(cell.figure)/r.bestFor(l))
	case grade == Lost:
		text += " has no figure, since one of them is gone"
	case grade == Failed:
		text += " failed: " + m.Causes[cell.cause-1]
	default:
		text += " has not been tested"
	}
	if cell.missed {
		text += ", and missed a threshold"
	}
	if cell.alone {
		text += " (run alone)"
	}
	return report.Printable(text)
}

// String is the blame as a sentence.
func (b Blame) String() string {
	subject := func(between string) string { return strings.TrimSpace(strings.Join(b.Hosts, between) + " " + b.Card) }
	var verdict string
	switch b.Kind {
	case unreachableKind:
		verdict = "Host " + subject("") + " is gone"
	case hostKind:
		verdict = "Host " + subject("") + " is at fault"
	case cardKind:
		verdict = "Card " + subject("") + " is at fault"
	case directionKind:
		verdict = "One direction of " + subject(" → ") + " is at fault"
	case groupKind:
		verdict = "The way between " + subject(", ") + " and the other hosts is at fault"
	case pairKind:
		verdict = "The pair " + subject(" and ") + " is at fault"
	}
	return report.Printable(verdict + ": " + b.Detail + ".")
}

// Summary has a line for each rail and total, and then the blame.
func (m *Map) Summary() (lines []string) {
	for _, r := range m.Rails {
		if figures := r.sortedFigures(); len(figures) > 0 {
			last := len(figures) - 1
			median := (float64(figures[last/2]) + float64(figures[(last+1)/2])) / 2
			lines = append(lines, r.sentence("%s measured: from %s to %s, median %s.", units.Several(len(figures), "link"),
				m.figure(float64(figures[0])), m.figure(float64(figures[last])), m.figure(median)))
		}
		if r.Skipped > 0 {
			lines = append(lines, r.sentence("Links left out, since one end had failed with %d partners in a row: %d.", enoughProof, r.Skipped))
		}
	}
	for _, total := range m.Totals {
		lines = append(lines, m.Rails[total.Rail].sentence("%s together%s: %s, fairness %.3f.",
			units.Several(total.Tests, "test"), when(total.Back, ", the other way"), units.BitRate(total.BitsPerSecond), total.Fairness))
	}
	return slices.Concat(lines, m.caveats(), m.verdict())
}

func when(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}

// caveats are what the heat map does not show, and nobody is blamed for.
func (m *Map) caveats() (lines []string) {
	if m.Faltered.Count > 0 {
		lines = append(lines, report.Printable(fmt.Sprintf("Links that failed and then passed alone: %d; for one, %s.", m.Faltered.Count, m.Faltered.Example)))
	}
	if m.Slowed.Count > 0 {
		lines = append(lines, report.Printable(fmt.Sprintf("Links that were slow and then fine alone, as on a shared path: %d; for one, %s.", m.Slowed.Count, m.Slowed.Example)))
	}
	if count, example := m.count(func(cell outcome) bool { return cell.inner }); count > 0 {
		lines = append(lines, fmt.Sprintf("Links between two names of one host, which test no cable: %d; for one, %s.", count, example))
	}
	if hosts := len(m.Hosts); m.Pattern != AllPairs && !m.Pattern.shares() && hosts > 2 && m.measured() {
		lines = append(lines, fmt.Sprintf("This pattern tests only some of the %d links, and judges them against each other.", hosts*(hosts-1)))
	}
	return lines
}

// count describes the first of the links that it counts.
func (m *Map) count(fits func(outcome) bool) (count int, example string) {
	for _, r := range m.Rails {
		for l := range r.links {
			if !fits(r.at(l)) {
				continue
			}
			if count == 0 {
				example = r.sentence("%s", m.Describe(r, l))
			}
			count++
		}
	}
	return count, example
}

func missedThreshold(cell outcome) bool { return cell.missed }

// Missed counts the links whose latest run did not meet a threshold such as --min-bandwidth.
func (m *Map) Missed() int {
	count, _ := m.count(missedThreshold)
	return count
}

// Trouble is a finished mesh's verdict in a few words, or "" if nothing is wrong.
func (m *Map) Trouble() string {
	missed := m.Missed()
	return report.Join(", ", when(len(m.Blames) > 0, units.Several(len(m.Blames), "fault")), when(missed > 0, units.Several(missed, "link")+" past a threshold"))
}

// slowPorts names those with a lower rate than the fastest, since their links are judged only among their like.
func (m *Map) slowPorts(r *Rail) []string {
	const mostNamed = 8
	var slow []string
	fastest := slices.Max(r.Rates)
	for host, rate := range r.Rates {
		if rate > 0 && rate < fastest {
			slow = append(slow, fmt.Sprintf("%s at %g", m.Hosts[host], rate))
		}
	}
	if slow == nil {
		return nil
	}
	names := strings.Join(slow[:min(len(slow), mostNamed)], ", ") + when(len(slow) > mostNamed, fmt.Sprintf(" and %d more", len(slow)-mostNamed))
	return []string{r.sentence("Ports whose rate is below %g Gb/s, and which are judged only among their like: %s. If that is not meant, check their cables.", fastest, names)}
}

// sentence begins with the rail's name, if it has one.
func (r *Rail) sentence(format string, arguments ...any) string {
	return report.Printable(strings.TrimSpace(r.Name() + " " + fmt.Sprintf(format, arguments...)))
}

func (r *Rail) sortedFigures() (figures []float32) {
	for l := range r.links {
		if figure := r.at(l).figure; figure > 0 {
			figures = append(figures, figure)
		}
	}
	slices.Sort(figures)
	return figures
}

func (m *Map) verdict() (lines []string) {
	blames, finished := m.Blames, m.Blames != nil
	if !finished {
		blames = m.blameGone()
	}
	for _, blame := range blames {
		lines = append(lines, blame.String())
	}
	if !m.measured() {
		return lines
	}
	if count := m.unconfirmed(); count > 0 {
		lines = append(lines, fmt.Sprintf("Outliers that were not run again alone: %d.", count))
	}
	if count, example := m.count(missedThreshold); count > 0 {
		lines = append(lines, fmt.Sprintf("Links that missed --min-bandwidth, --min-rate or --max-latency: %d; for one, %s.", count, example))
	}
	for _, r := range m.Rails {
		lines = append(lines, m.slowPorts(r)...)
	}
	switch {
	case len(lines) > 0 || !finished:
		return lines
	case m.Pattern.shares():
		return []string{"No test failed. This pattern grades no link."}
	}
	return []string{"Nothing is at fault."}
}
