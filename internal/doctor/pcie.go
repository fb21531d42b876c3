package doctor

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/bandscope/bandscope/engine"
	"github.com/bandscope/bandscope/ibdev"
	"github.com/bandscope/bandscope/pcie"
)

// link is one PCIe link, seen from the function below it and the port above it.
type link struct {
	lower, upper pcie.Hop
}

// linksOf pairs up a card's path. The two ports of a switch are joined inside it, not by a link,
// so links lie between hops 0 and 1, 2 and 3, and so on. An upper end that is hidden stays zero.
func linksOf(card *pcie.Card) []link {
	var links []link
	for i := 0; i < len(card.Path) && !card.Path[i].Emulated; i += 2 {
		next := link{lower: card.Path[i]}
		if i+1 < len(card.Path) && !card.Path[i+1].Emulated {
			next.upper = card.Path[i+1]
		}
		links = append(links, next)
	}
	return links
}

// trained is the state of the link, which either end can tell.
func (l link) trained() pcie.Link {
	if l.lower.Link.Gbps() > 0 {
		return l.lower.Link
	}
	return l.upper.Link
}

func isBelow(a, b pcie.Link) bool {
	return a.SpeedGTs < b.SpeedGTs || a.Width < b.Width
}

func checkLinks(card *pcie.Card) verdict {
	links := linksOf(card)
	if len(links) == 0 {
		return verdict{Unknown, "the card's link is not visible", ""}
	}
	best := links[0].lower.MaxLink
	result := verdict{Pass, fmt.Sprintf("the link runs at %s, the card's best", best), ""}
	for _, l := range links {
		switch v := l.check(best); {
		case v.status == Warn:
			return v
		case v.status == Unknown && result.status == Pass:
			result = v
		}
	}
	return result
}

// check judges one link. A port that could go faster than the card below it is healthy.
func (l link) check(card pcie.Link) verdict {
	trained, lower, upper := l.trained(), l.lower.MaxLink, l.upper.MaxLink
	if trained.Gbps() <= 0 || lower.Gbps() <= 0 {
		return verdict{Unknown, "the link speed and width of " + l.lower.Address + " cannot be read", ""}
	}
	runs := fmt.Sprintf("the link above %s runs at %s", l.lower.Address, trained)
	both := pcie.Link{SpeedGTs: min(lower.SpeedGTs, upper.SpeedGTs), Width: min(lower.Width, upper.Width)}
	switch {
	case isBelow(trained, both):
		return verdict{Warn, fmt.Sprintf("%s, though both ends can do %s", runs, both),
			"reseat the card, and check the riser and the slot's BIOS settings"}
	case trained.Gbps() >= card.Gbps():
		return verdict{status: Pass}
	case upper.Gbps() <= 0:
		return verdict{Warn, fmt.Sprintf("%s, and the card can do %s", runs, card),
			"reseat the card, or move it to a faster slot"}
	default:
		return verdict{Warn, fmt.Sprintf("%s, the most that its slot allows, and the card can do %s", runs, card),
			"move the card to a faster slot"}
	}
}

// checkBandwidth compares the narrowest link with the card's own ports. Other cards on the same
// switch are left out: healthy hosts oversubscribe a switch whose traffic goes to its own GPUs.
func checkBandwidth(host engine.Host, card *pcie.Card) verdict {
	var narrowest link
	ceiling, allRead := 0.0, true
	for _, l := range linksOf(card) {
		if gbps := l.trained().Gbps(); gbps <= 0 {
			allRead = false
		} else if ceiling == 0 || gbps < ceiling {
			narrowest, ceiling = l, gbps
		}
	}
	if ceiling == 0 {
		return verdict{Unknown, "no link speed can be read", ""}
	}
	demand, ratesRead := activeGbps(host, card)
	carries := fmt.Sprintf("the link above %s (%s) carries %.0f Gb/s", narrowest.lower.Address, narrowest.trained(), ceiling)
	switch {
	case ceiling < demand:
		return verdict{Warn, fmt.Sprintf("%s, less than the %g Gb/s of the card's active ports", carries, demand),
			"expect no more than that in total; only a faster or wider link raises it"}
	case !allRead:
		return verdict{Unknown, carries + ", but another link on the path cannot be read", ""}
	case card.RelaxedOrdering.RootPort == "":
		return verdict{Unknown, carries + ", but " + rootPortReason(card), ""}
	case !ratesRead:
		return verdict{Unknown, carries + ", but a port's rate cannot be read", ""}
	case demand == 0:
		return verdict{Unknown, carries + ", but the card has no active port to compare it with", ""}
	default:
		return verdict{Pass, fmt.Sprintf("%s, enough for the %g Gb/s of the card's active ports", carries, demand), ""}
	}
}

// activeGbps sums the data rates of the physical ports on a card's link, over all its functions.
func activeGbps(host engine.Host, card *pcie.Card) (total float64, allRead bool) {
	type physicalPort struct {
		function string
		number   int
	}
	// Virtual functions and sub-functions repeat the ports of the function that starts their path.
	counted := map[physicalPort]bool{}
	allRead = true
	for _, device := range host.Devices {
		if !sameSlot(device.Card, card) {
			continue
		}
		for _, port := range device.Ports {
			key := physicalPort{device.Card.Path[0].Address, port.Number}
			if !isActive(port) || isRepresentor(device, port) || counted[key] {
				continue
			}
			counted[key] = true
			total += dataGbps(port)
			allRead = allRead && port.RateGbps > 0
		}
	}
	return total, allRead
}

// sameSlot reports whether two cards are functions of one PCI device.
func sameSlot(a, b *pcie.Card) bool {
	if a == nil || len(a.Path) == 0 {
		return false
	}
	first, _, _ := strings.Cut(a.Path[0].Address, ".")
	second, _, _ := strings.Cut(b.Path[0].Address, ".")
	return first == second
}

// isRepresentor knows that an mlx5 function has one Ethernet port, and that switchdev adds the rest.
func isRepresentor(device engine.Device, port ibdev.Port) bool {
	return strings.HasPrefix(device.Driver, "mlx5") && port.LinkLayer == ibdev.Ethernet && port.Number > 1
}

// dataGbps takes off the 8b/10b encoding that the printed rates of SDR, DDR and QDR include. Old
// kernels give SDR no name, and Ethernet only borrows these names.
func dataGbps(port ibdev.Port) float64 {
	_, speed, _ := strings.Cut(port.Lanes, " ")
	encoded := speed == "SDR" || speed == "DDR" || speed == "QDR" || (speed == "" && port.Lanes != "")
	if encoded && port.LinkLayer == ibdev.InfiniBand {
		return port.RateGbps * 8 / 10
	}
	return port.RateGbps
}

func checkRelaxedOrdering(card *pcie.Card) verdict {
	facts := card.RelaxedOrdering
	if hazard := card.RelaxedOrderingHazard(); hazard != "" {
		return verdict{Warn, hazard + "; the card's bit is " + facts.CardBit,
			"keep it off at both ends, as bandscope does here by default (perftest: --disable_pcie_relaxed)"}
	}
	rootPort := "root port " + facts.RootPort + " has no known fault with it"
	if facts.RootPort == "" {
		rootPort = "the root port is unknown: " + rootPortReason(card)
	}
	switch {
	case facts.CardBit == pcie.Off:
		return verdict{Warn, "relaxed ordering is off on the card, which can cost bandwidth; " + rootPort,
			"enable it in the BIOS or the card's firmware, and compare the results"}
	case facts.CardBit != pcie.On:
		return verdict{Unknown, fmt.Sprintf("the card's relaxed-ordering bit is unknown (%s); %s", facts.CardBitReason, rootPort),
			asRoot}
	case facts.RootPort == "":
		return verdict{Unknown, "relaxed ordering is on, but " + rootPort, ""}
	default:
		return verdict{Pass, "relaxed ordering is on, and " + rootPort, ""}
	}
}

func rootPortReason(card *pcie.Card) string {
	return cmp.Or(card.RelaxedOrdering.RootPortReason, "the path to the root port cannot be read")
}
