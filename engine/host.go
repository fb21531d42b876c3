package engine

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/bandscope/bandscope/engine/internal/endpoint"
	"github.com/bandscope/bandscope/engine/internal/facts"
	"github.com/bandscope/bandscope/engine/internal/local"
	"github.com/bandscope/bandscope/engine/internal/remote"
)

// Host is one machine's devices and the limits that bear on a test.
type Host = facts.Host

// Device is what sysfs and verbs together say of a device.
type Device = facts.Device

// Limits are the most that a device allows.
type Limits = facts.Limits

// Provider is what one libfabric provider offers on one kind of endpoint.
type Provider = facts.Provider

// Pair says where the two ends of a test are. Its zero value puts both on this machine.
type Pair struct {
	// Peer is an agent's name[:port], or another tool's server as in perftest://name[:port].
	Peer string
	// Token admits this end to the agent. Empty means BANDSCOPE_TOKEN, or else the token file.
	Token string
	// Sysfs stands in for /sys on this host.
	Sysfs fs.FS
}

// Validate says why Peer cannot name a host.
func (p Pair) Validate() error {
	if p.Peer == "" {
		return nil
	}
	if tool, address, found := p.stock(); found {
		_, err := remote.ParseAddress(address, tool.port)
		return err
	}
	_, err := remote.ParseHost(p.Peer)
	return err
}

// LocalHost describes this machine, or the tree in Sysfs.
func (p Pair) LocalHost() (Host, error) {
	if p.Sysfs != nil {
		return local.DescribeCapture(p.Sysfs)
	}
	return local.Describe(local.Sysfs(), nil), nil
}

// PeerHost describes the peer, which without Peer is this machine.
func (p Pair) PeerHost(ctx context.Context) (Host, error) {
	if p.Peer == "" {
		return p.LocalHost()
	}
	if tool, address, found := p.stock(); found {
		return Host{Name: address, Stock: tool.name}, nil
	}
	peer, err := remote.Dial(ctx, p.Peer, p.Token, "")
	if err != nil {
		return Host{}, err
	}
	defer peer.Close("")
	return peer.Describe(ctx, nil)
}

func (p Pair) sysfs() fs.FS {
	if p.Sysfs == nil {
		return local.Sysfs()
	}
	return p.Sysfs
}

// Providers lists what libfabric offers on this host, or on the peer. The first call takes a moment.
func (p Pair) Providers(ctx context.Context, onPeer bool) ([]Provider, error) {
	if !onPeer || p.Peer == "" {
		return remote.Providers(ctx)
	}
	if tool, _, found := p.stock(); found {
		return nil, fmt.Errorf("%s tells nothing of its host", tool.name)
	}
	peer, err := remote.Dial(ctx, p.Peer, p.Token, "")
	if err != nil {
		return nil, err
	}
	defer peer.Close("")
	return peer.Providers(ctx)
}

// ends returns the initiator and the target of a run.
func (p Pair) ends(ctx context.Context, s Spec, id string) (ends [2]endpoint.Endpoint, route endpoint.Route, err error) {
	if route = endpoint.Loopback(); p.Peer == "" {
		ends[target], err = remote.OwnEnd(ctx, s, p.sysfs(), route)
	} else {
		var peer *remote.Client
		if peer, err = remote.Dial(ctx, p.Peer, p.Token, id); err == nil {
			ends[target], route = peer, peer.Route()
		}
	}
	if err != nil {
		return ends, route, err
	}
	if ends[initiator], err = remote.OwnEnd(ctx, s, p.sysfs(), route); err != nil {
		ends[target].Close("")
	}
	return ends, route, err
}
