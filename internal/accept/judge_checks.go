package accept

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/lists"
)

// weighHosts takes what is known of each host without any traffic.
func (q *inquiry) weighHosts() {
	for i, host := range q.Hosts {
		if host.Gone != "" {
			q.recordGone(i, q.stepOfLoss(host), host.Gone)
		}
		for _, check := range host.Checks {
			if check.Status.IsAmiss() {
				q.weighCheck(i, check)
			}
		}
	}
}

func (q *inquiry) recordGone(host int, step StepName, why string) {
	c := clue{step: step, kind: unreachableKind, status: doctor.Fail, at: place{host: host}, evidence: why}
	switch {
	case endpoint.IsTokenRefusal(why):
		c.summary, c.fix = "the agent does not admit this host", tokenFix
	case step == Doctor:
		c.summary = "the host does not answer"
	default:
		c.summary = "the host was lost while it was tested"
	}
	q.record(c)
}

// stepOfLoss is the first step that has nothing of a host.
func (q *inquiry) stepOfLoss(host Host) StepName {
	if len(host.Cards) == 0 {
		return Doctor
	}
	last := Doctor
	for _, step := range q.Steps {
		if step.State == Skipped || step.State == Waiting {
			continue
		}
		last = step.Name
		if step.Name == Load && !slices.ContainsFunc(host.Cards, func(card Card) bool { return card.Loaded > 0 }) {
			break
		}
		if len(step.Meshes) > 0 && goneIn(step, host.Address) {
			break
		}
	}
	return last
}

func goneIn(step Step, address string) bool {
	m := step.Meshes[len(step.Meshes)-1].Map
	at := slices.Index(m.Hosts, address)
	return at >= 0 && m.Gone[at] != ""
}

func (q *inquiry) weighCheck(host int, check doctor.Finding) {
	c := clue{
		step: Doctor, kind: check.Check, status: check.Status, at: q.placeOf(host, check.Subject),
		summary: check.Detail, evidence: check.Detail, fix: check.Fix,
	}
	if pciAddressPattern.MatchString(check.Subject) {
		c.evidence = check.Subject + ": " + c.evidence
	}
	switch check.Check {
	case "reach":
		q.recordGone(host, Doctor, check.Detail)
		return
	case "device":
		c.kind = missingCardKind
	case "port-state":
		c.kind, c.summary = portDownKind, "the port is not active"
	case "port-rate":
		c.kind, c.summary = linkRateKind, "the link's rate is below that of the host's other cards"
	case "link-health":
		c.kind, c.summary = linkErrorsKind, "the link has had errors"
	case "pcie-link":
		// The doctor only warns, since a test can still run. A cluster is not accepted with it.
		c.kind, c.status, c.summary = pcieKind, doctor.Fail, q.pcieSummary(c.at)
		c.hop = hopPattern.FindString(check.Detail)
	case "pcie-bandwidth":
		// Many cards of two ports are built so. It fails once the card falls short.
		c.kind, c.summary = pcieKind, "the PCIe link carries less than the card's ports"
		c.hop = hopPattern.FindString(check.Detail)
	default:
		if isOddity(check) {
			q.weighDifference(&c)
		}
	}
	if q.cardAt(c.at) != nil && q.isIdle(c.at) {
		c.status = check.Status
	}
	q.record(c)
}

// hopPattern finds a link that is not a card's own, in the doctor's words and in the engine's.
var hopPattern = regexp.MustCompile(`link above [0-9a-f:.]*[0-9a-f]`)

// isIdle holds if no test uses any port of a place.
func (q *inquiry) isIdle(at place) bool {
	return !slices.ContainsFunc(q.Hosts[at.host].Cards, func(card Card) bool {
		return !card.Spare && card.on(at.host).overlaps(at)
	})
}

func (q *inquiry) pcieSummary(at place) string {
	if card := q.cardAt(at); card != nil && card.PCIeLink != "" {
		return "the PCIe link runs at only " + card.PCIeLink
	}
	return "the PCIe link is too narrow or too slow"
}

var (
	portPattern       = regexp.MustCompile(`^(.+)/(\d+)$`)
	pciAddressPattern = regexp.MustCompile(`^[0-9a-f]+:[0-9a-f]+:[0-9a-f]+\.\d$`)
)

// placeOf reads the doctor's subject. One that has only a PCI address, such as a GPU, counts as the host.
func (q *inquiry) placeOf(host int, subject string) place {
	if parts := portPattern.FindStringSubmatch(subject); parts != nil {
		port, _ := strconv.Atoi(parts[2])
		return place{host, parts[1], port}
	}
	if subject == "host" || pciAddressPattern.MatchString(subject) {
		return place{host: host}
	}
	return place{host: host, device: subject}
}

// weighDifference fails a host that has less than most. One that has more, as a new spare part may, is only reported.
func (q *inquiry) weighDifference(c *clue) {
	c.step = Inventory
	here, usual, found := doctor.ReadOddity(c.evidence)
	if !found {
		return
	}
	order := slices.Compare(numbersIn(here), numbersIn(usual))
	less, differs := order < 0, func(what string) string {
		return fmt.Sprintf("%s is %s, and most hosts' is %s", what, here, usual)
	}
	switch c.kind {
	case "same-cards":
		c.kind, c.summary = missingCardKind, "the cards differ from most hosts'"
		if less = here == "missing" && q.lacksRail(c.at); less {
			c.summary = "a card that most hosts have is missing"
		}
	case "same-state":
		c.kind, c.summary, less = portDownKind, differs("the port's state"), usual == "ACTIVE"
	case "same-rate":
		c.kind, c.summary = linkRateKind, differs("the link's rate")
	case "same-mtu":
		c.kind, c.summary = mtuKind, differs("the MTU")
	case "same-pcie-link":
		c.kind, c.summary, less = pcieKind, differs("the PCIe link"), product(here) < product(usual)
	case "same-firmware":
		c.kind, c.summary = firmwareKind, differs("the firmware")
		// The versions of different models do not compare.
		if less = less && q.hasUsualModel(c.at); less {
			c.summary = fmt.Sprintf("the firmware %s is older than most hosts' %s", here, usual)
		}
	}
	if less {
		c.status, c.fix = doctor.Fail, ""
	} else {
		c.fix = "unless that is intended, make the hosts alike"
	}
}

var numberPattern = regexp.MustCompile(`\d+(\.\d+ )?`)

// numbersIn reads "2.5 GT/s x8" as two numbers, and the version 28.39.1002 as three.
func numbersIn(text string) []float64 {
	return lists.Map(numberPattern.FindAllString(text, -1), func(digits string) float64 {
		number, _ := strconv.ParseFloat(strings.TrimSpace(digits), 64)
		return number
	})
}

func product(text string) float64 {
	all := 1.0
	for _, number := range numbersIn(text) {
		all *= number
	}
	return all
}

// counterparts are the other hosts' cards of a device's name.
func (q *inquiry) counterparts(at place) (cards []*Card) {
	for host := range q.Hosts {
		if card := q.cardAt(place{host, at.device, at.port}); card != nil && host != at.host {
			cards = append(cards, card)
		}
	}
	return cards
}

// lacksRail is false where the others do not use the device, or the host has it under another name.
func (q *inquiry) lacksRail(at place) bool {
	return slices.ContainsFunc(q.counterparts(at), func(theirs *Card) bool {
		standsIn := func(card Card) bool { return card.Rail != "" && card.Rail == theirs.Rail }
		return !theirs.Spare && !slices.ContainsFunc(q.Hosts[at.host].Cards, standsIn)
	})
}

func (q *inquiry) hasUsualModel(at place) bool {
	card, others := q.cardAt(at), q.counterparts(at)
	alike := lists.Filter(others, func(other *Card) bool { return card == nil || other.Model == card.Model })
	return 2*len(alike) >= len(others)
}

// farEndPattern finds the other end of the cable that a check of the subnet is about.
var farEndPattern = regexp.MustCompile(`link to (.+?)(?: runs at |: | is up)`)

var subnetKinds = map[string]string{
	"link-width": linkRateKind, "link-speed": linkRateKind, "link-errors": linkErrorsKind, "port-state": portDownKind,
}

// weighSubnet gives a host's cable to its card, and makes one fault of each other cable.
func (q *inquiry) weighSubnet(checks []doctor.SubnetFinding) {
	plugged := map[string]place{}
	for i, host := range q.Hosts {
		for _, card := range host.Cards {
			if card.FarEnd != "" {
				plugged[card.FarEnd] = card.on(i)
			}
		}
	}
	for _, check := range checks {
		if !check.Status.IsAmiss() {
			continue
		}
		c := clue{
			step: Subnet, kind: check.Check, status: check.Status,
			summary: check.Detail, evidence: check.Subject + ": " + check.Detail, fix: check.Fix,
		}
		kind, ofCable := subnetKinds[check.Check]
		if !ofCable {
			q.recordSubnet(c, check.Subject)
			continue
		}
		ends := []string{check.Subject}
		if far := farEndPattern.FindStringSubmatch(check.Detail); far != nil {
			ends = append(ends, far[1])
		}
		if at := slices.IndexFunc(ends, func(end string) bool { _, found := plugged[end]; return found }); at >= 0 {
			c.kind, c.at = kind, plugged[ends[at]]
			q.record(c)
		} else {
			c.kind = fabricKind
			q.recordFabric(c, check.Subject, ends)
		}
	}
}

func (q *inquiry) recordSubnet(c clue, subject string) {
	if subject == "subnet" {
		subject = ""
	}
	q.shared = append(q.shared, &fault{clues: []clue{c}, scope: elsewhere, part: subject})
}

// recordFabric adds to the fault that has one of the ports, or else is about the same part.
func (q *inquiry) recordFabric(c clue, part string, ports []string) {
	for _, f := range q.shared {
		hasPort := slices.ContainsFunc(ports, func(port string) bool { return slices.Contains(f.ports, port) })
		if f.kind() == fabricKind && (hasPort || f.part == part) {
			f.add(c)
			f.ports, f.part = append(f.ports, ports...), cmp.Or(f.part, part)
			return
		}
	}
	q.shared = append(q.shared, &fault{clues: []clue{c}, scope: elsewhere, part: part, ports: ports})
}
