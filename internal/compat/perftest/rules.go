package perftest

import (
	"errors"
	"slices"
	"strconv"
)

// A requirement is a limit on the flags that the engine does not know.
type requirement struct {
	broken  bool
	message string
}

func (v *invocation) check() error {
	for _, each := range slices.Concat(
		v.endingRules(), v.reportRules(), v.trafficRules(), v.placeRules(), v.groupRules(), v.dataRules(), v.gpuRules(),
		v.vendorRules(),
	) {
		if each.broken {
			return errors.New(each.message)
		}
	}
	return nil
}

func (v *invocation) endingRules() []requirement {
	given := v.flags.Changed
	s := v.Spec
	latency := v.latency()
	timed := v.timed()
	return []requirement{
		{given("duration") && (v.duration < 1 || v.duration > mostSeconds), "-D takes whole seconds, from 1 to a year's"},
		{given("margin") && (v.margin < 0 || v.margin >= (v.duration+1)/2), "-f needs a -D of more than twice as many seconds"},
		{v.AllSizes && (timed || v.endless), "-a goes with neither -D nor --run_infinitely"},
		{v.AllSizes && v.verb() == "atomic", "-a does not apply: an atomic is always 8 bytes"},
		{v.endless && (latency || s.Bidirectional && v.receives()), "--run_infinitely is for bandwidth tests, and with -b for one-sided ones"},
		{given("iters") && s.Iterations < 5, "-n takes 5 or more"},
		{latency && s.Iterations > mostSamples, "-n is at most 10000000 in a latency test, which keeps every sample; use -D for a longer one"},
	}
}

func (v *invocation) reportRules() []requirement {
	given := v.flags.Changed
	latency := v.latency()
	timed := v.timed()
	return []requirement{
		{(v.histogram || v.unsorted) && (!latency || timed), "-H and -U are for latency tests without -D"},
		{v.output != "" && (v.output == "latency") != latency, "--output=" + v.output + " is not a figure of this test"},
		{!latency && (v.cycles || given("latency_gap")), "-C and --latency_gap are for latency tests"},
		{given("rate_limit") && !(v.rate > 0) || v.leastBandwidth.number < 0 || v.leastRate.number < 0, "--rate_limit, -w and -y take a number above zero"},
	}
}

func (v *invocation) trafficRules() []requirement {
	given, s := v.flags.Changed, v.Spec
	return []requirement{
		{v.gap < 0 || v.gap > 1_000_000, "--latency_gap takes 0 to 1000000 microseconds"},
		{given("burst_size") && v.Knobs.Burst < 1, "--burst_size takes 1 or more"},
		{s.Events && v.verb() == "write" && !v.receives(), "-e does not apply: a plain write completes nothing at the receiver"},
		{given("write_with_imm") && v.verb() != "write" || given("send_with_imm") && v.verb() != "send", "--write_with_imm is for write tests, and --send_with_imm for send tests"},
	}
}

func (v *invocation) placeRules() []requirement {
	given, s := v.flags.Changed, v.Spec
	port, _ := strconv.Atoi(v.Port)
	return []requirement{
		{port < 1 || port > 65535, "-p takes a port from 1 to 65535"},
		{given("vector") && (!s.Events || v.Knobs.Vector < 0 || v.Knobs.Vector > 2048), "-X needs -e, and takes 0 to 2048"},
		{v.node < 0 || given("numa_node") && given("disable_numa"), "--numa_node takes a node's number, and excludes --disable_numa"},
		{given("mmap-offset") && (v.Knobs.File == "" || v.Knobs.FileOffset < 0), "--mmap-offset needs --mmap, and takes 0 or more"},
		{v.Knobs.File != "" && s.HugePages, "--mmap and --use_hugepages both say where the buffers are: give one"},
		{v.PeerLID < 0 || v.PeerLID > 0xffff, "--dlid takes 0 to 65535"},
		{v.linger < 0 || v.linger > mostSeconds, "--wait_destroy takes whole seconds, up to a year's"},
	}
}

func (v *invocation) groupRules() []requirement {
	given, s := v.flags.Changed, v.Spec
	return []requirement{
		{v.multicast && (v.verb() != "send" || given("connection") && s.Transport != "ud"), "-g is for send tests on UD"},
		{v.multicast && (s.QPs > 1 || s.Bidirectional || s.DualPort || s.RDMACM != nil), "-g goes with none of -q, -b, -O and -R"},
		{given("MGID") && !v.multicast, "-M needs -g"},
		{v.Connectionless && (!given("MGID") || v.Server != "" || v.latency() || v.AllSizes || s.Reversed),
			"--connectionless is for the receiver of ib_send_bw, at one size, with -g and -M and no HOST"},
		{v.PerPort && (!s.DualPort || !v.timed()), "--report-per-port needs -O and -D"},
		{s.DualPort && s.Port > 1, "-O uses ports 1 and 2, so -i does not apply"},
	}
}

func (v *invocation) dataRules() []requirement {
	given, s := v.flags.Changed, v.Spec
	oneSided := !v.latency() && (v.verb() == "write" || v.verb() == "read")
	return []requirement{
		{s.Verify && (!oneSided || v.AllSizes), "--data_validation is for ib_write_bw and ib_read_bw at one size"},
		{v.checks && !s.Verify, "--data_validation_debug needs --data_validation"},
		{v.Knobs.Payload != "" && (v.latency() || v.verb() == "atomic" || s.Verify), "--payload_file_path is for write, read and send bandwidth, without --data_validation"},
		{given("cqe_poll") && (v.Knobs.PollBatch < 1 || v.Knobs.PollBatch > 65535), "--cqe_poll takes 1 to 65535"},
		{v.rateType == "HW" && (v.rateUnits == "p" || given("burst_size") || s.RDMACM != nil), "a HW rate limit is in bits, with neither --burst_size nor -R"},
	}
}
