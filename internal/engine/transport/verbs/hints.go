package verbs

// #include <sched.h>
// #include "hints.h"
// #include "shim.h"
import "C"

import (
	"errors"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/spec"
)

// allocateHints makes the handle by which the lane's regions carry PCIe's processing hints.
func (l *Lane) allocateHints() error {
	s := l.plan.Spec
	if s.TPHHint == nil {
		return nil
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	hints := C.struct_dma_hints{comp_mask: C.HINTS_PROCESSING, processing: C.uint8_t(*s.TPHHint)}
	if s.TPHMemory != "" {
		cpu := int(C.sched_getcpu())
		if chosen := l.plan.Tool.SteeringCPU; chosen != nil {
			cpu = *chosen
		}
		restore, err := alsoRunOn(cpu)
		if err != nil {
			return err
		}
		defer restore()
		hints.comp_mask |= C.HINTS_CPU | C.HINTS_MEMORY
		hints.cpu = C.uint32_t(cpu)
		if s.TPHMemory == spec.PersistentMemory {
			hints.persistent = 1
		}
	}
	handle, err := C.alloc_dma_handle(l.context, hints)
	if handle == nil {
		return l.hintsError(err)
	}
	l.hints = handle
	l.cleanup.Add(func() { C.free_dma_handle(handle) })
	return nil
}

// alsoRunOn adds a CPU to this thread's. The kernel gives a thread only the tags of CPUs that it may run on.
func alsoRunOn(cpu int) (restore func(), err error) {
	var before unix.CPUSet
	if err := unix.SchedGetaffinity(0, &before); err != nil {
		return nil, err
	}
	wider := before
	wider.Set(cpu)
	if err := errors.Join(unix.SchedSetaffinity(0, &wider), unix.SchedGetaffinity(0, &wider)); err != nil {
		return nil, err
	}
	if !wider.IsSet(cpu) {
		return nil, endpoint.Refusal("tph-memory", "CPU %d is none that this process may use, so it has no steering tag", cpu)
	}
	return func() { _ = unix.SchedSetaffinity(0, &before) }, nil // The thread has just had that set.
}

func (l *Lane) hintsError(err error) error {
	switch {
	case errors.Is(err, syscall.ELIBACC):
		return endpoint.Refusal("tph-hint", "--tph-hint needs ibv_alloc_dmah, which this host's libibverbs lacks; "+
			"install a newer rdma-core")
	case declined(err), errors.Is(err, syscall.ENOTTY), errors.Is(err, syscall.EPROTONOSUPPORT):
		return endpoint.Refusal("tph-hint", "%s has no PCIe processing hints for --tph-hint; "+
			"they need support in the card, the kernel and the firmware of the host", l.share.Device)
	}
	return callError("get a steering tag", err)
}

// registerAddress leaves its error as the driver gave it, which may be nil.
func (l *Lane) registerAddress(address C.uint64_t, length C.size_t, access C.uint) (mr *C.struct_ibv_mr, err error) {
	if l.hints != nil {
		mr, err = C.reg_hinted(l.pd, l.hints, address, length, C.int(access), -1, 0)
	} else {
		mr, err = C.reg_mr(l.pd, address, length, access)
	}
	return mr, err
}
