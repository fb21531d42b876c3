package mesh

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/units"
)

// A Grade is how a link did. A higher one is worse.
type Grade uint8

// The grades. Poor is less than half as good as the typical link, or a quarter for latency.
const (
	Untested Grade = iota
	Fine
	Lost
	Starved
	Low
	Poor
	Failed
)

const poorShare, poorFactor = 0.5, 4

// Grade judges a link by the typical one, or by the links that ran beside it if it has been retested.
func (m *Map) Grade(r *Rail, l Link) Grade {
	cell := r.at(l)
	switch {
	case cell.isStarved():
		return Starved
	case cell.figure > 0:
		return m.gradeFigure(r, l)
	case l.From != l.To && m.lost(l):
		return Lost
	case cell.cause > 0:
		return Failed
	}
	return Untested
}

func (m *Map) lost(l Link) bool { return m.Gone[l.From] != "" || m.Gone[l.To] != "" }

func (m *Map) gradeFigure(r *Rail, l Link) Grade {
	figure, reference := float64(r.at(l).figure), r.reference(l)
	switch ratio := figure / reference; {
	case m.Pattern.shares(), reference == 0, m.merit(reference)-m.merit(figure) <= m.marginFor(r.typicalOf(l)):
		return Fine
	case ratio < poorShare || ratio > poorFactor:
		return Poor
	}
	return Low
}

// reference is the figure that a link is held against, or zero if there is none yet.
func (r *Rail) reference(l Link) float64 {
	if again := r.retests[l]; again.Reference > 0 {
		return again.Reference
	}
	return r.typicalOf(l).Figure
}

// merit puts figures on a scale on which more is better, and equal ratios are equally far apart.
func (m *Map) merit(figure float64) float64 {
	if m.IsLatency {
		return -math.Log(figure)
	}
	return math.Log(figure)
}

func (m *Map) figureOf(merit float64) float64 {
	if m.IsLatency {
		return math.Exp(-merit)
	}
	return math.Exp(merit)
}

// margin is the Threshold in merit, and a little more so that rounding makes no outlier.
func (m *Map) margin() float64 { return math.Abs(math.Log(m.Threshold)) + 1e-9 }

// marginFor is wider than the Threshold where sound links lie that far apart.
func (m *Map) marginFor(t Typical) float64 {
	const scatters, enoughLinks = 3, 100
	if t.Links < enoughLinks {
		return m.margin()
	}
	return max(m.margin(), min(scatters*t.Scatter, -math.Log(poorShare)))
}

// A Judgement is the answer of a mesh.
type Judgement struct {
	Verdict model.Verdict
	// Faulty means that something is at fault or missed a threshold. A mesh that failed without that has left
	// something unjudged.
	Faulty bool
	// Brief says it in a few words, such as "1 fault".
	Brief string
}

// Judge is the only judge of a mesh. The exit status, the console, the history and the reports all show its answer.
func (m *Map) Judge() Judgement {
	if m.Blames == nil {
		return Judgement{Verdict: model.VerdictFailed, Brief: "not finished"}
	}
	missed, unjudged := m.Missed(), m.Unjudged()
	faults := report.Join(", ", units.SeveralIfAny(len(m.FaultBlames()), "fault"),
		when(missed > 0, units.Several(missed, "link")+" past a threshold"))
	unread, _ := m.subnetDoubts()
	doubts := cmp.Or(when(m.Busy != nil, units.Several(len(m.Busy), "busy host")),
		when(unjudged > 0, units.Several(unjudged, "link")+" not judged"), unread)
	// A mesh that was graded against its best link passed with outliers unconfirmed.
	if faults == "" && (doubts == "" || m.AgainstBest) {
		return Judgement{Verdict: model.VerdictPassed, Brief: "0 faults"}
	}
	return Judgement{Verdict: model.VerdictFailed, Faulty: faults != "", Brief: report.Join(", ", faults, doubts)}
}

func missedThreshold(cell outcome) bool { return cell.missed }

func unjudgedThreshold(cell outcome) bool { return cell.unjudged }

// Missed counts the links that did not meet a threshold such as --min-bandwidth.
func (m *Map) Missed() int { return m.count(missedThreshold).Count }

// Unjudged counts the links that are known to be neither sound nor bad: those that were starved, left out or
// unconfirmed, or had a threshold that could not be judged.
func (m *Map) Unjudged() int {
	count := m.count(func(cell outcome) bool { return cell.unjudged || cell.isStarved() }).Count
	for _, r := range m.Rails {
		count += r.Skipped
	}
	return count + m.unconfirmed()
}

// conclusions are the sentences behind the Judgement, other than the faults.
func (m *Map) conclusions() []string {
	if !m.measured() {
		return nil
	}
	lines := slices.Concat(m.count(missedThreshold).told("Links that missed a threshold"), m.doubts())
	switch {
	case m.Blames == nil:
		return append(lines, m.count(func(cell outcome) bool { return cell.cause > 0 }).told("Links that failed")...)
	case m.Judge().Verdict != model.VerdictPassed:
		return lines
	case m.Pattern.shares():
		return []string{"No test failed. This pattern grades no link."}
	}
	return []string{"Nothing is at fault."}
}

func (m *Map) doubts() (lines []string) {
	_, lines = m.subnetDoubts()
	if m.Busy != nil {
		lines = append(lines, "Busy hosts, whose pollers were kept off their cores, or whose agents had other tests, "+
			"in run after run: "+text.Printable(someOf(m.Busy))+". Stop the other work there, or raise the CPU quota.")
	}
	lines = append(lines, m.count(outcome.isStarved).told("Links that are not judged, since a host was busy")...)
	if count := m.unconfirmed(); count > 0 {
		lines = append(lines, fmt.Sprintf("Outliers that are neither confirmed nor cleared: %d.%s", count,
			when(m.Blames != nil, " They were too many or too unsteady; a longer -D steadies the figures.")))
	}
	return append(lines, m.count(unjudgedThreshold).told("Links with a threshold that could not be judged")...)
}

// told is a line about the links, if there are any.
func (links LinkCount) told(subject string) []string {
	if links.Count <= 0 {
		return nil
	}
	return []string{text.Printable(fmt.Sprintf("%s: %d; for one, %s.", subject, links.Count, links.Example))}
}

func someOf(names []string) string {
	const mostNamed = 8
	return report.FirstFew(names, mostNamed)
}
