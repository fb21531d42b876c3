package verbs

// #include "shim.h"
import "C"

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/bandscope/bandscope/engine/internal/endpoint"
)

// Switches learn of a group's members a little after the join is answered.
const groupSettling = 50 * time.Millisecond

// newGroup is an address of local scope that no other run is likely to have. Each direction has
// its own, or a sender would hear itself.
func newGroup(family netip.Addr) netip.Addr {
	if family.Is4() {
		group := [4]byte{239, 192}
		_, _ = rand.Read(group[2:]) // It never fails.
		return netip.AddrFrom4(group)
	}
	group := [16]byte{0xff, 0x15}
	_, _ = rand.Read(group[12:])
	return netip.AddrFrom16(group)
}

func (l *Lane) join(ctx context.Context, group netip.Addr) (C.struct_rdma_ud_param, error) {
	var joined event
	id, err := l.newIdentifier(0)
	if err != nil {
		return joined.datagrams, err
	}
	address := sockaddr(netip.AddrPortFrom(group, 0))
	code, err := C.rdma_join_multicast(id, address, nil)
	if code == 0 {
		l.release.add(func() { C.rdma_leave_multicast(id, address) })
		joined, err = l.manager.await(ctx, C.RDMA_CM_EVENT_MULTICAST_JOIN)
	}
	if err != nil {
		err = fmt.Errorf("cannot join the multicast group %s from %s (%w); on InfiniBand, check the subnet manager",
			group, l.share.Address, err)
	}
	return joined.datagrams, err
}

func (l *Lane) joinAsReceiver(ctx context.Context) error {
	if !l.receives() {
		return nil
	}
	l.address.Group = newGroup(l.share.Address)
	group, err := l.join(ctx, l.address.Group)
	if err != nil {
		return err
	}
	return l.attach(group.ah_attr.grh.dgid, group.ah_attr.dlid)
}

// groupQueuePair is the number to which multicast datagrams are sent.
const groupQueuePair = 0xffffff

// joinNamedGroup joins the group that another tool's command line names, and gives it as the lane's address.
func (l *Lane) joinNamedGroup() error {
	group := l.plan.Stock.Group
	if !group.IsValid() || !l.receives() {
		return nil
	}
	if l.port.link_layer != C.IBV_LINK_LAYER_ETHERNET {
		return endpoint.Refusal("multicast", "on InfiniBand, use `bandscope run send_bw -c ud --multicast`")
	}
	netdev, err := net.InterfaceByName(l.share.Netdev)
	if err != nil {
		return fmt.Errorf("cannot find the interface of %s: %w", l.share.Device, err)
	}
	// The kernel and snooping switches learn of a member only from a socket.
	member, err := net.ListenMulticastUDP("udp", netdev, &net.UDPAddr{IP: group.AsSlice()})
	if err != nil {
		return fmt.Errorf("cannot join the multicast group %s on %s: %w", group, netdev.Name, err)
	}
	l.release.add(func() { _ = member.Close() })
	l.address.GID, l.address.QueuePairs[0].Number = group, groupQueuePair
	return l.attach(group.As16(), 0)
}

func (l *Lane) attach(gid C.union_ibv_gid, lid C.uint16_t) error {
	if err := check("attach to the multicast group", C.ibv_attach_mcast(l.queuePairs[0], &gid, lid)); err != nil {
		return err
	}
	l.release.add(func() { C.ibv_detach_mcast(l.queuePairs[0], &gid, lid) })
	return nil
}

func (l *Lane) joinAsSender(ctx context.Context, index int, peer endpoint.LaneAddress) error {
	if err := l.makeReady(index, l.settings(), peer); err != nil || !posts(l.plan) {
		return err
	}
	if !peer.Group.IsMulticast() {
		return errors.New("the peer has joined no multicast group")
	}
	group, err := l.join(ctx, peer.Group)
	if err != nil {
		return err
	}
	time.Sleep(groupSettling)
	return l.aim(index, group.ah_attr, uint32(group.qp_num), peer)
}
