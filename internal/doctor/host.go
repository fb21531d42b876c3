package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/ibdev"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/pcie"
)

func checkIdleCard(host model.Host, card *pcie.Card) verdict {
	result := verdict{status: Warn, fix: "load its RDMA driver, and look for the driver's errors in dmesg"}
	if len(host.Devices) == 0 {
		result.status = Fail
	}
	result.detail = fmt.Sprintf("the card (%s) has no RDMA device",
		cmp.Or(card.Own().Model, card.Own().ID, "of unknown model"))
	if family, isCore := strings.CutSuffix(card.Driver, "_core"); isCore {
		result.detail += ": " + card.Driver + " holds it, without its RDMA driver"
		result.fix = "modprobe " + family + "_ib"
	} else if card.Driver == "" {
		result.detail += ": no driver holds it"
		result.fix = "load its driver (such as modprobe mlx5_ib), and look for the driver's errors in dmesg"
	}
	return result
}

func checkManagerNode(host model.Host) verdict {
	const node = "/dev/infiniband/rdma_cm"
	status, loss := Warn, ", so --rdma-cm cannot work"
	if slices.ContainsFunc(host.Devices, func(device model.Device) bool { return device.NodeType == "RNIC" }) {
		status, loss = Fail, ", and iWARP cannot connect without it"
	}
	isOther := func(device model.Device) bool { return device.Limits == nil || device.Limits.SRDVerbs == nil }
	if len(host.Devices) > 0 && !slices.ContainsFunc(host.Devices, isOther) {
		return verdict{Pass, "EFA has no use for " + node, ""}
	}
	switch host.ManagerNode {
	case "usable":
		return verdict{Pass, node + " opens", ""}
	case "missing":
		return verdict{status, node + " is missing" + loss, "modprobe rdma_ucm; a container needs --device " + node}
	case "forbidden":
		return verdict{status, "this user has no permission to open " + node + loss, "chmod 666 " + node}
	}
	return verdict{Unknown, "it is not known whether " + node + " opens", ""}
}

func checkGovernors(host model.Host) verdict {
	governors := lists.FlatMap(host.Devices, func(device model.Device) []string { return device.Pollers.Governors })
	if len(governors) == 0 {
		return verdict{Unknown, "no CPU frequency governor is visible, as in a virtual machine", ""}
	}
	scaling := slices.DeleteFunc(lists.SortedDistinct(governors), func(name string) bool { return name == "performance" })
	if len(scaling) == 0 {
		return verdict{Pass, "the pollers' CPUs have the performance governor", ""}
	}
	return verdict{Warn, "the pollers' CPUs have the " + strings.Join(scaling, " or ") +
		" governor, which can raise latency and slow small messages",
		"cpupower frequency-set --governor performance"}
}

func checkNUMA(host model.Host, device model.Device) verdict {
	card, pollers := device.Card, device.Pollers
	switch {
	case card.NUMANode == nil:
		return verdict{Unknown, "the firmware names no NUMA node for the card", ""}
	case host.Captured:
		return verdict{Unknown, "a captured tree does not show which CPUs a test may use", ""}
	case card.LocalCPUs == "" || pollers.CPUs == "":
		return verdict{Unknown, "the CPUs near the card cannot be read", ""}
	case !pollers.Far:
		return verdict{Pass, fmt.Sprintf("pollers run on the card's NUMA node %d, among CPUs %s",
			*card.NUMANode, pollers.CPUs), ""}
	}
	detail := fmt.Sprintf("this process may use only CPUs %s, and none is on the card's NUMA node %d",
		pollers.CPUs, *card.NUMANode)
	if pollers.Distance > 0 {
		detail += fmt.Sprintf(" (distance %d, where 10 is local)", pollers.Distance)
	}
	return verdict{Warn, detail, "taskset -c " + card.LocalCPUs + " bandscope ..., or ask the scheduler for those CPUs"}
}

func checkDevice(device model.Device) verdict {
	if device.Limits != nil {
		return verdict{Pass, "verbs can open it", ""}
	}
	cause, fix, _ := strings.Cut(device.Problem, "; ")
	return verdict{Fail, "verbs cannot open it: " + cmp.Or(cause, "no reason was given"),
		cmp.Or(fix, "look for the driver's errors in dmesg")}
}

const (
	// tooLittleLocked cannot hold two buffers of the default 64 KiB and their queues.
	tooLittleLocked = 128 << 10
	// enoughLocked is the default of current kernels, on which tests of usual sizes run.
	enoughLocked = 8 << 20
)

func checkLockedMemory(host model.Host) verdict {
	const fix = "ulimit -l unlimited; to keep it, set memlock in /etc/security/limits.conf, " +
		"LimitMEMLOCK=infinity for a service, or --ulimit memlock=-1 for a container"
	switch {
	case host.Captured:
		return verdict{Unknown, "a captured tree does not hold the locked-memory limit", ""}
	case host.LockedMemory == nil:
		return verdict{Unknown, "the locked-memory limit cannot be read", "look at ulimit -l"}
	}
	switch limit := *host.LockedMemory; {
	case limit == math.MaxUint64:
		return verdict{Pass, "locked memory is unlimited", ""}
	case limit <= tooLittleLocked:
		return verdict{Fail, fmt.Sprintf("locked memory is limited to %d KiB, too little for a default bandwidth test",
			limit>>10), fix}
	case limit < enoughLocked:
		return verdict{Warn, fmt.Sprintf("locked memory is limited to %d KiB, too little for large messages or many queue pairs", limit>>10), fix}
	default:
		return verdict{Pass, fmt.Sprintf("locked memory is limited to %d MiB; a test's buffers and queues must fit in that", limit>>20), ""}
	}
}

// A trait is something that a card should have in common with its counterparts on other hosts.
type trait struct{ check, subject string }

func (t trait) compare(other trait) int {
	return cmp.Or(cmp.Compare(t.subject, other.subject), cmp.Compare(t.check, other.check))
}

const allHosts = "all hosts"

// Traits are one host's values.
type Traits map[trait]string

// lacksNetdevSpeed is true of a RoCE port that has only its own rough rate, where its like have their interface's.
func lacksNetdevSpeed(device model.Device, port ibdev.Port) bool {
	return port.LinkLayer == ibdev.Ethernet && !port.RateFromNetdev && !device.Software && port.Bond == nil
}

// TraitsOf leaves out what could not be read.
func TraitsOf(host model.Host) Traits {
	traits := Traits{}
	for _, device := range host.Devices {
		traits[trait{"same-cards", device.Name}] = "present"
		traits[trait{"same-firmware", device.Name}] = device.Firmware
		if device.Card != nil && device.Card.Own().Link.Width > 0 {
			traits[trait{"same-pcie-link", device.Name}] = device.Card.Own().Link.String()
		}
		for _, port := range trafficPorts(device) {
			subject := portName(device, port)
			traits[trait{"same-state", subject}] = port.State
			if isActive(port) && port.RateGbps > 0 && !lacksNetdevSpeed(device, port) {
				traits[trait{"same-rate", subject}] = fmt.Sprintf("%g Gb/s", port.RateGbps)
			}
			if isActive(port) && port.MTU > 0 {
				traits[trait{"same-mtu", subject}] = strconv.Itoa(port.MTU)
			}
		}
	}
	maps.DeleteFunc(traits, func(_ trait, value string) bool { return value == "" })
	return traits
}

// OddOnesOut names the hosts that differ from most. A host with nil traits is passed over.
func OddOnesOut(names []string, hosts []Traits) (findings []Finding) {
	all := Traits{}
	for _, traits := range hosts {
		maps.Copy(all, traits)
	}
	for _, t := range slices.SortedFunc(maps.Keys(all), trait.compare) {
		holders, total := map[string][]string{}, 0
		for i, traits := range hosts {
			value := traits[t]
			if traits != nil && t.check == "same-cards" {
				value = cmp.Or(value, "missing")
			}
			if value != "" {
				holders[value], total = append(holders[value], names[i]), total+1
			}
		}
		findings = append(findings, judgeTrait(t, holders, total)...)
	}
	return findings
}

func judgeTrait(t trait, holders map[string][]string, total int) (findings []Finding) {
	commonestFirst := func(a, b string) int { return cmp.Or(len(holders[b])-len(holders[a]), cmp.Compare(b, a)) }
	values := slices.SortedFunc(maps.Keys(holders), commonestFirst)
	usual := values[0]
	if len(values) == 1 {
		return []Finding{{allHosts, t.check, t.subject, Pass, fmt.Sprintf("%s on all %d", usual, total), ""}}
	}
	for _, value := range values[1:] {
		for _, host := range holders[value] {
			findings = append(findings, Finding{
				host, t.check, t.subject, Warn,
				WordOddity(value, usual, len(holders[usual]), total),
				"compare `bandscope devices` here and on " + holders[usual][0],
			})
		}
	}
	return findings
}

// FoldHosts states once, and first, each finding that all of some hosts have, so that it does not bury the odd one.
func FoldHosts(findings []Finding, hosts int) []Finding {
	onAll := func(finding Finding) Finding {
		finding.Host = allHosts
		return finding
	}
	counts := lists.CountBy(findings, onAll)
	var shared, own []Finding
	for _, finding := range findings {
		common := onAll(finding)
		if counts[common] < hosts {
			own = append(own, finding)
		} else if !slices.Contains(shared, common) {
			shared = append(shared, common)
		}
	}
	return append(shared, own...)
}

// WordOddity is the Detail of a host that differs from most. Stored acceptances hold it, so ReadOddity must go on
// reading these words.
func WordOddity(here, usual string, usualHosts, hosts int) string {
	return fmt.Sprintf("%s here, but %s on %d of %d hosts", here, usual, usualHosts, hosts)
}

var oddityPattern = regexp.MustCompile(`^(.*) here, but (.*) on \d+ of \d+ hosts$`)

// ReadOddity undoes WordOddity.
func ReadOddity(detail string) (here, usual string, found bool) {
	values := oddityPattern.FindStringSubmatch(detail)
	if values == nil {
		return "", "", false
	}
	return values[1], values[2], true
}
