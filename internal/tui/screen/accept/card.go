package accept

import (
	"cmp"
	"fmt"
	"image"

	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/units"
)

// lineShare is that of the card's lowest rate.
func lineShare(card accept.Card) string {
	if rate := views[0].of(card); rate > 0 && card.Line > 0 {
		return fmt.Sprintf("%.0f%%", 100*rate/card.Line)
	}
	return ""
}

func (s *screen) rate(format string, bitsPerSecond float64) string {
	if bitsPerSecond <= 0 {
		return ""
	}
	return fmt.Sprintf(format, s.w.Unit.Rate(bitsPerSecond))
}

func latencyOf(card accept.Card) string {
	if card.Latency <= 0 {
		return ""
	}
	return units.Duration(card.Latency)
}

func (s *screen) cursorName() string {
	return text.Printable(s.board.Hosts[s.cursor.host].Name + " " + s.board.rows[s.cursor.row])
}

// cardLine stands for the panel where that has no room.
func (s *screen) cardLine(width int) string {
	words := cmp.Or(s.board.Hosts[s.cursor.host].Gone, "not known")
	if card := s.board.card(s.cursor); card != nil && s.board.Hosts[s.cursor.host].Gone == "" {
		words = report.Join(" · ", s.rate("%s", views[0].of(*card)), report.Known("%s of line", lineShare(*card)),
			latencyOf(*card), card.PCIeLink, card.FarEnd, report.Known("firmware %s", card.Firmware))
	}
	return ui.Shorten(" ▸ "+ui.Strong.Paint(s.cursorName())+"  "+text.Printable(words), width)
}

func (s *screen) cardPanel(area image.Rectangle) []string {
	host, page := s.board.Hosts[s.cursor.host], ui.Sheet{Width: area.Dx() - ui.PanelColumns, LabelWidth: len("Verified  ")}
	list := func(parts ...string) string { return report.Join(", ", parts...) }
	bothWays := func(out, in float64) string { return list(s.rate("sends %s", out), s.rate("receives %s", in)) }
	page.Add("Gone", ui.Bad, host.Gone)
	if c := s.board.card(s.cursor); c != nil {
		page.Add("Links", ui.Strong, list(bothWays(c.Sends, c.Receives), report.Known("latency %s", latencyOf(*c))))
		if c.Loaded+c.LoadedIn > 0 {
			page.Add("Loaded", ui.Strong, list(bothWays(c.Loaded, c.LoadedIn), report.Known("memory %s", c.Memory)))
		}
		page.Add("Line", ui.Plain, list(s.rate("%s of payload", c.Line),
			report.Known("the lowest rate is %s of it", lineShare(*c))))
		if c.Verified > 0 {
			page.Add("Verified", ui.Plain, units.Count(c.Verified)+" messages arrived whole")
		}
		page.Add("Card", ui.Plain, list(c.Model, report.Known("firmware %s", c.Firmware),
			c.Driver, report.Known("GUID %s", c.GUID)))
		page.Add("PCIe", ui.Plain, list(c.PCIeLink, report.Known("slot %s", c.Slot), c.Address))
		page.Add("Port", ui.Plain, list(c.State, c.LinkLayer, report.Known("%g Gb/s", c.RateGbps), report.Known("MTU %d", c.MTU)))
		page.Add("Cable", ui.Plain, list(c.FarEnd, c.Cable))
	}
	page.Add("Host", ui.Plain, list(host.Address, report.Known("kernel %s", host.Kernel), report.Known("GPUs: %d", host.GPUs)))
	for _, finding := range s.board.findingsAt(s.cursor) {
		_, ink := markOf(s.board.Findings[finding])
		page.Add("Finding", ink, s.board.Findings[finding].Summary)
	}
	return ui.Panel{Title: s.cursorName(), Lines: page.Lines}.RenderIn(area)
}
