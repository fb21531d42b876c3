package lab_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/bandscope/bandscope/test/internal/hosts"
)

type gid struct {
	Index             int
	GID, Type, Netdev string
}

type listing struct {
	Devices []struct {
		Name  string
		Ports []struct {
			Number    int
			State     string
			LinkLayer string `json:"link_layer"`
			GIDs      []gid
		}
	}
}

type finding struct{ Check, Subject, Status, Detail, Fix string }

func TestDevices(t *testing.T) {
	local, peer := hosts.Open(t)
	peer.Serve()
	for _, c := range []struct{ host, address string }{{"", local.Address}, {peer.Address, peer.Address}} {
		t.Run(c.address, func(t *testing.T) {
			local, _ := hosts.Open(t)
			var got listing
			local.Bandscope("devices --json " + c.host).Wait().Expect(0).Decode(&got)
			if !got.hasActivePort(c.address) {
				t.Errorf("no active Ethernet port rxe0/1 with a GID for %s: %+v", c.address, got)
			}
			text := local.Bandscope("devices " + c.host).Wait().Expect(0).Stdout
			if !strings.Contains(text, "rxe0") || !strings.Contains(text, c.address) {
				t.Errorf("the text lacks rxe0 or %s:\n%s", c.address, text)
			}
		})
	}
}

func (l listing) hasActivePort(address string) bool {
	holdsAddress := func(g gid) bool { return g.Index == 1 && g.Netdev == "eth0" && strings.HasSuffix(g.GID, address) }
	for _, device := range l.Devices {
		for _, port := range device.Ports {
			if device.Name == "rxe0" && port.Number == 1 && strings.EqualFold(port.State, "active") &&
				strings.EqualFold(port.LinkLayer, "ethernet") && slices.ContainsFunc(port.GIDs, holdsAddress) {
				return true
			}
		}
	}
	return false
}

func expectFinding(t *testing.T, outcome hosts.Outcome, check, status, subject string) {
	t.Helper()
	var report struct{ Findings []finding }
	outcome.Decode(&report)
	if !slices.ContainsFunc(report.Findings, func(f finding) bool {
		return f.Check == check && f.Status == status && strings.Contains(f.Subject, subject)
	}) {
		t.Errorf("no %s for %s on %s:\n%s", status, check, subject, outcome.Stdout)
	}
}

func TestDoctorReadsThePeer(t *testing.T) {
	local, peer := hosts.Open(t)
	// Only the peer has this device, so a finding about it cannot come from this host.
	peer.AddDevice("198.51.100.1/24")
	peer.Serve()

	outcome := local.Bandscope("doctor --json " + peer.Address).Wait().Expect(0)

	expectFinding(t, outcome, "port-state", "pass", "rxe1")
	expectFinding(t, outcome, "gid", "pass", "rxe0")
}

func TestDoctorFailsOnADownPort(t *testing.T) {
	local, _ := hosts.Open(t)
	local.CutCable()
	expectFinding(t, local.Bandscope("doctor --json").Wait().Expect(3), "port-state", "fail", "rxe0")
}
