package accept

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/ibdev"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/run"
	"github.com/bandscope/bandscope/internal/engine/spec"
)

// A bench has hosts h0 and on, each with the cards c0 and c1, whose lines carry 100.
type bench struct {
	*Run
	// behave may change what a card does, which starts as 98. It is told how many runs have ended before this one.
	behave func(from, to, card string, before int, did *model.Card)

	lock sync.Mutex
	runs int
	dead string
}

func newBench(hosts int) *bench {
	var names []string
	for i := range hosts {
		names = append(names, fmt.Sprint("h", i))
	}
	b := &bench{Run: newRun(NewConfig(model.Spec{}, run.Pair{}, names))}
	for i := range b.found.Hosts {
		for _, device := range []string{"c0", "c1"} {
			card := Card{Device: device, Port: 1, Rail: device + "/1", State: ibdev.Active, Line: 100, Memory: spec.HostMemory}
			b.found.Hosts[i].Cards = append(b.found.Hosts[i].Cards, card)
		}
	}
	b.test = b.simulate
	b.alive = func(_ context.Context, address string) error {
		if address == b.dead {
			return errors.New("it is dead")
		}
		return nil
	}
	return b
}

func (b *bench) simulate(_ context.Context, s model.Spec, pair run.Pair) (result model.Result) {
	b.lock.Lock()
	defer b.lock.Unlock()
	if pair.From == b.dead || pair.Peer == b.dead {
		return model.Result{Status: model.Failed, Error: "the agent was lost"}
	}
	result.Status, result.Verified = model.Completed, 1
	for _, rail := range spec.RailsOf(&s) {
		card := model.Card{Messages: 1, Rate: model.Rate{BitsPerSecond: 98}}
		card.Local.Device, card.Local.Port = rail.Device, rail.Port
		if b.behave(pair.From, pair.Peer, rail.Device, b.runs, &card); card.Error != "" {
			result.Status, result.Error = model.Failed, card.Error
		}
		result.Cards = append(result.Cards, card)
	}
	b.runs++
	return result
}

// setbacks runs a step, and words what it holds against the cards.
func (b *bench) setbacks(t *testing.T, name StepName) (words []string) {
	b.runTrials(t.Context(), &Step{Name: name}, slot{allowed: time.Hour, latest: time.Now().Add(time.Hour)})
	for _, host := range b.found.Hosts {
		for _, card := range host.Cards {
			for _, s := range card.Setbacks {
				way := map[bool]string{false: "out", true: "in"}[s.Receiving] + map[bool]string{true: " shared"}[s.Shared]
				words = append(words, fmt.Sprintf("%s %s %s %s", host.Name, card.Device, s.Kind, way))
			}
			untested := name == Load && min(card.Loaded, card.LoadedIn) == 0 || name == Verify && min(card.Verified, card.VerifiedOut) == 0
			if untested && card.Setbacks == nil && host.Gone == "" && len(b.found.Hosts) > 2 {
				t.Errorf("%s %s has neither figures nor a setback", host.Name, card.Device)
			}
		}
	}
	return words
}

const corrupt = "on somewhere: verification failed: message 5"

func TestASecondPartnerTellsWhichEndIsAtFault(t *testing.T) {
	for name, c := range map[string]struct {
		step   StepName
		behave func(from, to, card string, before int, did *model.Card)
		want   []string
	}{
		"sound": {Load, func(string, string, string, int, *model.Card) {}, nil},
		"slow sender": {Load, func(from, _, card string, _ int, did *model.Card) {
			if from == "h1" && card == "c1" {
				did.BitsPerSecond = 45
			}
		}, []string{"h1 c1 slow out"}},
		"slow both ways": {Load, func(from, to, card string, _ int, did *model.Card) {
			if (from == "h0" || to == "h0") && card == "c0" {
				did.BitsPerSecond = 45
			}
		}, []string{"h0 c0 slow out", "h0 c0 slow in"}},
		"slow once": {Load, func(_, _, _ string, before int, did *model.Card) {
			if before == 0 {
				did.BitsPerSecond = 45
			}
		}, nil},
		"starved sender": {Load, func(from, _, card string, _ int, did *model.Card) {
			if from == "h2" && card == "c0" {
				did.BitsPerSecond, did.Limit.Kind = 45, model.LimitStarved
			}
		}, []string{"h2 c0 starved out"}},
		"corrupting receiver": {Verify, func(_, to, card string, _ int, did *model.Card) {
			if to == "h2" && card == "c0" {
				did.Error = corrupt
			}
		}, []string{"h2 c0 corrupt in"}},
		"failing sender": {Load, func(from, _, card string, _ int, did *model.Card) {
			if from == "h0" && card == "c1" {
				did.Error = "retries exceeded"
			}
		}, []string{"h0 c1 failed out"}},
	} {
		for hosts := 3; hosts <= 9; hosts++ {
			b := newBench(hosts)
			b.behave = c.behave
			if got := b.setbacks(t, c.step); !slices.Equal(got, c.want) {
				t.Errorf("%s among %d hosts: %q, want %q", name, hosts, got, c.want)
			}
		}
	}
}

func TestARetryNeverClearsCorruptData(t *testing.T) {
	b, struck := newBench(4), false
	b.behave = func(from, _, card string, _ int, did *model.Card) {
		if from == "h0" && card == "c0" && !struck {
			did.Error, struck = corrupt, true
		}
	}
	want := []string{"h0 c0 corrupt out shared", "h1 c0 corrupt in shared"}
	for _, when := range []string{"at first", "after an interruption"} {
		if got := b.setbacks(t, Verify); !slices.Equal(got, want) {
			t.Errorf("%s: %q, want %q", when, got, want)
		}
	}
}

func TestTwoHostsShareASetback(t *testing.T) {
	b := newBench(2)
	b.behave = func(from, _, card string, _ int, did *model.Card) {
		if from == "h0" && card == "c0" {
			did.BitsPerSecond = 45
		}
	}
	if got, want := b.setbacks(t, Load), []string{"h0 c0 slow out shared", "h1 c0 slow in shared"}; !slices.Equal(got, want) {
		t.Errorf("%q, want %q", got, want)
	}
}

func TestSlowHostsSideBySideAreEachBlamed(t *testing.T) {
	b := newBench(8)
	b.behave = func(from, to, card string, _ int, did *model.Card) {
		if card == "c0" && (from == "h0" || to == "h1" || to == "h2") {
			did.BitsPerSecond = 45
		}
	}
	if got, want := b.setbacks(t, Load), []string{"h0 c0 slow out", "h1 c0 slow in", "h2 c0 slow in"}; !slices.Equal(got, want) {
		t.Errorf("%q, want %q", got, want)
	}
}

func TestAClusterThatIsSlowEverywhereBlamesNoOneHost(t *testing.T) {
	const hosts = 100
	b := newBench(hosts)
	b.behave = func(_, _, _ string, _ int, did *model.Card) { did.BitsPerSecond = 25 }
	got := b.setbacks(t, Load)
	if len(got) != 4*hosts || slices.ContainsFunc(got, func(s string) bool { return !strings.HasSuffix(s, "shared") }) {
		t.Errorf("the setbacks are %q", got)
	}
	if b.runs > 3*hosts {
		t.Errorf("it took %d runs", b.runs)
	}
}

func TestAHostThatDiesCostsItsPartnerNothing(t *testing.T) {
	b := newBench(4)
	b.dead, b.behave = "h1", func(string, string, string, int, *model.Card) {}
	if got := b.setbacks(t, Load); got != nil || !slices.Equal(b.living(), []int{0, 2, 3}) {
		t.Errorf("%v live, with the setbacks %q", b.living(), got)
	}
}

func TestAPartnerThatLacksACardIsNotTheOnlyOne(t *testing.T) {
	b := newBench(4)
	b.found.Hosts[1].Cards = b.found.Hosts[1].Cards[:1]
	b.behave = func(string, string, string, int, *model.Card) {}
	if got := b.setbacks(t, Verify); got != nil {
		t.Errorf("the setbacks are %q", got)
	}
}

func TestABusyAgentIsNoFaultyCard(t *testing.T) {
	b := newBench(4)
	b.behave = func(from, to, _ string, _ int, did *model.Card) {
		if from == "h1" || to == "h1" {
			did.Error = "on h1: " + endpoint.Busy + " with write_bw"
		}
	}
	want := []string{"h1 c0 starved out", "h1 c0 starved in", "h1 c1 starved out", "h1 c1 starved in"}
	if got := b.setbacks(t, Load); !slices.Equal(got, want) {
		t.Errorf("%q, want %q", got, want)
	}
}

func TestASetbacksFigureIsThatOfItsFirstPartner(t *testing.T) {
	b, withPartner := newBench(4), map[string]float64{}
	b.behave = func(from, to, _ string, before int, did *model.Card) {
		if from == "h1" {
			withPartner[to] = float64(40 + before)
			did.BitsPerSecond = withPartner[to]
		}
	}
	b.setbacks(t, Load)
	if got := b.found.Hosts[1].Cards[0].Setbacks[0]; len(got.Partners) < 2 || got.BitsPerSecond != withPartner[got.Partners[0]] {
		t.Errorf("the setback is %+v, and the runs had %v", got, withPartner)
	}
}

func TestCorruptionIsRememberedWhileAHostIsDown(t *testing.T) {
	card := Card{Device: "c0", Port: 1, GUID: "1"}
	for guid, warnings := range map[string]int{"1": 1, "2": 0} {
		host := Host{Cards: []Card{card}}
		host.Cards[0].Setbacks = []Setback{{Step: Verify, Kind: CorruptRun}}
		host.renew(Host{Gone: "it is off"})
		for range 2 {
			if host.renew(Host{Cards: []Card{{Device: "c0", Port: 1, GUID: guid}}}); len(host.Checks) != warnings {
				t.Errorf("the card with GUID %s has %+v, want %d warnings", guid, host.Checks, warnings)
			}
		}
	}
}
