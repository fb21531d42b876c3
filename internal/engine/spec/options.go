package spec

import (
	"slices"
	"time"

	"github.com/bandscope/bandscope/engine/model"
)

var tests = []string{
	"write_bw", "read_bw", "send_bw", "atomic_bw", "write_lat", "read_lat", "send_lat", "atomic_lat",
}

const (
	longest    = 366 * 24 * time.Hour
	listSteps  = "1 2 4 8 16 32 64 128"
	depthSteps = "1 2 4 8 16 32 64 128 256 512 1024 2048 4096 8192"
)

var options = slices.Concat(
	group("Test", testOptions), group("Queue", queueOptions), group("Traffic", trafficOptions),
	group("Poller", pollerOptions), group("Path", pathOptions), group("Cards", cardOptions),
	group("Second port", secondPortOptions),
	group("Packet", packetOptions), group("Socket", socketOptions), group("Raw Ethernet", frameOptions), group("libfabric", libfabricOptions),
	group("Memory", slices.Concat(gpuOptions, memoryOptions)), group("Vendor", vendorOptions),
	group("Measurement", measurementOptions),
	group("Threshold", thresholdOptions),
)

func group(name string, members []Option) []Option {
	for i := range members {
		members[i].Group = name
	}
	return members
}

var testOptions = []Option{{
	Name: "test", Help: "what to measure",
	field: plain(choice(tests...), func(s *model.Spec) *string { return &s.Test }),
}, {
	Name: "transport", Short: "c", Help: "the RDMA transport, socket protocol or libfabric provider", Default: "rc, or srd on EFA",
	field: plain(transport(), func(s *model.Spec) *string { return &s.Transport }),
}, {
	Name: "size", Short: "s", Help: "bytes in each message", Default: "64 KiB or one packet for _bw, 2 B for _lat, 8 B for atomics",
	field: plain(size(1, 2<<30, "1 2 4 8 16 32 64 128 256 512 1K 2K 4K 8K 16K 32K 64K 128K 256K 512K 1M 2M 4M 8M"),
		func(s *model.Spec) *int { return &s.Size }),
}, {
	Name: "duration", Short: "D", Help: "how long to measure", Default: "2s; in the console, until stopped",
	field: plain(duration(time.Millisecond, longest, "1s 2s 5s 10s 30s 1m 5m 1h"),
		func(s *model.Spec) *time.Duration { return &s.Duration }),
}, {
	Name: "iterations", Short: "n", Help: "messages per queue pair, instead of a duration",
	field: plain(count(1, 1e14, "100 1000 10000 100000 1000000 10000000 100000000"),
		func(s *model.Spec) *int { return &s.Iterations }),
}}

var queueOptions = []Option{{
	Name: "qps", Short: "q", Help: "queue pairs, or sockets", Default: "one for each thread",
	field: plain(count(1, 16384, "1 2 4 8 16 32 64 128 256"), func(s *model.Spec) *int { return &s.QPs }),
	needs: []need{bandwidth},
}, {
	Name: "tx-depth", Short: "t", Help: "requests in flight on each queue pair", Default: "128, within the device's limit",
	field: plain(count(1, 32768, depthSteps), func(s *model.Spec) *int { return &s.TxDepth }),
	needs: []need{queued, bandwidth},
}, {
	Name: "rx-depth", Short: "r", Help: "receives posted on each queue pair", Default: "512; 4096 on uc and ud; 128 on libfabric",
	field: plain(count(1, 32768, depthSteps), func(s *model.Spec) *int { return &s.RxDepth }),
	needs: []need{queued, receives},
}, {
	Name: "cq-mod", Short: "Q", Help: "ask for one completion in this many requests",
	Default: "100; 1 above 8 KiB, with --rate or on EFA; the length of a --post-list; up to 32 on libfabric",
	field:   plain(count(1, 1024, "1 2 4 8 16 32 64 100 128 256"), func(s *model.Spec) *int { return &s.CQMod }),
	needs:   []need{queued, bandwidth},
}, {
	Name: "post-list", Short: "l", Help: "work requests in each post call", Default: "1",
	field: plain(count(1, 1024, listSteps), func(s *model.Spec) *int { return &s.PostList }),
	needs: []need{rdma, bandwidth},
}, {
	Name: "recv-post-list", Help: "receives in each post call", Default: "1",
	field: plain(count(1, 1024, listSteps), func(s *model.Spec) *int { return &s.RecvPostList }),
	needs: []need{rdma, receives, bandwidth},
}, {
	Name: "inline", Short: "I", Help: "messages up to this size are copied into the request",
	Default: "0 for _bw; for _lat 220 B (write) or 236 B (send; 188 B on ud), within the device's limit; 0 with a GPU",
	field:   optional(size(0, 4096, "0 16 32 64 128 220 256 512"), func(s *model.Spec) **int { return &s.Inline }),
	needs:   []need{rdma, carriesData},
}, {
	Name: "outstanding", Short: "o", Help: "reads or atomics that a queue pair has on the wire at once",
	Default: "the most that both devices allow",
	field:   plain(count(1, 255, listSteps), func(s *model.Spec) *int { return &s.Outstanding }),
	needs:   []need{rdma, fetching, retrying},
}, {
	Name: "relaxed-ordering", Help: "let PCIe reorder the card's writes to the buffers",
	Default: "on, but off under a root port that mishandles it",
	field:   optional(onOff(), func(s *model.Spec) **bool { return &s.RelaxedOrdering }),
	needs:   []need{rdma, mayReorder},
}, {
	Name: "srq", Help: "each poller's queue pairs share one receive queue of rx-depth",
	field: flag(func(s *model.Spec) *bool { return &s.SRQ }),
	needs: []need{rdma, receives, sharable},
}, {
	Name: "credits", Help: "never send before the peer has posted a receive", Default: "on for iWARP only",
	field: optional(onOff(), func(s *model.Spec) **bool { return &s.Credits }),
	needs: []need{rdma, reliable, paired, receives, bandwidth},
}}

var trafficOptions = []Option{{
	Name: "bidirectional", Short: "b", Help: "both ends send",
	field: flag(func(s *model.Spec) *bool { return &s.Bidirectional }),
	needs: []need{bandwidth},
}, {
	Name: "reversed", Help: "swap the roles, so that the peer sends",
	field: flag(func(s *model.Spec) *bool { return &s.Reversed }),
}, {
	Name: "rate", Help: "send at this rate in each direction; latency then counts from a message's scheduled time",
	Default: "as fast as possible",
	field:   plain(pace("1 kmsg|10 kmsg|100 kmsg|10 Mbit|100 Mbit|1 Gbit|10 Gbit|100 Gbit"), func(s *model.Spec) *model.Rate { return &s.Rate }),
}, {
	Name: "verify", Help: "check every byte of every message, which costs speed",
	field: flag(func(s *model.Spec) *bool { return &s.Verify }),
}, {
	Name: "probe", Help: "measure latency under this load, on a queue pair of its own",
	field: flag(func(s *model.Spec) *bool { return &s.Probe }),
	needs: []need{bandwidth},
}, {
	Name: "immediate", Help: "write or send with immediate data",
	Default: "off, unless --verify, --events or GPU memory needs a completion at the receiver",
	field:   optional(onOff(), func(s *model.Spec) **bool { return &s.Immediate }),
	needs:   []need{rdma, carriesData},
}, {
	Name: "atomic-op", Short: "A", Help: "the atomic operation", Default: FetchAdd,
	field: plain(choice(FetchAdd, CompareSwap), func(s *model.Spec) *string { return &s.AtomicOp }),
	needs: []need{atomicTest},
}, {
	Name: "multicast", Short: "g", Help: "send to a group that the receiver joins: through rdma_cm, or without IPoIB through the subnet administrator",
	field: flag(func(s *model.Spec) *bool { return &s.Multicast }),
	needs: []need{unconnected},
}}

var pollerOptions = []Option{{
	Name: "threads", Help: "polling threads for each port, which divide its queue pairs", Default: "1",
	field: plain(count(1, 256, "1 2 4 8 16 32"), func(s *model.Spec) *int { return &s.Threads }),
	needs: []need{bandwidth},
}, {
	Name: "cpus", Help: "CPUs for this host's pollers", Default: "separate cores near the card",
	Scope: hostSetting,
	field: plain(list(MostCPUs-1), func(s *model.Spec) *string { return &s.CPUs }),
}, {
	Name: "peer-cpus", Help: "CPUs for the peer's pollers", Default: "separate cores near the card",
	Scope: hostSetting,
	field: plain(list(MostCPUs-1), func(s *model.Spec) *string { return &s.PeerCPUs }),
}, {
	Name: "events", Short: "e", Help: "sleep until a completion comes, instead of polling",
	field: flag(func(s *model.Spec) *bool { return &s.Events }),
	needs: []need{rdma},
}, {
	Name: "post-api", Help: "post with ibv_wr_* or with ibv_post_send", Default: "wr on mlx5, EFA, hns and Soft-RoCE",
	field: plain(choice(Classic, Builder), func(s *model.Spec) *string { return &s.PostAPI }),
	needs: []need{rdma},
}}

var memoryOptions = []Option{{
	Name: "working-set", Help: "cycle the messages through a buffer of this size, to defeat the caches",
	Default: "one message, or a page of small ones, for each queue pair",
	field:   plain(size(1, 1<<40, "1M 4M 16M 64M 256M 1G"), func(s *model.Spec) *int { return &s.WorkingSet }),
	needs:   []need{rdma, bandwidth},
}, {
	Name: "huge-pages", Help: "put the buffers in 2 MiB pages",
	field: flag(func(s *model.Spec) *bool { return &s.HugePages }),
	needs: []need{hostPages},
}, {
	Name: "region-per-qp", Help: "register a separate memory region for each queue pair",
	field: flag(func(s *model.Spec) *bool { return &s.RegionPerQP }),
	needs: []need{rdma, bandwidth},
}, {
	Name: "on-demand-paging", Help: "let the card fault pages in, instead of locking them",
	field: flag(func(s *model.Spec) *bool { return &s.OnDemandPaging }),
	needs: []need{rdma, hostPages},
}}

var measurementOptions = []Option{{
	Name: "warmup", Help: "how long to send before measuring starts", Default: "200ms, or none with --iterations",
	field: optional(duration(0, time.Hour, "0s 200ms 500ms 1s 2s 5s"),
		func(s *model.Spec) **time.Duration { return &s.Warmup }),
}, {
	Name: "interval", Help: "time between live samples", Default: "100ms; 500ms for a latency test with both ends on a two-core machine",
	field: plain(duration(10*time.Millisecond, time.Hour, "20ms 50ms 100ms 200ms 500ms 1s 5s"),
		func(s *model.Spec) *time.Duration { return &s.Interval }),
}, {
	Name: "stall-timeout", Help: "fail when nothing completes for this long", Default: "10s",
	Scope: SuiteWide,
	field: plain(duration(100*time.Millisecond, longest, "1s 3s 10s 30s 1m 10m"),
		func(s *model.Spec) *time.Duration { return &s.StallTimeout }),
}, {
	Name: "counters", Short: "W", Help: "port counters to report, besides those of errors, retries and congestion",
	field: plain(counterNames(), func(s *model.Spec) *string { return &s.Counters }),
	needs: []need{rdma},
}, {
	Name: "route", Help: "trace the route through the InfiniBand switches, and read its counters each second",
	field: flag(func(s *model.Spec) *bool { return &s.Route }),
	needs: []need{rdma, oneRoute},
	Scope: HostBound,
}}
