package accept_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/accept/accepttest"
	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/topology"
	"github.com/bandscope/bandscope/internal/units"
)

type simulation = accepttest.Cluster

func textOf(t *testing.T, a *accept.Acceptance) string {
	t.Helper()
	var out strings.Builder
	if err := a.Text(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func outlines(a *accept.Acceptance) []string {
	return lists.Map(a.Findings, func(f accept.Finding) string {
		return strings.Join(strings.Fields(fmt.Sprint(f.Status, " ", f.Kind, " ", units.HostRanges(f.Hosts), " ", f.Steps)), " ")
	})
}

func TestFivePlantedFaultsAreFiveFindings(t *testing.T) {
	for _, hosts := range []int{16, 64} {
		a := accepttest.Simulated(hosts, 4, true)
		want := []string{
			"fail unreachable gpu06 [doctor]", "fail corruption gpu05 [verify]",
			"fail pcie-link gpu02 [doctor inventory load bandwidth]", "fail slow gpu03 [load bandwidth]",
			"fail firmware gpu04 [inventory]",
		}
		if !slices.Equal(outlines(a), want) || a.Faulty != "gpu[02-06]" || a.Sound != fmt.Sprintf("gpu[01,07-%d]", hosts) {
			t.Fatalf("%q in:\n%s", outlines(a), textOf(t, a))
		}
		if f := a.Findings[2]; f.Card != "mlx5_3" || f.Slot != "4" || f.SwitchPort != "leaf4:2" || a.Unjudged != nil {
			t.Errorf("%+v, and not judged: %q", f, a.Unjudged)
		}
		first := a.Conclusion
		if a.Judge(); !reflect.DeepEqual(first, a.Conclusion) {
			t.Error("a second judging differs")
		}
		t.Log(textOf(t, a))
	}
}

func everywhere(int, int, int) bool { return true }

// slowInLoad has every card share its setback with a neighbour's.
func slowInLoad(c *simulation, share float64) {
	for host := range c.Hosts {
		for card := range c.Hosts[host].Cards {
			for _, receiving := range []bool{false, true} {
				c.SetBack(host, card, accept.Setback{
					Step: accept.Load, Kind: accept.SlowRun, Receiving: receiving, Shared: true,
					Partners: []string{c.Hosts[host^1].Name}, BitsPerSecond: share * accepttest.Line,
				})
			}
		}
	}
}

func onEveryHost(c *simulation, plant func(host int)) {
	for host := range c.Hosts {
		plant(host)
	}
}

func subnetCheck(c *simulation, check, subject, detail string) {
	step := &c.Steps[2]
	step.Checks = append(step.Checks, doctor.SubnetFinding{Finding: doctor.Finding{
		Host: "subnet", Check: check, Subject: subject, Status: doctor.Fail, Detail: detail, Fix: "reseat the cable",
	}})
}

func slowTrunk(c *simulation) {
	c.Hold(0.25, func(from, to, card int) bool { return card == 0 && from < 2 && to >= 6 })
	blame := c.Blame("cable", 0, 0, 6)
	blame.Share, blame.Parts = 0.25, []mesh.Part{{Kind: "cable", Name: "the cable leaf1:33 – spine1:1", Cables: []mesh.Cable{{
		A: mesh.CableEnd{End: topology.End{Port: 33}, Description: "leaf1"},
		B: mesh.CableEnd{End: topology.End{Port: 1}, Description: "spine1"},
	}}}}
}

var judgeCases = map[string]struct {
	plant func(c *simulation)
	// findings are parted by semicolons, and says is somewhere in the text.
	findings, faulty, unproven, says string
	passes                           bool
}{
	"sound": {plant: func(*simulation) {}, passes: true, says: "8 of 8 hosts sound"},
	"slow everywhere": {
		plant:    func(c *simulation) { c.Hold(0.25, everywhere); slowInLoad(c, 0.25) },
		findings: "fail slow [load bandwidth]", unproven: "gpu[01-08]", says: "slow everywhere, at 25% of line rate",
	},
	"one rail slow everywhere": {
		plant:    func(c *simulation) { c.Hold(0.5, func(_, _, card int) bool { return card == 1 }) },
		findings: "fail slow [bandwidth]", unproven: "gpu[01-08]", says: "cluster mlx5_1/1:",
	},
	"slow everywhere, and one host slower": {
		plant:    func(c *simulation) { c.Hold(0.8, everywhere); c.SlowSender(2) },
		findings: "fail slow gpu03 [load bandwidth];fail slow [bandwidth]", faulty: "gpu03", unproven: "gpu[01-02,04-08]",
	},
	"every slot too slow": {
		plant: func(c *simulation) {
			c.Hold(0.6, everywhere)
			onEveryHost(c, func(host int) {
				for _, card := range c.Hosts[host].Cards {
					c.Check(host, doctor.Warn, "pcie-bandwidth", card.Device, "it carries less", "")
				}
			})
		},
		findings: "fail pcie-link gpu[01-08] [doctor bandwidth]", faulty: "gpu[01-08]",
	},
	"a host just short of the goal, and like the others": {
		plant: func(c *simulation) {
			c.Hold(0.92, everywhere)
			c.Hold(0.88, func(_, to, _ int) bool { return to == 3 })
		},
		findings: "fail slow gpu04 [bandwidth]", faulty: "gpu04", says: "it receives at only 88%",
	},
	"a goal for latency": {
		plant:    func(c *simulation) { c.Goals.Latency = 1500 },
		findings: "fail latency [latency]", unproven: "gpu[01-08]", says: "--max-latency 1.5µs",
	},
	"an unknown line": {
		plant: func(c *simulation) {
			c.Hold(0.25, everywhere)
			onEveryHost(c, func(host int) { c.Hosts[host].Cards[0].Line, c.Hosts[host].Cards[1].Line = 0, 0 })
		},
		passes: true, says: "Line rate was not judged on gpu[01-08]",
	},
	"a pair": {
		plant: func(c *simulation) {
			c.Hold(0.5, func(from, to, _ int) bool { return from == 1 && to == 4 })
			c.Blame("direction", 0, 1, 4)
			c.Blame("direction", 1, 1, 4)
		},
		findings: "fail slow gpu[02,05] [bandwidth]", unproven: "gpu[02,05]",
	},
	"the partner of a narrow card": {
		plant: func(c *simulation) {
			c.Narrow(2, 1)
			c.SetBack(3, 1, accept.Setback{
				Step: accept.Load, Kind: accept.SlowRun, Shared: true, Partners: []string{"gpu03"}, BitsPerSecond: 2e11,
			})
		},
		findings: "fail pcie-link gpu03 [doctor inventory load bandwidth]", faulty: "gpu03",
	},
	"two narrow cards of two hosts": {
		plant: func(c *simulation) { c.Narrow(2, 1); c.Narrow(5, 1) },
		findings: "fail pcie-link gpu03 [doctor inventory load bandwidth];" +
			"fail pcie-link gpu06 [doctor inventory load bandwidth]", faulty: "gpu[03,06]",
	},
	"a hop that two cards share": {
		plant: func(c *simulation) {
			for card := range 2 {
				c.SetBack(4, card, accept.Setback{
					Step: accept.Load, Kind: accept.SlowRun, BitsPerSecond: 2e11,
					Limit: model.Limit{Kind: "pcie", Detail: "the shared PCIe link above 0000:10:00.0"},
				})
			}
		},
		findings: "fail pcie-link gpu05 [load]", faulty: "gpu05", says: "--cards mlx5_0/1,mlx5_1/1",
	},
	"a cable between switches": {
		plant: func(c *simulation) {
			slowTrunk(c)
			subnetCheck(c, "link-width", "leaf1:33", "the link to spine1:1 runs at 1xNDR, and its like at 4x")
			subnetCheck(c, "link-errors", "spine1:1", "errors grow on the link to leaf1:33: symbol_error +7")
		},
		findings: "fail fabric [subnet bandwidth]", says: "leaf1:33",
	},
	"a host's cable": {
		plant: func(c *simulation) {
			subnetCheck(c, "link-width", "leaf2:3", "the link to gpu03 mlx5_1 runs at 2xNDR, and its like at 4x")
			c.Differ(2, "same-rate", "mlx5_1/1", "200 Gb/s", "400 Gb/s")
			c.Check(2, doctor.Warn, "link-health", "mlx5_1/1", "the link has had 9 flaps", "reseat it")
			c.Blame("port", 1, 2)
		},
		findings: "fail link-rate gpu03 [doctor inventory subnet bandwidth]", faulty: "gpu03", says: "switch port leaf2:3",
	},
	"a port that is down": {
		plant: func(c *simulation) {
			c.Check(0, doctor.Fail, "port-state", "mlx5_0/1", "DOWN: the port has no link", "check the cable")
			c.Differ(0, "same-state", "mlx5_0/1", "DOWN", "ACTIVE")
			c.Hold(0, func(from, to, card int) bool { return card == 0 && from*to == 0 })
			c.Blame("card", 0, 0)
		},
		findings: "fail port-down gpu01 [doctor inventory bandwidth]", faulty: "gpu01",
	},
	"newer firmware, and a governor everywhere": {
		plant: func(c *simulation) {
			c.Differ(1, "same-firmware", "mlx5_0", "28.100.1", "28.39.3004")
			onEveryHost(c, func(host int) { c.Check(host, doctor.Warn, "cpu-governor", "host", "powersave", "cpupower") })
		},
		findings: "warn cpu-governor gpu[01-08] [doctor];warn firmware gpu02 [inventory]", passes: true,
	},
	"a failed check that all share": {
		plant: func(c *simulation) {
			onEveryHost(c, func(host int) { c.Check(host, doctor.Fail, "memlock", "host", "64 KiB", "ulimit -l") })
			c.Hold(0, everywhere)
		},
		findings: "fail memlock gpu[01-08] [doctor]", faulty: "gpu[01-08]",
	},
	"a starved link": {
		plant: func(c *simulation) {
			c.Hold(accepttest.Starved, func(from, to, _ int) bool { return from == 0 && to == 1 })
		},
		unproven: "gpu[01-02]", says: "kept off their cores",
	},
	"a card that is slow only beside the others": {
		plant: func(c *simulation) {
			c.SetBack(4, 0, accept.Setback{Step: accept.Load, Kind: accept.SlowRun, BitsPerSecond: 2e11})
		},
		findings: "fail slow gpu05 [load]", faulty: "gpu05", says: "fix look at what the host's cards share",
	},
	"GPU memory that fails everywhere": {
		plant: func(c *simulation) {
			onEveryHost(c, func(host int) {
				c.SetBack(host, 0, accept.Setback{
					Step: accept.Load, Kind: accept.FailedRun, Shared: true, Partners: []string{c.Hosts[host^1].Name}, Error: "no libcuda",
				})
			})
		},
		findings: "fail failure [load]", unproven: "gpu[01-08]", says: "--memory host leaves the GPUs out",
	},
	"another token": {
		plant:    func(c *simulation) { c.Kill(1); c.Hosts[1].Gone = "wrong token for the agent at gpu02" },
		findings: "fail unreachable gpu02 [doctor]", faulty: "gpu02", says: "the same token",
	},
	"a card that the budget left without a figure": {
		plant:    func(c *simulation) { c.Hosts[1].Cards[1].Loaded, c.Steps[3].LeftOut = 0, []string{"No room."} },
		unproven: "gpu02", says: "UNSURE: 8 hosts, not all judged",
	},
	"no traffic": {
		plant: func(c *simulation) {
			for i := 3; i < len(c.Steps); i++ {
				c.Steps[i].State = accept.Skipped
			}
		},
		passes: true, says: "8 of 8 hosts sound, but no traffic was sent",
	},
	"a starved load": {
		plant:    func(c *simulation) { c.SetBack(3, 0, accept.Setback{Step: accept.Load, Kind: accept.StarvedRun}) },
		unproven: "gpu04",
	},
	"an outlier that was not confirmed": {
		plant:    func(c *simulation) { c.Hold(0.5, func(from, to, _ int) bool { return from == 0 && to == 7 }) },
		unproven: "gpu[01,08]", says: "neither confirmed",
	},
	"a card that was never verified": {
		plant:    func(c *simulation) { c.Hosts[1].Cards[1].Verified, c.Hosts[1].Cards[1].VerifiedOut = 0, 0 },
		unproven: "gpu02",
	},
	"interrupted before a second partner": {
		plant: func(c *simulation) {
			slowInLoad(c, 0.5)
			c.Hold(0.5, everywhere)
			c.Steps[3].State, c.Steps[4].State = accept.Interrupted, accept.Interrupted
		},
		unproven: "gpu[01-08]", says: "UNFINISHED: ",
	},
	"a slow card beside errors that slow nothing": {
		plant: func(c *simulation) {
			subnetCheck(c, "link-errors", "spine1:1", "errors grow on the link to leaf1:33: symbol_error +7")
			c.SetBack(4, 0, accept.Setback{Step: accept.Load, Kind: accept.SlowRun, BitsPerSecond: 2e11})
		},
		findings: "fail fabric [subnet];fail slow gpu05 [load]", faulty: "gpu05", says: "--min-link-share 90%",
	},
	"a slow group": {
		plant: func(c *simulation) {
			c.Hold(0.5, func(from, to, card int) bool { return card == 0 && from < 3 != (to < 3) })
			c.Blame("group", 0, 0, 1, 2)
		},
		findings: "fail fabric [bandwidth]", says: "the way to gpu[01-03]",
	},
	"interrupted": {
		plant:    func(c *simulation) { c.OldFirmware(0); c.Steps[6].State = accept.Interrupted },
		findings: "fail firmware gpu01 [inventory]", faulty: "gpu01", unproven: "gpu[02-08]", says: "did not finish: verify",
	},
}

func TestJudge(t *testing.T) {
	for name, want := range judgeCases {
		t.Run(name, func(t *testing.T) {
			c := accepttest.New(8, 2)
			want.plant(c)
			a := c.Judged()
			out := textOf(t, a)
			unwrapped := strings.Join(strings.Fields(out), " ")
			if strings.Join(outlines(a), ";") != want.findings || a.Faulty != want.faulty || a.Unproven != want.unproven ||
				(a.Verdict == model.VerdictPassed) != want.passes || !strings.Contains(unwrapped, want.says) {
				t.Errorf("%q in:\n%s", outlines(a), out)
			}
			for _, f := range a.Findings {
				if f.Summary == "" || f.Fix == "" || f.Command == "" || len(f.Evidence) != len(f.Steps) {
					t.Errorf("incomplete: %+v", f)
				}
			}
			t.Log(out)
		})
	}
}

func TestTextIsTextAndFitsTheScreen(t *testing.T) {
	c := accepttest.New(8, 8)
	c.Hosts[2].Name, c.Hosts[2].Address = "a\x1b[2J\nb", "x'; rm $HOME"
	c.Hosts[2].Cards[0].FarEnd, c.Launcher = "leaf\x07\n1:3", "kubectl"
	c.SlowSender(2)
	c.Narrow(3, 0)
	out := textOf(t, c.Judged())
	for line := range strings.Lines(out) {
		if line = strings.TrimSuffix(line, "\n"); strings.ContainsAny(line, "\x1b\x07") ||
			ansi.StringWidth(line) > 80 && !strings.HasPrefix(line, "    test ") {
			t.Errorf("%q", line)
		}
	}
	if want := `--from 'x'\''; rm $HOME' --launcher '<your kubectl launcher>'`; !strings.Contains(out, want) {
		t.Errorf("want %s in:\n%s", want, out)
	}
}

func TestLinksHaveTheLatestFigure(t *testing.T) {
	a, repaired := accepttest.Simulated(3, 2, true), accepttest.Simulated(2, 2, false)
	a.Steps[4].Meshes = append(a.Steps[4].Meshes, repaired.Steps[4].Meshes...)
	links := slices.Collect(a.Links())
	missed := lists.Filter(links, func(l accept.Link) bool { return l.Missed })
	// gpu03 sends on four, and one of the narrow card's is left.
	if len(links) != 2*2*6 || len(missed) != 5 || links[0].Share < 0.98 || links[0].Grade != mesh.Fine {
		t.Errorf("%d links, of which these missed: %+v", len(links), missed)
	}
}

func TestABusyHostLeavesItsPartnersProven(t *testing.T) {
	c := accepttest.New(8, 2)
	c.Hold(accepttest.Starved, func(from, to, _ int) bool { return from == 2 || to == 2 })
	a := c.Judged()
	for _, step := range a.Steps {
		for _, record := range step.Meshes {
			record.Map.Busy = []string{a.Hosts[2].Address}
		}
	}
	if a.Judge(); a.Unproven != "gpu03" || a.Outcome() != accept.Unsure {
		t.Error(textOf(t, a))
	}
}
