package accept

import "slices"

// The kinds of finding that the steps give. A check of the doctor's that has none of these is a kind by its own name.
const (
	unreachableKind = "unreachable"
	corruptionKind  = "corruption"
	missingCardKind = "missing-card"
	portDownKind    = "port-down"
	failureKind     = "failure"
	// A fabric's fault lies between the switches.
	fabricKind     = "fabric"
	pcieKind       = "pcie-link"
	linkRateKind   = "link-rate"
	slowKind       = "slow"
	latencyKind    = "latency"
	linkErrorsKind = "link-errors"
	mtuKind        = "mtu"
	firmwareKind   = "firmware"
)

// otherKinds has the place of the doctor's other checks.
const otherKinds = ""

var worstFirst = []string{
	unreachableKind, corruptionKind, missingCardKind, portDownKind, failureKind, fabricKind, pcieKind, linkRateKind,
	slowKind, latencyKind, linkErrorsKind, otherKinds, mtuKind, firmwareKind,
}

func rankOf(kind string) int {
	if rank := slices.Index(worstFirst, kind); rank >= 0 {
		return rank
	}
	return slices.Index(worstFirst, otherKinds)
}

// isSymptom holds for what traffic shows, and something else may be the cause of.
func isSymptom(kind string) bool {
	return kind == failureKind || kind == slowKind || kind == latencyKind
}

// familyOf is the same for the kinds that are one fault when they meet on one card.
func familyOf(kind string) string {
	switch {
	case isSymptom(kind):
		return slowKind
	case kind == portDownKind, kind == linkErrorsKind:
		return linkRateKind
	}
	return kind
}

// fixes are for the kinds whose checks do not say it better.
var fixes = map[string]string{
	unreachableKind: "check that the host is up, and that its agent runs or can be started",
	corruptionKind:  "take the host out of service; replace the card, and if that does not help, test the host's memory",
	missingCardKind: "look for the card in lspci and for its driver's errors in dmesg; reseat or replace it",
	portDownKind:    "check the cable, its modules and the switch's port",
	failureKind:     "look in dmesg for the driver's errors, and check the port's address, partition and route",
	fabricKind:      "reseat or replace the cable, and look at the errors of the switch's ports",
	pcieKind:        "reseat the card, and check the riser and the slot's BIOS settings",
	linkRateKind:    "reseat or replace the cable, and check the speed of the switch's port",
	slowKind:        "compare the host's BIOS and card settings with a sound host's; then swap the cable, and then the card",
	latencyKind:     "compare the host's power saving and CPU governor with a sound host's, and look for errors on its link",
	mtuKind:         "give the port the MTU of the others",
	firmwareKind:    "install the firmware that the other hosts have, and restart the card",
}

const (
	pathFix     = "trace the route between the two, as with `bandscope subnet route`, and check the cables on it"
	groupFix    = "check the cables up from the switch that these hosts share"
	togetherFix = "look at what the host's cards share, as with `bandscope topo`: PCIe uplinks, sockets, the way to the " +
		"GPUs, and cores that other work takes"
	gpuFix = "the card works from host memory, so look at the GPUs' driver and GPUDirect, as with `bandscope topo`; " +
		"--memory host leaves the GPUs out"
	tokenFix      = "give this host and the agent the same token"
	everywhereFix = "look at what all hosts share: BIOS and PCIe settings, the MTU, and the switches' uplinks and " +
		"flow control; `bandscope tune` finds the options that a link needs"
)
