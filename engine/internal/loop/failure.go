package loop

// #include "queues.h"
import "C"

import (
	"fmt"
	"syscall"
)

// CompletionError is a work completion that did not succeed.
type CompletionError struct {
	Status     int
	VendorCode uint32
}

func (e *CompletionError) Error() string {
	words := C.GoString(C.ibv_wc_status_str(C.enum_ibv_wc_status(e.Status)))
	if e.VendorCode == 0 {
		return fmt.Sprintf("%s, status %d", words, e.Status)
	}
	return fmt.Sprintf("%s, status %d, vendor code %#x", words, e.Status, e.VendorCode)
}

func failure(c *C.struct_failure) error {
	switch c.kind {
	case C.FAILED_COMPLETION:
		return &CompletionError{Status: int(c.code), VendorCode: uint32(c.vendor_code)}
	case C.FAILED_POST:
		// Some providers return the number negated.
		return fmt.Errorf("the device refused a work request: %w", syscall.Errno(max(c.code, -c.code)))
	case C.FAILED_POLL:
		return fmt.Errorf("the device's completion queue cannot be read (code %d); see dmesg", c.code)
	case C.FAILED_VERIFY:
		return fmt.Errorf("verification failed: message %d of connection %d has %#02x at offset %d, where %#02x belongs",
			c.label&(1<<C.LABEL_SEQUENCE_BITS-1)+1, c.label>>C.LABEL_SEQUENCE_BITS+1, c.found, c.offset, c.wanted)
	case C.FAILED_SOCKET:
		return fmt.Errorf("the test's socket failed: %w", syscall.Errno(c.code))
	}
	return nil
}
