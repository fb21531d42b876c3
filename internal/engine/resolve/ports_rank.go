package resolve

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/ibdev"
	"github.com/bandscope/bandscope/internal/engine/transport"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/portpair"
)

// bestOf takes the fastest of the paths that are joined. A named port's counterpart is its own rail,
// even if that has fallen to a lower rate, and another tool's server takes no account of rates either.
func (c chooser) bestOf(s *model.Spec, paths []Path) Path {
	byRate := !namesPorts(s) && !c.peer.External
	rank := func(p Path) []float64 {
		joined := weight(p.doubt() == "")
		return []float64{joined, joined * weight(byRate) * p.rate(s), float64(p.GIDs.Score), weight(p.Local.IsNamedAs(p.Peer)), weight(byRate) * p.rate(s)}
	}
	return slices.MaxFunc(paths, func(a, b Path) int { return slices.Compare(rank(a), rank(b)) })
}

func weight(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func (p Path) rate(s *model.Spec) float64 {
	return min(usableRate(*s, p.Local.Info), usableRate(*s, p.Peer.Info))
}

// doubt says why a path's ports may not reach each other, or returns "" if they are joined.
func (p Path) doubt() string {
	_, _, shared := portpair.SharedPartition(p.Local.Info, p.Peer.Info)
	switch {
	case p.knowsPartitions() && !shared:
		return fmt.Sprintf("it shares no partition that has a full member with %s", p.Peer)
	case p.GIDs.Joined || p.Local.IsEFA() && p.Peer.IsEFA():
		return ""
	case p.Local.Info.LinkLayer == ibdev.InfiniBand:
		return fmt.Sprintf("%s has another subnet manager", p.Peer)
	}
	return fmt.Sprintf("it shares no subnet with %s, and they have no route to each other but the default one", p.Peer)
}

func (p Path) knowsPartitions() bool {
	return p.Local.Info.LinkLayer == ibdev.InfiniBand && p.Local.Info.PKeys != nil && p.Peer.Info.PKeys != nil
}

// passedOver tells of the fastest port at either end that is faster than the one which was chosen there.
func (c chooser) passedOver(s *model.Spec, chosen Path) string {
	var fastest *transport.Port
	var other model.Host
	for side, taken := range []*transport.Port{chosen.Local, chosen.Peer} {
		for _, at := range linkedPorts(taken.Host) {
			rate := usableRate(*s, at.Info)
			tried := slices.ContainsFunc(c.Failed, func(p Path) bool { return at.Is(p.Local) || at.Is(p.Peer) })
			if !tried && rate > usableRate(*s, taken.Info) && (fastest == nil || outranks(s, at, fastest)) {
				fastest, other = at, c.Hosts[1-side]
			}
		}
	}
	if fastest == nil {
		return ""
	}
	return fmt.Sprintf("%s is faster (%g Gb/s) and was passed over: %s.", fastest, fastest.Info.RateGbps, c.whyNot(s, fastest, other))
}

// outranks puts the ports that might have been used first.
func outranks(s *model.Spec, a, b *transport.Port) bool {
	return cmp.Or(cmp.Compare(weight(a.Info.Role == ""), weight(b.Info.Role == "")), cmp.Compare(usableRate(*s, a.Info), usableRate(*s, b.Info))) > 0
}

// linkedPorts leaves out the ports without a link, whose rates mean nothing.
func linkedPorts(host model.Host) []*transport.Port {
	return lists.Filter(ownPorts(host), func(port *transport.Port) bool { return hasLink(port) && port.Info.State != "" })
}

func (c chooser) whyNot(s *model.Spec, at *transport.Port, other model.Host) string {
	if at.Info.Role != "" {
		return at.RoleWords()
	}
	if problem := at.Problem(); problem != nil {
		return problem.Error()
	}
	theirs, _ := usablePorts(other, "", 0) // One of them was chosen.
	theirs = slices.DeleteFunc(theirs, func(to *transport.Port) bool { return to.Fabric() != at.Fabric() })
	if len(theirs) == 0 {
		return fmt.Sprintf("%s has no active %s port", transport.HostName(other), at.Fabric())
	}
	paths, err := chooser{}.pairs(&model.Spec{IPv6: s.IPv6}, []*transport.Port{at}, theirs)
	if len(paths) == 0 {
		return err.Error()
	}
	best := slices.MaxFunc(paths, func(a, b Path) int { return cmp.Compare(a.rate(s), b.rate(s)) })
	return cmp.Or(best.doubt(), fmt.Sprintf("%s has only %g Gb/s", best.Peer, best.Peer.Info.RateGbps))
}
