package remote

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/bandscope/bandscope/engine/internal/endpoint"
	"github.com/bandscope/bandscope/engine/internal/facts"
	"github.com/bandscope/bandscope/engine/internal/local"
	"github.com/bandscope/bandscope/engine/internal/ofi"
	"github.com/bandscope/bandscope/engine/internal/spec"
)

// A client that has just died still holds the agent while its run is taken down.
const busyGrace = time.Second

// An agent runs the far end of tests, one at a time, so that none disturbs another's figures.
type agent struct {
	log  func(string)
	turn chan struct{}
	// isChild lets libfabric into this process.
	isChild bool

	mutex     sync.Mutex
	user, run string
	// probed means that a probe runs beside the run.
	probed bool
	since  time.Time
}

// Serve admits holders of the token, or with none anyone, until ctx ends. It closes the listener.
func Serve(ctx context.Context, listener net.Listener, token string, log func(string)) error {
	config, err := trust(token, token)
	if err != nil {
		return err
	}
	if token == "" {
		config.ClientAuth, config.VerifyConnection = tls.NoClientCert, nil
	}
	a := &agent{log: log, turn: make(chan struct{}, 1)}
	var sessions sync.WaitGroup
	defer sessions.Wait()
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	for {
		connection, err := listener.Accept()
		switch {
		case err == nil:
			sessions.Go(func() { a.admit(ctx, tls.Server(connection, config)) })
		case errors.Is(err, net.ErrClosed):
			return nil
		default:
			// Descriptors have run out; handshakes that time out will free some.
			time.Sleep(heartbeatEvery)
		}
	}
}

func (a *agent) admit(ctx context.Context, connection *tls.Conn) {
	handshake, cancel := context.WithTimeout(ctx, longestSilence)
	defer cancel()
	if err := connection.HandshakeContext(handshake); err != nil {
		// A client with another token finds that out first, and hangs up with an alert.
		a.log(fmt.Sprintf("refused %s: no handshake with this agent's token (%s)", AddressOf(connection.RemoteAddr()), plain(err.Error())))
		_ = connection.NetConn().Close()
		return
	}
	a.converse(ctx, newLink(connection))
}

// reserve takes the agent for a user, or says who has it.
func (a *agent) reserve(ctx context.Context, user, run string) (release func(), err error) {
	select {
	case a.turn <- struct{}{}:
		a.mutex.Lock()
		defer a.mutex.Unlock()
		a.user, a.run, a.probed, a.since = user, run, false, time.Now()
		return a.release, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(busyGrace):
		a.mutex.Lock()
		defer a.mutex.Unlock()
		return nil, fmt.Errorf("the agent is busy with %s, started %s ago; wait for that to end, "+
			"or start a second agent with `bandscope serve --listen :PORT`", a.user, time.Since(a.since).Round(time.Second))
	}
}

func (a *agent) release() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.run = ""
	<-a.turn
}

// join admits one probe beside the run that has the agent, whose id only its client knows.
func (a *agent) join(run string) (release func(), err error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.run != run || a.probed {
		return nil, errors.New("the run that this probe belongs to has ended, or has a probe already")
	}
	a.probed = true
	return func() {}, nil
}

func (a *agent) endFor(ctx context.Context, s spec.Spec, route endpoint.Route) (endpoint.Endpoint, error) {
	if a.isChild {
		return local.New(local.Sysfs(), route.Local), nil
	}
	return OwnEnd(ctx, s, local.Sysfs(), route)
}

func (a *agent) providers(ctx context.Context) ([]facts.Provider, error) {
	if a.isChild {
		return ofi.Providers()
	}
	return Providers(ctx)
}
