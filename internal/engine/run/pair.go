package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/bandscope/bandscope/internal/engine/peer/external"
	"github.com/bandscope/bandscope/internal/engine/peer/perftest"
	"github.com/bandscope/bandscope/internal/engine/peer/qperf"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/agent"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/host"
	"github.com/bandscope/bandscope/internal/engine/peer/local"
	"github.com/bandscope/bandscope/internal/sysfs"
)

// Pair says where the two ends of a test are. Its zero value puts both on this machine.
type Pair struct {
	// Peer is an agent's name[:port], a host to start one on (ssh://[user@]name[:port] or
	// slurm://node), or another tool's server (perftest:// or qperf://). Empty means From.
	Peer string
	// From is the local end's host, in any of the forms for an agent. Empty means this machine.
	From string
	// Launcher is a shell command that runs the command after it on {host}. With it, a plain name
	// is a host to start an agent on.
	Launcher string
	// Token admits this end to the agent. Empty means BANDSCOPE_TOKEN, or else the token file.
	Token string
	// Group lets the runs that have it use an agent at the same time. They describe each host once,
	// and with Connections fail on a host whose agent they have lost.
	Group string
	// KeepPorts makes a run fail on the ports that were chosen for it, where it would try others. It is for
	// runs that are compared with each other, as a Group's are.
	KeepPorts bool
	// Connections, if set, are kept from run to run.
	Connections *agent.Pool
	// Sysfs stands in for /sys on this host.
	Sysfs fs.FS

	// tool takes the place of Peer.
	tool external.Peer
}

// tools make the endpoint of each tool's server, from its name[:port].
var tools = map[string]func(address string) (external.Peer, error){
	external.Perftest: perftest.At,
	external.Qperf:    qperf.At,
}

// Validate says why Peer or From cannot name a host.
func (p Pair) Validate() error {
	tool, address, isTool := external.Split(p.Peer)
	switch {
	case p.From != "" && isTool:
		return fmt.Errorf("a %s server can be tested only from this machine", tool)
	case p.From != "" && p.Sysfs != nil:
		return errors.New("a captured tree stands in for this machine, which takes no part in a test from another host")
	case isTool:
		_, err := tools[tool](address)
		return err
	}
	for _, host := range []string{p.Peer, p.From} {
		if _, err := agent.Locate(host, p.Token, p.Launcher); host != "" && err != nil {
			return err
		}
	}
	return nil
}

func (p Pair) peer() string { return cmp.Or(p.Peer, p.From) }

// reach returns an end on a host, for the run with the given id.
func (p Pair) reach(ctx context.Context, host, id string) (*agent.Client, error) {
	if tool, _, found := external.Split(host); found {
		return nil, fmt.Errorf("%s tells nothing of its host; run `bandscope serve` there", tool)
	}
	return p.Connections.Client(ctx, agent.Way{Host: host, Token: p.Token, Launcher: p.Launcher}, id, p.Group)
}

// LocalHost describes this machine, the tree in Sysfs, or From.
func (p Pair) LocalHost() (model.Host, error) { return p.describe(context.Background(), p.From) }

// PeerHost describes the peer, which without Peer is the local host.
func (p Pair) PeerHost(ctx context.Context) (model.Host, error) {
	if tool, address, found := external.Split(p.Peer); found {
		return model.Host{Name: address, Stock: tool}, nil
	}
	return p.describe(ctx, p.peer())
}

func (p Pair) describe(ctx context.Context, name string) (model.Host, error) {
	switch {
	case name == "" && p.Sysfs != nil:
		return host.DescribeCapture(p.Sysfs)
	case name == "":
		return local.Describe(sysfs.Live(), nil), nil
	}
	return ask(ctx, p, name, func(c *agent.Client) (model.Host, error) { return c.Describe(ctx, nil) })
}

func (p Pair) sysfs() fs.FS { return cmp.Or(p.Sysfs, sysfs.Live()) }

// ends returns the initiator and the target of a run, and their route if the connection tells it.
func (p Pair) ends(ctx context.Context, s model.Spec, id string) (ends [2]endpoint.Endpoint, route endpoint.Route, err error) {
	if tool, address, found := external.Split(p.Peer); found {
		if p.From != "" {
			return ends, route, p.Validate()
		}
		if p.tool, err = tools[tool](address); err != nil {
			return ends, route, err
		}
	}
	if p.tool != nil {
		return [2]endpoint.Endpoint{local.New(p.sysfs()), p.tool}, route, nil
	}
	route = endpoint.Loopback()
	for side, host := range [2]string{p.From, p.peer()} {
		var client *agent.Client
		if host == "" {
			ends[side], err = agent.OwnEnd(s, p.sysfs())
		} else if client, err = p.reach(ctx, host, id); err == nil {
			ends[side], route = client, client.Route()
		}
		if err != nil && side == endpoint.Target {
			ends[endpoint.Initiator].Close("")
		}
		if err != nil {
			return ends, route, err
		}
	}
	if p.From != "" {
		route = endpoint.Route{Unverified: route.Unverified}
	}
	return ends, route, nil
}
