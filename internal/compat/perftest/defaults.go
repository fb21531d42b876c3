package perftest

import (
	"cmp"
	"errors"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/bandscope/bandscope/internal/plan"
)

const (
	// mostSamples bounds the memory of a latency test, which keeps every round trip.
	mostSamples = 10_000_000
	mostSeconds = 366 * 24 * 3600
)

func (v *invocation) verb() string {
	verb, _, _ := strings.Cut(v.Spec.Test, "_")
	return verb
}

func (v *invocation) latency() bool { return plan.IsLatency(v.Spec) }

func (v *invocation) fetches() bool { return v.verb() == "read" || v.verb() == "atomic" }

func (v *invocation) receives() bool { return v.verb() == "send" || v.Spec.Immediate != nil }

// check holds the flags to the rules between them that the engine does not know.
func (v *invocation) check() error {
	given, s, latency := v.flags.Changed, v.Spec, v.latency()
	port, _ := strconv.Atoi(v.Port)
	timed := given("duration") && !v.endless
	for _, rule := range []struct {
		broken  bool
		message string
	}{
		{port < 1 || port > 65535, "-p takes a port from 1 to 65535"},
		{given("duration") && (v.duration < 1 || v.duration > mostSeconds), "-D takes whole seconds, from 1 to a year's"},
		{given("margin") && (!timed || v.margin < 0 || v.margin >= (v.duration+1)/2), "-f needs a -D of more than twice as many seconds"},
		{v.AllSizes && (timed || v.endless), "-a goes with neither -D nor --run_infinitely"},
		{v.AllSizes && v.verb() == "atomic", "-a does not apply: an atomic is always 8 bytes"},
		{v.endless && (latency || s.Bidirectional), "--run_infinitely is for one-way bandwidth tests"},
		{given("iters") && s.Iterations < 5, "-n takes 5 or more"},
		{latency && s.Iterations > mostSamples, "-n is at most 10000000 in a latency test, which keeps every sample; use -D for a longer one"},
		{(v.histogram || v.unsorted) && (!latency || timed), "-H and -U are for latency tests without -D"},
		{latency && (v.noPeak || given("limit_bw") || given("limit_msgrate") || given("rate_limit")), "-N, -w, -y and --rate_limit are for bandwidth tests"},
		{v.output != "" && (v.output == "latency") != latency, "--output=" + v.output + " is not a figure of this test"},
		{v.cpu && !timed, "--cpu_util needs -D"},
		{v.both && !s.Bidirectional, "--report-both needs -b"},
		{given("vector") && (!s.Events || v.Vector < 0 || v.Vector > 2048), "-X needs -e, and takes 0 to 2048"},
		{v.PeerLID < 0 || v.PeerLID > 0xffff, "--dlid takes 0 to 65535"},
		{v.linger < 0 || v.linger > mostSeconds, "--wait_destroy takes whole seconds, up to a year's"},
		{s.Events && v.verb() == "write" && !v.receives(), "-e does not apply: a plain write completes nothing at the receiver"},
		{given("write_with_imm") && v.verb() != "write" || given("send_with_imm") && v.verb() != "send", "--write_with_imm is for write tests, and --send_with_imm for send tests"},
		{v.warmUp && (latency || v.receives()), "--perform_warm_up is for one-sided bandwidth tests"},
		{given("rate_limit") && !(v.rate > 0) || !(v.leastBandwidth >= 0 && v.leastRate >= 0), "--rate_limit, -w and -y take a number above zero"},
	} {
		if rule.broken {
			return errors.New(rule.message)
		}
	}
	return nil
}

// complete fills in perftest's defaults where they are not the engine's.
func (v *invocation) complete() {
	s := &v.Spec
	v.completeEnding()
	v.completeQueues()
	v.Raw, v.Linger = !v.noPeak, time.Duration(v.linger)*time.Second
	if v.AllSizes {
		s.Size = 0
	}
	switch v.rateUnits {
	case "p":
		s.Rate.MessagesPerSecond = v.rate
	case "M":
		s.Rate.BitsPerSecond = v.rate * 8 * (1 << 20)
	default:
		s.Rate.BitsPerSecond = v.rate * 1e9
	}
	// perftest's counters are paths below the port's folder.
	if s.Counters != "" {
		var names []string
		for name := range strings.SplitSeq(s.Counters, ",") {
			names = append(names, path.Base(name))
		}
		s.Counters = strings.Join(names, ",")
	}
	v.dropDefaults()
}

func (v *invocation) completeEnding() {
	s := &v.Spec
	switch {
	case v.endless:
		s.Iterations, s.Interval, s.Warmup = 0, time.Duration(min(cmp.Or(v.duration, 5), 60))*time.Second/10, new(time.Duration(0))
	case v.duration != 0:
		if !v.flags.Changed("margin") {
			v.margin = v.duration / 4
		}
		s.Iterations, s.Duration, s.Warmup = 0, time.Duration(v.duration-2*v.margin)*time.Second, new(time.Duration(v.margin)*time.Second)
	case s.Test == "write_bw":
		s.Iterations = cmp.Or(s.Iterations, 5000)
	default:
		s.Iterations = cmp.Or(s.Iterations, 1000)
	}
	if v.warmUp && s.Iterations != 0 {
		s.Warmup = new(10 * time.Millisecond)
	}
}

func (v *invocation) completeQueues() {
	s := &v.Spec
	if v.latency() {
		return
	}
	s.TxDepth = cmp.Or(s.TxDepth, max(128, s.PostList))
	if s.Iterations != 0 {
		s.TxDepth = min(s.TxDepth, s.Iterations)
	}
	if s.CQMod == 0 && s.PostList <= 1 && v.rate == 0 && (v.AllSizes || s.Events || s.Transport == "ud") {
		s.CQMod = 100
	}
	s.CQMod = min(s.CQMod, s.TxDepth)
	if v.receives() && s.RxDepth == 0 && s.Iterations != 0 && (s.Transport == "uc" || s.Transport == "ud") {
		s.RxDepth = min(s.Iterations, 16000)
	}
}

// dropDefaults passes over what scripts give to every program alike, and perftest takes without effect.
func (v *invocation) dropDefaults() {
	s := &v.Spec
	if v.latency() && s.QPs == 1 {
		s.QPs = 0
	}
	if v.latency() {
		s.TxDepth = 0
	}
	if !v.receives() {
		s.RxDepth = 0
	}
	if s.Test == "write_lat" {
		s.RelaxedOrdering = nil
	}
}
