package export

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/junit"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/units"
)

// An acceptanceReport reads an acceptance's record. It concludes nothing of its own.
type acceptanceReport struct {
	*cluster
	*accept.Acceptance
}

func clusterOfAcceptance(r history.Record) *cluster {
	c := &cluster{record: r, kind: "Cluster acceptance"}
	a := acceptanceReport{c, r.Acceptance}
	c.brief, c.doubts = text.Printable(report.Known(", %s", a.Brief)), text.PrintableAll(a.Unjudged)
	c.hosts = lists.Map(a.Hosts, func(h accept.Host) clusterHost { return clusterHost{h.Name, h.Verdict, h.Gone != ""} })
	c.title = cmp.Or(text.Printable(r.Label), a.name())
	c.findings, c.ranges = lists.Map(a.Findings, acceptanceFinding), hostRanges(a.Sound, a.Faulty, a.Unproven)
	if outcome := a.Outcome(); outcome == accept.Unsure || outcome == accept.Unfinished {
		c.doubt = outcome
	}
	c.scope = a.scopeOfPass()
	c.blame()
	for _, step := range a.Steps {
		if c.checks = append(c.checks, a.caseOfStep(step)); len(step.Meshes) > 0 {
			c.surveys = append(c.surveys, a.survey(step))
		}
	}
	c.cards, c.inventory, c.coverage, c.method = a.cardFigures, a.equipment, a.reach, a.howItRan
	return c
}

func (a acceptanceReport) scopeOfPass() string {
	steps := lists.Filter(a.Steps, func(step accept.Step) bool { return step.State == accept.Done })
	names := lists.Map(steps, func(step accept.Step) string { return string(step.Name) })
	scope, speed := "These steps found no fault: "+strings.Join(names, ", ")+".",
		"Speed was not judged against the line's rate."
	loaded := slices.Contains(names, string(accept.Load)) || slices.Contains(names, string(accept.Bandwidth))
	if goal := a.goalOf(false); goal != "" && loaded {
		speed = "Bandwidth " + goal + " would have failed."
	}
	return scope + " " + speed
}

// name is the hosts' range if that is short enough for a title.
func (a acceptanceReport) name() string {
	const longestTitle = 40
	if hosts := rangesOf(lists.Map(a.Hosts, func(h accept.Host) string { return h.Name })); len(hosts) <= longestTitle {
		return hosts
	}
	return units.Several(len(a.Hosts), "host")
}

// longestList bounds the hosts of a finding, whose names may make no range.
const longestList = 1000

func acceptanceFinding(f accept.Finding) clusterFinding {
	evidence := evidenceOf(f.Evidence...)
	for i := range min(len(evidence), len(f.Steps)) {
		evidence[i].Name = capitalized(f.Steps[i])
	}
	hosts := rangesOf(f.Hosts)
	subject := clipped(cmp.Or(hosts, f.SwitchPort), 60)
	// Several cards would crowd out the summary.
	if !strings.Contains(f.Card, ",") {
		subject = report.Join(" ", subject, text.Printable(f.Card))
	}
	return clusterFinding{kind: f.Kind, hosts: f.Hosts, finding: finding{
		Status: f.Status, Summary: report.Join(": ", subject, text.Printable(f.Summary)), Evidence: evidence,
		Where: factsOf(fact{"Host", clipped(hosts, longestList)}, fact{"Card", f.Card}, fact{"PCIe slot", f.Slot},
			fact{"Switch port", f.SwitchPort}),
		Fix: text.Printable(f.Fix), Command: text.Printable(f.Command),
	}}
}

// seenBy are the findings to which a step gave evidence.
func (a acceptanceReport) seenBy(step accept.StepName) (failures, warnings []string) {
	for i, f := range a.Findings {
		switch {
		case !slices.Contains(f.Steps, step):
		case a.findings[i].isFailure():
			failures = append(failures, a.findings[i].Summary)
		default:
			warnings = append(warnings, a.findings[i].Summary)
		}
	}
	return failures, warnings
}

func (a acceptanceReport) caseOfStep(step accept.Step) junit.Case {
	one := junit.Case{
		Name: text.Printable(string(step.Name)), Class: string(a.record.Kind) + ".steps", Time: junit.Seconds(step.Took),
		Output: report.Join("\n", text.PrintableAll(slices.Concat([]string{step.Method}, step.LeftOut))...),
	}
	state := &junit.Cause{Type: string(step.State),
		Message: text.Printable(report.Join(": ", string(step.State), step.Method))}
	switch failures, _ := a.seenBy(step.Name); {
	case failures != nil:
		one.Failure = &junit.Cause{Type: "failed", Message: failures[0], Detail: strings.Join(failures, "\n")}
	case step.State == accept.Done:
	case step.State == accept.Skipped || verdictOf(a.record) == model.VerdictPassed:
		one.Skipped = state
	default:
		one.Error = state
	}
	return one
}

func (a acceptanceReport) survey(step accept.Step) survey {
	first := step.Meshes[0]
	s := survey{step: string(step.Name), spec: first.Spec, isLatency: first.Map.IsLatency, meanings: first.Map.Meanings()}
	s.meanings[mesh.Low] = report.Join(", or ", a.goalOf(s.isLatency), typicalBar(first.Map))
	rails := map[string]int{}
	for _, record := range step.Meshes {
		for _, r := range record.Map.Rails {
			if _, known := rails[r.Name()]; !known {
				rails[r.Name()], s.rails = len(s.rails), append(s.rails, rail{r.Name(), a.leavesOn(r.Name())})
			}
		}
	}
	alone, places := *a.Acceptance, a.places()
	alone.Steps = []accept.Step{step}
	s.links = func(yield func(link) bool) {
		for each := range alone.Links() {
			l := link{
				rail: rails[each.Rail], from: places[each.From], to: places[each.To],
				figure: each.Figure, ofLine: each.Share, grade: each.Grade, remark: each.Failure,
			}
			if each.Missed {
				l.grade, l.remark = max(l.grade, mesh.Low), "it missed the goal"
			}
			if !yield(l) {
				return
			}
		}
	}
	return s
}

func typicalBar(m *mesh.Map) string {
	if m.IsLatency {
		return fmt.Sprintf("above %.4gx typical", m.Threshold)
	}
	return fmt.Sprintf("below %.4g%% of typical", 100*m.Threshold)
}

// goalOf words what misses the goals, or is empty if none applies.
func (a acceptanceReport) goalOf(isLatency bool) string {
	if isLatency {
		if a.Goals.Latency == 0 {
			return ""
		}
		return "above " + units.Trimmed(units.Duration(float64(a.Goals.Latency)))
	}
	var goals []string
	if a.Goals.LineShare > 0 && a.knowsLines() {
		goals = append(goals, fmt.Sprintf("below %.4g%% of line", 100*a.Goals.LineShare))
	}
	if a.Goals.Bandwidth > 0 {
		goals = append(goals, "below "+units.Trimmed(units.BitRate(a.Goals.Bandwidth)))
	}
	return strings.Join(goals, ", or ")
}

func (a acceptanceReport) knowsLines() bool {
	return slices.ContainsFunc(a.Hosts, func(h accept.Host) bool {
		return slices.ContainsFunc(h.Cards, func(card accept.Card) bool { return card.Line > 0 })
	})
}

// leavesOn goes by the far ends of the cables, without their ports. A rail without a name is each host's first card.
func (a acceptanceReport) leavesOn(rail string) []string {
	leaves := lists.Map(a.Hosts, func(h accept.Host) string {
		for _, card := range h.Cards {
			if port := strings.LastIndex(card.FarEnd, ":"); port > 0 && !card.Spare && (rail == "" || railOf(card) == rail) {
				return text.Printable(card.FarEnd[:port])
			}
		}
		return ""
	})
	if cmp.Or(leaves...) == "" {
		return nil
	}
	return leaves
}

func railOf(card accept.Card) string {
	return cmp.Or(card.Rail, spec.CardName(card.Device, card.Port), "host")
}

func (a acceptanceReport) equipment() []block {
	rows := lists.Map(a.Hosts, func(h accept.Host) inventoryRow {
		row := inventoryRow{host: h.Name, facts: report.Join(", ", h.Kernel, units.SeveralIfAny(h.GPUs, "GPU"))}
		if h.Gone != "" && len(h.Cards) == 0 {
			row.facts = "not reached"
		}
		row.cards = lists.Map(lists.Filter(h.Cards, func(card accept.Card) bool { return card.Device != "" }), inventoryCardOf)
		return row
	})
	blocks := []block{
		{Aside: "Hosts that are alike share a row, and so do their cards. What the commonest hosts do not have is marked."},
		inventoryTable(rows, "Model", "Firmware", "PCIe", "Link", "MTU", "State"),
	}
	if len(a.surveys) > 0 {
		blocks = append(blocks, leafTable(a.cluster, a.surveys[0].rails)...)
	}
	return blocks
}

func inventoryCardOf(card accept.Card) inventoryCard {
	state := card.State
	if card.Spare {
		state = report.Join(", ", state, "not tested")
	}
	return inventoryCard{report.CardName(model.End{Device: card.Device, Port: card.Port}), []string{
		cmp.Or(card.Model, card.Driver), card.Firmware, card.PCIeLink,
		report.Join(" ", card.LinkLayer, report.Known("%g Gb/s", card.RateGbps), card.Cable),
		report.Known("%d", card.MTU), state,
	}}
}

func (a acceptanceReport) reach() []block {
	steps, untested := newTable("Step", "Result", "Took", "What ran"), slices.Clone(a.NotTested)
	for _, step := range a.Steps {
		took := ""
		if step.Took > 0 {
			took = units.Trimmed(units.Duration(float64(step.Took)))
		}
		steps.add(classed(unbroken, capitalized(step.Name)), a.resultOf(step), classed(figures, took), plain(step.Method))
		for _, sentence := range step.LeftOut {
			if !slices.ContainsFunc(untested, func(said string) bool { return strings.Contains(said, sentence) }) {
				untested = append(untested, sentence)
			}
		}
	}
	untested = append(untested,
		"Anything beyond these steps, such as applications, collectives, storage, or days under load.")
	return slices.Concat([]block{steps.block()}, listOf("Asked for, and not judged", a.Unjudged...),
		listOf("Not tested", untested...))
}

func (a acceptanceReport) resultOf(step accept.Step) entry {
	failures, warnings := a.seenBy(step.Name)
	switch {
	case step.State == accept.Waiting:
		return classed("warn", "not reached")
	case step.State == accept.Skipped:
		return classed("unknown", "skipped")
	case step.State != accept.Done:
		return classed("warn", string(step.State))
	case failures != nil:
		return classed("failed", units.Several(len(failures), "fault"))
	case warnings != nil:
		return classed("warn", units.Several(len(warnings), "warning"))
	}
	return classed("passed", "no fault")
}

func (a acceptanceReport) howItRan() []block {
	g := a.Goals
	var took string
	if !a.Ended.IsZero() {
		took = fmt.Sprintf("; it took %v", a.Ended.Sub(a.Started).Round(time.Second))
	}
	tests := lists.Map(a.Steps,
		func(step accept.Step) fact { return fact{capitalized(step.Name) + " test", optionsOf(step.Spec)} })
	return []block{
		{Facts: factsOf(slices.Concat([]fact{
			{"Bandwidth fails", report.Join(", or ", a.goalOf(false),
				report.Known("below %.4g%% of typical", 100*g.OutlierBelow))},
			{"Latency fails", report.Join(", or ", a.goalOf(true), report.Known("above %.4gx typical", g.OutlierAbove))},
			{"Time budget", g.Budget.String() + took}, {"Goes on from", strings.Join(a.Earlier, ", ")},
		}, tests)...)},
		{List: []string{
			"The cluster passes if everything that was asked for was measured and no fault was found. A warning does not " +
				"fail it. One fault is one finding, however many steps saw it.",
			linkMethod + " A line's rate is the payload that it can carry, whatever the card's PCIe link allows.",
			meshMethod, bandwidthMethod + " " + latencyMethod, warmUpMethod,
		}},
	}
}

// optionsOf is a test as it would be typed.
func optionsOf(s model.Spec) string {
	if s.Test == "" {
		return ""
	}
	return strings.TrimPrefix(plan.SettingsOf(s).Command(""), "bandscope run ")
}
