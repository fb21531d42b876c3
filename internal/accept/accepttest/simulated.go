// Package accepttest makes acceptances of clusters that do not exist, for tests of what judges and shows them.
package accepttest

import (
	"fmt"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/mesh"
)

// Line is the payload that each simulated card's line carries, in bits a second.
const Line = 397.5e9

// Simulated is a judged acceptance of at least two hosts, gpu01 and on. If faulty, the second host's last card has a
// narrow PCIe link, the third sends slowly, the fourth has old firmware, the fifth's first card corrupts data, and the
// sixth is dead, as far as there are so many.
func Simulated(hosts, cards int, faulty bool) *accept.Acceptance {
	c := New(hosts, cards)
	plants := []func(host int){
		func(host int) { c.Narrow(host, cards-1) }, c.SlowSender, c.OldFirmware,
		func(host int) { c.Corrupt(host, 0) }, c.Kill,
	}
	for i, plant := range plants {
		if faulty && i+1 < hosts {
			plant(i + 1)
		}
	}
	return c.Judged()
}

// A Cluster is an acceptance whose meshes are yet to be made.
type Cluster struct {
	*accept.Acceptance
	// Share is what a link carries of its line. Zero fails it, and Starved starves it.
	Share func(from, to, card int) float64
	// Blames are those of the bandwidth mesh.
	Blames []mesh.Blame
}

// Starved is the Share of a link whose sender was kept off its core.
const Starved = -1

const soundShare = 0.985

// New makes a sound cluster.
func New(hosts, cards int) *Cluster {
	started := time.Date(2026, 3, 2, 2, 0, 0, 0, time.UTC)
	c := &Cluster{
		Acceptance: &accept.Acceptance{
			ID: "20260302-020000-simula", Started: started, Ended: started.Add(7 * time.Minute),
			Goals: accept.Goals{
				LineShare: 0.9, OutlierBelow: mesh.UsualBandwidthShare, OutlierAbove: mesh.UsualLatencyFactor,
				Budget: 10 * time.Minute,
			},
			Steps: steps(),
		},
		Share: func(int, int, int) float64 { return soundShare },
	}
	for i := range hosts {
		name := fmt.Sprintf("gpu%0*d", max(2, len(fmt.Sprint(hosts))), i+1)
		host := accept.Host{Address: "ssh://" + name, Name: name, Kernel: "6.8.0-60-generic", GPUs: cards}
		for number := range cards {
			host.Cards = append(host.Cards, soundCard(i, number, cards))
		}
		c.Hosts = append(c.Hosts, host)
	}
	return c
}

func steps() []accept.Step {
	done := func(name accept.StepName, method string, s model.Spec) accept.Step {
		return accept.Step{Name: name, State: accept.Done, Took: time.Minute, Method: method, Spec: s}
	}
	bandwidth := model.Spec{Test: "write_bw", Duration: time.Second}
	return []accept.Step{
		done(accept.Doctor, "The doctor examined every host.", model.Spec{}),
		done(accept.Inventory, "Each card was compared with those of its name on the other hosts.", model.Spec{}),
		done(accept.Subnet, "The subnet was walked, and its cables checked.", model.Spec{}),
		done(accept.Load, "All cards of each host ran write_bw together, from GPU memory.", bandwidth),
		done(accept.Bandwidth, "A mesh of write_bw ran on every rail.", bandwidth),
		done(accept.Latency, "A mesh of write_lat ran on every rail.", model.Spec{Test: "write_lat", Duration: time.Second}),
		done(accept.Verify, "Every card sent and received messages whose bytes were all checked.",
			model.Spec{Test: "send_bw", Duration: time.Second, Verify: true}),
	}
}

func soundCard(host, number, cards int) accept.Card {
	const portsDown = 32
	device := fmt.Sprint("mlx5_", number)
	return accept.Card{
		Device: device, Port: 1, Rail: device + "/1", Model: "ConnectX-7", Driver: "mlx5_core", Firmware: "28.39.3004",
		GUID: fmt.Sprintf("0x0200%08x%04x", host+1, number), Address: fmt.Sprintf("0000:%02x:00.0", 0x18+0x10*number),
		Slot: fmt.Sprint(number + 1), PCIeLink: "Gen5x16", NUMANode: new(2 * number / cards),
		State: "ACTIVE", LinkLayer: "InfiniBand", RateGbps: 400, MTU: 4096,
		FarEnd: fmt.Sprintf("leaf%d:%d", host/portsDown*cards+number+1, host%portsDown+1), Cable: "4xNDR",
		Line: Line, Loaded: 0.98 * Line, LoadedIn: 0.98 * Line, Memory: "cuda", Verified: 20000, VerifiedOut: 20000,
	}
}

// Hold keeps some links to a share of their line.
func (c *Cluster) Hold(share float64, held func(from, to, card int) bool) {
	before := c.Share
	c.Share = func(from, to, card int) float64 {
		if held(from, to, card) {
			return min(share, before(from, to, card))
		}
		return before(from, to, card)
	}
}

// Check adds a finding of the doctor's.
func (c *Cluster) Check(host int, status doctor.Status, check, subject, detail, fix string) {
	c.Hosts[host].Checks = append(c.Hosts[host].Checks, doctor.Finding{
		Host: c.Hosts[host].Name, Check: check, Subject: subject, Status: status, Detail: detail, Fix: fix,
	})
}

// Differ adds a finding of the inventory's.
func (c *Cluster) Differ(host int, check, subject, here, usual string) {
	detail := doctor.WordOddity(here, usual, len(c.Hosts)-1, len(c.Hosts))
	c.Check(host, doctor.Warn, check, subject, detail, "compare `bandscope devices` here and on "+c.Hosts[0].Name)
}

// SetBack gives a card a setback with the first host, or with the second if it is the first's own.
func (c *Cluster) SetBack(host, card int, setback accept.Setback) {
	at := &c.Hosts[host].Cards[card]
	if setback.Partners == nil {
		setback.Partners = []string{c.Hosts[max(0, 1-host)].Name}
	}
	setback.PartnerCard = at.Rail
	if setback.Kind == accept.SlowRun {
		setback.Goal = c.Goals.LineShare * Line
		if setback.Receiving {
			at.LoadedIn = setback.BitsPerSecond
		} else {
			at.Loaded = setback.BitsPerSecond
		}
	}
	at.Setbacks = append(at.Setbacks, setback)
}

// Blame adds one of the bandwidth mesh's.
func (c *Cluster) Blame(kind string, card int, hosts ...int) *mesh.Blame {
	blame := mesh.Blame{Kind: kind, Card: fmt.Sprintf("mlx5_%d/1", card), Detail: "its links are bad"}
	for _, host := range hosts {
		blame.Hosts = append(blame.Hosts, c.Hosts[host].Address)
	}
	c.Blames = append(c.Blames, blame)
	return &c.Blames[len(c.Blames)-1]
}

// Narrow gives a card half of its PCIe lanes.
func (c *Cluster) Narrow(host, card int) {
	const share = 0.58
	at := &c.Hosts[host].Cards[card]
	at.PCIeLink = "Gen5x8"
	c.Check(host, doctor.Warn, "pcie-link", at.Device,
		"the card's link runs at 32 GT/s x8, though both ends can do 32 GT/s x16",
		"reseat the card, and check the riser and the slot's BIOS settings")
	c.Differ(host, "same-pcie-link", at.Device, "32 GT/s x8", "32 GT/s x16")
	for _, receiving := range []bool{false, true} {
		c.SetBack(host, card, accept.Setback{
			Step: accept.Load, Kind: accept.SlowRun, Receiving: receiving, BitsPerSecond: share * Line,
			Limit: model.Limit{Kind: "pcie", Detail: "the card's PCIe link, 32 GT/s x8"},
		})
	}
	c.Hold(share, func(from, to, on int) bool { return on == card && (from == host || to == host) })
	c.Blame("card", card, host)
}

// SlowSender has all cards of a host send slowly, with nothing to show for it.
func (c *Cluster) SlowSender(host int) {
	const share = 0.45
	c.Hold(share, func(from, _, _ int) bool { return from == host })
	for card := range c.Hosts[host].Cards {
		c.SetBack(host, card, accept.Setback{Step: accept.Load, Kind: accept.SlowRun, BitsPerSecond: share * Line})
		c.Blame("direction", card, host)
	}
}

// OldFirmware is on all cards of a host.
func (c *Cluster) OldFirmware(host int) {
	for i := range c.Hosts[host].Cards {
		card := &c.Hosts[host].Cards[i]
		c.Differ(host, "same-firmware", card.Device, "28.36.1010", card.Firmware)
		card.Firmware = "28.36.1010"
	}
}

// Corrupt has a card damage what it sends.
func (c *Cluster) Corrupt(host, card int) {
	c.Hosts[host].Cards[card].VerifiedOut = 0
	c.SetBack(host, card, accept.Setback{
		Step: accept.Verify, Kind: accept.CorruptRun,
		Error: "verification failed: message 50 of connection 1 has 0x3c at offset 2047, where 0xc3 belongs",
	})
}

// Kill has a host never answer.
func (c *Cluster) Kill(host int) {
	dead := &c.Hosts[host]
	*dead = accept.Host{
		Address: dead.Address, Name: dead.Name, Cards: []accept.Card{},
		Gone: "cannot start an agent on " + dead.Address + ": ssh: connect to host " + dead.Name + " port 22: No route to host",
	}
}

// Judged makes the meshes, and judges.
func (c *Cluster) Judged() *accept.Acceptance {
	for i := range c.Steps {
		if step := &c.Steps[i]; step.Name == accept.Bandwidth || step.Name == accept.Latency {
			step.Meshes = []*mesh.Record{c.mesh(step)}
		}
	}
	c.Judge()
	return c.Acceptance
}
