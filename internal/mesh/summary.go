package mesh

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/stats"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/units"
)

// Name is the rail's device and port, or "" when each run picks its own.
func (r *Rail) Name() string {
	if r.Device == "" {
		return ""
	}
	return fmt.Sprintf("%s/%d", r.Device, r.Port)
}

func (m *Map) figure(value float64) string { return report.Figure(value, m.IsLatency) }

// Describe says how one link did.
func (m *Map) Describe(r *Rail, l Link) string {
	cell, line := r.at(l), m.Hosts[l.From]+" → "+m.Hosts[l.To]
	switch grade := m.Grade(r, l); {
	case grade == Starved:
		line += when(cell.figure > 0, " has "+m.figure(float64(cell.figure))+", but") + " was starved on " +
			report.Join(" and ", when(cell.starved[sending], m.Hosts[l.From]), when(cell.starved[receiving], m.Hosts[l.To]))
	case cell.figure > 0:
		line += " has " + m.figure(float64(cell.figure))
		if reference := r.reference(l); reference > 0 {
			line += fmt.Sprintf(", %.0f%% of %s", 100*float64(cell.figure)/reference, m.referenceName())
		}
	case grade == Lost:
		line += " has no figure, since one of them is gone"
	case grade == Failed:
		line += " failed: " + m.Causes[cell.cause-1]
	default:
		line += " has not been tested"
	}
	line += when(cell.missed, ", and missed a threshold")
	if again := r.retests[l]; again.Rounds >= leastRounds && again.Reference > 0 && cell.cause == 0 {
		line += fmt.Sprintf(" (median of %d runs alone, in turn with typical links)", again.Rounds)
	} else if cell.alone {
		line += " (run alone)"
	}
	return text.Printable(line)
}

// Summary has a line for each rail and total, and then the faults.
func (m *Map) Summary() []string {
	return slices.Concat(m.observations(), lists.Map(m.Faults(), Fault.String), m.conclusions())
}

// Remarks are the Summary without the faults, and with what bears on the verdict first.
func (m *Map) Remarks() []string { return slices.Concat(m.conclusions(), m.observations()) }

func (m *Map) observations() (lines []string) {
	for _, r := range m.Rails {
		if figures := r.sortedFigures(); len(figures) > 0 {
			lines = append(lines, r.sentence("%s measured: from %s to %s, median %s.", units.Several(len(figures), "link"),
				m.figure(figures[0]), m.figure(figures[len(figures)-1]), m.figure(stats.Middle(figures))))
		}
		lines = slices.Concat(lines, m.widened(r), m.fastPorts(r), r.wiringNotes())
		if r.Skipped > 0 {
			lines = append(lines, r.sentence("Links left out, since one end had failed with %d partners in a row: %d.",
				enoughProof, r.Skipped))
		}
	}
	for _, total := range m.Totals {
		lines = append(lines, m.Rails[total.Rail].sentence("%s together%s: %s, fairness %.3f.",
			units.Several(total.Tests, "test"), when(total.Back, ", the other way"),
			units.BitRate(total.BitsPerSecond), total.Fairness))
	}
	return append(lines, m.caveats()...)
}

// widened says where the links' scatter, and not the Threshold, makes an outlier.
func (m *Map) widened(r *Rail) (lines []string) {
	for _, t := range r.Typical {
		if margin := m.marginFor(t); margin > m.margin() {
			lines = append(lines, r.sentence("The links scatter by %.1f%% around %s, so an outlier is one past %s.",
				100*t.Scatter, m.figure(t.Figure), m.figure(m.figureOf(m.merit(t.Figure)-margin))))
		}
	}
	return lines
}

func when(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}

// caveats are what the heat map does not show, and nobody is blamed for.
func (m *Map) caveats() []string {
	lines := slices.Concat(m.Faltered.told("Links that failed and then passed alone"),
		m.Slowed.told("Links that were slow and then fine alone, as on a shared path"),
		m.count(outcome.isInner).told("Links between two names of one host, which test no cable"))
	if hosts := len(m.Hosts); m.Pattern != AllPairs && !m.Pattern.shares() && m.measured() &&
		m.Tested() < len(m.Rails)*hosts*(hosts-1) && hosts > 2 {
		lines = append(lines, fmt.Sprintf("This pattern tests only some of the %d links.", hosts*(hosts-1)))
	}
	return lines
}

// count describes the first of the links that it counts.
func (m *Map) count(fits func(outcome) bool) (links LinkCount) {
	for _, r := range m.Rails {
		for l := range r.links {
			if fits(r.at(l)) {
				m.countIn(&links, r, l)
			}
		}
	}
	return links
}

func (m *Map) countIn(links *LinkCount, r *Rail, l Link) {
	if links.Count++; links.Count == 1 {
		links.Example = r.sentence("%s", m.Describe(r, l))
	}
}

// sentence begins with the rail's name, if it has one.
func (r *Rail) sentence(format string, arguments ...any) string {
	return text.Printable(strings.TrimSpace(r.Name() + " " + fmt.Sprintf(format, arguments...)))
}

func (r *Rail) sortedFigures() (figures []float64) {
	for l := range r.links {
		if figure := r.at(l).figure; figure > 0 {
			figures = append(figures, float64(figure))
		}
	}
	slices.Sort(figures)
	return figures
}

// Glyph shows the grade without colour. What is wrong has the most ink.
func (g Grade) Glyph() string { return [...]string{" ", "·", "-", "?", "▒", "█", "X"}[g] }

// Meanings says what each grade stands for. One that this mesh cannot give has "".
func (m *Map) Meanings() [Failed + 1]string {
	meanings := [...]string{Fine: "measured", Lost: "host gone", Starved: when(m.Busy != nil, "starved"), Failed: "failed"}
	if m.Pattern.shares() {
		return meanings
	}
	// A lax threshold leaves no room for the middle grade.
	meanings[Fine] = "fine"
	meanings[Low] = when(m.Threshold > poorShare, fmt.Sprintf("below %.4g%%", 100*m.Threshold))
	meanings[Poor] = fmt.Sprintf("below %.4g%% of %s", 100*min(m.Threshold, poorShare), m.referenceName())
	if m.IsLatency {
		meanings[Low] = when(m.Threshold < poorFactor, fmt.Sprintf("above %.4gx", m.Threshold))
		meanings[Poor] = fmt.Sprintf("above %.4gx %s", max(m.Threshold, poorFactor), m.referenceName())
	}
	return meanings
}

// LegendOrder is the order in which a legend lists the grades.
var LegendOrder = []Grade{Fine, Low, Poor, Failed, Lost, Starved}

// Legend explains the glyphs.
func (m *Map) Legend() string {
	meanings := m.Meanings()
	return report.Join("  ", lists.Map(LegendOrder, func(grade Grade) string {
		return when(meanings[grade] != "", grade.Glyph()+" "+meanings[grade])
	})...)
}

// Worst is the worst link in a square block of them, so that no scale hides a bad one.
func (m *Map) Worst(r *Rail, corner Link, span int) (worst Link, grade Grade) {
	worst = corner
	for from := corner.From; from < min(corner.From+span, len(m.Hosts)); from++ {
		for to := corner.To; to < min(corner.To+span, len(m.Hosts)); to++ {
			l := Link{from, to}
			if found := m.Grade(r, l); found > grade || found == grade && m.slower(r.at(l), r.at(worst)) {
				worst, grade = l, found
			}
		}
	}
	return worst, grade
}

func (m *Map) slower(a, b outcome) bool {
	if m.IsLatency {
		return a.figure > b.figure
	}
	return a.figure < b.figure
}

// A View is the heat map in Blocks on a side, each of Span hosts.
type View struct{ Span, Blocks int }

// Whole is the view of all hosts in at most some blocks on a side.
func (m *Map) Whole(blocks int) View {
	span := (len(m.Hosts) + max(1, blocks) - 1) / max(1, blocks)
	return View{Span: span, Blocks: (len(m.Hosts) + span - 1) / span}
}

// LabelWidth is the columns before the first block. Each block takes two.
const LabelWidth = 20

// draw gives the view's lines: senders down the side, and the receivers' numbers along the top.
func (m *Map) draw(r *Rail, view View) []string {
	const ruleEvery, nameWidth = 4, LabelWidth - 6
	rule := fmt.Sprintf("%*s", LabelWidth, "from ↓  to → ")
	for column := 0; column < view.Blocks; column += ruleEvery {
		rule += fmt.Sprintf("%-*d", 2*ruleEvery, column*view.Span+1)
	}
	lines := []string{strings.TrimRight(rule, " ")}
	for from := 0; from < len(m.Hosts); from += view.Span {
		if leaf := r.LeafAt(from, view.Span); leaf != "" {
			lines = append(lines, r.leafRule(leaf, view))
		}
		// Names differ at their ends.
		name := []rune(text.Printable(m.Hosts[from]))
		if cut := len(name) - nameWidth; cut > 0 {
			name = name[cut:]
			name[0] = '…'
		}
		line := fmt.Sprintf("%*s %4d ", nameWidth, string(name), from+1)
		for to := 0; to < len(m.Hosts); to += view.Span {
			_, grade := m.Worst(r, Link{from, to}, view.Span)
			line += grade.Glyph() + " "
		}
		lines = append(lines, line)
	}
	return lines
}

// leafRule goes above a leaf's first row, and has a tick at each leaf's first column.
func (r *Rail) leafRule(leaf string, view View) string {
	name := []rune(leaf + " ")
	if len(name) > LabelWidth {
		name = append(name[:LabelWidth-2], '…', ' ')
	}
	rule := string(name) + strings.Repeat("─", LabelWidth-len(name))
	for block := range view.Blocks {
		rule += cmp.Or(when(r.LeafAt(block*view.Span, view.Span) != "", "┬─"), "──")
	}
	return rule
}

// Text is every rail's heat map, with at most some blocks on a side.
func (m *Map) Text(blocks int) string {
	var lines []string
	view := m.Whole(blocks)
	for _, r := range m.Rails {
		if r.Name() != "" {
			lines = append(lines, text.Printable(r.Name()))
		}
		lines = append(lines, m.draw(r, view)...)
	}
	lines = append(lines, m.Legend())
	if view.Span > 1 {
		lines = append(lines, fmt.Sprintf("Each mark is the worst link of %d hosts by %[1]d.", view.Span))
	}
	return strings.Join(lines, "\n") + "\n"
}

func (c outcome) isInner() bool { return c.inner }

// HasInnerLinks reports whether some link joins two names of one host.
func (m *Map) HasInnerLinks() bool { return m.count(outcome.isInner).Count > 0 }
