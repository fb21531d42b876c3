package loop

// #include "sockets.h"
import "C"

import (
	"math"

	"github.com/bandscope/bandscope/engine/internal/endpoint"
)

// Sockets is the state of the socket loops of one lane. Its zero value is ready for use.
type Sockets struct{ arena arena }

// Loop returns the loop for a job on connected sockets. buffer is not Go's memory, and holds a
// whole message unless the job is Receive.
func (s *Sockets) Loop(job endpoint.Job, descriptors []int, size int, buffer []byte) Loop {
	connections := allocate[C.struct_connection](&s.arena, len(descriptors))
	for i, descriptor := range descriptors {
		connections[i] = C.struct_connection{fd: C.int(descriptor), limit: math.MaxUint64}
	}
	sockets := &allocate[C.struct_sockets](&s.arena, 1)[0]
	*sockets = C.struct_sockets{
		connections: &connections[0], count: C.uint32_t(len(connections)),
		waits:  &allocate[C.struct_pollfd](&s.arena, len(connections)+1)[0],
		buffer: (*C.uint8_t)(&buffer[0]), size: C.uint64_t(size), capacity: C.uint64_t(len(buffer)),
	}
	return map[endpoint.Job]Loop{
		endpoint.Stream:  func(m *Meter) { C.socket_stream(sockets, m.c) },
		endpoint.Receive: func(m *Meter) { C.socket_receive(sockets, m.c) },
		endpoint.Ping:    func(m *Meter) { C.socket_ping(sockets, m.c) },
		endpoint.Echo:    func(m *Meter) { C.socket_echo(sockets, m.c) },
	}[job]
}

// Close frees the state, once its loops have ended.
func (s *Sockets) Close() { s.arena.free() }
