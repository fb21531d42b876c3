package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/subnetview"
	"github.com/bandscope/bandscope/internal/topology"
	"github.com/bandscope/bandscope/internal/units"
)

// Route traces the way between two nodes, and the way back.
func (c Subnet) Route(ctx context.Context, from, to string) error {
	return c.live(ctx, func(fabric topology.Fabric, s *topology.Subnet) error {
		start, startErr := findEnd(s, from)
		end, err := findEnd(s, to)
		if err = cmp.Or(startErr, err); err != nil {
			return err
		}
		if start == end {
			return Usagef("%q and %q are both %s, so no cable lies between them", from, to, s.Name(start))
		}
		trip := subnetview.RoundTrip{Subnet: s}
		trip.There.Route, trip.There.Err = topology.TraceLive(ctx, fabric, s, start, end)
		trip.Back.Route, trip.Back.Err = topology.TraceLive(ctx, fabric, s, end, start)
		return cmp.Or(printEither(c.JSON, trip.Document(), trip.Print), trip.There.Err, trip.Back.Err)
	})
}

// findEnd takes no part of a name for the whole, since node17 is a part of node170.
func findEnd(s *topology.Subnet, name string) (topology.End, error) {
	list := func(ends []topology.End) string {
		word := func(end topology.End) string { return fmt.Sprintf("%s (LID %d)", s.Name(end), s.LID(end)) }
		return report.FirstFew(lists.Map(ends, word), 16)
	}
	found := s.FindExactly(name)
	switch {
	case len(found) > 1:
		return topology.End{}, Usagef("%q is ambiguous: it stands for %s", name, list(found))
	case len(found) == 0 && s.IsPartial():
		return topology.End{}, fmt.Errorf("%q is not in the part of the subnet that answered", name)
	case len(found) == 0:
		return topology.End{}, Usagef("%q is no LID, GUID or description in this subnet%s",
			name, report.Known("; it is a part of %s", list(s.Find(name))))
	case s.Node(found[0].Node).Kind == topology.Switch:
		return topology.End{Node: found[0].Node}, nil
	}
	return found[0], nil
}

// gentleInterval is the least time from the end of a reading of some ports to the start of the next.
func gentleInterval(ports int) time.Duration {
	return time.Duration((ports+FewPorts-1)/FewPorts) * time.Second
}

// Watch ranks the ports at each interval, for a duration or else until ctx ends.
func (c Subnet) Watch(ctx context.Context, interval, duration time.Duration, top int) error {
	return c.live(ctx, func(fabric topology.Fabric, s *topology.Subnet) error {
		watch := subnetview.NewWatch(s)
		least := gentleInterval(len(watch.Ports))
		if interval != 0 && interval < least {
			report.Warn("to spare the switches, %s are read every %s", units.Several(len(watch.Ports), "port"), least)
		}
		if s.IsPartial() {
			report.Warn("the map is partial, so some ports are not watched; `bandscope subnet` says where")
		}
		err := c.rank(ctx, fabric, watch, max(interval, least), duration, top)
		if ctx.Err() != nil {
			err = nil
		}
		return (&Outcome{Err: err, Incomplete: s.IsPartial()}).Exit()
	})
}

func (c Subnet) rank(
	ctx context.Context, fabric topology.Fabric, watch *subnetview.Watch, interval, duration time.Duration, top int,
) error {
	draw, began := drawOver(), time.Now()
	for round := 0; ; round++ {
		asked := time.Now()
		readings, err := fabric.Counters(ctx, watch.Subnet, watch.Ports)
		if err != nil {
			return err
		}
		took, ranking := time.Since(asked), watch.Take(readings, top)
		switch {
		case round == 0 && len(readings) == 0:
			return errors.New("no port answered for its counters")
		case round == 0:
		case c.JSON:
			err = report.JSON(os.Stdout, ranking)
		default:
			err = draw(watch.Lines(ranking))
		}
		if err != nil || round > 0 && duration > 0 && time.Since(began) >= duration {
			return err
		}
		// Switches that are slow to answer are left alone for longer.
		if err := pause(ctx, max(interval, 2*took)); err != nil {
			return err
		}
	}
}
