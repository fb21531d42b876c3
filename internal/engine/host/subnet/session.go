// Package subnet sends InfiniBand's management datagrams. It asks the subnet administrator for paths and for
// multicast groups, and reads a subnet's nodes, forwarding tables and counters.
package subnet

/*
#cgo CFLAGS: -std=gnu11 -O2 -Wall -Wextra -Wno-unused-parameter
#cgo LDFLAGS: -ldl
#include "umad.h"
*/
import "C"

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"unsafe"
)

var bigEndian = binary.BigEndian

// errRefused means that the administrator answered, and said no.
var errRefused = errors.New("the subnet administrator refused")

type session struct {
	c      C.struct_session
	device string
}

// oneAtATime is held while a session is open. ibsim hands every answer to a process's newest
// session, and crashes if that has closed.
var oneAtATime = make(chan struct{}, 1)

var errNoLibrary = errors.New("cannot load libibumad; install libibumad3, or libibumad with dnf")

func open(ctx context.Context, device string, port int) (*session, error) {
	select {
	case oneAtATime <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	s, name := &session{device: device}, C.CString(device)
	defer C.free(unsafe.Pointer(name))
	err := syscall.Errno(-C.session_open(&s.c, name, C.int(port)))
	if err == 0 {
		return s, nil
	}
	<-oneAtATime
	if err == syscall.ELIBACC {
		return nil, errNoLibrary
	}
	return nil, fmt.Errorf("cannot reach the subnet administrator through %s (%w); "+
		"that takes `modprobe ib_umad` and access to /dev/infiniband/umad*, which usually means root", device, err)
}

func (s *session) close() {
	C.session_close(&s.c)
	<-oneAtATime
}

func (s *session) partitions() []uint16 {
	return unsafe.Slice((*uint16)(unsafe.Pointer(s.c.port.pkeys)), s.c.port.pkeys_size)
}

func (s *session) gid() (gid [16]byte) {
	binary.NativeEndian.PutUint64(gid[:], uint64(s.c.port.gid_prefix))
	binary.NativeEndian.PutUint64(gid[8:], uint64(s.c.port.port_guid))
	return gid
}

// managementSlot is where a P_Key table has the default partition, as a full member if it can.
// Slot 0 may hold a tenant's partition, which the administrator is not in.
func managementSlot(partitions []uint16) (int, error) {
	for _, key := range []uint16{0xffff, 0x7fff} {
		if slot := slices.Index(partitions, key); slot >= 0 {
			return slot, nil
		}
	}
	return 0, errors.New("the port has neither P_Key 0xffff nor 0x7fff, so it cannot reach the subnet administrator")
}

// The methods.
const get, set, getTable, remove = 0x01, 0x02, 0x12, 0x15

// The attributes.
const pathRecord, memberRecord = 0x35, 0x38

// refusals word the administrator's own byte of a status.
var refusals = map[uint16]string{
	1: "it is out of resources", 2: "the request is invalid", 3: "it has no such record", 5: "the GID is invalid",
}

// ask sends a record, of which the bits of mask name the fields that count, and returns the one that comes back.
func (s *session) ask(method byte, attribute uint16, mask uint64, record []byte) ([]byte, error) {
	slot, err := managementSlot(s.partitions())
	if err != nil {
		return nil, err
	}
	mad := make([]byte, C.MAD_BYTES)
	r := request{class: administrationClass, attribute: attribute, mask: mask, data: record}
	r.encode(mad, rand.Uint32())
	mad[methodAt] = method
	if code := C.session_ask(&s.c, C.int(slot), (*C.uint8_t)(&mad[0])); code != 0 {
		return nil, fmt.Errorf("the subnet administrator at LID %d did not answer %s (%w); check the subnet manager",
			s.c.port.sm_lid, s.device, syscall.Errno(-code))
	}
	if status := bigEndian.Uint16(mad[statusAt:]); status != 0 {
		return nil, fmt.Errorf("%w: %s (status %#x)", errRefused, cmp.Or(refusals[status>>8], "see its log"), status)
	}
	return mad[recordAt:], nil
}

func bits(fields ...int) (mask uint64) {
	for _, field := range fields {
		mask |= 1 << field
	}
	return mask
}
