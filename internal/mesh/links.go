package mesh

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/run"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/store"
)

// A finishedTest is a link's test once it is over.
type finishedTest struct {
	Link
	result  model.Result
	stopped bool
}

// together runs links at the same time, but for those of a host that is gone.
func (r *Run) together(ctx context.Context, rail *Rail, links []Link) {
	links = lists.Filter(links, func(l Link) bool { return r.found.canRun(rail, l) })
	ended := make(chan *finishedTest, len(links))
	for _, l := range links {
		r.launch(ctx, rail, l, ended)
	}
	var doubtful []int
	for range links {
		test := <-ended
		r.change(func(m *Map) {
			if run := r.outcomeOf(m, rail, test); run.tested() {
				rail.set(test.Link, run)
			}
		})
		if rail.at(test.Link).cause > 0 {
			doubtful = append(doubtful, test.From, test.To)
		}
	}
	r.checkAlive(ctx, lists.SortedDistinct(doubtful))
}

// runAlone gives the outcome of a link that runs while nothing else does, which is zero if it could not run.
func (r *Run) runAlone(ctx context.Context, rail *Rail, l Link) (run outcome) {
	if ctx.Err() != nil || !r.found.canRun(rail, l) {
		return run
	}
	ended := make(chan *finishedTest, 1)
	r.launch(ctx, rail, l, ended)
	test := <-ended
	r.change(func(m *Map) { run = r.outcomeOf(m, rail, test) })
	run.alone = true
	return run
}

func (r *Run) launch(ctx context.Context, rail *Rail, l Link, ended chan<- *finishedTest) {
	test, pair := &finishedTest{Link: l}, r.Pair
	pair.From, pair.Peer = r.Hosts[l.From], r.Hosts[l.To]
	s := r.specFor(rail)
	if rail.members != nil {
		from, to := rail.members[pair.From], rail.members[pair.Peer]
		s.Device, s.Port, s.PeerDevice, s.PeerPort = from.Device, from.Port, to.Device, to.Port
	}
	// The test has to use the ports whose route it is laid over.
	if t := rail.routes; t != nil && t.joins(l) {
		from, to := t.places[l.From], t.places[l.To]
		s.Device, s.Port, s.PeerDevice, s.PeerPort = from.Device, from.Port, to.Device, to.Port
	}
	go func() {
		test.result = r.test(ctx, s, pair)
		// How a test ends when the mesh is stopped says nothing of its link.
		test.stopped = test.result.Status == model.Stopped || ctx.Err() != nil
		ended <- test
	}()
}

func (r *Run) specFor(rail *Rail) model.Spec {
	s := r.Spec
	s.Device, s.Port = cmp.Or(rail.Device, s.Device), cmp.Or(rail.Port, s.Port)
	s.PeerDevice, s.PeerPort = s.Device, s.Port
	s.PeerGIDIndex, s.PeerDomain = s.GIDIndex, s.Domain
	s.PeerMemory = s.Memory
	// Nobody reads the samples.
	s.Interval = cmp.Or(s.Interval, time.Minute)
	return s
}

// noFigure is the one cause that is only slowness, and so the one that a retry can clear.
const noFigure = "the run was too short to give a figure"

func (m *Map) gaveNoFigure(run outcome) bool {
	return run.cause > 0 && m.Causes[run.cause-1] == noFigure
}

// figureOf takes the slowest of several cards where links are graded, since one at half rate among eight
// would leave the total within the bar. It goes by the commonest fabric, and so passes over a card for storage.
func (r *Run) figureOf(result *model.Result) float64 {
	total := store.Figure(*result)
	if len(result.Cards) < 2 || r.Pattern.shares() || r.Pattern.sums() || total == 0 {
		return total
	}
	fabrics := lists.GroupBy(result.Cards, func(card model.Card) string { return card.Local.Fabric })
	cards := slices.MaxFunc(fabrics, func(a, b []model.Card) int { return len(a) - len(b) })
	return slices.Min(lists.Map(cards, func(card model.Card) float64 { return card.BitsPerSecond }))
}

// hasUntouchedMedian holds if most of many trips were too short for a poller to have lost its core in them.
func hasUntouchedMedian(latency *model.Latency) bool {
	const leastSamples, shortestAbsence = 100, 25 * time.Microsecond
	return latency != nil && latency.Samples >= leastSamples && latency.P50 < float64(shortestAbsence)
}

// outcomeOf also passes the result on to Each.
func (r *Run) outcomeOf(m *Map, rail *Rail, test *finishedTest) outcome {
	if test.stopped {
		return outcome{}
	}
	l, result := test.Link, &test.result
	if r.Each != nil {
		r.Each(r.Hosts[l.From], r.Hosts[l.To], result)
	}
	// Two ports of one host have a route between them like any other.
	inner := oneHost(result.Hosts) && (rail.routes == nil || !rail.routes.joins(l))
	run := outcome{
		figure: float32(r.figureOf(result)), inner: inner,
		starved: [2]bool{sending: result.Local.Starved, receiving: result.Peer.Starved},
	}
	if r.OnlyMedians && hasUntouchedMedian(result.Latency) {
		run.starved = [2]bool{}
	}
	if endpoint.IsBusy(result.Error) {
		atSender := endpoint.IsBusyAt(result.Error, r.Hosts[l.From])
		return outcome{starved: [2]bool{sending: atSender, receiving: !atSender}}
	}
	if result.Error != "" || !run.tested() {
		return outcome{cause: m.cause(cmp.Or(result.Error, noFigure))}
	}
	rail.Rates[l.From], rail.Rates[l.To] = float32(result.Local.RateGbps), float32(result.Peer.RateGbps)
	// A starved run does not show that its link misses a threshold.
	if result.Verdict == model.VerdictFailed && !run.isStarved() {
		run.missed, run.unjudged = len(result.Missed) > 0, len(result.Missed) == 0
	}
	return run
}

// A host that has just failed a test has this long to show that it is alive.
const aliveTimeout = 10 * time.Second

// Alive says why a host that has just failed a test is taken to be gone, or is nil.
func Alive(ctx context.Context, pair run.Pair, host string) error {
	limited, cancel := context.WithTimeout(ctx, aliveTimeout)
	defer cancel()
	_, err := describeHost(limited, pair, host)
	if err != nil && limited.Err() != nil {
		return fmt.Errorf("it did not answer within %v", aliveTimeout)
	}
	return err
}

// checkAlive finds which of some hosts are gone, so that no later step waits for them.
func (r *Run) checkAlive(ctx context.Context, hosts []int) {
	var calls sync.WaitGroup
	defer calls.Wait()
	for _, host := range hosts {
		calls.Go(func() {
			if err := r.answers(ctx, host); err != nil && ctx.Err() == nil {
				r.change(func(m *Map) { m.Gone[host] = "it was lost during the mesh, and then: " + err.Error() })
			}
		})
	}
}

// mostTries is how often a run is made before its pollers' starvation is taken to persist.
const mostTries = 3

// measure runs a link alone, and again while it is starved or gives no figure. If it is always starved, busy has
// the hosts. Only a failure goes on the map.
func (r *Run) measure(ctx context.Context, rail *Rail, l Link) (run outcome, busy []int) {
	var starved [2]int
	for range mostTries {
		if run = r.runAlone(ctx, rail, l); !r.found.toRepeat(run) {
			break
		}
		for way, is := range run.starved {
			starved[way] += int(bit(is))
		}
	}
	if run.cause > 0 {
		r.change(func(*Map) { rail.set(l, run) })
		r.checkAlive(ctx, []int{l.From, l.To})
	}
	if !run.isStarved() {
		return run, nil
	}
	for way, host := range l.ends() {
		if starved[way] == slices.Max(starved[:]) {
			busy = append(busy, host)
		}
	}
	return run, busy
}

func (m *Map) toRepeat(run outcome) bool { return run.isStarved() || m.gaveNoFigure(run) }

// remeasure puts a link's run alone on the map, and returns the hosts that were busy.
func (r *Run) remeasure(ctx context.Context, rail *Rail, l Link) []int {
	r.announce("running %s → %s alone", r.Hosts[l.From], r.Hosts[l.To])
	run, busy := r.measure(ctx, rail, l)
	if run.tested() {
		r.change(func(m *Map) {
			if m.gaveNoFigure(rail.at(l)) {
				rail.put(l, outcome{})
			}
			rail.set(l, run)
			m.nameBusy(busy)
		})
	}
	return busy
}

// repeatStarved also repeats the runs without a figure. It gives up on a host's links once it has been busy in several.
func (r *Run) repeatStarved(ctx context.Context, rail *Rail) {
	busyRuns, budget := make([]int, len(r.Hosts)), r.budget()
	for l := range rail.links {
		cell := rail.at(l)
		hopeless := cell.starved[sending] && busyRuns[l.From] >= enoughProof ||
			cell.starved[receiving] && busyRuns[l.To] >= enoughProof
		if !r.found.toRepeat(cell) || cell.alone || hopeless || budget == 0 || ctx.Err() != nil {
			continue
		}
		budget--
		for _, host := range r.remeasure(ctx, rail, l) {
			busyRuns[host]++
		}
	}
}

// togetherUnstarved repeats a whole step, since its tests have to run together to be summed.
func (r *Run) togetherUnstarved(ctx context.Context, rail *Rail, links []Link) {
	var busy []int
	for range mostTries {
		r.together(ctx, rail, links)
		if busy = rail.starvedHosts(links); busy == nil || ctx.Err() != nil {
			return
		}
	}
	r.change(func(m *Map) { m.nameBusy(busy) })
}

func (r *Rail) starvedHosts(links []Link) (hosts []int) {
	for _, l := range links {
		for way, host := range l.ends() {
			if r.at(l).starved[way] {
				hosts = append(hosts, host)
			}
		}
	}
	return hosts
}

func (m *Map) nameBusy(hosts []int) {
	for _, host := range hosts {
		if !slices.Contains(m.Busy, m.Hosts[host]) {
			m.Busy = append(m.Busy, m.Hosts[host])
		}
	}
}
