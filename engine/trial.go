package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/bandscope/bandscope/engine/internal/endpoint"
	"github.com/bandscope/bandscope/engine/internal/spec"
)

// The indexes of a trial's two ends.
const (
	initiator = iota
	target
)

// A trial drives two endpoints through one test, wherever they are.
type trial struct {
	ends  [2]endpoint.Endpoint
	route endpoint.Route
	setup *Setup
}

// both calls the two ends at once. The first failure interrupts the other call.
func (t *trial) both(ctx context.Context, call func(ctx context.Context, side int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for side := range t.ends {
		group.Go(func() error { return call(ctx, side) })
	}
	return group.Wait()
}

// prepare takes both ends as far as the first message.
func (t *trial) prepare(ctx context.Context) error {
	given := t.setup.Spec
	hosts, err := t.describe(ctx, given)
	if err != nil {
		return err
	}
	if *t.setup, err = resolve(given, hosts[initiator], hosts[target], t.route); err != nil {
		return err
	}
	addresses, err := t.open(ctx, given, hosts[initiator].Boot == hosts[target].Boot)
	if err != nil {
		return err
	}
	err = t.both(ctx, func(ctx context.Context, side int) error { return t.ends[side].Connect(ctx, addresses[1-side]) })
	if err != nil {
		return err
	}
	// The target goes first, so that it is listening before anything is sent to it.
	if err := t.ends[target].Start(ctx); err != nil {
		return err
	}
	return t.ends[initiator].Start(ctx)
}

func (t *trial) describe(ctx context.Context, s Spec) (hosts [2]Host, err error) {
	err = t.both(ctx, func(ctx context.Context, side int) (err error) {
		var only []string
		if name := [2]string{s.Device, s.PeerDevice}[side]; name != "" || spec.OnSockets(s) {
			only = []string{name}
		}
		hosts[side], err = t.ends[side].Describe(ctx, only)
		return err
	})
	return hosts, err
}

func (t *trial) open(ctx context.Context, given Spec, oneMachine bool) (addresses [2]endpoint.Address, err error) {
	s := t.setup.Spec
	// Only an open device can say how far a default threshold has to be lowered.
	s.Inline = given.Inline
	if addresses[target], err = t.ends[target].Open(ctx, endpoint.Plan{Spec: turned(s)}); err != nil {
		return addresses, err
	}
	plan := endpoint.Plan{Spec: s, Initiator: true}
	if oneMachine {
		plan.Avoid = addresses[target].CPUs
	}
	if addresses[initiator], err = t.ends[initiator].Open(ctx, plan); err != nil {
		return addresses, err
	}
	t.setup.takeAddresses(addresses)
	return addresses, nil
}

// turned is a Spec as the peer sees it.
func turned(s Spec) Spec {
	s.Device, s.PeerDevice = s.PeerDevice, s.Device
	s.Port, s.PeerPort = s.PeerPort, s.Port
	s.GIDIndex, s.PeerGIDIndex = s.PeerGIDIndex, s.GIDIndex
	return s
}

// takeAddresses records what the ends were granted.
func (setup *Setup) takeAddresses(addresses [2]endpoint.Address) {
	for side, end := range []*End{&setup.Local, &setup.Peer} {
		end.CPUs = addresses[side].CPUs
		note := fmt.Sprintf("Pollers outnumber the free cores on %s, so they share them and the figures suffer.", end.Host)
		if addresses[side].Crowded && !slices.Contains(setup.Notes, note) {
			setup.Notes = append(setup.Notes, note)
		}
		for _, lane := range addresses[side].Lanes {
			if setup.Spec.Inline != nil {
				setup.Spec.Inline = new(min(*setup.Spec.Inline, lane.Inline))
			}
		}
	}
}

func (t *trial) close(err error) {
	var cause string
	if err != nil && !errors.Is(err, errStopped) {
		cause = err.Error()
	}
	var closing sync.WaitGroup
	for _, end := range t.ends {
		closing.Go(func() { end.Close(cause) })
	}
	closing.Wait()
}

// suggestTCP adds the command that works without a device. The transport is never swapped unasked.
func suggestTCP(err error, s Spec, pair Pair) error {
	if !errors.Is(err, errNoDevice) {
		return err
	}
	test := "send_bw"
	if spec.IsLatency(s) {
		test = "send_lat"
	}
	return fmt.Errorf("%w; `bandscope doctor` says more, and this measures TCP instead: bandscope run %s -c tcp",
		err, strings.TrimSpace(test+" "+pair.Peer))
}
