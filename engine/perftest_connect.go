package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net"
	"net/netip"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/bandscope/bandscope/engine/internal/endpoint"
	"github.com/bandscope/bandscope/engine/internal/perftest"
	"github.com/bandscope/bandscope/engine/internal/remote"
	"github.com/bandscope/bandscope/engine/internal/spec"
	"github.com/bandscope/bandscope/engine/internal/verbs"
)

// A perftestSession is a Perftest under way.
type perftestSession struct {
	Perftest
	run     *Run
	sys     fs.FS
	channel *perftest.Channel
	end     *stockEnd
	// server has no address at the server itself.
	server    netip.AddrPort
	route     endpoint.Route
	address   endpoint.Address
	own, peer []PerftestKey
	sizes     []int
}

func (p Perftest) perform(ctx context.Context, r *Run, sys fs.FS) error {
	if err := perftestAllows(p.Spec); err != nil {
		return err
	}
	p.Port = cmp.Or(p.Port, PerftestPort)
	x := &perftestSession{Perftest: p, run: r, sys: sys}
	defer x.close()
	if p.Connectionless {
		return x.overhear(ctx)
	}
	// A server serves once, so all that can be refused is refused before it is called.
	return x.steps(ctx, x.locate, func(context.Context) error { return x.resolve(0, 0) }, x.openControl, x.openEnd, x.connect, x.runSizes)
}

func (x *perftestSession) steps(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (x *perftestSession) close() {
	if x.end != nil {
		x.end.Close("")
	}
	if x.channel != nil {
		x.channel.Close()
	}
}

func (x *perftestSession) isClient() bool { return x.Server != "" || x.Initiates }

func (x *perftestSession) managed() bool { return spec.Value(x.end.Spec.RDMACM) }

func (x *perftestSession) network(kind string) string {
	if x.IPv6Control {
		return kind + "6"
	}
	return kind + "4"
}

// locate finds the server's address and this host's way to it. A connected UDP socket sends nothing.
func (x *perftestSession) locate(ctx context.Context) (err error) {
	port, err := net.LookupPort("tcp", x.Port)
	if x.server = netip.AddrPortFrom(netip.Addr{}, uint16(port)); err != nil {
		return err
	}
	if x.Bind != "" {
		if x.route.Local, err = netip.ParseAddr(x.Bind); err != nil {
			return fmt.Errorf("%q is no IP address to bind to", x.Bind)
		}
	}
	if !x.isClient() {
		return nil
	}
	probe, err := (&net.Dialer{Timeout: connectPatience}).DialContext(ctx, x.network("udp"), net.JoinHostPort(x.Server, x.Port))
	if err != nil {
		return fmt.Errorf("cannot find a way to %s: %w", x.Server, err)
	}
	defer probe.Close()
	x.route = endpoint.Route{Local: cmp.Or(x.route.Local, remote.AddressOf(probe.LocalAddr())), Peer: remote.AddressOf(probe.RemoteAddr())}
	x.server = netip.AddrPortFrom(x.route.Peer, x.server.Port())
	return nil
}

// resolve turns the client's view of the test into this end's. A zero is not known yet.
func (x *perftestSession) resolve(mtu, size int) (err error) {
	s := x.Spec
	s.MTU, s.Size = cmp.Or(mtu, s.MTU), cmp.Or(size, s.Size)
	// In write_lat it is the server that writes first.
	s.Reversed = !s.Bidirectional && x.isClient() == (s.Reversed != (s.Test == "write_lat"))
	route := x.route
	if route.Local.Is6() != s.IPv6 && !spec.Value(s.RDMACM) {
		route.Local = netip.Addr{} // The stock end picks its GID's family by the option alone.
	}
	x.end, err = newStockEnd(s, x.sys, cmp.Or(x.Server, "the client"), route)
	if err != nil && x.named && s.Outstanding != 0 && endpoint.AsFailure(err).Option == "outstanding" {
		x.Spec.Outstanding = 0 // perftest lowers it to the device's limit.
		return x.resolve(mtu, size)
	} else if err != nil {
		return err
	}
	if x.Global && x.end.Spec.GIDIndex == nil {
		x.Spec.GIDIndex = new(0)
		return x.resolve(mtu, size)
	}
	if x.run.result.Setup = x.end.Setup; x.ByLID && x.end.Spec.GIDIndex != nil {
		return endpoint.Refusal("", "%s cannot be taken for IB without -x: its packets need a GID", x.end.Spec.Device)
	}
	if spec.Value(x.end.Spec.Credits) && !spec.IsLatency(s) {
		return endpoint.Refusal("credits", "perftest's credits for send_bw on iWARP are not supported; run `bandscope serve` at the other end")
	}
	return nil
}

const connectPatience, restartPatience = 4 * time.Second, time.Second

func (x *perftestSession) openControl(ctx context.Context) (err error) {
	var link io.ReadWriteCloser
	managed := x.managed() || x.ManagedControl
	switch {
	case managed:
		link, err = x.managedControl(ctx)
	case x.isClient():
		link, err = x.dial(ctx)
	default:
		link, err = x.accept(ctx)
	}
	if err != nil && x.isClient() {
		commands, _, _ := PerftestCommands(x.Spec, "perftest://"+net.JoinHostPort(x.Server, x.Port))
		if x.named {
			commands[0] = []string{commands[0][0], "with the same options"}
		}
		return fmt.Errorf("cannot reach a perftest server at %s (%w). It serves one run, so start it there for each: %s",
			x.server, err, strings.Join(commands[0], " "))
	} else if err != nil {
		return err
	}
	x.channel = perftest.NewChannel(link, x.isClient(), managed)
	return nil
}

func (x *perftestSession) listening() {
	if x.Listening != nil {
		x.Listening()
	}
}

func (x *perftestSession) managedControl(ctx context.Context) (io.ReadWriteCloser, error) {
	s := Spec{Test: "send_lat", RDMACM: new(true), Device: x.Spec.Device, Port: x.Spec.Port, IPv6: x.IPv6Control}
	end, err := newStockEnd(s, x.sys, x.Server, x.route)
	if err != nil {
		return nil, err
	}
	return verbs.OpenControl(ctx, end.rails[initiator][0], end.Spec.MTU, x.server, x.listening)
}

// The protocol has no heartbeat, so the kernel's tells a dead host from a long run.
var keepAlive = net.KeepAliveConfig{Enable: true, Idle: 2 * time.Second, Interval: time.Second, Count: 5}

func (x *perftestSession) dial(ctx context.Context) (io.ReadWriteCloser, error) {
	dialer := net.Dialer{Timeout: connectPatience, KeepAliveConfig: keepAlive}
	call := func() (*net.TCPConn, error) {
		return dialer.DialTCP(ctx, "tcp", netip.AddrPortFrom(x.route.Local, 0), x.server)
	}
	link, err := call()
	// A server that a shell loop starts again is away for a moment between two runs.
	for began := time.Now(); errors.Is(err, syscall.ECONNREFUSED) && time.Since(began) < restartPatience; link, err = call() {
		time.Sleep(50 * time.Millisecond)
	}
	if refusal, is := errors.AsType[*os.SyscallError](err); is {
		err = refusal.Err
	}
	return link, err
}

func (x *perftestSession) accept(ctx context.Context) (io.ReadWriteCloser, error) {
	listener, err := (&net.ListenConfig{KeepAliveConfig: keepAlive}).Listen(ctx, x.network("tcp"), net.JoinHostPort(x.Bind, x.Port))
	if err != nil {
		return nil, fmt.Errorf("%w; give both ends another -p", err)
	}
	defer listener.Close()
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	x.listening()
	link, err := listener.Accept()
	if err != nil {
		return nil, err
	}
	x.route = endpoint.Route{Local: remote.AddressOf(link.LocalAddr()), Peer: remote.AddressOf(link.RemoteAddr())}
	return link, nil
}

// openEnd agrees on the MTU, and makes queue pairs for the largest of the sizes.
func (x *perftestSession) openEnd(ctx context.Context) error {
	page, mtu, err := x.channel.Greet(ctx, perftest.Greeting{MTU: x.end.Spec.MTU, Bare: x.NoVersions, Verifies: x.Spec.Verify})
	if err != nil {
		return err
	}
	largest := 0
	for size := 2; x.AllSizes && size <= 8<<20 && size <= x.largestSize(mtu); size *= 2 {
		x.sizes, largest = append(x.sizes, size), size
	}
	if err := x.resolve(mtu, largest); err != nil {
		return err
	}
	if !x.AllSizes {
		x.sizes = []int{x.end.Spec.Size}
	}
	return x.openQueuePairs(ctx, page)
}

// largestSize is where -a ends on a transport that has a limit.
func (x *perftestSession) largestSize(mtu int) int {
	switch s := x.end.Spec; s.Transport {
	case spec.UD:
		return mtu
	case spec.SRD:
		return x.end.paths[0].local.largest(s)
	}
	return math.MaxInt
}

func (x *perftestSession) openQueuePairs(ctx context.Context, page int) (err error) {
	x.address, err = x.end.open(ctx, endpoint.Stock{Listens: !x.isClient(), Port: x.server.Port(), Page: page, Knobs: x.Knobs})
	x.own = perftestKeys(x.address, x.end.Spec)
	return err
}

// connect goes through the program's own order of barriers and rounds of keys.
func (x *perftestSession) connect(ctx context.Context) error {
	var steps []func(context.Context) error
	if x.managed() {
		steps = append(steps, x.barrier, x.join, x.barrier)
	}
	sends := spec.Verb(x.Spec) == spec.Send
	if spec.IsLatency(x.Spec) && !sends {
		steps = append(steps, x.barrier)
	}
	if steps = append(steps, x.round); !x.managed() {
		steps = append(steps, x.join)
	}
	if sends {
		steps = append(steps, x.barrier, x.round)
	} else {
		steps = append(steps, x.round, x.barrier)
	}
	err := x.steps(ctx, steps...)
	if err == nil && x.Connected != nil {
		x.Connected(x.end.Setup, x.own, x.peer)
	}
	return err
}

var errOtherCount = errors.New("the peer has another number of queue pairs, or runs another program; " + perftest.SameOptions)

// sameQueuePair allows for a DC target, which gets its number only when it is connected.
func (x *perftestSession) sameQueuePair(a, b PerftestKey) bool {
	return (a.Number == b.Number || x.Spec.Transport == spec.DC) && a.Sequence == b.Sequence
}

func (x *perftestSession) barrier(ctx context.Context) error {
	key, err := x.channel.Keys(ctx, x.own[0])
	if err == nil && x.peer != nil && !x.sameQueuePair(key, x.peer[0]) {
		return errOtherCount
	}
	return err
}

func (x *perftestSession) round(ctx context.Context) error {
	var keys []PerftestKey
	for i, own := range x.own {
		key, err := x.channel.Keys(ctx, own)
		switch {
		case err != nil:
			return err
		case x.peer != nil && !x.sameQueuePair(key, x.peer[i]), i > 0 && key == keys[0]:
			return errOtherCount
		case x.managed():
		case key.GID.IsValid() != own.GID.IsValid():
			return errors.New("one end addresses by GID and the other by LID; give -x to both or to neither, on ports of one link type")
		case key.GID.Is4In6() != own.GID.Is4In6() && !own.GID.IsMulticast() && !key.GID.IsMulticast():
			return fmt.Errorf("this end's GID %s and the peer's %s are of different IP versions; choose matching ones with -x", own.GID, key.GID)
		}
		keys = append(keys, key)
	}
	x.peer = keys
	return nil
}

func (x *perftestSession) join(ctx context.Context) error { return x.end.Connect(ctx, x.peerAddress()) }

func (x *perftestSession) peerAddress() endpoint.Address {
	return dealKeys(x.peer, x.address, x.server, x.PeerLID)
}
