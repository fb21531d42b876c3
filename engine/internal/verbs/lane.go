package verbs

// #include "shim.h"
import "C"

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"unsafe"

	"github.com/bandscope/bandscope/engine/internal/endpoint"
	"github.com/bandscope/bandscope/engine/internal/loop"
	"github.com/bandscope/bandscope/engine/internal/spec"
)

// Lane is the queue pairs that one poller serves, with a device context and memory of their own.
type Lane struct {
	plan    endpoint.Plan
	count   int
	release releases

	context           *C.struct_ibv_context
	port              C.struct_ibv_port_attr
	domain            *C.struct_ibv_pd
	sendCQ, receiveCQ *C.struct_ibv_cq
	queuePairs        []*C.struct_ibv_qp
	own, offered      area

	address endpoint.LaneAddress
	queues  loop.Queues
}

// releases undo a set-up, last step first.
type releases []func()

func (r *releases) add(release func()) { *r = append(*r, release) }

// Open makes count queue pairs that are ready to be connected, with their receives posted.
func Open(plan endpoint.Plan, count int) (*Lane, error) {
	l := &Lane{plan: plan, count: count}
	l.release.add(l.queues.Close)
	for _, step := range []func() error{
		l.openPort, l.allocateDomain, l.allocateAreas, l.createCompletionQueues, l.createQueuePairs, l.postReceives,
	} {
		if err := step(); err != nil {
			l.Close()
			return nil, err
		}
	}
	return l, nil
}

func (l *Lane) openPort() (err error) {
	s := l.plan.Spec
	if l.context, err = openDevice(s.Device); err != nil {
		return err
	}
	l.release.add(func() { C.ibv_close_device(l.context) })
	if err := check("query the port", C.query_port(l.context, C.uint8_t(s.Port), &l.port)); err != nil {
		return err
	}
	var gid C.union_ibv_gid
	if C.ibv_query_gid(l.context, C.uint8_t(s.Port), C.int(spec.Value(s.GIDIndex)), &gid) != 0 {
		return fmt.Errorf("cannot read GID %d of %s; `bandscope devices` lists those in use", spec.Value(s.GIDIndex), s.Device)
	}
	l.address.LID, l.address.GID = uint16(l.port.lid), netip.AddrFrom16(gid)
	l.address.Global = s.GIDIndex != nil || l.port.flags&C.IBV_QPF_GRH_REQUIRED != 0
	return nil
}

func (l *Lane) allocateDomain() error {
	domain, err := C.ibv_alloc_pd(l.context)
	if domain == nil {
		return callError("allocate a protection domain", err)
	}
	l.domain = domain
	l.release.add(func() { C.ibv_dealloc_pd(domain) })
	return nil
}

func (l *Lane) receives() bool { return answers(l.plan) && spec.Consumes(l.plan.Spec) }

func (l *Lane) sendDepth() int {
	if !posts(l.plan) {
		return 1
	}
	return max(1, l.plan.Spec.TxDepth)
}

func (l *Lane) receiveDepth() int {
	if !l.receives() {
		return 1
	}
	return l.plan.Spec.RxDepth
}

// An error completes every request, signalled or not, so each queue has room for them all.
func (l *Lane) createCompletionQueues() (err error) {
	if l.sendCQ, err = l.createCompletionQueue(l.sendDepth() * l.count); err != nil {
		return err
	}
	l.receiveCQ, err = l.createCompletionQueue(l.receiveDepth() * l.count)
	return err
}

func (l *Lane) createCompletionQueue(entries int) (*C.struct_ibv_cq, error) {
	queue, err := C.ibv_create_cq(l.context, C.int(entries), nil, nil, 0)
	if queue == nil {
		return nil, l.lockingError(fmt.Sprintf("create a completion queue of %d entries", entries), err)
	}
	l.release.add(func() { C.ibv_destroy_cq(queue) })
	return queue, nil
}

func (l *Lane) postReceives() error {
	if !l.receives() {
		return nil
	}
	s := l.plan.Spec
	receiving := loop.Receiving{CQ: unsafe.Pointer(l.receiveCQ), Size: s.Size, Depth: s.RxDepth, List: 1, Cycle: cycleFor(s)}
	for i, queuePair := range l.queuePairs {
		receiving.Queues = append(receiving.Queues, loop.ReceiveQueue{QP: unsafe.Pointer(queuePair), Local: l.offered.local(i)})
	}
	return l.queues.PostReceives(receiving)
}

// Address is what the other end's lane needs in order to connect.
func (l *Lane) Address() endpoint.LaneAddress { return l.address }

// Connect makes the queue pairs ready to send to the other end's.
func (l *Lane) Connect(ctx context.Context, peer endpoint.LaneAddress) error {
	if len(peer.QueuePairs) != l.count || !peer.GID.IsValid() {
		return fmt.Errorf("the peer offers %d queue pairs, not %d, or no address", len(peer.QueuePairs), l.count)
	}
	for i := range l.queuePairs {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := l.connect(i, peer); err != nil {
			return err
		}
	}
	if posts(l.plan) {
		l.queues.PrepareSends(l.sending(peer))
	}
	return nil
}

var opcodes = map[string]uint32{
	spec.Send: C.IBV_WR_SEND, spec.Write: C.IBV_WR_RDMA_WRITE, spec.Read: C.IBV_WR_RDMA_READ,
	spec.Atomic: C.IBV_WR_ATOMIC_FETCH_AND_ADD,
}

func (l *Lane) sending(peer endpoint.LaneAddress) loop.Sending {
	s := l.plan.Spec
	sending := loop.Sending{
		CQ: unsafe.Pointer(l.sendCQ), Opcode: opcodes[spec.Verb(s)], Size: s.Size, Depth: l.sendDepth(),
		SignalEvery: max(1, s.CQMod), List: max(1, s.PostList), Inline: l.inlineBytes() > 0, Cycle: cycleFor(s),
	}
	for i, theirs := range peer.QueuePairs {
		sending.Queues = append(sending.Queues, loop.SendQueue{
			QP: unsafe.Pointer(l.queuePairs[i]), Local: l.own.local(i),
			Remote: loop.Region{Address: theirs.Memory, Key: theirs.Key},
		})
	}
	return sending
}

// Loop returns the loop for one of the plan's jobs.
func (l *Lane) Loop(job endpoint.Job) loop.Loop {
	switch job {
	case endpoint.Stream:
		return l.queues.Stream
	case endpoint.Receive:
		return l.queues.Receive
	}
	ping, echo := l.queues.Exchange(l.own.message(l.plan.Spec.Size), l.offered.message(l.plan.Spec.Size))
	if job == endpoint.Ping {
		return ping
	}
	return echo
}

// Quiesce moves the queue pairs to the error state, after which the device leaves memory alone.
func (l *Lane) Quiesce() {
	for _, queuePair := range l.queuePairs {
		C.ibv_modify_qp(queuePair, &C.struct_ibv_qp_attr{qp_state: C.IBV_QPS_ERR}, C.IBV_QP_STATE)
	}
}

// Close releases the lane, queue pairs first and memory after.
func (l *Lane) Close() {
	for _, release := range slices.Backward(l.release) {
		release()
	}
}
