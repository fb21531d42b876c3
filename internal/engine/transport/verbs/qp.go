package verbs

// #include "shim.h"
// #include "vendor.h"
import "C"

import (
	"fmt"
	"math/bits"
	"math/rand/v2"

	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/spec"
)

// inlineBytes is how much room for payload a request needs. Asking for more would make every
// entry of the queue larger.
func (l *Lane) inlineBytes() int {
	// Against another tool, smaller messages may follow on the same queue pair.
	if s := l.plan.Spec; posts(l.plan) && (s.Size <= l.address.Inline || l.plan.Peer.External) {
		return min(s.Size, l.address.Inline)
	}
	return 0
}

// ownReceives is the depth of each queue pair's receive queue. It has none if a target or an SRQ receives.
func (l *Lane) ownReceives() int {
	if spec.HasSeparateTargetQP(&l.plan.Spec) || l.srq != nil {
		return 0
	}
	return l.receiveDepth()
}

// createQP leaves its error as the driver gave it, which may be nil.
func (l *Lane) createQP(asked qpCaps) (*C.struct_ibv_qp, error) {
	attributes := C.struct_ibv_qp_init_attr_ex{
		send_cq: l.sendCQ, recv_cq: l.recvCQ, qp_type: qpTypes[l.plan.Spec.Transport].kind,
		comp_mask: C.IBV_QP_INIT_ATTR_PD, pd: l.parentPD,
	}
	if !spec.HasSeparateTargetQP(&l.plan.Spec) {
		attributes.srq = l.srq
	}
	// With only the domain in its mask, this is the classic call, which every device has.
	if l.address.PostAPI == spec.Builder {
		attributes.comp_mask |= C.IBV_QP_INIT_ATTR_SEND_OPS_FLAGS
		attributes.send_ops_flags = 1 << opcode(l.plan.Spec)
		if spec.Value(l.plan.Spec.Credits) {
			attributes.send_ops_flags |= C.IBV_QP_EX_WITH_RDMA_READ
		}
	}
	return createWithCaps(l.context, l.qpKind(false), &attributes, asked)
}

func (l *Lane) creationError(asked qpCaps, err error) error {
	if declined(err) {
		if refusal := l.depthRefusal(asked); refusal != nil {
			return refusal
		}
	}
	return l.rawError(fmt.Sprintf("create a %s queue pair %d deep", l.plan.Spec.Transport, asked.sends), err)
}

func (l *Lane) createQueuePairs() error {
	for i := range l.share.Count {
		l.address.QueuePairs = append(l.address.QueuePairs, l.advertise(i))
		if !l.hasRequesters() {
			continue
		}
		asked := qpCaps{l.sendDepth(), l.ownReceives(), l.inlineBytes()}
		qp, err := l.createQP(asked)
		if qp == nil {
			return l.creationError(asked, err)
		}
		l.qps = append(l.qps, qp)
		l.address.QueuePairs[i].Number = uint32(qp.qp_num)
		l.cleanup.Add(func() { C.ibv_destroy_qp(qp) })
		if err := l.modifyToInit(qp, l.qpType()); err != nil {
			return err
		}
	}
	return nil
}

func (l *Lane) advertise(index int) endpoint.QueuePair {
	// A random first number keeps an earlier run's stray packets out of this one.
	address := endpoint.QueuePair{Sequence: rand.Uint32N(1 << 24)}
	if remoteAccess(l.plan) != 0 {
		address.Memory, address.Key = l.target.remote(index)
	}
	if l.creditsPosted.buffer != nil {
		address.Credit, address.CreditKey = l.creditsPosted.remote(index)
	}
	return address
}

// qkey is perftest's, or the one that rdma_cm hands out.
func (l *Lane) qkey() uint32 {
	if spec.Value(l.plan.Spec.RDMACM) {
		return C.RDMA_UDP_QKEY
	}
	return 0x11111111
}

func (l *Lane) modifyToInit(qp *C.struct_ibv_qp, as qpType) error {
	s := l.plan.Spec
	attributes := C.struct_ibv_qp_attr{
		qp_state: C.IBV_QPS_INIT, port_num: C.uint8_t(l.share.Port), pkey_index: C.uint16_t(spec.Value(s.PKeyIndex)),
		qp_access_flags: remoteAccess(l.plan), qkey: C.uint32_t(l.qkey()),
	}
	if spec.Value(s.Credits) {
		attributes.qp_access_flags |= C.IBV_ACCESS_REMOTE_READ
	}
	return check("initialise a queue pair", C.ibv_modify_qp(qp, &attributes, C.IBV_QP_STATE|as.toInit))
}

// A qpType is a kind of queue pair, with the attributes that it takes on its way to each state.
type qpType struct {
	kind                 uint32
	toInit, toRTR, toRTS C.int
}

const (
	portMask      = C.IBV_QP_PKEY_INDEX | C.IBV_QP_PORT
	accessMask    = portMask | C.IBV_QP_ACCESS_FLAGS
	pathMask      = C.IBV_QP_AV | C.IBV_QP_PATH_MTU
	connectedMask = pathMask | C.IBV_QP_DEST_QPN | C.IBV_QP_RQ_PSN
	responderMask = connectedMask | C.IBV_QP_MAX_DEST_RD_ATOMIC | C.IBV_QP_MIN_RNR_TIMER
	requesterMask = C.IBV_QP_SQ_PSN | C.IBV_QP_TIMEOUT | C.IBV_QP_RETRY_CNT | C.IBV_QP_RNR_RETRY |
		C.IBV_QP_MAX_QP_RD_ATOMIC
)

var (
	qpTypes = map[string]qpType{
		spec.RC:  {C.IBV_QPT_RC, accessMask, responderMask, requesterMask},
		spec.UC:  {C.IBV_QPT_UC, accessMask, connectedMask, C.IBV_QP_SQ_PSN},
		spec.UD:  {C.IBV_QPT_UD, portMask | C.IBV_QP_QKEY, 0, C.IBV_QP_SQ_PSN},
		spec.SRD: {C.IBV_QPT_DRIVER, portMask | C.IBV_QP_QKEY, 0, C.IBV_QP_SQ_PSN},
		spec.Raw: {C.IBV_QPT_RAW_PACKET, C.IBV_QP_PORT, 0, 0},
		spec.XRC: {C.IBV_QPT_XRC_SEND, accessMask, connectedMask, requesterMask},
		spec.DC:  {C.IBV_QPT_DRIVER, portMask, pathMask, requesterMask},
	}
	// A target that takes nothing to send stays ready to receive.
	targetQPTypes = map[string]qpType{
		spec.XRC: {C.IBV_QPT_XRC_RECV, accessMask, responderMask, C.IBV_QP_SQ_PSN | C.IBV_QP_TIMEOUT},
		spec.DC:  {C.IBV_QPT_DRIVER, accessMask, pathMask | C.IBV_QP_MIN_RNR_TIMER, 0},
	}
)

// qpType is that of the queue pairs that post.
func (l *Lane) qpType() qpType {
	r := qpTypes[l.plan.Spec.Transport]
	// Without this, a message that finds no receive is an error at once.
	var own C.struct_efadv_device_attr
	if l.plan.Spec.Transport == spec.SRD && C.efa_query(l.context, &own) == 0 &&
		own.device_caps&C.EFADV_DEVICE_ATTR_CAPS_RNR_RETRY != 0 {
		r.toRTS |= C.IBV_QP_RNR_RETRY
	}
	return r
}

// A qpKind is what only a vendor's own library can be told of a queue pair.
type qpKind struct {
	transport             string
	target, avoidsScatter bool
	reorders, unsolicited bool
	// logStreams is the power of two of a DC initiator's streams, and congestion the bit of an algorithm.
	logStreams, congestion C.uint8_t
}

func (l *Lane) qpKind(target bool) qpKind {
	s := l.plan.Spec
	return qpKind{
		transport: s.Transport, target: target, avoidsScatter: l.avoidsScatter(),
		reorders: spec.Value(s.OutOfOrder), unsolicited: s.Unsolicited,
		logStreams: C.uint8_t(bits.Len(uint(max(1, s.DCStreams))) - 1), congestion: congestionBit(s.CongestionControl),
	}
}

// createByTransport makes a queue pair through whichever library has its transport.
func createByTransport(
	context *C.struct_ibv_context, kind qpKind, attributes *C.struct_ibv_qp_init_attr_ex,
) (qp *C.struct_ibv_qp, err error) {
	switch dc := kind.transport == spec.DC; {
	case kind.transport == spec.SRD:
		attributes.sq_sig_all = 1
		qp, err = C.efa_create(context, attributes, C.bool(kind.unsolicited))
	case kind.congestion != 0:
		qp, err = C.hns_create(context, attributes, kind.congestion)
	case dc || kind.avoidsScatter || kind.reorders:
		own := C.struct_mlx5_choices{
			dc: C.bool(dc), target: C.bool(kind.target), no_scatter: C.bool(kind.avoidsScatter),
			reorders: C.bool(kind.reorders), log_streams: kind.logStreams,
		}
		qp, err = C.mlx5_create(context, attributes, own, dcKey)
	default:
		qp, err = C.ibv_create_qp_ex(context, attributes)
	}
	return qp, err
}
