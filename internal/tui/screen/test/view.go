package test

import (
	"cmp"
	"image"
	"slices"

	"github.com/bandscope/bandscope/internal/tui/ui"
)

const narrowFormWidth, wideFormWidth, hintRows = 29, 36, 2

// View gives an error all the room that it needs, and notes what the panels can spare.
func (s *screen) View(width, height int) []string {
	s.Zones, s.runsArea, s.chartArea = s.Zones[:0], image.Rectangle{}, image.Rectangle{}
	formWidth := narrowFormWidth
	if width >= ui.WideWidth {
		formWidth = wideFormWidth
	}
	failure, charts := s.errorPanel(width), s.charts()
	hint := s.hint(charts, width-1)
	notes := charts.noteLines(width-1, height/7)
	notes = notes[:ui.Clamp(height-len(failure)-len(hint)-leastMainHeight, 0, len(notes))]
	below := slices.Concat(failure, notes, hint)

	switch rest := height - len(below); {
	case rest <= ui.PanelRows:
		return ui.Exactly(below, height)
	case s.enlarged:
		return append(charts.layout(image.Rect(0, 0, width, rest)), below...)
	default:
		form := s.memoised(eachChange, image.Rect(0, 0, formWidth, rest), func() []string { return s.formPanel(formWidth, rest) })
		return append(ui.Beside(form, charts.layout(image.Rect(formWidth, 0, width, rest))), below...)
	}
}

// formPanel selects an option at a click. On the selected one, a click on its value steps or toggles it.
func (s *screen) formPanel(width, height int) []string {
	f := &s.form
	view, options := f.view(!s.table.focused, width, height)
	s.OnClick(0, 0, width, height, func(x, y int) {
		option, found := options[f.viewport.LineAt(y)]
		if y == 0 {
			s.findOption()
		}
		if !found {
			return
		}
		value, _ := f.value(f.options[option])
		// back is the column of the arrow before the value.
		back := width - ui.PanelColumns/2 - ui.Width(value) - 2
		steps := x >= back && (option == f.cursor && !s.table.focused || f.options[option].IsSwitch())
		s.table.focus(false)
		if f.move(option - f.cursor); steps && s.fixed() == "" {
			s.change(func() { f.step(cmp.Compare(x, back+1) | 1) })
		}
	})
	return view
}

// hint is about what has the cursor. Its height seldom changes, so that the panels stand still.
func (s *screen) hint(c *charts, width int) (lines []string) {
	switch {
	case s.form.remark != "" || s.form.input != nil:
		lines = s.form.explanation(width)
	case s.cursor != nil:
		lines = ui.Selected.Wrap(" ▲ ", c.reading()+" · esc leaves it", width)
	case s.table.focused:
		lines = s.table.explanation(width)
	default:
		lines = s.form.help(width)
	}
	lines = append(lines, s.form.transportLine(width)...)
	if width < ui.WideWidth {
		return ui.Exactly(lines, max(hintRows, len(lines)))
	}
	return lines
}

func (s *screen) errorPanel(width int) []string {
	switch {
	case s.runner.Failure != "":
		return s.runner.FailurePanel(width)
	case s.w.Hosts.Err() != nil:
		return ui.ErrorPanel("Cannot start", s.w.Hosts.Err().Error(), "r tries again", width)
	case s.settings.Problem == nil:
		return nil
	}
	var hint string
	if s.runner.Active() {
		hint = "the earlier ones are still running"
	}
	return ui.ErrorPanel("These settings cannot run", s.settings.Problem.Error(), hint, width)
}
