package verbs

// #include "shim.h"
import "C"

import (
	"cmp"
	"unsafe"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/memory"
	"github.com/bandscope/bandscope/internal/engine/memory/gpu"
	"github.com/bandscope/bandscope/internal/engine/meter"
	"github.com/bandscope/bandscope/internal/engine/spec"
)

// An area is registered memory with a share for each of a lane's queue pairs.
type area struct {
	layout
	buffer memory.Buffer
	// mrs has one for each queue pair, or one for them all.
	mrs []*C.struct_ibv_mr
	// null, if there is one, takes the place of them all.
	null *C.struct_ibv_mr
}

// offset is where a queue pair's message lies in the buffer.
func (a *area) offset(qp, slot int) int64 { return int64(qp*a.size() + a.headroom + slot*a.stride) }

// addr and lkey are those of a queue pair's first message, and zero in an area that the test does not use.
func (a *area) addr(qp int) C.uint64_t {
	if a.buffer == nil {
		return 0
	}
	return C.uint64_t(a.buffer.Addr()) + C.uint64_t(a.offset(qp, 0))
}

func (a *area) lkey(qp int) C.uint32_t {
	if a.buffer == nil {
		return 0
	}
	return cmp.Or(a.null, a.mrs[qp%len(a.mrs)]).lkey
}

func (a *area) remote(qp int) (addr uint64, rkey uint32) {
	// Verbs promise a null region no remote key. As perftest does, this relies on mlx5 taking the local one.
	if a.null != nil {
		return uint64(a.addr(qp)), uint32(a.null.lkey)
	}
	return uint64(a.addr(qp)), uint32(a.mrs[qp%len(a.mrs)].rkey)
}

func (a *area) sge(length int) C.struct_ibv_sge {
	return C.struct_ibv_sge{addr: a.addr(0), length: C.uint32_t(length), lkey: a.lkey(0)}
}

// word is a queue pair's counter in an area of control words, which are always in host memory.
func (a *area) word(qp int) *C.uint64_t { return (*C.uint64_t)(unsafe.Add(nil, a.addr(qp))) }

// remoteAccess is all that the other end may do to this end's messages.
func remoteAccess(plan endpoint.Plan) C.uint {
	if !answers(plan) {
		return 0
	}
	return map[string]C.uint{
		spec.Write: C.IBV_ACCESS_REMOTE_WRITE, spec.Read: C.IBV_ACCESS_REMOTE_READ,
		spec.Atomic: C.IBV_ACCESS_REMOTE_ATOMIC,
	}[spec.Verb(&plan.Spec)]
}

// fetchAccess is what the destination of a read needs. On iWARP the response is a remote write.
func (l *Lane) fetchAccess() C.uint {
	if isIWARP(l.context.device) {
		return C.IBV_ACCESS_LOCAL_WRITE | C.IBV_ACCESS_REMOTE_WRITE
	}
	return C.IBV_ACCESS_LOCAL_WRITE
}

// allocateLocal makes the memory that this end's requests name.
func (l *Lane) allocateLocal() error {
	if !posts(l.plan) {
		return nil
	}
	var access C.uint
	if spec.Fetches(&l.plan.Spec) {
		access = l.fetchAccess()
	}
	return l.allocateMessages(&l.local, layoutFor(l.plan.Spec, false), access)
}

// allocateTarget makes the memory that the other end's requests reach.
func (l *Lane) allocateTarget() error {
	if !answers(l.plan) {
		return nil
	}
	s, access := l.plan.Spec, remoteAccess(l.plan)
	if spec.Verb(&s) != spec.Read {
		access |= C.IBV_ACCESS_LOCAL_WRITE
	}
	shape := layoutFor(s, true)
	shape.least = l.plan.Tool.Page
	if err := l.allocateMessages(&l.target, shape, access); err != nil {
		return err
	}
	if s.Verify && spec.Verb(&s) == spec.Read {
		return l.writePatterns()
	}
	return nil
}

// writePatterns gives verified reads something to fetch.
func (l *Lane) writePatterns() error {
	for i := range l.share.Count {
		for slot := range l.target.slots {
			label := meter.Label(l.share.First+i) + uint64(slot)
			if err := meter.WritePattern(l.target.buffer, l.target.offset(i, slot), l.plan.Spec.Size, label); err != nil {
				return err
			}
		}
	}
	return nil
}

// allocateCredits makes the words that count posted receives, and those that they are read into.
func (l *Lane) allocateCredits() error {
	if !spec.Value(l.plan.Spec.Credits) {
		return nil
	}
	if err := l.allocateControl(&l.creditsPosted, C.IBV_ACCESS_REMOTE_READ); err != nil {
		return err
	}
	return l.allocateControl(&l.creditsRead, l.fetchAccess())
}

func (l *Lane) allocateMessages(a *area, shape layout, access C.uint) error {
	s := l.plan.Spec
	if spec.Value(s.RelaxedOrdering) {
		access |= C.IBV_ACCESS_RELAXED_ORDERING
	}
	if s.OnDemandPaging {
		access |= C.IBV_ACCESS_ON_DEMAND
	}
	a.layout = shape
	if err := l.allocateNull(a); err != nil {
		return err
	}
	if err := l.allocate(a, l.allocator, access); err != nil || access&C.IBV_ACCESS_LOCAL_WRITE != 0 {
		return err
	}
	return memory.Fill(a.buffer, a.size()*l.share.Count, l.plan.Tool.Payload)
}

func (l *Lane) allocateNull(a *area) error {
	if !l.plan.Spec.NullRegion {
		return nil
	}
	mr, err := C.ibv_alloc_null_mr(l.pd)
	switch {
	case mr == nil && declined(err):
		return l.lacks("null-region", "null memory region", "an mlx5 card")
	case mr == nil:
		return callError("allocate a null region", err)
	}
	a.null = mr
	l.cleanup.Add(func() { C.ibv_dereg_mr(mr) })
	return nil
}

// allocateControl gives each queue pair a page for what is not payload, which the CPU must read and write.
func (l *Lane) allocateControl(a *area, access C.uint) error {
	a.layout = layout{stride: page, slots: 1}
	return l.allocate(a, memory.Host{}, access)
}

func (l *Lane) allocate(a *area, from memory.Allocator, access C.uint) (err error) {
	total := a.size() * l.share.Count
	if a.buffer, err = l.cleanup.Alloc(from, total); err != nil {
		return err
	}
	length := total
	if l.plan.Spec.RegionPerQP {
		length = a.size()
	}
	for offset := 0; offset < total; offset += length {
		mr, err := l.register(a.buffer, offset, length, access)
		if err != nil {
			return err
		}
		a.mrs = append(a.mrs, mr)
		l.cleanup.Add(func() { C.ibv_dereg_mr(mr) })
	}
	return nil
}

func (l *Lane) register(buffer memory.Buffer, offset, length int, access C.uint) (*C.struct_ibv_mr, error) {
	if onGPU, is := buffer.(*gpu.Buffer); is {
		return l.registerOnGPU(onGPU, offset, length, access)
	}
	mr, err := l.registerAddress(C.uint64_t(buffer.Addr())+C.uint64_t(offset), C.size_t(length), access)
	if mr == nil {
		return nil, l.lockingError("register the buffers", length, err)
	}
	return mr, nil
}

const (
	cacheLine = 64
	// A device puts a global route header before each datagram that it receives.
	grhBytes = 40
	// Both ends must agree on the layout, so it does not follow either's real page size.
	page = 4096
	// A verified read or atomic that is alone in flight still meets a new value each time.
	fetchedSlots = 16
)

// A layout is how one queue pair's messages lie in its share of an area.
type layout struct {
	// Messages step through so many slots, stride bytes apart.
	stride, slots int
	// headroom comes before each message, for the header of a datagram that is received.
	headroom int
	// least is the smallest share that will do.
	least int
}

func layoutFor(s model.Spec, target bool) layout {
	stride := memory.RoundUp(s.Size, cacheLine)
	l := layout{stride: stride, slots: slots(s, stride)}
	if !target {
		// Each slot is addressed to a flow, so the loops change flows without knowing of them.
		l.slots = memory.RoundUp(l.slots, spec.FlowCycle(&s))
	}
	if target && s.Transport == spec.UD {
		l.headroom = memory.RoundUp(grhBytes, cacheLine)
		l.stride += l.headroom
	}
	return l
}

// slots steps small messages through a page, as perftest does: a card that is handed one address
// over and over serialises on its cache line.
func slots(s model.Spec, stride int) int {
	least := 1
	switch {
	case !s.Verify, s.Test == "write_lat":
	case spec.IsLatency(&s) && spec.Fetches(&s):
		least = fetchedSlots
	default:
		// A write can land before it finds that no receive is posted, which takes one more slot.
		least = max(s.TxDepth, s.RxDepth+1)
	}
	if spec.IsLatency(&s) {
		return least
	}
	share := memory.RoundUp(s.WorkingSet/spec.Connections(&s)/spec.Rails(&s), stride)
	return max(least, page/stride, share/stride)
}

func (l layout) size() int { return memory.RoundUp(max(l.stride*l.slots, l.least), page) }
