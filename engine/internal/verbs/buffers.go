package verbs

// #include "shim.h"
import "C"

import (
	"os"
	"unsafe"

	"github.com/bandscope/bandscope/engine/internal/endpoint"
	"github.com/bandscope/bandscope/engine/internal/loop"
	"github.com/bandscope/bandscope/engine/internal/memory"
	"github.com/bandscope/bandscope/engine/internal/spec"
)

const (
	cacheLine = 64
	// Both ends must agree on the layout, so it does not follow either's real page size.
	page = 4096
)

func roundUp(size, unit int) int { return (size + unit - 1) / unit * unit }

// cycleFor steps small messages through a page, as perftest does: a card that is handed one address
// over and over serialises on its cache line.
func cycleFor(s spec.Spec) loop.Cycle {
	cycle := loop.Cycle{Stride: roundUp(s.Size, cacheLine), Slots: 1}
	if !spec.IsLatency(s) {
		cycle.Slots = max(1, page/cycle.Stride)
	}
	return cycle
}

// shareSize is the memory that one queue pair has in an area.
func shareSize(s spec.Spec) int {
	cycle := cycleFor(s)
	return roundUp(cycle.Stride*cycle.Slots, page)
}

// posts reports whether an end puts requests on its send queues.
func posts(plan endpoint.Plan) bool {
	return plan.Sends() || spec.IsLatency(plan.Spec) && !spec.Fetches(plan.Spec)
}

// answers reports whether the other end's requests reach this end's memory.
func answers(plan endpoint.Plan) bool {
	plan.Initiator = !plan.Initiator
	return posts(plan)
}

// MemoryNeeded is the size of all of an end's buffers.
func MemoryNeeded(plan endpoint.Plan) int {
	size := roundUp(shareSize(plan.Spec)*spec.Connections(plan.Spec), os.Getpagesize())
	if posts(plan) && answers(plan) {
		return 2 * size
	}
	return size
}

// An area is registered memory with a share for each of a lane's queue pairs.
type area struct {
	buffer memory.Buffer
	share  int
	region *C.struct_ibv_mr
}

func (a *area) of(queuePair int) memory.Buffer { return a.buffer[queuePair*a.share:][:a.share] }

func (a *area) local(queuePair int) loop.Region {
	return loop.Region{Address: a.of(queuePair).Address(), Key: uint32(a.region.lkey)}
}

func (a *area) message(size int) []byte { return a.buffer[:min(size, len(a.buffer))] }

// remoteAccess is all that the other end may do to this end's memory.
func remoteAccess(plan endpoint.Plan) C.uint {
	if !answers(plan) {
		return 0
	}
	return map[string]C.uint{
		spec.Write: C.IBV_ACCESS_REMOTE_WRITE, spec.Read: C.IBV_ACCESS_REMOTE_READ, spec.Atomic: C.IBV_ACCESS_REMOTE_ATOMIC,
	}[spec.Verb(plan.Spec)]
}

// allocateAreas makes the memory that this end's requests name, and that which the other end's do.
func (l *Lane) allocateAreas() error {
	if posts(l.plan) {
		var access C.uint
		if spec.Fetches(l.plan.Spec) {
			access = C.IBV_ACCESS_LOCAL_WRITE
		}
		if err := l.allocateArea(&l.own, access); err != nil {
			return err
		}
	}
	if !answers(l.plan) {
		return nil
	}
	access := remoteAccess(l.plan)
	if spec.Verb(l.plan.Spec) != spec.Read {
		access |= C.IBV_ACCESS_LOCAL_WRITE
	}
	return l.allocateArea(&l.offered, access)
}

func (l *Lane) allocateArea(a *area, access C.uint) (err error) {
	a.share = shareSize(l.plan.Spec)
	if a.buffer, err = memory.Allocate(a.share * l.count); err != nil {
		return err
	}
	l.release.add(a.buffer.Free)
	if access&C.IBV_ACCESS_LOCAL_WRITE == 0 {
		a.buffer.Fill()
	}
	if spec.Value(l.plan.Spec.RelaxedOrdering) {
		access |= C.IBV_ACCESS_RELAXED_ORDERING
	}
	region, err := C.register_memory(l.domain, unsafe.Pointer(&a.buffer[0]), C.size_t(len(a.buffer)), access)
	if region == nil {
		return l.lockingError("register the buffers", err)
	}
	a.region = region
	l.release.add(func() { C.ibv_dereg_mr(region) })
	return nil
}
