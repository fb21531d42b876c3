//go:build full

package soak_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bandscope/bandscope/test/internal/terminal"
)

// keys leave out those that quit.
var keys = slices.Concat(
	strings.Split("112233456GMHSTkjhl/wprsbcxvtPyWYf +-zuoe=and?:[]{}CXFLiUERVgmA\x12", ""),
	slices.Repeat([]string{"\r", "\x1b", "\t", "\x7f", "\x1b[A", "\x1b[B", "\x1b[B", "\x1b[C", "\x1b[D"}, 3),
	[]string{"\x1b[5~", "\x1b[6~", "\x1b[H", "\x1b[F", "\x15", "\x00", "\xff", "界", "\x1b[200~a\nb\x1b[201~"},
)

// phrases let the fields take values that lead somewhere. None has a q, which outside a field would quit.
var phrases = []string{
	"S\x15suite.toml\r", "H\x15127.0.0.1:18601\r", "1A\r", "2e\x151,2,4\r", "2e\x152..8K\r", "2\r",
	"1w", "G", "Gr", "2/size\re\x151K,2K\r\r",
	"4e\x15127.0.0.1:1860[1-3]\r", "4r", "5e\x15subnet.txt\r", "6e\x15127.0.0.1:1860[1-2]\r", "6r",
}

// firstPhrases are typed in turn into a new console, since a busy one refuses them.
var firstPhrases = []string{"S\x15suite.toml\r", "2/size\re\x151K,2K\r\r", "", ""}

// screens are known by a text that only they show.
var screens = map[string]string{
	"Fabric": "[1 Fabric]", "Test": "[2 Test]", "History": "[3 History]", "Mesh": "[4 Mesh]", "Subnet": "[5 Subnet]",
	"Accept": "[6 Accept]", "Watch": "Traffic of every port", "Sweep": "Sweep of ", "Suite": "Suite suite.toml",
	"Topology": "Topology of", "Subnet with a map": " switches  ", "Accept with results": "Cards · ",
}

// A census counts the strikes after which each screen was drawn.
type census map[string]int

// take forgets what it has counted, unless that holds a crash.
func (c census) take(console *terminal.Raw) {
	text := console.Tail()
	for name, sign := range screens {
		if strings.Contains(text, sign) {
			c[name]++
		}
	}
	if _, ended := console.Ended(0); !ended && !strings.Contains(text, "goroutine ") {
		console.Forget()
	}
}

// openings are the consoles' command lines, in turn.
var openings = []string{"127.0.0.1:18601 --cards all --memory cuda", "", "--cards null0,null2 --memory rocm"}

func randomSize(random *rand.Rand) (width, height int) {
	if random.IntN(3) == 0 {
		return 1 + random.IntN(80), 1 + random.IntN(24)
	}
	return 80 + random.IntN(1+random.IntN(170)), 24 + random.IntN(1+random.IntN(50))
}

func strike(console *terminal.Raw, random *rand.Rand) {
	switch random.IntN(25) {
	case 0:
		console.Resize(randomSize(random))
	case 1:
		console.Type(fmt.Sprintf("\x1b[<%d;%d;%dM", []int{0, 64, 65}[random.IntN(3)], random.IntN(200), random.IntN(60)))
	case 2:
		// This closes a field that is open. The pause keeps it from being read as alt.
		console.Type("\x1b")
		time.Sleep(50 * time.Millisecond)
		console.Type(phrases[random.IntN(len(phrases))])
	default:
		console.Type(keys[random.IntN(len(keys))])
	}
}

func TestRandomKeysAndSizes(t *testing.T) {
	// The pollers of four cards outnumber the cores of most machines.
	s := newStage(t, 4, "NULLVERBS_DOZE=1")
	s.bring("../../internal/topology/testdata/ibnetdiscover.txt", "home/subnet.txt")
	s.bring("../../internal/suite/builtin/quick.toml", "home/suite.toml")
	agents := []*terminal.Raw{s.serve("node2", "127.0.0.1:18601"), s.serve("node3", "127.0.0.1:18602")}
	// Past its time, it goes on only to reach a screen that chance has left out.
	const strikes, mostConsoles = 1000, 30
	consoles, seen := uint64(0), census{}
	for began := time.Now(); time.Since(began) < *typing || len(seen) < len(screens) && consoles < mostConsoles; consoles++ {
		random := rand.New(rand.NewPCG(*seed+consoles, 0))
		opening := openings[(*seed+consoles)%uint64(len(openings))]
		console := terminal.StartRaw(t, 1, 1, s.bandscope("node1", opening))
		console.Resize(80, 24)
		console.WaitFor("Fabric")
		console.Type(firstPhrases[(*seed+consoles)%uint64(len(firstPhrases))])
		for range strikes {
			strike(console, random)
			time.Sleep(time.Duration(random.ExpFloat64() * float64(10*time.Millisecond)))
			seen.take(console)
		}
		if status, ended := console.Ended(time.Millisecond); ended {
			t.Fatalf("-seed %d: the console ended unasked, with status %d:\n%s", *seed+consoles, status, console.Tail())
		}
		_ = console.Process.Signal(syscall.SIGTERM)
		status, ended := console.Ended(30 * time.Second)
		if !ended {
			_ = console.Process.Signal(syscall.SIGQUIT)
			console.Ended(5 * time.Second)
		}
		time.Sleep(100 * time.Millisecond) // Its last words are still on their way.
		// A last run or case that failed gives 1 or 3.
		if text := console.Tail(); !ended || !slices.Contains([]int{0, 1, 3}, status) || strings.Contains(text, "goroutine ") {
			t.Fatalf("-seed %d: the console hung, or crashed with status %d:\n%s", *seed+consoles, status, text[max(0, strings.Index(text, "goroutine ")-500):])
		}
	}
	for _, agent := range agents {
		if status, ended := agent.Ended(time.Millisecond); ended {
			t.Errorf("an agent ended with status %d:\n%s", status, agent.Tail())
		}
	}
	if t.Logf("screens drawn: %v", seen); len(seen) < len(screens) {
		t.Errorf("the keys reached only %d of the %d screens", len(seen), len(screens))
	}
	kept, _ := s.bandscope("node1", "history --csv").Output() // Only the log needs it.
	t.Logf("the history has %d lines", strings.Count(string(kept), "\n"))
	t.Logf("%d keys, clicks and sizes in %d consoles, from -seed %d", consoles*strikes, consoles, *seed)
}
