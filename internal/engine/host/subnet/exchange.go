package subnet

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	// Subnet packets have no flow control, and compete with the manager's. OpenSM has four outstanding by default,
	// and ibnetdiscover two, in both cases perhaps all at one node.
	mostOutstanding, mostAtOneNode = 4, 2
	// A node that has missed so many requests in a row is sent no more.
	mostMisses = 3
	// Every cable of a silent switch costs a timeout, so after the first few they are shorter.
	// After the last, or after longestExchange, nothing more is sent.
	patientTimeouts, mostTimeouts = 8, 512
	longestExchange               = 5 * time.Minute
	// glance is how often a wait looks up, and the grace that the kernel has to report a timeout.
	glance = 50 * time.Millisecond
	// longestDrain is how long a cancelled exchange waits for what it has sent.
	longestDrain = time.Second
)

// A patience is how often a request is sent, and how long each waits.
type patience struct {
	tries int
	each  time.Duration
}

// An answerFunc is given bytes that last only until it returns.
type answerFunc func(data []byte, err error)

type errand struct {
	request
	done        answerFunc
	transaction uint32
	deadline    time.Time
}

// An exchange sends requests in order, a few at a time. All of it runs on the goroutine that calls finish.
type exchange struct {
	wire                wire
	origin              origin
	began               time.Time
	queued, outstanding []*errand
	// ready has the answers that need no request.
	ready          []func()
	transaction    uint32
	sent, timeouts int
	mad            [madBytes]byte
}

func newExchange(w wire, from origin) *exchange {
	return &exchange{wire: w, origin: from, began: time.Now(), transaction: rand.Uint32()}
}

// ask has done called once, from finish. It may ask for more.
func (x *exchange) ask(r request, done answerFunc) {
	x.queued = append(x.queued, &errand{request: r, done: done})
}

// give is ask for an answer that is known already.
func (x *exchange) give(data []byte, err error, done answerFunc) {
	x.ready = append(x.ready, func() { done(data, err) })
}

func (x *exchange) isSpent() bool {
	return x.timeouts >= mostTimeouts || time.Since(x.began) > longestExchange
}

// finish returns when every request has had its answer or its error.
func (x *exchange) finish(ctx context.Context) error {
	for ctx.Err() == nil {
		switch {
		case len(x.ready) > 0:
			shift(&x.ready)()
		case len(x.queued) > 0 && x.hasRoomFor(x.queued[0]):
			x.send(shift(&x.queued))
		case len(x.outstanding) == 0:
			return nil
		default:
			if err := x.receive(); err != nil {
				return err
			}
		}
	}
	x.drain()
	return ctx.Err()
}

func (x *exchange) hasRoomFor(next *errand) bool {
	atNode := 0
	for _, sent := range x.outstanding {
		if sent.to.lid == next.to.lid && bytes.Equal(sent.to.path, next.to.path) {
			atNode++
		}
	}
	return len(x.outstanding) < mostOutstanding && atNode < mostAtOneNode
}

func shift[T any](queue *[]T) (first T) {
	first, (*queue)[0] = (*queue)[0], first
	*queue = (*queue)[1:]
	return first
}

// drain keeps an answer from arriving at a port that has closed, or at the next exchange.
func (x *exchange) drain() {
	for end := time.Now().Add(longestDrain); len(x.outstanding) > 0 && time.Now().Before(end); {
		if x.receive() != nil {
			return
		}
	}
}

func (x *exchange) patienceFor(r *request) patience {
	switch {
	case r.table:
		return patience{2, 5 * time.Second}
	case r.class != administrationClass && x.timeouts >= patientTimeouts:
		return patience{2, 100 * time.Millisecond}
	}
	return patience{3, 500 * time.Millisecond}
}

func (x *exchange) send(e *errand) {
	if e.to.misses >= mostMisses || x.isSpent() {
		e.done(nil, errSilent)
		return
	}
	x.transaction++
	e.encode(x.mad[:], x.transaction)
	wait := x.patienceFor(&e.request)
	if err := x.wire.send(x.mad[:], e.to.lid, wait); err != nil {
		e.done(nil, err)
		return
	}
	e.transaction, e.deadline = x.transaction, time.Now().Add(time.Duration(wait.tries)*wait.each+glance)
	x.outstanding = append(x.outstanding, e)
	x.sent++
}

func (x *exchange) receive() error {
	mad, err := x.wire.receive(glance)
	if err != nil {
		return err
	}
	if len(mad) >= headerBytes {
		// The upper half of the number is the kernel's.
		transaction := bigEndian.Uint32(mad[transactionAt:])
		if e := x.take(func(e *errand) bool { return e.transaction == transaction }); e != nil {
			data, err := e.payload(mad)
			x.settle(e, data, err)
			return nil
		}
	}
	if e := x.take(func(e *errand) bool { return time.Now().After(e.deadline) }); e != nil {
		x.settle(e, nil, errSilent)
	}
	return nil
}

func (x *exchange) take(wanted func(*errand) bool) *errand {
	at := slices.IndexFunc(x.outstanding, wanted)
	if at < 0 {
		return nil
	}
	e := x.outstanding[at]
	x.outstanding = slices.Delete(x.outstanding, at, at+1)
	return e
}

func (x *exchange) settle(e *errand, data []byte, err error) {
	if errors.Is(err, errSilent) {
		e.to.misses++
		x.timeouts++
	} else {
		e.to.misses = 0
	}
	e.done(data, err)
}
