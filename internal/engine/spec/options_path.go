package spec

import (
	"github.com/bandscope/bandscope/engine/model"
)

var pathOptions = []Option{{
	Name: "mtu", Short: "m", Help: "path MTU in bytes", Default: "the smaller of the two ports' MTUs",
	Scope: hostSetting,
	field: plain(mtu(), func(s *model.Spec) *int { return &s.MTU }),
	needs: []need{rdma},
}, {
	Name: "device", Short: "d", Help: "this host's RDMA device", Default: "the fastest that can reach the peer",
	Scope: portSetting,
	field: plain(deviceName(), func(s *model.Spec) *string { return &s.Device }),
	needs: []need{rdma},
}, {
	Name: "port", Short: "i", Help: "port of this host's device", Default: "the fastest that can reach the peer",
	Scope: portSetting,
	field: plain(count(1, 255, "1 2"), func(s *model.Spec) *int { return &s.Port }),
	needs: []need{rdma},
}, {
	Name: "gid-index", Short: "x", Help: "slot in this host's GID table",
	Default: "on RoCE, one that can reach the peer; on InfiniBand, none",
	Scope:   portSetting,
	field:   optional(count(0, 255, ""), func(s *model.Spec) **int { return &s.GIDIndex }),
	needs:   []need{rdma},
}, {
	Name: "peer-device", Help: "the peer's RDMA device", Default: "the best match for this host's",
	Scope: portSetting,
	field: plain(deviceName(), func(s *model.Spec) *string { return &s.PeerDevice }),
	needs: []need{rdma},
}, {
	Name: "peer-port", Help: "port of the peer's device", Default: "the best match for this host's",
	Scope: portSetting,
	field: plain(count(1, 255, "1 2"), func(s *model.Spec) *int { return &s.PeerPort }),
	needs: []need{rdma},
}, {
	Name: "peer-gid-index", Help: "slot in the peer's GID table", Default: "the best match for this host's",
	Scope: portSetting,
	field: optional(count(0, 255, ""), func(s *model.Spec) **int { return &s.PeerGIDIndex }),
	needs: []need{rdma},
}, {
	Name: "ipv6", Help: "choose IPv6 GIDs",
	Scope: HostBound,
	field: flag(func(s *model.Spec) *bool { return &s.IPv6 }),
	needs: []need{rdma},
}, {
	Name: "rdma-cm", Short: "R", Help: "connect the queue pairs through rdma_cm", Default: "on for iWARP and multicast only",
	Scope: HostBound,
	field: optional(onOff(), func(s *model.Spec) **bool { return &s.RDMACM }),
	needs: []need{rdma, manageable},
}, {
	Name: "data-port", Help: "first of the peer's ports for test sockets, for firewalls", Default: "any free port",
	Scope: HostBound,
	field: plain(count(1024, 65535, ""), func(s *model.Spec) *int { return &s.DataPort }),
	needs: []need{sockets},
}}

var secondPortOptions = []Option{{
	Name: "dual-port", Short: "O", Help: "use two ports or devices at once, each with --qps queue pairs",
	Scope: HostBound,
	field: flag(func(s *model.Spec) *bool { return &s.DualPort }),
	needs: []need{rdma, bandwidth},
}, {
	Name: "second-device", Help: "this host's device for the second port", Default: "the next that can reach the peer",
	Scope: HostBound,
	field: plain(deviceName(), func(s *model.Spec) *string { return &s.SecondDevice }),
	needs: []need{rdma, bandwidth},
}, {
	Name: "second-port", Help: "this host's second port", Default: "the next active one",
	Scope: HostBound,
	field: plain(count(1, 255, "1 2"), func(s *model.Spec) *int { return &s.SecondPort }),
	needs: []need{rdma, bandwidth},
}, {
	Name: "peer-second-device", Help: "the peer's device for the second port", Default: "the best match for this host's",
	Scope: HostBound,
	field: plain(deviceName(), func(s *model.Spec) *string { return &s.PeerSecondDevice }),
	needs: []need{rdma, bandwidth},
}, {
	Name: "peer-second-port", Help: "the peer's second port", Default: "the best match for this host's",
	Scope: HostBound,
	field: plain(count(1, 255, "1 2"), func(s *model.Spec) *int { return &s.PeerSecondPort }),
	needs: []need{rdma, bandwidth},
}}

var packetOptions = []Option{{
	Name: "sl", Short: "S", Help: "service level", Default: "0",
	Scope: SuiteWide,
	field: optional(count(0, 15, "0 1 2 3 4 5 6 7"), func(s *model.Spec) **int { return &s.SL }),
	needs: []need{rdma, ownPath, routed},
}, {
	Name: "traffic-class", Help: "traffic class of the global route header: the DSCP times 4, plus the ECN bits", Default: "0",
	Scope: SuiteWide,
	field: optional(count(0, 255, classSteps), func(s *model.Spec) **int { return &s.TrafficClass }),
	needs: []need{rdma, ownPath, routed},
}, {
	Name: "tos", Short: "T", Help: "type of service, for rdma_cm, sockets and raw frames", Default: "the system's",
	field: optional(count(0, 255, classSteps), func(s *model.Spec) **int { return &s.ToS }),
	needs: []need{native},
}, {
	Name: "flow-label", Help: "flow labels, assigned to the queue pairs in rotation", Default: "0, for the device to choose",
	field: plain(list(mostFlowLabel), func(s *model.Spec) *string { return &s.FlowLabels }),
	needs: []need{rdma, ownPath, routed},
}, {
	Name: "pkey-index", Help: "slot in both ports' P_Key tables", Default: "the first partition that both ports share",
	field: optional(count(0, 65535, "0 1 2 3"), func(s *model.Spec) **int { return &s.PKeyIndex }),
	needs: []need{rdma, ownPath, routed},
}, {
	Name: "hop-limit", Help: "hop limit of the global route header on InfiniBand, or of a raw frame's IP header", Default: "255; 64 on raw",
	field: plain(count(1, 255, "1 2 8 64 255"), func(s *model.Spec) *int { return &s.HopLimit }),
	needs: []need{rdma, ownPath},
}, {
	Name: "qp-timeout", Short: "u", Help: "resend after 4.096 µs times 2 to this power; 0 is never", Default: "14, about 67 ms",
	field: optional(count(0, 31, "8 10 12 14 16 18 20 22"), func(s *model.Spec) **int { return &s.QPTimeout }),
	needs: []need{rdma, reliable, retrying},
}, {
	Name: "retries", Help: "resends before a request fails", Default: "7",
	field: optional(count(0, 7, "0 1 2 3 4 5 6 7"), func(s *model.Spec) **int { return &s.Retries }),
	needs: []need{rdma, reliable, retrying},
}}

const classSteps = "0 32 64 96 104 106 128 160 192"

func streams(s *model.Spec) string {
	return unless(OnStreams(s), s.Transport, " holds no message back")
}

var socketOptions = []Option{{
	Name: "socket-buffer", Help: "each socket's send and receive buffer, within net.core.wmem_max and rmem_max",
	Default: "the system's; 8 MiB to receive on udp",
	field:   plain(size(1, 1<<30, "16K 64K 256K 1M 4M 16M"), func(s *model.Spec) *int { return &s.SocketBuffer }),
	needs:   []need{sockets},
}, {
	Name: "no-delay", Help: "send small messages at once, without Nagle's algorithm", Default: "on for _lat only",
	field: optional(onOff(), func(s *model.Spec) **bool { return &s.NoDelay }),
	needs: []need{sockets, streams},
}, {
	Name: "touch", Help: "make the receiver's CPU read the data",
	field: flag(func(s *model.Spec) *bool { return &s.Touch }),
	needs: []need{native, bandwidth, receives, receivesInHost},
}}
