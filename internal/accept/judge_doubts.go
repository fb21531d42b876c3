package accept

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/units"
)

// A doubt is something that a step should have shown of a card, and did not.
type doubt struct {
	step StepName
	// words are a format, which takes the step and the hosts.
	words string
	at    place
}

const (
	starvedDoubt = "The %s step is not judged on %s, since pollers were kept off their cores or an agent had " +
		"another test. Stop the other work there, or raise the CPU quota."
	unsteadyDoubt = "The %s step left outliers of %s neither confirmed nor cleared. A longer -D steadies the figures."
	absentDoubt   = "The %s step has no sound figure for some cards of %s."
)

func (q *inquiry) doubt(step StepName, words string, places ...place) {
	for _, at := range places {
		q.doubts = append(q.doubts, doubt{step, words, at})
	}
}

// isAccounted holds for a card that a failing finding names, which says more than any doubt of it would.
func (q *inquiry) isAccounted(at place) bool {
	return slices.ContainsFunc(q.owned[at.host], func(f *fault) bool {
		return f.fails() && f.kind() != firmwareKind && f.places[0].overlaps(at)
	})
}

// doubtMeshes finds the links that nothing explains, and the cards that no link vouches for.
func (q *inquiry) doubtMeshes(s *survey) {
	if s.step.State != Done {
		return
	}
	paired := map[place]bool{}
	for _, f := range q.shared {
		for _, at := range f.places {
			paired[at] = paired[at] || f.scope == between
		}
	}
	fabric := q.fabricFault((*fault).standsOut)
	for _, l := range s.unclear {
		switch {
		case q.isAccounted(l.from) || q.isAccounted(l.to):
		case l.Grade == mesh.Starved:
			q.doubt(s.step.Name, starvedDoubt, q.busyEnds(s.step, l)...)
		case fabric == nil && (!paired[l.from] || !paired[l.to]):
			q.doubt(s.step.Name, unsteadyDoubt, l.from, l.to)
		}
	}
	for _, record := range s.step.Meshes {
		for _, r := range record.Map.Rails {
			for i := range q.Hosts {
				card := q.Hosts[i].railCard(r)
				if at := card.on(i); !card.Spare && q.cardAt(at) != nil && s.fine[at] == [2]int{} {
					q.doubt(s.step.Name, absentDoubt, at)
				}
			}
		}
	}
}

// busyEnds are both ends of a starved link, unless a mesh has found which was busy.
func (q *inquiry) busyEnds(step Step, l placedLink) []place {
	ends := l.ends()
	busy := lists.Filter(ends[:], func(at place) bool {
		return slices.ContainsFunc(step.Meshes, func(record *mesh.Record) bool {
			return slices.Contains(record.Map.Busy, q.Hosts[at.host].Address)
		})
	})
	if busy == nil {
		return ends[:]
	}
	return busy
}

// doubtCards finds the cards that Load or Verify has neither a figure nor a setback for.
func (q *inquiry) doubtCards(step Step) {
	if step.State != Done || step.Name != Load && step.Name != Verify {
		return
	}
	for i, host := range q.Hosts {
		for _, card := range host.Cards {
			shown := step.Name == Load && card.Loaded > 0 || step.Name == Verify && card.Verified+card.VerifiedOut > 0
			setBack := slices.ContainsFunc(card.Setbacks, func(s Setback) bool { return s.Step == step.Name })
			if !card.Spare && !shown && !setBack {
				q.doubt(step.Name, absentDoubt, card.on(i))
			}
		}
	}
}

// unjudged words the doubts, and marks their hosts.
func (q *inquiry) unjudged() (sentences []string) {
	var unfinished []string
	for _, step := range q.Steps {
		if !step.isOver() {
			unfinished = append(unfinished, string(step.Name))
		}
		for _, record := range step.Meshes {
			if step.State == Done && record.Error != "" && record == step.Meshes[len(step.Meshes)-1] {
				sentences = append(sentences, fmt.Sprintf("The %s mesh did not finish: %s.", step.Name, record.Error))
			}
		}
	}
	whole := ""
	switch {
	case unfinished != nil:
		whole = "These steps did not finish: " + strings.Join(unfinished, ", ") + "."
	case len(q.Steps) == 0 || len(q.Hosts) == 0:
		whole = "Nothing was tested."
	case len(q.Hosts) > 1 && q.living() == 1:
		whole = "Only one host is left, so it had none to be tested with."
	}
	if whole != "" {
		sentences = append(sentences, whole)
		for host := range q.unproven {
			q.unproven[host] = true
		}
	}
	return text.PrintableAll(append(sentences, q.wordDoubts()...))
}

func (q *inquiry) wordDoubts() (sentences []string) {
	// The first doubt of a card in a step is the cause of any other.
	doubts := lists.DistinctBy(q.doubts, func(d doubt) doubt { return doubt{step: d.step, at: d.at} })
	doubts = slices.DeleteFunc(doubts, func(d doubt) bool { return q.isAccounted(d.at) })
	for _, alike := range lists.GroupBy(doubts, func(d doubt) doubt { return doubt{step: d.step, words: d.words} }) {
		hosts := lists.Map(alike, func(d doubt) int { return d.at.host })
		for _, host := range hosts {
			q.unproven[host] = true
		}
		sentences = append(sentences, fmt.Sprintf(alike[0].words, alike[0].step, q.ranges(hosts)))
	}
	return sentences
}

func (q *inquiry) notTested() (sentences []string) {
	for _, step := range q.Steps {
		if step.State == Skipped {
			sentences = append(sentences, report.Join(" ", fmt.Sprintf("The %s step did not run.", step.Name), step.Method))
		}
		sentences = append(sentences, step.LeftOut...)
	}
	if slices.ContainsFunc(q.meshes(), func(record *mesh.Record) bool { return record.Map.HasInnerLinks() }) {
		sentences = append(sentences, "Some of the hosts are one machine under two names, so their links tested no cable.")
	}
	var unrated, spare []int
	var spares, unread []string
	for i, host := range q.Hosts {
		for _, card := range host.Cards {
			if card.Spare {
				spare, spares = append(spare, i), append(spares, portName(&card))
			} else if card.Line == 0 && host.Gone == "" && !q.isAccounted(card.on(i)) {
				unrated = append(unrated, i)
			}
		}
		for _, check := range host.Checks {
			if check.Status == doctor.Unknown {
				unread = append(unread, check.Check)
			}
		}
	}
	if q.Goals.LineShare == 0 {
		sentences = append(sentences, "Line rate was not judged, since no share of it was asked for.")
	} else if unrated != nil {
		sentences = append(sentences, "Line rate was not judged on "+q.ranges(unrated)+", where it is not known.")
	}
	if spare != nil {
		sentences = append(sentences, fmt.Sprintf("No test used %s: %s on %s.",
			units.Several(len(spare), "spare port"), named(spares), q.ranges(spare)))
	}
	if unread != nil {
		sentences = append(sentences, "The doctor could not read what these checks need: "+named(unread)+".")
	}
	return text.PrintableAll(sentences)
}
