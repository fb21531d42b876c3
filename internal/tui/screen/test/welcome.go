package test

import (
	"image"
	"slices"

	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/tui/ui"
)

// welcome takes the charts' place until the first test starts.
func (c *charts) welcome(area image.Rectangle) []string {
	const pairedWidth, leastGuideHeight = 110, 5
	next := func(width, height int) drawing {
		d := c.facts(width, height)
		d.Lines = append([]string{ui.Selected.Paint(c.awaited())}, d.Lines...)
		return d
	}
	var lines []string
	// stack gives some panels one row, as tall as the tallest needs.
	stack := func(draws ...func(width, height int) drawing) {
		var row []string
		width, height := area.Dx()/len(draws), 0
		for _, draw := range draws {
			height = max(height, len(draw(width-ui.PanelColumns, 0).Lines)+ui.PanelRows)
		}
		if left := area.Dy() - len(lines); height > left-leastGuideHeight {
			height = left
		}
		for i, draw := range draws {
			own := width + i*(area.Dx()%len(draws))
			row = ui.Beside(ui.Exactly(row, height), draw(own-ui.PanelColumns, 0).Render(own, height))
		}
		lines = append(lines, row...)
	}
	if area.Dx() >= pairedWidth {
		stack(next, tips)
	} else {
		stack(next)
		stack(tips)
	}
	height := area.Dy() - len(lines)
	return append(lines, c.guide(area.Dx()-ui.PanelColumns, height-ui.PanelRows).Render(area.Dx(), height)...)
}

func tips(width, _ int) drawing {
	box := ui.Panel{Title: "How to tune"}
	for _, tip := range [][2]string{
		{"↑↓ ←→", "change an option, while it runs too"},
		{"space", "turns a switch on or off"},
		{"/", "finds any option, by perftest's flag too"},
		{"c", "runs an A/B of the selected option"},
		{"u", "undoes a change"},
		{"tab", "goes to the runs; enter returns to one"},
		{"v", "shows the histogram and the other views"},
		{"[", "reads a past sample"},
		{"x t", "sweep an option; tune by itself"},
		{":", "lists every action"},
	} {
		box.Lines = append(box.Lines, ui.Plain.Wrap(ui.Selected.Paint(ui.Fit(tip[0], len("space  "))), tip[1], width)...)
	}
	return drawing{Panel: box}
}

// guide explains as many options as fit whole, from the selected one on where they do not all fit.
func (c *charts) guide(width, height int) ui.Panel {
	const nameColumns = 23
	box, f := ui.Panel{Title: "What the options do"}, &c.form
	first := f.cursor / max(1, height/2) * max(1, height/2)
	for i, option := range slices.Concat(f.options[first:], f.options[:first]) {
		name := ui.Strong.SelectedIf(first+i == f.cursor).Paint(ui.Fit(flagged(option), nameColumns))
		lines := ui.Plain.Wrap(name, option.Help+report.Known(". Default: %s", option.Default), width)
		if len(box.Lines)+len(lines) > height {
			break
		}
		box.Lines = append(box.Lines, lines...)
	}
	return box
}
