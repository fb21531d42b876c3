package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/tui/ui"
)

const (
	minWidth, minHeight = 80, 24
	programName         = "bandscope"
	widthForTabs        = 100
	widthForName        = 130
	keyGap              = "  "
)

func (c *Console) tooSmall() bool { return c.width < minWidth || c.height < minHeight }

// View implements tea.Model.
func (c *Console) View() string {
	c.zones = c.zones[:0]
	if c.tooSmall() {
		const format = "The terminal is %dx%d; bandscope needs %dx%d. q quits."
		text := fmt.Sprintf(format, c.width, c.height, minWidth, minHeight)
		return strings.Join(ui.Exactly(ui.Centred(text, c.width, c.height), c.height), "\n")
	}
	actions := c.actions()
	lines := slices.Concat([]string{c.header(takesText(actions))}, c.body(c.height-2), []string{c.footer(actions)})
	return strings.Join(lines, "\n")
}

// body is the screen on show, with any dialog at its foot.
func (c *Console) body(height int) []string {
	dialog := c.w.View(c.width)
	cut := max(0, len(dialog)-c.height/2)
	dialog = dialog[cut:]
	view := c.showing().View
	if c.helping {
		view = c.helpView
	}
	lines := append(view(c.width, height-len(dialog)), dialog...)
	top := height - len(dialog) - cut
	if cover := c.w.Cover(c.width, max(height*3/5, minHeight/2)); cover != nil {
		top = height - len(cover)
		copy(lines[top:], cover)
	}
	clicker, takesClicks := c.showing().Screen.(ui.Clicker)
	if c.w.Actions() != nil {
		c.zones.OnClick(0, 1, c.width, height, func(_, y int) { c.w.Click(y - top) })
	} else if takesClicks && !c.helping {
		c.zones.OnClick(0, 1, c.width, height-len(dialog), clicker.Click)
	}
	return lines
}

func (c *Console) header(typing bool) string {
	// On a narrow terminal the hosts' names need the room.
	var tabs string
	if c.width >= widthForName {
		tabs = " " + ui.Strong.Paint(programName)
	}
	for _, s := range c.tabbed() {
		if s.shy && c.width < widthForTabs && c.w.Showing != s.name && c.w.Showing != s.parent {
			continue
		}
		tab := " " + c.tab(s)
		if !typing {
			c.zones.OnClick(ui.Width(tabs), 0, ui.Width(tab), 1, func(int, int) { c.w.Show(s.name) })
		}
		tabs += tab
	}
	return ui.Spread(tabs, c.status(c.width-ui.Width(tabs)-2)+" ", c.width)
}

func (c *Console) tab(s screen) string {
	switch {
	case s.name == c.w.Showing:
		return ui.Selected.Paint("[" + s.key + " " + s.name + "]")
	case c.width < widthForTabs:
		return ui.Dim.Paint(s.key + " " + cmp.Or(s.brief, s.name))
	}
	return ui.Dim.Paint(s.key + " " + s.name)
}

// footer lists the main keys. One that does nothing now keeps its place, dimmed.
func (c *Console) footer(actions []ui.Action) string {
	if c.refusal != "" {
		return ui.Shorten(ui.Warning.Paint(" Not now: "+c.refusal+"."), c.width)
	}
	bar, x := " ", 1
	for _, a := range fitting(actions, c.width) {
		label, _, _ := strings.Cut(a.Label, " ")
		if a.Refusal != "" {
			bar += ui.Dim.Paint(label+" "+a.Word) + keyGap
		} else {
			bar += ui.Selected.Paint(label) + " " + a.Word + keyGap
		}
		// Of a pair of arrows, the first is pressed by a click on it, and the second by any other.
		c.zones.OnClick(x, c.height-1, entryWidth(a), 1, func(x, _ int) {
			keys := ui.Action{Label: label}.Keys()
			c.press(ui.Press(keys[min(x, len(keys)-1)]))
		})
		x += entryWidth(a) + len(keyGap)
	}
	return strings.TrimRight(bar, " ")
}

func entryWidth(a ui.Action) int {
	label, _, _ := strings.Cut(a.Label, " ")
	return ui.Width(label + " " + a.Word)
}

// fitting are the actions that the key bar has room for. Those before the palette, help and quit give way.
func fitting(actions []ui.Action, width int) []ui.Action {
	const kept = 3
	actions = lists.Filter(actions, func(a ui.Action) bool { return a.Word != "" })
	used := 1 - len(keyGap)
	for _, a := range actions {
		used += entryWidth(a) + len(keyGap)
	}
	for last := len(actions) - kept - 1; last >= 0 && used > width; last-- {
		used -= entryWidth(actions[last]) + len(keyGap)
		actions = slices.Delete(actions, last, last+1)
	}
	return actions
}
