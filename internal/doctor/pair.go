package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/ibdev"
	"github.com/bandscope/bandscope/internal/engine/resolve"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
)

// A RoCE packet takes this much of an interface's MTU besides its payload.
const roceHeaders = 96

func pairFinding(local, peer model.Host, check string, v verdict) Finding {
	return Finding{local.Name + " and " + peer.Name, check, "pair", v.status, v.detail, v.fix}
}

// ExaminePair checks that two hosts agree, on the ports that s would use. Hosts without an active
// port are left to Examine.
func ExaminePair(s model.Spec, local, peer model.Host) (findings []Finding) {
	ours, theirs := activePorts(local, s.Device, s.Port), activePorts(peer, s.PeerDevice, s.PeerPort)
	if len(ours) == 0 || len(theirs) == 0 {
		return nil
	}
	add := func(check string, v verdict) bool {
		findings = append(findings, pairFinding(local, peer, check, v))
		return v.status != Fail
	}
	agree := func(check string, values func([]ibdev.Port) []string, otherwise Status, fix string) bool {
		return add(check, agreement(local.Name, peer.Name, values(ours), values(theirs), otherwise, fix))
	}
	if !agree("pair-link-layer", linkLayers, Fail, "cable ports of one kind to the same fabric, or change a port's type") {
		return findings
	}
	if !slices.Contains(linkLayers(ours), ibdev.InfiniBand) || !slices.Contains(linkLayers(theirs), ibdev.InfiniBand) {
		if !agree("pair-roce-version", roceVersions, Fail, "enable RoCE v2 at both ends") {
			return findings
		}
		agree("pair-address-family", families, Warn, "give both interfaces an address of one family; "+
			"until then only link-local GIDs can be used, which cross no router")
	}
	setup, err := resolve.Preview(probeSpec(s, 1, 0), local, peer)
	// Where no InfiniBand ports were chosen, the reason may be that none share a partition.
	if err == nil && setup.Local.Fabric == ibdev.InfiniBand {
		from, to := chosenPorts(setup, local, peer)
		ours, theirs = []ibdev.Port{from}, []ibdev.Port{to}
	}
	if shared := checkSharedPartition(local.Name, peer.Name, ours, theirs); shared.status != "" {
		add("pkey", shared)
	}
	if err != nil {
		status := Fail
		if local.Captured || peer.Captured {
			status = Unknown
		}
		add("pair-ports", verdict{status, err.Error(), "bandscope devices shows each host's ports"})
		return findings
	}
	add("pair-ports", checkChoice(setup))
	from, to := chosenPorts(setup, local, peer)
	add("pair-mtu", checkMTUs(local.Name, peer.Name, from, to))
	add("pair-rate", checkRates(local.Name, peer.Name, from, to))
	return findings
}

func chosenPorts(setup model.Setup, local, peer model.Host) (from, to ibdev.Port) {
	return activePorts(local, setup.Local.Device, setup.Local.Port)[0],
		activePorts(peer, setup.Peer.Device, setup.Peer.Port)[0]
}

func activePorts(host model.Host, name string, number int) (ports []ibdev.Port) {
	for _, device := range host.Devices {
		for _, port := range device.Ports {
			if isActive(port) && (name == "" && port.Role == "" || strings.EqualFold(name, device.Name)) &&
				(number == 0 || number == port.Number) {
				ports = append(ports, port)
			}
		}
	}
	return ports
}

func distinct(ports []ibdev.Port, values func(ibdev.Port) []string) []string {
	return lists.SortedDistinct(lists.NonZero(lists.FlatMap(ports, values)))
}

func linkLayers(ports []ibdev.Port) []string {
	return distinct(ports, func(port ibdev.Port) []string { return []string{port.LinkLayer} })
}

func ofRoCEGIDs(ports []ibdev.Port, value func(ibdev.GID) string) []string {
	roce := lists.Filter(ports, func(port ibdev.Port) bool { return port.LinkLayer == ibdev.Ethernet })
	return distinct(roce, func(port ibdev.Port) []string { return lists.Map(port.GIDs, value) })
}

func roceVersions(ports []ibdev.Port) []string {
	return ofRoCEGIDs(ports, func(gid ibdev.GID) string { return gid.Type })
}

func families(ports []ibdev.Port) []string {
	return ofRoCEGIDs(ports, func(gid ibdev.GID) string {
		switch {
		case !isRoutable(gid):
			return ""
		case gid.Address.Is4In6():
			return "IPv4"
		}
		return "IPv6"
	})
}

func agreement(local, peer string, ours, theirs []string, otherwise Status, fix string) verdict {
	shared := lists.Filter(ours, func(value string) bool { return slices.Contains(theirs, value) })
	switch {
	case len(shared) > 0:
		return verdict{Pass, "both have " + strings.Join(shared, " and "), ""}
	case len(ours) == 0:
		return verdict{Unknown, local + " shows none to compare", ""}
	case len(theirs) == 0:
		return verdict{Unknown, peer + " shows none to compare", ""}
	}
	return verdict{otherwise, fmt.Sprintf("%s has only %s, and %s has only %s", local, ours[0], peer, theirs[0]), fix}
}

func checkChoice(setup model.Setup) verdict {
	name := func(end model.End) string {
		return strings.TrimSpace(fmt.Sprintf("%s/%d %s", end.Device, end.Port, end.GID))
	}
	detail := "a test runs from " + name(setup.Local) + " to " + name(setup.Peer) +
		report.Known(", because: %s", setup.GIDReason)
	if strings.Contains(setup.GIDReason, "no route") {
		return verdict{Warn, detail, "ip route add NETWORK via GATEWAY dev INTERFACE, on both hosts; a working control connection proves nothing"}
	}
	return verdict{Pass, detail, ""}
}

func checkMTUs(local, peer string, from, to ibdev.Port) verdict {
	if from.MTU == to.MTU {
		return verdict{Pass, fmt.Sprintf("both have an MTU of %d", from.MTU), ""}
	}
	detail := fmt.Sprintf("the MTU is %d on %s and %d on %s, so tests use the smaller", from.MTU, local, to.MTU, peer)
	smaller, host := from, local
	if to.MTU < from.MTU {
		smaller, host = to, peer
	}
	if from.LinkLayer != ibdev.Ethernet {
		return verdict{Warn, detail, "set the partition's MTU in the subnet manager"}
	}
	return verdict{Warn, detail, fmt.Sprintf("on %s: ip link set %s mtu %d, if the switches carry that",
		host, netdev(smaller), max(from.MTU, to.MTU)+roceHeaders)}
}

func checkRates(local, peer string, from, to ibdev.Port) verdict {
	switch {
	case from.RateGbps == 0 || to.RateGbps == 0:
		return verdict{Unknown, "a port's rate cannot be read", ""}
	case !ratesCompare(from, to):
		return verdict{Unknown, roughRate, ""}
	case from.RateGbps == to.RateGbps:
		return verdict{Pass, fmt.Sprintf("both run at %g Gb/s", from.RateGbps), ""}
	}
	return verdict{Warn, fmt.Sprintf("the link runs at %g Gb/s on %s and at %g Gb/s on %s",
		from.RateGbps, local, to.RateGbps, peer),
		"if the cards are alike, reseat or replace the slower one's cable"}
}
