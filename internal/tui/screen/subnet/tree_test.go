package subnet_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"

	"github.com/bandscope/bandscope/internal/topology"
	"github.com/bandscope/bandscope/internal/tui/tuitest"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
	"github.com/bandscope/bandscope/test/fattree"
)

func TestTheTreeFoldsInNaturalOrder(t *testing.T) {
	b := walked(t, fattree.New(11, 2, 4), 120, 50)
	b.Keys("left", "left").Shows("▸ + leaf1 4 hosts, 2 uplinks + leaf2", "leaf9 4 hosts, 2 uplinks + leaf10", "▾ Spines 2 + spine1 11 downlinks")
	b.Keys("left", "space").Shows("▸ + Leaves 11 ▾ Spines")
	b.Keys("end", "right", "right", "down").Shows("▸ 2 leaf2:6")
	b.Keys("enter").Shows("▾ leaf2", "▸ 6 spine2:2")
	b.Click("node7").Shows("▸ 3 node7 mlx5_0", "adapter node7 mlx5_0, LID 11")
	b.Click("node7").Shows("Test against this card")
}

func TestNextFaultVisitsEachCableOnce(t *testing.T) {
	b := walked(t, faulty(), 80, 24)
	b.Keys("home", "space", "n").Shows("▸ 6 spine2:1 1xHDR", "fix:")
	b.Keys("n").Shows("▸ 2 node10 mlx5_0 4xEDR")
	b.Keys("n").Shows("▸ 6 spine2:1 1xHDR")
	walked(t, fattree.New(2, 2, 2), 80, 24).Keys("n").Shows("no faults", "Not now: no cable or node has a fault")
}

func TestASilentSwitchMakesTheMapPartial(t *testing.T) {
	tree := fattree.New(2, 1, 2)
	tree.Unplug(leaf(1, 3))
	tree.Unplug(leaf(1, 2))
	tree.Port(leaf(1, 3)).State, tree.Silent = topology.Active, []topology.End{leaf(1, 3)}
	walked(t, tree, 120, 50).Shows("partial", "2 - polling", "3 (no answer)", "On no switch 1 ▾ node2 mlx5_0")
}

func TestFindTakesANameALIDOrAGUID(t *testing.T) {
	tree := fattree.New(12, 2, 4)
	tree.Port(tree.Hosts[20]).LID, tree.Port(tree.Hosts[20]).LMC = 400, 2
	b := walked(t, tree, 80, 24)
	for typed, want := range map[string]string{
		"NODE4": "▸ 4 node4 mlx5_0", "de48 mlx": "▸ 4 node48 mlx5_0", "spine2": "▸ + spine2", "11": "▸ 3 node7 mlx5_0",
		"0x0000000000100011": "▸ 1 node9 mlx5_0", "0000:0000:0020:000b": "leaf12 ─",
		"leaf2:5": "▸ 5 spine1:2", "403": "▸ 1 node21 mlx5_0",
	} {
		b.Keys("/"+typed, "enter").Shows(want)
	}
	b.Keys("/nothing").Shows("Nothing matches")
}

func TestEnterTestsAgainstAHostInThePeersWay(t *testing.T) {
	for peer, want := range map[string]string{
		"": "node6", "node2": "node6", "[::1]:7001": "node6:7001", "ssh://ops@node2:2222/": "ssh://ops@node6:2222",
		"slurm://node2": "slurm://node6", "perftest://node2": "perftest://node6",
	} {
		b := open(t, faulty(), 80, 24)
		if err := b.Move(workspace.Move{Peer: peer, Show: workspace.Subnet}); err != nil {
			t.Fatal(err)
		}
		b.connect()
		if b.Await("r").Keys("/node6", "enter", "enter").Shows(want + "█"); b.Rig.Hosts.Peer != peer {
			t.Errorf("moved to %s unconfirmed", b.Rig.Hosts.Peer)
		}
		b.Keys("enter")
		if b.Rig.Hosts.Peer != want || b.Showing != workspace.Test || len(b.Runs) > 0 {
			t.Errorf("from %q: at %q on %s, with the card %q", peer, b.Rig.Hosts.Peer, b.Showing, b.Settings.Spec.PeerDevice)
		}
		b.Keys("5").Shows("▸ 2 node6 mlx5_0")
	}
}

func TestOnlyAPlainNameIsOffered(t *testing.T) {
	for _, description := range []string{
		"-oOption mlx5_0", "a;b mlx5_0", "$(a) mlx5_0", "a@b mlx5_0", "ssh://a", "a:1", "", "MT4129 ConnectX7   Mellanox Technologies",
	} {
		tree := fattree.New(1, 1, 2)
		tree.Node(tree.Hosts[1].Node).Description = description
		walked(t, tree, 80, 24).Keys("down", "enter").Shows("Not now: this card's description has no plain host name")
	}
}

func TestTheCardIsFoundByItsLIDAndNotByItsDescription(t *testing.T) {
	tree := fattree.New(1, 1, 2)
	peer := tuitest.RoCEHost("node2", 2, 2, "")
	peer.Devices[1].Ports[0].LID = tree.LID(tree.Hosts[1])
	b := walked(t, tree, 80, 24)
	b.Keys("down", "enter", "enter").Meet(tuitest.RoCEHost("node1", 1, 1, ""), peer)
	if got := b.Settings.Spec.PeerDevice; got != "mlx5_1" {
		t.Errorf("the card that describes itself as mlx5_0 is mlx5_1, and the test is aimed at %q", got)
	}
}

func TestOtherHostsMayBeOnAnotherSubnet(t *testing.T) {
	b := walked(t, faulty(), 80, 24)
	b.Keys("H", "node3", "enter", "5").Shows("16 hosts")
	lacks(t, b.Await("H", "node3 node4", "enter", "5"), "16 hosts")
	if b.Workspace.Subnet != nil || b.closed != 1 {
		t.Errorf("the subnet was kept, or its port closed %d times", b.closed)
	}
}

func TestAnyKeysOnAnySubnetStayInTheFrame(t *testing.T) {
	odd := faulty()
	odd.Nodes[0].Description, odd.Nodes[3].Description = "\x1b[2J世界\n"+strings.Repeat("long", 40), "\a"
	odd.Notes, odd.Port(leaf(1, 2)).Speed = []string{"a\rnote"}, "\x1b[H"
	odd.Unplug(leaf(2, 1))
	none := &fattree.Tree{Subnet: &topology.Subnet{}}
	keys := strings.Fields("up down down down left right right pgup pgdown home end space tab enter esc 5 n / 1 r s v")
	random := rand.New(rand.NewPCG(1, 0))
	for _, tree := range []*fattree.Tree{odd, none} {
		b := walked(t, tree, 80, 24)
		for range 250 {
			switch random.IntN(8) {
			case 0:
				b.Update(tea.WindowSizeMsg{Width: 80 + random.IntN(121), Height: 24 + random.IntN(27)})
			case 1:
				b.Update(tea.MouseMsg{X: random.IntN(b.Width), Y: 1 + random.IntN(b.Height-2), Button: tea.MouseButton(1 + random.IntN(5))})
			case 2:
				b.second()
			default:
				b.Keys(keys[random.IntN(len(keys))])
			}
			lines := strings.Split(b.Text(), "\n")
			for _, line := range lines {
				if len(lines) != b.Height || ui.Width(line) > b.Width || strings.ContainsFunc(line, unicode.IsControl) {
					t.Fatalf("%q at %dx%d:\n%s", line, b.Width, b.Height, b.Text())
				}
			}
			if b.Showing != workspace.Subnet {
				b.connect()
				b.Keys("5")
			}
		}
	}
}

// BenchmarkKey is a key and the frame after it, on 10,000 hosts with every switch unfolded.
func BenchmarkKey(b *testing.B) {
	defer lipgloss.SetColorProfile(lipgloss.ColorProfile())
	lipgloss.SetColorProfile(termenv.ANSI)
	const leaves, spines = 250, 40
	tree := fattree.New(leaves, spines, 40)
	for number := range leaves {
		tree.Degrade(leaf(number+1, 41+number%spines), topology.Rate{Width: 1, Speed: "HDR"})
	}
	r := walked(b, tree, 200, 50)
	r.Keys("end")
	for range leaves + spines {
		r.Keys("space", "up")
	}
	r.second()
	for _, keys := range [][]string{{"down"}, {"n"}, {"space"}, {"/", "9", "9", "enter"}, {"/", "z", "z", "z", "z", "esc"}} {
		b.Run(strings.ReplaceAll(strings.Join(keys, ""), "/", "find-"), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				r.Keys(keys[i%len(keys)]).View()
			}
		})
	}
}
