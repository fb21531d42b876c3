package tui

import (
	"slices"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/tui/ui"
)

// helpView has two columns where they fit.
func (c *Console) helpView(width, height int) []string {
	const twoColumns = 160
	room := width - ui.PanelColumns
	if width >= twoColumns {
		room /= 2
	}
	lines := helpSection(c.w.Showing, c.actionsOf(c.showing()), room)
	shared := helpSection("Everywhere", c.globalActions(), room)
	shared = append(shared, "", ui.Dim.Paint("  Click anything, or turn the wheel. Hold shift to select text."))
	if width < twoColumns {
		lines = slices.Concat(lines, []string{""}, shared)
	} else {
		rows := max(len(lines), len(shared))
		lines = ui.Exactly(lines, rows)
		for i, line := range ui.Exactly(shared, rows) {
			lines[i] = ui.Fit(lines[i], room) + line
		}
	}
	return c.help.Render(ui.Panel{Title: "Keys", Lines: lines}, width, height)
}

func helpSection(title string, actions []ui.Action, width int) []string {
	const keyColumns = 21
	lines := []string{ui.Strong.Paint(title)}
	for _, a := range actions {
		key, ink, meaning := ui.Selected, ui.Plain, a.Meaning
		if a.Refusal != "" {
			key, ink, meaning = ui.Dim, ui.Dim, meaning+" ("+a.Refusal+")"
		}
		label := key.Paint(ui.Fit("  "+a.Label, keyColumns))
		lines = append(lines, ui.Hang(label, ink.Wrap("", meaning, width-keyColumns-1))...)
	}
	return lines
}

// openPalette lists the actions of the screen on show, those that work everywhere, and those of the other tabs.
func (c *Console) openPalette() {
	c.helping = false
	items := slices.Concat(c.commands(c.w.Showing, c.actionsOf(c.showing())), c.commands("", c.globalActions()))
	for _, s := range c.tabbed() {
		if s.name != c.w.Showing {
			items = append(items, c.commands(s.name, c.actionsOf(s))...)
		}
	}
	items = slices.Concat(
		lists.Filter(items, func(item ui.Item) bool { return !item.Dimmed }),
		lists.Filter(items, func(item ui.Item) bool { return item.Dimmed }))
	c.w.Find(&ui.Finder{Title: "Actions", Sign: ":", Search: func(typed string) []ui.Item {
		return lists.Filter(items, func(item ui.Item) bool {
			return ui.HasWords(item.Name+" "+item.Value+" "+item.Detail, typed)
		})
	}})
}

// commands presses each one's key on its own screen, so that the palette does just what the key does.
func (c *Console) commands(screen string, actions []ui.Action) (items []ui.Item) {
	if takesText(actions) {
		return nil
	}
	for _, a := range actions {
		for _, command := range a.Commands() {
			item := ui.Item{Name: command.Key, Value: screen, Detail: command.Meaning, Dimmed: a.Refusal != ""}
			if item.Dimmed {
				item.Detail += " (" + a.Refusal + ")"
			}
			item.Pick = func() {
				if screen != "" && screen != c.w.Showing {
					c.w.Show(screen)
				}
				c.w.Send(ui.Press(command.Key))
			}
			items = append(items, item)
		}
	}
	return items
}
