package accept

import (
	"strings"
	"testing"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/run"
	"github.com/bandscope/bandscope/internal/mesh"
)

func configOf(file string) (Config, error) {
	c := NewConfig(model.Spec{}, run.Pair{}, []string{"127.0.0.1:1", "127.0.0.1:2"})
	if err := c.read([]byte(file)); err != nil {
		return c, err
	}
	return c, c.Validate()
}

func TestAFileChangesGoalsAndSteps(t *testing.T) {
	c, err := configOf("\ufeffbudget = \"30m\"\r\nmin_link_share = 0.85\r\nmax-latency = 5us\r\nsize = \"256K\"\r\n" +
		"[Subnet]\r\nenabled = false\r\n[bandwidth]\r\npattern = \"quick\"\r\ntest = \"read_bw\"\r\nqps = 8\r\n")
	if err != nil {
		t.Fatal(err)
	}
	if g := c.Goals; g.Budget != 30*time.Minute || g.LineShare != 0.85 || g.Latency != 5*time.Microsecond {
		t.Errorf("the goals are %+v", g)
	}
	if !c.Plans[Subnet].Off || c.Plans[Bandwidth].Off || c.Plans[Bandwidth].Pattern != mesh.Quick {
		t.Errorf("the plans are %+v", c.Plans)
	}
	tests := testMaker{given: c.Spec, plans: c.Plans, hardware: true}
	for step, want := range map[StepName]string{
		Load:      "write_bw with messages of 256 KiB on 4 queue pairs, for 1s",
		Bandwidth: "read_bw with messages of 256 KiB on 8 queue pairs, for 1s",
		Latency:   "read_lat with messages of 2 B, for 1s",
		Verify:    "send_bw with messages of 64 KiB, for 1s",
	} {
		if s := tests.of(step, time.Second); testInWords(s) != want || s.HasThreshold() || s.Verify != (step == Verify) {
			t.Errorf("%s runs %s, want %s: %+v", step, testInWords(s), want, s)
		}
	}
}

func TestAFileIsRefusedWithItsLine(t *testing.T) {
	for file, want := range map[string]string{
		"\nbugdet = 5":                                 `line 2: "bugdet" is no key`,
		"budget = \"soon\"":                            "line 1: budget: ",
		"[latency]\nmax-latency = 5us":                 "line 2: max-latency holds for the whole acceptance",
		"subnet.enabled = false":                       `"enabled" in a table [subnet]`,
		"duration = 1h\nbudget = 10s":                  "takes 1h0m0s, and the whole budget is 10s",
		"format = 2":                                   "line 1: it has format",
		"size = [1, 2]":                                "line 1: size: ",
		"[thresholds]":                                 "line 1: [thresholds] is no step",
		"[load]\n[LOAD]":                               "line 2: load is given twice",
		"[load]\npattern = \"ring\"":                   `line 2: "pattern" is no key of [load]`,
		"[doctor]\nenabled = \"maybe\"":                "line 2: enabled: ",
		"[latency]\npattern = \"bisection\"":           "line 2: pattern: ",
		"[latency]\ntest = \"write_bw\"":               "line 2: test: write_bw does not measure",
		"transport = \"tcp\"\n[load]\nmtu = 1024":      "mtu does not apply to the load step",
		"max-latency = \"2us\"\n[latency]\nenabled=no": "would judge nothing",
	} {
		if _, err := configOf(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", file, err, want)
		}
	}
}

func TestThePatternFitsTheBudget(t *testing.T) {
	for _, c := range []struct {
		hosts    int
		switched bool
		budget   time.Duration
		pattern  mesh.Pattern
		duration time.Duration
	}{
		{16, false, UsualBudget, mesh.AllPairs, 500 * time.Millisecond},
		{100, false, UsualBudget, mesh.AllPairs, 500 * time.Millisecond},
		{100, true, UsualBudget, mesh.Cables, 500 * time.Millisecond},
		{1000, false, UsualBudget, mesh.Quick, 500 * time.Millisecond},
		{1000, false, 5 * time.Second, mesh.Quick, shortestTest},
		{2000, false, longestBudget, mesh.Quick, 500 * time.Millisecond},
	} {
		b := newBench(c.hosts)
		for _, host := range b.found.Hosts {
			for i := range host.Cards {
				host.Cards[i].PortGUID, host.Cards[i].Switched = 1, c.switched
			}
		}
		got := b.meshConfig(Bandwidth, allowance(c.budget, []StepName{Bandwidth, Latency, Verify})/2)
		if got.Pattern != c.pattern || got.Spec.Duration != c.duration {
			t.Errorf("%+v runs %s for %v", c, got.Pattern, got.Spec.Duration)
		}
	}
}
