package tui

import (
	"cmp"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
)

// Console is the root model. It owns the frame and the shared keys, and hands all else to the screens.
type Console struct {
	w       *workspace.Workspace
	screens []screen

	width, height int
	helping       bool
	help          ui.Viewport
	// refusal says why the last key did nothing.
	refusal string
	// visited lists the pairs of hosts that the console has left, the last one first.
	visited []string
	// zones are the parts of the last view that take clicks.
	zones ui.Zones
}

type screen struct {
	registration
	ui.Screen
}

// New builds every screen on a workspace.
func New(w *workspace.Workspace) *Console {
	// A serial line reports no size, and the size of any terminal comes just after the first frame.
	c := &Console{w: w, width: minWidth, height: minHeight}
	c.screens = lists.Map(screens, func(r registration) screen { return screen{r, r.build(w)} })
	return c
}

// Screen returns the screen of a name, or nil.
func (c *Console) Screen(name string) ui.Screen { return c.find(name).Screen }

func (c *Console) find(name string) screen {
	if at := slices.IndexFunc(c.screens, func(s screen) bool { return s.name == name }); at >= 0 {
		return c.screens[at]
	}
	return screen{}
}

func (c *Console) showing() screen { return c.find(c.w.Showing) }

// Init implements tea.Model.
func (c *Console) Init() tea.Cmd { return c.w.Commands() }

// Update implements tea.Model.
func (c *Console) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	c.w.Send(msg)
	c.w.Deliver(c.dispatch)
	return c, c.w.Commands()
}

func (c *Console) dispatch(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		c.pressEach(msg)
	case tea.MouseMsg:
		c.mouse(msg)
	case tea.WindowSizeMsg:
		c.width, c.height = cmp.Or(msg.Width, minWidth), cmp.Or(msg.Height, minHeight)
	case workspace.ShownMsg:
		c.helping = false
	case workspace.MovedMsg:
		c.visited = slices.Insert(c.visited, 0, pairText(msg.From, msg.Peer))
		for i, s := range c.screens {
			if !s.survivesMove {
				c.screens[i].Screen = s.build(c.w)
			}
		}
	}
	for _, s := range c.screens {
		s.Update(msg)
	}
}

// pressEach parts letters that arrived in one read, as they do over a slow connection.
func (c *Console) pressEach(pressed tea.KeyMsg) {
	if pressed.Type != tea.KeyRunes || pressed.Paste || pressed.Alt {
		c.press(pressed)
		return
	}
	for _, letter := range pressed.Runes {
		c.press(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{letter}})
		c.w.Deliver(c.dispatch)
	}
}

func (c *Console) press(pressed tea.KeyMsg) {
	key := pressed.String()
	c.refusal = ""
	c.w.Say("")
	if key == "ctrl+c" || key == "q" && c.tooSmall() {
		c.w.Do(tea.Quit)
		return
	}
	actions := c.actions()
	at := slices.IndexFunc(actions, func(a ui.Action) bool { return a.Takes(key) })
	if at < 0 {
		return
	}
	if key != "?" && ui.Rows[key] == 0 {
		c.helping = false
	}
	if c.refusal = actions[at].Refusal; c.refusal == "" {
		actions[at].Do(pressed)
	}
}

// takesText reports whether a list of actions leaves no key for others.
func takesText(actions []ui.Action) bool {
	return len(actions) > 0 && actions[len(actions)-1].Label == ""
}

func (c *Console) actions() []ui.Action {
	if asking := c.w.Actions(); asking != nil {
		return asking
	}
	own := c.actionsOf(c.showing())
	if takesText(own) {
		return own
	}
	if c.helping {
		// The help takes esc first, or a screen that has a use for it would act out of sight.
		own = slices.Concat([]ui.Action{ui.Bind("esc", "", func() { c.helping = false })}, c.help.Actions(), own)
	}
	return append(own, c.globalActions()...)
}

// actionsOf keeps other traffic from colouring the figures of a suite or a mesh. A test just gives way to the next.
func (c *Console) actionsOf(s screen) []ui.Action {
	actions := s.Actions()
	if c.w.BusyBeyond(s.name) && c.w.Job != workspace.Test {
		for i := range actions {
			if actions[i].StartsTraffic {
				actions[i].Refusal = c.w.Busy() + "; " + c.find(c.w.Job).key + " shows it"
			}
		}
	}
	return actions
}

func (c *Console) tabbed() []screen { return lists.Filter(c.screens, screen.hasTab) }

func (c *Console) globalActions() []ui.Action {
	tabs := c.tabbed()
	digits := lists.Map(tabs, func(s screen) string { return s.key })
	actions := []ui.Action{ui.BindEach(strings.Join(digits, " "), "switch screens", func(key string) {
		c.w.Show(tabs[slices.Index(digits, key)].name)
	}).Parts(lists.Map(tabs, func(s screen) string { return "go to the " + s.name + " screen" })...)}
	for _, s := range c.screens {
		if binder, ok := s.Screen.(ui.GlobalBinder); ok {
			actions = append(actions, binder.GlobalActions()...)
		}
	}
	return append(actions,
		ui.Bind("H", "go to other hosts", c.askHosts).RefuseIf(c.w.HoldsHosts(), c.w.Busy()),
		ui.Bind("T", "switch between the dark and the light theme", func() { ui.Light = !ui.Light }),
		c.w.Unit.Action(),
		ui.Bind("esc", "go back", c.back).HintIf(c.showing().key == "", "back"),
		ui.Bind(":", "find any action by its name", c.openPalette).Hint("actions"),
		ui.Bind("?", "show or hide this list", func() { c.helping, c.help = !c.helping, ui.Viewport{} }).Hint("help"),
		ui.Bind("q ctrl+c", "stop the test and quit", func() { c.w.Do(tea.Quit) }).Hint("quit"))
}

func (c *Console) back() {
	if backer, ok := c.showing().Screen.(ui.Backer); !ok || !backer.Back() {
		c.w.Show(cmp.Or(c.showing().parent, workspace.Fabric))
	}
}

// wheel moves as an arrow does, unless the screen has another use for it there.
func (c *Console) wheel(event tea.MouseMsg, arrow string) {
	scroller, is := c.showing().Screen.(ui.Scroller)
	if !is || c.helping || takesText(c.actions()) || !scroller.Scroll(event.X, event.Y-1, ui.Rows[arrow]) {
		c.press(ui.Press(arrow))
	}
}

func (c *Console) mouse(event tea.MouseMsg) {
	switch {
	case event.Action != tea.MouseActionPress:
	case event.Button == tea.MouseButtonWheelUp:
		c.wheel(event, "up")
	case event.Button == tea.MouseButtonWheelDown:
		c.wheel(event, "down")
	case event.Button == tea.MouseButtonLeft:
		c.refusal = ""
		c.zones.Click(event.X, event.Y)
	}
}
