package engine

import (
	"context"
	"io/fs"
	"strings"

	"github.com/bandscope/bandscope/engine/internal/endpoint"
	"github.com/bandscope/bandscope/engine/internal/qperf"
	"github.com/bandscope/bandscope/engine/internal/spec"
)

// A stockTool is another benchmark whose server can be the peer, as NAME://HOST.
type stockTool struct {
	name, port string
	// perform runs the test in r against the server at name[:port].
	perform func(ctx context.Context, r *Run, sys fs.FS, address string) error
}

func stockTools() []stockTool {
	return []stockTool{
		{"perftest", PerftestPort, performPerftest},
		{"qperf", qperf.Port, performQperf},
	}
}

func (p Pair) stock() (tool stockTool, address string, found bool) {
	scheme, address, found := strings.Cut(strings.TrimSpace(p.Peer), "://")
	for _, tool := range stockTools() {
		if found && strings.EqualFold(scheme, tool.name) {
			return tool, address, true
		}
	}
	return tool, "", false
}

// resolveAlone resolves a test whose peer tells nothing of itself, as if this host talked to itself.
func resolveAlone(given Spec, host Host, peer string, route endpoint.Route) (*resolution, error) {
	mirrored := spec.WithStockPeer(given, true)
	mirrored.PeerDevice, mirrored.PeerPort, mirrored.PeerGIDIndex = given.Device, given.Port, given.GIDIndex
	mirrored.PeerSecondDevice, mirrored.PeerSecondPort = given.SecondDevice, given.SecondPort
	if err := mirrored.Validate(); err != nil {
		return &resolution{Setup: Setup{Spec: given, Local: End{Host: host.Name}, Peer: End{Host: peer}}}, err
	}
	r, err := resolve(mirrored, host, host, endpoint.Route{Local: route.Local, Peer: route.Local})
	r.Spec.PeerDevice, r.Spec.PeerPort, r.Spec.PeerGIDIndex = given.PeerDevice, given.PeerPort, given.PeerGIDIndex
	r.Spec.PeerSecondDevice, r.Spec.PeerSecondPort = given.PeerSecondDevice, given.PeerSecondPort
	r.Peer, r.SecondPeer, r.GIDReason = End{Host: peer}, End{}, ""
	r.Loopback = route.Peer.IsValid() && (route.Peer.IsLoopback() || route.Peer == route.Local)
	return r, err
}
