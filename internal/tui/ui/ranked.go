package ui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/internal/text"
)

// Inked is a cell of a RankedTable. Its text may be a peer's.
type Inked struct {
	Text string
	Ink  Ink
	// Sign follows the text, and is kept when that is cut.
	Sign string
}

// RateCell is empty for a rate that is not known, and dims a zero.
func RateCell(rate *float64, ink Ink, spell func(float64) string) Inked {
	switch {
	case rate == nil:
		return Inked{}
	case *rate == 0:
		return Inked{Text: "0", Ink: Dim}
	}
	return Inked{Text: spell(*rate), Ink: ink}
}

// A RankedColumn is one of a table that shows as many columns as its width allows. One without a Width of its own is
// left out while all its cells are empty.
type RankedColumn[T any] struct {
	Column
	// Rank is lowest for the columns that give way last.
	Rank int
	// Longest, if given, replaces the usual limit on a cell's text.
	Longest int
	Cell    func(T) Inked
	// Draw stands in for Cell in the one column that takes the spare width. Its text must be safe.
	Draw func(item T, width int) string
}

// A RankedTable is some items, in the columns that fit.
type RankedTable[T any] struct {
	items   []T
	columns []filledColumn[T]
	gap     string
}

type filledColumn[T any] struct {
	RankedColumn[T]
	place int
	cells []Inked
}

const (
	longestCell = 20
	widestGap   = 3
	// RankOfExtras is the first rank whose columns wait until all have two spaces between them.
	RankOfExtras = 10
)

// NewRankedTable stops at the first column that does not fit, so a wider table never lacks one that a narrower has.
func NewRankedTable[T any](columns []RankedColumn[T], items []T, width int) RankedTable[T] {
	ranked := make([]filledColumn[T], len(columns))
	for i, column := range columns {
		ranked[i] = filledColumn[T]{RankedColumn: column, place: i}
	}
	slices.SortStableFunc(ranked, func(a, b filledColumn[T]) int { return a.Rank - b.Rank })
	t := RankedTable[T]{items: items}
	for _, column := range ranked {
		if column.fill(items); column.Width == 0 {
			continue
		}
		gaps := len(t.columns)
		if column.Rank >= RankOfExtras {
			gaps *= 2
		}
		if column.Width+gaps > width {
			break
		}
		t.columns, width = append(t.columns, column), width-column.Width
	}
	slices.SortFunc(t.columns, func(a, b filledColumn[T]) int { return a.place - b.place })
	t.spread(width)
	return t
}

func (c *filledColumn[T]) fill(items []T) {
	if c.Cell != nil {
		c.cells = make([]Inked, len(items))
	}
	for i := range c.cells {
		cell := c.Cell(items[i])
		cell.Text = text.Printable(cell.Text)
		if longest := cmp.Or(c.Longest, longestCell); len(cell.Text) > longest {
			cell.Text = Shorten(cell.Text, longest)
		}
		if cell.Sign != "" {
			cell.Text = strings.TrimSpace(cell.Text + " " + cell.Sign)
		}
		c.cells[i], c.Width = cell, max(c.Width, Width(cell.Text))
	}
	if c.Width > 0 {
		c.Width = max(c.Width, Width(c.Title))
	}
}

func (t *RankedTable[T]) spread(spare int) {
	gaps := max(1, len(t.columns)-1)
	t.gap = Spaces(min(spare/gaps, widestGap))
	if at := slices.IndexFunc(t.columns, func(c filledColumn[T]) bool { return c.Draw != nil }); at >= 0 {
		t.gap = Spaces(min(spare/gaps, 2))
		t.columns[at].Width += spare - gaps*len(t.gap)
	}
}

// Heading names the columns.
func (t RankedTable[T]) Heading() string {
	titles := make([]string, len(t.columns))
	for i, column := range t.columns {
		titles[i] = column.Pad(column.Title)
	}
	return Dim.Paint(strings.Join(titles, t.gap))
}

// Row words the item at an index.
func (t RankedTable[T]) Row(index int) string {
	cells := make([]string, len(t.columns))
	for i, column := range t.columns {
		switch {
		case column.Draw != nil:
			cells[i] = Fit(column.Draw(t.items[index], column.Width), column.Width)
		case column.cells[index].Text == "":
			cells[i] = Dim.Paint(column.Pad("-"))
		default:
			cells[i] = column.cells[index].Ink.Paint(column.Pad(column.cells[index].Text))
		}
	}
	return strings.Join(cells, t.gap)
}

// Pointer is what stands before a row of a list.
func Pointer(selected bool) string {
	if selected {
		return Selected.Paint("▸ ")
	}
	return "  "
}
