package meter

// #include "pattern.h"
import "C"

import (
	"fmt"
	"unsafe"

	"github.com/bandscope/bandscope/internal/engine/endpoint"
)

// Failure is the first thing that went wrong in a loop. A payload that differs from its pattern is worded
// here. Every other Kind is the transport's own, for its lane to explain.
type Failure struct {
	Kind, Code                   int
	VendorCode                   uint32
	Label, Offset, Found, Wanted uint64
}

func (f *Failure) Error() string {
	if f.Kind != C.FAILED_VERIFY {
		return fmt.Sprintf("a polling loop failed (kind %d, code %d)", f.Kind, f.Code)
	}
	return fmt.Sprintf(endpoint.Corruption+": message %d of connection %d has %#02x at offset %d, where %#02x belongs",
		f.Label%Label(1)+1, f.Label/Label(1)+1, f.Found, f.Offset, f.Wanted)
}

func failureOf(meter *C.struct_meter) error {
	c := &meter.failure
	if c.kind == C.NO_FAILURE {
		return nil
	}
	return &Failure{
		Kind: int(c.kind), Code: int(c.code), VendorCode: uint32(c.vendor_code),
		Label: uint64(c.label), Offset: uint64(c.offset), Found: uint64(c.found), Wanted: uint64(c.wanted),
	}
}

// Try runs a step of set-up that shares its C with a loop, and so needs a meter to record its failure.
func Try(step Loop) error {
	var arena Arena
	defer arena.Free()
	scratch := AllocArray[C.struct_meter](&arena, 1)
	if arena.Err != nil {
		return arena.Err
	}
	step(unsafe.Pointer(scratch))
	return failureOf(scratch)
}
