package subnet

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/topology"
	"github.com/bandscope/bandscope/internal/tui/workspace"
)

const (
	pollInterval = time.Second
	longestPause = 32 * time.Second
	// settleTime lets a held key pass over ports without a route being traced to each.
	settleTime = 150 * time.Millisecond
)

// live is what is read of a subnet after its discovery.
type live struct {
	ctx    context.Context
	cancel context.CancelFunc
	fabric topology.Fabric
	side   workspace.Side

	// polling means that a reading or its timer is under way, and tracing the same of a route.
	polling, tracing bool
	pause            time.Duration
	trouble          error
	// counters has each port's last reading, however old.
	counters map[topology.End]topology.Counters
	// traffic has the ports of the last poll, with rates for those that were in the one before it too.
	traffic map[topology.End]topology.Traffic
	// growth has the errors since a port was first read.
	growth map[topology.End]topology.Traffic
	trip   trip
}

// A trip is the route to a port and the one back.
type trip struct {
	to     topology.End
	routes [2]topology.Route
	errs   [2]error
}

func newLive(ctx context.Context, cancel context.CancelFunc, fabric topology.Fabric, side workspace.Side) *live {
	return &live{
		ctx: ctx, cancel: cancel, fabric: fabric, side: side, pause: pollInterval,
		counters: map[topology.End]topology.Counters{}, growth: map[topology.End]topology.Traffic{},
	}
}

func (l *live) close() {
	l.cancel()
	l.fabric.Close()
}

// resume reads what the screen shows, unless that is under way.
func (s *screen) resume() {
	if l := s.live; l != nil && !l.polling {
		l.polling = true
		// By then a frame has settled which ports are in view.
		s.w.AfterAnywhere(settleTime, func() { s.poll(l) })
	}
	s.traceSoon()
}

func (s *screen) poll(l *live) {
	if s.live != l || !s.showing() {
		l.polling, l.traffic = false, nil
		return
	}
	subnet, ports := s.tree.Subnet, s.portsInView()
	if len(ports) == 0 {
		l.traffic = nil
		s.w.AfterAnywhere(pollInterval, func() { s.poll(l) })
		return
	}
	s.w.GoAnywhere(func() func() {
		readings, err := l.fabric.Counters(l.ctx, subnet, ports)
		return func() {
			if l.take(readings, err) && s.live == l {
				s.examineAgain()
			}
			s.w.AfterAnywhere(l.pause, func() { s.poll(l) })
		}
	})
}

// portsInView are those with a link on the rows in sight, and on the routes in the panel.
func (s *screen) portsInView() []topology.End {
	ports := lists.Map(s.tree.inSight(), func(r row) topology.End { return r.end })
	if trip := s.live.trip; trip.to == s.tree.target() {
		ports = slices.Concat(ports, trip.routes[0].Exits(), trip.routes[1].Exits())
	}
	ports = lists.Filter(ports, func(end topology.End) bool {
		port := s.tree.Port(end)
		return port != nil && port.State != topology.Down
	})
	return lists.DistinctBy(ports, func(end topology.End) topology.End { return end })
}

// take reports whether any errors have grown.
func (l *live) take(readings map[topology.End]topology.Counters, err error) (grew bool) {
	before := l.traffic
	l.traffic, l.trouble = make(map[topology.End]topology.Traffic, len(readings)), err
	if l.pause = min(2*l.pause, longestPause); err == nil {
		l.pause = pollInterval
	}
	for end, reading := range readings {
		var since topology.Traffic
		if last, known := l.counters[end]; known {
			since = reading.Since(last)
		}
		if len(since.Errors) > 0 {
			// Another goroutine may be examining the last sums, so these are new ones.
			for name, count := range l.growth[end].Errors {
				since.Errors[name] += count
			}
			l.growth[end], grew = topology.Traffic{Errors: since.Errors}, true
		}
		if _, followsOn := before[end]; !followsOn {
			since = topology.Traffic{}
		}
		l.counters[end], l.traffic[end] = reading, since
	}
	return grew
}

// examineAgain is slow on a large subnet, and so leaves Update.
func (s *screen) examineAgain() {
	t, growth := s.tree, maps.Clone(s.live.growth)
	s.w.GoAnywhere(func() func() {
		found := t.examine(growth)
		return func() { t.faults = found }
	})
}

// traceSoon traces the routes to the selected node once the cursor has come to rest.
func (s *screen) traceSoon() {
	l := s.live
	if l == nil || l.tracing || !s.showing() {
		return
	}
	subnet, from, to := s.tree.Subnet, s.home(), s.tree.target()
	if to == l.trip.to || to == from || subnet.Node(to.Node) == nil || subnet.Node(from.Node) == nil {
		return
	}
	l.tracing = true
	arrive := func(traced trip) {
		l.trip, l.tracing = traced, false
		s.traceSoon()
	}
	s.w.AfterAnywhere(settleTime, func() {
		if s.live != l || !s.showing() || s.tree.target() != to {
			arrive(l.trip)
			return
		}
		s.w.GoAnywhere(func() func() {
			traced := trip{to: to}
			traced.routes[0], traced.errs[0] = topology.TraceLive(l.ctx, l.fabric, subnet, from, to)
			traced.routes[1], traced.errs[1] = topology.TraceLive(l.ctx, l.fabric, subnet, to, from)
			return func() { arrive(traced) }
		})
	})
}

// home is where routes begin: a port of this host, even if the peer made the discovery.
func (s *screen) home() topology.End {
	if s.live != nil && s.live.side == workspace.Peer {
		for _, device := range s.w.Hosts.States[workspace.Local].Devices {
			var guid topology.GUID
			if guid.UnmarshalText([]byte(device.NodeGUID)) != nil || s.tree.Node(guid) == nil {
				continue
			}
			for _, port := range s.tree.Node(guid).Ports {
				if port.LID != 0 {
					return topology.End{Node: guid, Port: port.Number}
				}
			}
		}
	}
	return s.tree.Root
}
