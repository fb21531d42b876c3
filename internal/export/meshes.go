package export

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/engine/run"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/junit"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/units"
)

// A meshReport reads a mesh's record.
type meshReport struct {
	*cluster
	*mesh.Map
	// remarks are what was concluded when it ran, but for the faults.
	remarks []string
}

func clusterOfMesh(r history.Record) *cluster {
	c := &cluster{record: r, kind: "Mesh report", title: titleOf(r), brief: text.Printable(report.Known(", %s", r.Brief))}
	isFault := func(line string) bool { return strings.HasPrefix(line, "Fault: ") }
	m := meshReport{c, r.Mesh.Map, slices.DeleteFunc(r.Mesh.Summary(), isFault)}
	m.takeFaults()
	m.takeHosts()
	m.takeDoubts()
	c.surveys = []survey{m.survey()}
	c.scope = m.scopeOfPass()
	c.cards, c.inventory, c.coverage, c.method = m.cardFigures, m.ports, m.reach, m.howItRan
	return c
}

func (m meshReport) scopeOfPass() string {
	if thresholds := thresholdsOf(m.record.Mesh.Spec); thresholds != "" {
		return "No link is at fault, and all that were tested met " + thresholds + "."
	}
	if m.surveys[0].wordFor(mesh.Fine) != looks[mesh.Fine].word {
		return "No test failed. This pattern grades no link."
	}
	return "No link is at fault. No threshold was given, so speed was not judged against the line's rate."
}

func (m meshReport) takeFaults() {
	blames := m.FaultBlames()
	for i, fault := range m.Faults() {
		first := blames[i][0]
		f := clusterFinding{kind: first.Kind, finding: finding{
			Status: doctor.Fail, Summary: fault.Words, Fix: first.Advice(), Command: m.retest(fault),
		}}
		var cards []string
		for _, blame := range blames[i] {
			cards = append(cards, blame.Card)
			f.Evidence = append(f.Evidence, fact{text.Printable(blame.Card), text.Printable(blame.Detail)})
		}
		// The hosts of a part of the subnet are only those of one link through it.
		if first.Parts == nil {
			f.hosts = first.Hosts
		}
		f.Where = factsOf(fact{"Host", rangesOf(f.hosts)}, fact{"Card", report.Join(", ", slices.Compact(cards)...)})
		m.findings = append(m.findings, f)
	}
}

// retest is the command that runs one of a fault's links.
func (m meshReport) retest(fault mesh.Fault) string {
	if max(fault.Link.From, fault.Link.To) >= len(m.Hosts) || fault.Link.From == fault.Link.To {
		return ""
	}
	given := plan.Settings{}.With(m.record.Given)
	if r := m.Rails[fault.Rail]; r.Device != "" {
		given["device"], given["port"] = r.Device, fmt.Sprint(r.Port)
	}
	for _, name := range []string{"device", "port", "gid-index", "domain", "memory"} {
		if given[name] != "" {
			given["peer-"+name] = given[name]
		}
	}
	pair := run.Pair{From: m.Hosts[fault.Link.From], Peer: m.Hosts[fault.Link.To], Launcher: m.record.Launcher}
	return text.Printable(given.CommandOn(pair))
}

// takeHosts calls a host sound only if the mesh came to an end, and nothing is in doubt about its links.
func (m meshReport) takeHosts() {
	blamed := lists.Set(lists.FlatMap(m.findings, func(f clusterFinding) []string { return f.hosts }))
	measured, doubted := make([]bool, len(m.Hosts)), make([]bool, len(m.Hosts))
	for _, r := range m.Rails {
		for e := range m.Entries(r) {
			if e.Grade == mesh.Fine && !e.Missed {
				measured[e.From], measured[e.To] = true, true
			} else if e.Grade > mesh.Lost || e.Missed {
				explained := blamed[m.Hosts[e.From]] || blamed[m.Hosts[e.To]]
				doubted[e.From], doubted[e.To] = doubted[e.From] || !explained, doubted[e.To] || !explained
			}
		}
	}
	for place, name := range m.Hosts {
		host := clusterHost{name: name, gone: m.Gone[place] != ""}
		switch {
		case verdictOf(m.record) == model.VerdictPassed:
			host.verdict = model.VerdictPassed
		case blamed[name]:
			host.verdict = model.VerdictFailed
		case m.Blames != nil && measured[place] && !doubted[place]:
			host.verdict = model.VerdictPassed
		}
		m.hosts = append(m.hosts, host)
	}
	m.blame()
	m.ranges = hostRanges(rangesOf(m.namesWith(model.VerdictPassed)), rangesOf(m.namesWith(model.VerdictFailed)),
		rangesOf(m.namesWith("")))
}

func (m meshReport) takeDoubts() {
	if verdictOf(m.record) == model.VerdictPassed {
		return
	}
	if missed := m.Missed(); missed > 0 {
		words := fmt.Sprintf("%s missed a threshold: %s.", units.Several(missed, "link"), thresholdsOf(m.record.Mesh.Spec))
		m.doubts = append(m.doubts, words)
		m.checks = []junit.Case{{Name: "thresholds", Class: "mesh", Failure: &junit.Cause{Type: "threshold", Message: words}}}
	}
	if unjudged := m.Unjudged(); unjudged > 0 {
		m.doubts = append(m.doubts, units.Several(unjudged, "link")+" could not be judged.")
	}
	if m.Blames == nil {
		m.doubts = append(m.doubts, report.Join(": ", "The mesh did not reach its end", m.record.Mesh.Error)+".")
	}
	switch {
	case m.doubts == nil && m.findings == nil:
		m.doubts = m.record.Reasons()
	case m.findings != nil || m.Missed() > 0 || m.record.Status == model.Failed:
		// These are faults, so the word stays "failed".
	case m.Blames == nil:
		m.doubt = accept.Unfinished
	default:
		m.doubt = accept.Unsure
	}
	m.doubts = text.PrintableAll(m.doubts)
}

func (m meshReport) survey() survey {
	s := survey{spec: m.record.Mesh.Spec, isLatency: m.IsLatency, meanings: meaningsOf(m.Map), links: m.links}
	if s.spec.HasThreshold() {
		s.meanings[mesh.Low] = report.Join(", or ", s.meanings[mesh.Low], "past a threshold")
	}
	for _, r := range m.Rails {
		s.rails = append(s.rails, rail{r.Name(), leavesOf(r, len(m.Hosts))})
	}
	return s
}

// meaningsOf can each stand alone, since a legend has only the grades that occur.
func meaningsOf(m *mesh.Map) [mesh.Failed + 1]string {
	meanings := m.Meanings()
	if meanings[mesh.Low] != "" && !m.AgainstBest {
		meanings[mesh.Low] = typicalBar(m)
	}
	return meanings
}

func leavesOf(r *mesh.Rail, hosts int) []string {
	if r.LeafOf(0) == "" {
		return nil
	}
	return lists.Map(lists.UpTo(hosts), r.LeafOf)
}

func (m meshReport) links(yield func(link) bool) {
	for number, r := range m.Rails {
		for e := range m.Entries(r) {
			l := link{rail: number, from: e.From, to: e.To, figure: e.Figure, ofTypical: e.Share, grade: e.Grade,
				remark: e.Failure}
			if e.Missed {
				l.grade, l.remark = max(l.grade, mesh.Low), "it missed a threshold"
			}
			if !yield(l) {
				return
			}
		}
	}
}

// cardFigures say no more than the map of links does for a few hosts on one rail.
func (m meshReport) cardFigures() (cards cardFigures) {
	if len(m.Rails) == 1 && len(m.Hosts) <= mostBands {
		return cards
	}
	cards.meanings = meaningsOf(m.Map)
	cards.leaves = m.surveys[0].rails[0].leaves
	cards.measures = []measure{{title: "Sends", isLatency: m.IsLatency}, {title: "Receives", isLatency: m.IsLatency}}
	for _, r := range m.Rails {
		cards.names = append(cards.names, cmp.Or(r.Name(), "card"))
		typical, bar := m.Goal(r)
		columns := [2][]reading{make([]reading, len(m.Hosts)), make([]reading, len(m.Hosts))}
		for host := range m.Hosts {
			for way, figure := range m.Medians(r, host) {
				columns[way][host] = reading{figure, gradeBeside(figure, typical, bar, m.IsLatency)}
			}
		}
		for way, column := range columns {
			cards.measures[way].byCard = append(cards.measures[way].byCard, column)
		}
	}
	return cards
}

// ports are all that a mesh keeps of its hosts.
func (m meshReport) ports() []block {
	var rows []inventoryRow
	for place, name := range m.Hosts {
		row := inventoryRow{host: name}
		for _, r := range m.Rails {
			row.cards = append(row.cards, inventoryCard{r.Name(), []string{report.Known("%g Gb/s", r.Rates[place])}})
		}
		if m.Gone[place] != "" {
			row.cards, row.facts = nil, "gone"
		}
		rows = append(rows, row)
	}
	return slices.Concat([]block{
		inventoryTable(rows, "Port rate"),
		{Aside: "A mesh keeps only its hosts' ports. `bandscope accept` also takes their models, firmware and PCIe links."},
	}, leafTable(m.cluster, m.surveys[0].rails))
}

func (m meshReport) reach() []block {
	s, hosts := m.record.Mesh.Spec, len(m.Hosts)
	tested := fmt.Sprintf("%s between %d hosts in the pattern %s, on %s.", report.Join(" on ", s.Test, s.Transport), hosts,
		m.Pattern, units.Several(len(m.Rails), "rail"))
	untested := []string{map[bool]string{true: "Bandwidth.", false: "Latency."}[m.IsLatency]}
	if !s.HasThreshold() {
		untested = append(untested, "Speed against the line's rate or a threshold. Links were held only against each other, "+
			"so a cluster that is slow everywhere would pass.")
	}
	if !s.Verify {
		untested = append(untested, "The data itself, which takes --verify.")
	}
	if m.Rails[0].Name() == "" && s.Cards == "" {
		untested = append(untested, "The hosts' other cards, if they have any, which takes --rails.")
	}
	if m.Wirings() == nil {
		untested = append(untested, "Which cables and switches the links crossed, which takes --subnet.")
	}
	return slices.Concat(listOf("Tested", tested), listOf("What the mesh saw", m.remarks...),
		listOf("Not tested", untested...))
}

const meshMethod = "Each link is held against the typical one between ports of its rate. An outlier runs again " +
	"alone, in turn with typical links, and is blamed only if it stays one. A failed test is never cleared by another try."

func (m meshReport) howItRan() []block {
	command := strings.Replace(commandOf(m.record), "bandscope run", "bandscope mesh", 1) + meshFlags(m.Map)
	command += " " + hostArguments(m.GivenHosts())
	figure := bandwidthMethod
	if m.IsLatency {
		figure = latencyMethod
	}
	return []block{
		{List: []string{linkMethod, meshMethod, figure, warmUpMethod}},
		{Heading: "To run it again"}, {Code: command},
	}
}

const (
	linkMethod    = "A link is one direction between two hosts on one rail, which is a card of one name on each."
	latencyMethod = "A link's latency is the median of its times."
)

// hostArguments are ranges if those keep the order, on which a pattern depends.
func hostArguments(hosts []string) string {
	var read mesh.Hosts
	if ranges := rangesOf(hosts); len(hosts) > fewHosts && read.Add(ranges) == nil && slices.Equal(read.Names, hosts) {
		return plan.Quote(ranges)
	}
	return strings.Join(lists.Map(text.PrintableAll(hosts), plan.Quote), " ")
}

// meshFlags are those without which the command would run another mesh.
func meshFlags(m *mesh.Map) string {
	flags := " --pattern " + plan.Quote(text.Printable(string(m.Pattern)))
	if m.Rails[0].Name() != "" {
		flags += " --rails"
	}
	if m.Wirings() != nil && m.Pattern != mesh.Cables {
		flags += " --subnet"
	}
	if m.IsLatency && m.Threshold != mesh.UsualLatencyFactor {
		flags += fmt.Sprintf(" --outlier-above %g", m.Threshold)
	} else if !m.IsLatency && m.Threshold != mesh.UsualBandwidthShare {
		flags += fmt.Sprintf(" --outlier-below %.6g", 100*m.Threshold)
	}
	return flags
}
