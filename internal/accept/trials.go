package accept

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/units"
)

// trials are the runs of Load or Verify. Each takes all the cards of one host to their partners on another.
type trials struct {
	*Run
	step StepName
	spec model.Spec
	// hosts are those that were living at the start, and sides has each one's, each way.
	hosts []int
	sides map[int][2][]*side
}

// A match is one run: each sender with the receiver on its rail.
type match struct {
	from, to int
	pairs    [][2]*side
}

func (r *Run) trialTest(step StepName, allowed time.Duration) model.Spec {
	return r.tests().of(step, r.budget.durationFor(step, plannedWaves, allowed))
}

func (r *Run) newTrials(step StepName, s model.Spec) *trials {
	t := &trials{Run: r, step: step, spec: s, hosts: r.living(), sides: map[int][2][]*side{}}
	for _, at := range t.hosts {
		host := &r.found.Hosts[at]
		var sides [2][]*side
		for i := range host.Cards {
			for way := range sides {
				if card := &host.Cards[i]; takesPart(card) {
					sides[way] = append(sides[way], &side{host: host, card: card, way: way})
				}
			}
		}
		t.sides[at] = sides
	}
	return t
}

func (r *Run) runTrials(ctx context.Context, step *Step, allowed slot) account {
	t := r.newTrials(step.Name, r.trialTest(step.Name, allowed.allowed))
	r.change(func() { step.Spec = t.spec })
	told := account{method: t.method()}
	for wave := 1; ctx.Err() == nil; wave++ {
		// Each card is tested whatever the time, and only the doubts about it depend on that.
		late := time.Until(allowed.latest) < r.paceOf(t.spec)
		matches := t.arrange(late)
		if matches == nil {
			if late && t.arrange(false) != nil {
				told.leftOut = []string{fmt.Sprintf("The budget had no room to give every card that fell short in the %s "+
					"step a second partner.", step.Name)}
			}
			break
		}
		r.announce("round %d, %s", wave, units.Several(len(matches), "pair"))
		t.play(ctx, matches)
	}
	r.change(t.record)
	return told
}

func (t *trials) method() string {
	cards := "with all the cards of each host at once"
	if !spec.OnVerbs(&t.spec) {
		cards = "on each host"
	}
	if t.step == Verify {
		return fmt.Sprintf("%s, ran %s, as sender and as receiver, and every byte was checked. "+
			"Both ends of a failure ran again with other partners.", testInWords(t.spec), cards)
	}
	kinds := lists.SortedDistinct(lists.Map(t.hosts, t.memoryOf))
	return fmt.Sprintf("%s, ran %s, as sender and as receiver, from %s memory. A card that fell short ran again with "+
		"another partner.", testInWords(t.spec), cards, strings.Join(kinds, " or "))
}

func (t *trials) memoryOf(host int) string {
	if sides := t.sides[host][outward]; t.step == Load && sides != nil {
		return cmp.Or(t.spec.Memory, sides[0].card.Memory, spec.HostMemory)
	}
	return cmp.Or(t.spec.Memory, spec.HostMemory)
}

func (t *trials) specFor(m match) model.Spec {
	s := t.spec
	// Nobody reads the samples.
	s.Interval, s.PeerGIDIndex, s.PeerDomain = time.Minute, s.GIDIndex, s.Domain
	if from, to := t.memoryOf(m.from), t.memoryOf(m.to); from != spec.HostMemory || to != spec.HostMemory {
		s.Memory, s.PeerMemory = from, to
	}
	if spec.OnVerbs(&s) {
		names := func(way int) string {
			return strings.Join(lists.Map(m.pairs, func(pair [2]*side) string { return portName(pair[way].card) }), ",")
		}
		s.Cards, s.PeerCards = names(outward), names(inward)
	}
	return s
}

// mostMatches bounds the runs at one time. Each is much work to set up and to weigh, and a coordinator that falls
// behind misses its heartbeats, which loses sound hosts.
const mostMatches = 128

// play runs some matches at once, of which no two share a host.
func (t *trials) play(ctx context.Context, matches []match) {
	var running sync.WaitGroup
	places := make(chan struct{}, mostMatches)
	overheads := make([]time.Duration, len(matches))
	for i, m := range matches {
		s, pair := t.specFor(m), t.config.Pair
		pair.From, pair.Peer = t.found.Hosts[m.from].Address, t.found.Hosts[m.to].Address
		places <- struct{}{}
		running.Go(func() {
			defer func() { <-places }()
			began := time.Now()
			result := t.test(ctx, s, pair)
			if result.Status == model.Completed {
				overheads[i] = max(0, time.Since(began)-s.Duration-*s.Warmup)
			}
			lost := result.Error != "" && t.checkAlive(ctx, m.from, m.to)
			t.take(m, &result, lost || ctx.Err() != nil)
		})
	}
	running.Wait()
	// A step of a mesh waits for its slowest test.
	t.budget.overhead = cmp.Or(slices.Max(overheads), t.budget.overhead)
}

// checkAlive reports whether any of some hosts is gone.
func (t *trials) checkAlive(ctx context.Context, hosts ...int) (lost bool) {
	var asking sync.WaitGroup
	for _, at := range hosts {
		host := &t.found.Hosts[at]
		asking.Go(func() {
			if err := t.alive(ctx, host.Address); err != nil && ctx.Err() == nil {
				t.change(func() {
					host.Gone, lost = fmt.Sprintf("it was lost during the %s step, and then: %v", t.step, err), true
				})
			}
		})
	}
	asking.Wait()
	return lost
}

// take keeps only the corrupt data of a run that was broken off, since the rest says nothing of its cards.
func (t *trials) take(m match, result *model.Result, brokenOff bool) {
	for _, pair := range m.pairs {
		try := t.tryOf(pair, result)
		if brokenOff && try.kind != CorruptRun {
			continue
		}
		for way, own := range pair {
			try.partner = pair[1-way]
			own.tries = append(own.tries, try)
		}
	}
}

// cardIn is a card's part in a run, or the whole of one that has no parts.
func cardIn(result *model.Result, sender *Card) model.Card {
	at := slices.IndexFunc(result.Cards, func(card model.Card) bool {
		return card.Local.Device == sender.Device && card.Local.Port == sender.Port
	})
	if at < 0 {
		return model.Card{Messages: result.Messages, Rate: result.Rate, Limit: result.Limit, Error: result.Error}
	}
	card := result.Cards[at]
	if !slices.ContainsFunc(result.Cards, func(card model.Card) bool { return card.Error != "" }) {
		card.Error = result.Error
	}
	return card
}

func (t *trials) tryOf(pair [2]*side, result *model.Result) try {
	card := cardIn(result, pair[outward].card)
	found := try{figure: card.BitsPerSecond, messages: card.Messages, goal: t.goalOf(pair), limit: card.Limit, err: card.Error}
	switch {
	case endpoint.IsCorruption(card.Error):
		found.kind = CorruptRun
	case endpoint.IsBusy(card.Error):
		found.kind = StarvedRun
	case card.Error != "":
		found.kind = FailedRun
	case card.Messages == 0:
		found.kind, found.limit = StarvedRun, model.Limit{Detail: "the run was too short to give a figure"}
	case t.step == Verify && result.Verified == 0:
		found.kind, found.err = FailedRun, "messages were sent, and none was checked"
	case found.figure >= found.goal:
	case card.Limit.Kind == model.LimitStarved:
		found.kind = StarvedRun
	default:
		found.kind = SlowRun
	}
	return found
}

// goalOf goes by the slower line, so that a card is not held to what its partner cannot carry.
func (t *trials) goalOf(pair [2]*side) float64 {
	if t.step == Verify {
		return 0
	}
	return t.found.Goals.LeastOn(min(pair[outward].card.Line, pair[inward].card.Line))
}

// record needs the lock.
func (t *trials) record() {
	for _, host := range t.hosts {
		for _, s := range slices.Concat(t.sides[host][outward], t.sides[host][inward]) {
			s.recordFigures(t.step)
			s.recordSetback(t.step)
		}
	}
}
