package spec

import (
	"slices"
	"time"
)

var tests = []string{
	"write_bw", "read_bw", "send_bw", "atomic_bw", "write_lat", "read_lat", "send_lat", "atomic_lat",
}

const (
	longest    = 366 * 24 * time.Hour
	depthSteps = "1 2 4 8 16 32 64 128 256 512 1024 2048 4096 8192"
)

var options = slices.Concat(
	group("Test", testOptions), group("Queue", queueOptions), group("Path", pathOptions),
	group("Measurement", measurementOptions),
)

func group(name string, members []Option) []Option {
	for i := range members {
		members[i].Group = name
	}
	return members
}

var testOptions = []Option{{
	Name: "test", Help: "what to measure",
	field: plain(choice(tests...), func(s *Spec) *string { return &s.Test }),
}, {
	Name: "transport", Short: "c", Help: "what carries the messages", Default: "rc",
	field: plain(choice(RC, TCP), func(s *Spec) *string { return &s.Transport }),
}, {
	Name: "size", Short: "s", Help: "bytes in each message", Default: "64 KiB for _bw, 2 B for _lat, 8 B for atomics",
	field: plain(size(1, 2<<30, "1 2 4 8 16 32 64 128 256 512 1K 2K 4K 8K 16K 32K 64K 128K 256K 512K 1M 2M 4M 8M"),
		func(s *Spec) *int { return &s.Size }),
}, {
	Name: "duration", Short: "D", Help: "how long to measure", Default: "2s; in the console, until stopped",
	field: plain(duration(time.Millisecond, longest, "1s 2s 5s 10s 30s 1m 5m 1h"),
		func(s *Spec) *time.Duration { return &s.Duration }),
}, {
	Name: "iterations", Short: "n", Help: "messages per queue pair, instead of a duration",
	field: plain(count(1, 1e14, "100 1000 10000 100000 1000000 10000000 100000000"),
		func(s *Spec) *int { return &s.Iterations }),
}}

var queueOptions = []Option{{
	Name: "qps", Short: "q", Help: "queue pairs, or sockets", Default: "1",
	field: plain(count(1, 16384, "1 2 4 8 16 32 64 128 256"), func(s *Spec) *int { return &s.QPs }),
	needs: []need{bandwidth},
}, {
	Name: "tx-depth", Short: "t", Help: "requests in flight on each queue pair", Default: "128",
	field: plain(count(1, 32768, depthSteps), func(s *Spec) *int { return &s.TxDepth }),
	needs: []need{rdma, bandwidth},
}, {
	Name: "rx-depth", Short: "r", Help: "receives posted on each queue pair", Default: "512",
	field: plain(count(1, 32768, depthSteps), func(s *Spec) *int { return &s.RxDepth }),
	needs: []need{rdma, receives},
}, {
	Name: "cq-mod", Short: "Q", Help: "ask for one completion in this many requests",
	Default: "100, or 1 above 8 KiB, or the post list",
	field:   plain(count(1, 1024, "1 2 4 8 16 32 64 100 128 256"), func(s *Spec) *int { return &s.CQMod }),
	needs:   []need{rdma, bandwidth},
}, {
	Name: "post-list", Short: "l", Help: "requests handed over in each post call", Default: "1",
	field: plain(count(1, 1024, "1 2 4 8 16 32 64 128"), func(s *Spec) *int { return &s.PostList }),
	needs: []need{rdma, bandwidth},
}, {
	Name: "inline", Short: "I", Help: "messages up to this size are copied into the request",
	Default: "0 for _bw; for _lat 220 B (write) or 236 B (send), within the device's limit",
	field:   optional(size(0, 4096, "0 16 32 64 128 220 256 512"), func(s *Spec) **int { return &s.Inline }),
	needs:   []need{rdma, carriesData},
}, {
	Name: "outstanding", Short: "o", Help: "reads or atomics that a queue pair has on the wire at once",
	Default: "the most that both devices allow",
	field:   plain(count(1, 255, "1 2 4 8 16 32 64 128"), func(s *Spec) *int { return &s.Outstanding }),
	needs:   []need{rdma, fetching},
}, {
	Name: "relaxed-ordering", Help: "let PCIe reorder the card's writes to the buffers",
	Default: "on, but off under a root port that mishandles it",
	field:   optional(onOff(), func(s *Spec) **bool { return &s.RelaxedOrdering }),
	needs:   []need{rdma, mayReorder},
}}

var pathOptions = []Option{{
	Name: "mtu", Short: "m", Help: "path MTU in bytes", Default: "the smaller of the two ports' MTUs",
	field: plain(mtu(), func(s *Spec) *int { return &s.MTU }),
	needs: []need{rdma},
}, {
	Name: "device", Short: "d", Help: "this host's RDMA device", Default: "the first that can reach the peer",
	field: plain(deviceName(), func(s *Spec) *string { return &s.Device }),
	needs: []need{rdma},
}, {
	Name: "port", Short: "i", Help: "port of this host's device", Default: "the first active one",
	field: plain(count(1, 255, "1 2"), func(s *Spec) *int { return &s.Port }),
	needs: []need{rdma},
}, {
	Name: "gid-index", Short: "x", Help: "slot in this host's GID table",
	Default: "on RoCE, one that can reach the peer; on InfiniBand, none",
	field:   optional(count(0, 255, ""), func(s *Spec) **int { return &s.GIDIndex }),
	needs:   []need{rdma},
}, {
	Name: "peer-device", Help: "the peer's RDMA device", Default: "the best match for this host's",
	field: plain(deviceName(), func(s *Spec) *string { return &s.PeerDevice }),
	needs: []need{rdma},
}, {
	Name: "peer-port", Help: "port of the peer's device", Default: "the best match for this host's",
	field: plain(count(1, 255, "1 2"), func(s *Spec) *int { return &s.PeerPort }),
	needs: []need{rdma},
}, {
	Name: "peer-gid-index", Help: "slot in the peer's GID table", Default: "the best match for this host's",
	field: optional(count(0, 255, ""), func(s *Spec) **int { return &s.PeerGIDIndex }),
	needs: []need{rdma},
}, {
	Name: "data-port", Help: "first of the peer's ports for test sockets, for firewalls", Default: "any free port",
	field: plain(count(1024, 65535, ""), func(s *Spec) *int { return &s.DataPort }),
	needs: []need{sockets},
}}

var measurementOptions = []Option{{
	Name: "warmup", Help: "traffic before the figures start", Default: "200ms, or none with --iterations",
	field: optional(duration(0, time.Hour, "0s 200ms 500ms 1s 2s 5s"),
		func(s *Spec) **time.Duration { return &s.Warmup }),
}, {
	Name: "interval", Help: "time between live samples", Default: "100ms",
	field: plain(duration(10*time.Millisecond, time.Hour, "20ms 50ms 100ms 200ms 500ms 1s 5s"),
		func(s *Spec) *time.Duration { return &s.Interval }),
}, {
	Name: "stall-timeout", Help: "fail when nothing completes for this long", Default: "10s",
	field: plain(duration(100*time.Millisecond, longest, "1s 3s 10s 30s 1m 10m"),
		func(s *Spec) *time.Duration { return &s.StallTimeout }),
}}
