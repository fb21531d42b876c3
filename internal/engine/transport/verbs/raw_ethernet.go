package verbs

// #include "shim.h"
import "C"

import (
	"cmp"
	"encoding/binary"
	"net"
	"net/netip"
	"slices"
	"unsafe"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/engine/transport/verbs/frame"
)

func (l *Lane) raw() bool { return l.plan.Spec.Transport == spec.Raw }

// posted is the test as the device sees it, which adds a frame's checksum itself.
func posted(s model.Spec) model.Spec {
	if s.Transport == spec.Raw {
		s.Size -= spec.FrameChecksum
	}
	return s
}

// frameAddress is what the options say of one end's frames.
func (l *Lane) frameAddress(initiator bool) (at endpoint.FrameAddress) {
	s := l.plan.Spec
	mac, ip := s.PeerMAC, s.PeerIP
	port := cmp.Or(s.PeerFramePort, spec.TargetFramePort)
	if initiator {
		mac, ip = s.MAC, s.IP
		port = cmp.Or(s.FramePort, spec.InitiatorFramePort)
	}
	hardware, _ := net.ParseMAC(mac) // Validate has checked those that are given.
	copy(at.MAC[:], hardware)
	at.IP, _ = netip.ParseAddr(ip)
	at.Port = uint16(port + l.share.First*max(1, s.Flows))
	return at
}

func (l *Lane) findFrameAddress() error {
	if !l.raw() {
		return nil
	}
	netdev, err := l.netdev()
	if err != nil {
		return err
	}
	const framing, tag = 14 + spec.FrameChecksum, 4
	s, own := l.plan.Spec, l.frameAddress(l.plan.Initiator)
	if longest := netdev.MTU + framing; s.Size > longest && (s.VLAN == nil || s.Size > longest+tag) {
		return endpoint.Refusal("size", "--size %d is past the limit of %d bytes in a frame on %s; "+
			"raise that interface's MTU", s.Size, longest, netdev.Name)
	}
	if own.MAC == [6]byte{} {
		copy(own.MAC[:], netdev.HardwareAddr)
	}
	own.IP = cmp.Or(own.IP, l.address.GID.Unmap())
	l.address.Frames = own
	return nil
}

// writeFrames addresses every message that the lane can send. Another tool tells nothing, so the options do.
func (l *Lane) writeFrames(to endpoint.FrameAddress) error {
	if !l.raw() || l.plan.Tool.Frames.Task == endpoint.Rules {
		return nil
	}
	s, from := l.plan.Spec, l.address.Frames
	if l.plan.Peer.External {
		to = l.frameAddress(false)
	}
	message := make([]byte, posted(s).Size)
	flows, burst := max(1, s.Flows), max(1, s.FlowBurst)
	for i := range l.share.Count {
		for slot := range l.local.slots {
			from, to, flow := from, to, uint16(i*flows+slot/burst%flows)
			from.Port, to.Port = from.Port+flow, to.Port+flow
			// The checksum covers the payload that the slot already holds.
			if _, err := l.local.buffer.ReadAt(message, l.local.offset(i, slot)); err != nil {
				return err
			}
			if err := frame.Write(message, s, from, to); err != nil {
				return err
			}
			if _, err := l.local.buffer.WriteAt(message, l.local.offset(i, slot)); err != nil {
				return err
			}
		}
	}
	return nil
}

// createFlows takes the test's frames away from the kernel.
func (l *Lane) createFlows() error {
	if !l.raw() || !l.receives() || l.plan.Tool.Frames.Task == endpoint.Rules {
		return nil
	}
	if group := l.address.Frames.IP; group.IsMulticast() {
		if _, err := l.joinOnEthernet(group); err != nil {
			return err
		}
	}
	for i := range l.qps {
		for _, rule := range l.rulesOf(i) {
			flow, err := C.ibv_create_flow(l.qps[i], (*C.struct_ibv_flow_attr)(unsafe.Pointer(&rule[0])))
			if flow == nil {
				return l.rawError("steer frames to a queue pair", err)
			}
			l.cleanup.Add(func() { C.ibv_destroy_flow(flow) })
		}
	}
	return nil
}

func (l *Lane) rulesOf(qp int) (rules [][]byte) {
	// Beside any other rule, a sniffer would count a frame twice.
	if l.plan.Tool.Frames.Task == endpoint.Sniffing {
		return [][]byte{l.catchAll(C.IBV_FLOW_ATTR_SNIFFER)}
	}
	flows := max(1, l.plan.Spec.Flows)
	for flow := range flows {
		rules = append(rules, l.rule(l.address.Frames.Port+uint16(qp*flows+flow)))
	}
	// The default rule gets only what no other takes, and the kernel's would take the test's frames.
	if l.plan.Spec.Promiscuous {
		rules = append(rules, l.catchAll(C.IBV_FLOW_ATTR_ALL_DEFAULT))
	}
	return rules
}

func (l *Lane) catchAll(kind uint32) []byte {
	return bytesOf(&C.struct_ibv_flow_attr{_type: kind, port: C.uint8_t(l.share.Port), size: C.sizeof_struct_ibv_flow_attr})
}

func bytesOf[T any](value *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
}

// rule is a struct ibv_flow_attr, followed by its specifications.
func (l *Lane) rule(port uint16) []byte {
	s, own := l.plan.Spec, l.address.Frames
	head := C.struct_ibv_flow_attr{_type: C.IBV_FLOW_ATTR_NORMAL, port: C.uint8_t(l.share.Port)}
	link := C.struct_ibv_flow_spec_eth{_type: C.IBV_FLOW_SPEC_ETH, size: C.sizeof_struct_ibv_flow_spec_eth}
	for i, part := range own.MAC {
		link.val.dst_mac[i], link.mask.dst_mac[i] = C.uint8_t(part), 0xff
	}
	if s.VLAN != nil {
		link.val.vlan_tag, link.mask.vlan_tag = networkOrder(uint16(*s.VLAN)), networkOrder(0xfff)
	}
	// Another tool's plain frames carry their length where the type is.
	if !l.plan.Tool.AnyType {
		link.val.ether_type, link.mask.ether_type = networkOrder(frame.Ethertype(s, own)), 0xffff
	}
	specifications := [][]byte{bytesOf(&link)}
	if s.Ethertype == 0 {
		specifications = append(specifications, addressRule(own.IP))
	}
	if s.Ethertype == 0 && !l.plan.Tool.Frames.AnyPort {
		specifications = append(specifications, portRule(s, port))
	}
	tail := slices.Concat(specifications...)
	head.num_of_specs = C.uint8_t(len(specifications))
	head.size = C.uint16_t(C.sizeof_struct_ibv_flow_attr + len(tail))
	return slices.Concat(bytesOf(&head), tail)
}

func addressRule(to netip.Addr) []byte {
	if to.Is4() {
		rule := C.struct_ibv_flow_spec_ipv4{_type: C.IBV_FLOW_SPEC_IPV4, size: C.sizeof_struct_ibv_flow_spec_ipv4}
		rule.val.dst_ip, rule.mask.dst_ip = C.uint32_t(binary.NativeEndian.Uint32(to.AsSlice())), 0xffffffff
		return bytesOf(&rule)
	}
	rule := C.struct_ibv_flow_spec_ipv6{_type: C.IBV_FLOW_SPEC_IPV6, size: C.sizeof_struct_ibv_flow_spec_ipv6}
	for i, part := range to.As16() {
		rule.val.dst_ip[i], rule.mask.dst_ip[i] = C.uint8_t(part), 0xff
	}
	return bytesOf(&rule)
}

func portRule(s model.Spec, to uint16) []byte {
	rule := C.struct_ibv_flow_spec_tcp_udp{_type: C.IBV_FLOW_SPEC_UDP, size: C.sizeof_struct_ibv_flow_spec_tcp_udp}
	rule.val.dst_port, rule.mask.dst_port = networkOrder(to), 0xffff
	if s.TCPHeader {
		rule._type = C.IBV_FLOW_SPEC_TCP
	}
	return bytesOf(&rule)
}

func networkOrder(value uint16) C.uint16_t {
	return C.uint16_t(binary.NativeEndian.Uint16(binary.BigEndian.AppendUint16(nil, value)))
}
