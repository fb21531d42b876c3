package perftest

import (
	"cmp"
	"net/netip"
	"path"
	"strings"
	"time"

	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/lists"
)

const (
	// mostSamples bounds the memory of a latency test, which keeps every round trip.
	mostSamples = 10_000_000
	mostSeconds = 366 * 24 * 3600
)

func seconds(count int) time.Duration { return time.Duration(count) * time.Second }

// rowPeriod is the time between the rows of an endless run.
func (v *invocation) rowPeriod() time.Duration { return seconds(cmp.Or(v.duration, 5)) }

// complete fills in perftest's defaults where they are not the engine's.
func (v *invocation) complete() {
	s := &v.Spec
	v.completePath()
	v.completeEnding()
	v.completeQueues()
	v.completeGPU()
	v.Raw, v.Linger = !v.noPeak, seconds(v.linger)
	v.Knobs.Gap, v.Knobs.Burst = time.Duration(v.gap)*time.Microsecond, cmp.Or(v.Knobs.Burst, s.TxDepth)
	if v.flags.Changed("numa_node") {
		v.Knobs.Node = &v.node
	} else if v.flags.Changed("disable_numa") {
		v.Knobs.Node = new(-1)
	}
	if v.AllSizes {
		s.Size = 0
	}
	v.completeRate()
	v.completeVendors()
	// perftest's counters are paths below the port's folder.
	s.Counters = strings.Join(lists.Map(spec.Names(s.Counters), path.Base), ",")
}

func (v *invocation) completeRate() {
	rate := &v.Spec.Rate
	switch v.rateUnits {
	case "p":
		rate.MessagesPerSecond = v.rate
	case "M":
		rate.BitsPerSecond = v.rate * 8 * (1 << 20)
	default:
		rate.BitsPerSecond = v.rate * 1e9
	}
	switch v.rateType {
	case "HW":
		v.Knobs.StaticRate, rate.BitsPerSecond = rate.BitsPerSecond/1e9, 0
	case "PP":
		v.Knobs.Pacing.BitsPerSecond, rate.BitsPerSecond = rate.BitsPerSecond, 0
	}
}

var defaultGroup = netip.MustParseAddr("ff01:0:2:c985::")

func (v *invocation) completePath() {
	s := &v.Spec
	if s.DualPort {
		s.Port = 1
		s.SecondDevice = s.Device
		s.SecondPort = 2
	}
	// Ethernet always addresses by GID, and InfiniBand does when it is given one.
	v.Global, v.ByLID = v.link == "Ethernet" || v.multicast, v.link == "IB" && s.GIDIndex == nil
	if v.Connectionless {
		s.StallTimeout = mostSeconds * time.Second
	}
	if !v.multicast {
		return
	}
	s.Transport, v.Knobs.Group = "ud", cmp.Or(v.Knobs.Group, defaultGroup)
	// Each direction has a group of its own, or a sender would hear itself.
	if v.latency() && v.Server != "" {
		gid := v.Knobs.Group.As16()
		gid[15]++
		v.Knobs.Group = netip.AddrFrom16(gid)
	}
}

func (v *invocation) completeEnding() {
	s := &v.Spec
	switch {
	case v.endless:
		s.Iterations, s.Warmup = 0, new(time.Duration(0))
		s.Interval = min(v.rowPeriod(), time.Minute) / 10
	case v.duration != 0:
		if !v.flags.Changed("margin") {
			v.margin = v.duration / 4
		}
		s.Iterations = 0
		s.Duration = seconds(v.duration - 2*v.margin)
		s.Warmup = new(seconds(v.margin))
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
	for _, name := range []string{"tx-depth", "rx-depth", "cq-mod"} {
		if !v.flags.Changed(name) {
			v.Assumed = append(v.Assumed, name)
		}
	}
	s.TxDepth = cmp.Or(s.TxDepth, max(128, s.PostList))
	if s.Iterations != 0 {
		s.TxDepth = min(s.TxDepth, s.Iterations)
	}
	if s.CQMod == 0 && s.PostList <= 1 && v.rate == 0 && s.Transport != "srd" && (v.AllSizes || s.Events || s.Transport == "ud") {
		s.CQMod = 100
	}
	s.CQMod = min(s.CQMod, s.TxDepth)
	if v.receives() && s.RxDepth == 0 && s.Iterations != 0 && (s.Transport == "uc" || s.Transport == "ud") {
		s.RxDepth = min(s.Iterations, 16000)
	}
}
