package drift

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/doctor"
)

// cluster is sound, with four cards on each host whose figures scatter by a share.
func cluster(seed uint64, hosts int, scatter float64) *accept.Acceptance {
	random := rand.New(rand.NewPCG(seed, 0))
	near := func(figure float64) float64 { return figure * (1 + scatter*random.NormFloat64()) }
	a := &accept.Acceptance{ID: fmt.Sprint("id", seed), Started: time.Unix(int64(seed), 0)}
	a.Verdict, a.Steps = model.VerdictPassed, []accept.Step{{Name: accept.Verify, State: accept.Done}}
	for h := range hosts {
		host := accept.Host{Name: fmt.Sprintf("gpu%02d", h+1), Kernel: "6.8", Verdict: model.VerdictPassed}
		for c := range 4 {
			host.Cards = append(host.Cards, accept.Card{
				Device: fmt.Sprint("mlx5_", c), Port: 1, Firmware: "28.39", PCIeLink: "Gen5x16", GUID: fmt.Sprint(h, ":", c),
				FarEnd: fmt.Sprintf("leaf%d:%d", c, h+1), Sends: near(390e9), Receives: near(390e9), Latency: near(2000),
			})
		}
		a.Hosts = append(a.Hosts, host)
	}
	return a
}

func eachCard(hosts []accept.Host, change func(*accept.Card)) {
	for _, host := range hosts {
		for i := range host.Cards {
			change(&host.Cards[i])
		}
	}
}

func finding(status doctor.Status, kind, card string, hosts ...string) accept.Finding {
	return accept.Finding{Status: status, Kind: kind, Hosts: hosts, Card: card, Summary: kind + " fault", Steps: []accept.StepName{accept.Verify}}
}

func between(a, b *accept.Acceptance) *Comparison { return Between(SideOf("old", a), SideOf("new", b)) }

// says looks for phrases in the text, wherever its lines were broken. One that starts with ! must be absent.
func says(t *testing.T, c *Comparison, phrases ...string) {
	t.Helper()
	var out strings.Builder
	if err := c.Write(&out); err != nil {
		t.Fatal(err)
	}
	flat := strings.Join(strings.Fields(out.String()), " ")
	for _, phrase := range phrases {
		if words, absent := strings.CutPrefix(phrase, "!"); strings.Contains(flat, words) == absent {
			t.Errorf("want %q of:\n%s", phrase, &out)
		}
	}
}

func TestScatterAloneIsNoChange(t *testing.T) {
	for _, hosts := range []int{2, 4, 16, 100} {
		for _, scatter := range []float64{0, 0.002, 0.02} {
			var alarms int
			for seed := range uint64(20) {
				if between(cluster(2*seed, hosts, scatter), cluster(2*seed+1, hosts, scatter)).Verdict != "no clear difference" {
					alarms++
				}
			}
			if alarms > 1 {
				t.Errorf("%d hosts that scatter by %g differ in %d of 20 comparisons", hosts, scatter, alarms)
			}
		}
	}
}

func TestWhatGotWorseStandsBesideWhatChanged(t *testing.T) {
	a, b := cluster(1, 16, 0), cluster(2, 16, 0)
	eachCard(b.Hosts, func(c *accept.Card) { c.Firmware = "28.40" })
	b.Hosts[2].Cards[1].Sends, b.Hosts[2].Cards[1].PCIeLink = 195e9, "Gen5x8"
	b.Hosts[4].Cards[0].Latency, b.Hosts[4].Kernel = 3000, "6.9"
	b.Hosts[6].Cards[3].GUID = "new"
	b.Hosts[8].Cards[2].FarEnd = "leaf9:1"
	b.Hosts[10].Cards = b.Hosts[10].Cards[:3]
	b.Hosts[15].Name = "gpu\x1b17"
	a.Findings = []accept.Finding{finding(doctor.Fail, "corruption", "mlx5_3", "gpu07"), finding(doctor.Warn, "mtu", "", "gpu01")}
	b.Findings = []accept.Finding{finding(doctor.Fail, "pcie-link", "mlx5_1", "gpu03"), finding(doctor.Warn, "mtu", "", "gpu01")}
	says(t, between(a, b),
		"worse: 1 new finding, 2 cards slower, 1 host missing, 1 card missing; 1 cleared finding",
		"Worse gpu03 mlx5_1 new: pcie-link fault sends 390.0 Gb/s → 195.0 Gb/s (-50%) changed: PCIe link Gen5x16 → Gen5x8 gpu11",
		"gpu11 mlx5_3 missing", "gpu16 missing", "(+50%) changed: kernel 6.8 → 6.9",
		"Better gpu07 mlx5_3 cleared: corruption fault changed: replaced: GUID 6:3 → new", "Came gpu17",
		"Changed firmware 28.39 → 28.40 on all 59 cards far end leaf2:9 → leaf9:1 on gpu09 mlx5_2 Typical",
		"Both have 1 finding", "!mtu fault", "!\x1b")
}

func TestALossEverywhereOrOnHalfIsOneBlock(t *testing.T) {
	slow := func(c *accept.Card) { c.Sends, c.Firmware = 0.8*c.Sends, "28.40" }
	a, b := cluster(1, 64, 0.001), cluster(2, 64, 0.001)
	eachCard(b.Hosts[:32], slow)
	says(t, between(a, b), "128 cards slower", "Worse gpu[01-32] mlx5_0, mlx5_1, mlx5_2, mlx5_3 sends",
		"changed: firmware 28.39 → 28.40 Typical", "!everywhere", "!Better")
	eachCard(b.Hosts[32:], slow)
	b.Hosts[0].Cards[0].Sends /= 2
	says(t, between(a, b), "worse: slower everywhere, 1 card slower", "Worse everywhere sends",
		"(-20%) changed: firmware 28.39 → 28.40 gpu01 mlx5_0 sends", "on all 256 cards")
	says(t, between(b, a), "better: faster everywhere, 1 card faster", "B is the older")
	eachCard(b.Hosts, func(c *accept.Card) { c.GUID += "0" })
	says(t, between(a, b), "GUID on 255 cards, such as 0:1 → 0:10 on gpu01 mlx5_1")
}

func TestAFindingIsClearedOnlyIfItWasLookedFor(t *testing.T) {
	a, b := cluster(1, 4, 0), cluster(2, 4, 0)
	a.Findings = []accept.Finding{finding(doctor.Fail, "corruption", "mlx5_0", "gpu01"), finding(doctor.Warn, "firmware", "", "gpu02")}
	b.Findings = []accept.Finding{finding(doctor.Fail, "unreachable", "", "gpu01"), finding(doctor.Fail, "firmware", "", "gpu02")}
	b.Hosts[0] = accept.Host{Name: "gpu01", Gone: "no route"}
	says(t, between(a, b), "worse: 2 new findings Worse", "B did not test for 1 finding", "!cleared", "!missing")
	mended := cluster(3, 4, 0)
	mended.Findings = []accept.Finding{finding(doctor.Warn, "firmware", "", "gpu01", "gpu02")}
	says(t, between(b, mended), "better: 1 cleared finding", "!Worse")
	b = cluster(2, 4, 0)
	b.Steps[0].State = accept.Skipped
	says(t, between(a, b), "Only A finished verify", "B did not test for 2 findings", "!cleared")
}

func TestTheGateHasTheRulesOfRuns(t *testing.T) {
	for want, change := range map[string]func(b *accept.Acceptance){
		"passed: 48 of 48 figures; at gpu02 mlx5_0 sends, B has 95%":  func(b *accept.Acceptance) { b.Hosts[1].Cards[0].Sends *= 0.95 },
		"failed: 1 of 48 figures; at gpu02 mlx5_0 latency, B has 50%": func(b *accept.Acceptance) { b.Hosts[1].Cards[0].Latency *= 2 },
		"failed: B did not pass":           func(b *accept.Acceptance) { b.Verdict = model.VerdictFailed },
		"failed: B lacks 12 figures of A":  func(b *accept.Acceptance) { b.Hosts = b.Hosts[1:] },
		"failed: B lacks 48 figures of A":  func(b *accept.Acceptance) { b.Hosts = nil },
		`refused: "old" lacks 1 figure`:    func(b *accept.Acceptance) { b.Hosts[0].Cards[0].Loaded = 1 },
		"have runs in common, so":          func(b *accept.Acceptance) { b.Earlier = []string{"id1"} },
		"measure different things (size n": func(b *accept.Acceptance) { b.Spec.Size = 4096 },
	} {
		b := cluster(2, 4, 0)
		change(b)
		c := between(cluster(1, 4, 0), b)
		var got string
		if err := c.FailBelow(0.95); err != nil {
			got = "refused: " + err.Error()
		} else if got = c.Gate.Reason; c.Gate.Failed != strings.HasPrefix(got, "failed") {
			t.Errorf("the gate is %+v", c.Gate)
		}
		if !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestABusyHostClearsNoFinding(t *testing.T) {
	a, b := cluster(1, 16, 0.004), cluster(2, 16, 0.004)
	a.Findings = []accept.Finding{finding(doctor.Fail, "slow", "mlx5_0", "gpu02")}
	a.Findings[0].Steps = []accept.StepName{accept.Load}
	b.Unjudged, b.Hosts[1].Verdict = []string{"The load step is not judged on gpu02."}, ""
	says(t, between(a, b), "B did not test for 1 finding", "B could not judge gpu02", "!cleared")
}

func TestABusyHostsFiguresAreNeitherWorseNorBetter(t *testing.T) {
	idle, busy := cluster(1, 16, 0.004), cluster(2, 16, 0.004)
	eachCard(busy.Hosts[1:2], func(card *accept.Card) { card.Sends /= 2 })
	says(t, between(idle, busy), "worse: 4 cards slower")
	busy.Unjudged, busy.Hosts[1].Verdict = []string{"The bandwidth step is not judged on gpu02."}, ""
	says(t, between(idle, busy), "no clear difference", "B could not judge gpu02", "!Worse")
	says(t, between(busy, idle), "no clear difference", "A could not judge gpu02", "!Better")
	if err := between(busy, idle).FailBelow(0.95); err == nil || !strings.Contains(err.Error(), "lacks 12 figures") {
		t.Errorf("a gate against the figures of a busy host gave %v", err)
	}
}
