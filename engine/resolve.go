package engine

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/bandscope/bandscope/engine/internal/endpoint"
	"github.com/bandscope/bandscope/engine/internal/spec"
	"github.com/bandscope/bandscope/ibdev"
)

// Resolve returns the values that a run of s would use on two hosts, or why it cannot run there.
func Resolve(s Spec, local, peer Host) (Setup, error) {
	if err := s.Validate(); err != nil && peer.Stock == "" {
		return Setup{Spec: s, Local: End{Host: local.Name}, Peer: End{Host: peer.Name}}, err
	}
	r, err := resolve(s, local, peer, endpoint.Route{})
	return r.Setup, err
}

// A resolution is a Setup with the ports behind it.
type resolution struct {
	Setup
	given Spec
	paths []path
	rails [2][]endpoint.Rail
}

// resolve takes a valid Spec.
func resolve(given Spec, local, peer Host, route endpoint.Route) (resolution, error) {
	if peer.Stock != "" {
		return resolveAlone(given, local, peer.Name, route)
	}
	r := resolution{Setup: Setup{Spec: given, Local: End{Host: local.Name}, Peer: End{Host: peer.Name}}, given: given}
	if route.Unverified {
		r.Notes = append(r.Notes, "The agent admits anyone, so its identity was not checked.")
	}
	r.Spec = spec.WithDefaults(given)
	if !spec.OnVerbs(given) {
		r.Loopback = local.Boot == peer.Boot && (!route.Peer.IsValid() || route.Peer.IsLoopback() || route.Local == route.Peer)
		r.rails = [2][]endpoint.Rail{{{}}, {{}}}
		if spec.Provider(given) == "shm" && local.Boot != peer.Boot {
			return r, endpoint.Refusal("transport", "shm works within one host; leave HOST out, or use ofi:tcp")
		}
		return r, socketsAllow(r.Spec)
	}
	var err error
	if r.paths, err = choosePaths(given, local, peer, route); err != nil {
		return r, err
	}
	if err := r.takeTransport(); err != nil {
		return r, err
	}
	r.takeLimits()
	r.takePaths()
	r.takeOrdering()
	if err := r.check(); err != nil {
		return r, err
	}
	if !r.Loopback {
		r.takeCeiling()
	}
	return r, nil
}

func (r *resolution) sites() (sites []site) {
	for _, p := range r.paths {
		sites = append(sites, p.local, p.peer)
	}
	return sites
}

// takeTransport chooses srd on EFA, which has no rc, and holds the other options to it.
func (r *resolution) takeTransport() error {
	if r.given.Transport != "" || !r.paths[0].local.isEFA() {
		return nil
	}
	r.given.Transport = spec.SRD
	if err := r.given.Validate(); err != nil {
		return endpoint.Refusal("transport", "%s is EFA, and %v", r.paths[0].local, err)
	}
	return nil
}

// takeLimits fills in the defaults that depend on the devices, and then the others.
func (r *resolution) takeLimits() {
	s, sites := r.given, r.sites()
	narrowest := slices.MinFunc(sites, func(a, b site) int { return a.port.MTU - b.port.MTU })
	if widest := slices.MaxFunc(sites, func(a, b site) int { return a.port.MTU - b.port.MTU }); s.MTU == 0 && widest.port.MTU != narrowest.port.MTU {
		r.Notes = append(r.Notes, fmt.Sprintf("The MTU is %d at %s and %d at %s; the smaller is used.",
			widest.port.MTU, widest, narrowest.port.MTU, narrowest))
	}
	s.MTU = cmp.Or(s.MTU, narrowest.port.MTU)
	if slices.ContainsFunc(sites, site.isIWARP) {
		s.RDMACM, s.Credits = cmp.Or(s.RDMACM, new(true)), cmp.Or(s.Credits, new(!s.SRQ))
	}
	if s.Multicast && slices.ContainsFunc(sites, func(at site) bool {
		return at.port.LinkLayer == ibdev.InfiniBand && !at.address(ibdev.GID{}, false).IsValid()
	}) {
		s.RDMACM = cmp.Or(s.RDMACM, new(false))
	}
	if sites[0].isEFA() {
		s.CQMod = cmp.Or(s.CQMod, 1)
	}
	if s.Transport == spec.Raw && spec.IsLatency(s) {
		s.Size = cmp.Or(s.Size, spec.SmallestFrame(s, r.paths[0].gids.Local.Address))
	}
	if s.Transport == spec.SRD {
		s.Size = cmp.Or(s.Size, max(1, min(spec.WithDefaults(s).Size, sites[0].largest(s), sites[1].largest(s))))
	}
	if s.Transport == spec.SRD && spec.Verb(s) == spec.Write && slices.Contains(sites[0].device.Limits.SRDVerbs, spec.Write) {
		r.note("Writes on srd have been checked against no other program.")
	}
	s = spec.WithDefaults(s)
	s.Outstanding = cmp.Or(s.Outstanding, slices.MinFunc(sites, func(a, b site) int { return a.reads() - b.reads() }).reads())
	s.Inline = cmp.Or(s.Inline, new(spec.DefaultInline(s)))
	for _, end := range sites {
		if limits := end.device.Limits; r.given.RxDepth == 0 {
			s.RxDepth = min(s.RxDepth, limits.QueueDepth, max(1, limits.Completions/perThread(s)))
		}
	}
	r.Spec = s.Applicable()
}

func (r *resolution) takePaths() {
	s, first := &r.Spec, r.paths[0]
	r.Local, r.Peer = r.takePath(first)
	s.Device, s.Port, s.PeerDevice, s.PeerPort = r.Local.Device, r.Local.Port, r.Peer.Device, r.Peer.Port
	r.Loopback = first.local.is(first.peer)
	if len(r.paths) > 1 {
		r.SecondLocal, r.SecondPeer = r.takePath(r.paths[1])
		s.SecondDevice, s.SecondPort = r.SecondLocal.Device, r.SecondLocal.Port
		s.PeerSecondDevice, s.PeerSecondPort, s.DualPort = r.SecondPeer.Device, r.SecondPeer.Port, true
	}
	s.GIDIndex, s.PeerGIDIndex = r.rails[initiator][0].GIDIndex, r.rails[target][0].GIDIndex
	if s.GIDIndex != nil {
		r.GIDReason = first.gids.Reason
	}
	if first.gids.Local.Type == ibdev.TypeRoCEv2 && (s.ToS != nil || !spec.Value(s.RDMACM)) {
		r.DSCP = new(spec.Value(cmp.Or(s.TrafficClass, s.ToS)) >> 2)
	}
}

func (r *resolution) takePath(p path) (local, peer End) {
	var ends [2]End
	for side, at := range []site{p.local, p.peer} {
		gid := [2]ibdev.GID{p.gids.Local, p.gids.Peer}[side]
		rail := endpoint.Rail{Device: at.device.Name, Port: at.port.Number}
		ends[side] = End{Host: at.host.Name, Device: rail.Device, Port: rail.Port, RateGbps: at.port.RateGbps, Fabric: at.fabric()}
		if p.local.port.LinkLayer == ibdev.Ethernet || needsRouteHeader(r.given) || at.isEFA() {
			// iWARP has a slot, with no address in it.
			text, _ := gid.Address.MarshalText()
			rail.GIDIndex, ends[side].GID = &gid.Index, string(text)
		}
		if at.port.LinkLayer == ibdev.Ethernet {
			rail.Netdev = at.port.Netdev
			r.noteMissingAddress(at)
		}
		if spec.Value(r.Spec.RDMACM) {
			rail.Address = at.address(gid, r.Spec.IPv6)
		}
		r.rails[side] = append(r.rails[side], rail)
	}
	return ends[initiator], ends[target]
}

func (r *resolution) noteMissingAddress(at site) {
	if !at.isIWARP() && !slices.ContainsFunc(at.port.GIDs, func(gid ibdev.GID) bool { return !gid.Address.Unmap().IsLinkLocalUnicast() }) {
		r.note(fmt.Sprintf("%s on %s has no IP address, so the test can use only link-local GIDs; add one with "+
			"`ip address add ADDRESS/LENGTH dev %[1]s`.", cmp.Or(at.port.Netdev, at.device.Name), hostName(at.host)))
	}
}

// needsRouteHeader reports whether s asks for what InfiniBand leaves out when it routes by LID.
func needsRouteHeader(s Spec) bool {
	return s.GIDIndex != nil || s.PeerGIDIndex != nil || s.TrafficClass != nil || s.FlowLabels != "" || s.HopLimit != 0
}

// address is the port's IP address. On RoCE that is its GID, and elsewhere its interface's.
func (s site) address(gid ibdev.GID, wantIPv6 bool) (found netip.Addr) {
	if s.port.LinkLayer == ibdev.Ethernet && !s.isIWARP() {
		if found = gid.Address.Unmap(); found.IsLinkLocalUnicast() {
			return found.WithZone(gid.Netdev)
		}
		return found
	}
	for _, network := range s.host.Networks {
		address := network.Prefix.Addr()
		if network.Netdev == s.port.Netdev && !address.IsLinkLocalUnicast() && (!found.IsValid() || found.Is6() != wantIPv6 && address.Is6() == wantIPv6) {
			found = address
		}
	}
	return found
}

func (r *resolution) takeOrdering() {
	s := &r.Spec
	given := s.RelaxedOrdering
	s.RelaxedOrdering = cmp.Or(given, new(true))
	if *s = s.Applicable(); !spec.Value(s.RelaxedOrdering) {
		return
	}
	for _, end := range r.sites() {
		hazard := end.device.Card.RelaxedOrderingHazard()
		if hazard == "" {
			continue
		}
		advice := "Turn it off and compare."
		if given == nil {
			s.RelaxedOrdering, advice = new(false), "It is off for this run."
		}
		r.note(fmt.Sprintf("%s: %s. %s", hostName(end.host), hazard, advice))
	}
}

func (setup *Setup) note(sentence string) {
	if !slices.Contains(setup.Notes, sentence) {
		setup.Notes = append(setup.Notes, sentence)
	}
}

// check holds the resolved Spec to its own rules again, and to every device.
func (r *resolution) check() error {
	if managed := r.given; managed.RDMACM != r.Spec.RDMACM {
		managed.RDMACM, managed.Transport = r.Spec.RDMACM, r.Spec.Transport
		if err := managed.Validate(); err != nil {
			return err
		}
	}
	if err := r.Spec.Validate(); err != nil {
		return err
	}
	if r.Spec.ToS != nil && !spec.Value(r.Spec.RDMACM) && r.Spec.Transport != spec.Raw {
		return errors.New("--tos is for rdma_cm and sockets; add --rdma-cm, or give --traffic-class")
	}
	for i, end := range r.sites() {
		if err := end.allows(r.Spec); err != nil {
			return err
		}
		if spec.Value(r.Spec.RDMACM) && !r.rails[i%2][i/2].Address.IsValid() {
			return endpoint.Refusal("rdma-cm", "rdma_cm needs an IP address on %s; give one to its interface, which on InfiniBand is IPoIB's", end)
		}
	}
	return nil
}
