package export

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/stats"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/units"
)

// fewHosts have maps so small that every rail's is shown. longestName bounds a name that thousands of cells repeat.
const fewHosts, longestName = 8, 40

// maps have the senders down the side and the receivers across.
func (t *tally) maps() []block {
	key, s := newLegend(t.meanings), scaleFor(stats.Middle(t.figures), t.isLatency)
	about := []string{"Senders are down the side, and receivers across."}
	var heats, faulty []heat
	if len(t.hosts) <= fewHosts || len(t.rails) == 1 {
		for number, r := range t.byRail {
			heats = append(heats, t.heatOf(t.rails[number].name, r.grid, s, key))
		}
	} else {
		heats, faulty = []heat{t.heatOf("", t.whole, s, key)}, t.faultyRails(s, key)
		about = append(about, fmt.Sprintf("Each figure is that of the worst of the %d rails.", len(t.rails)))
		if t.rails[0].leaves != nil {
			about = append(about, text.Printable("The leaves are those of "+t.rails[0].name+"."))
		}
	}
	about = append(about, t.aboutBands(t.whole.bands, "link"))
	blocks := []block{
		{Heading: t.survey.title() + " between hosts, " + s.unit}, {Aside: report.Join(" ", about...)}, {Heats: heats},
		key.block(),
	}
	if faulty != nil {
		title := t.survey.title() + " on the " + units.Several(len(faulty), "rail") + " with a bad link"
		blocks = append(blocks, block{Fold: &fold{Title: title, Blocks: []block{{Heats: faulty}, key.block()}}})
	}
	return blocks
}

// faultyRails leaves out a rail whose pattern left most of its map empty, and so shows no more than the table.
func (t *tally) faultyRails(s scale, key *legend) (heats []heat) {
	const mostRails = 8
	for number, r := range t.byRail {
		tested := lists.Count(r.cells, func(cell link) bool { return cell.grade != mesh.Untested })
		if r.bad() > 0 && 2*tested > len(r.cells) && len(heats) < mostRails {
			heats = append(heats, t.heatOf(t.rails[number].name, r.grid, s, key))
		}
	}
	return heats
}

func (t *tally) heatOf(title string, g grid, s scale, key *legend) heat {
	h := heat{Title: text.Printable(title), Corner: "from ↓ to →", Columns: columnsOf(g.bands), Rows: t.rowsOf(g.bands)}
	for row, from := range g.bands {
		for column, to := range g.bands {
			l := g.cells[row*len(g.bands)+column]
			cell := entry{Text: "·", Class: "d"}
			switch {
			case l.grade != mesh.Untested:
				cell = key.cell(l.reading(), s, t.tip(l))
			case row == column && len(from.hosts) == 1:
			case from.gone || to.gone:
				cell = key.cell(reading{grade: mesh.Lost}, s, "")
			default:
				cell = key.cell(reading{}, s, "")
			}
			if isEdge(g.bands, column) {
				cell.Class += " edge"
			}
			h.Rows[row].Cells = append(h.Rows[row].Cells, cell)
		}
		if isEdge(g.bands, row) {
			h.Columns[row].Class += " edge"
		}
	}
	return h
}

func (t *tally) tip(l link) string {
	ends := clipped(t.hosts[l.from].name, longestName) + " → " + clipped(t.hosts[l.to].name, longestName)
	return ends + report.Known(" on %s", clipped(t.rails[l.rail].name, longestName)) + ": " +
		cmp.Or(t.spell(l.figure), strings.ToLower(looks[l.grade].meaning))
}
