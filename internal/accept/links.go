package accept

import (
	"cmp"
	"iter"
	"slices"

	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/mesh"
)

// A Link is how one direction between two cards did in a mesh.
type Link struct {
	Step StepName
	// Rail is empty where each host has one card. From and To are Host.Name.
	Rail, From, To string
	// Figure is in bits a second, or for Latency in nanoseconds. It is zero if there is a Failure.
	Figure float64
	// Share is the figure's of the slower line, or zero for Latency or a line that is not known.
	Share float64
	// Grade holds it against the other links, and Missed means that it fell short of the Goals.
	Grade   mesh.Grade
	Missed  bool
	Failure string
}

// Links has the latest figure of each link of each step's meshes, and the links that a fault kept from being tested.
func (a *Acceptance) Links() iter.Seq[Link] {
	return func(yield func(Link) bool) {
		for _, step := range a.Steps {
			for l := range a.linksOf(step) {
				if !yield(l.Link) {
					return
				}
			}
		}
	}
}

// A place is a card or its port. Without a device it is a whole host.
type place struct {
	// host is an index of Acceptance.Hosts.
	host   int
	device string
	port   int
}

func (p place) card() string {
	return spec.CardName(p.device, p.port)
}

// overlaps holds if one of two places is within the other.
func (p place) overlaps(other place) bool {
	samePort := p.port == 0 || other.port == 0 || p.port == other.port
	return p.host == other.host && (p.device == "" || other.device == "" || p.device == other.device && samePort)
}

func (c *Card) on(host int) place { return place{host, c.Device, c.Port} }

// cardWhere is a host's first card that fits, or nil.
func (h *Host) cardWhere(fits func(*Card) bool) *Card {
	for i := range h.Cards {
		if fits(&h.Cards[i]) {
			return &h.Cards[i]
		}
	}
	return nil
}

// railCard is the card that a host has on a rail, or else one that has only the rail's name.
func (h *Host) railCard(r *mesh.Rail) *Card {
	name := r.Name()
	onRail := h.cardWhere(func(card *Card) bool { return !card.Spare && (name == "" || card.Rail == name) })
	if onRail != nil {
		return onRail
	}
	namesake := h.cardWhere(func(card *Card) bool { return card.Device == r.Device && card.Port == r.Port })
	return cmp.Or(namesake, &Card{Device: r.Device, Port: r.Port})
}

// A placedLink has what the judge needs to know of a link besides.
type placedLink struct {
	Link
	from, to place
	// line is the slower of the two, and reference the figure that the mesh held it against.
	line, reference float64
}

// addresses finds a host's index by what a mesh calls it.
func (a *Acceptance) addresses() map[string]int {
	return lists.PlacesBy(a.Hosts, func(host Host) string { return host.Address })
}

func (a *Acceptance) linksOf(step Step) iter.Seq[placedLink] {
	return func(yield func(placedLink) bool) {
		type key struct{ rail, from, to string }
		repeated := map[key]bool{}
		for age, record := range slices.Backward(step.Meshes) {
			for l := range a.linksIn(step.Name, record.Map) {
				at := key{l.Rail, l.From, l.To}
				if !repeated[at] && !yield(l) {
					return
				}
				if age > 0 {
					repeated[at] = true
				}
			}
		}
	}
}

func (a *Acceptance) linksIn(step StepName, m *mesh.Map) iter.Seq[placedLink] {
	return func(yield func(placedLink) bool) {
		hosts := a.addresses()
		for _, r := range m.Rails {
			for entry := range m.Entries(r) {
				from, knowsFrom := hosts[m.Hosts[entry.From]]
				to, knowsTo := hosts[m.Hosts[entry.To]]
				if knowsFrom && knowsTo && !yield(a.placeLink(step, r, from, to, entry)) {
					return
				}
			}
		}
	}
}

func (a *Acceptance) placeLink(step StepName, r *mesh.Rail, from, to int, entry mesh.Entry) placedLink {
	sender, receiver := a.Hosts[from].railCard(r), a.Hosts[to].railCard(r)
	l := placedLink{
		Link: Link{
			Step: step, Rail: r.Name(), From: a.Hosts[from].Name, To: a.Hosts[to].Name,
			Figure: entry.Figure, Grade: entry.Grade, Failure: entry.Failure,
		},
		from: sender.on(from), to: receiver.on(to), line: min(sender.Line, receiver.Line),
	}
	if step == Latency {
		l.Missed = a.Goals.Latency > 0 && l.Figure > float64(a.Goals.Latency)
	} else {
		l.Missed = l.Figure > 0 && l.Figure < a.Goals.LeastOn(l.line)
	}
	if step != Latency && l.line > 0 {
		l.Share = l.Figure / l.line
	}
	if entry.Share > 0 {
		l.reference = entry.Figure / entry.Share
	}
	l.Missed = l.Missed && l.Grade != mesh.Starved
	return l
}

// LeastOn is the bandwidth that a line must carry, or zero.
func (g Goals) LeastOn(line float64) float64 { return max(g.LineShare*line, g.Bandwidth) }
