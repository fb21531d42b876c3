package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"os"
	"os/user"
	"slices"
	"sync"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/peer/local"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/engine/wait"
)

// An agent that is alive may be slow to register gigabytes or to connect thousands of queue pairs.
const longestCall = 2 * time.Minute

// Client is the Endpoint behind an agent. Report and Changed may be called from any goroutine, and
// the other methods from one at a time.
type Client struct {
	// group, if set, has the host described once for all the runs that have it, so that they choose
	// the same ports even after one has gone down.
	group   string
	reached netip.Addr
	session *session
	run     string
	release func()
	// timeout bounds each call.
	timeout time.Duration
	calls   int
	// failed means that the run ended badly after it had started.
	started, failed bool
	// stuck is set once a call has gone unanswered, behind which any other would wait.
	stuck   *endpoint.Failure
	replies chan *frame
	changed chan struct{}

	mutex  sync.Mutex
	latest endpoint.Report
}

// take is called by the session's reader.
func (c *Client) take(f *frame) {
	if f.Report != nil {
		c.keep(*f.Report)
	}
	if f.ID != 0 {
		select {
		case c.replies <- f:
		default: // More replies than calls.
		}
	}
}

func (c *Client) keep(report endpoint.Report) {
	report.Failure = c.session.attribute(report.Failure)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.latest = report
	if report.Failure != nil || slices.ContainsFunc(report.Workers, func(w endpoint.Worker) bool { return w.Finished }) {
		wait.Signal(c.changed)
	}
}

func (c *Client) call(ctx context.Context, request *frame) (*frame, error) {
	c.calls++
	request.ID, request.Run = c.calls, c.run
	if c.stuck == nil || request.Call == callClose {
		c.session.link.send(request)
	}
	if c.stuck != nil {
		return &frame{}, c.stuck
	}
	for deadline := time.After(c.timeout + request.Expect.Timeout); ; {
		select {
		case reply := <-c.replies:
			if reply.ID != request.ID {
				continue // It answers a call that was given up.
			}
			if reply.Failure != nil {
				return reply, c.session.attribute(reply.Failure)
			}
			return reply, nil
		case <-c.session.terminated:
			return &frame{}, c.session.failure()
		case <-ctx.Done():
			return &frame{}, ctx.Err()
		case <-deadline:
			c.stuck = c.session.giveUp(request.Call)
			return &frame{}, c.stuck
		}
	}
}

// A stuckError names a call that an agent has not answered, though it is alive.
type stuckError string

func (e stuckError) Error() string { return fmt.Sprintf("it is stuck in %q", string(e)) }

// Route tells the addresses of the control connection.
func (c *Client) Route() endpoint.Route { return c.session.route }

// Traits implements endpoint.Endpoint.
func (c *Client) Traits() endpoint.Traits { return endpoint.Traits{} }

// Describe implements endpoint.Endpoint.
func (c *Client) Describe(ctx context.Context, devices []string) (model.Host, error) {
	known := c.session.described.Load()
	if known == nil || known.group != c.group || devices == nil || !slices.Equal(known.devices, devices) {
		reply, err := c.call(ctx, &frame{Call: callDescribe, Query: Query{Devices: devices}})
		if err != nil {
			return model.Host{}, err
		}
		known = &description{c.group, devices, spec.Value(reply.Host), reply.Own}
		if c.group != "" && devices != nil {
			c.session.described.Store(known)
		}
	}
	c.reached = known.reached
	return known.host, nil
}

// Reached is the host's own address on the way by which it was described, if it knows that.
func (c *Client) Reached() netip.Addr { return c.reached }

// Open implements endpoint.Endpoint.
func (c *Client) Open(ctx context.Context, plan endpoint.Plan) (endpoint.Address, error) {
	if c.session.isChild() {
		c.timeout = max(leastChildTimeout, plan.Spec.StallTimeout)
		if plan.OnGPU() {
			// A GPU's driver that nothing keeps loaded may take longer than that to start.
			defer func(usual time.Duration) { c.timeout = usual }(c.timeout)
			c.timeout = max(c.timeout, longestCall)
		}
		// Children share this process's cgroup, and cannot see what another is about to take.
		opened, err := local.ReserveMemory(plan)
		if err != nil {
			return endpoint.Address{}, err
		}
		defer opened()
	}
	text, err := json.Marshal(plan)
	if err != nil {
		return endpoint.Address{}, err
	}
	request := &frame{Call: callOpen, Plan: text, Who: who()}
	// The agent's own view of a direct connection holds even behind address translation.
	if control := c.Route(); plan.Route.Local != control.Peer || plan.Route.Peer != control.Local {
		request.Own, request.Other = plan.Route.Local, plan.Route.Peer
	}
	reply, err := c.call(ctx, request)
	return reply.Address.From(plan.Route.Local), err
}

var who = sync.OnceValue(func() string {
	host, _ := os.Hostname() // The agent adds the address in any case.
	if account, err := user.Current(); err == nil {
		return account.Username + "@" + host
	}
	return host
})

// Connect implements endpoint.Endpoint.
func (c *Client) Connect(ctx context.Context, peer endpoint.Address) error {
	_, err := c.call(ctx, &frame{Call: callConnect, Address: peer})
	return err
}

// Next implements endpoint.Endpoint.
func (c *Client) Next(ctx context.Context, stage endpoint.Stage) error {
	_, err := c.call(ctx, &frame{Call: callNext, Stage: &stage})
	return err
}

// Start implements endpoint.Endpoint.
func (c *Client) Start(ctx context.Context) error {
	c.started = true
	_, err := c.call(ctx, &frame{Call: callStart})
	return err
}

// Report implements endpoint.Endpoint.
func (c *Client) Report() endpoint.Report {
	c.mutex.Lock()
	report := c.latest
	c.mutex.Unlock()
	report.Failure = endpoint.Cause(report.Failure, c.session.failure())
	return report
}

// Changed implements endpoint.Endpoint.
func (c *Client) Changed() <-chan struct{} { return c.changed }

// Loss implements endpoint.Endpoint. If the agent has fallen silent, it waits to learn whether it is gone.
func (c *Client) Loss(ctx context.Context) *endpoint.Failure {
	for c.session.failure() == nil && c.session.link.overdue() && ctx.Err() == nil {
		time.Sleep(20 * time.Millisecond)
	}
	return c.session.failure()
}

// windDown makes a call that ends pollers, which a child has little time for.
func (c *Client) windDown(ctx context.Context, request *frame) (endpoint.Report, error) {
	if c.session.isChild() {
		c.timeout = leastChildTimeout
	}
	_, err := c.call(ctx, request)
	return c.Report(), err
}

// Halt implements endpoint.Endpoint.
func (c *Client) Halt(ctx context.Context) (endpoint.Report, error) {
	return c.windDown(ctx, &frame{Call: callHalt})
}

// Stop implements endpoint.Endpoint.
func (c *Client) Stop(ctx context.Context, expect endpoint.Expectation) (endpoint.Report, error) {
	return c.windDown(ctx, &frame{Call: callStop, Expect: expect})
}

// Close implements endpoint.Endpoint. It waits a little for the agent. If a device takes longer to
// let go, the result is not held up, and the agent makes the next run wait instead.
func (c *Client) Close(cause string) {
	defer c.release()
	if c.calls == 0 {
		return
	}
	request := &frame{Call: callClose}
	if cause != "" {
		request.Failure, c.failed = &endpoint.Failure{Message: cause}, c.started
	}
	c.timeout = longestSilence
	_, _ = c.call(context.Background(), request) // The agent closes the end in any case.
}
