package qperf

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/bandscope/bandscope/internal/engine/wait"
)

const (
	beforeTest = "synchronization before test"
	afterTest  = "synchronization after test"
)

// SendRequest opens a test.
func (c *Control) SendRequest(test Test, server Parameters) error {
	return c.send("the request", Version, testRequest{test.index, server})
}

// ReceiveRequest learns which test a client wants.
func (c *Control) ReceiveRequest(ctx context.Context) (Test, Parameters, error) {
	var release Release
	var request testRequest
	if err := c.receive(ctx, "the request", &release); err != nil {
		return Test{}, Parameters{}, err
	}
	if release.Major != Version.Major || release.Minor != Version.Minor {
		return Test{}, Parameters{}, fmt.Errorf("the client is no qperf %d.%d: it gives its version as %s", Version.Major, Version.Minor, release)
	}
	if err := c.receive(ctx, "the request", &request); err != nil {
		return Test{}, Parameters{}, err
	}
	test, err := request.test()
	return test, request.Parameters, err
}

// SendPort names a port that this end listens on.
func (c *Control) SendPort(port uint16) error { return c.send("the port", uint32(port)) }

// ReceivePort returns a port on the peer's own host, so that no peer can aim a test at a third.
func (c *Control) ReceivePort(ctx context.Context) (netip.AddrPort, error) {
	var port uint32
	if err := c.receive(ctx, "the port", &port); err != nil {
		return netip.AddrPort{}, err
	}
	if port == 0 || port > math.MaxUint16 {
		return netip.AddrPort{}, fmt.Errorf("the %s is no qperf: it sent %q where a port belongs", c.peer, encode(port))
	}
	return netip.AddrPortFrom(c.Route().Peer, uint16(port)), nil
}

// Synchronize returns when both ends are ready to start.
func (c *Control) Synchronize(ctx context.Context) error {
	if err := c.send(beforeTest, []byte(beforeTest)); err != nil {
		return err
	}
	return c.expect(ctx, beforeTest)
}

func (c *Control) expect(ctx context.Context, text string) error {
	found := make([]byte, len(text))
	if err := c.receive(ctx, text, found); err != nil {
		return err
	}
	if string(found) != text {
		return fmt.Errorf("the %s sent %q where %q belongs", c.peer, found, text)
	}
	return nil
}

// SendResults ends a test at the server.
func (c *Control) SendResults(ctx context.Context, ours Statistics) error {
	if err := c.send("the results", ours, padding{}); err != nil {
		return err
	}
	return c.expect(ctx, afterTest)
}

// ReceiveResults ends a test at the client, and with stop tells a server that would run on to end it too.
// It leaves the padding, which not every server sends.
func (c *Control) ReceiveResults(ctx context.Context, stop bool) (theirs Statistics, err error) {
	received := make(chan struct{})
	var stopping sync.WaitGroup
	if stop {
		stopping.Go(func() { c.stopUntil(received) })
	}
	err = c.receive(ctx, "the results", &theirs)
	close(received)
	stopping.Wait()
	if err != nil {
		return theirs, err
	}
	if err := theirs.check(); err != nil {
		return theirs, err
	}
	return theirs, c.send(afterTest, []byte(afterTest))
}

// stopUntil repeats itself, because a stock server forgets a stop that comes before its timer has
// started, and sleeps through one that comes just before it waits. The first gap outlasts most round
// trips, since that server logs a stop that crosses its results as an error.
func (c *Control) stopUntil(received <-chan struct{}) {
	const firstGap, longestGap = 50 * time.Millisecond, 400 * time.Millisecond
	for gap := firstGap; ; gap = min(2*gap, longestGap) {
		c.sendUrgent(urgentStop, nil)
		if wait.AtMost(gap, received) {
			return
		}
	}
}

// MeetForRDS opens an RDS test. qperf makes a second connection, over IPv4, and each end tells the
// other which address it was seen at. This end keeps to those of the control connection.
func (c *Control) MeetForRDS(ctx context.Context, serving bool) error {
	route := c.Route()
	if !route.Peer.Is4() {
		return errors.New("qperf runs RDS over IPv4 only; name the server by its IPv4 address")
	}
	meet := c.call
	if serving {
		meet = c.answer
	}
	second, err := meet(ctx)
	if err != nil {
		return err
	}
	defer second.Close()
	var seen hostText
	copy(seen[:], route.Peer.String())
	if err := c.send("the address", seen); err != nil {
		return err
	}
	return c.receive(ctx, "the address", &seen)
}

func (c *Control) call(ctx context.Context) (net.Conn, error) {
	at, err := c.ReceivePort(ctx)
	if err != nil {
		return nil, err
	}
	// The server names the port before it listens.
	return dial(ctx, at.String(), c.Timeout, linger)
}

func (c *Control) answer(context.Context) (net.Conn, error) {
	listener, err := net.ListenTCP("tcp4", net.TCPAddrFromAddrPort(netip.AddrPortFrom(c.Route().Local, 0)))
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	if err := c.SendPort(listener.Addr().(*net.TCPAddr).AddrPort().Port()); err != nil {
		return nil, err
	}
	_ = listener.SetDeadline(time.Now().Add(c.Timeout))
	return listener.Accept()
}
