package verbs

// #include "shim.h"
import "C"

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"
	"unsafe"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/memory"
	"github.com/bandscope/bandscope/internal/engine/memory/gpu"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/engine/transport"
)

// Lane is the queue pairs that one poller serves, with a device context and memory of their own.
type Lane struct {
	plan      endpoint.Plan
	share     endpoint.Share
	allocator memory.Allocator
	cleanup   transport.Cleanup
	address   endpoint.LaneAddress
	// gpu is the allocator, if that is a GPU's, and registration the way by which the card took its memory.
	gpu          *gpu.Allocator
	registration string
	// hints is the ibv_dmah of the lane's regions, if they have one.
	hints unsafe.Pointer

	context *C.struct_ibv_context
	vendor  int
	port    C.struct_ibv_port_attr
	// parentPD is pd, joined to a thread domain where the device has those.
	pd, parentPD   *C.struct_ibv_pd
	sendCQ, recvCQ *C.struct_ibv_cq
	srq            *C.struct_ibv_srq
	xrcd           *C.struct_ibv_xrcd
	// locklessCQs are those that were made for one thread, and for ibv_start_poll.
	locklessCQs []*C.struct_ibv_cq
	// On XRC and DC, targets answer and qps only ask.
	qps, targets []*C.struct_ibv_qp
	destinations []destination
	cm           rdmaCM

	// This end's work requests name local, and the other end's reach target.
	local, target area
	// creditsPosted counts this end's posted receives, and the other end's count is read into creditsRead.
	creditsPosted, creditsRead area
	firstDatagram              area

	loops         loops
	leftoverTimer time.Duration
}

// posts reports whether an end puts requests on its send queues.
func posts(plan endpoint.Plan) bool {
	return plan.Sends() || spec.IsLatency(&plan.Spec) && !spec.Fetches(&plan.Spec)
}

// answers reports whether the other end's requests reach this end's memory.
func answers(plan endpoint.Plan) bool {
	plan.Initiator = !plan.Initiator
	return posts(plan)
}

func (l *Lane) receives() bool { return answers(l.plan) && spec.Consumes(&l.plan.Spec) }

func (l *Lane) openPort() (err error) {
	rail := l.share.Rail
	if l.context, err = openDevice(rail.Device); err != nil {
		return err
	}
	l.cleanup.Add(func() { C.ibv_close_device(l.context) })
	var device C.struct_ibv_device_attr
	if err := check("query "+rail.Device, C.ibv_query_device(l.context, &device)); err != nil {
		return err
	}
	l.vendor = int(device.vendor_id)
	if err := check("query the port", C.query_port(l.context, C.uint8_t(rail.Port), &l.port)); err != nil {
		return err
	}
	if slot := spec.Value(l.plan.Spec.PKeyIndex); slot > 0 && slot >= int(l.port.pkey_tbl_len) {
		return endpoint.Refusal("pkey-index", "--pkey-index %d is past the P_Key table of %s, which ends at %d",
			slot, rail.Device, l.port.pkey_tbl_len-1)
	}
	var gid C.union_ibv_gid
	index := spec.Value(rail.GIDIndex)
	if status, err := C.ibv_query_gid(l.context, C.uint8_t(rail.Port), C.int(index), &gid); status != 0 {
		return fmt.Errorf("%w; `bandscope devices` lists those in use",
			callError(fmt.Sprintf("read GID %d of %s", index, rail.Device), err))
	}
	l.address.LID, l.address.GID = uint16(l.port.lid), netip.AddrFrom16(gid)
	l.address.Ethernet = l.onEthernet()
	l.address.Global = rail.GIDIndex != nil || l.port.flags&C.IBV_QPF_GRH_REQUIRED != 0
	return nil
}

func (l *Lane) onEthernet() bool { return l.port.link_layer == C.IBV_LINK_LAYER_ETHERNET }

func (l *Lane) netdev() (*net.Interface, error) {
	netdev, err := net.InterfaceByName(l.share.Netdev)
	if err != nil {
		return nil, fmt.Errorf("cannot find the interface of %s: %w", l.share.Device, err)
	}
	return netdev, nil
}

func (l *Lane) allocatePD() error {
	pd, err := C.ibv_alloc_pd(l.context)
	if pd == nil {
		return callError("allocate a protection domain", err)
	}
	l.pd, l.parentPD = pd, pd
	l.cleanup.Add(func() { C.ibv_dealloc_pd(pd) })
	// A thread domain drops a queue pair's locks, so two pollers may share it only if those never kept them apart.
	if jobs := len(l.plan.Jobs()); jobs == 0 || jobs > 1 && !l.keepsQueuesApart() {
		return nil
	}
	thread := C.ibv_alloc_td(l.context, &C.struct_ibv_td_init_attr{})
	if thread == nil {
		return nil
	}
	l.cleanup.Add(func() { C.ibv_dealloc_td(thread) })
	attributes := C.struct_ibv_parent_domain_init_attr{pd: pd, td: thread}
	if parent := C.ibv_alloc_parent_domain(l.context, &attributes); parent != nil {
		l.parentPD = parent
		l.cleanup.Add(func() { C.ibv_dealloc_pd(parent) })
	}
	return nil
}

// Address is what the other end's lane needs in order to connect.
func (l *Lane) Address() endpoint.LaneAddress { return l.address }

// Connect makes the queue pairs ready to send to the other end's.
func (l *Lane) Connect(ctx context.Context, peer endpoint.LaneAddress) error {
	if len(peer.QueuePairs) != l.share.Count || !peer.GID.IsValid() {
		return fmt.Errorf("the peer offers %d queue pairs, not %d, or no address", len(peer.QueuePairs), l.share.Count)
	}
	connect := l.connectDirectly
	switch s := l.plan.Spec; {
	case s.Multicast && spec.Value(s.RDMACM):
		connect = l.joinAsSender
	case spec.Value(s.RDMACM) && !l.plan.Listens():
		connect = l.dial
	case spec.Value(s.RDMACM):
		connect = l.accept
	}
	for i := range l.share.Count {
		if err := connect(ctx, i, peer); err != nil {
			return err
		}
	}
	if !posts(l.plan) {
		return nil
	}
	if err := l.pacePackets(); err != nil {
		return err
	}
	l.prepareSends(peer)
	return cmp.Or(l.writeFrames(peer.Frames), l.joinToSend(peer), l.findLeftoverTimer())
}

// Resize makes an idle lane send messages of the size in s, which is at most the one it was opened for.
func (l *Lane) Resize(s model.Spec, peer endpoint.LaneAddress) {
	l.plan.Spec = s
	if posts(l.plan) {
		l.prepareSends(peer)
	}
}

// Quiesce moves the queue pairs to the error state, after which the device leaves memory alone.
// A DC target has no such state, and the kernel logs each attempt. It goes quiet when it is
// destroyed, ahead of the memory.
func (l *Lane) Quiesce() {
	qps := l.qps
	if l.plan.Spec.Transport != spec.DC {
		qps = slices.Concat(qps, l.targets)
	}
	for _, qp := range qps {
		C.ibv_modify_qp(qp, &C.struct_ibv_qp_attr{qp_state: C.IBV_QPS_ERR}, C.IBV_QP_STATE)
	}
}

// Close releases the lane, queue pairs first and memory after.
func (l *Lane) Close() { l.cleanup.Run() }
