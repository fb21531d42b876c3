package mesh

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/run"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/topology"
	"github.com/bandscope/bandscope/test/fattree"
)

var firstSeed = flag.Uint64("seed", 0, "the seed of the first simulated mesh")

// A cluster is a simulated fat tree. Tests that send into one cable at the same time share it.
type cluster struct {
	*fattree.Tree
	// named are the tree's hosts that take part, in the order in which the mesh is given them.
	named []int
	test  string
	// holds has the share of its rate that each port can send, where that is not all. At zero a test fails.
	holds map[topology.End]float64
	// With a seed, each run has 3% of noise, and one in 50 stalls, which costs it 10% to 90%.
	seed uint64
	// edit may change the mesh before it starts.
	edit func(*Run, [][]hostPort)

	mutex sync.Mutex
	load  map[topology.End]int
	runs  map[Link]int
	// shared means that two tests were on one cable at once, in either direction.
	shared bool
}

func newCluster(leaves, spines, hostsPerLeaf int) *cluster {
	tree := fattree.New(leaves, spines, hostsPerLeaf)
	return &cluster{Tree: tree, named: lists.UpTo(len(tree.Hosts)), test: "write_bw", holds: map[topology.End]float64{}}
}

func leafPort(leaf, port int) topology.End { return topology.End{Node: fattree.Leaf(leaf), Port: port} }

// narrow slows a cable each way, and leaves the rate that it states as it is.
func (c *cluster) narrow(end topology.End, share float64) *cluster {
	c.holds[end], c.holds[c.Port(end).Peer] = share, share
	return c
}

func (c *cluster) exits(from, to int) []topology.End {
	route, _ := c.Trace(c.Hosts[from], c.Hosts[to], c.Forwarding.Exit)
	return route.Exits()
}

func (c *cluster) locked(do func()) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	do()
}

func (c *cluster) measure(_ context.Context, _ model.Spec, pair run.Pair) (result model.Result) {
	from, _ := strconv.Atoi(pair.From)
	to, _ := strconv.Atoi(pair.Peer)
	data, answers := c.exits(from, to), c.exits(to, from)
	if c.test == "read_bw" {
		data, answers = answers, data
	}
	book := func(change int) {
		for _, exit := range data {
			c.load[exit] += change
		}
	}
	c.locked(func() { book(1) })
	time.Sleep(time.Second / 2)
	c.locked(func() { result.BitsPerSecond = 200e9 * c.shareOf(data) * c.noise(Link{from, to}) })
	time.Sleep(time.Second / 2)
	c.locked(func() { book(-1) })
	if slices.ContainsFunc(append(answers, data...), func(exit topology.End) bool { return c.holdOf(exit) == 0 }) {
		return model.Result{Error: "retries ran out"}
	}
	return result
}

func (c *cluster) holdOf(exit topology.End) float64 {
	if share, held := c.holds[exit]; held {
		return share
	}
	return 1
}

func (c *cluster) shareOf(exits []topology.End) float64 {
	share := 1.0
	for _, exit := range exits {
		share = min(share, c.holdOf(exit)/float64(c.load[exit]))
		c.shared = c.shared || c.load[exit]+c.load[c.Port(exit).Peer] > 1
	}
	return share
}

// noise depends only on the link and how often it has run, so that the order of goroutines does not matter.
func (c *cluster) noise(l Link) float64 {
	if c.runs[l]++; c.seed == 0 {
		return 1
	}
	random := rand.New(rand.NewPCG(c.seed, uint64((c.runs[l]*256+l.From)*256+l.To)*0x9e3779b97f4a7c15))
	factor := 1 + 0.03*random.NormFloat64()
	if random.IntN(50) == 0 {
		factor *= 0.1 + 0.8*random.Float64()
	}
	return factor
}

// run names each host by its number in the tree. This machine has no card.
func (c *cluster) run(t *testing.T, pattern Pattern) *Map {
	t.Helper()
	r := numbered(pattern, len(c.named))
	r.Subnet, r.Spec, r.test = true, model.Spec{Test: c.test, Transport: "rc"}, c.measure
	c.load, c.runs = map[topology.End]int{}, map[Link]int{}
	var ports [][]hostPort
	for i, host := range c.named {
		port := c.Port(c.Hosts[host])
		r.Hosts[i], ports = strconv.Itoa(host), append(ports, []hostPort{{Card{"mlx5_0", 1}, port.LID, port.GUID}})
	}
	r.openSubnet = func(_ context.Context, host string, _ Card) (topology.Fabric, error) {
		if host == "" {
			return nil, errors.New("there is no InfiniBand port")
		}
		return c.Tree, nil
	}
	if c.edit != nil {
		c.edit(r, ports)
	}
	synctest.Test(t, func(t *testing.T) {
		r.layOut(t.Context(), []Card{{}}, ports)
		r.runAll(t.Context())
	})
	return &r.found
}

// named has a line for each blame, with its parts or else its hosts.
func named(m *Map) string {
	var lines []string
	for _, blame := range m.Blames {
		if blame.Parts == nil {
			lines = append(lines, fmt.Sprint(blame.Kind, blame.Hosts))
		} else {
			lines = append(lines, anyOf(blame.Parts))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// randomCluster has 3 to 8 leaves of 2 to 8 hosts, and from one spine to one for each host of a leaf. Its hosts are
// named in any order. In every other tree each leaf deals the destinations out to the spines in an order of its own.
func randomCluster(seed uint64) (*cluster, *rand.Rand) {
	random := rand.New(rand.NewPCG(seed, 1))
	leaves, hostsPerLeaf := 3+random.IntN(6), 2+random.IntN(7)
	spines := 1 + random.IntN(hostsPerLeaf)
	c := newCluster(leaves, spines, hostsPerLeaf)
	c.seed, c.named, c.test = seed+1, random.Perm(len(c.Hosts)), []string{"write_bw", "read_bw"}[random.IntN(2)]
	for leaf := 1; leaf <= leaves && seed%2 == 1; leaf++ {
		for turn, host := range random.Perm(len(c.Hosts)) {
			if host/hostsPerLeaf+1 != leaf {
				c.Forwarding[fattree.Leaf(leaf)][c.LID(c.Hosts[host])] = uint8(hostsPerLeaf + turn%spines + 1)
			}
		}
	}
	return c, random
}

// degradeOne takes a cable between switches to a quarter, a half or 80% of its rate, and gives its name.
func (c *cluster) degradeOne(random *rand.Rand) string {
	cables := slices.DeleteFunc(c.Links(), func(l topology.Link) bool { return c.Node(l.A.Node).Kind != topology.Switch })
	cable := cables[random.IntN(len(cables))]
	c.narrow(cable.A, []float64{0.25, 0.5, 0.8}[random.IntN(3)])
	return "the cable " + c.Name(cable.A) + " – " + c.Name(cable.B)
}

func TestTheDegradedCableOfAFatTreeIsNamed(t *testing.T) {
	t.Parallel()
	for _, pattern := range []Pattern{AllPairs, Cables} {
		alone, wrong, trees := 0, 0, simulatedTrees(pattern)
		for seed := range uint64(trees) {
			c, random := randomCluster(*firstSeed + seed)
			want, m := c.degradeOne(random), c.run(t, pattern)
			if named(m) == want {
				alone++
				continue
			}
			t.Logf("seed %d, %s of %d: want %s, got %q", *firstSeed+seed, pattern, len(c.Hosts), want, named(m))
			if slices.ContainsFunc(m.Blames, func(b Blame) bool { return b.Parts != nil && anyOf(b.Parts) != want }) {
				wrong++
			}
		}
		t.Logf("%s: of %d trees, the cable alone is named in %d, and a sound part in %d", pattern, trees, alone, wrong)
		if 100*alone < 95*trees || 100*wrong > trees {
			t.Error("want at least 95%, and at most 1%")
		}
	}
}

func TestSoundFatTreesAreNotBlamed(t *testing.T) {
	t.Parallel()
	for _, pattern := range []Pattern{AllPairs, Cables} {
		passed, trees := 0, simulatedTrees(pattern)
		for seed := range uint64(trees) {
			c, _ := randomCluster(*firstSeed + seed)
			m := c.run(t, pattern)
			if passed += int(bit(m.Judge().Verdict == model.VerdictPassed)); len(m.Blames) > 0 {
				t.Errorf("seed %d, %s: %s", *firstSeed+seed, pattern, named(m))
			}
		}
		if t.Logf("%s: %d of %d sound trees pass", pattern, passed, trees); 100*passed < 99*trees {
			t.Error("want at least 99%")
		}
	}
}

func TestASlowHostOfAFatTreeStaysASlowHost(t *testing.T) {
	t.Parallel()
	for _, pattern := range []Pattern{AllPairs, Cables} {
		alone, trees := 0, simulatedTrees(pattern)
		for seed := range uint64(trees) {
			c, random := randomCluster(*firstSeed + seed)
			host := random.IntN(len(c.Hosts))
			if got := named(c.narrow(c.Hosts[host], 0.8).run(t, pattern)); got == fmt.Sprintf("host[%d]", host) {
				alone++
			} else {
				t.Logf("seed %d, %s: want host %d, got %q", *firstSeed+seed, pattern, host, got)
			}
		}
		if t.Logf("%s: the host alone is named in %d of %d trees", pattern, alone, trees); 100*alone < 95*trees {
			t.Error("want at least 95%")
		}
	}
}

func TestACableThatSlowsEveryLinkIsNamed(t *testing.T) {
	oneLane := topology.Rate{Width: 1, Speed: "HDR"}
	for _, pattern := range []Pattern{AllPairs, Cables} {
		c := newCluster(2, 1, 2).narrow(leafPort(1, 3), 0.25)
		c.Degrade(leafPort(1, 3), oneLane)
		c.named = []int{0, 2}
		if got := named(c.run(t, pattern)); got != "the cable leaf1:3 – spine1:1" {
			t.Errorf("%s between two hosts names %q", pattern, got)
		}
	}
	if m := newCluster(2, 1, 2).narrow(leafPort(1, 3), 0.25).run(t, Cables); !m.Judge().Faulty {
		t.Errorf("a cable that states its full rate passes: %q", m.Summary())
	}
}
