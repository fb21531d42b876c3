package loop

// #include <stdlib.h>
import "C"

import "unsafe"

// Two cache lines, since processors fetch them in pairs: no two pollers' memory shares one.
const alignment = 128

// An arena is C memory that is freed together.
type arena []unsafe.Pointer

func allocate[T any](a *arena, count int) []T {
	var element T
	size := (int(unsafe.Sizeof(element))*count + alignment - 1) / alignment * alignment
	memory := C.aligned_alloc(alignment, C.size_t(size))
	if memory == nil {
		panic("bandscope: out of memory")
	}
	clear(unsafe.Slice((*byte)(memory), size))
	*a = append(*a, memory)
	return unsafe.Slice((*T)(memory), count)
}

func (a *arena) free() {
	for _, memory := range *a {
		C.free(memory)
	}
	*a = nil
}
