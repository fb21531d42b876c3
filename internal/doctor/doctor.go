// Package doctor judges whether a host is fit for RDMA tests. It works from the facts in an
// engine.Host alone, so a peer or a captured tree is judged as this machine is. It changes nothing.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/ibdev"
	"github.com/bandscope/bandscope/internal/engine/run"
	"github.com/bandscope/bandscope/internal/farend"
)

// Status is how a check ended.
type Status string

// What could not be read is Unknown, never Pass.
const (
	Pass    Status = "pass"
	Warn    Status = "warn"
	Fail    Status = "fail"
	Unknown Status = "unknown"
)

// WorstFirst orders the statuses for a reader with little time.
var WorstFirst = []Status{Fail, Warn, Unknown, Pass}

// Rank is a status's place in WorstFirst.
func (s Status) Rank() int { return slices.Index(WorstFirst, s) }

// IsAmiss holds for a failure and a warning.
func (s Status) IsAmiss() bool { return s == Fail || s == Warn }

// Finding is the outcome of one check on one subject.
type Finding struct {
	Host  string `json:"host"`
	Check string `json:"check"`
	// Subject is a device ("mlx5_0"), a port ("mlx5_0/1"), a PCI address or "host".
	Subject string `json:"subject"`
	Status  Status `json:"status"`
	Detail  string `json:"detail"`
	// Fix is empty when there is nothing to do.
	Fix string `json:"fix"`
}

// Fails reports whether its status is Fail.
func (f Finding) Fails() bool { return f.Status == Fail }

// verdict is the part of a Finding that a check decides.
type verdict struct {
	status      Status
	detail, fix string
}

// Examine runs every check that applies, device by device and then on the host.
func Examine(host model.Host) []Finding {
	var findings []Finding
	add := func(check, subject string, v verdict) {
		if v.status != "" {
			findings = append(findings, Finding{host.Name, check, subject, v.status, v.detail, v.fix})
		}
	}
	if host.Stock != "" {
		add("device", "host", verdict{Unknown, host.Stock + " tells nothing of its host",
			"run `bandscope doctor` or `bandscope serve` there"})
		return findings
	}
	for _, card := range host.IdleCards {
		add("device", card.Address, checkIdleCard(host, &card))
	}
	switch {
	case len(host.Devices) == 0 && len(host.IdleCards) == 0:
		add("device", "host", verdict{Fail, "no RDMA device was found",
			"load the card's driver (such as modprobe mlx5_ib); with no card, rdma link add rxe0 type rxe netdev INTERFACE"})
	case len(host.Devices) > 0 && !slices.ContainsFunc(host.Devices, model.Device.CarriesTraffic):
		add("device", "host", verdict{Fail, "no RDMA device leads to another host",
			"look for the other cards in lspci, and for their driver's errors in dmesg"})
	case len(host.Devices) > 0 && host.Captured:
		add("device", "host", verdict{Unknown, "a captured tree does not show whether verbs can open its devices", ""})
	}
	for _, device := range host.Devices {
		examineDevice(host, device, add)
	}
	if len(host.Devices) > 0 {
		examineGPUs(host, add)
		add("rdma-cm", "host", checkManagerNode(host))
		add("cpu-governor", "host", checkGovernors(host))
		add("clock-source", "host", checkClockSource(host))
	}
	add("memlock", "host", checkLockedMemory(host))
	return findings
}

// A recorder takes the outcome of a check. The zero verdict means that the check does not apply.
type recorder func(check, subject string, v verdict)

func examineDevice(host model.Host, device model.Device, add recorder) {
	switch {
	case !device.CarriesTraffic():
		add("role", device.Name, describeRole(device.Ports[0].Role))
		return
	case isWithheld(host, device):
		add("device", device.Name, describeWithheld(device))
		return
	case !host.Captured:
		add("device", device.Name, checkDevice(device))
	}
	if len(device.Ports) == 0 {
		add("port-state", device.Name, verdict{Unknown, "its ports cannot be read", ""})
	}
	for _, port := range device.OwnPorts() {
		examinePort(host, device, port, add)
	}
	if card := device.Card; card != nil {
		need := demandOn(host, card)
		add("pcie-link", device.Name, checkLinks(card, need))
		add("pcie-bandwidth", device.Name, checkBandwidth(host, device, need))
		add("pcie-relaxed-ordering", device.Name, checkRelaxedOrdering(card))
		add("pcie-max-payload", device.Name, checkMaxPayload(card))
		add("pcie-max-read-request", device.Name, checkMaxReadRequest(card))
		add("pcie-acs", device.Name, checkACS(host, card))
		add("pcie-ats", device.Name, checkATS(host, card))
		add("iommu", device.Name, checkIOMMU(host, card))
		add("gpu-distance", device.Name, checkGPUDistance(host, device))
		add("numa", device.Name, checkNUMA(host, device))
	}
}

func examinePort(host model.Host, device model.Device, port ibdev.Port, add recorder) {
	subject := portName(device, port)
	if port.Role != "" {
		add("role", subject, describeRole(port.Role))
		return
	}
	add("port-state", subject, checkPortState(host, device, port))
	// A port that is not up has no GIDs, and one cause should give one finding.
	if isActive(port) {
		add("gid", subject, checkGIDs(device, port))
		add("pkey", subject, checkPartitions(port))
		add("port-rate", subject, checkRate(host, device, port))
		add("port-mtu", subject, checkPortMTU(device, port))
		add("bond", subject, checkBond(device, port))
		add("pfc-peer", subject, checkPeerPFC(port))
		add("connection", subject, checkConnection(host, device, port))
	}
	add("link-health", subject, checkHealth(host, device, port))
}

// Visit examines this host and, if there is a peer, that host, the pair and the path.
func Visit(ctx context.Context, ports model.Spec, pair run.Pair) ([]Finding, error) {
	local, err := pair.LocalHost()
	if err != nil {
		return nil, err
	}
	local = farend.Finder{Pair: pair}.OnEthernet(ctx, local)
	if pair.Peer == "" {
		return Examine(local), nil
	}
	peer, err := pair.PeerHost(ctx)
	if err != nil {
		return nil, err
	}
	peer = farend.Finder{Pair: pair, OnPeer: true}.OnEthernet(ctx, peer)
	if peer.Name == local.Name {
		peer.Name += " (" + pair.Peer + ")"
	}
	together := ExaminePair(ports, local, peer)
	// MTUs are compared only once a port is chosen at each end, which the path needs too.
	if slices.ContainsFunc(together, func(f Finding) bool { return f.Check == "pair-mtu" }) {
		run := func(s model.Spec) model.Result { return run.Start(ctx, s, pair).Wait() }
		together = slices.Concat(together, askAdministrator(ctx, ports, pair, local, peer),
			ProvePath(ports, local, peer, run))
	}
	return slices.Concat(Examine(local), Examine(peer), together), nil
}

// Fold is for people: where a check does not pass for the same reason on several subjects of a host,
// it keeps the first finding, which names them all.
func Fold(findings []Finding) []Finding {
	subjects := map[Finding][]string{}
	for _, finding := range findings {
		if key := finding.anonymous(); finding.Status != Pass && !slices.Contains(subjects[key], finding.Subject) {
			subjects[key] = append(subjects[key], finding.Subject)
		}
	}
	var folded []Finding
	done := map[Finding]bool{}
	for _, finding := range findings {
		key := finding.anonymous()
		if alike := subjects[key]; len(alike) > 1 {
			if done[key] {
				continue
			}
			done[key] = true
			finding.Subject = fmt.Sprintf("%s and %d more", alike[0], len(alike)-1)
			finding.Detail += " (also " + strings.Join(alike[1:], ", ") + ")"
		}
		folded = append(folded, finding)
	}
	return folded
}

func (f Finding) anonymous() Finding {
	f.Subject = ""
	return f
}
