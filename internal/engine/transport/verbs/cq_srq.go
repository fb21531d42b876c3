package verbs

// #include "shim.h"
import "C"

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/bandscope/bandscope/internal/engine/spec"
)

func (l *Lane) sendDepth() int {
	switch s := l.plan.Spec; {
	case l.plan.Tool.Frames.Depth != 0:
		return l.plan.Tool.Frames.Depth
	case !posts(l.plan):
		return 1
	case spec.Value(s.Credits):
		return s.TxDepth + 1 // The request for credits needs a place too.
	default:
		return max(1, s.TxDepth)
	}
}

func (l *Lane) receiveDepth() int {
	if !l.receives() {
		return 1
	}
	if l.needsFirstDatagram() {
		return l.plan.Spec.RxDepth + 1
	}
	return l.plan.Spec.RxDepth
}

func (l *Lane) receiveQueues() int {
	if l.plan.Spec.SRQ {
		return 1
	}
	return l.share.Count
}

// An error completes every request, signalled or not, so each queue has room for them all.
func (l *Lane) createCQs() (err error) {
	if l.sendCQ, err = l.createCQ(l.sendDepth() * l.share.Count); err != nil {
		return err
	}
	l.recvCQ, err = l.createCQ(l.receiveDepth() * l.receiveQueues())
	return err
}

func (l *Lane) createCQ(entries int) (*C.struct_ibv_cq, error) {
	var events *C.struct_ibv_comp_channel
	if l.plan.Spec.Events {
		var err error
		if events, err = C.ibv_create_comp_channel(l.context); events == nil {
			return nil, callError("create a completion channel", err)
		}
		l.cleanup.Add(func() { C.ibv_destroy_comp_channel(events) })
		if err := unix.SetNonblock(int(events.fd), true); err != nil {
			return nil, err
		}
	}
	vector := C.int(l.plan.Tool.Vector+l.share.Lane) % max(1, l.context.num_comp_vectors)
	if queue := l.createLocklessCQ(entries, events, vector); queue != nil {
		return queue, nil
	}
	queue, err := C.ibv_create_cq(l.context, C.int(entries), nil, events, vector)
	if queue == nil {
		return nil, l.lockingError(fmt.Sprintf("create a completion queue of %d entries", entries),
			pinnedFor(entries*entryBytes), err)
	}
	l.cleanup.Add(func() { C.ibv_destroy_cq(queue) })
	return queue, nil
}

// createLocklessCQ serves latency tests, where the lock would be in every sample. A bandwidth test takes it once for
// a whole batch, which costs less than a call of ibv_next_poll for each completion. It returns nil where the device
// has no such queue, and the ordinary call then names any failure.
func (l *Lane) createLocklessCQ(entries int, events *C.struct_ibv_comp_channel, vector C.int) *C.struct_ibv_cq {
	if !l.pollsWithoutLock() || !spec.IsLatency(&l.plan.Spec) {
		return nil
	}
	queue := C.ibv_cq_ex_to_cq(C.ibv_create_cq_ex(l.context, &C.struct_ibv_cq_init_attr_ex{
		cqe: C.uint32_t(entries), channel: events, comp_vector: C.uint32_t(vector),
		comp_mask: C.IBV_CQ_INIT_ATTR_MASK_FLAGS, flags: C.IBV_CREATE_CQ_ATTR_SINGLE_THREADED,
	}))
	if queue != nil {
		l.locklessCQs = append(l.locklessCQs, queue)
		l.cleanup.Add(func() { C.ibv_destroy_cq(queue) })
	}
	return queue
}

func (l *Lane) createSRQ() (err error) {
	if (!l.plan.Spec.SRQ || !l.receives()) && !l.hasTargets() {
		return nil
	}
	size := C.struct_ibv_srq_attr{max_wr: C.uint32_t(l.receiveDepth()), max_sge: 1}
	create := l.createBasicSRQ
	if l.plan.Spec.Transport == spec.XRC {
		create = l.createXRCSRQ
	}
	if l.srq, err = create(size); err != nil {
		return err
	}
	l.cleanup.Add(func() { C.ibv_destroy_srq(l.srq) })
	return nil
}

func (l *Lane) createBasicSRQ(size C.struct_ibv_srq_attr) (*C.struct_ibv_srq, error) {
	attributes := C.struct_ibv_srq_init_attr{attr: size}
	srq, err := C.ibv_create_srq(l.parentPD, &attributes)
	if srq == nil {
		return nil, l.lockingError("create a shared receive queue", pinnedFor(int(size.max_wr)*entryBytes), err)
	}
	if attributes.attr.max_wr < size.max_wr {
		C.ibv_destroy_srq(srq)
		return nil, l.receiveRefusal(int(attributes.attr.max_wr))
	}
	return srq, nil
}
