package mesh

import (
	"slices"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/topology"
)

// A piece is something that a test depends on: a host, a switch, a cable between switches or a group of those.
// A switch has port 0, a cable is known by its lower end, and a group by its first leaf and its level.
type piece struct {
	kind string
	at   topology.End
}

// A crossing is a piece, by its number, taken one way. Hosts have the first numbers, and their ways are sending
// and receiving. A cable's are up and down, and a switch has only the first.
type crossing int

const up, down = 0, 1

func crossingOf(piece, way int) crossing { return crossing(2*piece + way) }

func (c crossing) piece() int { return int(c) / 2 }

func (c crossing) way() int { return int(c) % 2 }

// A route leads from a leaf to a host.
type route struct {
	// exits has the port by which it enters each cable between switches.
	exits     []topology.End
	crossings []crossing
	// broken says why it does not get there, and unread that this is only for want of a table.
	broken error
	unread bool
}

type leafToHost struct {
	leaf topology.GUID
	host int
}

// routes are those between the hosts of one rail. Only the goroutine that writes the map uses them.
type routes struct {
	discovery
	places []place
	// out and back tell which ways a test's data takes.
	out, back bool

	traced  map[leafToHost]route
	pieces  []piece
	numbers map[piece]int
	// firstLeaves has the lowest GUID among the leaves below each switch.
	firstLeaves map[topology.GUID]topology.GUID
}

func newRoutes(found discovery, places []place, s model.Spec) *routes {
	both := s.Bidirectional || spec.IsLatency(&s) || spec.Verb(&s) == spec.Atomic
	return &routes{
		discovery: found, places: places, out: both || !spec.Fetches(&s), back: both || spec.Fetches(&s),
		traced: map[leafToHost]route{}, numbers: map[piece]int{}, firstLeaves: map[topology.GUID]topology.GUID{},
		pieces: slices.Repeat([]piece{{kind: hostKind}}, len(places)),
	}
}

// joins holds for two hosts that are both in the subnet, with tables that could be read.
func (t *routes) joins(l Link) bool {
	return l.From != l.To && t.places[l.From].found() && t.places[l.To].found() &&
		t.places[l.From].end != t.places[l.To].end && !t.route(l).unread && !t.route(l.reversed()).unread
}

// route is the same for all the hosts of a leaf, since switches go by the destination alone.
func (t *routes) route(flow Link) route {
	key := leafToHost{t.places[flow.From].leaf.Node, flow.To}
	found, known := t.traced[key]
	if !known {
		found = t.trace(topology.End{Node: key.leaf}, t.places[flow.To].end)
		t.traced[key] = found
	}
	return found
}

func (t *routes) trace(from, to topology.End) (found route) {
	traced, err := t.subnet.Trace(from, to, func(at *topology.Node, lid int) (int, error) {
		port, err := t.tables.Exit(at, lid)
		found.unread = err != nil
		return port, err
	})
	found.broken = err
	for _, hop := range traced.Hops {
		// Under adaptive routing only the leaves are sure to be on the way.
		if !t.subnet.Adaptive || t.subnet.Node(hop.Switch).Level <= 1 {
			found.crossings = append(found.crossings, t.cross(piece{switchKind, topology.End{Node: hop.Switch}}, up))
		}
		exit := topology.End{Node: hop.Switch, Port: hop.Out}
		if port := t.subnet.Port(exit); port != nil && port.Peer != to {
			found.exits, found.crossings = append(found.exits, exit), append(found.crossings, t.crossCable(exit))
			found.unread = found.unread || slices.Contains(t.subnet.Silent, exit)
		}
	}
	return found
}

func (t *routes) cross(p piece, way int) crossing {
	number, known := t.numbers[p]
	if !known {
		number = len(t.pieces)
		t.pieces, t.numbers[p] = append(t.pieces, p), number
	}
	return crossingOf(number, way)
}

// cableAt also gives a cable that has been pulled, of which only this end is known.
func (t *routes) cableAt(end topology.End) topology.Link {
	if cable, found := t.subnet.LinkAt(end); found {
		return cable
	}
	return topology.Link{A: end}
}

func (t *routes) crossCable(exit topology.End) crossing {
	cable, way := t.cableAt(exit), up
	if cable.A != exit {
		way = down
	}
	return t.cross(t.pieceOf(cable), way)
}

// pieceOf is the cable itself, or under adaptive routing all those that lead up from the same leaves on its level.
func (t *routes) pieceOf(cable topology.Link) piece {
	if !t.subnet.Adaptive {
		return piece{cableKind, cable.A}
	}
	lower := t.subnet.Node(cable.A.Node)
	return piece{cableGroupKind, topology.End{Node: t.firstLeaf(lower), Port: lower.Level}}
}

func (t *routes) firstLeaf(node *topology.Node) topology.GUID {
	if first, known := t.firstLeaves[node.GUID]; known {
		return first
	}
	var below []topology.GUID
	for _, port := range node.Ports {
		if next := t.subnet.Node(port.Peer.Node); next.IsSwitch() && next.Level < node.Level {
			below = append(below, t.firstLeaf(next))
		}
	}
	if below == nil {
		return node.GUID
	}
	t.firstLeaves[node.GUID] = slices.Min(below)
	return t.firstLeaves[node.GUID]
}

// switchCables are those between two switches.
func (t *routes) switchCables() []topology.Link {
	return slices.DeleteFunc(t.subnet.Links(), func(cable topology.Link) bool {
		return t.subnet.Node(cable.A.Node).Kind != topology.Switch || t.subnet.Node(cable.B.Node).Kind != topology.Switch
	})
}

// flows are the ways of a test's data. A failure may lie on either, since acknowledgements come back.
func (t *routes) flows(l Link, failed bool) []Link {
	switch {
	case failed || t.out && t.back:
		return []Link{l, l.reversed()}
	case t.back:
		return []Link{l.reversed()}
	}
	return []Link{l}
}

// crossings appends what a link depends on, each once.
func (t *routes) crossings(to []crossing, l Link, failed bool) []crossing {
	to = append(to, crossingOf(l.From, sending), crossingOf(l.To, receiving))
	for _, flow := range t.flows(l, failed) {
		for _, c := range t.route(flow).crossings {
			if !slices.Contains(to, c) {
				to = append(to, c)
			}
		}
	}
	return to
}

// exits are those of a test's data.
func (t *routes) exits(l Link) []topology.End {
	if !t.joins(l) {
		return nil
	}
	return lists.FlatMap(t.flows(l, false), func(flow Link) []topology.End { return t.route(flow).exits })
}
