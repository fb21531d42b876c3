package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/pcie"
)

const asRoot = "run bandscope doctor as root, outside any container"

const dataDirectCheck = "run rdma-core's `rdma_topo check`"

func unreadSetting(name string, card *pcie.Card) verdict {
	reason := cmp.Or(card.RelaxedOrdering.CardBitReason, "its config space does not tell")
	return verdict{Unknown, "the card's " + name + " is unknown: " + reason, asRoot}
}

func checkMaxPayload(card *pcie.Card) verdict {
	const smallest = 128
	own := card.Own()
	if own.MaxPayload == 0 {
		return unreadSetting("MaxPayload", card)
	}
	has := fmt.Sprintf("MaxPayload is %d bytes", own.MaxPayload)
	if own.MaxPayload > smallest {
		return verdict{Pass, has, ""}
	}
	if hidesItsSettings(card) {
		return verdict{Unknown, ownersSetting, ""}
	}
	weakest := slices.MinFunc(card.Path, func(a, b pcie.Hop) int { return a.SupportedPayload - b.SupportedPayload })
	switch {
	case weakest.SupportedPayload == 0 || card.RelaxedOrdering.RootPort == "":
		return verdict{Unknown, has + ", and what the whole path allows cannot be read", ""}
	case weakest.SupportedPayload == smallest:
		return verdict{Pass, has + ", the most that " + weakest.Address + " allows", ""}
	default:
		return verdict{Warn, fmt.Sprintf("%s, so headers take 16%% of the link, and the whole path allows %d",
			has, weakest.SupportedPayload),
			"raise it in the BIOS, or boot with pci=pcie_bus_perf; never change it on a live link"}
	}
}

// checkMaxReadRequest judges the card only: bridges of healthy hosts show 128.
func checkMaxReadRequest(card *pcie.Card) verdict {
	own := card.Own()
	has := fmt.Sprintf("MaxReadReq is %d bytes", own.MaxReadRequest)
	switch {
	case own.MaxReadRequest == 0:
		return unreadSetting("MaxReadReq", card)
	case own.MaxReadRequest < 512 && hidesItsSettings(card):
		return verdict{Unknown, ownersSetting, ""}
	case own.MaxReadRequest < 512:
		return verdict{Warn, has + ", which can slow sending; healthy cards have 512 to 4096",
			"raise it in the BIOS, or to 512 with setpci -s " + own.Address + " CAP_EXP+8.w=2000:7000"}
	}
	return verdict{Pass, has, ""}
}

func checkIOMMU(host model.Host, card *pcie.Card) verdict {
	switch {
	case strings.HasPrefix(card.IOMMU, "DMA") && card.DataDirect != nil:
		return verdict{Unknown, "the IOMMU translates the card's addresses, as hosts with Data Direct may intend",
			dataDirectCheck}
	case strings.HasPrefix(card.IOMMU, "DMA") && gpusOf(host) != nil:
		return verdict{Warn, "the IOMMU translates the card's addresses (" + card.IOMMU + "), which can cost " +
			"bandwidth, and can make transfers to GPU memory fail after it has been registered",
			"on trusted bare metal, boot with iommu=pt; that gives up DMA protection"}
	case strings.HasPrefix(card.IOMMU, "DMA"):
		return verdict{Warn, "the IOMMU translates the card's addresses (" + card.IOMMU + "), which can cost bandwidth",
			"on trusted bare metal, boot with iommu=pt; that gives up DMA protection"}
	case card.IOMMU == "identity":
		return verdict{Pass, "the IOMMU passes the card's addresses through", ""}
	case card.IOMMU == "none" && host.Captured:
		return verdict{Unknown, "the captured tree shows no IOMMU group, and may have left it out", ""}
	case card.IOMMU == "none":
		return verdict{Pass, "no IOMMU that this system can see translates the card's addresses", ""}
	}
	return verdict{Unknown, "the kernel does not tell whether the IOMMU translates the card's addresses",
		"look for iommu=pt in /proc/cmdline"}
}

// checkACS warns only of bridges between the card and a GPU on its switch. Traffic to host memory
// goes through the root port in any case.
func checkACS(host model.Host, card *pcie.Card) verdict {
	if len(card.Path) < 2 || card.RelaxedOrdering.RootPort == "" {
		return verdict{Unknown, "the bridges above the card are not visible", ""}
	}
	if card.DataDirect != nil {
		return verdict{Unknown, "Data Direct needs a pattern of ACS that is not judged here", dataDirectCheck}
	}
	between := bridgesToGPUs(host, card)
	bridges := slices.Concat(card.Path[1:], between)
	switch {
	case slices.ContainsFunc(between, redirects):
		return verdict{Warn, "ACS sends traffic between the card and a GPU on its switch through the root port; tests on host memory are not affected",
			`turn ACS off in the BIOS, or boot with "pci=disable_acs_redir=` + strings.Join(redirectingBridges(host), ";") +
				`"; that weakens isolation, which virtual machines need`}
	case slices.ContainsFunc(bridges, func(hop pcie.Hop) bool { return hop.ACSRedirect == "" }):
		return verdict{Unknown, "the ACS settings of the bridges above the card cannot be read", asRoot}
	case slices.ContainsFunc(bridges, redirects):
		return verdict{Pass, "ACS redirects peer-to-peer traffic, but not between the card and any GPU on its switch", ""}
	}
	return verdict{Pass, "no bridge above the card redirects peer-to-peer traffic", ""}
}

func redirects(hop pcie.Hop) bool { return hop.ACSRedirect == pcie.On }

// redirectingBridges lists those of all the host's cards, since the kernel takes one list, and one reboot should do.
func redirectingBridges(host model.Host) (addresses []string) {
	for _, device := range host.Devices {
		if device.Card != nil && device.CarriesTraffic() {
			bridges := lists.Filter(bridgesToGPUs(host, device.Card), redirects)
			addresses = append(addresses, lists.Map(bridges, func(hop pcie.Hop) string { return hop.Address })...)
		}
	}
	return lists.SortedDistinct(addresses)
}

func bridgesToGPUs(host model.Host, card *pcie.Card) []pcie.Hop {
	return lists.FlatMap(host.Accelerators, func(gpu pcie.Card) []pcie.Hop { return bridgesBetween(card, &gpu) })
}

// bridgesBetween lists the bridges below the first that two cards share, if they share any.
func bridgesBetween(a, b *pcie.Card) []pcie.Hop {
	for i, hop := range a.Path {
		j := slices.IndexFunc(b.Path, func(other pcie.Hop) bool { return other.Address == hop.Address })
		if i > 0 && j > 0 {
			return slices.Concat(a.Path[1:i], b.Path[1:j])
		}
	}
	return nil
}
