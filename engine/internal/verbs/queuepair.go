package verbs

// #include "shim.h"
import "C"

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"sort"

	"github.com/bandscope/bandscope/engine/internal/endpoint"
	"github.com/bandscope/bandscope/engine/internal/spec"
)

// perftest's values, so that figures compare.
const (
	ackTimeout = 14 // 67 ms
	retries    = 7
	// A receiver that is not ready is asked again for ever, every 0.64 ms.
	notReadyRetries, notReadyTimer = 7, 12
	hopLimit                       = 255
)

// inlineBytes is how much room for payload a request needs. Asking for more would make every
// entry of the queue larger.
func (l *Lane) inlineBytes() int {
	if size := l.plan.Spec.Size; posts(l.plan) && size <= l.address.Inline {
		return size
	}
	return 0
}

func (l *Lane) createQueuePair(sendDepth, inline int) (*C.struct_ibv_qp, error) {
	attributes := C.struct_ibv_qp_init_attr{
		send_cq: l.sendCQ, recv_cq: l.receiveCQ, qp_type: C.IBV_QPT_RC,
		cap: C.struct_ibv_qp_cap{
			max_send_wr: C.uint32_t(sendDepth), max_recv_wr: C.uint32_t(l.receiveDepth()),
			max_send_sge: 1, max_recv_sge: 1, max_inline_data: C.uint32_t(inline),
		},
	}
	queuePair, err := C.ibv_create_qp(l.domain, &attributes)
	if queuePair == nil {
		return nil, l.lockingError(fmt.Sprintf("create a queue pair %d deep", sendDepth), err)
	}
	return queuePair, nil
}

func (l *Lane) takesInline(size int) bool {
	queuePair, err := l.createQueuePair(1, size)
	if err == nil {
		C.ibv_destroy_qp(queuePair)
	}
	return err == nil
}

// settleInline finds the threshold to use. No verb reports the limit, so queue pairs are tried.
func (l *Lane) settleInline() error {
	given, wanted := l.plan.Spec.Inline, spec.DefaultInline(l.plan.Spec)
	if given != nil {
		wanted = *given
	}
	l.address.Inline = wanted
	if wanted == 0 || !posts(l.plan) || l.takesInline(wanted) || !l.takesInline(0) {
		return nil
	}
	l.address.Inline = sort.Search(wanted, func(size int) bool { return !l.takesInline(size + 1) })
	if given == nil {
		return nil
	}
	return &endpoint.Failure{Kind: endpoint.Unsupported, Message: fmt.Sprintf(
		"--inline %d is past %s's limit of %d bytes; give that or less", wanted, l.plan.Spec.Device, l.address.Inline)}
}

func (l *Lane) createQueuePairs() error {
	if err := l.settleInline(); err != nil {
		return err
	}
	for i := range l.count {
		queuePair, err := l.createQueuePair(l.sendDepth(), l.inlineBytes())
		if err != nil {
			return err
		}
		l.queuePairs = append(l.queuePairs, queuePair)
		l.release.add(func() { C.ibv_destroy_qp(queuePair) })
		if err := l.initialise(queuePair); err != nil {
			return err
		}
		// A random first number keeps an earlier run's stray packets out of this one.
		address := endpoint.QueuePair{Number: uint32(queuePair.qp_num), Sequence: rand.Uint32N(1 << 24)}
		if remoteAccess(l.plan) != 0 {
			address.Memory, address.Key = l.offered.of(i).Address(), uint32(l.offered.region.rkey)
		}
		l.address.QueuePairs = append(l.address.QueuePairs, address)
	}
	return nil
}

func (l *Lane) initialise(queuePair *C.struct_ibv_qp) error {
	attributes := C.struct_ibv_qp_attr{
		qp_state: C.IBV_QPS_INIT, port_num: C.uint8_t(l.plan.Spec.Port), qp_access_flags: remoteAccess(l.plan),
	}
	return check("initialise a queue pair", C.ibv_modify_qp(queuePair, &attributes,
		C.IBV_QP_STATE|C.IBV_QP_PKEY_INDEX|C.IBV_QP_PORT|C.IBV_QP_ACCESS_FLAGS))
}

func (l *Lane) pathTo(peer endpoint.LaneAddress) C.struct_ibv_ah_attr {
	s := l.plan.Spec
	path := C.struct_ibv_ah_attr{dlid: C.uint16_t(peer.LID), port_num: C.uint8_t(s.Port)}
	if l.address.Global || peer.Global {
		path.is_global = 1
		path.grh = C.struct_ibv_global_route{
			dgid: peer.GID.As16(), sgid_index: C.uint8_t(spec.Value(s.GIDIndex)), hop_limit: hopLimit,
		}
	}
	return path
}

func mtuCode(bytes int) uint32 { return uint32(bits.Len(uint(bytes)) - 8) }

func (l *Lane) connect(index int, peer endpoint.LaneAddress) error {
	s, queuePair := l.plan.Spec, l.queuePairs[index]
	reads := C.uint8_t(max(1, s.Outstanding))
	attributes := C.struct_ibv_qp_attr{
		qp_state: C.IBV_QPS_RTR, ah_attr: l.pathTo(peer), path_mtu: mtuCode(s.MTU),
		dest_qp_num: C.uint32_t(peer.QueuePairs[index].Number), rq_psn: C.uint32_t(peer.QueuePairs[index].Sequence),
		max_dest_rd_atomic: reads, min_rnr_timer: notReadyTimer,
	}
	if code := C.ibv_modify_qp(queuePair, &attributes, C.IBV_QP_STATE|C.IBV_QP_AV|C.IBV_QP_PATH_MTU|
		C.IBV_QP_DEST_QPN|C.IBV_QP_RQ_PSN|C.IBV_QP_MAX_DEST_RD_ATOMIC|C.IBV_QP_MIN_RNR_TIMER); code != 0 {
		return l.pathError(peer, errno(code))
	}
	attributes = C.struct_ibv_qp_attr{
		qp_state: C.IBV_QPS_RTS, sq_psn: C.uint32_t(l.address.QueuePairs[index].Sequence),
		timeout: ackTimeout, retry_cnt: retries, rnr_retry: notReadyRetries, max_rd_atomic: reads,
	}
	return check("make a queue pair ready to send", C.ibv_modify_qp(queuePair, &attributes,
		C.IBV_QP_STATE|C.IBV_QP_SQ_PSN|C.IBV_QP_TIMEOUT|C.IBV_QP_RETRY_CNT|C.IBV_QP_RNR_RETRY|C.IBV_QP_MAX_QP_RD_ATOMIC))
}
