package qperf

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bandscope/bandscope/internal/engine/agent"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/wait"
)

// The bytes that travel as urgent data.
const (
	urgentStop  = '.'
	urgentError = '?'
)

const (
	// No exchange has this much on its way at once.
	mostUnread   = 4096
	longestError = 256
	// linger lets the peer read an error before the connection is reset under it.
	linger = time.Second
)

// Control is the connection that one test is arranged over.
type Control struct {
	// Timeout bounds each message.
	Timeout time.Duration

	connection *net.TCPConn
	raw        syscall.RawConn
	peer       string
	unread     chan byte
	// stopped signals that the peer has asked this end to stop.
	stopped chan struct{}
	// gone ends with the reason why nothing more will come.
	gone context.Context
}

func newControl(connection *net.TCPConn, peer string, timeout time.Duration) *Control {
	raw, _ := connection.SyscallConn() // It fails only for a nil connection.
	_ = raw.Control(func(descriptor uintptr) {
		_ = unix.SetsockoptInt(int(descriptor), unix.SOL_SOCKET, unix.SO_OOBINLINE, 1)
	})
	gone, end := context.WithCancelCause(context.Background())
	c := &Control{
		Timeout: timeout, connection: connection, raw: raw, peer: peer,
		unread: make(chan byte, mostUnread), stopped: make(chan struct{}, 1), gone: gone,
	}
	go func() {
		end(&endpoint.Failure{Kind: endpoint.PeerLost, Message: c.listen().Error()})
		close(c.unread)
	}()
	return c
}

// Dial reaches a server, and tries again for as long as patience.
func Dial(ctx context.Context, address string, timeout, patience time.Duration) (*Control, error) {
	connection, err := dial(ctx, address, timeout, patience)
	if err != nil {
		return nil, fmt.Errorf("failed to connect to %s (%w); start `qperf` there", address, err)
	}
	return newControl(connection, "server", timeout), nil
}

func dial(ctx context.Context, address string, timeout, patience time.Duration) (*net.TCPConn, error) {
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		connection, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, "tcp", address)
		if err == nil {
			return connection.(*net.TCPConn), nil
		}
		if ctx.Err() != nil || time.Now().After(deadline) {
			return nil, err
		}
	}
}

// listen reads all the time, since an error or a stop may come in the middle of a test.
func (c *Control) listen() error {
	for buffer := make([]byte, mostUnread); ; {
		piece, urgent, err := c.read(buffer)
		switch {
		case err != nil:
			return fmt.Errorf("the connection to the %s failed: %w", c.peer, err)
		case len(piece) == 0:
			return fmt.Errorf("the %s closed the connection", c.peer)
		case urgent && piece[0] == urgentError:
			_ = c.connection.SetReadDeadline(time.Now().Add(linger))
			text, _ := io.ReadAll(io.LimitReader(c.connection, longestError))
			return fmt.Errorf("%s: %s", c.peer, bytes.Trim(text, "\x00\n "))
		case urgent:
			wait.Signal(c.stopped)
		case len(c.unread)+len(piece) > mostUnread:
			return fmt.Errorf("the %s sends more than any qperf would", c.peer)
		default:
			for _, each := range piece {
				c.unread <- each
			}
		}
	}
}

// read returns ordinary bytes, or one urgent byte. The kernel never mixes the two in one call.
func (c *Control) read(buffer []byte) (piece []byte, urgent bool, err error) {
	var length int
	waitErr := c.raw.Read(func(descriptor uintptr) bool {
		if _, _, err = unix.Recvfrom(int(descriptor), buffer[:1], unix.MSG_PEEK); err == nil {
			atMark, _ := unix.IoctlGetUint32(int(descriptor), unix.SIOCATMARK)
			urgent = atMark != 0
			if urgent {
				buffer = buffer[:1]
			}
			length, err = unix.Read(int(descriptor), buffer)
		}
		return !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR)
	})
	return buffer[:max(0, length)], urgent, cmp.Or(waitErr, err)
}

func (c *Control) send(what string, messages ...any) error {
	_ = c.connection.SetWriteDeadline(time.Now().Add(c.Timeout))
	if _, err := c.connection.Write(encode(messages...)); err != nil {
		return cmp.Or(context.Cause(c.gone), fmt.Errorf("failed to send %s: %w", what, err))
	}
	return nil
}

func (c *Control) receive(ctx context.Context, what string, message any) error {
	wire, deadline := make([]byte, binary.Size(message)), time.After(c.Timeout)
	for i := 0; i < len(wire); {
		var open bool
		select {
		case wire[i], open = <-c.unread:
			if !open {
				return fmt.Errorf("failed to receive %s: %w", what, context.Cause(c.gone))
			}
			// An unread stop becomes an ordinary byte when another follows it.
			if i > 0 || wire[i] != urgentStop || what != afterTest {
				i++
			}
		case <-deadline:
			return fmt.Errorf("failed to receive %s: the %s sent %d of %d bytes in %s", what, c.peer, i, len(wire), c.Timeout)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return decode(wire, message)
}

// sendUrgent leaves the least time between the byte and its text, for which stock qperf does not wait.
// A peer that is gone shows in the next read.
func (c *Control) sendUrgent(what byte, text []byte) {
	_ = c.raw.Control(func(descriptor uintptr) {
		_ = unix.Sendto(int(descriptor), []byte{what}, unix.MSG_OOB|unix.MSG_NOSIGNAL, nil)
		_ = unix.Sendto(int(descriptor), text, unix.MSG_NOSIGNAL, nil)
	})
}

// Route holds the addresses of the two ends.
func (c *Control) Route() endpoint.Route {
	return endpoint.Route{Local: agent.AddressOf(c.connection.LocalAddr()), Peer: agent.AddressOf(c.connection.RemoteAddr())}
}

// Close ends the connection, and first tells a peer that is still there why the test failed.
func (c *Control) Close(cause error) {
	if cause != nil && c.gone.Err() == nil {
		text := []byte(cause.Error())
		c.sendUrgent(urgentError, text[:min(len(text), longestError-16)])
		_ = c.connection.CloseWrite()
		wait.AtMost(linger, c.gone.Done())
	}
	_ = c.connection.Close()
}
