package gpu

// #include "calls.h"
import "C"

import (
	"fmt"
	"io"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/bandscope/bandscope/internal/engine/memory"
)

// pageBytes is a GPU's page, which is also a multiple of every host's.
const pageBytes = 64 << 10

// An Allocator makes buffers on the GPU of one rail. Any thread may use it and its buffers.
type Allocator struct {
	Device
	route route
	// state is in C's memory, since pollers keep it. It is nil once closed, or if problem says why it never opened.
	state   *C.struct_gpu
	problem error
}

// An Error is a failure of a GPU itself, which no card has a part in.
type Error struct{ error }

func (a *Allocator) open() {
	state := (*C.struct_gpu)(C.malloc(C.sizeof_struct_gpu))
	*state = C.struct_gpu{library: a.library().calls, ordinal: C.int(a.Ordinal)}
	if code := C.gpu_open(state); code != 0 {
		C.free(unsafe.Pointer(state))
		a.problem = a.failure("start", code)
		return
	}
	a.state = state
}

// Close lets go of the GPU, once the buffers are closed.
func (a *Allocator) Close() {
	if a.state != nil {
		C.gpu_close(a.state)
		C.free(unsafe.Pointer(a.state))
		a.state = nil
	}
}

// State is the struct gpu of gpu.h, through which a polling loop copies.
func (a *Allocator) State() unsafe.Pointer { return unsafe.Pointer(a.state) }

// CopyError words the code of a copy that failed.
func (a *Allocator) CopyError(code int) error { return a.failure("copy a message", C.int(code)) }

func (a *Allocator) failure(action string, code C.int) error {
	l := a.library()
	if code == l.outOfMemory {
		return Error{fmt.Errorf("%s is too full to %s; lower --size, --qps or --working-set, or name another GPU: "+
			"`%s` shows who uses each", a.Device, action, l.tool)}
	}
	return Error{fmt.Errorf("%s cannot %s (%w); see `%s` and dmesg", a.Device, action, l.failure(code), l.tool)}
}

// Alloc implements memory.Allocator, with a *Buffer.
func (a *Allocator) Alloc(size int) (memory.Buffer, error) {
	if a.problem != nil {
		return nil, a.problem
	}
	b := &Buffer{Allocator: a, size: memory.RoundUp(size, pageBytes), exports: map[bool]export{}}
	// The libraries align to less than a page, and a card is given whole pages.
	if code := C.gpu_alloc(a.state, C.uint64_t(b.size+pageBytes), &b.allocation); code != 0 {
		return nil, a.failure(fmt.Sprintf("allocate %d KiB", b.size>>10), code)
	}
	b.start = C.uint64_t(memory.RoundUp(int(b.allocation), pageBytes))
	zeros := make([]byte, min(b.size, 1<<20))
	if err := memory.Repeat(b, b.size, zeros); err != nil {
		_ = b.Close()
		return nil, err
	}
	return b, nil
}

// A Buffer is memory on a GPU, which the CPU cannot touch.
type Buffer struct {
	// Allocator tells its GPU's Kind and Ordinal.
	Allocator *Allocator

	allocation, start C.uint64_t
	size              int
	// exports are by whether they map the memory over PCIe.
	exports map[bool]export
}

type export struct {
	fd     int
	offset uint64
}

// Addr implements memory.Buffer.
func (b *Buffer) Addr() uintptr { return uintptr(b.start) }

// HostVisible implements memory.Buffer.
func (b *Buffer) HostVisible() bool { return false }

// Export returns a dma-buf, which the buffer keeps, and the buffer's place in it. With overPCIe a card
// reaches it through the GPU's PCIe window, and not over a link between the GPU and the processor.
func (b *Buffer) Export(overPCIe bool) (fd int, offset uint64, err error) {
	if made, found := b.exports[overPCIe]; found {
		return made.fd, made.offset, nil
	}
	var descriptor C.int
	var place C.uint64_t
	code := C.gpu_export(b.Allocator.state, b.start, C.uint64_t(b.size), C.bool(overPCIe), &descriptor, &place)
	if code != 0 {
		return -1, 0, exportError{b.Allocator.library().failure(code), overPCIe}
	}
	unix.CloseOnExec(int(descriptor))
	b.exports[overPCIe] = export{int(descriptor), uint64(place)}
	return int(descriptor), uint64(place), nil
}

func (b *Buffer) holds(bytes []byte, offset int64) bool {
	return offset >= 0 && int64(len(bytes)) <= int64(b.size)-offset
}

// ReadAt implements memory.Buffer.
func (b *Buffer) ReadAt(into []byte, offset int64) (int, error) {
	if !b.holds(into, offset) {
		return 0, io.EOF
	}
	to := unsafe.Pointer(unsafe.SliceData(into))
	if code := C.gpu_read(b.Allocator.state, to, b.start+C.uint64_t(offset), C.uint64_t(len(into))); code != 0 {
		return 0, b.Allocator.failure("copy from its memory", code)
	}
	return len(into), nil
}

// WriteAt implements memory.Buffer.
func (b *Buffer) WriteAt(bytes []byte, offset int64) (int, error) {
	if !b.holds(bytes, offset) {
		return 0, io.ErrShortWrite
	}
	from := unsafe.Pointer(unsafe.SliceData(bytes))
	if code := C.gpu_write(b.Allocator.state, b.start+C.uint64_t(offset), from, C.uint64_t(len(bytes))); code != 0 {
		return 0, b.Allocator.failure("copy to its memory", code)
	}
	return len(bytes), nil
}

// Close implements memory.Buffer.
func (b *Buffer) Close() error {
	for _, made := range b.exports {
		_ = unix.Close(made.fd) // Nothing was written through it.
	}
	clear(b.exports)
	if code := C.gpu_free(b.Allocator.state, b.allocation); code != 0 {
		return b.Allocator.failure("free its memory", code)
	}
	return nil
}
