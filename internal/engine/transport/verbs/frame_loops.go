package verbs

// #include "frames.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"syscall"
	"unsafe"

	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/memory"
	"github.com/bandscope/bandscope/internal/engine/meter"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/engine/transport"
)

// A frameLane runs the loops of frames.h in place of its Lane's.
type frameLane struct {
	*Lane
	// One of these is nil.
	queue *C.struct_frame_queue
	rules *C.struct_rule_set
}

// mostTimedRules are held at once by a run that goes by the clock.
const mostTimedRules = 1 << 16

func hasFrameLoops(plan *endpoint.Plan) bool {
	return plan.Tool.Frames.Task != "" || plan.Spec.Flows > 1 && spec.IsLatency(&plan.Spec)
}

// forFrameLoops makes the plan ask for what those loops need.
func forFrameLoops(plan endpoint.Plan) endpoint.Plan {
	s := &plan.Spec
	if hasFrameLoops(&plan) {
		s.PostAPI = spec.Classic
	}
	if plan.Tool.Frames.Task == endpoint.Forwarding {
		// No frame may arrive in a slot from which another has yet to leave.
		s.WorkingSet = memory.RoundUp(s.Size, cacheLine) * s.RxDepth
	}
	return plan
}

func (l *Lane) postUsualReceives() error {
	if hasFrameLoops(&l.plan) {
		return nil
	}
	return l.postReceives()
}

// withFrameLoops is the last step of opening a lane.
func (l *Lane) withFrameLoops() (transport.Lane, error) {
	if !hasFrameLoops(&l.plan) {
		return l, nil
	}
	lane := &frameLane{Lane: l}
	prepare := lane.prepareQueue
	if l.plan.Tool.Frames.Task == endpoint.Rules {
		prepare = lane.prepareRules
	}
	if err := prepare(); err != nil {
		l.Close()
		return nil, err
	}
	return lane, nil
}

func frameSlots(a *area) C.struct_frame_slots {
	return C.struct_frame_slots{
		start: a.addr(0), stride: C.uint64_t(a.stride), count: C.uint64_t(a.slots), lkey: a.lkey(0),
	}
}

func (l *frameLane) prepareQueue() error {
	s, knobs, arena := posted(l.plan.Spec), l.plan.Tool.Frames, &l.loops.arena
	l.queue = meter.AllocArray[C.struct_frame_queue](arena, 1)
	notes := meter.AllocArray[C.uint64_t](arena, s.RxDepth)
	if arena.Err != nil {
		return arena.Err
	}
	lossy := C.bool(l.plan.Peer.GivesUp(&s))
	*l.queue = C.struct_frame_queue{
		qp: l.qps[0], outgoing: frameSlots(&l.local), incoming: frameSlots(&l.target), notes: notes,
		size:       C.uint32_t(s.Size),
		send_depth: C.uint64_t(l.sendDepth()), receive_depth: C.uint64_t(s.RxDepth),
		signal_every: C.uint64_t(min(max(1, knobs.SignalEvery), l.sendDepth())),
		reply_every:  C.uint64_t(max(1, knobs.ReplyEvery)),
		pingpong:     C.struct_pingpong{size: C.uint64_t(s.Size), tagged: lossy, lossy: lossy},
	}
	if l.inlineBytes() >= l.plan.Spec.Size {
		l.queue.send_flags = C.IBV_SEND_INLINE
	}
	return inWords(meter.Try(func(m unsafe.Pointer) { C.frames_offer_all(l.queue, (*C.struct_meter)(m)) }))
}

func (l *frameLane) prepareRules() error {
	arena, own := &l.loops.arena, l.address.Frames
	room := cmp.Or(l.plan.Spec.Iterations, mostTimedRules)
	model := l.rule(own.Port)
	rule, qps := meter.Alloc[byte](arena, len(model)), meter.Alloc[*C.struct_ibv_qp](arena, len(l.qps))
	flows := meter.AllocArray[*C.struct_ibv_flow](arena, room)
	l.rules = meter.AllocArray[C.struct_rule_set](arena, 1)
	if arena.Err != nil {
		return arena.Err
	}
	copy(rule, model)
	copy(qps, l.qps)
	ports := (*C.struct_ibv_flow_spec_tcp_udp)(unsafe.Pointer(&rule[len(rule)-C.sizeof_struct_ibv_flow_spec_tcp_udp]))
	// With the source port too, so many rules still take nothing from the host's own services.
	ports.mask.src_port = 0xffff
	*l.rules = C.struct_rule_set{
		qps: &qps[0], qp_count: C.uint64_t(len(qps)), flows: flows, room: C.uint64_t(room),
		rule: (*C.struct_ibv_flow_attr)(unsafe.Pointer(&rule[0])), ports: ports,
		first_port: C.uint16_t(own.Port), first_source_port: C.uint16_t(l.frameAddress(false).Port),
	}
	return nil
}

// Loop implements transport.Lane.
func (l *frameLane) Loop(job endpoint.Job) meter.Loop {
	task := l.plan.Tool.Frames.Task
	return func(state unsafe.Pointer) {
		switch m := (*C.struct_meter)(state); {
		case task == endpoint.Rules:
			C.frames_make_rules(l.rules, m)
		case task == endpoint.Forwarding:
			C.frames_forward(l.queue, m)
		case task == endpoint.Sniffing:
			C.frames_sniff(l.queue, m)
		case task == endpoint.Bursts && job.Drives():
			C.frames_burst(l.queue, m)
		case task == endpoint.Bursts:
			C.frames_reply(l.queue, m)
		case job.Drives():
			C.frames_ping(l.queue, m)
		default:
			C.frames_echo(l.queue, m)
		}
	}
}

// Explain implements transport.Lane.
func (l *frameLane) Explain(err error) error {
	failure, found := errors.AsType[*meter.Failure](err)
	if !found {
		return l.Lane.Explain(err)
	}
	switch failure.Kind {
	case C.FAILED_MISSING_REPLY:
		err = missingReply(failure)
	case C.FAILED_STRAY_REPLY:
		err = fmt.Errorf("%d frames came where %d replies were due, so no time can be trusted; give both ends the "+
			"same --reply_every, and addresses that no other traffic has", failure.Found, failure.Wanted)
	case C.FAILED_RULE:
		err = l.ruleError(failure)
	case C.FAILED_RULE_REMOVAL:
		err = check("remove a flow rule", C.int(failure.Code))
	}
	return l.Lane.Explain(err)
}

func missingReply(failure *meter.Failure) error {
	if failure.Found == 0 {
		return fmt.Errorf("no reply came in %d s; start the server first, and check both ends' addresses and ports",
			C.REPLY_TIMEOUT_SECONDS)
	}
	return fmt.Errorf("only %d of %d replies came, and after a loss no time can be trusted; give both ends the same "+
		"-n and --reply_every, and lower --rate_limit or raise the server's -r", failure.Found, failure.Wanted)
}

func (l *frameLane) ruleError(failure *meter.Failure) error {
	action := fmt.Sprint("make flow rule ", failure.Found+1)
	if failure.Code == 0 {
		return callError(action, nil)
	}
	cause := errno(C.int(failure.Code))
	if errors.Is(cause, syscall.ENOMEM) || errors.Is(cause, syscall.ENOSPC) {
		return fmt.Errorf("cannot %s (%w): %s has no room for more; lower -n or -q", action, cause, l.share.Device)
	}
	return l.rawError(action, cause)
}
