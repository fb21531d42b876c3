package resolve

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/ibdev"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/engine/transport"
	"github.com/bandscope/bandscope/internal/lists"
)

// A candidate is a card that was asked for, with its path or the reason why it has none.
type candidate struct {
	spec.Rail
	path Path
	err  error
}

func (c candidate) name() string { return spec.CardName(c.Device, c.Port) }

func (c candidate) is(port *transport.Port) bool {
	return port.Device.Name == c.Device && port.Info.Number == c.Port
}

// chooseCards pairs each card with the peer's on its rail. One that has no partner, or no link, takes no part.
func (r *Resolution) chooseCards(ports chooser) error {
	candidates, err := ports.candidates()
	if err != nil {
		return err
	}
	taken := ports.pairCards(candidates)
	var idle []string
	for _, c := range candidates {
		dropped := slices.IndexFunc(ports.Dropped, func(card model.Card) bool {
			return c.err == nil && card.Local.Device == c.path.Local.Device.Name && card.Local.Port == c.path.Local.Info.Number
		})
		switch {
		case dropped >= 0:
			r.Absent = append(r.Absent, ports.Dropped[dropped])
		case c.err == nil:
			r.Paths = append(r.Paths, c.path)
		case ports.Spec.Cards == spec.AllCards && !ports.isMissed(c, taken):
			idle, err = append(idle, c.name()), cmp.Or(err, c.err)
		default:
			local := model.End{Host: r.Local.Host, Device: c.Device, Port: c.Port}
			r.Absent = append(r.Absent, model.Card{Rail: model.Rail{Local: local}, Error: c.err.Error()})
		}
	}
	r.noteLeftOut(idle, ports)
	switch {
	case len(r.Paths) > spec.MostCards:
		return endpoint.Refusal("cards", "%d ports are past the limit of %d cards; list some", len(r.Paths), spec.MostCards)
	case r.Paths != nil:
		return nil
	case r.Absent != nil:
		return errors.New(r.Absent[0].Error)
	}
	return err
}

// candidates refuses a name that a host lacks, which is a slip and no fault of a card.
func (c chooser) candidates() (candidates []candidate, err error) {
	if c.Spec.Cards != spec.AllCards {
		for _, rail := range spec.RailsOf(&c.Spec) {
			_, ours := namedDevices(c.Hosts[endpoint.Initiator], rail.Device)
			_, theirs := namedDevices(c.Hosts[endpoint.Target], rail.PeerDevice)
			candidates, err = append(candidates, candidate{Rail: rail}), cmp.Or(err, ours, theirs)
		}
		return candidates, err
	}
	for _, port := range carryingPorts(c.Hosts[endpoint.Initiator]) {
		candidates = append(candidates, candidate{Rail: spec.Rail{Device: port.Device.Name, Port: port.Info.Number}})
	}
	if candidates == nil {
		_, err = usablePorts(c.Hosts[endpoint.Initiator], "", 0)
	}
	return candidates, err
}

// carryingPorts are those that lead to other hosts, in any state. A container's view may include cards that
// it was not given, which are none of its own.
func carryingPorts(host model.Host) []*transport.Port {
	return lists.Filter(ownPorts(host), func(port *transport.Port) bool {
		return port.Info.Role == "" && !port.Device.NodeOutOfReach()
	})
}

// pairCards lets the cards whose best partner has their own name choose first, so that one without a
// counterpart takes no other's.
func (c chooser) pairCards(candidates []candidate) (taken []Path) {
	for _, strict := range []bool{true, false} {
		for i := range candidates {
			card := &candidates[i]
			if card.path.Local != nil {
				continue
			}
			path, err := c.partner(card.Rail, taken)
			if card.err = err; err == nil && (!strict || card.PeerDevice != "" || path.Local.IsNamedAs(path.Peer)) {
				card.path, taken = path, append(taken, path)
			}
		}
	}
	return taken
}

// partner must be the best of all the peer's ports, or as good: a card is never crossed to another rail
// because its own partner is taken or down.
func (c chooser) partner(rail spec.Rail, taken []Path) (Path, error) {
	s := &model.Spec{IPv6: c.Spec.IPv6, GIDIndex: c.Spec.GIDIndex, PeerGIDIndex: c.Spec.PeerGIDIndex}
	spec.SetRails(s, rail)
	best, err := c.best(s, nil)
	if err != nil {
		return best, err
	}
	if rail.PeerDevice != "" {
		return c.best(s, taken)
	}
	free, err := c.best(s, taken)
	fits := err == nil && free.GIDs.Score >= best.GIDs.Score && (free.doubt() == "" || free.Local.IsNamedAs(free.Peer))
	// Addresses tell Ethernet's rails apart. Elsewhere only the names do.
	if fits && free.Local.Info.LinkLayer == ibdev.Ethernet {
		return free, nil
	}
	if twin := c.counterpart(best.Local, taken); twin != nil && twin.Problem() != nil {
		return best, twin.Problem()
	}
	if !fits {
		return best, fmt.Errorf("%s has no partner of its own on %s; name one with --peer-cards",
			best.Local, transport.HostName(best.Peer.Host))
	}
	return free, nil
}

// counterpart is the peer's free port that is meant for a port's rail, whatever the state of either:
// the one of its name, or else an Ethernet port that its addresses lead to.
func (c chooser) counterpart(ours *transport.Port, taken []Path) *transport.Port {
	free := slices.DeleteFunc(carryingPorts(c.Hosts[endpoint.Target]), func(port *transport.Port) bool {
		return slices.ContainsFunc(taken, func(p Path) bool { return p.Peer.Is(port) })
	})
	at := slices.IndexFunc(free, ours.IsNamedAs)
	if at < 0 && ours.Info.LinkLayer == ibdev.Ethernet {
		at = slices.IndexFunc(free, func(theirs *transport.Port) bool {
			return theirs.Info.LinkLayer == ibdev.Ethernet &&
				(ours.LeadsTo(theirs, c.Spec.IPv6) || theirs.LeadsTo(ours, c.Spec.IPv6))
		})
	}
	if at < 0 {
		return nil
	}
	return free[at]
}

// isMissed tells a card of "all" that ought to have run from a spare: it has a link that is not active, or
// its rail has a link on one host only.
func (c chooser) isMissed(card candidate, taken []Path) bool {
	ports := carryingPorts(c.Hosts[endpoint.Initiator])
	ours := ports[slices.IndexFunc(ports, card.is)]
	if ours.Problem() != nil && hasLink(ours) {
		return true
	}
	theirs := c.counterpart(ours, taken)
	return theirs != nil && (hasLink(ours) || hasLink(theirs))
}

func hasLink(port *transport.Port) bool { return port.Info.State != "DOWN" }

func (r *Resolution) noteLeftOut(idle []string, ports chooser) {
	if idle != nil {
		r.AddNote(fmt.Sprintf("Left out on %s, with no link or no partner: %s.",
			transport.HostName(ports.Hosts[endpoint.Initiator]), strings.Join(idle, ", ")))
	}
	if ports.Spec.Cards != spec.AllCards || r.Absent != nil {
		return
	}
	unused := lists.Filter(carryingPorts(ports.Hosts[endpoint.Target]), func(port *transport.Port) bool {
		return port.Problem() == nil && !slices.ContainsFunc(r.Paths, func(p Path) bool { return p.Peer.Is(port) })
	})
	if unused != nil {
		names := lists.Map(unused, func(port *transport.Port) string { return spec.CardName(port.Device.Name, port.Info.Number) })
		r.AddNote(fmt.Sprintf("Left out on %s, with no partner here: %s.", transport.HostName(unused[0].Host), strings.Join(names, ", ")))
	}
}

// Card is the resolution of one rail of a run on cards, as if it ran alone.
func (r *Resolution) Card(rail int) *Resolution {
	ends, card := r.Rails[rail], *r
	named := spec.Rail{Device: ends.Local.Device, Port: ends.Local.Port, PeerDevice: ends.Peer.Device, PeerPort: ends.Peer.Port}
	card.Setup = &model.Setup{Spec: spec.OnRail(r.specOf(rail), named), Local: ends.Local, Peer: ends.Peer, Loopback: r.Loopback}
	card.Given = spec.OnRail(r.Given, named)
	// What was given does not say how many cards share these.
	card.Given.Rate = card.Spec.Rate
	card.Given.WorkingSet = r.Given.WorkingSet / len(r.Rails)
	if r.alone != nil {
		card.Ceiling, card.CeilingHop = r.alone[rail].bitsPerSecond, r.alone[rail].hop
	}
	card.Paths, card.Ports = r.Paths[rail:][:1], r.Ports[2*rail:][:2]
	return &card
}
