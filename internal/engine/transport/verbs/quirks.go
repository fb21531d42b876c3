package verbs

// #include "shim.h"
import "C"

import (
	"slices"
	"strings"
	"time"

	"github.com/bandscope/bandscope/internal/engine/spec"
)

// The vendor ids that verbs reports. What follows from them is what no verb can be asked.
const (
	amazon    = 0x1d0f
	broadcom  = 0x14e4
	hiSilicon = 0x19e5
	mellanox  = 0x02c9
	microsoft = 0x1414
	softRoCE  = 0xffffff
)

// hasSoundWRAPI reports whether the device's ibv_wr_* calls are known to post what they are given.
// That a library has them says nothing of it.
func (l *Lane) hasSoundWRAPI() bool {
	return slices.Contains([]int{mellanox, amazon, hiSilicon, softRoCE}, l.vendor)
}

// wrAPIFault says what the device's ibv_wr_* calls are known to get wrong in this test, or returns "".
func (l *Lane) wrAPIFault() string {
	const staleLengths = "keep bits of an earlier request's length, and "
	switch s := &l.plan.Spec; {
	case l.vendor != broadcom:
	case s.PostList > 1:
		return "stall or crash on a post list"
	case l.plan.Peer.CountsAtReceiver(s) && spec.Value(s.Warmup) != 0:
		return staleLengths + "the warm-up's messages are a byte short"
	case spec.Value(s.Credits):
		return staleLengths + "the requests for credits have a length of their own"
	case l.plan.Peer.External:
		return staleLengths + "against another tool the size may change"
	}
	return ""
}

// keepsQueuesApart holds where a queue pair's send and receive queues share no state and no lock, so that each
// may have a thread of its own.
func (l *Lane) keepsQueuesApart() bool { return l.vendor == mellanox }

// pollsWithoutLock holds where ibv_start_poll drops the lock of a queue that was made for one thread, which
// ibv_poll_cq takes all the same.
func (l *Lane) pollsWithoutLock() bool { return l.vendor == mellanox }

// ignoresInline holds for MANA, which grants any inline size and then reads every message from
// memory. Its older drivers report no vendor.
func (l *Lane) ignoresInline() bool {
	return l.vendor == microsoft || l.vendor == 0 && strings.HasPrefix(l.share.Device, "mana")
}

const (
	ackTimeoutUnit = 4096 * time.Nanosecond
	// Waiting out a longer timer would look like a stall, and no message needs all of it.
	longestLeftoverTimer = 2 * time.Second
)

// findLeftoverTimer learns how long the resend timer of a queue pair may outlive its last request.
// Soft-RoCE neither stops that timer when a send queue empties nor starts it afresh for the next
// request, which is then resent early. On a slow link its resends go on to misnumber packets, and
// the peer rejects those as invalid requests.
func (l *Lane) findLeftoverTimer() error {
	s := &l.plan.Spec
	if l.vendor != softRoCE || s.Transport != spec.RC || spec.IsLatency(s) || spec.Value(s.Warmup) == 0 {
		return nil
	}
	// rdma_cm chooses a timeout of its own.
	var used C.struct_ibv_qp_attr
	if code := C.ibv_query_qp(l.qps[0], &used, C.IBV_QP_TIMEOUT, new(C.struct_ibv_qp_init_attr)); code != 0 {
		return check("query a queue pair", code)
	}
	if timer := ackTimeoutUnit << used.timeout; used.timeout != 0 && timer <= longestLeftoverTimer {
		l.leftoverTimer = timer
	}
	return nil
}
