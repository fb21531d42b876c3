package fabric_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/ibdev"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/tui/tuitest"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
	"github.com/bandscope/bandscope/test/hostmodels"
)

// These are kept from one test to the next, since their trees take long to write.
var faultyHost, soundHost model.Host

func soundDGX(t testing.TB) model.Host {
	t.Helper()
	if soundHost.Devices == nil {
		soundHost = hostmodels.DGXH100(t, 2).Host()
	}
	return soundHost
}

// faulty is a DGX H100 with a different fault on each of six rails, and a sound one as its peer.
func faulty(t testing.TB, width, height int) *tuitest.Rig {
	t.Helper()
	if faultyHost.Devices == nil {
		faultyHost = plantFaults(t)
	}
	return tuitest.New(t, model.Spec{}, width, height).Meet(faultyHost, soundDGX(t))
}

func plantFaults(t testing.TB) model.Host {
	t.Helper()
	m := hostmodels.DGXH100(t, 1)
	m.Devices["mlx5_3"].Port.Set("counters/link_downed", 255)
	m.Devices["mlx5_4"].Function.Train(hostmodels.Gen5x8)
	m.Devices["mlx5_5"].Port.Set("rate", hostmodels.HDR)
	m.Devices["mlx5_6"].Function.InIOMMUGroup("DMA-FQ")
	m.Devices["mlx5_9"].Function.Configure(func(s *hostmodels.Settings) { s.RelaxedOrdering = false })
	m.Devices["mlx5_10"].Port.Set("state", "2: INIT", "lid", "0xffff", "sm_lid", "0x0")
	return m.Host()
}

func TestEachFaultIsMarkedInItsOwnCell(t *testing.T) {
	r := faulty(t, 80, 24)
	r.Shows("port state rate PCIe NUMA GPU RO errors ↑b/s ↓b/s",
		"mlx5_0 ACTIVE 400G Gen5x16 0 0 PXB on 0 ",
		"mlx5_3 ACTIVE 400G Gen5x16 0 1 PXB on 255 flaps ! ",
		"mlx5_4 ACTIVE 400G Gen5x8 ! 0 2 PXB on ",
		"mlx5_5 ACTIVE 200G ! Gen5x16 ",
		"mlx5_6 ! ACTIVE",
		"mlx5_9 ACTIVE 400G Gen5x16 1 5 PXB off ! 0",
		"mlx5_10 INIT ✗ 400G",
		"19 of 24 active ✗ 1 failure ! 6 warnings",
		"✗ node1 mlx5_10/1: INIT")
}

func TestAHostWithoutGPUsHasNoColumnForThem(t *testing.T) {
	tuitest.New(t, model.Spec{}, 80, 24).MeetRoCE().Shows("rate RO MTU")
}

func TestTheNarrowHopIsMarked(t *testing.T) {
	r := faulty(t, 200, 50).Keys("n", "n")
	r.Shows("PCIe path of mlx5_4", "═ Gen5x16 ═", "─ Gen5x8 ! ─", "252 Gb/s ! can do Gen5x16",
		"allows about 230 Gb/s of the port's 400")
}

func TestAWiderTerminalKeepsEveryColumn(t *testing.T) {
	r := faulty(t, 80, 24)
	var before []string
	for width := 80; width <= 220; width++ {
		r.Update(tea.WindowSizeMsg{Width: width, Height: 24})
		titles := strings.Fields(strings.Split(r.Text(), "\n")[2])
		if slices.ContainsFunc(before, func(title string) bool { return !slices.Contains(titles, title) }) {
			t.Fatalf("%d columns show %q, and one fewer %q", width, titles, before)
		}
		before = titles
	}
	r.Shows("other LID interface firmware model PCI address driver ↑b/s ↓b/s traffic", "iommu !")
}

func TestEverySizeIsFilledAndShowsTheFocus(t *testing.T) {
	r := faulty(t, 80, 24)
	for _, size := range [][2]int{{80, 24}, {80, 60}, {115, 30}, {117, 24}, {120, 36}, {200, 50}, {301, 90}} {
		r.Update(tea.WindowSizeMsg{Width: size[0], Height: size[1]})
		for _, title := range []string{"▸ Checks", "▸ GIDs", "▸ mlx5_0/1 on node1", "▸ mlx5_0 "} {
			r.Keys("tab").Shows(title)
			lines := strings.Split(r.Text(), "\n")
			if slices.ContainsFunc(lines[1:size[1]-1], func(line string) bool { return ui.Width(line) != size[0] }) {
				t.Fatalf("at %v:\n%s", size, r.Text())
			}
		}
	}
}

func TestTheMouseSelectsAndThenOpens(t *testing.T) {
	r := faulty(t, 120, 36).Click("✗ node1 mlx5_10/1")
	r.Shows("▸ mlx5_10 INIT")
	r.Click("mlx5_4 ").Shows("▸ mlx5_4 ACTIVE")
	if r.Click("mlx5_4 "); r.Showing != workspace.Test || r.Settings.Spec.Device != "mlx5_4" {
		t.Errorf("a second click leads to %s with %q", r.Showing, r.Settings.Spec.Device)
	}
	r.Keys("1").Click("tcp ─").Shows("▸ tcp")
}

func TestUnequalMTUsAreMarkedAtBothEnds(t *testing.T) {
	peer := tuitest.RoCEHost("node2", 2, 1, "")
	peer.Devices[0].Ports[0].MTU = 1024
	r := tuitest.New(t, model.Spec{}, 80, 24).Meet(tuitest.RoCEHost("node1", 1, 1, ""), peer)
	r.Shows("on 4096 !", "on 1024 !")
}

func TestNewErrorsShowAtOnce(t *testing.T) {
	r := tuitest.New(t, model.Spec{}, 80, 24).MeetRoCE()
	counters := []ibdev.Counter{{Name: ibdev.SymbolErrors, Kind: ibdev.KindError, Change: 12}}
	r.Update(workspace.ActivityMsg{Ports: []endpoint.Activity{{Device: "mlx5_1", Port: 1, Counters: counters}}})
	r.Keys("n").Shows("▸ mlx5_1/1", "4096 +12 !")
}

func TestACapturedTreeIsCounted(t *testing.T) {
	host := tuitest.RoCEHost("node1", 1, 1, "")
	host.Captured = true
	r := tuitest.New(t, model.Spec{}, 80, 24).Meet(host, host)
	r.Hosts.Backend.Activity = func(workspace.Side) ([]endpoint.Activity, error) {
		return []endpoint.Activity{{Device: "mlx5_0", Port: 1, SentBits: new(7e9), ReceivedBits: new(5e9)}}, nil
	}
	r.Keys("w").Elapse(time.Second).Await().Shows("7.000 Gb/s 5.000 Gb/s")
}

func BenchmarkFrame(b *testing.B) {
	r := faulty(b, 200, 50)
	for range 200 {
		var ports []endpoint.Activity
		for i := range 12 {
			name := fmt.Sprint("mlx5_", i)
			ports = append(ports, endpoint.Activity{Device: name, Port: 1, SentBits: new(3e11), ReceivedBits: new(1e9)})
		}
		r.Update(workspace.ActivityMsg{Ports: ports})
	}
	for b.Loop() {
		r.Keys("home").View()
	}
}
