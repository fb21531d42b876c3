package agent

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/wait"
)

const (
	// A link that has sent nothing for this long sends a heartbeat.
	heartbeatAfter = time.Second
	// Long enough for heartbeats that queue behind a test's own traffic, and short enough to name
	// a dead peer within five seconds, of which winding down a device behind a dead link takes one.
	longestSilence = 3500 * time.Millisecond
)

// A link carries frames both ways, and finds out when the other end has gone.
type link struct {
	connection net.Conn
	// own and other are its two addresses, if it is on an IP network.
	own, other netip.Addr
	lines      *bufio.Scanner
	writing    sync.Mutex
	closed     chan struct{}
	close      func()
	// heartbeat is put off by other frames, so it wakes nothing while they flow.
	heartbeat *time.Timer
	// reason is why this end gave the link up, if it did.
	reason atomic.Pointer[error]
	// heard is when bytes last came.
	heard atomic.Pointer[time.Time]
}

func newLink(connection net.Conn) *link {
	l := &link{connection: connection, own: AddressOf(connection.LocalAddr()), other: AddressOf(connection.RemoteAddr()), closed: make(chan struct{})}
	l.lines = bufio.NewScanner(l)
	l.lines.Buffer(nil, largestFrame)
	l.close = sync.OnceFunc(func() {
		close(l.closed)
		// TLS would wait for a dead peer to take its farewell.
		if wrapper, wraps := connection.(interface{ NetConn() net.Conn }); wraps {
			connection = wrapper.NetConn()
		}
		_ = connection.Close()
	})
	l.writing.Lock()
	defer l.writing.Unlock()
	l.heartbeat = time.AfterFunc(heartbeatAfter, l.beat)
	return l
}

func (l *link) isOpen() bool { return !wait.IsOver(l.closed) }

func (l *link) beat() {
	if l.isOpen() {
		l.send(&frame{})
	}
}

// Read takes any byte as a sign of life, so that a long frame on a slow link is not a silence.
func (l *link) Read(into []byte) (int, error) {
	now := time.Now()
	l.heard.Store(&now)
	_ = l.connection.SetReadDeadline(now.Add(longestSilence))
	return l.connection.Read(into)
}

// overdue reports whether the other end has missed a heartbeat, though it is not yet given up.
func (l *link) overdue() bool {
	heard := l.heard.Load()
	return heard != nil && time.Since(*heard) > heartbeatAfter*3/2
}

// send reports no error: a connection that cannot be written to is found dead by receive.
func (l *link) send(f *frame) {
	f.Version = protocolVersion
	l.writing.Lock()
	defer l.writing.Unlock()
	l.heartbeat.Reset(heartbeatAfter)
	_ = l.connection.SetWriteDeadline(time.Now().Add(longestCall))
	if err := json.NewEncoder(l.connection).Encode(f); errors.Is(err, os.ErrDeadlineExceeded) {
		l.close()
	}
}

// receive returns the next frame, or a clause that says what became of the other end.
func (l *link) receive() (*frame, error) {
	whole := l.lines.Scan() && l.lines.Err() == nil
	switch err := l.lines.Err(); {
	case whole:
		return decodeFrame(l.lines.Bytes())
	case l.reason.Load() != nil:
		return nil, *l.reason.Load()
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, fmt.Errorf("it has been silent for %s, so its host, its process or the network has stopped", longestSilence)
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("it sent a message past the limit of %d MiB", largestFrame>>20)
	}
	return nil, errors.New("it closed the connection, so its process has ended")
}

// refuse answers the first request with a reason, and hangs up once the other end has had it.
func (l *link) refuse(reason string) {
	defer l.close()
	defer time.AfterFunc(longestSilence, l.close).Stop()
	for {
		request, err := l.receive()
		if err != nil {
			return
		}
		if request.Call != "" {
			l.send(&frame{ID: request.ID, Run: request.Run, Failure: &endpoint.Failure{Message: reason}})
		}
	}
}
