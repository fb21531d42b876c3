package accept

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/units"
)

// meshConfig chooses a mesh's pattern and the length of its tests. It shortens those by half to fit all pairs, and
// further only to test each host at all.
func (r *Run) meshConfig(step StepName, allowed time.Duration) mesh.Config {
	c := mesh.Config{
		Pair: r.config.Pair, Hosts: r.addresses(r.living()), Pattern: r.found.Plans[step].Pattern,
		Rename: r.config.Rename, Threshold: r.found.Goals.OutlierBelow, Subnet: r.routed(), OnlyMedians: true,
	}
	if step == Latency {
		c.Threshold = r.found.Goals.OutlierAbove
	}
	if spec.OnVerbs(&r.found.Spec) {
		c.Layout = r.layout()
	}
	hosts, rails := len(c.Hosts), max(1, len(c.Layout))
	allowed = scale(allowed, patternShare)
	duration := r.budget.durationFor(step, rails*mesh.AllPairs.Steps(hosts), allowed)
	if duration < usualDurations[step]/2 {
		duration = r.budget.durationFor(step, rails*plannedWaves, allowed)
	}
	c.Spec = r.tests().of(step, duration)
	if c.Pattern == "" || c.Pattern == mesh.Cables && !c.Subnet {
		c.Pattern = patternFor(step, hosts, rails, c.Subnet, r.paceOf(c.Spec), allowed)
	}
	return c
}

func (r *Run) runMesh(ctx context.Context, step *Step, allowed slot) account {
	c := r.meshConfig(step.Name, allowed.allowed)
	c.Limits = mesh.Limits{
		Pattern: time.Now().Add(scale(allowed.allowed, patternShare)), Retests: allowed.latest, Test: patienceFor(c.Spec),
	}
	running := mesh.Start(ctx, c)
	r.change(func() { r.mesh, step.Spec = running, c.Spec })
	_, record := running.Record()
	// They would name hosts that a later mesh has cleared. The map gives them anew.
	record.Notes = nil
	r.change(func() {
		r.mesh = nil
		if len(record.Map.Rails) > 0 {
			step.Meshes = append(step.Meshes, record)
		}
		r.takeGone(record.Map)
		r.takeMedians(step)
	})
	return r.meshAccount(step.Name, c, record.Map)
}

func (r *Run) takeGone(m *mesh.Map) {
	for _, at := range r.living() {
		host := &r.found.Hosts[at]
		host.Gone = m.Gone[slices.Index(m.Hosts, host.Address)]
	}
}

// takeMedians goes by the latest mesh that has a figure for a card.
func (r *Run) takeMedians(step *Step) {
	hosts := r.found.addresses()
	for _, record := range step.Meshes {
		m := record.Map
		for _, rail := range m.Rails {
			isOnRail := func(card *Card) bool { return card.Rail == rail.Name() }
			for at, address := range m.Hosts {
				if card := r.found.Hosts[hosts[address]].cardWhere(isOnRail); card != nil {
					card.takeMedians(m.Medians(rail, at), m.IsLatency)
				}
			}
		}
	}
}

func (c *Card) takeMedians(medians [2]float64, isLatency bool) {
	if isLatency {
		c.Latency = cmp.Or(medians[0], medians[1], c.Latency)
	} else {
		c.Sends, c.Receives = cmp.Or(medians[0], c.Sends), cmp.Or(medians[1], c.Receives)
	}
}

var patternWords = map[mesh.Pattern]string{
	mesh.AllPairs: "between pairs of hosts, both ways",
	mesh.Quick:    "between each host and its neighbour in the list, both ways",
	mesh.Ring:     "from each host to the next in the list",
	mesh.Cables:   "between hosts whose routes cross the cables between switches",
}

func (r *Run) meshAccount(step StepName, c mesh.Config, m *mesh.Map) account {
	told := account{method: fmt.Sprintf("%s, ran %s", testInWords(c.Spec), patternWords[c.Pattern])}
	if len(m.Rails) > 1 {
		told.method += fmt.Sprintf(", on each of %d rails", len(m.Rails))
	}
	if c.Subnet {
		told.method += ", over the subnet's routes"
	}
	told.method += ". Outliers ran again alone, in turn with typical links."
	chosen := r.found.Plans[step].Pattern
	if chosen == mesh.Cables && c.Pattern != chosen {
		told.leftOut = append(told.leftOut, fmt.Sprintf("The %s step had no routes for the pattern cables.", step))
	}
	omitted := slices.ContainsFunc(m.Rails, func(rail *mesh.Rail) bool { return rail.Omitted > 0 })
	if tested, possible := countLinks(c, m); tested < possible && (omitted || c.Pattern != chosen && c.Pattern != mesh.AllPairs) {
		told.leftOut = append(told.leftOut, fmt.Sprintf(
			"The budget had room for the %s of %d of the %s, with every card among them; all would take about %v more.",
			step, tested, units.Several(possible, "link"), r.timeFor(c, tested, possible)))
	}
	return told
}

func countLinks(c mesh.Config, m *mesh.Map) (tested, possible int) {
	for _, rail := range c.Layout {
		possible += len(rail.Members) * (len(rail.Members) - 1)
	}
	return m.Tested(), cmp.Or(possible, len(c.Hosts)*(len(c.Hosts)-1))
}

// timeFor is what the links that were not tested would take, as many at a time as there are pairs of hosts.
func (r *Run) timeFor(c mesh.Config, tested, possible int) time.Duration {
	steps := (possible-tested)/(len(c.Hosts)/2) + 1
	return max(time.Second, (time.Duration(steps) * r.paceOf(c.Spec)).Round(time.Second))
}
