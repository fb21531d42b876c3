package tui

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/report"
)

var gradeInks = [...]ink{mesh.Untested: plain, mesh.Fine: good, mesh.Lost: dim, mesh.Low: warning, mesh.Poor: bad, mesh.Failed: bad}

func (m *meshScreen) state() (state string) {
	switch {
	case m.running():
		return accent.paint("● running")
	case m.failure != "":
		return bad.paint("✗ not finished")
	case m.found != nil && len(m.found.Blames) > 0:
		return bad.paint(fmt.Sprintf("✗ %d at fault", len(m.found.Blames)))
	}
	return when(m.found != nil, good.paint("✓ no fault"))
}

func (m *meshScreen) view(width, height int) []string {
	s := m.settings()
	lines := []string{shorten(" "+report.Printable(join(" · ", join(" ", s.Test, s.Transport), string(m.pattern), when(m.rails, "rails"), m.hostsText)), width)}
	var below []string
	if m.running() {
		m.live.Look(func(_ *mesh.Map, progress string) { below = wrap(accent, " ", progress, width-1) })
	}
	below = append(below, wrap(bad, " ", m.failure, width-1)...)
	drawn := false
	m.look(func(found *mesh.Map, rail *mesh.Rail) {
		below = slices.Concat(wrap(selected, " ", join(" ", rail.Name(), found.Describe(rail, m.cursor)), width-1), below, m.verdict(found, width))
		lines, drawn = append(lines, m.heatMap(found, rail, width, height-1-min(len(below), height/3))...), true
	})
	if !drawn && below == nil {
		advice := when(m.hostsText == "", "e names the hosts. ") + "r runs the Test screen's test between them, and finds what is at fault."
		return exactly(append(lines, centred(advice, width, height-1)...), height)
	}
	return exactly(append(lines, below...), height)
}

// verdict puts the blame first, since the screen may have room for little else.
func (m *meshScreen) verdict(found *mesh.Map, width int) (lines []string) {
	if m.running() {
		return nil
	}
	for _, blame := range found.Blames {
		lines = append(lines, shorten(bad.paint(" "+blame.String()), width))
	}
	if lines != nil {
		return lines
	}
	for _, line := range found.Summary() {
		lines = append(lines, wrap(plain, " ", line, width-1)...)
	}
	return lines
}

// heatMap pages along with the cursor when it is zoomed in.
func (m *meshScreen) heatMap(found *mesh.Map, rail *mesh.Rail, width, height int) []string {
	blocks := max(1, min(height-2, (width-mesh.LabelWidth)/2))
	view := found.Whole(blocks)
	if m.zoom > 0 && m.zoom < view.Span {
		page := m.zoom * blocks
		view = mesh.View{Corner: mesh.Link{From: m.cursor.From / page * page, To: m.cursor.To / page * page}, Span: m.zoom, Blocks: blocks}
	}
	m.shown = view
	lines := found.Draw(rail, view, func(corner mesh.Link, grade mesh.Grade) string {
		here := corner.From/view.Span == m.cursor.From/view.Span && corner.To/view.Span == m.cursor.To/view.Span
		return gradeInks[grade].paint(grade.Glyph()) + cmp.Or(when(here, selected.paint("◂")), " ")
	})
	lines[0] = shorten(lines[0], width)
	return append(lines, shorten(dim.paint(" "+found.Legend()+when(view.Span > 1, fmt.Sprintf("  (worst of %d²)", view.Span))), width))
}
