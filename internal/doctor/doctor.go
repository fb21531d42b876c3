// Package doctor judges whether a host is fit for RDMA tests. It works from the facts in an
// engine.Host alone, so a peer or a captured tree is judged as this machine is. It changes nothing.
package doctor

import (
	"fmt"
	"math"

	"github.com/bandscope/bandscope/engine"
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

// Finding is the outcome of one check on one subject.
type Finding struct {
	Host  string `json:"host"`
	Check string `json:"check"`
	// Subject is a device ("mlx5_0"), a port ("mlx5_0/1") or "host".
	Subject string `json:"subject"`
	Status  Status `json:"status"`
	Detail  string `json:"detail"`
	// Fix is empty when there is nothing to do.
	Fix string `json:"fix"`
}

// verdict is the part of a Finding that a check decides.
type verdict struct {
	status      Status
	detail, fix string
}

// Examine runs every check that applies, device by device and then on the host.
func Examine(host engine.Host) []Finding {
	var findings []Finding
	add := func(check, subject string, v verdict) {
		findings = append(findings, Finding{host.Name, check, subject, v.status, v.detail, v.fix})
	}
	if len(host.Devices) == 0 {
		add("device", "host", verdict{Fail, "no RDMA device was found",
			"load the card's driver (such as modprobe mlx5_ib); with no card, rdma link add rxe0 type rxe netdev INTERFACE"})
	}
	for _, device := range host.Devices {
		add("device", device.Name, checkDevice(host, device))
		if len(device.Ports) == 0 {
			add("port-state", device.Name, verdict{Unknown, "its ports cannot be read", ""})
		}
		for _, port := range device.Ports {
			subject := fmt.Sprintf("%s/%d", device.Name, port.Number)
			add("port-state", subject, checkPortState(host, port))
			// A port that is not up has no GIDs, and one cause should give one finding.
			if isActive(port) {
				add("gid", subject, checkGIDs(device, port))
			}
		}
		if device.Card != nil {
			add("pcie-link", device.Name, checkLinks(device.Card))
			add("pcie-bandwidth", device.Name, checkBandwidth(host, device.Card))
			add("pcie-relaxed-ordering", device.Name, checkRelaxedOrdering(device.Card))
		}
	}
	add("memlock", "host", checkLockedMemory(host))
	return findings
}

func checkDevice(host engine.Host, device engine.Device) verdict {
	switch {
	case host.Captured:
		return verdict{Unknown, "a captured tree does not show whether verbs can open it", ""}
	case device.Limits != nil:
		return verdict{Pass, "verbs can open it", ""}
	}
	detail := "verbs cannot open it"
	if device.Problem != "" {
		detail += ": " + device.Problem
	}
	return verdict{Fail, detail,
		"install the provider library (ibverbs-providers or libibverbs), modprobe ib_uverbs, and check access to /dev/infiniband/uverbs*"}
}

const (
	// tooLittleLocked cannot hold two buffers of the default 64 KiB and their queues.
	tooLittleLocked = 128 << 10
	// enoughLocked is the default of current kernels, on which tests of usual sizes run.
	enoughLocked = 8 << 20
)

func checkLockedMemory(host engine.Host) verdict {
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
		return verdict{Fail, fmt.Sprintf("locked memory is limited to %d KiB, too little for a default bandwidth test", limit>>10), fix}
	case limit < enoughLocked:
		return verdict{Warn, fmt.Sprintf("locked memory is limited to %d KiB, too little for large messages or many queue pairs", limit>>10), fix}
	default:
		return verdict{Pass, fmt.Sprintf("locked memory is limited to %d MiB; a test's buffers and queues must fit in that", limit>>20), ""}
	}
}
