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
	"github.com/bandscope/bandscope/internal/topology"
	"github.com/bandscope/bandscope/internal/units"
)

// The kinds of blame that a subnet adds. The first three are also the kinds of part.
const (
	cableKind  = "cable"
	switchKind = "switch"
	// Adaptive routing chooses among a group's cables, so that no test is known to cross any one of them.
	cableGroupKind = "cable-group"
	// Exactly the same tests cross several parts.
	oneOfKind = "one-of"
)

// A Part is a switch, a cable between two, or a group of cables.
type Part struct {
	Kind string `json:"kind"`
	// Name is in words, as in "the cable leaf1:5 – spine1:1".
	Name string `json:"name"`
	// GUID is a switch's.
	GUID   topology.GUID `json:"guid,omitzero"`
	Cables []Cable       `json:"cables,omitzero"`
}

// A Cable has the rate that its ports state. It lacks B if it has been pulled.
type Cable struct {
	A CableEnd `json:"a"`
	B CableEnd `json:"b,omitzero"`
	topology.Rate
}

// A CableEnd is a port of a switch.
type CableEnd struct {
	topology.End
	Description string `json:"description"`
}

func (t *routes) cableName(cable topology.Link) string {
	if cable.B == (topology.End{}) {
		return t.subnet.Name(cable.A)
	}
	return t.subnet.Name(cable.A) + " – " + t.subnet.Name(cable.B)
}

// cablesIn has none for a switch.
func (t *routes) cablesIn(p piece) []topology.Link {
	if p.kind == cableKind {
		return []topology.Link{t.cableAt(p.at)}
	}
	return lists.Filter(t.switchCables(), func(cable topology.Link) bool { return t.pieceOf(cable) == p })
}

func (t *routes) part(c culprit) Part {
	p := t.pieces[c.piece]
	part, cables := Part{Kind: p.kind}, t.cablesIn(p)
	end := func(at topology.End) CableEnd {
		if node := t.subnet.Node(at.Node); node != nil {
			return CableEnd{at, node.Name()}
		}
		return CableEnd{}
	}
	for _, cable := range cables {
		part.Cables = append(part.Cables, Cable{end(cable.A), end(cable.B), t.subnet.Port(cable.A).Rate})
	}
	switch p.kind {
	case switchKind:
		part.GUID, part.Name = p.at.Node, "the switch "+t.subnet.Node(p.at.Node).Name()
	case cableKind:
		part.Name = "the cable " + t.cableName(cables[0])
	default:
		lower := lists.DistinctBy(part.Cables, func(cable Cable) topology.GUID { return cable.A.Node })
		names := lists.Map(lower, func(cable Cable) string { return cable.A.Description })
		part.Name = fmt.Sprintf("the group of %s up from %s", units.Several(len(cables), "cable"), someOf(names))
	}
	return part
}

// statedRates has words for each of the culprits' cables that states less than most between switches do.
func (t *routes) statedRates(tied []culprit) (words []string) {
	rates := lists.Map(t.switchCables(), func(cable topology.Link) topology.Rate { return t.subnet.Port(cable.A).Rate })
	if rates == nil {
		return nil
	}
	alike := lists.GroupBy(rates, func(rate topology.Rate) topology.Rate { return rate })
	usual := slices.MaxFunc(alike, func(a, b []topology.Rate) int {
		return cmp.Or(len(a)-len(b), cmp.Compare(a[0].Gbps(), b[0].Gbps()))
	})[0]
	for _, c := range tied {
		for _, cable := range t.cablesIn(t.pieces[c.piece]) {
			if rate := t.subnet.Port(cable.A).Rate; cable.B == (topology.End{}) {
				words = append(words, t.cableName(cable)+" has no link, and the tables still use it")
			} else if rate.Gbps() > 0 && rate.Gbps() < usual.Gbps() {
				words = append(words, fmt.Sprintf("%s states %s, and most cables %s", t.cableName(cable), rate, usual))
			}
		}
	}
	return words
}

// oneWay has words for a cable whose bad links all take it in one direction.
func (t *routes) oneWay(c culprit) string {
	p := t.pieces[c.piece]
	if p.kind != cableKind || len(c.ways) > 1 {
		return ""
	}
	return "all of them " + [...]string{up: "leave", down: "arrive"}[c.ways[0].way()] + " by " + t.subnet.Name(p.at)
}

func (m *Map) blameParts(r *Rail, tied []culprit, proof Link) Blame {
	t, best := r.routes, tied[0]
	blame := Blame{
		Kind: t.pieces[best.piece].kind, Hosts: []string{m.Hosts[proof.From], m.Hosts[proof.To]}, Card: r.Name(),
		Parts: lists.Map(tied, t.part), Links: len(best.bad), Share: m.medianShare(r, best.bad),
	}
	crossed, caveat := "it", t.oneWay(best)
	if len(tied) > 1 {
		blame.Kind, crossed, caveat = oneOfKind, "them", "no test between these hosts has told them apart"
	} else if blame.Kind == cableGroupKind {
		caveat = "routing is adaptive, so any cable of the group may be the one"
	}
	count := fmt.Sprintf("%d of the %d links that cross %s are bad", len(best.bad), len(best.bad)+best.sound, crossed)
	stated := strings.Join(t.statedRates(tied), "; ")
	blame.Detail = report.Join("; ", count, caveat, stated, "for one, "+m.Describe(r, proof))
	return blame
}

// medianShare is zero if most of the links failed.
func (m *Map) medianShare(r *Rail, links []Link) float64 {
	shares := m.shares(r, links)
	if 2*len(shares) < len(links) {
		return 0
	}
	return stats.MiddleOf(shares)
}

// alikeInWords is for parts that only one host or one pair has been seen to suffer from.
func (m *Map) alikeInWords(r *Rail, tied []culprit, proof Link) string {
	return fmt.Sprintf("What is wrong with %s → %s may also lie in %s, which these hosts cannot test apart%s.",
		m.Hosts[proof.From], m.Hosts[proof.To], anyOf(lists.Map(tied, r.routes.part)),
		report.Known("; %s", strings.Join(r.routes.statedRates(tied), "; ")))
}

func anyOf(parts []Part) string {
	return report.Enumerate("or", lists.Map(parts, func(part Part) string { return part.Name })...)
}

// partsFault words the blames of the same parts, on however many rails.
func (m *Map) partsFault(blames []Blame) Fault {
	first := blames[0]
	does := "fails the links that cross it"
	if first.Share > 0 && m.IsLatency {
		does = "gives the links that cross it " + m.Share(first.Share) + " the latency"
	} else if first.Share > 0 {
		does = "holds the links that cross it to " + m.Share(first.Share)
	}
	rails := lists.Map(blames, func(b Blame) string { return b.Card })
	fault := Fault{
		Words:    text.Printable(anyOf(first.Parts) + " " + does + report.Known(" on %s", someOf(rails))),
		Evidence: text.Printable(report.Known("on %s, ", first.Card) + first.Detail),
		Rail:     max(0, slices.IndexFunc(m.Rails, func(r *Rail) bool { return r.Name() == first.Card })),
	}
	if len(first.Hosts) == 2 {
		fault.Link = Link{max(0, slices.Index(m.Hosts, first.Hosts[0])), max(0, slices.Index(m.Hosts, first.Hosts[1]))}
	}
	return fault
}
