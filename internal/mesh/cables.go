package mesh

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/topology"
)

// leaves has the living hosts of each.
func (t *routes) leaves(gone []string) [][]int {
	hosts := lists.Filter(lists.UpTo(len(t.places)), func(host int) bool { return t.places[host].found() && gone[host] == "" })
	return lists.GroupBy(hosts, func(host int) topology.GUID { return t.places[host].leaf.Node })
}

// flowsBetween yields one flow from each leaf to each host of another. It takes the next leaf first, which spreads
// the flows that come first over all the leaves.
func (t *routes) flowsBetween(leaves [][]int, yield func(senders []int, to int)) {
	for shift := 1; shift < len(leaves); shift++ {
		for home, hosts := range leaves {
			for _, to := range hosts {
				yield(leaves[(home+shift)%len(leaves)], to)
			}
		}
	}
}

// cover picks tests that cross every cable that any can, each way. It takes those that add the most cables first.
func (t *routes) cover(gone []string) (links []Link, crossed map[topology.End]bool) {
	const longestRoute = 4
	leaves, uses := t.leaves(gone), make([]int, len(t.places))
	crossed = map[topology.End]bool{}
	for least := longestRoute; least > 0; least-- {
		t.flowsBetween(leaves, func(senders []int, to int) {
			l := Link{slices.MinFunc(senders, func(a, b int) int { return uses[a] - uses[b] }), to}
			if !t.out {
				l = l.reversed()
			}
			fresh := lists.Filter(t.exits(l), func(exit topology.End) bool { return !crossed[exit] })
			if len(fresh) < least {
				return
			}
			maps.Copy(crossed, lists.Set(fresh))
			links = append(links, l)
			uses[l.From]++
			uses[l.To]++
		})
	}
	return links, crossed
}

// withinLeaves has a pair of each leaf, each way. They show what a link gets that crosses no cable between switches.
func (t *routes) withinLeaves(gone []string) (links []Link) {
	for _, hosts := range t.leaves(gone) {
		if len(hosts) > 1 {
			links = append(links, Link{hosts[0], hosts[1]}, Link{hosts[1], hosts[0]})
		}
	}
	return links
}

// apart puts each link in the first step in which nothing else needs what it does.
func apart(links []Link, needs func(Link) []topology.End) (steps [][]Link) {
	var taken []map[topology.End]bool
	for _, l := range links {
		needed := needs(l)
		at := slices.IndexFunc(taken, func(step map[topology.End]bool) bool {
			return !slices.ContainsFunc(needed, func(end topology.End) bool { return step[end] })
		})
		if at < 0 {
			at, steps, taken = len(steps), append(steps, nil), append(taken, map[topology.End]bool{})
		}
		steps[at] = append(steps[at], l)
		for _, end := range needed {
			taken[at][end] = true
		}
	}
	return steps
}

// cablesOf has the lower end of every cable on a test's way, its hosts' own among them.
func (t *routes) cablesOf(l Link) []topology.End {
	cables := lists.Map(t.exits(l), func(exit topology.End) topology.End { return t.cableAt(exit).A })
	return append(cables, t.places[l.From].end, t.places[l.To].end)
}

// runCables is the pattern of that name.
func (r *Run) runCables(ctx context.Context, rail *Rail, until time.Time) {
	if rail.routes == nil {
		return
	}
	links, crossed := rail.routes.cover(r.found.Gone)
	coverage := rail.routes.coverageOf(crossed)
	coverage.Tests = len(links)
	r.change(func(*Map) { rail.Wiring.Coverage = &coverage })
	r.runApart(ctx, rail, links, until)
	if !r.found.IsLatency && rail.mostlyShort(links) {
		r.runApart(ctx, rail, rail.routes.withinLeaves(r.found.Gone), time.Time{})
	}
}

// mostlyShort holds if at least half of some links are well below their hosts' rate, so that none may be sound.
func (r *Rail) mostlyShort(links []Link) bool {
	const wellBelow = 0.8
	short := lists.Count(links, func(l Link) bool { return float64(r.at(l).figure) < wellBelow*1e9*r.routes.hostsGbps(l) })
	return 2*short >= len(links)
}

func (r *Run) runApart(ctx context.Context, rail *Rail, links []Link, until time.Time) {
	steps := apart(links, rail.routes.cablesOf)
	began := time.Now()
	for step := 0; step < len(steps) && ctx.Err() == nil; step++ {
		if !hasRoom(began, step, 1, until) {
			r.omitCables(rail, slices.Concat(steps[:step]...), len(links))
			return
		}
		r.announce("%s", rail.sentence("%s step %d of %d", Cables, step+1, len(steps)))
		r.together(ctx, rail, steps[step])
	}
}

func (t *routes) coverageOf(crossed map[topology.End]bool) (c Coverage) {
	for _, cable := range t.switchCables() {
		switch {
		case crossed[cable.A] && crossed[cable.B]:
			c.BothWays++
		case crossed[cable.A] || crossed[cable.B]:
			c.OneWay = append(c.OneWay, t.cableName(cable))
		default:
			c.Uncrossed = append(c.Uncrossed, t.cableName(cable))
		}
	}
	return c
}

// unshared is together, in as many turns as keep two tests from sending into one cable. They would halve each
// other's figures, and hide a slow cable among many slow links.
func (r *Run) unshared(ctx context.Context, rail *Rail, links []Link) {
	if rail.routes == nil || rail.routes.subnet.Adaptive || r.found.IsLatency {
		r.together(ctx, rail, links)
		return
	}
	for _, turn := range apart(links, rail.routes.exits) {
		if ctx.Err() == nil {
			r.together(ctx, rail, turn)
		}
	}
}
