package mesh_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/store"
	"github.com/bandscope/bandscope/internal/topology"
	"github.com/bandscope/bandscope/internal/tui/tuitest"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
)

// meshRecord has a ring of 512 hosts, in which only the link from the 300th to the 301st is slow.
func meshRecord(t *testing.T, status model.Status, blames ...mesh.Blame) history.Record {
	t.Helper()
	const count = 512
	var hosts []string
	var cells [][5]float64
	for i := range count {
		hosts = append(hosts, fmt.Sprintf("node%03d", i+1))
		cells = append(cells, [5]float64{float64(i), float64((i + 1) % count), 400e9})
	}
	cells[299][2] = 100e9
	return recordOf(t, status, map[string]any{
		"hosts": hosts, "pattern": mesh.Ring, "threshold": mesh.UsualBandwidthShare, "gone": make([]string, count), "blames": blames,
		"rails": []any{map[string]any{"device": "mlx5_1", "port": 1, "cells": cells}},
	})
}

func recordOf(t *testing.T, status model.Status, stored map[string]any) history.Record {
	t.Helper()
	text, err := json.Marshal(stored)
	record := history.Record{Header: store.Header{Status: status}, Mesh: &mesh.Record{}}
	if err != nil || json.Unmarshal(text, &record.Mesh.Map) != nil {
		t.Fatalf("the map is not read: %v", err)
	}
	record.Mesh.Spec = model.Spec{Test: "read_bw", Transport: "rc"}
	return record
}

func TestOneBadLinkAmong512HostsIsFoundAndOpened(t *testing.T) {
	r := tuitest.New(t, model.Spec{}, 80, 24).MeetRoCE()
	r.Update(workspace.RecordMsg{Record: meshRecord(t, model.Completed)})
	r.Shows("512 hosts", "read_bw rc · ring", "r runs write_bw", "node* ", "worst of 43×43", "node001 → node002 has 400")
	r.Keys("n")
	for _, scale := range []string{"43×43", "10×10", "2×2", "400"} {
		r.Shows(scale, "▼", "node300 → node301 has 100", "25% of the best")
		fits(t, r)
		r.Keys("+")
	}
	r.Keys("---").Shows("43×43")
	r.Keys("+++").Shows("300 ▸100▼")
	r.Keys("left", "enter").Shows("That is one host")
	r.Keys("right", "enter")
	got := []string{r.Hosts.From, r.Hosts.Peer, r.Settings.Spec.Test, r.Settings.Spec.PeerDevice}
	if want := []string{"node300", "node301", "read_bw", "mlx5_1"}; !slices.Equal(got, want) {
		t.Errorf("the console is at %q, want %q", got, want)
	}
	r.Keys("4").Shows("node300 → node301 has 100")
}

func fits(t *testing.T, r *tuitest.Rig) {
	t.Helper()
	lines := strings.Split(r.Text(), "\n")
	if len(lines) != r.Height || slices.ContainsFunc(lines, func(line string) bool { return ui.Width(line) > r.Width }) {
		t.Errorf("this is not %dx%d:\n%s", r.Width, r.Height, r.Text())
	}
}

// twoRails has six hosts. The third sends slowly on both rails, and the fifth on the second.
func twoRails(t *testing.T, width, height int) *tuitest.Rig {
	t.Helper()
	const alone = 1
	var rails []any
	for rail := range 2 {
		var cells [][5]float64
		for from, figure := range []float64{400e9, 400e9, 180e9, 400e9, 400e9 - 56e9*float64(rail), 400e9} {
			for to := range 6 {
				if to != from {
					cells = append(cells, [5]float64{float64(from), float64(to), figure, 0, alone})
				}
			}
		}
		rails = append(rails, map[string]any{
			"device": fmt.Sprint("mlx5_", rail), "port": 1, "cells": cells,
		})
	}
	blame := func(host, card string) mesh.Blame {
		return mesh.Blame{Kind: "direction", Hosts: []string{host}, Card: card, Detail: "5 of the 5 links that it sends on are bad"}
	}
	record := recordOf(t, model.Completed, map[string]any{
		"hosts": strings.Fields("gpu01 gpu02 gpu03 gpu04 gpu05 gpu06"), "pattern": mesh.AllPairs, "rails": rails,
		"threshold": mesh.UsualBandwidthShare, "gone": make([]string, 6),
		"blames": []mesh.Blame{blame("gpu03", "mlx5_0/1"), blame("gpu03", "mlx5_1/1"), blame("gpu05", "mlx5_1/1")},
	})
	return tuitest.New(t, model.Spec{}, width, height).MeetRoCE().Update(workspace.RecordMsg{Record: record})
}

func TestTheVerdictFiguresAndFindingsShowAtEverySize(t *testing.T) {
	for _, size := range [][2]int{{80, 24}, {120, 36}, {200, 50}} {
		r := twoRails(t, size[0], size[1])
		r.Shows("FAIL 2 faults among 6 hosts goal 93% of 400.0 Gb/s", "mlx5_1/1, the worst rail · gpu* · Gb/s",
			"01 02 03 04 05 06", "03 180▼ 180▼ 180▼ 180▼ 180▼", "344▽", "▽ below 93%", "▼ below 50% of the best",
			"gpu03 sends at 45% on all rails", "gpu05 sends at 86% on mlx5_1/1")
		fits(t, r)
		r.Keys("U").Shows("MiB/s", "21458▼")
		if r.Keys("]").Shows("mlx5_0/1 · gpu*", "rail 1 of 2"); strings.Contains(r.Text(), "41008▽") {
			t.Errorf("the first rail shows the second's fault:\n%s", r.Text())
		}
		r.Keys("nn").Shows("▸ gpu05 sends", "rail 2 of 2", "gpu05 → gpu01 has 344")
	}
}

func TestTheMouseReachesCellsRailsHostsAndFindings(t *testing.T) {
	r := twoRails(t, 120, 36)
	r.Click("344▽").Shows("gpu05 → gpu01 has 344")
	r.Click("▼ [▼]").Shows("rail 1 of 2", "gpu05 → gpu01 has 400")
	r.Click("03        180").Shows("gpu03 → gpu01")
	r.Click("gpu05 sends").Shows("rail 2 of 2", "gpu05 → gpu01 has 344")
	if r.Click("344▽"); r.Hosts.From != "gpu05" || r.Hosts.Peer != "gpu01" || r.Settings.Spec.Device != "mlx5_1" {
		t.Errorf("the console is at %s → %s, %s", r.Hosts.From, r.Hosts.Peer, r.Settings.Spec.Device)
	}
}

func TestTheNextMeshIsPreviewed(t *testing.T) {
	r := tuitest.New(t, model.Spec{}, 80, 24).MeetRoCE().Keys("4")
	r.Shows("none yet", "(•) all-pairs", "as with")
	r.Keys("e", "gpu[01-04]", "enter").Shows("4 hosts, 6 steps, at least 6s", "01 02 03 04")
	r.Click("ring").Keys("A").Shows("(•) ring", "1 step, at least 1s for each card", "01 · 1 · · 02 · · 1 ·")
	r.Keys("m").Shows("(•) bisection")
	fits(t, r)
}

func TestEveryFaultCanBeReadInFull(t *testing.T) {
	var blames []mesh.Blame
	for i := range 30 {
		blames = append(blames, mesh.Blame{Kind: "host", Hosts: []string{fmt.Sprint("node", i)}, Detail: strings.Repeat("slow ", 20) + fmt.Sprint("end", i)})
	}
	r := tuitest.New(t, model.Spec{}, 80, 24).MeetRoCE()
	r.Update(workspace.RecordMsg{Record: meshRecord(t, model.Completed, blames...)})
	r.Shows("✗ 30 faults", "node0 is at fault")
	r.Keys(strings.Repeat("n", 30)).Shows("▸ node29 is at fault")
	r.Keys("v").Shows("512 links measured")
	r.Keys("end").Shows("end29.")
	r.Keys("esc").Shows("worst of")
}

func TestAStoppedMeshIsNotCalledSound(t *testing.T) {
	r := tuitest.New(t, model.Spec{}, 80, 24).MeetRoCE()
	r.Update(workspace.RecordMsg{Record: meshRecord(t, model.Stopped)})
	r.Shows("not finished", "stopped before its end")
}

func TestAMeshThatMissedAThresholdIsNotCalledSound(t *testing.T) {
	record := meshRecord(t, model.Completed)
	const evenlySlow = `{"hosts":["a","b"],"pattern":"all-pairs","threshold":0.93,"gone":["",""],"blames":[],
		"rails":[{"cells":[[0,1,1e9,0,0,1],[1,0,1e9,0,0,1]]}]}`
	record.Mesh.Map = nil
	if err := json.Unmarshal([]byte(evenlySlow), &record.Mesh.Map); err != nil {
		t.Fatal(err)
	}
	r := tuitest.New(t, model.Spec{}, 80, 24).MeetRoCE()
	r.Update(workspace.RecordMsg{Record: record})
	r.Shows("✗ 2 links past a threshold")
}

func TestMeshHostsAreCheckedInPlace(t *testing.T) {
	r := tuitest.New(t, model.Spec{}, 80, 24).MeetPlain().Keys("4")
	r.Shows("no active RDMA port")
	r.Keys("e", "node[9-1]", "enter").Shows("a range has rising numbers", "node[9-1]█")
	r.Keys("esc", "e", "node1", "enter", "r").Shows("at least two hosts")
}

func TestLeavesAreMarkedAndACableIsNamed(t *testing.T) {
	leaves := []mesh.Leaf{{GUID: 1, Name: "leaf1"}, {GUID: 1, Name: "leaf1"}, {GUID: 2, Name: "leaf\x1b2"}, {}}
	blame := mesh.Blame{
		Kind: "cable", Hosts: []string{"n3", "n2"}, Share: 0.25, Detail: "2 of the 2 links that cross it are bad",
		Parts: []mesh.Part{{Kind: "cable", Name: "the cable leaf1:5 – spine1:1"}},
	}
	record := recordOf(t, model.Completed, map[string]any{
		"hosts": []string{"n1", "n3", "n2", "n4"}, "given": []int{0, 2, 1, 3}, "pattern": mesh.Cables,
		"threshold": mesh.UsualBandwidthShare, "gone": make([]string, 4), "blames": []mesh.Blame{blame},
		"rails": []any{map[string]any{
			"cells": [][3]float64{{0, 1, 400e9}, {1, 2, 100e9}}, "wiring": mesh.Wiring{Through: "n1", Leaves: leaves},
		}},
	})
	r := tuitest.New(t, model.Spec{}, 80, 24).MeetRoCE()
	r.Update(workspace.RecordMsg{Record: record})
	r.Shows("from╲to ┌1 3 ┌2 ┌4", "leaf1 ┌1", "leaf2 ┌2", "no leaf ┌4")
	r.Shows("the cable leaf1:5 – spine1:1 holds the links that cross it to 25%")
	r.Keys("n").Shows("n3 → n2 has 100")
	fits(t, r)
	r.Keys("e").Shows("n1 n2 n3 n4")
}

func TestAMeshReadsTheSubnetOnlyAfterADiscovery(t *testing.T) {
	for _, discovery := range []*topology.Subnet{nil, {Source: "walk"}} {
		r := tuitest.New(t, model.Spec{}, 120, 40).MeetRoCE()
		var started []bool
		r.Subnet = discovery
		r.Hosts.Backend.StartMesh = func(ctx context.Context, config mesh.Config) *mesh.Run {
			if config.Spec.Duration != mesh.UsualDuration {
				t.Errorf("settings without an end give each link %v", config.Spec.Duration)
			}
			started = append(started, config.Subnet)
			stopped, stop := context.WithCancel(ctx)
			stop()
			run := mesh.Start(stopped, config)
			<-run.Ended()
			return run
		}
		r.Keys("4", "e", "127.0.0.1:1,127.0.0.1:2", "enter", "r")
		if !slices.Equal(started, []bool{discovery != nil}) {
			t.Errorf("with the discovery %v, meshes read the subnet: %v", discovery, started)
		}
	}
}
