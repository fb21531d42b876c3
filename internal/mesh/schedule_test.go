package mesh

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/run"
)

// A span is the simulated time of one test or liveness check, from the start of the mesh.
type span struct {
	Link
	began, ended time.Duration
}

func (s span) overlaps(other span) bool {
	meet := s.From == other.From || s.From == other.To || s.To == other.From || s.To == other.To
	return meet && s.began < other.ended && other.began < s.ended
}

// A timeline is an all-pairs mesh in simulated time.
type timeline struct {
	*Run
	logging sync.Mutex
	spans   []span
}

// newTimeline has tests that take the given times, and fail with the dead host, if there is one.
func newTimeline(hosts, dead int, takes func(Link) time.Duration) *timeline {
	line := &timeline{Run: numbered(AllPairs, hosts)}
	line.Started = time.Now()
	line.test = func(ctx context.Context, _ model.Spec, pair run.Pair) (result model.Result) {
		l := line.linkOf(pair)
		line.spend(l, takes(l))
		switch {
		case ctx.Err() != nil:
			result.Status = model.Stopped
		case l.From == dead || l.To == dead:
			result.Error = "it closed the connection"
		default:
			result.BitsPerSecond = 100
		}
		return result
	}
	line.answers = func(_ context.Context, host int) error {
		line.spend(Link{host, host}, 3*time.Second)
		return map[bool]error{true: errors.New("nothing listens")}[host == dead]
	}
	return line
}

func (line *timeline) spend(l Link, duration time.Duration) {
	began := time.Since(line.Started)
	time.Sleep(duration)
	line.logging.Lock()
	defer line.logging.Unlock()
	line.spans = append(line.spans, span{l, began, began + duration})
}

func TestNoHostIsInTwoTestsAtOnceAndADeadOneCostsOnlyItsCells(t *testing.T) {
	for seed := range uint64(40) {
		synctest.Test(t, func(t *testing.T) {
			hosts, dead := 4+int(seed%10), int(seed%4)
			line := newTimeline(hosts, dead, func(l Link) time.Duration {
				return time.Duration(1+rand.New(rand.NewPCG(seed, uint64(l.From*hosts+l.To))).IntN(2000)) * time.Millisecond
			})
			line.runAll(t.Context())
			runs := map[Link]int{}
			for i, each := range line.spans {
				runs[each.Link]++
				if at := slices.IndexFunc(line.spans[:i], each.overlaps); at >= 0 {
					t.Fatalf("seed %d: %v overlaps %v", seed, each, line.spans[at])
				}
			}
			// The dead host's one test and the liveness check of its two ends are the other three.
			living := (hosts - 1) * (hosts - 2)
			if len(runs) != living+3 || len(line.spans) != living+3 || fmt.Sprint(blamed(&line.found)) != fmt.Sprintf("[unreachable[%d]]", dead) {
				t.Errorf("seed %d: %d runs of %d links among %d hosts: %q", seed, len(line.spans), len(runs), hosts, line.found.Summary())
			}
		})
	}
}

func TestTheNextStepWaitsForASlowPair(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const hosts = 12
		slow := AllPairs.step(hosts, 0)[0]
		line := newTimeline(hosts, -1, func(l Link) time.Duration {
			return map[bool]time.Duration{true: time.Minute, false: time.Second}[l == slow]
		})
		line.runAll(t.Context())
		starts := map[time.Duration]int{}
		for _, each := range line.spans {
			if each.began < time.Minute {
				starts[each.began]++
			}
		}
		if got := fmt.Sprint(starts); got != "map[0s:6]" {
			t.Errorf("tests started at %s", got)
		}
	})
}

func TestAStoppedMeshWaitsForItsTestsAndStartsNoMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		line := newTimeline(8, -1, func(l Link) time.Duration { return time.Second + time.Duration(l.From)*time.Millisecond })
		ctx, cancel := context.WithTimeout(t.Context(), 2500*time.Millisecond)
		defer cancel()
		line.runAll(ctx)
		if !errors.Is(line.err, ErrStopped) || len(line.spans) != 3*4 {
			t.Errorf("it ended with %v after %d tests", line.err, len(line.spans))
		}
	})
}

// onATrunk has tests that share 100 among them, but for the silent ones, which fail after their times.
func onATrunk(hosts int, silent map[Link]time.Duration) *Run {
	r := numbered(AllPairs, hosts)
	var flowing atomic.Int32
	r.test = func(_ context.Context, _ model.Spec, pair run.Pair) (result model.Result) {
		if silence := silent[r.linkOf(pair)]; silence > 0 {
			time.Sleep(silence)
			return model.Result{Error: "stalled"}
		}
		flowing.Add(1)
		defer flowing.Add(-1)
		for range 10 {
			time.Sleep(47 * time.Millisecond)
			result.BitsPerSecond += 10 / float64(flowing.Load())
			time.Sleep(53 * time.Millisecond)
		}
		return result
	}
	return r
}

func TestAStragglerDoesNotRaiseTheBar(t *testing.T) {
	const hosts = 12
	for number := range 2 * AllPairs.Steps(hosts) {
		synctest.Test(t, func(t *testing.T) {
			step, stalls := number/2, 1+number%2
			second := time.Duration(stalls-1) * 9200 * time.Millisecond
			links := AllPairs.step(hosts, step)
			r := onATrunk(hosts, map[Link]time.Duration{links[1]: 3500 * time.Millisecond, links[4]: second})
			r.runAll(t.Context())
			// Each stall holds up at most two of the six pairs.
			most := 100 / float64(6-2*stalls)
			if typical := throughHistory(t, &r.found).Rails[0].Typical[0].Figure; typical > most || len(r.found.Blames) != stalls {
				t.Errorf("with %d stalls in step %d the typical link has %v: %q", stalls, step, typical, r.found.Summary())
			}
		})
	}
}

func TestOneOfTwoLinksCanBeSlow(t *testing.T) {
	m, _ := play(AllPairs, 2, func(l Link, _ int) float64 { return map[int]float64{0: 20, 1: 100}[l.From] })
	if fmt.Sprint(blamed(m)) != "[direction[0 1]]" {
		t.Errorf("%q", m.Summary())
	}
}
