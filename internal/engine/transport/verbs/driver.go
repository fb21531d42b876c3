// Package verbs runs tests on RDMA queue pairs through libibverbs and rdma_cm. Set-up is Go, and the polling
// loops are C.
package verbs

// #include "queues.h"
import "C"

import (
	"cmp"
	"context"
	"os"

	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/memory"
	"github.com/bandscope/bandscope/internal/engine/memory/gpu"
	"github.com/bandscope/bandscope/internal/engine/meter"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/engine/transport"
)

// Driver is the transport.Driver of libibverbs.
type Driver struct{}

// Traits implements transport.Driver.
func (Driver) Traits() transport.Traits {
	return transport.Traits{PortCounters: true, KernelBypass: true}
}

// Open implements transport.Driver. The queue pairs have their receives posted.
func (Driver) Open(
	ctx context.Context, plan endpoint.Plan, share endpoint.Share, allocator memory.Allocator,
) (transport.Lane, error) {
	plan, share.Count = forFrameLoops(plan), cmp.Or(plan.Tool.Frames.QPs, share.Count)
	l := &Lane{plan: plan, share: share, allocator: allocator, destinations: make([]destination, share.Count)}
	l.gpu, _ = allocator.(*gpu.Allocator)
	l.cleanup.Add(l.loops.arena.Free)
	err := transport.Steps(
		l.openPort, l.applyPathOptions, l.findFrameAddress, l.allocatePD,
		l.checkFeatures, l.allocateHints,
		l.allocateLocal, l.allocateTarget, l.allocateCredits,
		l.createCQs, l.createSRQ, l.choosePostAPI, l.chooseInline, l.createQueuePairs, l.createTargets,
		func() error { return l.openRDMACM(ctx) }, l.joinGroup, l.expectFirstDatagram,
		l.createStaging, l.reserveSends, l.postUsualReceives, l.createFlows,
	)
	if err != nil {
		l.Close()
		return nil, err
	}
	return l.withFrameLoops()
}

// No verb tells the size of an entry in a device's queue. This is the usual one, before any inline data.
const entryBytes = 64

// Footprint implements transport.Driver. The requests are the lists that the loops post, and the entries
// that each work request and its completion have in the device's queues.
func (Driver) Footprint(plan endpoint.Plan) (total transport.Footprint) {
	plan = forFrameLoops(plan)
	s := &plan.Spec
	for _, share := range plan.Shares() {
		l := Lane{plan: plan, share: share}
		if posts(plan) {
			total.Buffers += memory.RoundUp(layoutFor(*s, false).size()*share.Count, os.Getpagesize())
			total.Requests += listBytes[C.struct_send_queue, C.struct_ibv_send_wr](share.Count, s.PostList)
			total.Requests += share.Count * l.sendDepth() * (l.sendEntryBytes() + entryBytes)
		}
		if answers(plan) {
			total.Buffers += memory.RoundUp(layoutFor(*s, true).size()*share.Count, os.Getpagesize())
		}
		if stages(&plan) {
			total.Requests += 2 * s.Size
		}
		if l.receives() {
			total.Requests += listBytes[C.struct_recv_queue, C.struct_ibv_recv_wr](l.receiveQueues(), s.RecvPostList)
			total.Requests += l.receiveQueues() * l.receiveDepth() * 2 * entryBytes
		}
	}
	return total
}

// listBytes is the size of some queues' state, each with a post list.
func listBytes[Queue, WR any](queues, list int) int {
	wrs := queues * max(1, list)
	return meter.SizeOf[Queue](queues) + meter.SizeOf[WR](wrs) + meter.SizeOf[C.struct_ibv_sge](wrs)
}

func (l *Lane) sendEntryBytes() int {
	s := &l.plan.Spec
	if s.Size > *cmp.Or(s.Inline, new(spec.DefaultInline(s))) {
		return entryBytes
	}
	return entryBytes + memory.RoundUp(s.Size, entryBytes)
}

// pinnedFor is the most that a queue of so many bytes pins, since drivers round up to a power of two and to pages.
func pinnedFor(bytes int) int { return 2*bytes + 2*page }

func (l *Lane) pinnedByQP() int {
	return pinnedFor(l.sendDepth()*l.sendEntryBytes() + l.receiveDepth()*entryBytes)
}
