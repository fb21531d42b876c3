package engine

import (
	"cmp"
	"fmt"

	"github.com/bandscope/bandscope/engine/internal/endpoint"
	"github.com/bandscope/bandscope/engine/internal/spec"
	"github.com/bandscope/bandscope/ibdev"
)

// Resolve returns the values that a run of s would use on two hosts, or why it cannot run there.
func Resolve(s Spec, local, peer Host) (Setup, error) {
	return resolve(s, local, peer, endpoint.Route{})
}

func resolve(given Spec, local, peer Host, route endpoint.Route) (Setup, error) {
	if err := given.Validate(); err != nil {
		return Setup{Spec: given}, err
	}
	setup := Setup{Spec: spec.WithDefaults(given), Local: End{Host: local.Name}, Peer: End{Host: peer.Name}}
	if route.Unverified {
		setup.Notes = append(setup.Notes, "The agent admits anyone, so its identity was not checked.")
	}
	if spec.OnSockets(setup.Spec) {
		setup.Loopback = local.Boot == peer.Boot && (!route.Peer.IsValid() || route.Peer.IsLoopback() || route.Local == route.Peer)
		return setup, nil
	}
	chosen, err := choosePath(setup.Spec, local, peer, route)
	if err != nil {
		return setup, err
	}
	setup.takePath(chosen)
	setup.takeLimits(chosen)
	setup.takeOrdering(chosen)
	for _, end := range []site{chosen.local, chosen.peer} {
		if err := end.allows(setup.Spec); err != nil {
			return setup, err
		}
	}
	if !setup.Loopback {
		setup.Ceiling = ceiling(setup.Spec, chosen)
	}
	return setup, nil
}

func (setup *Setup) takePath(p path) {
	s := &setup.Spec
	s.Device, s.Port = p.local.device.Name, p.local.port.Number
	s.PeerDevice, s.PeerPort = p.peer.device.Name, p.peer.port.Number
	setup.Local, setup.Peer, setup.Loopback = p.local.describe(), p.peer.describe(), p.local.is(p.peer)
	// InfiniBand routes by LID unless a GID is asked for.
	if p.local.port.LinkLayer == ibdev.Ethernet || s.GIDIndex != nil || s.PeerGIDIndex != nil {
		s.GIDIndex, s.PeerGIDIndex = &p.gids.Local.Index, &p.gids.Peer.Index
		setup.Local.GID, setup.Peer.GID = p.gids.Local.Address.String(), p.gids.Peer.Address.String()
	}
}

func (s site) describe() End {
	return End{Host: s.host.Name, Device: s.device.Name, Port: s.port.Number, RateGbps: s.port.RateGbps}
}

func (setup *Setup) takeLimits(p path) {
	s := &setup.Spec
	if s.MTU == 0 && p.local.port.MTU != p.peer.port.MTU {
		setup.Notes = append(setup.Notes, fmt.Sprintf("The MTU is %d at %s and %d at %s; the smaller is used.",
			p.local.port.MTU, p.local, p.peer.port.MTU, p.peer))
	}
	s.MTU = cmp.Or(s.MTU, min(p.local.port.MTU, p.peer.port.MTU))
	s.Outstanding = cmp.Or(s.Outstanding, min(p.local.reads(), p.peer.reads()))
	s.Inline = cmp.Or(s.Inline, new(spec.DefaultInline(*s)))
	*s = s.Applicable()
}

// reads is a queue pair's read depth. Both ends use one number, which verbs holds in a byte.
func (s site) reads() int { return min(s.device.Limits.ReadsOut, s.device.Limits.ReadsIn, 255) }

func (setup *Setup) takeOrdering(p path) {
	s := &setup.Spec
	given := s.RelaxedOrdering
	s.RelaxedOrdering = cmp.Or(given, new(true))
	if *s = s.Applicable(); !spec.Value(s.RelaxedOrdering) {
		return
	}
	for _, end := range []site{p.local, p.peer} {
		hazard := end.device.Card.RelaxedOrderingHazard()
		if hazard == "" {
			continue
		}
		advice := "Turn it off and compare."
		if given == nil {
			s.RelaxedOrdering, advice = new(false), "It is off for this run."
		}
		setup.Notes = append(setup.Notes, fmt.Sprintf("%s: %s. %s", hostName(end.host), hazard, advice))
		if setup.Loopback {
			return
		}
	}
}

func unsupported(format string, arguments ...any) error {
	return &endpoint.Failure{Kind: endpoint.Unsupported, Message: fmt.Sprintf(format, arguments...)}
}

// allows holds a resolved Spec to the limits of one end.
func (s site) allows(test Spec) error {
	limits := s.device.Limits
	if spec.Verb(test) == spec.Atomic && !limits.Atomics || spec.Fetches(test) && s.reads() == 0 {
		return unsupported("%s has no %s operation; try write_bw or send_bw", s, spec.Verb(test))
	}
	if test.Size > limits.MessageSize {
		return unsupported("--size %s is past the limit of %s at %s; give that or less",
			spec.FormatSize(test.Size), spec.FormatSize(limits.MessageSize), s)
	}
	for _, bound := range []struct {
		what         string
		asked, limit int
	}{
		{"--mtu", test.MTU, s.port.MTU},
		{"--qps", test.QPs, limits.QPs},
		{"--tx-depth", test.TxDepth, limits.QueueDepth},
		{"--rx-depth", test.RxDepth, limits.QueueDepth},
		{"--outstanding", test.Outstanding, s.reads()},
		{"--qps times --tx-depth, the completion queue's size", test.QPs * test.TxDepth, limits.Completions},
		{"--qps times --rx-depth, the completion queue's size", spec.Connections(test) * test.RxDepth, limits.Completions},
	} {
		if bound.asked > bound.limit {
			return unsupported("%s: %d is past the limit of %d at %s; give that or less", bound.what, bound.asked, bound.limit, s)
		}
	}
	return nil
}
