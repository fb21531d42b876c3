package loop

// #include "queues.h"
import "C"

import "unsafe"

// Cycle is how messages step through a buffer: Slots places, Stride bytes apart.
type Cycle struct{ Stride, Slots int }

func (c Cycle) toC() C.struct_cycle {
	return C.struct_cycle{stride: C.uint64_t(c.Stride), span: C.uint64_t(c.Stride * c.Slots)}
}

// Region is registered memory as a work request names it.
type Region struct {
	Address uint64
	Key     uint32
}

// SendQueue is a queue pair (struct ibv_qp *) with the memory that its requests name.
type SendQueue struct {
	QP            unsafe.Pointer
	Local, Remote Region
}

// Sending describes send queues that share a completion queue (struct ibv_cq *).
type Sending struct {
	CQ     unsafe.Pointer
	Queues []SendQueue
	// Opcode is an enum ibv_wr_opcode.
	Opcode                         uint32
	Size, Depth, SignalEvery, List int
	Inline                         bool
	Cycle                          Cycle
}

// ReceiveQueue is a queue pair with the memory that it receives into.
type ReceiveQueue struct {
	QP    unsafe.Pointer
	Local Region
}

// Receiving describes receive queues that share a completion queue.
type Receiving struct {
	CQ                unsafe.Pointer
	Queues            []ReceiveQueue
	Size, Depth, List int
	Cycle             Cycle
}

// Queues is the state of the verbs loops of one lane. Its zero value is ready for use.
type Queues struct {
	arena  arena
	outbox *C.struct_outbox
	inbox  *C.struct_inbox
}

// PrepareSends makes ready for Stream, Ping and Echo.
func (q *Queues) PrepareSends(s Sending) {
	channels := allocate[C.struct_channel](&q.arena, len(s.Queues))
	requests := allocate[C.struct_ibv_send_wr](&q.arena, len(s.Queues)*s.List)
	pieces := allocate[C.struct_ibv_sge](&q.arena, len(s.Queues)*s.List)
	for i, queue := range s.Queues {
		channels[i] = C.struct_channel{
			qp: (*C.struct_ibv_qp)(queue.QP), requests: &requests[i*s.List], pieces: &pieces[i*s.List],
			local: C.uint64_t(queue.Local.Address), lkey: C.uint32_t(queue.Local.Key),
			remote: C.uint64_t(queue.Remote.Address), rkey: C.uint32_t(queue.Remote.Key),
		}
	}
	q.outbox = &allocate[C.struct_outbox](&q.arena, 1)[0]
	*q.outbox = C.struct_outbox{
		cq: (*C.struct_ibv_cq)(s.CQ), channels: &channels[0], channel_count: C.uint32_t(len(channels)),
		opcode: s.Opcode, size: C.uint32_t(s.Size), depth: C.uint32_t(s.Depth),
		signal_every: C.uint32_t(s.SignalEvery), list: C.uint32_t(s.List), cycle: s.Cycle.toC(),
	}
	if s.Inline {
		q.outbox.flags = C.IBV_SEND_INLINE
	}
}

// PostReceives fills the receive queues, and makes ready for Receive, Ping and Echo.
func (q *Queues) PostReceives(r Receiving) error {
	pools := allocate[C.struct_pool](&q.arena, len(r.Queues))
	requests := allocate[C.struct_ibv_recv_wr](&q.arena, len(r.Queues)*r.List)
	pieces := allocate[C.struct_ibv_sge](&q.arena, len(r.Queues)*r.List)
	for i, queue := range r.Queues {
		pools[i] = C.struct_pool{
			qp: (*C.struct_ibv_qp)(queue.QP), requests: &requests[i*r.List], pieces: &pieces[i*r.List],
			local: C.uint64_t(queue.Local.Address), lkey: C.uint32_t(queue.Local.Key),
		}
	}
	q.inbox = &allocate[C.struct_inbox](&q.arena, 1)[0]
	*q.inbox = C.struct_inbox{
		cq: (*C.struct_ibv_cq)(r.CQ), pools: &pools[0], pool_count: C.uint32_t(len(pools)),
		size: C.uint32_t(r.Size), depth: C.uint32_t(r.Depth), list: C.uint32_t(r.List), cycle: r.Cycle.toC(),
	}
	scratch := &allocate[C.struct_meter](&q.arena, 1)[0]
	C.inbox_fill(q.inbox, scratch)
	return failure(&scratch.failure)
}

// Stream is the Loop that sends as fast as the queues allow.
func (q *Queues) Stream(m *Meter) { C.verbs_stream(q.outbox, m.c) }

// Receive is the Loop that takes a Stream's messages.
func (q *Queues) Receive(m *Meter) { C.verbs_receive(q.inbox, m.c) }

// Exchange returns the two Loops of a latency test, whose messages are sent from and received
// into the given memory, which is not Go's.
func (q *Queues) Exchange(sent, received []byte) (ping, echo Loop) {
	exchange := &allocate[C.struct_exchange](&q.arena, 1)[0]
	*exchange = C.struct_exchange{
		outbox: q.outbox, inbox: q.inbox, last_sent: lastByte(sent), last_received: lastByte(received),
	}
	return func(m *Meter) { C.verbs_ping(exchange, m.c) }, func(m *Meter) { C.verbs_echo(exchange, m.c) }
}

func lastByte(message []byte) *C.uint8_t {
	if len(message) == 0 {
		return nil
	}
	return (*C.uint8_t)(&message[len(message)-1])
}

// Close frees the state, once its loops have ended.
func (q *Queues) Close() { q.arena.free() }
