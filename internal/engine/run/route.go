package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/transport"
	"github.com/bandscope/bandscope/internal/engine/wait"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/topology"
)

// A switch's processor answers each reading, so a route is read seldom, and a run waits little for it.
const routeInterval, routeTimeout = 1100 * time.Millisecond, 10 * time.Second

// A tracer follows the ports on a run's route, on a goroutine of its own. A nil tracer does nothing.
type tracer struct {
	fabric topology.Fabric
	subnet *topology.Subnet
	// exits has the port by which each hop leaves, out and back.
	exits [2][]topology.End

	// latest has the last interval's traffic, and whole that since the start.
	latest, whole atomic.Pointer[model.Route]
	stop          func()
	ended         chan struct{}
}

// traceRoute asks through this end's port, or else the peer's. A failure is noted, and the test goes on.
func (a *attempt) traceRoute(ctx context.Context) *tracer {
	if !a.Spec.Route {
		return nil
	}
	var failure error
	for side, port := range a.Ports[:2] {
		t, err := a.traceFrom(ctx, side == 1, port, a.Ports[1-side].Info.LID)
		if err == nil {
			a.TakeRoute(t.describe(nil, nil, nil))
			return t
		}
		failure = cmp.Or(failure, err)
	}
	a.AddNote("The route is not known: " + failure.Error() + ".")
	return nil
}

func (a *attempt) traceFrom(ctx context.Context, onPeer bool, port *transport.Port, lid int) (*tracer, error) {
	fabric, err := a.pair.Subnet(ctx, onPeer, port.Device.Name, port.Info.Number)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, routeTimeout)
	defer cancel()
	t, err := newTracer(ctx, fabric, lid)
	if err != nil {
		fabric.Close()
	} else if onPeer {
		slices.Reverse(t.exits[:])
	}
	return t, err
}

func newTracer(ctx context.Context, fabric topology.Fabric, lid int) (*tracer, error) {
	subnet, tables, err := fabric.Along(ctx, lid)
	if err != nil {
		return nil, err
	}
	far, found := adapterWith(subnet, lid)
	if !found {
		return nil, fmt.Errorf("the tables do not lead to LID %d", lid)
	}
	out, outErr := subnet.Trace(subnet.Root, far, tables.Exit)
	back, backErr := subnet.Trace(far, subnet.Root, tables.Exit)
	return &tracer{fabric: fabric, subnet: subnet, exits: [2][]topology.End{out.Exits(), back.Exits()}}, errors.Join(outErr, backErr)
}

func adapterWith(subnet *topology.Subnet, lid int) (topology.End, bool) {
	for _, node := range subnet.Nodes {
		at := slices.IndexFunc(node.Ports, func(port topology.Port) bool { return port.LID == lid })
		if at >= 0 && node.Kind != topology.Switch {
			return topology.End{Node: node.GUID, Port: node.Ports[at].Number}, true
		}
	}
	return topology.End{}, false
}

type readings = map[topology.End]topology.Counters

// describe gives the rates from one reading to another, and the errors since the first.
func (t *tracer) describe(first, before, now readings) *model.Route {
	since := func(earlier readings, end topology.End) (traffic topology.Traffic) {
		from, had := earlier[end]
		if to, has := now[end]; had && has {
			traffic = to.Since(from)
		}
		return traffic
	}
	route := &model.Route{Adaptive: t.subnet.Adaptive}
	for way, hops := range []*[]model.Hop{&route.Out, &route.Back} {
		for _, exit := range t.exits[way] {
			port, traffic := t.subnet.Port(exit), since(before, exit)
			*hops = append(*hops, model.Hop{
				From: t.subnet.Name(exit), To: t.subnet.Name(port.Peer), Link: port.String(), RateGbps: port.Gbps(),
				SentBits: traffic.SentBits, Waits: traffic.Waits,
				Errors: errorsOf(since(first, exit).Errors, since(first, port.Peer).Errors),
			})
		}
	}
	return route
}

// errorsOf picks those that befell traffic in one direction of a cable.
func errorsOf(sender, receiver map[string]uint64) (counts map[string]uint64) {
	for side, counted := range []map[string]uint64{sender, receiver} {
		for name, count := range counted {
			if strings.Contains(name, "xmit") == (side == 0) {
				if counts == nil {
					counts = map[string]uint64{}
				}
				counts[name] = count
			}
		}
	}
	return counts
}

func (t *tracer) start(ctx context.Context) {
	if t == nil {
		return
	}
	ctx, t.stop = context.WithCancel(ctx)
	t.ended = make(chan struct{})
	go func() {
		defer close(t.ended)
		t.follow(ctx)
	}()
}

func (t *tracer) follow(ctx context.Context) {
	var ports []topology.End
	for _, exit := range slices.Concat(t.exits[:]...) {
		ports = append(ports, exit, t.subnet.Port(exit).Peer)
	}
	ports = lists.DistinctBy(ports, func(end topology.End) topology.End { return end })
	var first, before readings
	for {
		// A failed reading leaves the hops without figures.
		now, _ := t.fabric.Counters(ctx, t.subnet, ports)
		if ctx.Err() != nil {
			return
		}
		if first == nil {
			first = now
		} else if t.latest.Store(t.describe(first, before, now)); now != nil {
			t.whole.Store(t.describe(first, first, now))
		}
		before = now
		if wait.AtMost(routeInterval, ctx.Done()) {
			return
		}
	}
}

// recent is nil until there have been two readings.
func (t *tracer) recent() *model.Route {
	if t == nil {
		return nil
	}
	return t.latest.Load()
}

// finish returns the route with the traffic of the whole run, or nil.
func (t *tracer) finish() *model.Route {
	if t == nil {
		return nil
	}
	if t.stop != nil {
		t.stop()
		<-t.ended
	}
	t.fabric.Close()
	return t.whole.Load()
}
