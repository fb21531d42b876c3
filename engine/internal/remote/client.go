package remote

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/user"
	"slices"
	"sync"
	"time"

	"github.com/bandscope/bandscope/engine/internal/endpoint"
	"github.com/bandscope/bandscope/engine/internal/facts"
)

// An agent that is alive may be slow to register gigabytes or to connect thousands of queue pairs.
const longestCall = 2 * time.Minute

// Client is the Endpoint behind an agent.
type Client struct {
	link       *link
	host, run  string
	route      endpoint.Route
	calls      int
	opened     bool
	replies    chan frame
	changed    chan struct{}
	terminated chan struct{}

	mutex  sync.Mutex
	latest endpoint.Report
	lost   *endpoint.Failure
}

func newClient(link *link, host, run string, route endpoint.Route) *Client {
	c := &Client{
		link: link, host: host, run: run, route: route,
		replies: make(chan frame, 8), changed: make(chan struct{}, 1), terminated: make(chan struct{}),
	}
	go c.listen()
	return c
}

func (c *Client) listen() {
	defer close(c.terminated)
	for {
		f, err := c.link.receive()
		if err != nil {
			c.lose(err)
			return
		}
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
}

func (c *Client) lose(err error) {
	c.link.close()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.lost = &endpoint.Failure{Kind: endpoint.PeerLost, Message: fmt.Sprintf(
		"lost the agent at %s: %v; check that `bandscope serve` still runs there, and then the link", c.host, err)}
	c.signal()
}

func (c *Client) keep(report endpoint.Report) {
	report.Failure = c.attribute(report.Failure)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.latest = report
	if report.Failure != nil || slices.ContainsFunc(report.Workers, func(w endpoint.Worker) bool { return w.Finished }) {
		c.signal()
	}
}

func (c *Client) signal() {
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

func (c *Client) attribute(failure *endpoint.Failure) *endpoint.Failure {
	if failure == nil {
		return nil
	}
	return endpoint.AsFailure(fmt.Errorf("on %s: %w", c.host, failure))
}

func (c *Client) call(ctx context.Context, request frame) (frame, error) {
	c.calls++
	request.ID, request.Run = c.calls, c.run
	c.link.send(request)
	for deadline := time.After(longestCall); ; {
		select {
		case reply := <-c.replies:
			if reply.ID != request.ID {
				continue // It answers a call that was given up.
			}
			if reply.Failure != nil {
				return reply, c.attribute(reply.Failure)
			}
			return reply, nil
		case <-c.terminated:
			return frame{}, c.lost
		case <-ctx.Done():
			return frame{}, ctx.Err()
		case <-deadline:
			c.link.close()
			return frame{}, fmt.Errorf("the agent at %s is stuck in %q; see dmesg there", c.host, request.Call)
		}
	}
}

// Route tells the addresses of the control connection.
func (c *Client) Route() endpoint.Route { return c.route }

// Describe implements endpoint.Endpoint.
func (c *Client) Describe(ctx context.Context, devices []string) (facts.Host, error) {
	reply, err := c.call(ctx, frame{Call: callDescribe, Devices: devices})
	return reply.Host, err
}

// Watch reads the counters of every port, and those named besides.
func (c *Client) Watch(ctx context.Context, names []string) ([]endpoint.Activity, error) {
	reply, err := c.call(ctx, frame{Call: callWatch, Counters: names})
	return reply.Ports, err
}

// Open implements endpoint.Endpoint.
func (c *Client) Open(ctx context.Context, plan endpoint.Plan) (endpoint.Address, error) {
	text, err := json.Marshal(plan)
	if err != nil {
		return endpoint.Address{}, err
	}
	c.opened = true
	reply, err := c.call(ctx, frame{Call: callOpen, Plan: text, Who: who()})
	return reply.Address.From(c.route.Peer), err
}

func who() string {
	host, _ := os.Hostname() // The agent adds the address in any case.
	if account, err := user.Current(); err == nil {
		return account.Username + "@" + host
	}
	return host
}

// Connect implements endpoint.Endpoint.
func (c *Client) Connect(ctx context.Context, peer endpoint.Address) error {
	_, err := c.call(ctx, frame{Call: callConnect, Address: peer})
	return err
}

// Start implements endpoint.Endpoint.
func (c *Client) Start(ctx context.Context) error {
	_, err := c.call(ctx, frame{Call: callStart})
	return err
}

// Report implements endpoint.Endpoint.
func (c *Client) Report() endpoint.Report {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	report := c.latest
	report.Failure = endpoint.Cause(report.Failure, c.lost)
	return report
}

// Changed implements endpoint.Endpoint.
func (c *Client) Changed() <-chan struct{} { return c.changed }

// Halt implements endpoint.Endpoint.
func (c *Client) Halt(ctx context.Context) (endpoint.Report, error) {
	_, err := c.call(ctx, frame{Call: callHalt})
	return c.Report(), err
}

// Stop implements endpoint.Endpoint.
func (c *Client) Stop(ctx context.Context, expect endpoint.Expectation) (endpoint.Report, error) {
	_, err := c.call(ctx, frame{Call: callStop, Expect: expect})
	return c.Report(), err
}

// Close implements endpoint.Endpoint. It waits for the agent, so that the next run finds it free.
func (c *Client) Close(cause string) {
	if c.opened {
		ctx, cancel := context.WithTimeout(context.Background(), longestSilence)
		defer cancel()
		request := frame{Call: callClose}
		if cause != "" {
			request.Failure = &endpoint.Failure{Message: cause}
		}
		_, _ = c.call(ctx, request) // Closing the connection releases the run too.
	}
	c.link.close()
	<-c.terminated
}
