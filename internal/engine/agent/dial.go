package agent

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"syscall"

	"github.com/bandscope/bandscope/internal/text"

	"github.com/bandscope/bandscope/internal/engine/endpoint"
)

// dial connects to the agent at name[:port].
func dial(ctx context.Context, host, token string) (*session, error) {
	address, err := parseHost(host)
	if err != nil {
		return nil, err
	}
	var tokenErr error
	var tokenFile string
	if token == "" {
		// The message for trouble with it depends on what the agent asks for.
		token, tokenFile, tokenErr = loadToken()
	}
	config, err := trust(token, token, "")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, longestSilence)
	defer cancel()
	raw, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, explainDial(address, err)
	}
	connection := tls.Client(raw, config)
	if err := connection.HandshakeContext(ctx); err != nil {
		_ = raw.Close()
		return nil, explainHandshake(address, token, tokenErr, err)
	}
	route := endpoint.Route{
		Local: AddressOf(raw.LocalAddr()), Peer: AddressOf(raw.RemoteAddr()), Unverified: holds(connection.ConnectionState(), ""),
	}
	// Anyone can pose as such an agent, so a token, even one that cannot be read, would otherwise protect nothing.
	if hasToken := token != "" && token != NoToken || tokenErr != nil && tokenFile != ""; hasToken && route.Unverified {
		_ = raw.Close()
		return nil, fmt.Errorf("the agent at %s admits anyone, so it cannot prove that it is yours, and this end has a token; "+
			"if you started it with --no-auth, set %s=%s here", address, TokenVariable, NoToken)
	}
	return newSession(newLink(connection), host, route, func(err error) string {
		return fmt.Sprintf("lost the agent at %s: %v; check that `bandscope serve` still runs there, and then the link", host, err)
	}), nil
}

func explainDial(address string, err error) error {
	name, port, _ := net.SplitHostPort(address)
	if _, unknown := errors.AsType[*net.DNSError](err); unknown {
		return fmt.Errorf("cannot find the host %q; check the name, or give its address", name)
	}
	if errors.Is(err, syscall.ECONNREFUSED) {
		return fmt.Errorf("no agent listens at %s (connection refused); start `bandscope serve` there, or name the host as ssh://NAME", address)
	}
	if inner, found := errors.AsType[*net.OpError](err); found {
		err = inner.Err
	}
	return fmt.Errorf("cannot reach %s (%w); check that the host is up and that no firewall blocks TCP port %s",
		address, err, port)
}

func explainHandshake(address, token string, tokenErr, err error) error {
	const advice = "set " + TokenVariable + " to the one that `bandscope serve` printed or named there"
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%s took the connection but did not answer; check that `bandscope serve` runs there "+
			"and is not suspended", address)
	case !errors.Is(err, errOtherToken):
		return fmt.Errorf("what listens at %s is not a bandscope agent (%s); check the port", address, text.Strip(err.Error()))
	case tokenErr != nil:
		return fmt.Errorf("the agent at %s %s, but %w", address, endpoint.NeedsToken, tokenErr)
	case token == "" || token == NoToken:
		return fmt.Errorf("the agent at %s %s and this end has none; %s", address, endpoint.NeedsToken, advice)
	}
	return fmt.Errorf("%s at %s; %s", endpoint.WrongToken, address, advice)
}
