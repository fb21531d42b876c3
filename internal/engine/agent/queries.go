package agent

import (
	"cmp"
	"context"
	"errors"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/host"
	"github.com/bandscope/bandscope/internal/engine/host/subnet"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/sysfs"
)

// The calls that ask about a host, and need no run.
const (
	callWatch      = "watch"
	callProviders  = "providers"
	callPath       = "path"
	callSubnet     = "subnet"
	callNeighbours = "neighbours"
)

// Query is the part of a frame that asks about a host, or answers.
type Query struct {
	Devices  []string `json:"devices,omitzero"`
	Counters []string `json:"counters,omitzero"`
	// Port and LID are the ends of the Path that is asked for, on the one device.
	Port int `json:"port,omitzero"`
	LID  int `json:"lid,omitzero"`
	// Subnet goes both ways.
	Subnet *SubnetStep `json:"subnet,omitzero"`
	// Netdevs are those whose Neighbourhood is asked for, and Listen lets the agent listen for it.
	Netdevs []string `json:"netdevs,omitzero"`
	Listen  bool     `json:"listen,omitzero"`

	Host          *model.Host         `json:"host,omitzero"`
	Providers     []model.Provider    `json:"providers,omitzero"`
	Ports         []endpoint.Activity `json:"ports,omitzero"`
	Path          *subnet.Path        `json:"path,omitzero"`
	Neighbourhood *host.Neighbourhood `json:"neighbourhood,omitzero"`
}

// queries answer each call about the host. They may come at any point of a run.
var queries = map[string]func(r *hostedRun, asked Query, reply *frame) error{
	callDescribe: func(r *hostedRun, asked Query, reply *frame) error {
		described, err := r.end.Describe(r.calls, asked.Devices)
		reply.Host, reply.Own = &described, cmp.Or(r.own, loginAddress())
		return err
	},
	callWatch: func(r *hostedRun, asked Query, reply *frame) (err error) {
		reply.Ports, err = r.watcher.Watch(r.calls, asked.Counters)
		return err
	},
	callPath: func(_ *hostedRun, asked Query, reply *frame) error {
		path, err := subnet.AskPath(cmp.Or(asked.Devices...), asked.Port, asked.LID)
		reply.Path = &path
		return err
	},
	callNeighbours: (*hostedRun).tellNeighbours,
	callSubnet:     (*hostedRun).answerSubnet,
	callProviders: func(r *hostedRun, _ Query, reply *frame) (err error) {
		reply.Providers, err = r.agent.providers(r.calls)
		return err
	},
}

// Providers lists what the host's libfabric offers.
func (c *Client) Providers(ctx context.Context) ([]model.Provider, error) {
	reply, err := c.call(ctx, &frame{Call: callProviders})
	return reply.Providers, err
}

// AskPath asks the subnet administrator from the agent's host.
func (c *Client) AskPath(ctx context.Context, device string, port, lid int) (subnet.Path, error) {
	reply, err := c.call(ctx, &frame{Call: callPath, Query: Query{Devices: []string{device}, Port: port, LID: lid}})
	return spec.Value(reply.Path), err
}

// Watch reads the counters of every port, and those named besides.
func (c *Client) Watch(ctx context.Context, names []string) ([]endpoint.Activity, error) {
	reply, err := c.call(ctx, &frame{Call: callWatch, Query: Query{Counters: names}})
	return reply.Ports, err
}

func (r *hostedRun) tellNeighbours(asked Query, reply *frame) error {
	if !r.agent.trusts {
		return errors.New("an agent with --no-auth does not name its switches to strangers; start it with a token")
	}
	if r.neighbours == nil {
		r.neighbours = host.NewNeighbourReader(sysfs.Live())
	}
	found, err := r.neighbours.Read(r.calls, asked.Netdevs, asked.Listen)
	reply.Neighbourhood = &found
	return err
}

// Neighbours is host.NeighbourReader's Read at the agent, which listens until the client is closed.
func (c *Client) Neighbours(ctx context.Context, netdevs []string, listen bool) (host.Neighbourhood, error) {
	reply, err := c.call(ctx, &frame{Call: callNeighbours, Query: Query{Netdevs: netdevs, Listen: listen}})
	return spec.Value(reply.Neighbourhood), err
}
