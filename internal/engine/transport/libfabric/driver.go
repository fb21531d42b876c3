// Package libfabric runs tests on libfabric endpoints. Set-up is Go, and the polling loops are C.
// A provider may hang or crash, so only a child agent opens a lane.
package libfabric

// #include "library.h"
import "C"

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/memory"
	"github.com/bandscope/bandscope/internal/engine/memory/gpu"
	"github.com/bandscope/bandscope/internal/engine/meter"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/engine/transport"
)

// Driver is the transport.Driver of libfabric's providers.
type Driver struct{}

// Traits implements transport.Driver.
func (Driver) Traits() transport.Traits { return transport.Traits{} }

// Footprint implements transport.Driver. It leaves out a provider's prefixes, which are not known yet.
func (Driver) Footprint(plan endpoint.Plan) (total transport.Footprint) {
	lanes := len(plan.Shares())
	for _, job := range plan.Jobs() {
		layout := layoutFor(plan.Spec, job, 0, 0)
		total.Buffers += lanes * (layout.localSize + plan.Spec.Size)
		total.Requests += lanes * (ringBytes(plan.Spec, job) + layout.controlSize)
	}
	return total
}

// Open implements transport.Driver. The other end will reach the lane at this end of the plan's route,
// if the provider has that address.
func (Driver) Open(
	_ context.Context, plan endpoint.Plan, _ endpoint.Share, allocator memory.Allocator,
) (transport.Lane, error) {
	if err := load(); err != nil {
		return nil, err
	}
	l := &Lane{}
	if plan.Listens() {
		l.address.Secret = rand.Text()
	}
	for _, job := range plan.Jobs() {
		if err := l.addEndpoint(plan, job, allocator); err != nil {
			l.Close()
			return nil, err
		}
	}
	return l, nil
}

// Lane has an endpoint for each of the plan's jobs, and the peer's are in the opposite order.
type Lane struct {
	endpoints []*fabricEndpoint
	address   endpoint.LaneAddress
}

func (l *Lane) addEndpoint(plan endpoint.Plan, job endpoint.Job, allocator memory.Allocator) error {
	e := &fabricEndpoint{spec: plan.Spec, job: job, listens: plan.Listens()}
	e.gpu, _ = allocator.(*gpu.Allocator)
	choose := func() (err error) {
		if err = e.choose(plan.Domain(), plan.Route.Local); err == nil {
			l.endpoints = append(l.endpoints, e)
		}
		return err
	}
	err := transport.Steps(
		func() error { return unpinned(choose, e.openDomain, e.fit) },
		func() error { return e.allocate(allocator) },
		func() error {
			return unpinned(e.register, e.openEQ, e.openCQ, e.openCounters, e.openAV, e.openOrListen)
		},
	)
	if err != nil {
		return err
	}
	e.address.Provider = providerOf(e.info)
	e.address.Domain = C.GoString(e.info.domain_attr.name)
	e.address.IP = slices.Contains([]C.uint32_t{C.FI_SOCKADDR, C.FI_SOCKADDR_IN, C.FI_SOCKADDR_IN6}, e.info.addr_format)
	e.address.Function = spec.FunctionOf(&e.spec).Name
	e.address.Size = e.spec.Size
	l.address.Fabric = append(l.address.Fabric, e.address)
	return nil
}

// unpinned takes steps away from the poller's thread, whose one core a provider's own threads would inherit.
func unpinned(steps ...func() error) error {
	done := make(chan error)
	go func() { done <- transport.Steps(steps...) }()
	return <-done
}

// Address is what the other end's lane needs in order to connect.
func (l *Lane) Address() endpoint.LaneAddress { return l.address }

// Connect joins the endpoints to the other end's.
func (l *Lane) Connect(ctx context.Context, peer endpoint.LaneAddress) error {
	last := len(l.endpoints) - 1
	if len(peer.Fabric) != len(l.endpoints) {
		return fmt.Errorf("the peer offers %d libfabric endpoints, not %d", len(peer.Fabric), len(l.endpoints))
	}
	for i := range l.endpoints {
		secret := peer.Secret
		if l.endpoints[i].listens {
			i, secret = last-i, l.address.Secret
		}
		if ours, theirs := l.address.Fabric[i].Provider, peer.Fabric[last-i].Provider; ours != theirs {
			return endpoint.Refusal("transport",
				"libfabric chose %s at one end and %s at the other; name the provider in full", ours, theirs)
		}
		if err := l.endpoints[i].connect(ctx, peer.Fabric[last-i], secret); err != nil {
			return l.Explain(err)
		}
	}
	return nil
}

// Resize makes an idle lane send messages of the size in s.
func (l *Lane) Resize(s model.Spec, _ endpoint.LaneAddress) {
	for _, e := range l.endpoints {
		s.Size = min(s.Size, e.spec.Size)
		e.resize(s)
	}
}

// Loop returns the loop for one of the plan's jobs.
func (l *Lane) Loop(job endpoint.Job) meter.Loop {
	return l.endpoints[slices.IndexFunc(l.endpoints, func(e *fabricEndpoint) bool { return e.job == job })].run
}

// Quiesce does nothing: libfabric has no way to do it but to close.
func (l *Lane) Quiesce() {}

// Close releases the lane.
func (l *Lane) Close() {
	for _, e := range l.endpoints {
		e.close()
	}
}

// AsyncError is always nil: a provider's failures come through its completion queue.
func (l *Lane) AsyncError() error { return nil }

// Complete implements transport.Driver. What a provider lacks shows only when it is opened.
func (Driver) Complete(p *transport.Proposal) error {
	if spec.Provider(&p.Spec) == "shm" && p.Hosts[endpoint.Initiator].Boot != p.Hosts[endpoint.Target].Boot {
		return endpoint.Refusal("transport", "shm works within one host; leave HOST out, or use ofi:tcp")
	}
	return suitsGPU(&p.Spec)
}
