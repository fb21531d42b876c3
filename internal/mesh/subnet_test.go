package mesh

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/topology"
	"github.com/bandscope/bandscope/test/fattree"
)

func wantSaid(t *testing.T, m *Map, wanted ...string) {
	t.Helper()
	said := strings.Join(m.Summary(), "\n")
	for _, want := range wanted {
		if !strings.Contains(said, want) {
			t.Errorf("want %q in\n%s", want, said)
		}
	}
	if stored := throughHistory(t, m); !slices.Equal(stored.Summary(), m.Summary()) || stored.Judge() != m.Judge() {
		t.Errorf("once stored it says %q, and before\n%s", stored.Summary(), said)
	}
}

func TestWhatIsAtFaultInASubnet(t *testing.T) {
	const first = "the cable leaf1:5 – spine1:1"
	for name, c := range map[string]struct {
		spoil      func(c *cluster)
		want, said string
	}{
		"a cable": {func(c *cluster) { c.narrow(leafPort(1, 5), 0.25) }, first, "holds the links that cross it to 25%"},
		"its stated rate": {func(c *cluster) {
			c.narrow(leafPort(1, 5), 0.25).Degrade(leafPort(1, 5), topology.Rate{Width: 1, Speed: "HDR"})
		}, first, "leaf1:5 – spine1:1 states 1xHDR, and most cables 4xHDR"},
		"a stated rate alone": {
			func(c *cluster) { c.Degrade(leafPort(1, 5), topology.Rate{Width: 1, Speed: "HDR"}) }, "", "Nothing is at fault",
		},
		"one way": {func(c *cluster) { c.holds[leafPort(1, 5)] = 0.5 }, first, "all of them leave by leaf1:5"},
		"one way, read": {
			func(c *cluster) { c.test, c.holds[leafPort(1, 5)] = "read_bw", 0.5 }, first, "all of them leave by leaf1:5",
		},
		"a dead cable": {func(c *cluster) { c.narrow(leafPort(1, 5), 0) }, first, "fails the links that cross it"},
		"two cables": {
			func(c *cluster) { c.narrow(leafPort(1, 5), 0.5).narrow(leafPort(3, 6), 0.25) },
			first + "\nthe cable leaf3:6 – spine2:3", "to 50%",
		},
		"a spine": {func(c *cluster) {
			for leaf := 1; leaf <= 4; leaf++ {
				c.narrow(leafPort(leaf, 6), 0.5)
			}
		}, "the switch spine2", "the switch spine2 holds"},
		"a host": {func(c *cluster) { c.narrow(c.Hosts[4], 0.5) }, "host[4]", "4 sends and receives at 50%"},
		"a host and a cable": {
			func(c *cluster) { c.narrow(c.Hosts[4], 0.5).narrow(leafPort(1, 5), 0.25) }, "host[4]\n" + first, "at 50%",
		},
		"a host that only receives badly": {func(c *cluster) { c.holds[leafPort(2, 1)] = 0.5 }, "direction[4]", "4 receives"},
		"two leaves": {
			func(c *cluster) { c.narrow(leafPort(1, 5), 0.5).named = lists.UpTo(8) },
			first + ", the cable leaf2:5 – spine1:2 or the switch spine1", "no test between these hosts has told them apart",
		},
		"adaptive routing": {
			func(c *cluster) { c.narrow(leafPort(2, 5), 0.7).narrow(leafPort(2, 6), 0.7).Adaptive = true },
			"the group of 2 cables up from leaf2", "routing is adaptive, so any cable of the group may be the one",
		},
	} {
		for _, pattern := range []Pattern{AllPairs, Cables} {
			t.Run(name+" in "+string(pattern), func(t *testing.T) {
				tree := newCluster(4, 2, 4)
				c.spoil(tree)
				m := tree.run(t, pattern)
				if got := named(m); got != c.want {
					t.Errorf("got %q, want %q", got, c.want)
				}
				wantSaid(t, m, c.said)
			})
		}
	}
}

func TestALoneHostOnItsLeafIsBlamedBesideItsCable(t *testing.T) {
	c := newCluster(4, 1, 2).narrow(leafPort(1, 3), 0.5)
	c.named = []int{0, 2, 3, 4, 5, 6, 7}
	m := c.run(t, AllPairs)
	if named(m) != "host[0]" {
		t.Errorf("got %q", named(m))
	}
	wantSaid(t, m, "may also lie in the cable leaf1:3 – spine1:1 or the switch leaf1")
}

func TestACablesBlameInJSON(t *testing.T) {
	m := newCluster(4, 2, 4).narrow(leafPort(1, 5), 0.25).run(t, AllPairs)
	got, err := json.Marshal(m.Blames)
	const want = `"parts":[{"kind":"cable","name":"the cable leaf1:5 – spine1:1","cables":[{` +
		`"a":{"guid":"0x0000000000200000","port":5,"description":"leaf1"},` +
		`"b":{"guid":"0x0000000000300000","port":1,"description":"spine1"},"width":4,"speed":"HDR"}]}],` +
		`"links":48,"share":0.25`
	if err != nil || !strings.Contains(string(got), want) || m.Judge().Brief != "1 fault" {
		t.Errorf("%s: %s, %v", m.Judge().Brief, got, err)
	}
}

func TestCablesAreCoveredByFewTestsThatShareNone(t *testing.T) {
	for _, test := range []string{"write_bw", "read_bw"} {
		c := newCluster(8, 4, 4)
		c.test = test
		m := c.run(t, Cables)
		crossed := map[topology.End]bool{}
		for l := range c.runs {
			if test == "read_bw" {
				l = l.reversed()
			}
			for _, exit := range c.exits(l.From, l.To) {
				crossed[exit] = true
			}
		}
		for _, cable := range m.Rails[0].routes.switchCables() {
			if !crossed[cable.A] || !crossed[cable.B] {
				t.Errorf("%s misses %s", test, c.Name(cable.A))
			}
		}
		if c.shared || total(c.runs) != 32 {
			t.Errorf("%s: %d runs; a cable was shared: %t", test, total(c.runs), c.shared)
		}
		wantSaid(t, m, "crossed each way: 32 of 32, by 32 tests", "Nothing is at fault")
	}
}

func TestCablesOutOfReachAreListed(t *testing.T) {
	c := newCluster(3, 2, 2)
	c.named = []int{0, 1, 2}
	wantSaid(t, c.run(t, Cables), "crossed each way: 2 of 6", "only one way: leaf1:4 – spine2:1, leaf2:4 – spine2:2.",
		"no pair of these hosts crosses: leaf3:3 – spine1:3, leaf3:4 – spine2:3.")
}

func TestASubnetThatIsNotReadWholeDoesNotPass(t *testing.T) {
	refuse := func(r *Run, _ [][]hostPort) {
		r.openSubnet = func(context.Context, string, Card) (topology.Fabric, error) { return nil, errors.New("no access") }
	}
	for said, spoil := range map[string]func(c *cluster){
		"could not be read, so no cable was judged: no access": func(c *cluster) { c.edit = refuse },
		"no host has an active InfiniBand port": func(c *cluster) {
			c.edit = func(_ *Run, ports [][]hostPort) { clear(ports) }
		},
		"no port of the subnet has: 1, 2.": func(c *cluster) {
			c.edit = func(_ *Run, ports [][]hostPort) { ports[1][0].guid++; ports[2][0].lid++ }
		},
		"the forwarding table of spine2 has not been read": func(c *cluster) { delete(c.Forwarding, fattree.Spine(2)) },
	} {
		for _, pattern := range []Pattern{Quick, Cables} {
			c := newCluster(3, 2, 2)
			spoil(c)
			m := c.run(t, pattern)
			if judged := m.Judge(); judged.Verdict != model.VerdictFailed || judged.Faulty {
				t.Errorf("%s: %+v", said, judged)
			}
			wantSaid(t, m, said)
		}
	}
}

func TestTheFirstHostThatCanReadsTheSubnet(t *testing.T) {
	c, elsewhere := newCluster(3, 2, 2), fattree.New(1, 0, 1)
	c.edit = func(r *Run, _ [][]hostPort) {
		r.openSubnet = func(_ context.Context, host string, _ Card) (topology.Fabric, error) {
			switch host {
			case "":
				return elsewhere, nil
			case "0", "1":
				return nil, errors.New("no access")
			}
			return c.Tree, nil
		}
	}
	wantSaid(t, c.run(t, Quick), "as read through 2.", "Nothing is at fault")
}

func TestTheMapIsInOrderOfLeafAndThePatternIsNot(t *testing.T) {
	c := newCluster(2, 2, 2)
	c.named = []int{2, 0, 3, 1}
	m := throughHistory(t, c.run(t, Quick))
	want := strings.Join([]string{
		"leaf2 ──────────────┬───┬───",
		"             2    1     ·   ",
		"             3    2       · ",
		"leaf1 ──────────────┬───┬───",
		"             0    3 ·       ",
		"             1    4   ·     ",
	}, "\n")
	if got := m.Text(30); !strings.Contains(got, want) {
		t.Errorf("got\n%s", got)
	}
	entries := slices.Collect(m.Entries(m.Rails[0]))
	if !slices.Equal(m.GivenHosts(), []string{"2", "0", "3", "1"}) || len(entries) != 4 {
		t.Errorf("given as %q, with %v", m.GivenHosts(), entries)
	}
}

func TestASubnetNeedsOneRouteForEachTest(t *testing.T) {
	for _, s := range []model.Spec{
		{Test: "send_bw", Transport: "tcp"}, {Test: "write_bw", Transport: "rc", Cards: "all"},
	} {
		err := Config{Spec: s, Hosts: []string{"127.0.0.1:1", "127.0.0.1:2"}, Pattern: Cables}.Validate()
		if err == nil || !strings.Contains(err.Error(), "one card at a time") {
			t.Errorf("%s: %v", s.Transport, err)
		}
	}
}
