package ui

import (
	"cmp"
	"image"
	"strings"

	"github.com/charmbracelet/bubbles/viewport"
)

// A panel spends this much on its border and padding.
const (
	PanelColumns = 4
	PanelRows    = 2
)

// A Panel is a box with a caption at each corner.
type Panel struct {
	Title, TopRight, BottomLeft, BottomRight string
	// Border is Dim unless it is given.
	Border Ink
	Lines  []string

	// clicks holds what a click on a line does.
	clicks map[int]func()
}

// Add appends some lines. A click on one of them calls click, unless that is nil.
func (p *Panel) Add(click func(), lines ...string) {
	if p.clicks == nil {
		p.clicks = map[int]func(){}
	}
	for _, line := range lines {
		p.clicks[len(p.Lines)] = click
		p.Lines = append(p.Lines, line)
	}
}

// BorderInk marks the panel that has the focus.
func BorderInk(focused bool) Ink {
	if focused {
		return Accent
	}
	return Dim
}

// Focus marks the panel in its title too, if it has the focus.
func (p *Panel) Focus(focused bool) {
	if focused {
		p.Title, p.Border = "▸ "+p.Title, Accent
	}
}

// Render returns exactly height lines of exactly width columns.
func (p Panel) Render(width, height int) []string {
	p.Border = cmp.Or(p.Border, Dim)
	lines := []string{p.edge("╭", Strong.Paint(p.Title), p.TopRight, "╮", width)}
	wall := p.Border.Paint("│")
	for _, line := range Exactly(p.Lines, height-PanelRows) {
		lines = append(lines, wall+" "+Fit(line, width-PanelColumns)+" "+wall)
	}
	return Exactly(append(lines, p.edge("╰", p.BottomLeft, p.BottomRight, "╯", width)), height)
}

// RenderIn is Render at the size of an area.
func (p Panel) RenderIn(area image.Rectangle) []string { return p.Render(area.Dx(), area.Dy()) }

func (p Panel) edge(opening, left, right, closing string, width int) string {
	room := width - 2
	if left != "" {
		left = " " + Shorten(left, room-2) + " "
	}
	room -= Width(left)
	if right == "" || Width(right)+3 > room {
		right = ""
	} else {
		right = " " + right + " "
	}
	rule := strings.Repeat("─", max(0, room-Width(right)))
	return p.Border.Paint(opening) + left + p.Border.Paint(rule) + right + p.Border.Paint(closing)
}

// ErrorPanel is as tall as its text needs.
func ErrorPanel(title, text, hint string, width int) []string {
	box := Panel{Title: title, BottomRight: hint, Border: Bad, Lines: Plain.Wrap("", text, width-PanelColumns)}
	return box.Render(width, len(box.Lines)+PanelRows)
}

// A Viewport scrolls a panel that may have more lines than room. Its zero value is at the top.
type Viewport struct{ model viewport.Model }

// Scroll moves by some lines. The next Render keeps it within the content.
func (v *Viewport) Scroll(lines int) { v.model.YOffset += lines }

// Actions are the keys that scroll.
func (v *Viewport) Actions() []Action { return Moves("scroll", v.Scroll) }

// Follow brings a line into sight in a panel of a height.
func (v *Viewport) Follow(line, height int) {
	v.model.YOffset = follow(v.model.YOffset, line, height-PanelRows)
}

// Reaches reports whether the next Render of some lines, at a height, will show one of them.
func (v *Viewport) Reaches(line, lines, height int) bool {
	first := Clamp(v.model.YOffset, 0, lines-height+PanelRows)
	return line >= first && line < first+height-PanelRows
}

// Render is Panel.Render for the lines in sight, with a count of the others.
func (v *Viewport) Render(p Panel, width, height int) []string {
	v.model.Height = max(0, height-PanelRows)
	// The model needs only their number, and would measure each.
	v.model.SetContent(strings.Repeat("\n", max(0, len(p.Lines)-1)))
	v.model.SetYOffset(v.model.YOffset)
	from := min(v.model.YOffset, len(p.Lines))
	to := min(from+v.model.Height, len(p.Lines))
	p.BottomRight = OutOfSight(from, to, len(p.Lines))
	p.Lines = p.Lines[from:to]
	return p.Render(width, height)
}

// LineAt is the line that the last Render drew on a row of the panel, or -1 on the border and beyond.
func (v *Viewport) LineAt(row int) int {
	if row < 1 || row > v.model.Height {
		return -1
	}
	return v.model.YOffset + row - 1
}
