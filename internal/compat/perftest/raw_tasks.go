package perftest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/plan"
)

// rawTasks are those of the raw programs that are more than send_bw or send_lat.
var rawTasks = map[string]endpoint.FrameTask{
	"raw_ethernet_burst_lat": endpoint.Bursts, "raw_ethernet_fs_rate": endpoint.Rules,
}

type rawFlags struct {
	forwards, sniffs, toGroup bool
	// These are kept apart while the flags are checked, since no other latency test has them.
	burstRate float64
	burstSize int
}

// perftest's depths and moderation.
const usualSends, usualReceives, usualModeration = 128, 512, 100

func (v *invocation) task() endpoint.FrameTask { return v.Knobs.Frames.Task }

func (v *invocation) declareRawTasks() {
	flags := v.flags
	flags.BoolVarP(&v.forwards, "mac_fwd", "v", false, "send each frame back, with its MAC addresses swapped")
	flags.BoolVar(&v.sniffs, "sniffer", false, "count a copy of every frame that passes the port")
	flags.BoolVar(&v.toGroup, "raw_mcast", false, "send to the multicast group of -J, or join it; -E is not needed")
	flags.IntVar(&v.Knobs.Frames.ReplyEvery, "reply_every", 1, "frames that draw one reply")
	flags.BoolP("use_rss", "G", false, "")
	flags.Lookup("use_rss").Hidden = true
}

// idleForTask lists the flags that perftest's program takes and never uses, or that have no meaning here.
func (v *invocation) idleForTask() (names []string, reason string) {
	const ofBandwidth = "mac_fwd sniffer raw_mcast flows_burst "
	switch task := v.task(); {
	case task == endpoint.Rules:
		return strings.Fields(ofBandwidth + "reply_every promiscuous inline_size events latency_gap"),
			"this test sends and receives nothing"
	case task == endpoint.Bursts:
		return strings.Fields(ofBandwidth + "latency_gap recv_post_list"), "this test does not use it"
	case v.latency():
		return strings.Fields(ofBandwidth + "reply_every"), "this test does not use it"
	case task == endpoint.Forwarding:
		return strings.Fields("reply_every recv_post_list post_list inline_size"), "--mac_fwd does not use it"
	case task == endpoint.Sniffing:
		return strings.Fields("reply_every recv_post_list promiscuous"), "--sniffer does not use it"
	}
	return []string{"reply_every"}, "it is for raw_ethernet_burst_lat"
}

func (v *invocation) rawSynopsis() string {
	if v.task() == endpoint.Rules {
		return "--server|--client"
	}
	return "--server|--client -E MAC"
}

func (v *invocation) fitHelpToTask() {
	idle, _ := v.idleForTask()
	var used []string
	if v.task() != "" {
		idle = append(idle, strings.Fields(`use_cuda use_cuda_bus_id use_cuda_dmabuf use_cuda_pcie_mapping
			use_data_direct cuda_mem_type use_rocm use_rocm_dmabuf`)...)
	}
	switch v.task() {
	case endpoint.Bursts:
		idle = append(idle, "duration", "margin", "events", "cpu_util")
		used = []string{"tx-depth", "cq-mod", "rate_limit", "rate_units", "rate_limit_type", "typical_pkt_size", "burst_size"}
	case endpoint.Rules:
		idle, used = append(idle, "flows"), []string{"qp"}
	}
	for _, name := range slices.Concat(idle, used) {
		v.flags.Lookup(name).Hidden = slices.Contains(idle, name)
	}
}

// chooseRawTask takes from the Spec the values that the task has a use for, and the engine's test has not.
func (v *invocation) chooseRawTask() {
	s, knobs := &v.Spec, &v.Knobs.Frames
	switch {
	case v.task() == endpoint.Rules:
		knobs.QPs, s.QPs = s.QPs, 0
	case v.task() == endpoint.Bursts:
		v.takeSendQueue()
		v.takePace()
	case v.latency():
	case v.forwards:
		knobs.Task, s.Bidirectional = endpoint.Forwarding, false
		v.takeSendQueue()
	case v.sniffs && v.Initiates && !s.Bidirectional:
		v.warnIdle("sniffer", "it is for the end that receives")
	case v.sniffs:
		knobs.Task = endpoint.Sniffing
	}
	idle, reason := v.idleForTask()
	for _, name := range idle {
		if v.flags.Changed(name) {
			v.forget(name)
			v.warnIdle(name, reason)
		}
	}
	// perftest takes the default for either, also where it has no flows.
	if s.FlowBurst == 1 {
		s.FlowBurst = 0
	}
	if s.Flows == 1 {
		s.Flows = 0
	}
}

// forget makes it as if a flag had not been given.
func (v *invocation) forget(name string) {
	flag := v.flags.Lookup(name)
	flag.Changed = false
	for _, t := range slices.Concat(translations, rawTranslations) {
		if t.name == name {
			_ = plan.Option(t.option).Set(&v.Spec, "auto") // Every option takes it.
			return
		}
	}
	_ = flag.Value.Set(flag.DefValue)
}

func (v *invocation) takeSendQueue() {
	s, knobs := &v.Spec, &v.Knobs.Frames
	knobs.Depth = cmp.Or(s.TxDepth, usualSends)
	knobs.SignalEvery = min(cmp.Or(s.CQMod, usualModeration), knobs.Depth)
	s.TxDepth, s.CQMod = 0, 0
	s.RxDepth = cmp.Or(s.RxDepth, usualReceives)
}

func (v *invocation) takePace() {
	if !v.flags.Changed("rate_limit") {
		return
	}
	v.burstRate, v.burstSize = v.rate, v.Knobs.Burst
	v.rate, v.Knobs.Burst = 0, 0
	for _, name := range []string{"rate_limit", "rate_units", "rate_limit_type", "burst_size"} {
		v.flags.Lookup(name).Changed = false
	}
}

func (v *invocation) rawTaskRules() []requirement {
	s, knobs, task := &v.Spec, v.Knobs.Frames, v.task()
	bursts, rules := task == endpoint.Bursts, task == endpoint.Rules
	name := map[endpoint.FrameTask]string{endpoint.Forwarding: "--mac_fwd", endpoint.Sniffing: "--sniffer"}[task]
	name = cmp.Or(name, v.flags.Name())
	return []requirement{
		{v.flags.Changed("use_rss"), "--use_rss is not supported, as in perftest 6.29; with -q at both ends, " +
			"each queue pair takes the frames of its own ports"},
		{task != "" && (s.QPs > 1 || s.DualPort), name + " uses one queue pair of one port"},
		{task != "" && s.Events, name + " polls, so it does not go with -e"},
		{task != "" && spec.UsesGPU(s), name + " uses host memory"},
		{task != "" && s.Bidirectional, name + " does not go with -b"},
		{v.forwards && (v.sniffs || v.toGroup), "--mac_fwd goes with neither --sniffer nor --raw_mcast"},
		{bursts && v.timed(), name + " sends a count of frames; give -n instead of -D"},
		{bursts && s.PostList > 1, name + " posts each frame by itself, so it takes no -l"},
		{bursts && (knobs.ReplyEvery < 1 || s.Iterations/knobs.ReplyEvery < fewestTimes),
			fmt.Sprintf("--reply_every takes 1 or more, and -n must draw at least %d replies", fewestTimes)},
		{!(v.burstRate >= 0) || v.burstSize < 0, "--rate_limit and --burst_size take a number above zero"},
		{rules && s.Flows > 1, name + " makes a rule for each of -n, so it takes no --flows"},
		{rules && s.Ethertype != 0, "the rules differ in their ports, which a frame with -Y does not have"},
		{rules && s.Iterations*max(1, knobs.QPs) > mostSamples, fmt.Sprintf("-n times -q is at most %d", mostSamples)},
	}
}

func (v *invocation) completeRawTask() {
	s, knobs := &v.Spec, v.Knobs.Frames
	switch v.task() {
	case endpoint.Bursts:
		v.rate, v.Knobs.Burst = v.burstRate, cmp.Or(v.burstSize, knobs.Depth)
		v.completeRate()
		s.Inline = cmp.Or(s.Inline, new(0))
	case endpoint.Rules:
		// The rules are a server's, and the test starts by itself.
		if v.Initiates {
			s.IP, s.PeerIP = s.PeerIP, s.IP
			s.FramePort, s.PeerFramePort = s.PeerFramePort, s.FramePort
		}
		v.Initiates, s.Inline = true, new(0)
		s.Iterations *= max(1, knobs.QPs)
	case endpoint.Forwarding:
		v.Initiates = false
	}
}
