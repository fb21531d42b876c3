package accept

import (
	"fmt"
	"image"
	"strings"

	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/units"
)

func markOf(f accept.Finding) (string, ui.Ink) {
	if f.Status == doctor.Fail {
		return "✗", ui.Bad
	}
	return "!", ui.Warning
}

// briefPlace counts the cards of a finding that has several.
func briefPlace(f accept.Finding) string {
	f.Card = strings.TrimSuffix(f.Card, "/1")
	if strings.Contains(f.Card, " and ") {
		f.Card = ""
	} else if cards := strings.Count(f.Card, ",") + 1; cards > 1 {
		f.Card = units.Several(cards, "card")
	}
	if len(f.Hosts) > 0 {
		f.Slot, f.SwitchPort = "", ""
	}
	return f.Where() + ":"
}

// findingLines has one line for a finding that is not opened.
func (s *screen) findingLines(number, width int, opened bool) []string {
	f := s.board.Findings[number]
	mark, markInk := markOf(f)
	lead, ink := "  "+markInk.Paint(mark)+" ", ui.Strong
	if number == s.finding {
		lead, ink = ui.Selected.Paint("▸")+lead[1:], ui.Selected
	}
	room := width - ui.Width(lead)
	if !opened {
		// The summary must stay in sight, however many cards there are.
		where := ui.Shorten(text.Printable(briefPlace(f)), room/2)
		return []string{lead + ui.Shorten(ink.Paint(where)+" "+text.Printable(f.Summary), room)}
	}
	page := ui.Sheet{Width: room, LabelWidth: stepColumns, Lines: ink.Wrap("", briefPlace(f)+" "+f.Summary, room)}
	if len(f.Hosts) > 0 && f.Slot+f.SwitchPort != "" || strings.Contains(f.Card, ",") {
		page.Add("where", ui.Plain, f.Where())
	}
	for i, evidence := range f.Evidence {
		label := "evidence"
		if i < len(f.Steps) {
			label = text.Printable(string(f.Steps[i]))
		}
		page.Add(label, ui.Plain, evidence)
	}
	page.Add("fix", ui.Warning, f.Fix)
	page.Add("test", ui.Accent, f.Command)
	return ui.Hang(lead, page.Lines)
}

// findings opens the selected one, and some of the worst. selected is the first line of that one.
func (s *screen) findings(width, worst int) (box ui.Panel, selected int) {
	box = ui.Panel{Title: "Findings", Border: ui.BorderInk(s.focus == findingsFocus)}
	box.Add(nil, ui.Warning.Wrap("⚠ ", s.failure, width)...)
	for number := range s.board.Findings {
		if number == s.finding {
			selected = len(box.Lines)
		}
		opened := number < worst || number == s.finding
		box.Add(func() { s.clickFinding(number) }, s.findingLines(number, width, opened)...)
		if opened && worst > 0 {
			box.Add(nil, "")
		}
	}
	if len(s.board.Findings) == 0 {
		box.Add(nil, ui.Plain.Wrap("", "Nothing was found at fault.", width)...)
	}
	for _, sentence := range s.board.Unjudged {
		box.Add(nil, ui.Warning.Wrap("  ? ", sentence, width)...)
	}
	for _, sentence := range s.board.NotTested {
		box.Add(nil, ui.Dim.Wrap("  - ", sentence, width)...)
	}
	return box, selected
}

func (s *screen) clickFinding(number int) {
	if number == s.finding && s.focus == findingsFocus {
		s.open()
	} else {
		s.showFinding(number)
	}
}

func (s *screen) findingsPanel(area image.Rectangle) []string {
	width, room := area.Dx()-ui.PanelColumns, area.Dy()-ui.PanelRows
	box, first := s.findings(width, 0)
	for worst := 1; worst <= len(s.board.Findings) && len(box.Lines) < room; worst++ {
		fuller, fullerFirst := s.findings(width, worst)
		if len(fuller.Lines) > room {
			break
		}
		box, first = fuller, fullerFirst
	}
	if s.follows && s.finding < len(s.board.Findings) {
		// Its end comes into sight, unless that would push out its start.
		s.list.Follow(first+len(s.findingLines(s.finding, width, true))-2, area.Dy())
		if !s.list.Reaches(first, len(box.Lines), area.Dy()) {
			s.list = ui.Viewport{}
			s.list.Scroll(first)
		}
	}
	s.listArea = area
	s.OnLineClick(area, box, &s.list, func() {})
	if count := len(s.board.Findings); count > 0 {
		box.TopRight = ui.Dim.Paint(fmt.Sprintf("%d of %d, worst first", s.finding+1, count))
		if len(s.findingLines(s.finding, width, true)) > room && !s.enlarged {
			box.BottomLeft = ui.Dim.Paint("z shows the rest of it")
		}
	}
	return s.list.Render(box, area.Dx(), area.Dy())
}

// showFinding takes the grid's cursor along.
func (s *screen) showFinding(number int) {
	s.finding, s.focus, s.follows = ui.Clamp(number, 0, len(s.board.Findings)-1), findingsFocus, true
	if at, found := s.board.spotOf(s.board.Findings[s.finding]); found {
		s.cursor = at
	}
}

// Scroll lets the wheel reach the end of a finding that is taller than its panel, and the sentences after the last.
func (s *screen) Scroll(x, y, lines int) bool {
	over := image.Pt(x, y).In(s.listArea)
	if over {
		s.list.Scroll(lines)
		s.follows = false
	}
	return over
}
