package mesh

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/run"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/topology"
)

// The multiples of the typical figure past which a link is an outlier, unless others are given.
const (
	UsualBandwidthShare = 0.93
	UsualLatencyFactor  = 2.1
)

// UsualDuration is that of each test that is given no end.
const UsualDuration = time.Second

// Config is a mesh to run.
type Config struct {
	// Spec must have an end. Pair gives the way to the hosts, and its own are not used.
	Spec    model.Spec
	Pair    run.Pair
	Hosts   []string
	Pattern Pattern
	Rails   bool
	// Subnet lays the links over the subnet's routes, as the pattern of cables does anyway.
	Subnet bool
	// Layout, if set, takes the place of Rails, for hosts whose cards differ.
	Layout []RailPlan
	// Rename, if set, applies the node-name map to a subnet that has been read.
	Rename func(*topology.Subnet)
	// Limits are zero for a mesh that takes as long as it needs.
	Limits Limits
	// Threshold is the map's, or zero for the usual one.
	Threshold float64
	// OnlyMedians says that nobody reads a latency's tail, so a run is starved only if that can have moved its median.
	OnlyMedians bool
	// Each, if set, is given every run's result, one at a time, with the map locked. It must not call Look.
	Each func(from, to string, result *model.Result)
}

// Validate says why the mesh cannot run.
func (c Config) Validate() error {
	switch {
	case len(c.Hosts) < 2:
		return errors.New("a mesh needs at least two hosts")
	case c.Rails && (!spec.OnVerbs(&c.Spec) || c.Spec.Device != "" || c.Spec.PeerDevice != ""):
		return errors.New("rails pick the RDMA devices themselves, so they need a verbs transport and no --device")
	case c.Rails && c.Spec.Cards != "":
		return errors.New("--rails tests the cards one after another and --cards all at once: give one")
	case c.Spec.Route:
		return errors.New("--route follows one pair of ports; --subnet lays a mesh over the routes")
	case c.readsSubnet() && !HasRoutes(c.Spec):
		return errors.New("--subnet and the pattern cables follow one route for each test, " +
			"so they need a verbs transport and one card at a time, as with --rails")
	case c.Spec.Reversed || c.Spec.PeerCards != "" || c.Spec.PeerMemory != "" || c.Spec.PeerDevice != "" ||
		c.Spec.PeerPort != 0 || c.Spec.PeerGIDIndex != nil:
		return errors.New("in a mesh every host takes both roles, so --reversed and the --peer- options do not apply")
	}
	return cmp.Or(ValidateHosts(c.Hosts, c.Pair), spec.Validate(c.Spec))
}

// ValidateHosts says why one of some hosts cannot be reached by a pair's launcher.
func ValidateHosts(hosts []string, pair run.Pair) error {
	for _, host := range hosts {
		if err := (run.Pair{From: host, Launcher: pair.Launcher}).Validate(); err != nil {
			return err
		}
	}
	return nil
}

// Run is a mesh in progress. Its exported methods may be called from any goroutine.
type Run struct {
	Config
	Started time.Time
	stop    func()
	ended   chan struct{}
	// test, answers and openSubnet are all that steps ask of the engine, so that they can be simulated.
	test    func(context.Context, model.Spec, run.Pair) model.Result
	answers func(ctx context.Context, host int) error
	// openSubnet takes "" for this machine.
	openSubnet func(ctx context.Context, host string, at Card) (topology.Fabric, error)

	mutex    sync.Mutex
	found    Map
	progress string
	err      error
}

// ErrStopped is how a mesh ends when it is asked to.
var ErrStopped = errors.New("the mesh was stopped before its end")

// Start begins a valid mesh and returns at once.
func Start(ctx context.Context, c Config) *Run {
	r := &Run{
		Config: c, Started: time.Now(), ended: make(chan struct{}),
		progress: fmt.Sprintf("reaching %d hosts", len(c.Hosts)),
	}
	ctx, r.stop = context.WithCancel(ctx)
	r.Pair.Group = cmp.Or(c.Pair.Group, rand.Text())
	r.found = Map{Hosts: c.Hosts, Pattern: c.Pattern, IsLatency: plan.IsLatency(c.Spec), Gone: make([]string, len(c.Hosts))}
	r.found.Threshold = cmp.Or(c.Threshold, UsualBandwidthShare)
	if r.found.IsLatency {
		r.found.Threshold = cmp.Or(c.Threshold, UsualLatencyFactor)
	}
	r.answers = func(ctx context.Context, host int) error { return Alive(ctx, r.Pair, r.Hosts[host]) }
	r.test = func(ctx context.Context, s model.Spec, pair run.Pair) model.Result {
		return TestWithin(ctx, r.Limits.Test, s, pair)
	}
	r.openSubnet = func(ctx context.Context, host string, at Card) (topology.Fabric, error) {
		pair := r.Pair
		pair.From, pair.Peer = "", host
		return pair.Subnet(ctx, host != "", at.Device, at.Port)
	}
	go func() {
		defer close(r.ended)
		defer r.stop()
		r.survey(ctx)
		r.runAll(ctx)
	}()
	return r
}

// Stop asks the mesh to end, and returns at once.
func (r *Run) Stop() { r.stop() }

// Ended is closed once no test is running.
func (r *Run) Ended() <-chan struct{} { return r.ended }

// Wait returns what was found, and why that is not the whole of it if it is not.
func (r *Run) Wait() (*Map, error) {
	<-r.ended
	return &r.found, r.err
}

// Look calls at with the map so far and words for what is going on. The map is locked meanwhile, and at
// must not keep it. It has no rail until the hosts have answered.
func (r *Run) Look(at func(m *Map, progress string)) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	at(&r.found, r.progress)
}

func (r *Run) change(edit func(m *Map)) { r.Look(func(m *Map, _ string) { edit(m) }) }

func (r *Run) announce(format string, arguments ...any) {
	r.change(func(*Map) { r.progress = fmt.Sprintf(format, arguments...) })
}

// survey finds which hosts answer, and lays out the rails.
func (r *Run) survey(ctx context.Context) {
	counts, living, ports := map[Card]int{}, 0, make([][]hostPort, len(r.Hosts))
	Visit(ctx, r.Pair, r.Hosts, func(host int, facts model.Host, err error) {
		r.change(func(m *Map) {
			if err != nil && ctx.Err() == nil {
				m.Gone[host] = err.Error()
				return
			}
			living++
			ports[host] = subnetPorts(facts)
			for _, each := range activeCards(facts) {
				counts[each]++
			}
		})
	})
	cards := commonCards(counts, living)
	if !r.Rails || cards == nil {
		cards = []Card{{}}
	}
	r.layOut(ctx, cards, ports)
}

// layOut gives the map its rails only once the hosts are in their final order.
func (r *Run) layOut(ctx context.Context, cards []Card, ports [][]hostPort) {
	rails := lists.Map(cards, func(each Card) *Rail { return newRail(each.Device, each.Port, len(r.Hosts)) })
	if r.Layout != nil {
		rails = lists.Map(r.Layout, func(plan RailPlan) *Rail { return plan.rail(len(r.Hosts)) })
	}
	if r.readsSubnet() {
		r.readSubnets(ctx, rails, ports)
	}
	r.change(func(m *Map) { m.Rails = rails })
}

// runAll and all that it calls run on the one goroutine that writes the map, so they read it without the
// lock. The exception is checkAlive, which writes Gone for hosts that nothing else reads meanwhile.
func (r *Run) runAll(ctx context.Context) {
	m := &r.found
	for number := range m.Rails {
		r.runPattern(ctx, number, shareOf(r.Limits.Pattern, len(m.Rails)-number))
		r.runStranded(ctx, m.Rails[number])
	}
	if m.measured() && !r.Pattern.shares() {
		for number, rail := range m.Rails {
			// Most rails need no retest, so one that does may take twice its share.
			r.confirmUntil(ctx, rail, shareOf(r.Limits.Retests, (len(m.Rails)-number+1)/2))
		}
	}
	r.change(func(m *Map) {
		r.progress = ""
		switch {
		case ctx.Err() != nil:
			r.err = ErrStopped
		case !m.measured():
			r.err = fmt.Errorf("no test could run: %s", cmp.Or(slices.Concat(m.Causes, m.Gone)...))
		default:
			m.Blames = m.blame()
		}
	})
}

// runPattern takes the rail of that number through every step, or through the rounds that begin before a time.
func (r *Run) runPattern(ctx context.Context, number int, until time.Time) {
	if r.Pattern == Cables {
		r.runCables(ctx, r.found.Rails[number], until)
		return
	}
	m, steps := &r.found, r.Pattern.Steps(len(r.Hosts))
	latest := make(streaks, len(r.Hosts))
	began := time.Now()
	for step := 0; step < steps && ctx.Err() == nil; step++ {
		if r.Pattern == AllPairs && step%2 == 0 && !hasRoom(began, step, 2, until) {
			r.omitRounds(m.Rails[number], step)
			return
		}
		r.announce("%s step %d of %d", r.Pattern, number*steps+step+1, len(m.Rails)*steps)
		links := m.step(step)
		if !r.Pattern.sums() {
			r.runHopeful(ctx, m.Rails[number], links, latest)
			continue
		}
		r.togetherUnstarved(ctx, m.Rails[number], links)
		if !m.IsLatency && ctx.Err() == nil {
			r.change(func(m *Map) { m.addTotal(Total{Rail: number, Back: step%2 == 1}, links) })
		}
	}
}

// runHopeful runs a step without the links that are bound to fail. Only in all-pairs has a host so many.
func (r *Run) runHopeful(ctx context.Context, rail *Rail, links []Link, latest streaks) {
	hopeful := lists.Filter(links, func(l Link) bool { return r.Pattern != AllPairs || !latest.out(l) })
	r.change(func(*Map) { rail.Skipped += len(links) - len(hopeful) })
	r.unshared(ctx, rail, hopeful)
	for _, l := range hopeful {
		latest.count(rail, l)
	}
}

// runStranded tests the hosts that the pattern left without a partner, which would else pass for sound.
func (r *Run) runStranded(ctx context.Context, rail *Rail) {
	hosts := r.found.stranded(rail)
	if len(hosts) < 2 || r.Pattern.shares() {
		return
	}
	for step := 0; step < Quick.Steps(len(hosts)) && ctx.Err() == nil; step++ {
		r.announce("testing the hosts that had no partner")
		r.unshared(ctx, rail, among(hosts, Quick.step(len(hosts), step)))
	}
}

// stranded are the living hosts without a tested link. If there is only one, another host comes with it.
func (m *Map) stranded(rail *Rail) (hosts []int) {
	var others []int
	for host, s := range m.hostTallies(rail) {
		switch {
		case m.Gone[host] != "", !m.isOn(rail, host):
		case s.tested == [2]int{} && s.starved == 0:
			hosts = append(hosts, host)
		default:
			others = append(others, host)
		}
	}
	if len(hosts) == 1 && len(others) > 0 {
		hosts = append(hosts, others[0])
	}
	return hosts
}

func (m *Map) addTotal(total Total, links []Link) {
	squares := 0.0
	for _, l := range links {
		if figure := float64(m.Rails[total.Rail].at(l).figure); figure > 0 {
			total.Tests++
			total.BitsPerSecond += figure
			squares += figure * figure
		}
	}
	if total.Tests > 0 {
		total.Fairness = total.BitsPerSecond * total.BitsPerSecond / (float64(total.Tests) * squares)
		m.Totals = append(m.Totals, total)
	}
}

// A streak is how a host's latest tests on one rail went, one way.
type streak struct {
	worked bool
	// failures counts the failures since it last worked that were with a partner who did.
	failures int
}

// Streaks find a host whose agent answers while its tests fail. Each of those may hold up a step until it times out.
type streaks [][2]streak

// out holds for a link with an end that has failed often enough to be blamed.
func (s streaks) out(l Link) bool {
	return max(s[l.From][sending].failures, s[l.To][receiving].failures) >= enoughProof
}

func (s streaks) count(rail *Rail, l Link) {
	from, to := &s[l.From][sending], &s[l.To][receiving]
	switch cell := rail.at(l); {
	case cell.figure > 0:
		*from, *to = streak{worked: true}, streak{worked: true}
	case cell.cause > 0:
		if to.worked {
			from.failures++
		}
		if from.worked {
			to.failures++
		}
		from.worked, to.worked = false, false
	}
}
