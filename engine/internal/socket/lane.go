// Package socket sets up and takes down the sockets of a test.
package socket

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/bandscope/bandscope/engine/internal/endpoint"
	"github.com/bandscope/bandscope/engine/internal/loop"
	"github.com/bandscope/bandscope/engine/internal/memory"
)

// A stream's receiver takes many messages in a call, and no more than stays in its core's cache.
const receiveBytes = 256 << 10

// Lane is the sockets that one poller serves.
type Lane struct {
	plan        endpoint.Plan
	count       int
	address     endpoint.LaneAddress
	listener    *net.TCPListener
	descriptors []int
	buffers     map[endpoint.Job]memory.Buffer
	loops       loop.Sockets
}

func bufferSize(plan endpoint.Plan, job endpoint.Job) int {
	if job == endpoint.Receive {
		return receiveBytes
	}
	return plan.Spec.Size
}

// MemoryNeeded is the size of one lane's buffers.
func MemoryNeeded(plan endpoint.Plan) (size int) {
	for _, job := range plan.Jobs() {
		size += bufferSize(plan, job)
	}
	return size
}

// Open makes a lane of count sockets. A target listens at the given address.
func Open(plan endpoint.Plan, count int, at netip.AddrPort) (*Lane, error) {
	l := &Lane{plan: plan, count: count, buffers: map[endpoint.Job]memory.Buffer{}}
	err := l.allocate()
	if err == nil && !plan.Initiator {
		err = l.listen(at)
	}
	if err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

func (l *Lane) allocate() error {
	for _, job := range l.plan.Jobs() {
		buffer, err := memory.Allocate(bufferSize(l.plan, job))
		if err != nil {
			return err
		}
		buffer.Fill()
		l.buffers[job] = buffer
	}
	return nil
}

// Address is what the other end's lane needs in order to connect.
func (l *Lane) Address() endpoint.LaneAddress { return l.address }

// Connect joins the sockets to the other end's.
func (l *Lane) Connect(ctx context.Context, peer endpoint.LaneAddress) error {
	if l.plan.Initiator {
		return l.dial(ctx, peer)
	}
	return l.accept(ctx)
}

// keep takes a socket away from Go's poller, which would otherwise wake for every packet.
func (l *Lane) keep(connection interface {
	syscall.Conn
	Close() error
},
) error {
	defer connection.Close()
	raw, err := connection.SyscallConn()
	if err != nil {
		return err
	}
	var kept int
	controlErr := raw.Control(func(descriptor uintptr) { kept, err = unix.FcntlInt(descriptor, unix.F_DUPFD_CLOEXEC, 0) })
	if err = errors.Join(controlErr, err); err != nil {
		return fmt.Errorf("cannot keep socket %d of %d (%w); raise `ulimit -n`", len(l.descriptors)+1, l.count, err)
	}
	l.descriptors = append(l.descriptors, kept)
	return nil
}

// Loop returns the loop for one of the plan's jobs.
func (l *Lane) Loop(job endpoint.Job) loop.Loop {
	return l.loops.Loop(job, l.descriptors, l.plan.Spec.Size, l.buffers[job])
}

// Explain gives the likely cause of a loop's failure.
func (l *Lane) Explain(err error) error {
	if errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE) {
		return &endpoint.Failure{Kind: endpoint.Consequence, Message: "the other end or a firewall closed the test's socket"}
	}
	return err
}

// Quiesce does nothing: no socket touches the buffers outside a call.
func (l *Lane) Quiesce() {}

// Close releases the lane.
func (l *Lane) Close() {
	if l.listener != nil {
		_ = l.listener.Close()
	}
	for _, descriptor := range l.descriptors {
		// Data that is still queued would go on taking the link from the next run.
		_ = unix.SetsockoptLinger(descriptor, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1})
		_ = unix.Close(descriptor)
	}
	for _, buffer := range l.buffers {
		buffer.Free()
	}
	l.loops.Close()
}
