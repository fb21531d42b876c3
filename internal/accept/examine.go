package accept

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/ibdev"
	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/engine/resolve"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/farend"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/topology"
	"github.com/bandscope/bandscope/internal/units"
	"github.com/bandscope/bandscope/pcie"
)

// leastWait is what a host has to answer in, however short the budget.
const leastWait = 10 * time.Second

// A visit is what is kept of a host's facts, which are too large to keep for a thousand.
type visit struct {
	host   Host
	traits doctor.Traits
	// networks has each card's, which tell an Ethernet card's rail.
	networks [][]netip.Prefix
}

// visit describes the living hosts. Those that hang may take a quarter of the budget.
func (r *Run) visit(ctx context.Context) map[int]visit {
	hosts, wait := r.living(), max(leastWait, r.budget.total/4)
	limited, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	visits := map[int]visit{}
	r.announce("reaching %s", units.Several(len(hosts), "host"))
	mesh.Visit(limited, r.config.Pair, r.addresses(hosts), func(i int, facts model.Host, err error) {
		seen := visit{host: Host{Address: r.found.Hosts[hosts[i]].Address, Name: r.found.Hosts[hosts[i]].Name, Cards: []Card{}}}
		switch {
		case err == nil:
			r.describe(limited, &seen, facts)
		case limited.Err() != nil:
			seen.host.Gone = fmt.Sprintf("it did not answer within %v", wait)
		default:
			seen.host.Gone = err.Error()
		}
		r.change(func() {
			visits[hosts[i]] = seen
			r.progress.Words = fmt.Sprintf("%d of %d hosts", len(visits), len(hosts))
		})
	})
	r.traits = map[int]doctor.Traits{}
	for host, seen := range visits {
		r.traits[host] = seen.traits
	}
	return visits
}

func (r *Run) examine(ctx context.Context) account {
	visits := r.visit(ctx)
	if ctx.Err() != nil {
		return account{}
	}
	r.change(func() {
		networks := map[int][][]netip.Prefix{}
		for host, seen := range visits {
			r.found.Hosts[host].renew(seen.host)
			networks[host] = seen.networks
		}
		assignRails(r.found.Hosts, networks)
		r.settleCards()
		r.failLoneHosts()
	})
	switch {
	case r.found.Plans[Doctor].Off:
		return switchedOff
	case spec.OnSockets(&r.found.Spec):
		return account{method: "Each host was reached. The checks of RDMA cards do not apply to sockets."}
	}
	return account{method: "The doctor's checks ran on each host: its devices, ports, PCIe links, GPUs and limits."}
}

func (r *Run) describe(ctx context.Context, seen *visit, facts model.Host) {
	s := &r.found.Spec
	facts.Name, facts.Devices = seen.host.Name, chosenDevices(facts.Devices, s.Cards)
	seen.host.Kernel, seen.host.GPUs = facts.Kernel, len(facts.Accelerators)
	if spec.OnSockets(s) || !spec.OnVerbs(s) && len(facts.Devices) == 0 {
		seen.host.Cards = []Card{{}}
		return
	}
	pair := r.config.Pair
	pair.Peer = seen.host.Address
	facts = farend.Finder{Pair: pair, OnPeer: true}.OnEthernet(ctx, facts)
	seen.traits = doctor.TraitsOf(facts)
	if !r.found.Plans[Doctor].Off {
		seen.host.Checks = notPassed(doctor.Examine(facts))
	}
	seen.host.Checks = append(seen.host.Checks, missingCards(facts, s.Cards)...)
	if !spec.OnVerbs(s) {
		seen.host.Cards = []Card{{}}
		return
	}
	r.listCards(seen, facts)
}

// notPassed keeps one of each check that could not be read, since those come for every card.
func notPassed(checks []doctor.Finding) []doctor.Finding {
	amiss := lists.Filter(checks, func(f doctor.Finding) bool { return f.Status != doctor.Pass })
	return lists.DistinctBy(amiss, func(f doctor.Finding) doctor.Finding {
		if f.Status == doctor.Unknown {
			return doctor.Finding{Check: f.Check}
		}
		return f
	})
}

func (r *Run) listCards(seen *visit, facts model.Host) {
	for _, device := range facts.Devices {
		for _, port := range device.OwnPorts() {
			if port.Role != "" || device.NodeOutOfReach() {
				continue
			}
			card := cardOf(device, port)
			if !card.Software {
				card.Memory = memoryOf(facts)
				card.Line = resolve.LineRate(testMaker{given: r.found.Spec, plans: r.found.Plans, hardware: true}.whole(Load), port)
			}
			seen.host.Cards, seen.networks = append(seen.host.Cards, card), append(seen.networks, networksOf(facts, port))
		}
	}
}

// failLoneHosts finds those that no traffic can test, and that would else pass for having only spare cards.
func (r *Run) failLoneHosts() {
	for _, at := range r.living() {
		host := &r.found.Hosts[at]
		failed := slices.ContainsFunc(host.Checks, doctor.Finding.Fails)
		if !failed && !slices.ContainsFunc(host.Cards, func(card Card) bool { return takesPart(&card) }) {
			host.Checks = append(host.Checks, doctor.Finding{
				Host: host.Name, Check: "pair-ports", Subject: "host", Status: doctor.Fail,
				Detail: "it has no active port of a kind that another host has",
				Fix:    "cable ports of one kind to the same fabric, or change a port's type",
			})
		}
	}
}

// settleCards leaves a line's rate and a kind of memory only with the cards that are tested.
func (r *Run) settleCards() {
	given := r.tests().whole(Load).Memory
	for _, host := range r.living() {
		for i := range r.found.Hosts[host].Cards {
			card := &r.found.Hosts[host].Cards[i]
			if card.Memory = cmp.Or(given, card.Memory, spec.HostMemory); card.Spare {
				card.Line, card.Memory = 0, ""
			}
		}
	}
}

func isNamed(cards string, device string, port int) bool {
	return slices.ContainsFunc(spec.Names(cards), func(name string) bool {
		return strings.EqualFold(name, device) || strings.EqualFold(name, spec.CardName(device, port))
	})
}

// chosenDevices has only the ports of --cards.
func chosenDevices(devices []model.Device, cards string) (chosen []model.Device) {
	if cards == "" || cards == spec.AllCards {
		return devices
	}
	for _, device := range devices {
		device.Ports = lists.Filter(device.OwnPorts(), func(port ibdev.Port) bool { return isNamed(cards, device.Name, port.Number) })
		if device.Ports != nil {
			chosen = append(chosen, device)
		}
	}
	return chosen
}

// missingCards fail a host, since a slip in --cards would else pass with a rail untested.
func missingCards(facts model.Host, cards string) (missing []doctor.Finding) {
	for _, name := range spec.Names(cards) {
		if name != spec.AllCards && chosenDevices(facts.Devices, name) == nil {
			missing = append(missing, doctor.Finding{
				Host: facts.Name, Check: "device", Subject: name, Status: doctor.Fail,
				Detail: "--cards names it, and the host has no such card", Fix: "bandscope devices lists the host's cards",
			})
		}
	}
	return missing
}

const efaDriver = "efa"

func cardOf(device model.Device, port ibdev.Port) Card {
	card := Card{
		Device: device.Name, Port: port.Number, Driver: device.Driver, Firmware: device.Firmware, GUID: device.NodeGUID,
		State: port.State, LinkLayer: port.LinkLayer, RateGbps: port.RateGbps, MTU: port.MTU, Software: device.Software,
		FarEnd: strings.Join(lists.Map(port.FarEnds, ibdev.FarEnd.String), ", "),
	}
	if device.Limits != nil && device.Limits.SRDVerbs != nil {
		card.Driver = efaDriver
	}
	if function := device.Card; function != nil {
		card.Model, card.Address = cmp.Or(function.Own().Model, function.Own().ID), function.Address
		card.PCIeLink, card.NUMANode = report.LinkName(function.Narrowest().Trained()), function.NUMANode
		card.Slot = function.Slot
	}
	if port.LinkLayer == ibdev.InfiniBand && len(port.GIDs) > 0 {
		// The first GID ends in the port's GUID.
		gid := port.GIDs[0].Address.As16()
		card.PortGUID = topology.GUID(binary.BigEndian.Uint64(gid[8:]))
	}
	return card
}

// memoryOf goes by the drivers that hold the host's GPUs.
func memoryOf(facts model.Host) string {
	heldBy := func(driver string) bool {
		return slices.ContainsFunc(facts.Accelerators, func(gpu pcie.Card) bool { return gpu.Driver == driver })
	}
	switch {
	case heldBy("nvidia"):
		return spec.CUDA
	case heldBy("amdgpu"):
		return spec.ROCm
	}
	return spec.HostMemory
}

func networksOf(facts model.Host, port ibdev.Port) (networks []netip.Prefix) {
	for _, network := range facts.Networks {
		onPort := slices.ContainsFunc(port.GIDs, func(gid ibdev.GID) bool { return gid.Address.Unmap() == network.Prefix.Addr() })
		if onPort && !network.Prefix.Addr().IsLinkLocalUnicast() {
			networks = append(networks, network.Prefix.Masked())
		}
	}
	return networks
}

func isOddity(f doctor.Finding) bool { return strings.HasPrefix(f.Check, "same-") }

func (r *Run) compareInventories(ctx context.Context) account {
	if spec.OnSockets(&r.found.Spec) {
		return skipped("A test on sockets uses no RDMA card, so the hosts' cards were not compared.")
	}
	if r.traits == nil {
		r.visit(ctx) // The doctor ran before an interruption.
	}
	if ctx.Err() != nil {
		return account{}
	}
	hosts := r.living()
	names := lists.Map(hosts, func(host int) string { return r.found.Hosts[host].Name })
	odd := doctor.OddOnesOut(names, lists.Map(hosts, func(host int) doctor.Traits { return r.traits[host] }))
	r.change(func() {
		for i, at := range hosts {
			host := &r.found.Hosts[at]
			own := lists.Filter(odd, func(f doctor.Finding) bool { return f.Host == names[i] && f.Status != doctor.Pass })
			host.Checks = append(slices.DeleteFunc(host.Checks, isOddity), own...)
		}
	})
	r.traits = nil
	return account{method: fmt.Sprintf("The cards, firmware, PCIe links, port states, rates and MTUs of %s were compared.",
		units.Several(len(hosts), "host"))}
}
