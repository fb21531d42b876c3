package perftest

import (
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/pflag"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/plan"
)

func (v *invocation) warnIdle(flag, reason string) {
	v.warnings = append(v.warnings, "--"+flag+" has no effect: "+reason)
}

// harmless are the options that scripts give to every program alike, and that perftest passes over
// where they mean nothing.
var harmless = []string{
	"tx-depth", "rx-depth", "cq-mod", "recv-post-list", "qp-timeout", "retries", "relaxed-ordering", "region-per-qp",
	"sl", "traffic-class", "pkey-index", "out-of-order",
}

// passOver clears the flags that have no effect on this test, and says so of each.
func (v *invocation) passOver() {
	if v.raw() {
		v.passOverForRaw()
	}
	for _, t := range translations {
		option := plan.Option(t.option)
		reason, value := option.Inapplicable(v.Spec), option.Get(v.Spec)
		if v.flags.Changed(t.name) && value != "" && reason != "" && (value == "1" || slices.Contains(harmless, t.option)) {
			_ = option.Set(&v.Spec, "auto")
			v.warnIdle(t.name, reason)
		}
	}
	for _, each := range []struct {
		on           *bool
		idle         bool
		flag, reason string
	}{
		{&v.cpu, !v.timed(), "cpu_util", "it needs -D"},
		{&v.both, !v.Spec.Bidirectional, "report-both", "it needs -b"},
		{&v.warmUp, v.latency() || v.receives(), "perform_warm_up", "it is for one-sided bandwidth tests"},
		{&v.noPeak, v.latency(), "noPeak", "a latency test has no peak"},
	} {
		if *each.on && each.idle {
			*each.on = false
			v.warnIdle(each.flag, each.reason)
		}
	}
	v.passOverValues()
	v.passOverFloors()
}

// drop forgets that a flag was given, if it is idle, and clears the variable that holds its value.
func drop[T any](v *invocation, name string, value *T, idle bool, reason string) {
	if flag := v.flags.Lookup(name); idle && flag.Changed {
		flag.Changed, *value = false, *new(T)
		v.warnIdle(name, reason)
	}
}

// usualHopLimit is perftest's default, and the only value that its ib_ programs take. They never use it.
const usualHopLimit = 64

func (v *invocation) passOverValues() {
	drop(v, "margin", &v.margin, !v.timed(), "it needs -D")
	drop(v, "hop_limit", &v.Spec.HopLimit, !v.raw() && v.Spec.HopLimit == usualHopLimit, "64 is for raw Ethernet")
	bySoftware := v.rateType == "" || v.rateType == "SW"
	drop(v, "rate_limit", &v.rate, v.latency() && bySoftware, "--latency_gap spaces a latency test's messages")
	unpaced := !v.flags.Changed("rate_limit")
	const needsRate = "it needs --rate_limit"
	drop(v, "rate_units", &v.rateUnits, unpaced, needsRate)
	drop(v, "rate_limit_type", &v.rateType, unpaced, needsRate)
	drop(v, "burst_size", &v.Knobs.Burst, unpaced, needsRate)
}

func (v *invocation) passOverFloors() {
	const noFigure = "it is for bandwidth tests"
	drop(v, "limit_bw", &v.leastBandwidth, v.latency(), noFigure)
	drop(v, "limit_msgrate", &v.leastRate, v.latency(), noFigure)
	// A script with such a value has only ever passed because perftest ignores -y without -w.
	drop(v, "limit_msgrate", &v.leastRate, v.leastRate.suffix != "" && !v.flags.Changed("limit_bw"),
		"give millions of messages a second, as a bare number")
	for _, each := range []floor{v.leastBandwidth, v.leastRate} {
		if each.suffix != "" {
			v.warnings = append(v.warnings,
				fmt.Sprintf("the limit %g%s counts as %[1]g, in the unit of the report's column", each.number, each.suffix))
		}
	}
}

const (
	noControl = "a raw Ethernet test has no control connection"
	noGroup   = "raw frames go to the MAC address of -E"
)

// idleOnRaw gives the reason for each flag that the raw programs take, as perftest's do, and never use.
var idleOnRaw = map[string]string{
	"mtu":          "each raw message is one frame, whose size -s gives",
	"dlid":         "Ethernet has no LIDs",
	"force-link":   "raw frames need an Ethernet port",
	"wait_destroy": "no peer is connected to a raw queue pair",

	"port": noControl, "bind_source_ip": noControl, "ipv6-addr": noControl, "comm_rdma_cm": noControl, "dont_xchg_versions": noControl,
	"mcg": noGroup, "MGID": noGroup, "connectionless": noGroup,
}

// An ignoredValue takes any text, such as an MTU of 9000, which no RDMA path has.
type ignoredValue struct{ pflag.Value }

func (ignoredValue) Set(string) error { return nil }

func (v *invocation) ignoreOnRaw() {
	for name := range idleOnRaw {
		flag := v.flags.Lookup(name)
		flag.Value, flag.Hidden = ignoredValue{flag.Value}, true
	}
}

func (v *invocation) passOverForRaw() {
	v.chooseRawTask()
	for _, name := range slices.Sorted(maps.Keys(idleOnRaw)) {
		if flag := v.flags.Lookup(name); flag.Changed {
			flag.Changed = false
			v.warnIdle(name, idleOnRaw[name])
		}
	}
}

// These flags are refused, or passed over, by both raw programs or by one kind.
var (
	notForRaw = []string{
		"connection", "atomic_type", "all", "write_with_imm", "send_with_imm", "data_validation", "data_validation_debug",
		"perform_warm_up", "log_dci_streams", "log_active_dci_streams",
	}
	notForBandwidth = []string{"report-histogram", "report-histogrm", "report-unsorted", "report-cycles", "latency_gap"}
	notForLatency   = []string{
		"run_infinitely", "rate_limit", "rate_units", "burst_size", "limit_bw", "limit_msgrate", "noPeak", "report-both",
		"report-per-port", "payload_file_path", "rate_limit_type", "typical_pkt_size",
	}
)

// hideFromRawHelp leaves a raw program's help with the flags that it has a use for.
func (v *invocation) hideFromRawHelp() {
	hidden := slices.Concat(notForRaw, notForBandwidth)
	if v.latency() {
		hidden = slices.Concat(notForRaw, notForLatency)
	}
	plain := model.Spec{Test: v.Spec.Test, Transport: v.Spec.Transport}
	for _, t := range translations {
		if plan.Option(t.option).Inapplicable(plain) != "" {
			hidden = append(hidden, t.name)
		}
	}
	for _, name := range hidden {
		v.flags.Lookup(name).Hidden = true
	}
	v.fitHelpToTask()
}
