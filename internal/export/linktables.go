package export

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/stats"
	"github.com/bandscope/bandscope/internal/units"
)

// mostFine are enough to show how near the sound links came to the bar.
const mostFine = 5

// tables are the survey by rail, and then its links.
func (t *tally) tables() []block {
	blocks := []block{{Heading: t.survey.title()}, t.railTable()}
	if len(t.first) > fewLinks {
		links := slices.SortedFunc(slices.Values(slices.Concat(slices.Collect(maps.Values(t.worst))...)), t.compare)
		links = links[:min(notable(links), mostLinks)]
		return append(blocks, block{Aside: t.leftOut(links)}, t.linkTable(links))
	}
	links := slices.SortedFunc(slices.Values(t.first), t.compare)
	blocks = append(blocks, block{Aside: "All " + units.Several(len(links), "link") + ", the worst first."})
	if len(links) <= mostLinks {
		return append(blocks, t.linkTable(links))
	}
	shown := min(notable(links), mostLinks)
	rest := &fold{Title: "The other " + units.Several(len(links)-shown, "link"),
		Blocks: []block{t.linkTable(links[shown:])}}
	return append(blocks, t.linkTable(links[:shown]), block{Fold: rest})
}

// notable counts the links that are not fine, and a few after them.
func notable(worstFirst []link) int {
	if fine := slices.IndexFunc(worstFirst, func(l link) bool { return l.grade == mesh.Fine }); fine >= 0 {
		return min(fine+mostFine, len(worstFirst))
	}
	return len(worstFirst)
}

func (t *tally) linkTable(links []link) block {
	rows := newTable("Result", "From", "To", "Rail", t.survey.title(), "Of line", "Of typical", "Remark")
	for _, l := range links {
		ofTypical := percent(l.ofTypical)
		if t.isLatency && l.ofTypical > 0 {
			ofTypical = fmt.Sprintf("%.1f×", l.ofTypical)
		}
		rows.add(classed("grade "+looks[l.grade].class, t.wordFor(l.grade)),
			classed(unbroken, clipped(t.hosts[l.from].name, longestName)),
			classed(unbroken, clipped(t.hosts[l.to].name, longestName)), classed(unbroken, t.rails[l.rail].name),
			classed(figures, t.spell(l.figure)), classed(figures, percent(l.ofLine)), classed(figures, ofTypical),
			plain(clipped(l.remark, 300)))
	}
	return rows.block()
}

// wordFor calls neither a long time low, nor a link fine that its pattern does not grade.
func (s *survey) wordFor(grade mesh.Grade) string {
	switch {
	case grade == mesh.Low && s.isLatency:
		return "high"
	case grade == mesh.Fine:
		return s.meanings[grade]
	}
	return looks[grade].word
}

// leftOut says what a table of some links lacks.
func (t *tally) leftOut(links []link) string {
	var rest []string
	worstFirst := []mesh.Grade{mesh.Failed, mesh.Poor, mesh.Low, mesh.Starved, mesh.Lost, mesh.Untested, mesh.Fine}
	for _, grade := range worstFirst {
		count := t.count(grade) - lists.Count(links, func(l link) bool { return l.grade == grade })
		rest = append(rest, report.Known("%d "+t.wordFor(grade), count))
	}
	about := fmt.Sprintf("%d of the %d links, the worst first", len(links), t.total())
	if len(t.worst) > 1 {
		about += fmt.Sprintf(", with at most %d bad ones of each faulty host", mostOfOneHost)
	}
	return about + ". Left out: " + report.Join(", ", rest...) + ". The report as CSV has every link."
}

func (t *tally) railTable() block {
	rows := newTable("Rail", "Links", capitalized(t.wordFor(mesh.Fine)), "Bad", "Not judged", "Worst", "Median",
		"Best", "Median of line")
	for number, r := range t.byRail {
		bad := r.bad()
		unjudged := r.counts[mesh.Untested] + r.counts[mesh.Lost] + r.counts[mesh.Starved]
		best, worst := t.ends(r.figures)
		row := []entry{classed(unbroken, cmp.Or(t.rails[number].name, "all"))}
		for _, words := range []string{
			fmt.Sprint(r.counts[mesh.Fine] + bad + unjudged), fmt.Sprint(r.counts[mesh.Fine]), fmt.Sprint(bad),
			fmt.Sprint(unjudged),
			t.spell(worst), t.spell(stats.Middle(r.figures)), t.spell(best), percent(stats.Middle(r.shares)),
		} {
			row = append(row, classed(figures, words))
		}
		rows.add(row...)
	}
	return rows.block()
}
