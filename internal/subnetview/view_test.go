package subnetview

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/topology"
	"github.com/bandscope/bandscope/test/fattree"
)

func onLeaf(leaf, port int) topology.End { return topology.End{Node: fattree.Leaf(leaf), Port: port} }

// expect takes any run of blanks for one.
func expect(t *testing.T, write func(io.Writer) error, wanted ...string) {
	t.Helper()
	var text strings.Builder
	if err := write(&text); err != nil {
		t.Fatal(err)
	}
	for _, want := range wanted {
		if !strings.Contains(strings.Join(strings.Fields(text.String()), " "), want) {
			t.Errorf("no %q in\n%s", want, &text)
		}
	}
}

func asJSON(document any) func(io.Writer) error {
	return func(w io.Writer) error { return json.NewEncoder(w).Encode(document) }
}

func TestARouteMarksItsNarrowestCable(t *testing.T) {
	tree := fattree.New(4, 2, 4)
	tree.Degrade(onLeaf(1, 5), topology.Rate{Width: 1, Speed: "HDR"})
	tree.Adaptive = true
	trip := RoundTrip{Subnet: tree.Subnet}
	trip.There.Route, _ = tree.Trace(tree.Hosts[0], tree.Hosts[13], tree.Forwarding.Exit)
	trip.Back.Route, _ = tree.Trace(tree.Hosts[13], tree.Hosts[0], tree.Forwarding.Exit)
	expect(t, trip.Print, "node14 mlx5_0: at most 200 Gb/s", "spine1:1 → leaf1:5 1xHDR 50 Gb/s narrowest", "one route of several")
	expect(t, asJSON(trip.Document()), `"hops":[{"guid":"0x0000000000200000","description":"leaf1","in":1,"out":6}`)
	tree.Unplug(onLeaf(4, 6))
	trip.There.Route, trip.There.Err = tree.Trace(tree.Hosts[0], tree.Hosts[13], tree.Forwarding.Exit)
	expect(t, trip.Print, "spine2:1 4xHDR 200 Gb/s no further: the route to node14 mlx5_0 leaves by spine2:4")
}

func TestChanges(t *testing.T) {
	before, after := fattree.New(4, 2, 4), fattree.New(4, 2, 4)
	before.Unplug(onLeaf(4, 4))
	after.Unplug(onLeaf(3, 6))
	after.Degrade(onLeaf(1, 5), topology.Rate{Width: 1, Speed: "HDR"})
	after.Port(onLeaf(2, 1)).State = topology.Init
	after.Node(fattree.Spine(1)).LID = 99
	for i, host := range []topology.End{after.Hosts[1], after.Hosts[0]} {
		after.Port(host).Peer, after.Port(onLeaf(1, i+1)).Peer = onLeaf(1, i+1), host
	}
	expect(t, Compare(before.Subnet, after.Subnet).Print, "unplugged leaf3:6 - spine2:3",
		"degraded leaf1:5 - spine1:1, from 4xHDR to 1xHDR", "leaf2:1, from 4xHDR to 4xHDR INIT",
		"moved node1 mlx5_0, from leaf1:1 to leaf1:2", "added node16 mlx5_0 - leaf4:4", "1 unplugged, 2 degraded, 2 moved, 1 added")
	expect(t, Compare(after.Subnet, before.Subnet).Print, "1 unplugged, 2 moved, 1 added, 2 improved")
	after.Silent = []topology.End{onLeaf(3, 6), {Node: fattree.Spine(2), Port: 3}}
	expect(t, Compare(before.Subnet, after.Subnet).Print, "unseen leaf3:6", "The new map is partial")
}

func TestRanking(t *testing.T) {
	tree, start := fattree.New(2, 1, 1), time.Now()
	watch := NewWatch(tree.Subnet)
	reading := func(second int, sent, waits, errors uint64) topology.Counters {
		at := start.Add(time.Duration(second) * time.Second)
		return topology.Counters{At: at, SentBytes: &sent, Waits: &waits, Errors: map[string]uint64{"symbol_error": errors}}
	}
	take := func(first, second topology.Counters) func(io.Writer) error {
		ranking := watch.Take(map[topology.End]topology.Counters{onLeaf(1, 2): first, onLeaf(2, 2): second}, 1)
		return func(w io.Writer) error {
			_, err := io.WriteString(w, strings.Join(watch.Lines(ranking), "\n"))
			return err
		}
	}
	expect(t, take(reading(0, 0, 0, 50), reading(0, 0, 0, 0)), "8 ports, of which 6 did not answer", "since the start: none")
	expect(t, take(reading(1, 1e9, 900, 53), reading(1, 125e8, 0, 0)),
		"busiest leaf2:2 → spine1:2 100.0 Gb/s, 50% of its link most congested leaf1:2 → spine1:1 900 waits/s")
	// Somebody has reset the counters.
	expect(t, take(reading(2, 0, 0, 0), reading(2, 0, 0, 0)), "busiest: none", "leaf1:2 → spine1:1 symbol_error +3")
}

func TestExportsKeepDescriptionsAsText(t *testing.T) {
	tree := fattree.New(3, 2, 4)
	tree.Node(fattree.Leaf(1)).Description = "a\"]\\\n\x1b# b=c"
	tree.Node(fattree.Spine(2)).Description = "spine1"
	tree.Node(tree.Hosts[0].Node).Description = "n[1-9] mlx5_0"
	tree.Degrade(onLeaf(2, 5), topology.Rate{Width: 1, Speed: "HDR"})
	v := Survey{Subnet: tree.Subnet, Findings: doctor.ExamineSubnet(tree.Subnet, nil)}
	expect(t, v.Graphviz, `[label="a\"]\\ # b=c", shape=box]`, `[taillabel=5, headlabel=2, label="1xHDR", color=red`)
	expect(t, v.Slurm, "no host's name: 1 adapter.", "SwitchName=a_b_c Nodes=node[2-4]", "SwitchName=leaf3 Nodes=node[9-12]",
		"SwitchName=spine1 Switches=a_b_c,leaf[2-3] SwitchName=spine1_300001 Switches=")
}

func TestSlurmGetsATopWhereNoSwitchIsOne(t *testing.T) {
	expect(t, Survey{Subnet: fattree.New(2, 0, 1).Subnet}.Slurm, "SwitchName=top Switches=leaf[1-2]")
}

func TestHostlist(t *testing.T) {
	got := hostlist(strings.Fields("n100 n099 login n9 n10 n098 n9 r1n1 r1n3 n0"))
	if want := "n[0,9-10,098-100],r1n[1,3],login"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
