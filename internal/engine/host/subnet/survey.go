package subnet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/topology"
)

// The sources of a subnet.
const fromWalk, fromAdministrator = "walk", "administrator"

// survey explores by directed routes or, where those end at the port's own cable, through the administrator.
// So a subnet that demands an M_Key sees only a few requests without it, each of which raises a trap.
func survey(ctx context.Context, x *exchange, q Question, progress func(nodes int)) (Answer, error) {
	walker := newExplorer(x, direct{x})
	if err := walker.explore(ctx, q, progress); err != nil {
		return Answer{}, err
	}
	if len(walker.places) > 1 || walker.failure == nil && len(walker.unreached) == 0 {
		return walker.answer(fromWalk), nil
	}
	records := newAdministrator(x)
	if q.Subject == wholeSubnet {
		if err := records.fetchSubnet(ctx); err != nil {
			return Answer{}, err
		}
	}
	asker := newExplorer(x, records)
	if err := asker.explore(ctx, q, progress); err != nil {
		return Answer{}, err
	}
	switch {
	case len(asker.places) > len(walker.places):
		return asker.answer(fromAdministrator), nil
	case walker.failure == nil:
		return walker.answer(fromWalk), nil
	}
	return Answer{}, fmt.Errorf("cannot walk the subnet from %s (%w), nor ask its administrator (%w); "+
		"check the subnet manager, or use a host that has the card's physical function",
		x.origin.device, walker.failure, asker.failure)
}

func (e *explorer) explore(ctx context.Context, q Question, progress func(nodes int)) error {
	if e.spreads = q.Subject == wholeSubnet; progress != nil {
		e.progress = progress
	}
	e.start()
	if err := e.finish(ctx); err != nil || e.failure != nil {
		return err
	}
	if e.spreads {
		return e.checkTrusted(ctx)
	}
	if q.LID == 0 {
		return nil
	}
	reached, err := e.trace(ctx, e.root, q.LID)
	if err != nil || e.places[reached.Node] == nil {
		return err
	}
	_, err = e.trace(ctx, reached, e.origin.lid)
	return err
}

// trace follows the tables towards a LID, and returns the end at which they deliver, or zero.
func (e *explorer) trace(ctx context.Context, from topology.End, lid int) (topology.End, error) {
	at := from
	for hop := range mostHops + 1 {
		p, exit := e.places[at.Node], at.Port
		switch {
		case p == nil || at.Port >= len(p.ports):
			return topology.End{}, nil
		case p.Kind != topology.Switch && (hop > 0 || p.port(exit).LID == lid):
			return at, nil
		case p.Kind == topology.Switch:
			var err error
			if exit, err = e.leave(ctx, p, lid); err != nil || exit >= len(p.ports) {
				return topology.End{}, err
			} else if exit == 0 {
				return p.end(0), nil
			}
		}
		at = p.port(exit).Peer
	}
	return topology.End{}, nil
}

// leave reads a switch's entry for a LID, and finds what is beyond that port.
func (e *explorer) leave(ctx context.Context, p *place, lid int) (exit int, err error) {
	exit = topology.NoExit
	e.read(p, p.at, forwardingBlock, lid/attributeBytes, func(data []byte) {
		exit = int(data[lid%attributeBytes])
		enter(e.tables, p.GUID, lid, byte(exit))
		if exit > 0 && exit < len(p.ports) && p.ports[exit] == nil {
			e.readSwitchPort(p, exit, true)
		}
	})
	err = e.finish(ctx)
	return exit, err
}

func enter(tables topology.Tables, at topology.GUID, lid int, exit byte) {
	if tables[at] == nil {
		tables[at] = map[int]uint8{}
	}
	tables[at][lid] = exit
}

func (e *explorer) answer(source string) Answer {
	s := &topology.Subnet{
		Source: source, Taken: time.Now(), Root: e.root, Managers: e.managers, Adaptive: e.adaptive, Requests: e.sent,
	}
	places := slices.SortedFunc(maps.Values(e.places), func(a, b *place) int { return cmp.Compare(a.GUID, b.GUID) })
	for _, p := range places {
		s.Duplicates = append(s.Duplicates, e.joinCables(p)...)
	}
	for _, p := range places {
		s.Nodes = append(s.Nodes, p.Node)
		for _, port := range p.ports[1:] {
			if port != nil {
				p.Ports = append(p.Ports, *port)
			}
		}
	}
	s.Silent = slices.SortedFunc(maps.Keys(e.unreached), compareEnds)
	slices.SortFunc(s.Managers, func(a, b topology.Manager) int { return compareEnds(a.End, b.End) })
	s.Notes = e.notes(source, places)
	return Answer{Subnet: s, Tables: e.tables}
}

func compareEnds(a, b topology.End) int { return cmp.Or(cmp.Compare(a.Node, b.Node), a.Port-b.Port) }

func (e *explorer) notes(source string, places []*place) (notes []string) {
	if source == fromAdministrator {
		notes = append(notes, "The walk is forbidden here, so this is the subnet administrator's view. It is as old as "+
			"the last sweep, has only ports that share a partition with this one, and shows FDR10 as QDR.")
	}
	if e.isSpent() {
		notes = append(notes, fmt.Sprintf("Discovery stopped at its limit of %d unanswered requests or %.0f minutes.",
			mostTimeouts, longestExchange.Minutes()))
	}
	reasons := slices.Collect(maps.Values(e.unreached))
	for _, limit := range []error{errTooFar, errTooLarge} {
		if slices.ContainsFunc(reasons, func(reason error) bool { return errors.Is(reason, limit) }) {
			notes = append(notes, fmt.Sprintf("Part of the subnet is left out: %v.", limit))
		}
	}
	if gapped := lists.Filter(places, func(p *place) bool { return p.hasGaps }); len(gapped) > 0 {
		notes = append(notes, fmt.Sprintf("Some questions went unanswered at %d of the nodes, such as %s.",
			len(gapped), gapped[0].Name()))
	}
	return notes
}
