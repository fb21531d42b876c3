package resolve

import (
	"net/netip"
	"slices"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/ibdev"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/lists"
)

// RouteBetween picks the addresses of two hosts that have no connection of their own. reached is
// where the coordinator found each, if that is known.
func RouteBetween(hosts [2]model.Host, reached [2]netip.Addr) endpoint.Route {
	best := endpoint.Loopback()
	// Each merit weighs more than all that follow it.
	var bestMerits []float64
	if hosts[endpoint.Initiator].Boot != hosts[endpoint.Target].Boot {
		best = endpoint.Route{Local: reached[endpoint.Initiator], Peer: reached[endpoint.Target]}
	}
	theirs := ownNetworks(hosts[endpoint.Target], hosts[endpoint.Initiator])
	for _, from := range ownNetworks(hosts[endpoint.Initiator], hosts[endpoint.Target]) {
		for _, to := range theirs {
			a, b := from.Prefix.Addr(), to.Prefix.Addr()
			joined := from.Prefix.Contains(b) && to.Prefix.Contains(a)
			holds := []bool{joined, b == reached[endpoint.Target], a == reached[endpoint.Initiator], a.Is4()}
			merits := lists.Map(holds, weight)
			if a.Is4() == b.Is4() && slices.Compare(merits, bestMerits) > 0 {
				best, bestMerits = endpoint.Route{Local: a, Peer: b}, merits
			}
		}
	}
	return best
}

// ownNetworks leaves out an address that the other host has too, as with a bridge for containers.
func ownNetworks(host, other model.Host) []ibdev.Network {
	return lists.Filter(host.Networks, func(network ibdev.Network) bool {
		address := network.Prefix.Addr()
		return address.IsGlobalUnicast() && !slices.ContainsFunc(other.Networks, func(n ibdev.Network) bool { return n.Prefix.Addr() == address })
	})
}
