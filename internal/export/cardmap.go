package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/stats"
)

// cardFigures is what each card of each host did.
type cardFigures struct {
	names    []string
	leaves   []string
	measures []measure
	meanings [mesh.Failed + 1]string
	// about says what the measures are, beyond sending and receiving.
	about string
}

type measure struct {
	title     string
	isLatency bool
	// isCheck means that its figures count messages, and that a cell shows only whether those were whole.
	isCheck bool
	// byCard has a reading for each host.
	byCard [][]reading
}

// median is zero if no card has a figure.
func (m measure) median() float64 {
	var all []float64
	for _, r := range slices.Concat(m.byCard...) {
		if r.figure > 0 {
			all = append(all, r.figure)
		}
	}
	return stats.MiddleOf(all)
}

func (m measure) wasTaken() bool {
	return slices.ContainsFunc(slices.Concat(m.byCard...), func(r reading) bool { return r.grade != mesh.Untested })
}

// mostFaultyRows keeps the map of cards to a few pages, and mostCardColumns to the width of one.
const mostFaultyRows, mostCardColumns = 100, 24

// cardMap has the hosts down the side and their cards across, once for each measure.
func (c *cluster) cardMap() []block {
	cards := c.cards()
	measures := slices.DeleteFunc(cards.measures, func(m measure) bool { return !m.wasTaken() })
	if len(measures) == 0 {
		return nil
	}
	bands, key := c.bands(cards.leaves, mostFaultyRows), newLegend(cards.meanings)
	var heats []heat
	for some := range slices.Chunk(measures, max(1, mostCardColumns/len(cards.names))) {
		h := heat{Rows: c.rowsOf(bands)}
		for _, m := range some {
			c.addMeasure(&h, m, cards.names, bands, key)
		}
		heats = append(heats, h)
	}
	about := report.Join(" ", cards.about, "What a card sends or receives is the median of its links.",
		c.aboutBands(bands, "card"))
	if cards.leaves != nil && len(cards.names) > 1 {
		about += " The leaves are those of " + clipped(cards.names[0], longestName) + "."
	}
	if len(c.faulty) > 0 {
		about += " A cross before a name marks a faulty host."
	}
	return []block{{Heading: "Each host's cards"}, {Aside: about}, {Heats: heats}, key.block()}
}

func (c *cluster) addMeasure(h *heat, m measure, cards []string, bands []band, key *legend) {
	s := scaleFor(m.median(), m.isLatency)
	if m.isCheck {
		s = scale{}
	}
	h.Groups = append(h.Groups, group{report.Join(", ", m.title, s.unit), len(cards)})
	for place, card := range cards {
		edge := map[bool]string{true: " edge"}[place == 0 && len(h.Groups) > 1]
		h.Columns = append(h.Columns, entry{Text: clipped(strings.TrimSuffix(card, "/1"), 16), Class: edge})
		for row, b := range bands {
			host, worst := c.worstCard(m, place, b)
			var tip string
			if worst.figure > 0 && !m.isCheck {
				tip = fmt.Sprintf("%s %s: %s", clipped(c.hosts[host].name, longestName), clipped(card, longestName),
					report.Figure(worst.figure, m.isLatency))
			}
			cell := key.cell(worst, s, tip)
			cell.Class += edge
			h.Rows[row].Cells = append(h.Rows[row].Cells, cell)
		}
	}
}

// worstCard never marks a host that the judge found sound.
func (c *cluster) worstCard(m measure, card int, b band) (host int, worst reading) {
	for _, each := range b.hosts {
		r := m.byCard[card][each]
		if (r.grade == mesh.Low || r.grade == mesh.Poor) && c.hosts[each].verdict == model.VerdictPassed {
			r.grade = excused
		}
		if r.isWorse(worst, m.isLatency) {
			host, worst = each, r
		}
	}
	if worst.grade == mesh.Untested && b.gone {
		worst.grade = mesh.Lost
	}
	return host, worst
}

// aboutBands says how to read a map that has blocks.
func (c *cluster) aboutBands(bands []band, noun string) string {
	if !hasBlocks(bands) {
		return ""
	}
	about, alone := "A cell is the worst "+noun+" of its block of hosts.", 0
	if slices.ContainsFunc(bands, func(b band) bool { return strings.Contains(b.leaf+b.name, " +") }) {
		about += " A label with +N stands for N more leaves or hosts too."
	}
	for alone < len(bands) && bands[alone].faulty {
		alone++
	}
	switch {
	case alone < len(c.faulty):
		return fmt.Sprintf("%s The worst %d of the %d faulty hosts have rows of their own, and the others are in the blocks.",
			about, alone, len(c.faulty))
	case alone > 0:
		return about + " Each faulty host has a row of its own, and is in no block."
	}
	return about
}
