package remote

import (
	"bytes"
	"context"
	"errors"
	"net"
	"strings"
	"testing"

	"github.com/bandscope/bandscope/engine/internal/endpoint"
	"github.com/bandscope/bandscope/engine/internal/spec"
)

// A diary is an end that only notes what it is asked.
type diary struct {
	endpoint.Endpoint
	calls []string
}

func (d *diary) note(call string) error { d.calls = append(d.calls, call); return nil }

func (d *diary) Open(context.Context, endpoint.Plan) (endpoint.Address, error) {
	return endpoint.Address{}, d.note("open")
}
func (d *diary) Connect(context.Context, endpoint.Address) error { return d.note("connect") }
func (d *diary) Start(context.Context) error                     { return d.note("start") }
func (d *diary) Report() endpoint.Report                         { return endpoint.Report{} }
func (d *diary) Changed() <-chan struct{}                        { return nil }
func (d *diary) Close(string)                                    { _ = d.note("close") }

func (d *diary) Stop(context.Context, endpoint.Expectation) (endpoint.Report, error) {
	return endpoint.Report{}, d.note("stop")
}

// firstRelease stands for an end that neither sends nor reads and_connect and and_close.
type firstRelease struct{ net.Conn }

func (c firstRelease) Write(line []byte) (int, error) {
	return c.Conn.Write(bytes.ReplaceAll(line, []byte(`"and_c`), []byte(`"xxx_c`)))
}

func TestShortcutsLeaveTheStepsAsTheyAre(t *testing.T) {
	for _, c := range []struct {
		test, transport   string
		initiator, oldEnd bool
		calls             int
	}{
		{"write_bw", "rc", true, false, 3}, {"write_bw", "rc", false, false, 2}, {"write_bw", "rc", false, true, 4}, {"write_bw", "rc", true, true, 4},
		{"send_bw", "rc", true, false, 4}, {"send_bw", "ud", true, false, 5}, {"send_bw", "tcp", true, false, 5}, {"send_bw", "tcp", false, false, 4},
	} {
		ctx, end, served := t.Context(), &diary{}, make(chan struct{})
		near, far := net.Pipe()
		if c.oldEnd {
			near = firstRelease{near}
		}
		a := &agent{log: func(string) {}, endFor: func(endpoint.Plan) (endpoint.Endpoint, error) { return end, nil }}
		go func() { defer close(served); a.converse(ctx, newLink(far)) }()
		s := newSession(newLink(near), "host", endpoint.Route{}, error.Error)
		client := s.client("", s.end)
		plan := endpoint.Plan{Spec: spec.Spec{Test: c.test, Transport: c.transport}, Initiator: c.initiator, Rails: []endpoint.Rail{{}}}
		if plan.Passive() {
			plan.Opened = &endpoint.Address{}
		}
		_, opening := client.Open(ctx, plan)
		starting := errors.Join(client.Connect(ctx, endpoint.Address{}), client.Start(ctx))
		_, stopping := client.Stop(ctx, endpoint.Expectation{})
		client.Close("")
		<-served
		steps := strings.Join(end.calls, " ")
		if err := errors.Join(opening, starting, stopping); err != nil || steps != "open connect start stop close" || client.calls != c.calls {
			t.Errorf("%+v: %q in %d calls (%v)", c, steps, client.calls, err)
		}
	}
}
