package spec

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"

	"github.com/bandscope/bandscope/engine/model"
)

// A raw message's size is that of its whole frame, as in perftest. The card adds the checksum.
const (
	shortestFrame            = 64
	FrameChecksum            = 4
	usualFrame, longestFrame = 1518, 9600
)

// The first UDP or TCP ports of the two ends, unless they are given.
const (
	InitiatorFramePort = 20000
	TargetFramePort    = 40000
)

// longestFlowCycle bounds the frames that are addressed before a run.
const longestFlowCycle = 1 << 18

// FlowCycle is the number of frames after which a queue pair has been through all of its flows.
func FlowCycle(s *model.Spec) int { return max(1, s.Flows) * max(1, s.FlowBurst) }

func macAddress() kind[string] {
	return kindOf("a MAC address, such as 02:00:00:00:00:01", "", "", asIs, func(text string) (string, bool) {
		address, err := net.ParseMAC(text)
		return address.String(), err == nil && len(address) == 6
	})
}

func ipAddress() kind[string] {
	return kindOf("an IPv4 or IPv6 address", "", "", asIs, func(text string) (string, bool) {
		address, err := netip.ParseAddr(text)
		return address.Unmap().WithZone("").String(), err == nil
	})
}

func frames(s *model.Spec) string { return unless(s.Transport == Raw, "it is for the raw transport") }

func packets(s *model.Spec) string {
	return unless(s.Ethertype == 0, "a frame with --ethertype has no IP header")
}

func tagged(s *model.Spec) string { return unless(s.VLAN != nil, "it needs --vlan") }

func severalFlows(s *model.Spec) string { return unless(s.Flows > 1, "it needs --flows above 1") }

func routed(s *model.Spec) string {
	return unless(s.Transport != Raw, "a raw frame has no RDMA header")
}

var frameOptions = []Option{{
	Name: "mac", Help: "this end's MAC address", Default: "its interface's",
	field: plain(macAddress(), func(s *model.Spec) *string { return &s.MAC }), needs: []need{frames},
}, {
	Name: "peer-mac", Help: "the peer's MAC address", Default: "its interface's",
	field: plain(macAddress(), func(s *model.Spec) *string { return &s.PeerMAC }), needs: []need{frames},
}, {
	Name: "ip", Help: "this end's address in the IP header", Default: "its GID's",
	field: plain(ipAddress(), func(s *model.Spec) *string { return &s.IP }), needs: []need{frames, packets},
}, {
	Name: "peer-ip", Help: "the peer's address in the IP header", Default: "its GID's",
	field: plain(ipAddress(), func(s *model.Spec) *string { return &s.PeerIP }), needs: []need{frames, packets},
}, {
	Name: "frame-port", Help: "this end's first UDP or TCP port; each queue pair or flow takes the next", Default: "20000",
	field: plain(count(1, 65535, ""), func(s *model.Spec) *int { return &s.FramePort }), needs: []need{frames, packets},
}, {
	Name: "peer-frame-port", Help: "the peer's first port", Default: "40000",
	field: plain(count(1, 65535, ""), func(s *model.Spec) *int { return &s.PeerFramePort }), needs: []need{frames, packets},
}, {
	Name: "flows", Help: "pairs of ports that each queue pair sends on in turn, each with a flow rule", Default: "1",
	field: plain(count(1, 65535, "1 2 4 8 16 64 256 1024"), func(s *model.Spec) *int { return &s.Flows }),
	needs: []need{frames, packets},
}, {
	Name: "flow-burst", Help: "frames that one flow sends before the next has its turn", Default: "1",
	field: plain(count(1, 65535, listSteps), func(s *model.Spec) *int { return &s.FlowBurst }),
	needs: []need{frames, bandwidth, severalFlows},
}, {
	Name: "tcp-header", Help: "put a TCP header where the UDP one is",
	field: flag(func(s *model.Spec) *bool { return &s.TCPHeader }), needs: []need{frames, packets},
}, {
	Name: "vlan", Help: "tag the frames with this VLAN", Default: "no tag",
	field: optional(count(0, 4094, ""), func(s *model.Spec) **int { return &s.VLAN }), needs: []need{frames},
}, {
	Name: "vlan-priority", Help: "the tag's priority", Default: "0",
	field: plain(count(0, 7, "1 2 3 4 5 6 7"), func(s *model.Spec) *int { return &s.VLANPriority }), needs: []need{frames, tagged},
}, {
	Name: "ethertype", Help: "send frames of this type, such as 0x88b5, with no IP header",
	field: plain(count(0x600, 0xffff, ""), func(s *model.Spec) *int { return &s.Ethertype }), needs: []need{frames},
}, {
	Name: "promiscuous", Help: "also receive and count every frame that no other rule takes",
	field: flag(func(s *model.Spec) *bool { return &s.Promiscuous }), needs: []need{frames},
}}

func framesFit(s *model.Spec) error {
	switch {
	case s.Transport != Raw:
	case Verb(s) != Send || Value(s.Immediate):
		return errors.New("raw Ethernet only sends, with no immediate data: run send_bw or send_lat on it")
	case s.Size != 0 && (s.Size < shortestFrame || s.Size > longestFrame):
		return fmt.Errorf("a raw frame has %d to %d bytes, with its headers and checksum", shortestFrame, longestFrame)
	case s.Verify:
		return errors.New("--verify would overwrite a raw frame's headers")
	case (s.Ethertype != 0 || s.Promiscuous) && max(s.QPs, s.Threads) > 1:
		return errors.New("ports tell the queue pairs' frames apart, so --ethertype and --promiscuous take one queue pair")
	default:
		return flowsFit(s)
	}
	return nil
}

func flowsFit(s *model.Spec) error {
	first := max(cmp.Or(s.FramePort, InitiatorFramePort), cmp.Or(s.PeerFramePort, TargetFramePort))
	switch pings := s.Flows > 1 && IsLatency(s); {
	case first+max(1, s.QPs, s.Threads)*max(1, s.Flows) > 65536:
		return errors.New("the ports of the queue pairs and their flows would pass 65535; give lower first ports")
	case FlowCycle(s) > longestFlowCycle:
		return fmt.Errorf("--flows times --flow-burst is at most %d, since each of those frames has its own buffer",
			longestFlowCycle)
	case pings && (s.Events || s.PostAPI == Builder || UsesGPU(s)):
		return errors.New("pings on several flows poll, post with ibv_post_send and use host memory")
	}
	return nil
}

// WarmupFits holds between bandscope's own ends. Against another tool, a warm-up's frames are not marked.
func WarmupFits(s *model.Spec) error {
	if s.Transport == Raw && s.Size == shortestFrame && !IsLatency(s) && Value(s.Warmup) != 0 {
		return errors.New("the warm-up's frames are a byte short, so frames of 64 bytes take no --warmup")
	}
	return nil
}

// SmallestFrame holds the test's headers. gid is the address that is used when none is given.
func SmallestFrame(s *model.Spec, gid netip.Addr) int {
	const ethernet, vlanTag, trailer = 14, 4, 1
	const ipv4, ipv6, udp, tcp = 20, 40, 8, 20
	if given, err := netip.ParseAddr(s.IP); err == nil {
		gid = given
	}
	size := ethernet + ipv4 + udp + trailer + FrameChecksum
	if s.VLAN != nil {
		size += vlanTag
	}
	if s.TCPHeader {
		size += tcp - udp
	}
	if s.Ethertype == 0 && gid.Unmap().Is6() {
		size += ipv6 - ipv4
	}
	return max(shortestFrame, size)
}
