package drift

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/compare"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/units"
)

// settingsOf has the options that were given, and then the goals, which decide what is a finding.
func settingsOf(a *accept.Acceptance) []report.Fact {
	facts := lists.Map(spec.Options(), func(option spec.Option) report.Fact {
		return report.Fact{Label: option.Name, Text: option.Get(a.Spec)}
	})
	var bandwidth string
	if a.Goals.Bandwidth > 0 {
		bandwidth = units.BitRate(a.Goals.Bandwidth)
	}
	return append(facts,
		report.Fact{Label: "goal for the share of line rate", Text: report.Known("%.4g%%", 100*a.Goals.LineShare)},
		report.Fact{Label: "goal for bandwidth", Text: bandwidth},
		report.Fact{Label: "goal for latency", Text: report.Known("%v", a.Goals.Latency)},
		report.Fact{Label: "outlier-below", Text: report.Known("%g", a.Goals.OutlierBelow)},
		report.Fact{Label: "outlier-above", Text: report.Known("%g", a.Goals.OutlierAbove)},
		report.Fact{Label: "budget", Text: report.Known("%v", a.Goals.Budget)})
}

func stepsDone(a *accept.Acceptance) []accept.StepName {
	done := lists.Filter(a.Steps, func(step accept.Step) bool { return step.State == accept.Done })
	return lists.Map(done, func(step accept.Step) accept.StepName { return step.Name })
}

// compareSetUps finds how the two were asked for different things, or did different steps.
func (c *Comparison) compareSetUps() {
	c.Options = []report.Difference{}
	ofB := settingsOf(c.B.whole)
	for i, fact := range settingsOf(c.A.whole) {
		if fact.Text == ofB[i].Text {
			continue
		}
		difference := report.Difference{Name: fact.Label, A: cmp.Or(fact.Text, "none"), B: cmp.Or(ofB[i].Text, "none")}
		if c.Options = append(c.Options, difference); compare.Defines(fact.Label) {
			c.Unlike = report.Join(", ", c.Unlike, difference.Name+" "+difference.A+" and "+difference.B)
		}
	}
	if onA, onB := onSockets(c.A.whole), onSockets(c.B.whole); onA != onB {
		c.Unlike = report.Join(", ", c.Unlike, "sockets and RDMA cards")
	}
	done := [2][]accept.StepName{stepsDone(c.A.whole), stepsDone(c.B.whole)}
	for i, side := range []string{"A", "B"} {
		if doubted := []Side{c.A, c.B}[i].doubted(); doubted != nil {
			c.note("%s could not judge %s, so no figure is compared there.", side, units.HostRanges(doubted))
		}
		if only := lists.Filter(done[i], func(s accept.StepName) bool { return !slices.Contains(done[1-i], s) }); only != nil {
			c.note("Only %s finished %s.", side, joined(only))
		}
	}
	if c.shareRuns() {
		c.ungateable = fmt.Errorf("%q and %q have runs in common", c.A.Name, c.B.Name)
		c.note("A and B have runs in common, so only what was repeated can differ.")
	} else if c.B.Started.Before(c.A.Started) {
		c.note("B is the older of the two.")
	}
}

func onSockets(a *accept.Acceptance) bool {
	return slices.ContainsFunc(a.Hosts, func(h accept.Host) bool { return len(h.Cards) > 0 && h.Cards[0].Device == "" })
}

// shareRuns holds if the two are one, or one repeats a part of the other, or both of a third.
func (c *Comparison) shareRuns() bool {
	lineage := func(a *accept.Acceptance) []string { return append([]string{a.ID}, a.Earlier...) }
	return slices.ContainsFunc(lineage(c.A.whole), func(id string) bool { return slices.Contains(lineage(c.B.whole), id) })
}
