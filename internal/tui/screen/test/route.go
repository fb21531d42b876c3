package test

import (
	"slices"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/tui/ui"
)

// followRoute switches the route on for a test that has one, once the user has asked for the subnet.
func (s *screen) followRoute() {
	next := s.settings.Spec
	next.Route = true
	if s.routed || s.w.Subnet == nil || !spec.Applicable(next).Route {
		return
	}
	if _, err := s.w.Hosts.Resolve(next); err == nil {
		s.routed = true
		s.form.adopt(next)
	}
}

// route draws each cable of both ways, with what its ports counted in the last second.
func (c *charts) route(width, height int) drawing {
	const widestName, leastBar = 24, 6
	route := c.run.Route
	box := ui.Panel{Title: "Route", TopRight: ui.Dim.Paint("all senders, " + c.w.Unit.Name())}
	if route.Adaptive {
		box.BottomLeft = ui.Warning.Paint(report.OneOfSeveral)
	}
	var from, to, link ui.Column
	var trouble int
	for _, hop := range slices.Concat(route.Out, route.Back) {
		from.Width = ui.Clamp(ui.Width(text.Printable(hop.From)), from.Width, min(widestName, width/4))
		to.Width = ui.Clamp(ui.Width(text.Printable(hop.To)), to.Width, min(widestName, width/4))
		link.Width, trouble = max(link.Width, ui.Width(hop.Link)+2), max(trouble, ui.Width(report.HopTrouble(hop)))
	}
	line := func(hop model.Hop) string {
		ink, stroke, sign := ui.Good, " ══ ", ""
		if hop.Narrow {
			ink, stroke, sign = ui.Warning, " ── ", " !"
		}
		words := from.Pad(text.Printable(hop.From)) + ink.Paint(stroke) + to.Pad(text.Printable(hop.To)) + " " +
			ink.Paint(link.Pad(text.Printable(hop.Link)+sign))
		if hop.SentBits != nil {
			words += ui.Strong.Paint(ui.Column{Width: 6, Right: true}.Pad(c.w.Unit.Brief(*hop.SentBits)))
			if room := width - ui.Width(words) - trouble - 2; room >= leastBar && hop.RateGbps > 0 {
				words += " " + ui.Accent.Paint(ui.Fit(ui.Bar(*hop.SentBits/(hop.RateGbps*1e9), room), room))
			}
		}
		return words
	}
	for way, hops := range [][]model.Hop{route.Out, route.Back} {
		if way == 1 && len(box.Lines)+len(hops) < height {
			box.Lines = append(box.Lines, ui.Dim.Paint("back"))
		}
		for _, hop := range hops {
			words, trouble := line(hop), report.HopTrouble(hop)
			if ui.Width(words)+1+ui.Width(trouble) <= width {
				box.Lines = append(box.Lines, words+" "+ui.Warning.Paint(trouble))
			} else {
				box.Lines = append(append(box.Lines, words), ui.Warning.Wrap("  ", trouble, width)...)
			}
		}
	}
	box.BottomRight = ui.OutOfSight(0, min(height, len(box.Lines)), len(box.Lines))
	return drawing{Panel: box}
}
