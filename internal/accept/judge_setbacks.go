package accept

import (
	"cmp"
	"slices"

	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/units"
)

// weighSetbacks records what Load and Verify hold against one card, and returns what may be either of two's.
func (q *inquiry) weighSetbacks() (paired []clue) {
	for i, host := range q.Hosts {
		for _, card := range host.Cards {
			for _, setback := range card.Setbacks {
				if setback.Kind == StarvedRun {
					q.doubt(setback.Step, starvedDoubt, card.on(i))
					continue
				}
				paired = append(paired, q.weighSetback(q.setbackClue(i, card, setback), setback)...)
			}
		}
	}
	// Both ends tell of a shared one.
	type key struct {
		step     StepName
		kind     string
		from, to place
	}
	return lists.DistinctBy(paired, func(c clue) key { return key{c.step, c.kind, c.trial.from, c.trial.to} })
}

func (q *inquiry) weighSetback(c clue, setback Setback) (paired []clue) {
	switch fabric := q.fabricFault((*fault).standsOut); {
	case setback.Shared && c.kind == slowKind && q.step(c.step).State != Done:
		// The run with another partner was still to come.
	case c.hop != "" && !setback.Shared:
		q.recordHop(c)
	case setback.Shared && c.trial.from != c.trial.to:
		return []clue{c}
	case fabric != nil && c.kind != corruptionKind && q.causeAt(c.at, c.kind, true) == nil:
		// All of its partners may have been beyond that fault, and the meshes did not blame the card.
		fabric.add(c)
		q.unproven[c.at.host] = true
	default:
		q.record(c)
	}
	return nil
}

// recordHop names a PCIe link that only the load showed to be too narrow for the cards that share it.
func (q *inquiry) recordHop(c clue) {
	if cause := q.causeAt(c.at, c.kind, false); cause == nil || cause.kind() != pcieKind {
		c.kind, c.summary = pcieKind, "a PCIe link holds it to "+c.trial.rate()+" when all cards are loaded"
		c.fix = "check the width and speed of that link, or move a card to another"
	}
	q.record(c)
}

// fabricFault is the first that is of some sort, or nil.
func (q *inquiry) fabricFault(wanted func(*fault) bool) *fault {
	return lists.First(q.shared, func(f *fault) bool { return f.kind() == fabricKind && wanted(f) })
}

func (q *inquiry) setbackClue(host int, card Card, setback Setback) clue {
	at := card.on(host)
	t := &trial{
		from: at, to: at, figure: setback.BitsPerSecond, line: card.Line, goal: setback.Goal, limit: setback.Limit.Kind,
	}
	if len(setback.Partners) > 0 {
		if partner, known := q.indices[setback.Partners[0]]; known {
			t.to = q.placeOf(partner, setback.PartnerCard)
		}
	}
	if setback.Receiving {
		t.from, t.to = t.to, t.from
	}
	c := clue{step: setback.Step, status: doctor.Fail, at: at, trial: t, evidence: q.route(t)}
	switch setback.Kind {
	case CorruptRun:
		c.kind, c.evidence = corruptionKind, c.evidence+": "+setback.Error
	case SlowRun:
		c.kind = slowKind
		c.evidence += " has " + report.Figure(t.figure, false) + " beside the other cards"
		if t.goal != 0 {
			c.evidence += ", where the goal is " + report.Figure(t.goal, false)
		}
		if t.limit == "pcie" {
			c.evidence += "; the limit is " + setback.Limit.Detail
			c.hop = hopPattern.FindString(setback.Limit.Detail)
		}
		if alone := card.alone(setback.Receiving); alone >= t.goal && t.goal > 0 {
			c.evidence += "; by itself it has " + report.Figure(alone, false)
			c.fix = togetherFix
		}
	default:
		c.kind, c.evidence = failureKind, c.evidence+" failed: "+setback.Error
		onGPU := setback.Step == Load && card.Memory != spec.HostMemory
		meshOnHost := cmp.Or(q.step(Bandwidth).Spec.Memory, spec.HostMemory) == spec.HostMemory
		if onGPU && meshOnHost && card.alone(setback.Receiving) > 0 {
			c.fix = gpuFix
		}
	}
	if len(setback.Partners) > 1 {
		c.evidence += "; the same with " + units.HostRanges(setback.Partners[1:])
	}
	if !setback.Shared || t.from == t.to {
		c.ways = [2]bool{!setback.Receiving, setback.Receiving}
	}
	return c
}

// alone is what a card did in the bandwidth mesh, which loads one card of a host at a time.
func (c *Card) alone(receiving bool) float64 {
	if receiving {
		return c.Receives
	}
	return c.Sends
}

// weighPairs explains what two cards did together: by a fault that one of them has, by one that most hosts have,
// by one of the fabric, or else by one between the two.
func (q *inquiry) weighPairs(paired []clue) {
	paired = slices.DeleteFunc(paired, q.explainByEnds)
	paired = q.takeWidespread(paired)
	pairs := map[[2]int]*fault{}
	for _, c := range paired {
		from, to := c.trial.from, c.trial.to
		hosts := [2]int{min(from.host, to.host), max(from.host, to.host)}
		c.summary, c.fix = pairSummary(c), cmp.Or(c.fix, pathFix)
		if c.kind == corruptionKind {
			c.fix = "test each of the two with a third host, and replace the card that the fault follows"
		}
		found := &fault{clues: []clue{c}, scope: between, places: []place{from, to}}
		switch fabric := q.fabricFault((*fault).fails); {
		case fabric != nil && c.kind != corruptionKind && !c.trial.outlier:
			fabric.add(c)
			q.unproven[from.host], q.unproven[to.host] = true, true
		case pairs[hosts] != nil:
			pairs[hosts].merge(found)
		default:
			pairs[hosts], q.shared = found, append(q.shared, found)
		}
	}
}

func pairSummary(c clue) string {
	switch c.kind {
	case corruptionKind:
		return "data between them arrives corrupt"
	case failureKind:
		return "tests between them fail"
	case latencyKind:
		return "the latency between them is " + report.Figure(c.trial.figure, true)
	}
	return "a link between them carries only " + c.trial.rate()
}

// takeWidespread makes one fault of each kind of clue that most hosts have as senders, and most as receivers.
func (q *inquiry) takeWidespread(paired []clue) (rest []clue) {
	type key struct {
		kind    string
		outlier bool
	}
	for _, alike := range lists.GroupBy(paired, func(c clue) key { return key{c.kind, c.trial.outlier} }) {
		senders := lists.DistinctBy(alike, func(c clue) int { return c.trial.from.host })
		receivers := lists.DistinctBy(alike, func(c clue) int { return c.trial.to.host })
		// Two hosts are a pair, unless there are no others.
		hosts, others := min(len(senders), len(receivers)), q.living()-q.owners()
		if alike[0].trial.outlier || 2*hosts <= others || hosts <= 2 && others > 2 {
			rest = append(rest, alike...)
			continue
		}
		f := &fault{clues: alike, scope: elsewhere, everywhere: true}
		for _, c := range alike {
			f.places = append(f.places, c.trial.from, c.trial.to)
		}
		q.shared = append(q.shared, f)
	}
	return rest
}

// owners counts the living hosts whose own fault explains all of their links. It stays under half of them, since
// a few others are not a cluster.
func (q *inquiry) owners() (count int) {
	for i, host := range q.Hosts {
		unexplained := func(card Card) bool { return !card.Spare && q.causeAt(card.on(i), slowKind, false) == nil }
		if host.Gone == "" && !slices.ContainsFunc(host.Cards, unexplained) {
			count++
		}
	}
	return min(count, (q.living()-1)/2)
}
