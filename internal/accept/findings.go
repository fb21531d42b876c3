package accept

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/units"
)

// mostNamed bounds a finding's list of cards, slots or ports.
const mostNamed = 8

func (q *inquiry) finding(f *fault) Finding {
	lead := f.lead()
	found := Finding{
		Status: lead.status, Kind: lead.kind, Hosts: []string{}, Summary: lead.summary,
		Fix: cmp.Or(lead.fix, fixes[lead.kind], "see the evidence"), Command: q.command(f),
	}
	switch {
	case f.everywhere:
		found.Summary, found.Fix = q.widespreadSummary(f), cmp.Or(f.sharedFix(), everywhereFix)
		found.Card = q.someRails(f)
	case f.scope == elsewhere:
		found.SwitchPort = f.part
	default:
		found.Hosts = lists.Map(f.hosts(), func(host int) string { return q.Hosts[host].Name })
		q.locate(f, &found)
	}
	if f.scope == own && (isSymptom(lead.kind) || lead.kind == corruptionKind) {
		found.Summary = ownSummary(f)
	}
	found.Steps, found.Evidence = q.evidence(f)
	for _, words := range []*string{&found.Card, &found.Slot, &found.SwitchPort, &found.Summary, &found.Fix} {
		*words = text.Printable(*words)
	}
	return found
}

// RestsOnTraffic holds if only steps that send traffic found it.
func (f Finding) RestsOnTraffic() bool {
	return !slices.ContainsFunc(f.Steps, func(step StepName) bool { return !slices.Contains(trafficSteps, step) })
}

// sharedFix is one that all of a fault's clues have.
func (f *fault) sharedFix() string {
	if slices.ContainsFunc(f.clues, func(c clue) bool { return c.fix != f.lead().fix }) {
		return ""
	}
	return f.lead().fix
}

// ownSummary has each direction that any step found.
func ownSummary(f *fault) string {
	var ways [2]bool
	for _, c := range f.clues {
		if c.kind == f.kind() {
			ways = [2]bool{ways[0] || c.ways[0], ways[1] || c.ways[1]}
		}
	}
	return cardSummary(f.lead(), ways)
}

func (q *inquiry) locate(f *fault, found *Finding) {
	var cards, slots, ports []string
	for _, at := range f.places {
		cards = append(cards, at.card())
		if card := q.cardAt(at); card != nil && at.device != "" {
			slots, ports = append(slots, cmp.Or(card.Slot, card.Address)), append(ports, card.FarEnd)
		}
	}
	// What all cards have lies in no one slot or cable.
	if q.hasAllCards(f) {
		found.Card = "all cards"
		return
	}
	found.Card = named(cards)
	if len(found.Hosts) <= 2 {
		found.SwitchPort = named(ports)
	}
	if len(found.Hosts) == 1 {
		found.Slot = named(slots)
	}
}

func (q *inquiry) hasAllCards(f *fault) bool {
	has := lists.Set(f.places)
	for _, host := range f.hosts() {
		inUse := lists.Filter(q.Hosts[host].Cards, func(card Card) bool { return !card.Spare })
		lacks := func(card Card) bool { return !has[card.on(host)] && !has[place{host: host, device: card.Device}] }
		if len(inUse) < 2 || slices.ContainsFunc(inUse, lacks) {
			return false
		}
	}
	return true
}

func named(names []string) string {
	return report.FirstFew(lists.NonZero(lists.Distinct(names)), mostNamed)
}

// someRails names the cards of a fault that is everywhere, unless it has them all.
func (q *inquiry) someRails(f *fault) string {
	cards := lists.Distinct(lists.Map(f.places, place.card))
	for _, card := range q.Hosts[f.places[0].host].Cards {
		if !card.Spare && !slices.Contains(cards, portName(&card)) {
			return named(cards)
		}
	}
	return ""
}

func (q *inquiry) widespreadSummary(f *fault) string {
	where := "everywhere"
	if hosts := len(f.hosts()); hosts < q.living() {
		where = fmt.Sprintf("on %d of %d hosts", hosts, len(q.Hosts))
	}
	trials := lists.Filter(f.clues, func(c clue) bool { return c.kind == f.kind() })
	slices.SortStableFunc(trials, func(a, b clue) int { return cmp.Compare(a.trial.figure, b.trial.figure) })
	switch median := trials[len(trials)/2].trial; f.kind() {
	case corruptionKind:
		return "data arrives corrupt " + where
	case failureKind:
		return "tests fail " + where
	case latencyKind:
		return "latency is too high " + where + ", at " + report.Figure(median.figure, true)
	default:
		return "links are slow " + where + ", at " + median.rate()
	}
}

// evidence has the first sentence of each step, and says how many more there are like it.
func (q *inquiry) evidence(f *fault) (steps []StepName, sentences []string) {
	byStep := lists.GroupBy(f.clues, func(c clue) StepName { return c.step })
	slices.SortFunc(byStep, func(a, b []clue) int {
		return slices.Index(Steps, a[0].step) - slices.Index(Steps, b[0].step)
	})
	for _, clues := range byStep {
		first := clues[0]
		sentence := first.evidence
		places := len(lists.DistinctBy(clues, func(c clue) place { return c.at }))
		if first.trial == nil && first.step != Subnet && (places > 1 || len(f.hosts()) > 1) {
			sentence = q.name(first.at) + ": " + sentence
		}
		if places > 1 {
			sentence += fmt.Sprintf(" (and %d more like it)", places-1)
		}
		steps, sentences = append(steps, first.step), append(sentences, text.Printable(sentence))
	}
	return steps, sentences
}

func (q *inquiry) ranges(hosts []int) string {
	return units.HostRanges(lists.Map(hosts, func(host int) string { return q.Hosts[host].Name }))
}
