// Package memory is the one source of the buffers that tests move, and knows how much of it may be taken.
package memory

import (
	"bytes"
	"cmp"
	"io"
	"unsafe"
)

// An Allocator makes the buffers of one lane. It is called on that lane's pinned thread.
type Allocator interface {
	// Alloc returns zeroed, page-aligned memory outside Go's heap, so C and devices may keep its address.
	Alloc(size int) (Buffer, error)
}

// A Buffer is memory that a test moves. The CPU may be unable to touch it, as on a GPU, so set-up code
// copies through ReadAt and WriteAt. Close it only once it is no longer registered.
type Buffer interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	// Addr is the address that work requests name.
	Addr() uintptr
	// HostVisible reports whether the CPU may load and store at Addr.
	HostVisible() bool
}

// Pointer is the start of a buffer for C that loads and stores there, or nil for no buffer.
// The buffer must be HostVisible.
func Pointer(b Buffer) unsafe.Pointer {
	if b == nil {
		return nil
	}
	return unsafe.Add(nil, b.Addr())
}

// Fill repeats a payload through a buffer's first size bytes. The default payload has no zero in it, so that
// a capture tells it from untouched memory.
func Fill(b Buffer, size int, payload string) error {
	payload = cmp.Or(payload, "bandscope payload ")
	return Repeat(b, size, bytes.Repeat([]byte(payload), min(size, 64<<10)/len(payload)+1))
}

// Repeat writes a part again and again through a buffer's first size bytes, with one copy for each.
func Repeat(b Buffer, size int, part []byte) error {
	for offset := 0; offset < size; offset += len(part) {
		if _, err := b.WriteAt(part[:min(len(part), size-offset)], int64(offset)); err != nil {
			return err
		}
	}
	return nil
}
