package lldp

import (
	"context"
	"encoding/binary"
	"errors"
	"net"
	"os"
	"reflect"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bandscope/bandscope/ibdev"
	"github.com/bandscope/bandscope/internal/engine/wait"
	"github.com/bandscope/bandscope/internal/lists"
)

// A Listener overhears the frames that come to one interface. Any goroutine may use it.
type Listener struct {
	mutex sync.Mutex
	heard []heard
}

type heard struct {
	ibdev.FarEnd
	until time.Time
}

// Listen goes on until ctx ends. It takes CAP_NET_RAW, and signals news on changed if there is room.
func Listen(ctx context.Context, netdev string, changed chan<- struct{}) (*Listener, error) {
	socket, err := openSocket(netdev)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { socket.Close() })
	l := &Listener{}
	go l.receive(socket, changed)
	return l, nil
}

func openSocket(netdev string) (*os.File, error) {
	link, err := net.InterfaceByName(netdev)
	if err != nil {
		return nil, err
	}
	// With no protocol it takes no frames until it has been bound to its interface.
	socket, err := unix.Socket(unix.AF_PACKET, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	protocol := binary.NativeEndian.Uint16(binary.BigEndian.AppendUint16(nil, unix.ETH_P_LLDP))
	nearestBridge := unix.PacketMreq{
		Ifindex: int32(link.Index), Type: unix.PACKET_MR_MULTICAST, Alen: 6, Address: [8]byte{1, 0x80, 0xc2, 0, 0, 0x0e},
	}
	if err = unix.Bind(socket, &unix.SockaddrLinklayer{Protocol: protocol, Ifindex: link.Index}); err == nil {
		err = unix.SetsockoptPacketMreq(socket, unix.SOL_PACKET, unix.PACKET_ADD_MEMBERSHIP, &nearestBridge)
	}
	if err != nil {
		unix.Close(socket)
		return nil, err
	}
	return os.NewFile(uintptr(socket), netdev), nil
}

func (l *Listener) receive(socket *os.File, changed chan<- struct{}) {
	const largestFrame = 9216
	frame := make([]byte, largestFrame)
	for {
		length, err := socket.Read(frame)
		// That error comes once when the interface is set down, and the socket works again when it is up.
		if err != nil && !errors.Is(err, unix.ENETDOWN) {
			return
		}
		if l.hear(frame[:length], time.Now()) {
			wait.Signal(changed)
		}
	}
}

// hear reports whether a frame told anything new.
func (l *Listener) hear(frame []byte, now time.Time) bool {
	end, lifetime, ok := parseFrame(frame)
	if !ok {
		return false
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	before := l.living(now)
	at := slices.IndexFunc(l.heard, func(h heard) bool { return h.ID == end.ID && h.Port == end.Port })
	if news := (heard{end, now.Add(lifetime)}); at >= 0 {
		l.heard[at] = news
	} else if len(l.heard) < mostNeighbours {
		l.heard = append(l.heard, news)
	}
	return !reflect.DeepEqual(before, l.living(now))
}

// Neighbours are those whose last frame still holds.
func (l *Listener) Neighbours() []ibdev.FarEnd {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.living(time.Now())
}

func (l *Listener) living(now time.Time) []ibdev.FarEnd {
	l.heard = slices.DeleteFunc(l.heard, func(h heard) bool { return !h.until.After(now) })
	return lists.Map(l.heard, func(h heard) ibdev.FarEnd { return h.FarEnd })
}
