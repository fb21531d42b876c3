// Package perftest has the command lines and the report of perftest's ib_* programs.
package perftest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/bandscope/bandscope/internal/engine/peer/perftest"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/plan"
)

// A translation is a flag that sets one of the engine's options: to its value, or to a fixed one.
type translation struct{ name, short, option, fixed string }

var translations = []translation{
	{"ib-dev", "d", "device", ""}, {"ib-port", "i", "port", ""}, {"gid-index", "x", "gid-index", ""},
	{"size", "s", "size", ""}, {"iters", "n", "iterations", ""}, {"qp", "q", "qps", ""},
	{"tx-depth", "t", "tx-depth", ""}, {"rx-depth", "r", "rx-depth", ""}, {"mtu", "m", "mtu", ""},
	{"inline_size", "I", "inline", ""}, {"post_list", "l", "post-list", ""}, {"recv_post_list", "", "recv-post-list", ""},
	{"cq-mod", "Q", "cq-mod", ""}, {"outs", "o", "outstanding", ""}, {"sl", "S", "sl", ""},
	{"tclass", "", "traffic-class", ""}, {"tos", "T", "tos", ""}, {"flow_label", "", "flow-label", ""},
	{"qp-timeout", "u", "qp-timeout", ""}, {"retry_count", "", "retries", ""}, {"pkey_index", "", "pkey-index", ""},
	{"report-counters", "W", "counters", ""}, {"pin_cores", "", "cpus", ""},
	{"bidirectional", "b", "bidirectional", "on"}, {"rdma_cm", "R", "rdma-cm", "on"}, {"events", "e", "events", "on"},
	{"ipv6", "", "ipv6", "on"}, {"use-srq", "", "srq", "on"}, {"reversed", "", "reversed", "on"},
	{"write_with_imm", "", "immediate", "on"}, {"send_with_imm", "", "immediate", "on"},
	{"mr_per_qp", "", "region-per-qp", "on"}, {"odp", "", "on-demand-paging", "on"}, {"use_hugepages", "", "huge-pages", "on"},
	{"dualport", "O", "dual-port", "on"}, {"data_validation", "", "verify", "on"},
	{"use_old_post_send", "", "post-api", "classic"}, {"disable_pcie_relaxed", "", "relaxed-ordering", "off"},
	{"use_ooo", "", "out-of-order", "on"}, {"no_enhanced_reorder", "", "out-of-order", "off"},
	{"congest_type", "", "congestion-control", ""}, {"unsolicited_write", "", "unsolicited", "on"},
	{"use-null-mr", "", "null-region", "on"}, {"ph", "", "tph-hint", ""},
}

// FlagsOf lists perftest's long flags for one of bandscope's options.
func FlagsOf(option string) (names []string) {
	// These are declared one by one, since their values need translating too.
	apart := []translation{
		{name: "connection", option: "transport"}, {name: "atomic_type", option: "atomic-op"},
		{name: "rate_limit", option: "rate"}, {name: "mcg", option: "multicast"},
		{name: "use_cuda", option: "memory"}, {name: "use_cuda_bus_id", option: "memory"},
		{name: "use_rocm", option: "memory"}, {name: "hop_limit", option: "hop-limit"},
	}
	for _, t := range slices.Concat(translations, apart, vendorSpellings) {
		if t.option == option {
			names = append(names, t.name)
		}
	}
	return names
}

func (v *invocation) translate(table []translation) {
	flags := v.flags
	for _, t := range table {
		option := plan.Option(t.option)
		if t.fixed == "" {
			flags.FuncP(t.name, t.short, option.Help, func(text string) error { return option.Set(&v.Spec, text) })
			continue
		}
		help := option.Help
		if t.fixed != "on" {
			help = "as `bandscope run` with --" + t.option + "=" + t.fixed
		}
		flags.BoolFuncP(t.name, t.short, strings.ReplaceAll(help, "`", ""), func(string) error { return option.Set(&v.Spec, t.fixed) })
	}
}

func (v *invocation) declare() {
	flags := v.flags
	v.translate(translations)
	flags.FuncP("connection", "c", "the transport (RC), or on EFA SRD",
		choice(&v.Spec.Transport, "RC", "rc", "UC", "uc", "UD", "ud", "XRC", "xrc", "DC", "dc", "SRD", "srd"))
	flags.FuncP("atomic_type", "A", "FETCH_AND_ADD or CMP_AND_SWAP", choice(&v.Spec.AtomicOp, "FETCH_AND_ADD", "fetch_add", "CMP_AND_SWAP", "compare_swap"))
	v.declareSession()
	v.declareReport()
	v.declareGPU()
	v.declareVendors()
	if v.raw() {
		v.declareRaw()
	} else {
		flags.StringVar(&v.Bind, "source_ip", "", "--bind_source_ip, as older releases spell it")
		flags.IntVarP(&v.Spec.HopLimit, "hop_limit", "L", 0, "hop limit of the global route header, on InfiniBand")
	}
}

func (v *invocation) declareSession() {
	flags := v.flags
	flags.BoolVarP(&v.help, "help", "h", false, "show this")
	flags.BoolVarP(&v.version, "version", "V", false, "show the version of perftest that is announced")
	flags.StringVarP(&v.Port, "port", "p", perftest.Port, "port of the control connection")
	flags.StringVar(&v.Bind, "bind_source_ip", "", "this end's address on the control connection")
	flags.BoolVar(&v.IPv6Control, "ipv6-addr", false, "put the control connection on IPv6")
	flags.BoolVarP(&v.ManagedControl, "comm_rdma_cm", "z", false, "put the control connection on rdma_cm")
	flags.BoolVarP(&v.AllSizes, "all", "a", false, "run every power of two from 2 bytes to 8 MiB")
	flags.IntVarP(&v.duration, "duration", "D", 0, "seconds of traffic, instead of a count")
	flags.IntVarP(&v.margin, "margin", "f", 0, "seconds left out at each end of -D (a quarter of it)")
	flags.BoolVar(&v.endless, "run_infinitely", false, "never stop, and print a row every -D seconds (5)")
	flags.BoolVar(&v.warmUp, "perform_warm_up", false, "send for a moment before a one-sided bandwidth test")
	flags.IntVar(&v.linger, "wait_destroy", 0, "seconds to keep the queue pairs after the test")
	flags.IntVar(&v.PeerLID, "dlid", 0, "send to this LID instead of the peer's")
	flags.IntVarP(&v.Knobs.Vector, "vector", "X", 0, "completion vector, with -e")
	flags.IntVar(&v.gap, "latency_gap", 0, "microseconds to spin before each message, which count in its time")
	flags.IntVar(&v.node, "numa_node", 0, "poll on this NUMA node instead of the card's")
	flags.Bool("disable_numa", false, "poll on any NUMA node")
	flags.StringVar(&v.Knobs.File, "mmap", "", "keep the buffers in this file, which overwrites that part of it")
	flags.Int64Var(&v.Knobs.FileOffset, "mmap-offset", 0, "where in the file the buffers start")
	flags.IntVar(&v.Knobs.Burst, "burst_size", 0, "messages that --rate_limit sends together (the tx depth); with PP, bytes")
	flags.Float64Var(&v.rate, "rate_limit", 0, "pace the traffic")
	flags.Func("rate_units", "of --rate_limit: M (MiB/s), g (Gb/s) or p (messages/s)", choice(&v.rateUnits, "M", "M", "g", "g", "p", "p"))
	flags.Func("rate_limit_type", "SW; HW for the card's fixed rates on InfiniBand; or PP for its packet pacing",
		choice(&v.rateType, "SW", "SW", "HW", "HW", "PP", "PP"))
	flags.IntVar(&v.Knobs.PollBatch, "cqe_poll", 0, "completions to take in each poll")
	flags.BoolVar(&v.NoVersions, "dont_xchg_versions", false, "swap no versions; only bandscope can be the peer then")
	flags.Func("force-link", "take the port for IB or Ethernet", choice(&v.link, "IB", "IB", "Ethernet", "Ethernet"))
	flags.Func("payload_file_path", "a file of 32-bit words to send, as 0xaabbccdd, 0x…", v.readPayload)
	flags.BoolVarP(&v.multicast, "mcg", "g", false, "send to a multicast group, on UD")
	flags.FuncP("MGID", "M", "the group, as 16 bytes with colons between", v.readGroup)
	flags.BoolVar(&v.Connectionless, "connectionless", false, "with -g and -M, only receive what others send to the group")
	flags.BoolP("CPU-freq", "F", false, "give no warning about the CPU's frequency, on which no figure depends")
	flags.Bool("disable_dynamic_polling", false, "poll in batches of one size, as always")
}

func (v *invocation) declareReport() {
	flags := v.flags
	flags.BoolVar(&v.Gigabits, "report_gbits", false, "print Gb/s instead of MiB/s")
	flags.BoolVarP(&v.noPeak, "noPeak", "N", false, "give no peak")
	flags.BoolVar(&v.both, "report-both", false, "with -b, print each direction too")
	flags.BoolVar(&v.PerPort, "report-per-port", false, "with -O and -D, add each port's figures")
	flags.BoolVar(&v.checks, "data_validation_debug", false, "with --data_validation, say how many messages were checked")
	flags.BoolVarP(&v.histogram, "report-histogram", "H", false, "print the samples, sorted")
	flags.BoolVar(&v.histogram, "report-histogrm", false, "the same, as perftest spells it")
	flags.BoolVarP(&v.unsorted, "report-unsorted", "U", false, "print the samples in the order of time")
	flags.BoolVarP(&v.cycles, "report-cycles", "C", false, "print times in cycles of the processor's counter")
	flags.BoolVar(&v.cpu, "cpu_util", false, "with -D, add the host's CPU use")
	flags.Func("output", "print only the bandwidth, message_rate or latency",
		choice(&v.output, "bandwidth", "bandwidth", "message_rate", "message_rate", "latency", "latency"))
	flags.BoolVar(&v.json, "out_json", false, "write the report as JSON too")
	flags.StringVar(&v.jsonFile, "out_json_file", "perftest_out.json", "the file for --out_json")
	flags.FuncP("limit_bw", "w", "fail below this bandwidth, in the report's unit", v.leastBandwidth.read)
	flags.FuncP("limit_msgrate", "y", "fail below these millions of messages a second", v.leastRate.read)
}

// acceptPrefixes lets a long flag be cut short where only one begins so, as getopt does.
func (v *invocation) acceptPrefixes() {
	var names []string
	v.flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	v.flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		matches := lists.Filter(names, func(whole string) bool { return strings.HasPrefix(whole, name) })
		if len(matches) == 1 {
			name = matches[0]
		}
		return pflag.NormalizedName(name)
	})
}

var engineFlag = regexp.MustCompile(`--[a-z][a-z-]+`)

// respell puts perftest's names for the options into one of the engine's messages.
func respell(message string) string {
	if strings.Contains(message, "bandscope run") {
		return message
	}
	message = strings.ReplaceAll(message, "give --memory host", "leave the GPU's flags out")
	message = strings.ReplaceAll(message, "--flow-burst", "--flows_burst")
	return engineFlag.ReplaceAllStringFunc(message, func(flag string) string {
		known := slices.Concat(translations, vendorSpellings)
		if at := slices.IndexFunc(known, func(t translation) bool { return "--"+t.option == flag }); at >= 0 {
			return "--" + known[at].name
		}
		return flag
	})
}
