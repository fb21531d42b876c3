package accept

import (
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/units"
)

// noOwner marks a line that belongs to no finding.
const noOwner = -1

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
	page := sheet{width: room, labelWidth: stepColumns, lines: ink.Wrap("", briefPlace(f)+" "+f.Summary, room)}
	if len(f.Hosts) > 0 && f.Slot+f.SwitchPort != "" || strings.Contains(f.Card, ",") {
		page.add("where", ui.Plain, f.Where())
	}
	for i, evidence := range f.Evidence {
		label := "evidence"
		if i < len(f.Steps) {
			label = text.Printable(string(f.Steps[i]))
		}
		page.add(label, ui.Plain, evidence)
	}
	page.add("fix", ui.Warning, f.Fix)
	page.add("test", ui.Accent, f.Command)
	for i := range page.lines {
		page.lines[i], lead = lead+page.lines[i], ui.Spaces(ui.Width(lead))
	}
	return page.lines
}

// findings opens the selected one, and some of the worst. owners gives each line's finding.
func (s *screen) findings(width, worst int) (lines []string, owners []int) {
	add := func(owner int, more []string) {
		lines, owners = append(lines, more...), append(owners, slices.Repeat([]int{owner}, len(more))...)
	}
	add(noOwner, ui.Warning.Wrap("⚠ ", s.failure, width))
	for number := range s.board.Findings {
		opened := number < worst || number == s.finding
		if add(number, s.findingLines(number, width, opened)); opened && worst > 0 {
			add(noOwner, []string{""})
		}
	}
	if len(s.board.Findings) == 0 {
		add(noOwner, ui.Plain.Wrap("", "Nothing was found at fault.", width))
	}
	for _, sentence := range s.board.Unjudged {
		add(noOwner, ui.Warning.Wrap("  ? ", sentence, width))
	}
	for _, sentence := range s.board.NotTested {
		add(noOwner, ui.Dim.Wrap("  - ", sentence, width))
	}
	return lines, owners
}

func (s *screen) findingsPanel(area image.Rectangle) []string {
	width, room := area.Dx()-ui.PanelColumns, area.Dy()-ui.PanelRows
	lines, owners := s.findings(width, 0)
	for worst := 1; worst <= len(s.board.Findings) && len(lines) < room; worst++ {
		more, moreOwners := s.findings(width, worst)
		if len(more) > room {
			break
		}
		lines, owners = more, moreOwners
	}
	if first := slices.Index(owners, s.finding); s.follows && first >= 0 {
		// Its end comes into sight, unless that would push out its start.
		s.list.Follow(first+len(s.findingLines(s.finding, width, true))-2, area.Dy())
		if !s.list.Reaches(first, len(lines), area.Dy()) {
			s.list = ui.Viewport{}
			s.list.Scroll(first)
		}
	}
	s.listArea = area
	s.Zones.Over(area, func(_, y int) {
		switch line := s.list.LineAt(y); {
		case line < 0 || line >= len(owners) || owners[line] == noOwner:
		case owners[line] == s.finding && s.focus == findingsFocus:
			s.open()
		default:
			s.showFinding(owners[line])
		}
	})
	box := ui.Panel{Title: "Findings", Border: ui.BorderInk(s.focus == findingsFocus), Lines: lines}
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
