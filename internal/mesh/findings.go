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
)

// A Fault is all the blame of one host, link or group, on however many rails.
type Fault struct {
	// Words say it plainly, as in "gpu03 sends at 45% on all rails".
	Words    string
	Evidence string
	// Rail and Link are where the map shows it.
	Rail int
	Link Link
}

// String is the fault's line in a summary.
func (f Fault) String() string { return "Fault: " + f.Words + ". Evidence: " + f.Evidence + "." }

// Faults of a mesh that did not reach its end are only the hosts that are gone.
func (m *Map) Faults() []Fault {
	w := wording{Map: m, suspected: map[*Rail][]suspect{}}
	return lists.Map(m.FaultBlames(), w.fault)
}

// FaultBlames has the blames behind each of Faults, in their order.
func (m *Map) FaultBlames() [][]Blame {
	blames := m.Blames
	if blames == nil {
		blames = m.blameGone()
	}
	return lists.GroupBy(blames, Blame.subject)
}

// subject is the same for all the blames of one host, and for a link's two directions.
func (b Blame) subject() string {
	if len(b.Parts) > 0 {
		return fmt.Sprintf("%#v", b.Parts)
	}
	return fmt.Sprintf("%t %q", b.Kind == groupKind, slices.Sorted(slices.Values(b.Hosts)))
}

// A wording keeps each rail's suspects, which take a pass over all its links to find.
type wording struct {
	*Map
	suspected map[*Rail][]suspect
}

// A symptom is what a blame says of one rail.
type symptom struct {
	rail int
	// does and toDo are two forms of the deed, such as "sends" and "send". Without links, does says it all.
	does, toDo string
	links      []Link
}

func (w wording) fault(blames []Blame) Fault {
	first := blames[0]
	if len(first.Parts) > 0 {
		return w.partsFault(blames)
	}
	var symptoms []symptom
	for _, blame := range blames {
		for number, r := range w.Rails {
			if blame.Card == "" || blame.Card == r.Name() {
				found := w.symptom(blame, first, r)
				found.rail = number
				symptoms = append(symptoms, found)
			}
		}
	}
	clauses := lists.Map(lists.GroupBy(symptoms, func(s symptom) string { return s.does }), w.clause)
	subject := someOf(first.Hosts)
	if len(first.Hosts) == 2 && first.Kind != groupKind {
		subject = first.Hosts[0]
	}
	fault := Fault{
		Words:    text.Printable(subject + " " + cmp.Or(strings.Join(clauses, ", and "), atFault)),
		Evidence: text.Printable(report.Known("on %s, ", first.Card) + first.Detail),
	}
	if len(first.Hosts) > 0 && symptoms != nil {
		fault.Rail, fault.Link = symptoms[0].rail, w.example(first.Hosts[0], symptoms[0].links)
	}
	return fault
}

func (w wording) example(name string, links []Link) Link {
	if len(links) > 0 {
		return links[0]
	}
	host := max(0, slices.Index(w.Hosts, name))
	return Link{host, (host + 1) % len(w.Hosts)}
}

// atFault is all that can be said of a stored blame that its map does not bear out.
const atFault = "is at fault"

// symptom takes a link's ends in the order of the first blame, since the sentence begins with that one's host.
func (w wording) symptom(b, first Blame, r *Rail) symptom {
	hosts := lists.Map(b.Hosts, func(name string) int { return slices.Index(w.Hosts, name) })
	switch {
	case len(hosts) == 0 || slices.Contains(hosts, -1):
		return symptom{does: atFault}
	case b.Kind == unreachableKind:
		return symptom{does: gone}
	case b.Kind == portKind:
		return symptom{does: fmt.Sprintf("has a port at %g Gb/s instead of %g", r.Rates[hosts[0]], r.usualRate())}
	case len(hosts) == 1 || b.Kind == groupKind:
		return w.hostSymptom(hosts, r)
	}
	l, other := Link{hosts[0], hosts[1]}, first.Hosts[1]
	switch {
	case b.Kind == pairKind:
		return symptom{does: "talks with " + other, toDo: "talk with " + other, links: []Link{l, l.reversed()}}
	case b.Hosts[0] == other:
		return symptom{does: "receives from " + other, toDo: "receive from " + other, links: []Link{l}}
	}
	return symptom{does: "sends to " + other, toDo: "send to " + other, links: []Link{l}}
}

const gone = "is gone"

func (w wording) hostSymptom(hosts []int, r *Rail) symptom {
	if _, known := w.suspected[r]; !known {
		w.suspected[r], _ = w.suspects(r)
	}
	var links []Link
	for _, s := range w.suspected[r] {
		if slices.Contains(hosts, s.host) {
			links = append(links, s.links...)
		}
	}
	sends := slices.ContainsFunc(links, func(l Link) bool { return l.From == hosts[0] })
	receives := slices.ContainsFunc(links, func(l Link) bool { return l.To == hosts[0] })
	switch {
	case links == nil:
		return symptom{does: atFault}
	case len(hosts) > 1:
		return symptom{does: "reach the other hosts", toDo: "reach the other hosts", links: links}
	case sends && receives:
		return symptom{does: "sends and receives", toDo: "send and receive", links: links}
	case sends:
		return symptom{does: "sends", toDo: "send", links: links}
	}
	return symptom{does: "receives", toDo: "receive", links: links}
}

// clause words one symptom on all the rails that have it, with the median share of its bad links.
func (w wording) clause(alike []symptom) string {
	var shares []float64
	var rails []string
	links := 0
	for _, s := range alike {
		r := w.Rails[s.rail]
		rails, links = append(rails, r.Name()), links+len(s.links)
		shares = append(shares, w.shares(r, s.links)...)
	}
	does, toDo, where := alike[0].does, alike[0].toDo, report.Known(" on %s", someOf(rails))
	if len(rails) > 1 && len(rails) == len(w.Rails) {
		where = " on all rails"
	}
	switch {
	case links == 0:
		return does + when(does != gone, where)
	case 2*len(shares) < links:
		return "fail" + when(does != toDo, "s") + " to " + toDo + where
	case w.IsLatency:
		return does + " with " + w.Share(stats.MiddleOf(shares)) + " the latency" + where
	}
	return does + " at " + w.Share(stats.MiddleOf(shares)) + where
}
