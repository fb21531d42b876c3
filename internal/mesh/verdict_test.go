package mesh

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/run"
)

// perform runs a numbered mesh whose runs all give 100, until alter changes them.
func perform(pattern Pattern, hosts int, alter func(result *model.Result, l Link, before int)) *Map {
	r, runs := numbered(pattern, hosts), map[Link]int{}
	var mutex sync.Mutex
	r.test = func(_ context.Context, _ model.Spec, pair run.Pair) (result model.Result) {
		mutex.Lock()
		defer mutex.Unlock()
		l := r.linkOf(pair)
		result.BitsPerSecond, result.Verdict = 100, model.VerdictPassed
		alter(&result, l, runs[l])
		runs[l]++
		return result
	}
	r.runAll(context.Background())
	return &r.found
}

// starve slows the runs of a host, as its busy core would.
func starve(result *model.Result, l Link, host int) {
	if l.touches(host) {
		result.BitsPerSecond, result.Local.Starved, result.Peer.Starved = 30, l.From == host, l.To == host
		result.Verdict, result.Missed = model.VerdictFailed, []string{"too slow"}
	}
}

type verdictCase struct {
	name    string
	pattern Pattern
	hosts   int
	alter   func(result *model.Result, l Link, before int)
	// brief begins the Judgement's words, and says is part of the summary.
	brief, blames, says string
}

var faultCases = []verdictCase{
	{"corrupt once", AllPairs, 3, func(r *model.Result, l Link, before int) {
		if l == (Link{1, 2}) && before == 0 {
			r.Error = "verification failed"
		}
	}, "1 fault", "direction[1 2]", "1 → 2 failed: verification failed"},
	{"corrupt in a reference's run", AllPairs, 2, func(r *model.Result, l Link, before int) {
		if l.From == 0 && before == 0 {
			r.BitsPerSecond = 50
		} else if l.From == 1 && before == 1 {
			r.Error = "verification failed"
		}
	}, "1 fault", "direction[1 0]", "verification failed"},
	{"failed while starved, in a step that is repeated", ManyToOne, 3, func(r *model.Result, l Link, before int) {
		if r.Local.Starved = before == 0; before == 0 && l.From == 1 {
			r.Error = "remote access error"
		}
	}, "1 fault", "direction[1 0]", "remote access error"},
	{"a slow port", AllPairs, 4, func(r *model.Result, l Link, _ int) {
		rates := []float64{400, 400, 100, 400}
		r.Local.RateGbps, r.Peer.RateGbps, r.BitsPerSecond = rates[l.From], rates[l.To], min(rates[l.From], rates[l.To])
	}, "1 fault", "port[2]", "2 has a port at 100 Gb/s instead of 400"},
	{"two slow hosts of four", AllPairs, 4, func(r *model.Result, l Link, _ int) {
		if l.From > 1 || l.To > 1 {
			r.BitsPerSecond = 50
		}
	}, "2 faults", "host[2] host[3]", "50% of typical"},
	{"a slow host beside a busy one", AllPairs, 6, func(r *model.Result, l Link, _ int) {
		r.BitsPerSecond = slowFour(l, 0)
		starve(r, l, 1)
	}, "1 fault, 1 busy host", "host[4]", "after run: 1."},
}

var doubtCases = []verdictCase{
	{"a busy host", AllPairs, 8, func(r *model.Result, l Link, _ int) { starve(r, l, 2) }, "1 busy host", "", "after run: 2. Stop the other work"},
	{"a busy receiver of many", ManyToOne, 4, func(r *model.Result, l Link, _ int) { starve(r, l, 0) }, "1 busy host", "", "was starved on 0"},
	{"all hosts busy", AllPairs, 3, func(r *model.Result, l Link, _ int) { starve(r, l, l.From) }, "3 busy hosts", "", "a host was busy: 6"},
	{"an agent with another's test", AllPairs, 8, func(r *model.Result, l Link, _ int) {
		if l.touches(2) {
			*r = model.Result{Status: model.Failed, Error: "on 2: the agent is busy with write_bw"}
		}
	}, "1 busy host", "", "after run: 2. Stop the other work"},
	{"a threshold that cannot be judged", Ring, 3, func(r *model.Result, _ Link, _ int) {
		r.Verdict = model.VerdictFailed
	}, "3 links not judged", "", "could not be judged: 3"},
	{"an unsteady outlier", AllPairs, 2, func(r *model.Result, l Link, before int) {
		r.BitsPerSecond = []float64{100, 180, 60, 130}[before%4] * (0.8 + 0.2*float64(l.From))
	}, "1 link not judged", "", "neither confirmed nor cleared: 1"},
}

var soundCases = []verdictCase{
	{"starved at first", AllPairs, 4, func(r *model.Result, l Link, before int) {
		if before < 2 {
			starve(r, l, 2)
		}
	}, "0 faults", "", "from 100"},
	{"no figure at first", AllPairs, 4, func(r *model.Result, l Link, before int) {
		if l.From == 1 && before == 0 {
			r.BitsPerSecond = 0
		}
	}, "0 faults", "", "12 links measured"},
	{"one sender of three is faster", AllPairs, 3, func(r *model.Result, l Link, _ int) {
		r.BitsPerSecond += 10 * float64(bit(l.From == 0))
	}, "0 faults", "", "to 110"},
	{"one host of four is a third faster", Quick, 4, func(r *model.Result, l Link, _ int) {
		r.BitsPerSecond += 33 * float64(bit(l.touches(0)))
	}, "0 faults", "", "to 133"},
	{"two hosts of sixteen are close", AllPairs, 16, func(r *model.Result, l Link, _ int) {
		r.BitsPerSecond += 100 * float64(bit(l.From+l.To == 1))
	}, "0 faults", "", "to 200"},
	{"all slow down after one link has", AllPairs, 4, func(r *model.Result, l Link, before int) {
		r.BitsPerSecond -= 40 * float64(bit(before > 0 || l == Link{1, 2}))
	}, "0 faults", "", "slow and then fine"},
}

func TestVerdicts(t *testing.T) {
	for want, cases := range map[Judgement][]verdictCase{
		{Verdict: model.VerdictFailed, Faulty: true}: faultCases, {Verdict: model.VerdictFailed}: doubtCases, {Verdict: model.VerdictPassed}: soundCases,
	} {
		for _, c := range cases {
			t.Run(c.name, func(t *testing.T) {
				live := perform(c.pattern, c.hosts, c.alter)
				m := throughHistory(t, live)
				got, summary := m.Judge(), strings.Join(m.Summary(), "\n")
				if got.Verdict != want.Verdict || got.Faulty != want.Faulty || !strings.HasPrefix(got.Brief, c.brief) || strings.Join(blamed(m), " ") != c.blames ||
					!strings.Contains(summary, c.says) || strings.Contains(summary, "Nothing is at fault") != (want.Verdict == model.VerdictPassed) {
					t.Errorf("got %+v and %v:\n%s", got, blamed(m), summary)
				}
				if got != live.Judge() || m.Text(20) != live.Text(20) || !slices.Equal(m.Summary(), live.Summary()) {
					t.Errorf("before it was stored: %+v, %q", live.Judge(), live.Summary())
				}
			})
		}
	}
}

func TestLatencyIsJudgedAgainstTheTypicalLink(t *testing.T) {
	r := numbered(AllPairs, 4)
	r.found.IsLatency, r.found.Threshold = true, UsualLatencyFactor
	r.test = func(_ context.Context, _ model.Spec, pair run.Pair) (result model.Result) {
		result.Spec.Test, result.Latency = "send_lat", &model.Latency{P50: 2000}
		if l := r.linkOf(pair); l.touches(3) {
			result.Latency.P50 = 5000
		} else if l == (Link{0, 1}) {
			result.Latency.P50 = 900
		}
		return result
	}
	r.runAll(t.Context())
	if fmt.Sprint(blamed(&r.found)) != "[host[3]]" {
		t.Errorf("%q", r.found.Summary())
	}
}

func TestAStoredMeshThatWasGradedByItsBestLinkStillIs(t *testing.T) {
	var m Map
	if err := json.Unmarshal([]byte(`{"hosts":["a","b","c"],"pattern":"all-pairs","threshold":0.93,"gone":["","",""],
		"rails":[{"cells":[[0,1,110,0,0],[0,2,200,0,0,0,0,1],[1,0,100,0,1],[1,2,105,0,0],[2,0,105,0,0],[2,1,105,0,0]]}],
		"blames":[{"kind":"direction","hosts":["b","a"],"detail":"slow"}]}`), &m); err != nil {
		t.Fatal(err)
	}
	for _, m := range []*Map{&m, throughHistory(t, &m)} {
		if got := m.Describe(m.Rails[0], Link{1, 0}); !strings.Contains(got, "91% of the best (run alone)") || m.Judge().Brief != "1 fault" {
			t.Errorf("%s; %+v", got, m.Judge())
		}
	}
}
