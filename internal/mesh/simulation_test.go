package mesh

import (
	"context"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/run"
	"github.com/bandscope/bandscope/internal/lists"
)

var everyPair = flag.Bool("every-pair", false, "simulate all pairs as often in large meshes as in small ones")

// A fabric is simulated. Each run has 3% of noise and one in 50 stalls, which costs it 10% to 90%.
// One host's links are 10% faster: those that it sends on, or all.
type fabric struct {
	seed        uint64
	hosts, fast int
	pattern     Pattern
	cards       []string
	// slow says which links something holds to 85% of a sound one.
	slow func(l Link, card string) bool
}

// newFabric has 4 to 64 hosts, and as many of 4 to 8 as of 32 to 64, since the small meshes are the hard ones.
func newFabric(seed uint64) (*fabric, *rand.Rand) {
	random := rand.New(rand.NewPCG(seed, 0))
	f := &fabric{seed: seed, hosts: int(4 * math.Pow(65.0/4, random.Float64())), cards: []string{""}, slow: func(Link, string) bool { return false }}
	f.fast, f.pattern = random.IntN(f.hosts), []Pattern{AllPairs, AllPairs, Quick, Ring}[random.IntN(4)]
	// All pairs of many hosts take most of the test's time.
	if f.pattern == AllPairs && f.hosts > 16 && seed%5 > 0 && !*everyPair {
		f.pattern = Quick
	}
	return f, random
}

// figure depends only on the link and how often it has run, so that the order of goroutines does not matter.
func (f *fabric) figure(l Link, card string, before int) float64 {
	random := rand.New(rand.NewPCG(f.seed, uint64(((before*2+slices.Index(f.cards, card))*64+l.From)*64+l.To+1)*0x9e3779b97f4a7c15))
	figure := 100.0
	switch {
	case f.slow(l, card):
		figure = 85
	case l.From == f.fast, l.To == f.fast && f.seed%2 == 0:
		figure = 110
	}
	if random.IntN(50) == 0 {
		figure *= 0.1 + 0.8*random.Float64()
	}
	return figure * (1 + 0.03*random.NormFloat64())
}

func (f *fabric) run() *Map {
	r := numbered(f.pattern, f.hosts)
	r.found.Rails = nil
	runs := map[string][]int{}
	for _, card := range f.cards {
		r.found.Rails, runs[card] = append(r.found.Rails, newRail(card, 1, f.hosts)), make([]int, f.hosts*f.hosts)
	}
	var mutex sync.Mutex
	r.test = func(_ context.Context, s model.Spec, pair run.Pair) (result model.Result) {
		l := r.linkOf(pair)
		mutex.Lock()
		defer mutex.Unlock()
		before := &runs[s.Device][l.From*f.hosts+l.To]
		result.BitsPerSecond = f.figure(l, s.Device, *before)
		*before++
		return result
	}
	r.runAll(context.Background())
	return &r.found
}

func TestSoundMeshesAreRarelyBlamed(t *testing.T) {
	t.Parallel()
	const meshes = 1000
	blames, failures := 0, 0
	for seed := range uint64(meshes) {
		f, _ := newFabric(*firstSeed + seed)
		m := f.run()
		if judged := m.Judge(); judged.Verdict != model.VerdictPassed {
			t.Logf("seed %d, %s of %d: %s %v", f.seed, f.pattern, f.hosts, judged.Brief, blamed(m))
			blames, failures = blames+min(1, len(m.Blames)), failures+1
		}
	}
	t.Logf("of %d sound meshes, %d blame something and %d do not pass", meshes, blames, failures)
	if failures > meshes/100 {
		t.Error("want at most 1%")
	}
}

// slowThings each make one thing slow, and return the blame that names it.
var slowThings = map[string]func(f *fabric, random *rand.Rand) string{
	"host": func(f *fabric, random *rand.Rand) string {
		host := random.IntN(f.hosts)
		f.slow = func(l Link, _ string) bool { return l.touches(host) }
		return fmt.Sprintf("host[%d]", host)
	},
	"card": func(f *fabric, random *rand.Rand) string {
		host := random.IntN(f.hosts)
		f.cards, f.slow = []string{"x", "y"}, func(l Link, card string) bool { return l.touches(host) && card == "y" }
		return fmt.Sprintf("card[%d]y/1", host)
	},
	"link": func(f *fabric, random *rand.Rand) string {
		links := lists.FlatMap(lists.UpTo(f.pattern.Steps(f.hosts)), func(step int) []Link { return f.pattern.step(f.hosts, step) })
		link := links[random.IntN(len(links))]
		if random.IntN(2) == 0 {
			f.slow = func(l Link, _ string) bool { return l == link }
			return fmt.Sprintf("direction[%d %d]", link.From, link.To)
		}
		f.slow = func(l Link, _ string) bool { return l == link || l == link.reversed() }
		return fmt.Sprintf("pair[%d %d]", min(link.From, link.To), max(link.From, link.To))
	},
}

func wantNamed(t *testing.T, meshes int, build func(f *fabric, random *rand.Rand) string) {
	t.Helper()
	named := 0
	for seed := range uint64(meshes) {
		f, random := newFabric(*firstSeed + seed)
		want := build(f, random)
		if m := f.run(); slices.Contains(strings.Split(want, " or "), strings.Join(blamed(m), " ")) {
			named++
		} else {
			t.Logf("seed %d, %s of %d, fast %d: blames %v, want %s", f.seed, f.pattern, f.hosts, f.fast, blamed(m), want)
		}
	}
	t.Logf("exactly that is named in %d of %d", named, meshes)
	if 100*named < 95*meshes {
		t.Error("want at least 95%")
	}
}

func TestWhatIs15PercentSlowIsNamed(t *testing.T) {
	t.Parallel()
	for name, build := range slowThings {
		t.Run(name, func(t *testing.T) { wantNamed(t, 200, build) })
	}
}

func TestASlowMajorityIsNamedThroughTheNoise(t *testing.T) {
	t.Parallel()
	for _, hosts := range []int{3, 4, 5} {
		t.Run(fmt.Sprint("one host of ", hosts), func(t *testing.T) {
			wantNamed(t, 200, func(f *fabric, random *rand.Rand) string {
				f.hosts, f.fast, f.pattern = hosts, -1, AllPairs
				return slowThings["host"](f, random)
			})
		})
	}
	t.Run("a trunk between halves", func(t *testing.T) {
		wantNamed(t, 100, func(f *fabric, _ *rand.Rand) string {
			f.hosts, f.fast, f.pattern = 8, -1, AllPairs
			f.slow = func(l Link, _ string) bool { return l.From < 4 != (l.To < 4) }
			return "group[0 1 2 3] or group[4 5 6 7]"
		})
	})
}

// Soft-RoCE in emulated hosts is this unsteady, with no poller starved.
func TestWildNoiseAmongFewHostsIsRarelyBlamed(t *testing.T) {
	t.Parallel()
	const meshes = 300
	for hosts := 2; hosts <= 4; hosts++ {
		blames := 0
		for seed := range uint64(meshes) {
			m, _ := play(AllPairs, hosts, func(l Link, before int) float64 {
				random := rand.New(rand.NewPCG(*firstSeed+seed, uint64(before*16+l.From*4+l.To+1)*0x9e3779b97f4a7c15))
				return 100 * math.Exp(0.3*random.NormFloat64())
			})
			blames += min(1, len(m.Blames))
		}
		t.Logf("%d of %d meshes of %d hosts blame something", blames, meshes, hosts)
		if blames > meshes/100 {
			t.Error("want at most 1%")
		}
	}
}

func TestOneHostMayBeALittleAheadAndNoMore(t *testing.T) {
	for _, c := range []struct {
		// sends has the figure of each host's links out.
		sends  []float64
		blames int
	}{
		{[]float64{110, 100}, 0}, {[]float64{100, 85}, 1}, {[]float64{130, 100, 100, 100}, 0},
		{[]float64{100, 50, 50}, 2}, {[]float64{100, 20, 20, 20}, 3},
	} {
		m, _ := play(AllPairs, len(c.sends), func(l Link, _ int) float64 { return c.sends[l.From] })
		if len(m.Blames) != c.blames || (m.Judge().Verdict == model.VerdictPassed) != (c.blames == 0) {
			t.Errorf("%v: %s, %v", c.sends, m.Judge().Brief, blamed(m))
		}
	}
}
