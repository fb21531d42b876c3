package verbs

// #include "vendor.h"
import "C"

import (
	"cmp"
	"math"
	"slices"

	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/engine/transport"
)

// checkFeatures refuses the vendors' features that the card lacks. A library that does not know one may
// take it and do nothing, so each is asked for first.
func (l *Lane) checkFeatures() error {
	return transport.Steps(
		l.checkReordering, l.checkStreams, l.checkCongestion, l.checkUnsolicited, l.checkPacing, l.checkLockFree,
	)
}

func (l *Lane) lacks(option, feature, needs string) error {
	return endpoint.Refusal(option, "%s has no %s for --%s; that takes %s", l.share.Device, feature, option, needs)
}

// reorderedReceives is the most that a queue may hold if they are used in any order. Zero means that they cannot be.
func reorderedReceives(context *C.struct_ibv_context, transport string) int {
	most := C.mlx5_reordering_limits(context)
	return int(map[string]C.uint32_t{
		spec.RC: most.rc, spec.XRC: most.xrc, spec.DC: most.dc, spec.UD: most.ud, spec.UC: most.uc,
	}[transport])
}

// Reorders reports whether a device can place a transport's packets in any order.
func Reorders(device, transport string) bool {
	context, err := openDevice(device)
	if err != nil {
		return false // Its lane will say why.
	}
	defer C.ibv_close_device(context)
	return reorderedReceives(context, transport) > 0
}

func (l *Lane) checkReordering() error {
	s := l.plan.Spec
	if !spec.Value(s.OutOfOrder) {
		return nil
	}
	switch most := reorderedReceives(l.context, s.Transport); {
	case most == 0:
		return l.lacks("out-of-order", "placement in any order on "+s.Transport,
			"a recent mlx5 card, kernel and libmlx5")
	case l.receiveDepth() > most:
		return endpoint.Refusal("rx-depth", "--rx-depth %d is past %s's limit of %d with --out-of-order; give that or less",
			s.RxDepth, l.share.Device, most)
	}
	return nil
}

func (l *Lane) checkStreams() error {
	wanted := l.plan.Spec.DCStreams
	if wanted <= 1 || !l.hasRequesters() {
		return nil
	}
	switch most := int(C.mlx5_most_streams(l.context)); {
	case most == 1:
		return l.lacks("dc-streams", "streams", "a recent mlx5 card and kernel")
	case wanted > most:
		return endpoint.Refusal("dc-streams", "--dc-streams: %d streams are past %s's limit of %d; give that or less",
			wanted, l.share.Device, most)
	}
	return nil
}

// streamMask picks a request's stream from its number.
func (l *Lane) streamMask() C.uint16_t {
	return C.uint16_t(cmp.Or(l.plan.Tool.ActiveStreams, l.plan.Spec.DCStreams, 1) - 1)
}

// congestionBit is zero for no algorithm.
func congestionBit(name string) C.uint8_t {
	return C.uint8_t(1 << (slices.Index(spec.CongestionControls, name) + 1) >> 1)
}

func (l *Lane) checkCongestion() error {
	name := l.plan.Spec.CongestionControl
	if name == "" || C.hns_congestion_controls(l.context)&congestionBit(name) != 0 {
		return nil
	}
	return l.lacks("congestion-control", name, "a HiSilicon card with that algorithm, and libhns")
}

func (l *Lane) checkUnsolicited() error {
	var own C.struct_efadv_device_attr
	if !l.plan.Spec.Unsolicited || C.efa_query(l.context, &own) == 0 && own.device_caps&C.EFA_HAS_UNSOLICITED != 0 {
		return nil
	}
	return l.lacks("unsolicited", "writes that use no receive", "a recent EFA card, driver and libefa")
}

func (l *Lane) pacedKilobits() float64 { return math.Round(l.plan.Tool.Pacing.BitsPerSecond / 1e3) }

func (l *Lane) checkPacing() error {
	if l.plan.Tool.Pacing.BitsPerSecond == 0 || !posts(l.plan) {
		return nil
	}
	var device C.struct_ibv_device_attr_ex
	if err := check("query "+l.share.Device, C.ibv_query_device_ex(l.context, nil, &device)); err != nil {
		return err
	}
	pacing, transport := device.packet_pacing_caps, l.plan.Spec.Transport
	if uint64(pacing.supported_qpts)>>qpTypes[transport].kind&1 == 0 {
		return endpoint.Refusal("", "%s has no packet pacing on %s; pace in software", l.share.Device, transport)
	}
	least, most := max(1, float64(pacing.qp_rate_limit_min)), float64(pacing.qp_rate_limit_max)
	if rate := l.pacedKilobits(); rate < least || rate > most {
		return endpoint.Refusal("", "%s paces packets at %g to %g Gb/s, and not at %g",
			l.share.Device, least/1e6, most/1e6, rate/1e6)
	}
	return nil
}

// pacePackets needs queue pairs that are ready to send.
func (l *Lane) pacePackets() error {
	pacing := l.plan.Tool.Pacing
	if pacing.BitsPerSecond == 0 {
		return nil
	}
	limit := C.struct_ibv_qp_rate_limit_attr{
		rate_limit:   C.uint32_t(l.pacedKilobits()),
		max_burst_sz: C.uint32_t(pacing.BurstBytes), typical_pkt_sz: C.uint16_t(pacing.PacketBytes),
	}
	for _, qp := range l.qps {
		if err := check("set the card's packet pacing", C.ibv_modify_qp_rate_limit(qp, &limit)); err != nil {
			return err
		}
	}
	return nil
}

// checkLockFree only insists, since every lane that polls takes a thread domain where it can.
func (l *Lane) checkLockFree() error {
	if !l.plan.Tool.LockFree || l.parentPD != l.pd || len(l.plan.Jobs()) == 0 {
		return nil
	}
	return endpoint.Refusal("", "%s has no thread domain for this test, so its queue pairs would take locks; "+
		"leave --no_lock out", l.share.Device)
}
