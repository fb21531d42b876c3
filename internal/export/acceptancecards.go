package export

import (
	"slices"

	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/report"
)

func (a acceptanceReport) cardFigures() cardFigures {
	cards := cardFigures{about: "Load is with all of a host's cards at once, and data is the check of every byte."}
	all := lists.FlatMap(a.Hosts, func(host accept.Host) []accept.Card { return host.Cards })
	tested := lists.Filter(all, func(card accept.Card) bool { return !card.Spare })
	cards.names = lists.Distinct(lists.Map(tested, railOf))
	if cards.names == nil {
		return cards
	}
	cards.leaves = a.leavesOn(cards.names[0])
	cards.meanings[mesh.Low] = report.Join(", or ", a.goalOf(false), "an outlier")
	cards.meanings[mesh.Poor] = "under half the typical bandwidth, or over 4x the latency"
	cards.meanings[mesh.Failed] = "failed, or corrupt data"
	cards.measures = []measure{
		a.measure(measure{title: "Load out"}, cards.names, func(c accept.Card) reading { return loadOf(c, c.Loaded, false) }),
		a.measure(measure{title: "Load in"}, cards.names, func(c accept.Card) reading { return loadOf(c, c.LoadedIn, true) }),
		a.measure(measure{title: "Data", isCheck: true}, cards.names, dataOf),
		a.measure(measure{title: "Sends"}, cards.names, func(c accept.Card) reading { return reading{figure: c.Sends} }),
		a.measure(measure{title: "Receives"}, cards.names,
			func(c accept.Card) reading { return reading{figure: c.Receives} }),
		a.measure(measure{title: "Latency", isLatency: true}, cards.names,
			func(c accept.Card) reading { return reading{figure: c.Latency} }),
	}
	return cards
}

// measure grades the figures that read leaves without a grade.
func (a acceptanceReport) measure(m measure, rails []string, read func(accept.Card) reading) measure {
	eachCard := func(visit func(card accept.Card, r *reading)) {
		for place, host := range a.Hosts {
			for _, card := range host.Cards {
				if rail := slices.Index(rails, railOf(card)); rail >= 0 && !card.Spare {
					visit(card, &m.byCard[rail][place])
				}
			}
		}
	}
	for range rails {
		m.byCard = append(m.byCard, make([]reading, len(a.Hosts)))
	}
	eachCard(func(card accept.Card, r *reading) { *r = read(card) })
	typical := m.median()
	eachCard(func(card accept.Card, r *reading) {
		if r.figure > 0 && !m.isCheck && r.grade != mesh.Starved {
			r.grade = max(r.grade, a.gradeOf(r.figure, typical, card, m.isLatency))
		}
	})
	return m
}

func (a acceptanceReport) gradeOf(figure, typical float64, card accept.Card, isLatency bool) mesh.Grade {
	bar, missed := a.Goals.OutlierBelow, figure < a.Goals.LeastOn(card.Line)
	if isLatency {
		bar, missed = a.Goals.OutlierAbove, a.Goals.Latency > 0 && figure > float64(a.Goals.Latency)
	}
	grade := gradeBeside(figure, typical, bar, isLatency)
	if missed {
		return max(grade, mesh.Low)
	}
	return grade
}

var setbackGrades = map[accept.SetbackKind]mesh.Grade{
	accept.SlowRun: mesh.Low, accept.FailedRun: mesh.Failed, accept.CorruptRun: mesh.Failed,
	accept.StarvedRun: mesh.Starved,
}

func loadOf(card accept.Card, figure float64, receiving bool) reading {
	r := reading{figure: figure}
	for _, setback := range card.Setbacks {
		if setback.Step == accept.Load && setback.Receiving == receiving {
			r.grade = max(r.grade, setbackGrades[setback.Kind])
		}
	}
	return r
}

func dataOf(card accept.Card) (r reading) {
	if r.figure = float64(card.Verified + card.VerifiedOut); r.figure > 0 {
		r.grade = mesh.Fine
	}
	for _, setback := range card.Setbacks {
		if setback.Step == accept.Verify {
			r.grade = max(r.grade, setbackGrades[setback.Kind])
		}
	}
	return r
}
