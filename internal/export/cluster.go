package export

import (
	"fmt"
	"iter"
	"slices"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/junit"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/report"
)

// A cluster is a mesh or an acceptance in the one shape that every format writes.
type cluster struct {
	record history.Record
	// kind and title head the report. brief follows the verdict, and doubts are the reasons for it that are no finding.
	kind, title, brief string
	doubts             []string
	// doubt is the outcome if those are the only reasons.
	doubt accept.Outcome
	// scope says what a pass shows.
	scope string
	hosts []clusterHost
	// faulty are places among the hosts, the worst first.
	faulty   []int
	findings []clusterFinding
	surveys  []survey
	// cards is what each card did, and is made only for a page.
	cards func() cardFigures
	// ranges say which hosts are sound and which are not.
	ranges []fact
	// checks are the JUnit cases that are of no one host.
	checks                      []junit.Case
	inventory, coverage, method func() []block
}

type clusterHost struct {
	name string
	// verdict is empty for a host that is neither sound nor faulty.
	verdict model.Verdict
	gone    bool
}

type clusterFinding struct {
	finding
	kind string
	// hosts are those that it blames.
	hosts []string
}

// A survey is one test between the hosts, on each rail.
type survey struct {
	// step is the acceptance's, and empty for a mesh.
	step      string
	spec      model.Spec
	isLatency bool
	rails     []rail
	// meanings word the grades, and are empty for one that cannot occur.
	meanings [mesh.Failed + 1]string
	links    iter.Seq[link]
}

type rail struct {
	name string
	// leaves has each host's, and is nil where they are not known.
	leaves []string
}

// A link is one direction between two hosts on a rail, all three by their places.
type link struct {
	rail, from, to int
	// ofLine and ofTypical are the figure as a multiple of those, or zero.
	figure, ofLine, ofTypical float64
	grade                     mesh.Grade
	remark                    string
}

func (s *survey) title() string {
	if s.isLatency {
		return "Latency"
	}
	return "Bandwidth"
}

func isCluster(r history.Record) bool { return r.Mesh != nil || r.Acceptance != nil }

func clusterOf(r history.Record) *cluster {
	if r.Acceptance != nil {
		return clusterOfAcceptance(r)
	}
	return clusterOfMesh(r)
}

// blame lists the hosts that failed, in the order of the findings that name them.
func (c *cluster) blame() {
	places := c.places()
	var named []int
	for _, f := range c.findings {
		for _, name := range f.hosts {
			if place, known := places[name]; known {
				named = append(named, place)
			}
		}
	}
	all := lists.Distinct(append(named, lists.UpTo(len(c.hosts))...))
	c.faulty = lists.Filter(all, func(place int) bool { return c.hosts[place].verdict == model.VerdictFailed })
}

func (c *cluster) places() map[string]int {
	return lists.PlacesBy(c.hosts, func(host clusterHost) string { return host.name })
}

func (c *cluster) namesWith(verdict model.Verdict) (names []string) {
	for _, host := range c.hosts {
		if host.verdict == verdict {
			names = append(names, host.name)
		}
	}
	return names
}

// head is the report as far as its findings. prefix goes before its anchors.
func (c *cluster) head(prefix string) document {
	d := document{Kind: c.kind, Title: c.title, About: aboutRun(c.record), Verdict: verdictOf(c.record), Tally: c.brief, doubt: c.doubt}
	var findings []finding
	var reasons []reason
	for i, f := range c.findings {
		if findings = append(findings, f.finding); f.isFailure() {
			reasons = append(reasons, reason{fmt.Sprint("Finding ", i+1), fmt.Sprintf("%sfinding-%d", prefix, i+1), f.Summary})
		}
	}
	for _, doubt := range c.doubts {
		reasons = append(reasons, reason{Text: doubt})
	}
	d.explain(reasons)
	d.qualify(c.scope)
	var blocks []block
	doubtsTitle := "What keeps it from passing"
	if len(findings) > 0 || len(c.doubts) == 0 {
		blocks, doubtsTitle = findingBlocks(prefix, findings), "What else keeps it from passing"
	}
	d.add(findingsAnchor, findingsTitle, append(blocks, listOf(doubtsTitle, c.doubts...)...)...)
	return d
}

func (c *cluster) describe(prefix string) document {
	d, tiles := c.head(prefix), []tile{c.hostsTile()}
	maps := c.cardMap()
	var tables []block
	for i := range c.surveys {
		t := c.tally(&c.surveys[i])
		if t.total() > 0 {
			tiles, maps, tables = append(tiles, t.tiles()...), append(maps, t.maps()...), append(tables, t.tables()...)
		}
	}
	d.Lead = []block{{Tiles: tiles}, {Facts: factsOf(c.ranges...)}}
	d.add("maps", "Heat maps", maps...)
	d.add("links", "Links", tables...)
	d.add(inventoryAnchor, inventoryTitle, c.inventory()...)
	d.add(coverageAnchor, coverageTitle, c.coverage()...)
	d.add(methodAnchor, methodTitle, c.method()...)
	return d
}

// nested is the report as a part of one of several records.
func (c *cluster) nested(prefix string, whole bool) (blocks []block) {
	d := c.head(prefix)
	if whole {
		d = c.describe(prefix)
	} else {
		d.Lead = []block{{Text: "`bandscope report " + plain(c.record.ID).Text + "` gives its heat maps, links and method."}}
	}
	blocks = slices.Concat([]block{{Aside: d.About}}, d.Lead)
	for _, s := range d.Sections {
		blocks = slices.Concat(blocks, []block{{Heading: s.Title}}, s.Blocks)
	}
	return blocks
}

func (c *cluster) hostsTile() tile {
	sound, faulty := len(c.namesWith(model.VerdictPassed)), len(c.faulty)
	remark := fmt.Sprintf("%d faulty", faulty) + report.Known(", %d not proven", len(c.hosts)-sound-faulty)
	return tile{"Sound hosts", fmt.Sprintf("%d of %d", sound, len(c.hosts)), remark}
}
