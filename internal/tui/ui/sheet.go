package ui

import "github.com/bandscope/bandscope/internal/report"

// A Sheet is text under labels.
type Sheet struct {
	Width, LabelWidth int
	Lines             []string
}

// Add leaves out a label without text.
func (s *Sheet) Add(label string, ink Ink, words string) {
	lead := Dim.Paint(Fit(label, s.LabelWidth))
	s.Lines = append(s.Lines, Hang(lead, ink.Wrap("", words, s.Width-s.LabelWidth))...)
}

// AddList breaks lines between items, so that a figure stays with its name and its unit.
func (s *Sheet) AddList(label string, items []string) {
	var line string
	for _, item := range items {
		if line != "" && Width(line+", "+item+",") > s.Width-s.LabelWidth {
			s.Add(label, Plain, line+",")
			label, line = "", ""
		}
		line = report.Join(", ", line, item)
	}
	s.Add(label, Plain, line)
}
