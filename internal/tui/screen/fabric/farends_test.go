package fabric_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/ibdev"
	"github.com/bandscope/bandscope/internal/farend"
	"github.com/bandscope/bandscope/internal/tui/tuitest"
	"github.com/bandscope/bandscope/internal/tui/workspace"
)

// cabled is a console whose local host has some far ends. It counts the times that they are asked for.
func cabled(t *testing.T, width, height int, ends farend.Ends) (r *tuitest.Rig, asked *int) {
	t.Helper()
	r, asked = tuitest.New(t, model.Spec{}, width, height), new(0)
	r.Hosts.Backend.FarEnds = func(side workspace.Side, _ model.Host) <-chan farend.Ends {
		news := make(chan farend.Ends, 1)
		if side == workspace.Local {
			*asked++
			news <- farend.Ends{}.Updated(ends)
		}
		close(news)
		return news
	}
	return r, asked
}

var firstPort = farend.Port{Device: "mlx5_0", Number: 1}

func TestEightyColumnsShowTheFarEndsOfEightCardsWithGPUs(t *testing.T) {
	host := soundDGX(t)
	for name, want := range map[string]string{"leaf": "leaf3:17 - -", "hall-2-row-14-compute-leaf": "…w-14-compute-leaf3:17"} {
		ends := farend.Ends{}
		for i := range 12 {
			ends[farend.Port{Device: fmt.Sprint("mlx5_", i), Number: 1}] = []ibdev.FarEnd{{Name: fmt.Sprint(name, i), Port: "17"}}
		}
		r, _ := cabled(t, 80, 24, ends)
		r.Meet(host, host).Await().Shows("NUMA GPU RO errors far end", "mlx5_3 ACTIVE 400G Gen5x16 0 1 PXB on 0 "+want)
		r.Keys("/", name+"4:", "enter").Shows("▸ mlx5_4 ")
	}
}

func TestUnequalPFCIsAWarningOnTheFarEnd(t *testing.T) {
	cable := func(netdev, name string, pfc ...int) ibdev.FarEnd {
		return ibdev.FarEnd{Netdev: netdev, Name: name, Port: "Ethernet1/7", HostPFC: ibdev.Priorities{3}, PFC: pfc}
	}
	r, _ := cabled(t, 200, 50, farend.Ends{
		firstPort:                     {cable("ens0", "leaf1.example", 3), cable("ens9", "leaf2\x1b", 4)},
		{Device: "mlx5_1", Number: 1}: {{Problem: "lldpd is not installed"}},
	})
	r.MeetRoCE().Await().Shows("leaf1:Eth1/7 +1 !", "far end ens0: leaf1.example:Ethernet1/7",
		"PFC ens9: host on for priority 3; switch on for priority 4", "PFC is on for priority 3 on ens9, and")
	r.Keys("down", "down").Shows("far end not known: lldpd is not installed")
}

func TestFarEndsAreAskedForOnceAndAgainAtR(t *testing.T) {
	ends := farend.Ends{firstPort: {{Name: "leaf1", Port: "7"}}}
	r, asked := cabled(t, 120, 36, ends)
	host := tuitest.RoCEHost("node1", 1, 1, "")
	r.Hosts.Backend.Describe = func(workspace.Side) (model.Host, error) { return host, nil }
	if r.Keys("2").Meet(host, host); *asked != 0 {
		t.Error("they are asked for while another screen is on show")
	}
	r.Keys("1").Await().Shows("leaf1:7")
	host.Kernel = "changed"
	r.Elapse(workspace.RereadInterval).Await().Keys("2", "1").Shows("leaf1:7")
	if *asked != 1 {
		t.Errorf("they were asked for %d times", *asked)
	}
	ends[firstPort] = []ibdev.FarEnd{{Problem: "listening", Awaited: true}}
	r.Await("r").Await().Shows("leaf1:7")
	ends[firstPort] = []ibdev.FarEnd{{Name: "leaf2", Port: "8"}}
	r.Await("r").Await().Shows("leaf2:8")

	unplugged := tuitest.RoCEHost("node1", 1, 1, "")
	unplugged.Devices[0].Ports[0].State = "DOWN"
	r.Update(workspace.HostMsg{Host: unplugged, Routine: true}).Update(workspace.HostMsg{Host: host, Routine: true})
	if strings.Contains(r.Text(), "far end") {
		t.Errorf("a far end outlives its link:\n%s", r.Text())
	}
}
