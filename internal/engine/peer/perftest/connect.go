package perftest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/engine/transport"
	"github.com/bandscope/bandscope/internal/engine/transport/verbs"
)

// agreeOnSizes agrees on the MTU, and resolves the test for the largest of the sizes.
func (x *Peer) agreeOnSizes(ctx context.Context) error {
	page, mtu, err := x.channel.Greet(ctx, x.Options, x.own.Spec.MTU)
	if err != nil {
		return err
	}
	if x.Greeted != nil {
		x.Greeted(x.channel.peer)
	}
	if x.peerReorders() {
		x.Spec.OutOfOrder = new(true)
	}
	largest := 0
	for size := 2; x.AllSizes && size <= 8<<20 && size <= x.largestSize(mtu); size *= 2 {
		x.sizes, largest = append(x.sizes, size), size
	}
	if err := x.resolve(mtu, largest); err != nil {
		return err
	}
	x.own.Tool.Page = page
	return nil
}

// peerReorders holds where perftest turns placement in any order on unasked, if its card is like this one.
// Both ends must have that or neither, and it tells only peers that swap the block of options.
func (x *Peer) peerReorders() bool {
	s := x.own.Spec
	return x.channel.peer.version >= firstWithMarker && s.OutOfOrder == nil &&
		slices.Contains([]string{spec.RC, spec.XRC, spec.DC}, s.Transport) &&
		!x.managed() && x.Spec.PostAPI != spec.Classic && verbs.Reorders(s.Device, s.Transport)
}

// largestSize is where -a ends on a transport that has a limit.
func (x *Peer) largestSize(mtu int) int {
	switch s := x.own.Spec; s.Transport {
	case spec.UD:
		return mtu
	case spec.SRD:
		return x.own.Ports[0].LargestMessage(&s)
	}
	return math.MaxInt
}

// Open implements endpoint.Endpoint. It follows the program's own order of barriers and rounds of keys,
// up to where the queue pairs are connected.
func (x *Peer) Open(ctx context.Context, plan endpoint.Plan) (endpoint.Address, error) {
	x.address, x.ownKeys = plan.Opened, keysOf(plan.Opened, x.own.Spec)
	var err error
	switch {
	case x.Connectionless:
	case x.managed():
		err = x.barrier(ctx)
	default:
		err = x.firstRound(ctx)
	}
	return x.peerAddress(), err
}

// Connect implements endpoint.Endpoint, with the rest of that order.
func (x *Peer) Connect(ctx context.Context, _ endpoint.Address) error {
	var steps []step
	if x.managed() {
		steps = append(steps, x.barrierAfterDialling, x.firstRound)
	}
	if spec.Verb(&x.Spec) == spec.Send {
		steps = append(steps, x.barrier, x.round)
	} else {
		steps = append(steps, x.round, x.barrier)
	}
	if x.Connectionless {
		steps = nil
	}
	err := take(ctx, steps...)
	if err == nil && x.Connected != nil {
		x.Connected(*x.own.Setup, x.ownKeys, x.peerKeys)
	}
	return err
}

// barrierAfterDialling meets silence from a server that has more queue pairs, and would wait for ever for
// their connections. Once it has been given those, it reads the control connection again and can be ended.
func (x *Peer) barrierAfterDialling(ctx context.Context) error {
	err := x.barrier(ctx)
	if !errors.Is(err, errSilent) || !x.isClient() || x.own.Spec.Transport != spec.RC {
		return err
	}
	var spare transport.Cleanup
	defer spare.Run()
	for spoke := false; !spoke; spoke, _ = x.channel.Peek() {
		link, refused := x.managedControl(ctx)
		if refused != nil {
			break
		}
		spare.Add(func() { _ = link.Close() })
	}
	if len(spare) > 0 {
		return errOtherCount
	}
	return err
}

func (x *Peer) firstRound(ctx context.Context) error {
	if spec.IsLatency(&x.Spec) && spec.Verb(&x.Spec) != spec.Send {
		return take(ctx, x.barrier, x.round)
	}
	return x.round(ctx)
}

var errOtherCount = errors.New("the peer has another number of queue pairs, or runs another program; " + SameOptions)

// sameQueuePair allows for a DC target, which gets its number only when it is connected.
func (x *Peer) sameQueuePair(a, b Key) bool {
	return (a.Number == b.Number || x.Spec.Transport == spec.DC) && a.Sequence == b.Sequence
}

func (x *Peer) barrier(ctx context.Context) error {
	key, err := x.channel.Keys(ctx, x.ownKeys[0])
	if err == nil && x.peerKeys != nil && !x.sameQueuePair(key, x.peerKeys[0]) {
		return errOtherCount
	}
	return err
}

func (x *Peer) round(ctx context.Context) error {
	var keys []Key
	for i, own := range x.ownKeys {
		key, err := x.channel.Keys(ctx, own)
		switch {
		case err != nil:
			return err
		case x.peerKeys != nil && !x.sameQueuePair(key, x.peerKeys[i]), i > 0 && key == keys[0]:
			return errOtherCount
		case x.managed():
		case key.GID.IsValid() != own.GID.IsValid():
			return errors.New("one end addresses by GID and the other by LID; give -x to both or to neither, on ports of one link type")
		case key.GID.Is4In6() != own.GID.Is4In6() && !own.GID.IsMulticast() && !key.GID.IsMulticast():
			return fmt.Errorf("this end's GID %s and the peer's %s are of different IP versions; choose matching ones with -x", own.GID, key.GID)
		}
		keys = append(keys, key)
	}
	x.peerKeys = keys
	return nil
}

func (x *Peer) peerAddress() endpoint.Address {
	if x.Connectionless {
		return x.address
	}
	return dealKeys(x.peerKeys, x.address, x.server, x.PeerLID)
}
