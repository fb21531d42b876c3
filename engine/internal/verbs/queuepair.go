package verbs

// #include "shim.h"
import "C"

import (
	"fmt"
	"math/rand/v2"
	"sort"

	"github.com/bandscope/bandscope/engine/internal/endpoint"
	"github.com/bandscope/bandscope/engine/internal/loop"
	"github.com/bandscope/bandscope/engine/internal/spec"
)

// inlineBytes is how much room for payload a request needs. Asking for more would make every
// entry of the queue larger.
func (l *Lane) inlineBytes() int {
	// Against another tool, smaller messages may follow on the same queue pair.
	if s := l.plan.Spec; posts(l.plan) && (s.Size <= l.address.Inline || spec.Stock(&s)) {
		return min(s.Size, l.address.Inline)
	}
	return 0
}

func (l *Lane) createQueuePair(sendDepth, inline int) (*C.struct_ibv_qp, error) {
	attributes := C.struct_ibv_qp_init_attr_ex{
		send_cq: l.sendCQ, recv_cq: l.receiveCQ, qp_type: roles[l.plan.Spec.Transport].kind,
		cap:       C.struct_ibv_qp_cap{max_send_wr: C.uint32_t(sendDepth), max_send_sge: 1, max_inline_data: C.uint32_t(inline)},
		comp_mask: C.IBV_QP_INIT_ATTR_PD, pd: l.threaded,
	}
	switch {
	case spec.Split(&l.plan.Spec): // Its target does the receiving.
	case l.shared != nil:
		attributes.srq = l.shared
	default:
		attributes.cap.max_recv_wr, attributes.cap.max_recv_sge = C.uint32_t(l.receiveDepth()), 1
	}
	// With only the domain in its mask, this is the classic call, which every device has.
	if l.address.PostAPI == spec.Builder {
		attributes.comp_mask |= C.IBV_QP_INIT_ATTR_SEND_OPS_FLAGS
		attributes.send_ops_flags = 1 << loop.Opcode(l.plan.Spec)
		if spec.Value(l.plan.Spec.Credits) {
			attributes.send_ops_flags |= C.IBV_QP_EX_WITH_RDMA_READ
		}
	}
	queuePair, err := l.create(&attributes, false)
	if queuePair == nil {
		return nil, l.rawError(fmt.Sprintf("create a %s queue pair %d deep", l.plan.Spec.Transport, sendDepth), err)
	}
	return queuePair, nil
}

// allows tries a queue pair and throws it away, since no verb reports these abilities.
func (l *Lane) allows(inline int) bool {
	queuePair, err := l.createQueuePair(1, inline)
	if err != nil {
		return false
	}
	defer C.ibv_destroy_qp(queuePair)
	return l.address.PostAPI != spec.Builder || C.ibv_qp_to_qp_ex(queuePair) != nil
}

func (l *Lane) settlePostAPI() error {
	given, transport := l.plan.Spec.PostAPI, l.plan.Spec.Transport
	if transport == spec.DC || transport == spec.SRD {
		l.address.PostAPI = spec.Builder
		return nil
	}
	if !posts(l.plan) {
		return nil
	}
	l.address.PostAPI = spec.Builder
	if given != spec.Classic && l.allows(0) {
		return nil
	}
	l.address.PostAPI = spec.Classic
	if given == spec.Builder && l.allows(0) {
		return endpoint.Refusal("post-api", "%s has no ibv_wr_* interface for this test; use --post-api classic", l.share.Device)
	}
	return nil
}

func (l *Lane) settleInline() error {
	given, wanted := l.plan.Spec.Inline, spec.DefaultInline(&l.plan.Spec)
	if given != nil {
		wanted = *given
	}
	l.address.Inline = wanted
	if wanted == 0 || !posts(l.plan) || l.allows(wanted) || !l.allows(0) {
		return nil
	}
	l.address.Inline = sort.Search(wanted, func(size int) bool { return !l.allows(size + 1) })
	if given == nil {
		return nil
	}
	return endpoint.Refusal("inline", "--inline %d is past %s's limit of %d bytes; give that or less",
		wanted, l.share.Device, l.address.Inline)
}

func (l *Lane) createQueuePairs() error {
	if err := l.settlePostAPI(); err != nil {
		return err
	}
	if err := l.settleInline(); err != nil {
		return err
	}
	for i := range l.share.Count {
		l.address.QueuePairs = append(l.address.QueuePairs, l.advertise(i))
		if !l.hasOwn() {
			continue
		}
		queuePair, err := l.createQueuePair(l.sendDepth(), l.inlineBytes())
		if err != nil {
			return err
		}
		l.queuePairs, l.address.QueuePairs[i].Number = append(l.queuePairs, queuePair), uint32(queuePair.qp_num)
		l.release.add(func() { C.ibv_destroy_qp(queuePair) })
		if err := l.initialise(queuePair, l.role()); err != nil {
			return err
		}
	}
	return nil
}

func (l *Lane) advertise(index int) endpoint.QueuePair {
	// A random first number keeps an earlier run's stray packets out of this one.
	address := endpoint.QueuePair{Sequence: rand.Uint32N(1 << 24)}
	if remoteAccess(l.plan) != 0 {
		address.Memory, address.Key = l.offered.remote(index)
	}
	if l.granted.buffer != nil {
		address.Credit, address.CreditKey = l.granted.remote(index)
	}
	return address
}

func (l *Lane) queuePairAccess() C.uint {
	if spec.Value(l.plan.Spec.Credits) {
		return remoteAccess(l.plan) | C.IBV_ACCESS_REMOTE_READ
	}
	return remoteAccess(l.plan)
}

// datagramKey is perftest's, or the one that rdma_cm hands out.
func (l *Lane) datagramKey() uint32 {
	if spec.Value(l.plan.Spec.RDMACM) {
		return C.RDMA_UDP_QKEY
	}
	return 0x11111111
}

func (l *Lane) initialise(queuePair *C.struct_ibv_qp, as role) error {
	s := l.plan.Spec
	attributes := C.struct_ibv_qp_attr{
		qp_state: C.IBV_QPS_INIT, port_num: C.uint8_t(l.share.Port), pkey_index: C.uint16_t(spec.Value(s.PKeyIndex)),
		qp_access_flags: l.queuePairAccess(), qkey: C.uint32_t(l.datagramKey()),
	}
	return check("initialise a queue pair", C.ibv_modify_qp(queuePair, &attributes, C.IBV_QP_STATE|as.initial))
}
