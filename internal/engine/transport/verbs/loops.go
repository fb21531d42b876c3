package verbs

// #include "queues.h"
// #include "vendor.h"
import "C"

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/meter"
	"github.com/bandscope/bandscope/internal/engine/spec"
)

// loops is the C state of a lane's polling loops. Go fills it in, and a running loop then owns it.
type loops struct {
	arena    meter.Arena
	sender   *C.struct_send_state
	receiver *C.struct_recv_state
	latency  *C.struct_latency_state
	// Every size of a run uses the same lists for its sends.
	sendQueues []C.struct_send_queue
	sendWRs    []C.struct_ibv_send_wr
	sendSGEs   []C.struct_ibv_sge
	sendCQ     C.struct_cq_state
	// These are zero where the loops need no copies.
	sendStaging, receiveStaging C.struct_staging
}

// opcode is the test's enum ibv_wr_opcode.
func opcode(s model.Spec) uint32 {
	immediate := spec.Value(s.Immediate)
	switch verb := spec.Verb(&s); {
	case verb == spec.Write && immediate:
		return C.IBV_WR_RDMA_WRITE_WITH_IMM
	case verb == spec.Write:
		return C.IBV_WR_RDMA_WRITE
	case verb == spec.Send && immediate:
		return C.IBV_WR_SEND_WITH_IMM
	case verb == spec.Send:
		return C.IBV_WR_SEND
	case verb == spec.Read:
		return C.IBV_WR_RDMA_READ
	case s.AtomicOp == spec.CompareSwap:
		return C.IBV_WR_ATOMIC_CMP_AND_SWP
	}
	return C.IBV_WR_ATOMIC_FETCH_AND_ADD
}

func trait(bit C.uint32_t, holds bool) C.uint32_t {
	if holds {
		return bit
	}
	return 0
}

// commonTraits are those of both directions.
func (l *Lane) commonTraits() C.uint32_t {
	s := &l.plan.Spec
	return trait(C.MARKS_WARMUP, l.plan.Peer.CountsAtReceiver(s)) |
		trait(C.CQ_EVENTS, s.Events) |
		trait(C.CREDITS, spec.Value(s.Credits)) |
		trait(C.VERIFIES, s.Verify)
}

func (l *Lane) sendTraits() C.uint32_t {
	s := &l.plan.Spec
	return C.uint32_t(opcode(*s)) | l.commonTraits() |
		trait(C.WR_API, l.address.PostAPI == spec.Builder) |
		trait(C.INLINE_DATA, s.Size <= l.address.Inline) |
		trait(C.DATAGRAMS, s.Transport == spec.UD || s.Transport == spec.SRD) |
		trait(C.XRC, s.Transport == spec.XRC) |
		trait(C.DC, s.Transport == spec.DC) |
		trait(C.DC_STREAMS, l.streamMask() != 0) |
		trait(C.NUMBERED, numbersPings(&l.plan)) |
		trait(C.PACED, spec.Paced(s)) |
		trait(C.POST_LIST, s.PostList > 1) |
		trait(C.ADVANCES_ADDRESS, s.PostList > 1 && (s.Verify || s.WorkingSet != 0 || s.Flows > 1))
}

func (l *Lane) receiveTraits() C.uint32_t {
	s := &l.plan.Spec
	return l.commonTraits() |
		trait(C.SRQ, s.SRQ) |
		trait(C.POST_LIST, s.RecvPostList > 1) |
		trait(C.ADVANCES_ADDRESS, s.RecvPostList > 1 && (s.Verify || s.WorkingSet != 0)) |
		trait(C.TOUCHES, s.Touch) |
		trait(C.UNSOLICITED, s.Unsolicited) |
		trait(C.UNORDERED, s.SRQ || spec.Lossy(s))
}

func cycleOf(l layout) C.struct_cycle {
	return C.struct_cycle{stride: C.uint64_t(l.stride), span: C.uint64_t(l.stride * l.slots)}
}

// A receiver returns its receives after each batch, and so takes fewer completions at a time than a sender.
const sendBatch, receiveBatch = 256, 64

func (l *Lane) newCQState(cq *C.struct_ibv_cq, usualBatch int) C.struct_cq_state {
	batch := cmp.Or(l.plan.Tool.PollBatch, usualBatch)
	return C.struct_cq_state{
		cq: cq, found: meter.AllocArray[C.struct_ibv_wc](&l.loops.arena, batch), batch: C.int(batch),
		lockless: C.bool(slices.Contains(l.locklessCQs, cq)),
	}
}

// reserveSends allocates all that prepareSends needs, while the lane is still on its poller's thread.
func (l *Lane) reserveSends() error {
	if !posts(l.plan) {
		return nil
	}
	loops, wrs := &l.loops, l.share.Count*max(1, l.plan.Spec.PostList)
	loops.sendQueues = meter.Alloc[C.struct_send_queue](&loops.arena, l.share.Count)
	loops.sendWRs = meter.Alloc[C.struct_ibv_send_wr](&loops.arena, wrs)
	loops.sendSGEs = meter.Alloc[C.struct_ibv_sge](&loops.arena, wrs)
	loops.sender = meter.AllocArray[C.struct_send_state](&loops.arena, 1)
	loops.latency = meter.AllocArray[C.struct_latency_state](&loops.arena, 1)
	loops.sendCQ = l.newCQState(l.sendCQ, sendBatch)
	return loops.arena.Err
}

// prepareSends makes the send queues ready for their loops, afresh for each size.
func (l *Lane) prepareSends(peer endpoint.LaneAddress) {
	s, loops := l.plan.Spec, &l.loops
	list := len(loops.sendWRs) / len(loops.sendQueues)
	clear(loops.sendWRs)
	clear(loops.sendSGEs)
	for i, theirs := range peer.QueuePairs {
		to, sq := l.destinations[i], &loops.sendQueues[i]
		*sq = C.struct_send_queue{
			qp: l.qps[i], wrs: &loops.sendWRs[i*list], sges: &loops.sendSGEs[i*list],
			local: l.local.addr(i), lkey: l.local.lkey(i),
			remote: C.uint64_t(theirs.Memory), rkey: C.uint32_t(theirs.Key),
			ah: to.ah, remote_qpn: to.qpn, qkey: to.qkey, remote_srqn: C.uint32_t(theirs.Shared),
			label: C.uint64_t(meter.Label(l.share.First + i)),
			credit: C.struct_credit{
				granted: l.creditsRead.word(i), lkey: l.creditsRead.lkey(i),
				remote: C.uint64_t(theirs.Credit), rkey: C.uint32_t(theirs.CreditKey),
			},
		}
		if s.Transport == spec.DC {
			// perftest tells a target's number only after the ends have connected.
			sq.remote_qpn, sq.qkey = C.uint32_t(theirs.Target), dcKey
			sq.dc_qp = C.mlx5_qp_ex(l.qps[i])
			sq.stream_mask = l.streamMask()
		}
	}
	shape := layoutFor(s, false)
	if l.plan.Tool.OneMessage && !s.Verify {
		shape.slots = 1
	}
	*loops.sender = C.struct_send_state{
		cq_state: loops.sendCQ, queues: &loops.sendQueues[0], queue_count: C.uint32_t(len(loops.sendQueues)),
		traits: l.sendTraits(), size: C.uint32_t(posted(s).Size), cycle: cycleOf(shape),
		depth: C.uint32_t(max(1, s.TxDepth)), peer_depth: C.uint32_t(s.RxDepth),
		signal_every: C.uint32_t(max(1, s.CQMod)), list: C.uint32_t(list),
		one_remote_slot: C.bool(l.plan.Tool.OneMessage), staging: loops.sendStaging,
	}
}

// postReceives fills the receive queues, and makes them ready for their loops.
func (l *Lane) postReceives() error {
	if !l.receives() {
		return nil
	}
	s, arena := l.plan.Spec, &l.loops.arena
	list := max(1, s.RecvPostList)
	queues := meter.Alloc[C.struct_recv_queue](arena, l.receiveQueues())
	wrs := meter.Alloc[C.struct_ibv_recv_wr](arena, len(queues)*list)
	sges := meter.Alloc[C.struct_ibv_sge](arena, len(queues)*list)
	receiver := meter.AllocArray[C.struct_recv_state](arena, 1)
	cq := l.newCQState(l.recvCQ, receiveBatch)
	if arena.Err != nil {
		return arena.Err
	}
	for i := range queues {
		queues[i] = C.struct_recv_queue{
			srq: l.srq, wrs: &wrs[i*list], sges: &sges[i*list],
			local: l.target.addr(i), lkey: l.target.lkey(i),
			label: C.uint64_t(meter.Label(l.share.First + i)), granted: l.creditsPosted.word(i),
		}
		if l.srq == nil {
			queues[i].qp = l.qps[i]
		}
	}
	*receiver = C.struct_recv_state{
		cq_state: cq, queues: &queues[0], queue_count: C.uint32_t(len(queues)),
		traits: l.receiveTraits(), size: C.uint32_t(posted(s).Size), cycle: cycleOf(l.target.layout),
		depth: C.uint32_t(s.RxDepth), list: C.uint32_t(list), grh_bytes: trait(grhBytes, s.Transport == spec.UD),
		staging: l.loops.receiveStaging,
	}
	l.loops.receiver = receiver
	return inWords(meter.Try(func(m unsafe.Pointer) { C.post_all_receives(receiver, (*C.struct_meter)(m)) }))
}

func (l *Lane) prepareLatency() {
	s := posted(l.plan.Spec)
	pollsMemory, lossy := l.loops.receiver == nil, l.plan.Peer.GivesUp(&s)
	latency := l.loops.latency
	*latency = C.struct_latency_state{
		sender: l.loops.sender, receiver: l.loops.receiver, received: l.target.addr(0),
		pingpong: C.struct_pingpong{
			size: C.uint64_t(s.Size), verifies: C.bool(s.Verify),
			tagged: C.bool(pollsMemory || lossy), lossy: C.bool(lossy),
		},
	}
	if mark := l.plan.Tool.Mark; mark != 0 && pollsMemory && !spec.Fetches(&s) {
		latency.mark = C.uint8_t(mark)
		latency.pingpong.tagged = false
	}
}

// Loop implements transport.Lane.
func (l *Lane) Loop(job endpoint.Job) meter.Loop {
	if job == endpoint.Ping || job == endpoint.Echo {
		l.prepareLatency()
	}
	return func(state unsafe.Pointer) {
		switch m := (*C.struct_meter)(state); job {
		case endpoint.Stream:
			m.leftover_timer_ns = C.uint64_t(l.leftoverTimer)
			C.verbs_stream(l.loops.sender, m)
		case endpoint.Receive:
			C.verbs_receive(l.loops.receiver, m)
		case endpoint.Ping:
			C.verbs_ping(l.loops.latency, m)
		case endpoint.Echo:
			C.verbs_echo(l.loops.latency, m)
		}
	}
}
