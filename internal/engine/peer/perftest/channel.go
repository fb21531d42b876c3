package perftest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/wait"
)

// Port is where a server usually listens.
const Port = "18515"

// SameOptions is the advice for whatever goes wrong because the protocol carries no options.
const SameOptions = "check that both ends run the same perftest program with the same options"

// longestMessage fits a receive of this end's, and none of perftest's.
const longestMessage = 512

var errSilent = errors.New(SameOptions)

// Channel is a control connection. Every step on it swaps two messages of one size.
type Channel struct {
	// Timeout bounds the wait for each message.
	Timeout time.Duration

	link           io.ReadWriteCloser
	client, binary bool
	peer           Release
	// finished means that the protocol has run to its end.
	finished bool
	// spoken means that the next step's message has been sent already.
	spoken  bool
	pending []byte
	// Few chunks are read ahead, so a peer cannot fill memory.
	chunks       chan []byte
	lost, closed chan struct{}
	cause        error
}

// NewChannel takes over a link. managed says that it goes through rdma_cm.
func NewChannel(link io.ReadWriteCloser, client, managed bool) *Channel {
	c := &Channel{
		Timeout: 10 * time.Second, link: link, client: client, binary: managed,
		chunks: make(chan []byte, 8), lost: make(chan struct{}), closed: make(chan struct{}),
	}
	go c.readAhead()
	return c
}

func (c *Channel) readAhead() {
	defer close(c.chunks)
	defer close(c.lost)
	for {
		chunk := make([]byte, longestMessage)
		length, err := c.link.Read(chunk)
		if err != nil {
			c.cause = peerLost(err)
			return
		}
		select {
		case c.chunks <- chunk[:length]:
		case <-c.closed:
			return
		}
	}
}

func peerLost(err error) error {
	what := fmt.Sprintf("lost the peer (%v)", err)
	if errors.Is(err, io.EOF) {
		what = "the peer closed the connection"
	}
	return &endpoint.Failure{Kind: endpoint.PeerLost, Message: what + " before the test was over; see what it printed, and " + SameOptions}
}

// Peek reports whether the peer has sent its next message, and why it is lost, if it is. It does not wait.
func (c *Channel) Peek() (spoke bool, lost error) {
	if wait.IsOver(c.lost) {
		lost = c.cause
	}
	return len(c.pending) > 0 || len(c.chunks) > 0, lost
}

func (c *Channel) take(ctx context.Context, length int) ([]byte, error) {
	for timeout := time.After(c.Timeout); len(c.pending) < length; {
		select {
		case chunk, open := <-c.chunks:
			if !open {
				return nil, c.cause
			}
			c.pending = append(c.pending, chunk...)
		case <-timeout:
			return nil, fmt.Errorf("the peer sent %d of a message's %d bytes in %s; %w",
				len(c.pending), length, c.Timeout.Round(time.Second), errSilent)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	message := c.pending[:length:length]
	c.pending = c.pending[length:]
	return message, nil
}

// swap sends in one write, since the stock programs read once. The client speaks first.
func (c *Channel) swap(message []byte, receive func() ([]byte, error)) (answer []byte, err error) {
	if !c.client {
		if answer, err = receive(); err != nil {
			return nil, err
		}
	}
	if err := c.say(message); err != nil {
		return nil, err
	}
	c.spoken = false
	if c.client {
		return receive()
	}
	return answer, nil
}

func (c *Channel) say(message []byte) error {
	if c.spoken {
		return nil
	}
	c.spoken = true
	if _, err := c.link.Write(message); err != nil {
		return peerLost(err)
	}
	return nil
}

func (c *Channel) exchange(ctx context.Context, message []byte) ([]byte, error) {
	return c.swap(message, func() ([]byte, error) { return c.take(ctx, len(message)) })
}

// AwaitExit gives the peer a moment to finish. Older releases write a last word, and fail if it is refused.
func (c *Channel) AwaitExit() {
	c.finished = true
	if stream, is := c.link.(interface{ CloseWrite() error }); is {
		_ = stream.CloseWrite()
		wait.AtMost(time.Second, c.lost)
	}
}

// Close ends the connection.
func (c *Channel) Close() {
	if c.binary && !c.finished && !c.peer.bandscope {
		c.failPeersReceive()
	}
	close(c.closed)
	_ = c.link.Close()
}

// failPeersReceive makes perftest exit. On rdma_cm it polls for the next message for ever, and never
// looks whether the connection has ended. A message that is too long gives it a failed receive.
func (c *Channel) failPeersReceive() {
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		_, _ = c.link.Write(make([]byte, longestMessage)) // The peer's refusal is the purpose.
	}()
	wait.AtMost(time.Second, sent)
}

func nonsense(expected string, message []byte) error {
	return fmt.Errorf("the peer sent %q where %s belongs; %s", message[:min(len(message), 24)], expected, SameOptions)
}
