package socket

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/bandscope/bandscope/engine/internal/endpoint"
	"github.com/bandscope/bandscope/engine/internal/spec"
)

const connectTimeout = 4 * time.Second

func (l *Lane) listen(at string) error {
	// Go would listen for Multipath TCP, which is not the protocol under test.
	var config net.ListenConfig
	config.SetMultipathTCP(false)
	listener, err := config.Listen(context.Background(), "tcp", at)
	if err != nil {
		return fmt.Errorf("cannot open the test's socket (%w); try another --data-port", err)
	}
	l.listener = listener.(*net.TCPListener)
	l.address = endpoint.LaneAddress{Sockets: []netip.AddrPort{l.listener.Addr().(*net.TCPAddr).AddrPort()}, Secret: rand.Text()}
	return nil
}

func (l *Lane) dial(ctx context.Context, peer endpoint.LaneAddress) error {
	if len(peer.Sockets) != 1 {
		return errors.New("the peer offers no socket for the test")
	}
	dialer := net.Dialer{Timeout: connectTimeout}
	for range l.share.Count {
		connection, err := dialer.DialTCP(ctx, "tcp", netip.AddrPort{}, peer.Sockets[0])
		if err != nil {
			return fmt.Errorf("cannot reach the test's socket (%w); if a firewall is in the way, "+
				"open a port in it and name that with --data-port", err)
		}
		// A failure to write shows at the other end, which then admits nobody.
		_, _ = io.WriteString(connection, peer.Secret)
		if err := l.adopt(connection); err != nil {
			return err
		}
	}
	return nil
}

// accept hears callers out side by side, so that a stranger who says nothing delays nobody.
func (l *Lane) accept(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	var callers sync.WaitGroup
	defer func() {
		cancel()
		_ = l.listener.Close()
		callers.Wait()
	}()
	admitted, failed := make(chan *net.TCPConn), make(chan error, 1)
	callers.Go(func() {
		for {
			connection, err := l.listener.AcceptTCP()
			if err != nil {
				failed <- fmt.Errorf("cannot accept the test's sockets: %w", err)
				return
			}
			callers.Go(func() { l.admit(ctx, connection, admitted) })
		}
	})
	for range l.share.Count {
		var err error
		select {
		case connection := <-admitted:
			err = l.adopt(connection)
		case err = <-failed:
		case <-ctx.Done():
			err = ctx.Err()
		case <-time.After(2 * connectTimeout):
			err = &endpoint.Failure{Kind: endpoint.Consequence, Message: "the peer never connected to the test's socket"}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *Lane) admit(ctx context.Context, connection *net.TCPConn, admitted chan<- *net.TCPConn) {
	keepOpen := context.AfterFunc(ctx, func() { _ = connection.Close() })
	secret := make([]byte, len(l.address.Secret))
	_, err := io.ReadFull(connection, secret)
	if keepOpen() && err == nil && subtle.ConstantTimeCompare(secret, []byte(l.address.Secret)) == 1 {
		select {
		case admitted <- connection:
			return
		case <-ctx.Done():
		}
	}
	_ = connection.Close()
}

func (l *Lane) adopt(connection *net.TCPConn) error {
	// A stream may gather small messages into full packets; a ping must leave at once.
	_ = connection.SetNoDelay(spec.IsLatency(l.plan.Spec))
	return l.keep(connection)
}
