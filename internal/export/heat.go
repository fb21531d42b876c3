package export

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/mesh"
)

// A heat is a heat map, with a figure or a mark in each cell.
type heat struct {
	Title, Corner string
	// Groups span the Columns, if there are any.
	Groups  []group
	Columns []entry
	Rows    []heatRow
}

type group struct {
	Text string
	Span int
}

type heatRow struct {
	// Leaf is given in the first of its rows, which has the class edge.
	Leaf, Class string
	Name        entry
	Cells       []entry
}

// HasLeaves tells whether it needs a column for those.
func (h heat) HasLeaves() bool {
	return slices.ContainsFunc(h.Rows, func(row heatRow) bool { return row.Leaf != "" })
}

// Size is the class that sets its width and its type.
func (h heat) Size() string {
	switch columns := len(h.Columns); {
	case columns <= 8:
		return "small"
	case columns <= 18:
		return "medium"
	case columns <= mostCardColumns:
		return "large"
	}
	return "huge"
}

// IsUpright means that the columns' names are too long to lie across them.
func (h heat) IsUpright() bool {
	room := map[string]int{"small": 5, "medium": 4, "large": 3, "huge": 3}[h.Size()]
	return slices.ContainsFunc(h.Columns, func(column entry) bool { return utf8.RuneCountInString(column.Text) > room })
}

// excused is the grade of a figure that is low on a host that was found sound, as when its only partner is slow.
const excused = mesh.Failed + 1

// A look shows a grade without its colour too: the style sheet gives each class a type and a frame of its own.
type look struct{ class, word, mark, meaning string }

var looks = [...]look{
	mesh.Untested: {"", "untested", "", "not tested"},
	mesh.Fine:     {"f", "fine", "", "fine"},
	mesh.Lost:     {"g", "gone", "–", "host gone"},
	mesh.Starved:  {"s", "starved", "?", "not judged, since a poller was kept off its core"},
	mesh.Low:      {"l", "low", "", "an outlier"},
	mesh.Poor:     {"p", "poor", "", "far out"},
	mesh.Failed:   {"x", "failed", "✕", "failed"},
	excused:       {"e", "excused", "", "out of line, but not this host's fault"},
}

// A reading is a figure, which may be zero, and how it did.
type reading struct {
	figure float64
	grade  mesh.Grade
}

// rank puts the grades in order of how much they matter.
func rank(grade mesh.Grade) int {
	if grade == excused {
		return 2*int(mesh.Fine) + 1
	}
	return 2 * int(grade)
}

func (r reading) isWorse(other reading, isLatency bool) bool {
	if r.grade != other.grade {
		return rank(r.grade) > rank(other.grade)
	}
	return r.figure != other.figure && r.figure > other.figure == isLatency
}

// gradeBeside holds a figure against a multiple of the typical one, as a mesh holds a link. A bar of zero passes all.
func gradeBeside(figure, typical, bar float64, isLatency bool) mesh.Grade {
	const poorShare, poorFactor = 0.5, 4
	switch ratio := figure / typical; {
	case figure <= 0:
		return mesh.Untested
	case bar == 0 || typical <= 0 || isLatency && ratio <= bar || !isLatency && ratio >= bar:
		return mesh.Fine
	case ratio < poorShare || ratio > poorFactor:
		return mesh.Poor
	}
	return mesh.Low
}

// A scale writes all the figures of a map in one unit.
type scale struct {
	unit string
	size float64
}

func scaleFor(typical float64, isLatency bool) scale {
	scales := []scale{{"Gb/s", 1e9}, {"Mb/s", 1e6}, {"kb/s", 1e3}}
	if isLatency {
		scales = []scale{{"ms", 1e6}, {"µs", 1e3}}
	}
	for len(scales) > 1 && typical < scales[0].size {
		scales = scales[1:]
	}
	return scales[0]
}

// spell takes at most four characters. The zero scale has only a tick.
func (s scale) spell(figure float64) string {
	switch value := figure / s.size; {
	case s.size == 0:
		return "✓"
	case value >= 999_500:
		return ">1M"
	case value >= 9999.5:
		return fmt.Sprintf("%.0fk", value/1000)
	case value >= 99.95:
		return strconv.FormatFloat(value, 'f', 0, 64)
	case value >= 9.995:
		return strconv.FormatFloat(value, 'f', 1, 64)
	case value < 0.005:
		return "~0"
	default:
		return strconv.FormatFloat(value, 'f', 2, 64)
	}
}

// A legend gathers the grades that some maps show.
type legend struct {
	meanings [mesh.Failed + 1]string
	// samples has the text of a cell of each.
	samples map[mesh.Grade]string
}

func newLegend(meanings [mesh.Failed + 1]string) *legend {
	meanings[mesh.Starved] = ""
	return &legend{meanings, map[mesh.Grade]string{}}
}

func (l *legend) cell(r reading, s scale, tip string) entry {
	cell := entry{Text: looks[r.grade].mark, Class: looks[r.grade].class, Tip: tip}
	if cell.Text == "" && r.figure > 0 {
		cell.Text = s.spell(r.figure)
	}
	if _, known := l.samples[r.grade]; !known {
		l.samples[r.grade] = cell.Text
	}
	return cell
}

// block explains the grades that occur, each with its meaning as the Tip.
func (l *legend) block() (b block) {
	for _, grade := range slices.Concat(mesh.LegendOrder, []mesh.Grade{excused, mesh.Untested}) {
		sample, occurs := l.samples[grade]
		meaning := looks[grade].meaning
		if grade <= mesh.Failed && l.meanings[grade] != "" {
			meaning = l.meanings[grade]
		}
		if occurs {
			b.Legend = append(b.Legend, entry{Text: sample, Class: looks[grade].class, Tip: meaning})
		}
	}
	return b
}

// rowsOf have no cells yet.
func (c *cluster) rowsOf(bands []band) []heatRow {
	rows := make([]heatRow, len(bands))
	for i, b := range bands {
		rows[i].Name = entry{Text: b.name}
		if len(b.hosts) > 1 {
			rows[i].Name.Tip = clipped(rangesOf(c.namesOf(b.hosts)), 400)
		}
		if b.faulty {
			rows[i].Name.Class = "faulty"
		}
		if i == 0 || b.leaf != bands[i-1].leaf || hasBlocks(bands) {
			rows[i].Leaf = b.leaf
		}
		if isEdge(bands, i) {
			rows[i].Class = "edge"
		}
	}
	return rows
}

// isEdge holds where the hosts of another leaf begin, or the blocks after the faulty hosts.
func isEdge(bands []band, at int) bool {
	switch {
	case at == 0:
		return false
	case hasBlocks(bands):
		return bands[at-1].faulty && !bands[at].faulty
	}
	return bands[at].leaf != bands[at-1].leaf
}

func hasBlocks(bands []band) bool {
	return slices.ContainsFunc(bands, func(b band) bool { return len(b.hosts) > 1 })
}

// columnsOf name hosts by the ends of their names, where those are short and the rest is the same.
func columnsOf(bands []band) []entry {
	names := lists.Map(bands, func(b band) string { return b.name })
	shared := sharedStem(names)
	return lists.Map(bands, func(b band) entry {
		column := entry{Text: b.name[shared:], Tip: b.name}
		if len(b.hosts) > 1 && b.leaf != "" {
			column.Text = b.leaf
		}
		if b.faulty {
			column.Class = "faulty"
		}
		return column
	})
}

// sharedStem is the length of what all names have before the number that ends them, or else zero.
func sharedStem(names []string) int {
	stem := func(name string) string { return strings.TrimRight(name, "0123456789") }
	if slices.ContainsFunc(names, func(name string) bool { return stem(name) != stem(names[0]) || stem(name) == name }) {
		return 0
	}
	return len(stem(names[0]))
}
