package ui

import (
	"strings"

	"github.com/charmbracelet/bubbles/table"
	"github.com/charmbracelet/lipgloss"

	"github.com/bandscope/bandscope/internal/lists"
)

// A Column is one column of a table. One that is aligned right holds figures.
type Column struct {
	Title string
	Width int
	Right bool
}

// Table returns a heading and a line for each row, with a space after each cell. The cells must be
// plain text, since bubbles' table counts escapes as columns. Paint the lines afterwards.
func Table(columns []Column, rows [][]string) (heading string, lines []string) {
	headings := lists.Map(columns, func(c Column) table.Column { return table.Column{Title: c.Pad(c.Title), Width: c.Width} })
	padded := lists.Map(rows, func(cells []string) table.Row {
		cells = Exactly(cells, len(columns))
		for i, column := range columns {
			cells[i] = column.Pad(cells[i])
		}
		return cells
	})
	gap := lipgloss.NewStyle().PaddingRight(1)
	grid := table.New(
		table.WithColumns(headings),
		table.WithRows(padded),
		table.WithStyles(table.Styles{Header: gap, Cell: gap}),
		table.WithHeight(len(rows)+1))
	lines = strings.Split(grid.View(), "\n")
	return lines[0], lines[1:]
}

// Pad aligns text in the column, and cuts what does not fit.
func (c Column) Pad(text string) string {
	if c.Right {
		text = Spaces(c.Width-Width(text)) + text
	}
	return Fit(text, c.Width)
}
