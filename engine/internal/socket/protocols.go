package socket

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/bandscope/bandscope/engine/internal/endpoint"
	"github.com/bandscope/bandscope/engine/internal/spec"
)

const sctpNoDelay = 3 // SCTP_NODELAY

func missingModule(transport, module string, err error) error {
	return endpoint.Refusal("transport", "the kernel offers no %s socket (%v); run `modprobe %s` on both hosts", transport, err, module)
}

// prepare sees a stream's socket before it listens or connects, which is when its window is agreed.
func (l *Lane) prepare(network, _ string, raw syscall.RawConn) (err error) {
	controlErr := raw.Control(func(descriptor uintptr) {
		if l.plan.Spec.Transport == spec.SCTP {
			err = becomeSCTP(int(descriptor), network)
		}
		err = cmp.Or(err, l.sizeBuffers(int(descriptor)))
	})
	return cmp.Or(controlErr, err)
}

// becomeSCTP swaps the socket behind a descriptor. Package net cannot make an SCTP socket, but one
// in the one-to-one style takes the same calls as TCP's.
func becomeSCTP(descriptor int, network string) error {
	family := unix.AF_INET
	if network == "tcp6" {
		family = unix.AF_INET6
	}
	made, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, unix.IPPROTO_SCTP)
	if err != nil {
		return missingModule("SCTP", "sctp", err)
	}
	defer unix.Close(made)
	return errors.Join(unix.SetsockoptInt(made, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1), unix.Dup3(made, descriptor, unix.O_CLOEXEC))
}

func (l *Lane) sizeBuffers(descriptor int) error {
	size := l.plan.Spec.SocketBuffer
	if size == 0 {
		return nil
	}
	err := cmp.Or(unix.SetsockoptInt(descriptor, unix.SOL_SOCKET, unix.SO_SNDBUF, size),
		unix.SetsockoptInt(descriptor, unix.SOL_SOCKET, unix.SO_RCVBUF, size))
	if err != nil {
		return fmt.Errorf("cannot size the socket's buffers: %w", err)
	}
	return nil
}

func (l *Lane) setNoDelay(descriptor int, on bool) error {
	level, option, value := unix.IPPROTO_TCP, unix.TCP_NODELAY, 0
	if l.plan.Spec.Transport == spec.SCTP {
		level, option = unix.IPPROTO_SCTP, sctpNoDelay
	}
	if on {
		value = 1
	}
	if err := unix.SetsockoptInt(descriptor, level, option, value); err != nil {
		return fmt.Errorf("cannot set no-delay: %w", err)
	}
	return nil
}

// bindReliable makes the lane's RDS sockets.
func (l *Lane) bindReliable(at netip.Addr) error {
	for i := range l.share.Count {
		descriptor, err := unix.Socket(unix.AF_RDS, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
		if err != nil {
			return missingModule("RDS", "rds_tcp", err)
		}
		l.descriptors = append(l.descriptors, descriptor)
		port, err := bindPort(descriptor, l.place(at, l.share.First+i))
		if errors.Is(err, unix.EADDRNOTAVAIL) {
			return endpoint.Refusal("transport", "nothing carries RDS at %s; run `modprobe rds_tcp`, or rds_rdma, on both hosts", at)
		}
		if err != nil {
			return bindError(err)
		}
		l.address.Sockets = append(l.address.Sockets, netip.AddrPortFrom(at, port))
		if err := l.sizeBuffers(descriptor); err != nil {
			return err
		}
	}
	return nil
}

func bindPort(descriptor int, at netip.AddrPort) (uint16, error) {
	if err := unix.Bind(descriptor, sockaddr(at)); err != nil {
		return 0, err
	}
	bound, err := unix.Getsockname(descriptor)
	switch bound := bound.(type) {
	case *unix.SockaddrInet4:
		return uint16(bound.Port), nil
	case *unix.SockaddrInet6:
		return uint16(bound.Port), nil
	}
	return 0, cmp.Or(err, error(unix.EAFNOSUPPORT))
}
