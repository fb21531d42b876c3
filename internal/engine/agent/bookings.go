package agent

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/memory"
	"github.com/bandscope/bandscope/internal/engine/peer/local"
	"github.com/bandscope/bandscope/internal/engine/spec"
)

const (
	// A client that has just died still holds the agent while its run is taken down.
	busyGrace = time.Second
	// A device behind a dead link can take most of this to let go.
	longestClose   = time.Minute
	mostTests      = 1024
	mostQueuePairs = 32768
)

// bookings give an agent to one group of tests at a time, so that none disturbs another's figures
// unasked. Only a group's client knows its name.
type bookings struct {
	mutex       sync.Mutex
	group, user string
	since       time.Time
	held        booking
	// freed is closed when the group's last test ends.
	freed chan struct{}
	// closing counts the tests that their client takes for ended, and closed is closed when none is left.
	closing int
	closed  chan struct{}
}

type booking struct{ tests, queuePairs, bytes int }

func (c booking) plus(other booking, times int) booking {
	return booking{c.tests + times*other.tests, c.queuePairs + times*other.queuePairs, c.bytes + times*other.bytes}
}

func (c booking) check() error {
	const advice = "; run fewer at once, or lower --size or --qps"
	switch {
	case c.tests > mostTests:
		return endpoint.Refusal("", "the agent has its limit of %d tests at once; run fewer", mostTests)
	case c.queuePairs > mostQueuePairs:
		return endpoint.Refusal("qps", "the tests would have %d queue pairs or sockets at once, and the agent's limit is %d"+advice, c.queuePairs, mostQueuePairs)
	case c.tests > 1 && c.bytes > memory.Limit():
		return endpoint.Refusal("", "the tests would have %d MiB of buffers and work requests at once, and the limit is %d MiB, a quarter of the host's memory"+advice,
			c.bytes>>20, memory.Limit()>>20)
	}
	return nil
}

// book takes the agent for a test, or says who has it.
func (b *bookings) book(ctx context.Context, user string, plan endpoint.Plan) (release func(), err error) {
	wanted := booking{1, spec.Connections(&plan.Spec) * len(plan.Rails), local.MemoryNeeded(plan).Total()}
	if err := b.awaitClosing(ctx, plan.Group); err != nil {
		return nil, err
	}
	for end := time.Now().Add(busyGrace); ; {
		freed, err := b.try(user, plan.Group, wanted)
		if err == nil {
			return func() { b.release(wanted) }, nil
		}
		if freed == nil {
			return nil, err
		}
		select {
		case <-freed:
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(time.Until(end)):
			return nil, err
		}
	}
}

// try returns something to wait for if another group has the agent.
func (b *bookings) try(user, group string, wanted booking) (<-chan struct{}, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.held.tests > 0 && (group != b.group || group == "") {
		return b.freed, fmt.Errorf(endpoint.Busy+" with %s, started %s ago; wait for that to end, "+
			"or start a second agent with `bandscope serve --listen :PORT`", b.user, time.Since(b.since).Round(time.Second))
	}
	if err := b.held.plus(wanted, 1).check(); err != nil {
		return nil, err
	}
	if b.held.tests == 0 {
		b.group = group
		b.user = user
		b.since = time.Now()
		b.freed = make(chan struct{})
	}
	b.held = b.held.plus(wanted, 1)
	return nil, nil
}

func (b *bookings) release(held booking) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.held = b.held.plus(held, -1)
	if b.held.tests == 0 {
		close(b.freed)
	}
}

// whileClosing makes the group's next test wait for finish.
func (b *bookings) whileClosing(finish func()) {
	b.mutex.Lock()
	if b.closing++; b.closing == 1 {
		b.closed = make(chan struct{})
	}
	b.mutex.Unlock()
	finish()
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.closing--; b.closing == 0 {
		close(b.closed)
	}
}

// awaitClosing waits for the ends that the group's client has stopped waiting for.
func (b *bookings) awaitClosing(ctx context.Context, group string) error {
	b.mutex.Lock()
	waits, closed := b.closing > 0 && group == b.group, b.closed
	b.mutex.Unlock()
	if waits {
		select {
		case <-closed:
		case <-time.After(longestClose):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
