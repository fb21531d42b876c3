package perftest

import (
	"math"

	"github.com/bandscope/bandscope/internal/engine/spec"
)

// vendorFlags are those for a card's own features whose values need translating.
type vendorFlags struct{ logStreams, logActiveStreams, steeringCPU int }

var vendorSpellings = []translation{{name: "log_dci_streams", option: "dc-streams"}, {name: "tph_mem", option: "tph-memory"}}

const mostLogStreams = 15

func (v *invocation) declareVendors() {
	flags := v.flags
	flags.BoolVar(&v.Knobs.LockFree, "no_lock", false, "insist on queue pairs without locks, which are used anyway where the card has them")
	flags.IntVar(&v.logStreams, "log_dci_streams", 0, "give each DC initiator 2 to this power of streams")
	flags.IntVar(&v.logActiveStreams, "log_active_dci_streams", 0, "use only 2 to this power of them")
	flags.Func("tph_mem", "with --ph and --cpu_id, steer to that CPU by its tag for vm (volatile) or pm (persistent) memory",
		choice(&v.Spec.TPHMemory, "vm", spec.VolatileMemory, "pm", spec.PersistentMemory))
	flags.IntVar(&v.steeringCPU, "cpu_id", 0, "the CPU of --tph_mem")
	flags.IntVar(&v.Knobs.Pacing.PacketBytes, "typical_pkt_size", 0, "bytes in a usual packet, for --rate_limit_type PP")
}

func (v *invocation) vendorRules() []requirement {
	given, s := v.flags.Changed, v.Spec
	packet, byPackets := v.Knobs.Pacing.PacketBytes, v.rateType == "PP"
	return []requirement{
		{v.logStreams < 0 || v.logStreams > mostLogStreams, "--log_dci_streams takes 0 to 15"},
		{v.logStreams > 0 && s.Transport != spec.DC, "--log_dci_streams needs -c DC"},
		{v.logActiveStreams < 0 || v.logActiveStreams > v.logStreams, "--log_active_dci_streams takes 0 to the value of --log_dci_streams"},
		{given("use_ooo") && given("no_enhanced_reorder"), "--use_ooo and --no_enhanced_reorder say the opposite: give one"},
		{given("tph_mem") != given("cpu_id") || given("tph_mem") && !given("ph"), "--tph_mem and --cpu_id need each other, and --ph"},
		{v.steeringCPU < 0 || v.steeringCPU >= spec.MostCPUs, "--cpu_id takes a CPU's number"},
		{given("ph") && v.dataDirect, "a region of --use_data_direct carries no hints, so --ph does not apply"},
		{s.NullRegion && (v.Knobs.Payload != "" || v.Knobs.File != ""), "--use-null-mr sends zeros, and uses no file"},
		{packet < 0 || packet > 0xffff || packet > 0 && !byPackets, "--typical_pkt_size needs --rate_limit_type PP, and takes 0 to 65535"},
		{byPackets && v.rateUnits == "p", "packet pacing is in bits: give --rate_units M or g"},
		{byPackets && max(v.Knobs.Burst, v.burstSize) > math.MaxUint32, "with PP, --burst_size takes less than 4 GiB"},
	}
}

func (v *invocation) completeVendors() {
	given, s := v.flags.Changed, &v.Spec
	if !given("log_active_dci_streams") {
		v.logActiveStreams = v.logStreams
	}
	if v.logStreams > 0 {
		s.DCStreams, v.Knobs.ActiveStreams = 1<<v.logStreams, 1<<v.logActiveStreams
	}
	if given("cpu_id") {
		v.Knobs.SteeringCPU = &v.steeringCPU
	}
	if v.rateType == "PP" {
		v.Knobs.Pacing.BurstBytes = v.burstSize
		if given("burst_size") {
			v.Knobs.Pacing.BurstBytes = v.Knobs.Burst
		}
	}
}
