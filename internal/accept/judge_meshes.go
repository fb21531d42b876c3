package accept

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/report"
)

// A survey is what the meshes of one step leave to be explained.
type survey struct {
	step Step
	// bad are the links that failed or stood out, by each of their hosts.
	bad map[int][]placedLink
	// missed are those that are like the others and short of the goals, and fine counts each card's that are like
	// the others, each way.
	missed []placedLink
	fine   map[place][2]int
	// unclear are the bad links, and those that were starved.
	unclear []placedLink
}

func (q *inquiry) survey(step Step) *survey {
	s := &survey{step: step, bad: map[int][]placedLink{}, fine: map[place][2]int{}}
	for l := range q.linksOf(step) {
		switch {
		case l.Grade >= mesh.Low:
			s.bad[l.from.host], s.bad[l.to.host] = append(s.bad[l.from.host], l), append(s.bad[l.to.host], l)
			s.unclear = append(s.unclear, l)
		case l.Grade == mesh.Starved:
			s.unclear = append(s.unclear, l)
		case l.Grade == mesh.Fine:
			tally(s.fine, l)
			// Until a mesh has ended it is not known which links are like the others.
			if l.Missed && step.State == Done {
				s.missed = append(s.missed, l)
			}
		}
	}
	return s
}

// tally counts a link as sent by one card, and as received by the other.
func tally(counts map[place][2]int, l placedLink) {
	for way, end := range l.ends() {
		count := counts[end]
		count[way]++
		counts[end] = count
	}
}

func (l placedLink) ends() [2]place { return [2]place{l.from, l.to} }

// weighBlames records what the meshes blame, and returns the clues that could be of either of two cards.
func (q *inquiry) weighBlames(s *survey) (paired []clue) {
	addresses := q.addresses()
	for _, record := range s.step.Meshes {
		for _, blame := range record.Map.Blames {
			var hosts []int
			for _, address := range blame.Hosts {
				if host, known := addresses[address]; known {
					hosts = append(hosts, host)
				}
			}
			if hosts != nil {
				paired = append(paired, q.weighBlame(s, record.Map, blame, hosts)...)
			}
		}
	}
	return paired
}

func (q *inquiry) weighBlame(s *survey, m *mesh.Map, blame mesh.Blame, hosts []int) (paired []clue) {
	if blame.Kind == unreachableKind {
		q.recordGone(hosts[0], s.step.Name, blame.Detail)
		return nil
	}
	for _, r := range m.Rails {
		if blame.Card != "" && blame.Card != r.Name() {
			continue
		}
		at := q.Hosts[hosts[0]].railCard(r).on(hosts[0])
		links := lists.Filter(s.bad[at.host], func(l placedLink) bool { return l.Rail == r.Name() })
		joining := lists.Filter(links, func(l placedLink) bool {
			return slices.Contains(hosts, l.from.host) && slices.Contains(hosts, l.to.host)
		})
		switch {
		case blame.Kind == "port":
			q.recordRate(s, at, blame.Detail)
		case len(blame.Parts) > 0:
			q.recordParts(s, blame, joining)
		case links == nil:
		case blame.Kind == "group":
			q.recordGroup(hosts, links)
		case len(hosts) == 1:
			q.record(q.cardClue(at, links, s.fine[at]))
		default:
			paired = append(paired, lists.Map(joining, q.linkClue)...)
		}
	}
	return paired
}

func (q *inquiry) recordRate(s *survey, at place, detail string) {
	rate, _, _ := strings.Cut(detail, ";")
	q.record(clue{
		step: s.step.Name, kind: linkRateKind, status: doctor.Fail, at: at,
		summary: "the link's rate is below that of most hosts'", evidence: rate,
	})
}

func (q *inquiry) recordParts(s *survey, blame mesh.Blame, proofs []placedLink) {
	c := clue{step: s.step.Name}
	if proofs != nil {
		c = q.linkClue(proofs[0])
	}
	var names, ports []string
	for _, part := range blame.Parts {
		names = append(names, part.Name)
		for _, cable := range part.Cables {
			for _, end := range []mesh.CableEnd{cable.A, cable.B} {
				if end.Description != "" {
					ports = append(ports, fmt.Sprintf("%s:%d", end.Description, end.Port))
				}
			}
		}
	}
	part := strings.Join(names, " or ")
	c.kind, c.status, c.fix, c.evidence = fabricKind, doctor.Fail, "", blame.Detail
	switch {
	case blame.Share == 0:
		c.summary = "the links that cross it fail"
	case s.step.Name == Latency:
		c.summary = fmt.Sprintf("the links that cross it have %.1f times the typical latency", blame.Share)
	default:
		c.summary = "the links that cross it carry " + percent(blame.Share) + " of what others do"
	}
	q.recordFabric(c, part, ports)
}

func (q *inquiry) recordGroup(hosts []int, links []placedLink) {
	c := q.linkClue(typicalOf(links))
	part := "the way to " + q.ranges(hosts)
	c.kind, c.fix = fabricKind, groupFix
	c.summary = "these hosts are fine among themselves, and not with the others"
	// A cable between switches that is known to be bad is the likelier name for it.
	for _, f := range q.shared {
		if f.kind() == fabricKind && f.fails() && f.ports != nil {
			part = f.part
		}
	}
	q.recordFabric(c, part, nil)
}

// typicalOf is the median of some links, which has failed if half of them have.
func typicalOf(links []placedLink) placedLink {
	byFigure := func(a, b placedLink) int { return cmp.Compare(a.Figure, b.Figure) }
	return slices.SortedStableFunc(slices.Values(links), byFigure)[(len(links)-1)/2]
}

// cardClue is for a card that some of its links speak against. others counts the rest, each way.
func (q *inquiry) cardClue(at place, links []placedLink, others [2]int) clue {
	counts := map[place][2]int{}
	for _, l := range links {
		tally(counts, l)
	}
	// A few bad links the other way are those of other bad cards.
	bad, ways := counts[at], [2]bool{}
	for way := range ways {
		ways[way] = bad[way] > 0 && (bad[way] >= others[way] || bad[way] >= bad[1-way])
	}
	links = lists.Filter(links, func(l placedLink) bool { return ways[0] && l.from == at || ways[1] && l.to == at })
	tested := len(links)
	for way, counted := range ways {
		if counted {
			tested += others[way]
		}
	}
	c := q.linkClue(typicalOf(q.withSoundPartners(at, links)))
	c.at, c.ways = at, ways
	c.evidence = fmt.Sprintf("%d of its %d links %s; for one, %s", len(links), tested,
		map[[2]bool]string{{true, false}: "out", {false, true}: "in", {true, true}: "in and out"}[ways], c.evidence)
	return c
}

// withSoundPartners leaves out the links to hosts that are known to have faults, unless there are no others.
func (q *inquiry) withSoundPartners(at place, links []placedLink) []placedLink {
	sound := lists.Filter(links, func(l placedLink) bool {
		return !slices.ContainsFunc(q.owned[l.from.host+l.to.host-at.host], (*fault).fails)
	})
	if sound == nil {
		return links
	}
	return sound
}

// cardSummary takes whether a card is at fault in sending, and in receiving.
func cardSummary(c clue, ways [2]bool) string {
	verbs := map[[2]bool][2]string{
		{true, false}: {"sends", "send"}, {false, true}: {"receives", "receive"},
		{true, true}: {"sends and receives", "send and receive"},
	}[ways]
	switch c.kind {
	case corruptionKind:
		return "data that it " + verbs[0] + " arrives corrupt"
	case failureKind:
		return "it fails to " + verbs[1]
	case latencyKind:
		return "its latency is " + report.Figure(c.trial.figure, true)
	}
	return "it " + verbs[0] + " at only " + c.trial.rate()
}

func (t *trial) rate() string {
	if t.line > 0 {
		return percent(t.figure/t.line) + " of line rate"
	}
	return report.Figure(t.figure, false)
}

// percent rounds down, so that what is just short of a goal does not read as the goal.
func percent(share float64) string { return fmt.Sprintf("%d%%", int(100*share+1e-4)) }

func failureKindOf(cause string) string {
	if endpoint.IsCorruption(cause) {
		return corruptionKind
	}
	return failureKind
}

func (q *inquiry) linkClue(l placedLink) clue {
	t := &trial{from: l.from, to: l.to, figure: l.Figure, line: l.line, outlier: l.Grade >= mesh.Low}
	c := clue{step: l.Step, status: doctor.Fail, at: l.from, trial: t, evidence: q.route(t)}
	figure := report.Figure(l.Figure, l.Step == Latency)
	switch {
	case l.Figure == 0:
		c.kind, c.evidence = failureKindOf(l.Failure), c.evidence+" failed: "+l.Failure
		return c
	case l.Step == Latency:
		c.kind, t.goal = latencyKind, float64(q.Goals.Latency)
		if most := q.Goals.OutlierAbove * l.reference; t.outlier && (t.goal == 0 || most < t.goal) {
			t.goal = most
		}
	default:
		c.kind, t.goal = slowKind, q.Goals.LeastOn(l.line)
		if t.outlier {
			t.goal = max(t.goal, q.Goals.OutlierBelow*l.reference)
		}
	}
	if l.Share > 0 {
		figure += ", " + t.rate()
	}
	against, bar := "the goal is", t.goal
	if t.outlier {
		against, bar = "a typical link has", l.reference
	}
	c.evidence += fmt.Sprintf(" has %s, where %s %s", figure, against, report.Figure(bar, l.Step == Latency))
	return c
}

// route is such as "gpu01 → gpu02 on mlx5_0/1".
func (q *inquiry) route(t *trial) string {
	return q.Hosts[t.from.host].Name + " → " + q.Hosts[t.to.host].Name + report.Known(" on %s", t.from.card())
}

// weighMisses blames a card for the goals that most of its links miss, unless most others' do too. It returns the
// misses that are left.
func (q *inquiry) weighMisses(s *survey) (paired []clue) {
	for _, missed := range lists.GroupBy(s.missed, func(l placedLink) string { return l.Rail }) {
		counts, byCard := map[place][2]int{}, map[place][]placedLink{}
		for _, l := range missed {
			tally(counts, l)
			byCard[l.from], byCard[l.to] = append(byCard[l.from], l), append(byCard[l.to], l)
		}
		mostlyShort := func(at place, way int) bool { return counts[at][way] > 1 && 2*counts[at][way] > s.fine[at][way] }
		var short []place
		for _, l := range missed {
			for way, end := range l.ends() {
				if mostlyShort(end, way) {
					short = append(short, end)
				}
			}
		}
		if short = lists.Distinct(short); 2*len(short) > q.living() {
			short = nil
		}
		for _, at := range short {
			met := [2]int{s.fine[at][0] - counts[at][0], s.fine[at][1] - counts[at][1]}
			q.record(q.cardClue(at, byCard[at], met))
		}
		for _, l := range missed {
			if !slices.Contains(short, l.from) && !slices.Contains(short, l.to) {
				paired = append(paired, q.linkClue(l))
			}
		}
	}
	return paired
}
