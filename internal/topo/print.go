package topo

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/units"
)

const (
	pageWidth = 80
	// CellWidth holds a column's name or a figure with its sign, and a space.
	CellWidth = 6
)

// Figure words a rate in four columns or so, in the unit that it has been scaled to.
func Figure(value float64) string {
	switch {
	case value >= 9999.5:
		return units.Brief(value)
	case value >= 99.95:
		return fmt.Sprintf("%.0f", value)
	case value >= 9.995:
		return fmt.Sprintf("%.1f", value)
	}
	return fmt.Sprintf("%.2f", value)
}

// Print writes the tree, the distances and whatever has been measured.
func (m *Map) Print(w io.Writer) error {
	sections := [][]string{m.treeText()}
	if len(m.Cards) > 0 && len(m.Columns) > 0 {
		distanceText := func(c Cell) string { return cmp.Or(string(c.Distance), "?") }
		sections = append(sections, m.matrixText(distanceText), legend())
	}
	sections = append(sections, wrapped(m.Notes()))
	if m.Begun() {
		title := fmt.Sprintf("Gb/s of write_bw from each card to itself, %v a cell", m.base.Duration)
		sections = append(sections, append([]string{title}, m.matrixText(figureText)...), wrapped(m.conclusions()))
	}
	sections = lists.Filter(sections, func(lines []string) bool { return len(lines) > 0 })
	joined := lists.Map(sections, func(lines []string) string { return strings.Join(lines, "\n") })
	_, err := fmt.Fprintln(w, strings.Join(joined, "\n\n"))
	return err
}

func (m *Map) treeText() []string {
	tree := m.Tree()
	if tree == nil {
		return nil
	}
	rows := lists.Map(tree, func(line Line) []string {
		link := report.Join(" ! ", line.Link, line.Fault)
		return []string{line.Stem + line.Name, link, line.Address, line.Remark}
	})
	return append([]string{text.Printable(cmp.Or(m.Host.Name, "captured tree"))}, aligned(rows, 2)...)
}

func (m *Map) matrixText(word func(Cell) string) []string {
	heading := lists.Map(m.Columns, func(c Column) string { return pad(c.Name, CellWidth-1) })
	rows := [][]string{append([]string{""}, heading...)}
	for _, card := range m.Cards {
		rows = append(rows, append([]string{text.Printable(card.Name) + " "}, lists.Map(card.Cells, word)...))
	}
	return aligned(rows, 1)
}

func figureText(c Cell) string {
	if c.BitsPerSecond == 0 {
		return cmp.Or(c.Sign(), "-")
	}
	return Figure(c.BitsPerSecond/1e9) + c.Sign()
}

func legend() (lines []string) {
	for _, meaning := range Meanings {
		lines = append(lines, pad(string(meaning.Distance), CellWidth)+meaning.Words)
	}
	return lines
}

func (m *Map) conclusions() []string {
	sentences := lists.Map(m.Findings(units.BitRate), func(f Finding) string { return f.Sign + " " + f.Text })
	if sentences == nil && m.Any(func(c Cell) bool { return c.Usual > 0 }) {
		sentences = []string{"No cell is slower than the others at its distance."}
	}
	if _, left := m.Next(); left {
		sentences = append(sentences, "Stopped after "+m.Progress()+" runs.")
	}
	return append(sentences, m.Omissions()...)
}

func wrapped(sentences []string) []string {
	return lists.FlatMap(sentences, func(sentence string) []string { return report.Wrap("", "  ", sentence, pageWidth) })
}

func aligned(rows [][]string, gap int) []string {
	lines := make([]string, len(rows))
	for column := range rows[0] {
		widest := slices.Max(lists.Map(rows, func(row []string) int { return ansi.StringWidth(row[column]) }))
		for i, row := range rows {
			lines[i] += pad(row[column], widest+gap)
		}
	}
	return lists.Map(lines, func(line string) string { return strings.TrimRight(line, " ") })
}

func pad(words string, width int) string {
	return words + strings.Repeat(" ", max(0, width-ansi.StringWidth(words)))
}
