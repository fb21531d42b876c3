package run

import (
	"context"
	"errors"
	"iter"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/agent"
	"github.com/bandscope/bandscope/internal/engine/host/subnet"

	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/host"
	"github.com/bandscope/bandscope/internal/topology"
)

// Watcher reads one host's port counters, and makes no RDMA traffic.
type Watcher struct {
	read     func(context.Context, []string) ([]endpoint.Activity, error)
	close    func()
	counters []string
}

// WatchPeer watches the peer, which without Peer is the local host. counters are followed besides
// those of errors, retries and congestion, on the ports that have them.
func (p Pair) WatchPeer(ctx context.Context, counters ...string) (*Watcher, error) {
	if p.peer() == "" {
		return &Watcher{host.NewWatcher(p.sysfs()).Watch, func() {}, counters}, nil
	}
	peer, err := p.reach(ctx, p.peer(), "")
	if err != nil {
		return nil, err
	}
	return &Watcher{peer.Watch, func() { peer.Close("") }, counters}, nil
}

// Read returns every port's rates since the last call. The first call has none.
func (w *Watcher) Read(ctx context.Context) ([]endpoint.Activity, error) {
	return w.read(ctx, w.counters)
}

// Close ends the watch.
func (w *Watcher) Close() { w.close() }

// AskPath asks the subnet administrator for the path from a port of the local host to a LID.
func (p Pair) AskPath(ctx context.Context, device string, port, lid int) (subnet.Path, error) {
	if p.From == "" {
		return subnet.AskPath(device, port, lid)
	}
	return ask(ctx, p, p.From, func(c *agent.Client) (subnet.Path, error) { return c.AskPath(ctx, device, port, lid) })
}

// Subnet reads the InfiniBand subnet through a port of the local host, or of the peer. An empty device takes the
// first InfiniBand port with a link. It sends nothing to the subnet until it is asked to.
func (p Pair) Subnet(ctx context.Context, onPeer bool, device string, port int) (topology.Fabric, error) {
	host := p.hostOf(onPeer)
	switch {
	case host == "" && p.Sysfs != nil:
		return nil, errors.New("a captured tree has no subnet to ask; use a saved dump")
	case host == "":
		return subnet.Open(ctx, subnet.Ask, func() {}, device, port)
	}
	client, err := p.reach(ctx, host, "")
	if err != nil {
		return nil, err
	}
	return subnet.Open(ctx, client.AskSubnet, func() { client.Close("") }, device, port)
}

func (p Pair) hostOf(onPeer bool) string {
	if onPeer {
		return p.peer()
	}
	return p.From
}

// Providers lists what libfabric offers on the local host, or on the peer. The first call takes a moment.
func (p Pair) Providers(ctx context.Context, onPeer bool) ([]model.Provider, error) {
	host := p.hostOf(onPeer)
	if host == "" {
		return agent.Providers(ctx)
	}
	return ask(ctx, p, host, func(c *agent.Client) ([]model.Provider, error) { return c.Providers(ctx) })
}

// ask puts one question to the agent on a host.
func ask[T any](ctx context.Context, p Pair, host string, question func(*agent.Client) (T, error)) (T, error) {
	client, err := p.reach(ctx, host, "")
	if err != nil {
		return *new(T), err
	}
	defer client.Close("")
	return question(client)
}

// Neighbours yields the far ends of some Ethernet interfaces of the local host or the peer. With listen it yields them
// again as frames are overheard, until ctx ends. An agent that is too old, or is lost, ends it.
func (p Pair) Neighbours(ctx context.Context, onPeer bool, netdevs []string, listen bool) iter.Seq[host.Neighbourhood] {
	return func(yield func(host.Neighbourhood) bool) {
		ctx, stopListening := context.WithCancel(ctx)
		defer stopListening()
		read := host.NewNeighbourReader(p.sysfs()).Read
		if name := p.hostOf(onPeer); name != "" {
			client, err := p.reach(ctx, name, "")
			if err != nil {
				return
			}
			defer client.Close("")
			read = client.Neighbours
		}
		for {
			found, err := read(ctx, netdevs, listen)
			if err != nil || !yield(found) || !listen || !found.Listening {
				return
			}
		}
	}
}
