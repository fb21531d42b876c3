package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"
)

// A screen is one tab of the console.
type screen interface {
	title() string
	// update receives every message but keys, whether or not the screen is showing.
	update(tea.Msg) tea.Cmd
	actions() []action
	// view returns height lines of at most width columns.
	view(width, height int) []string
}

// console is the root model. It owns the frame and the shared keys, and hands all else to screens.
type console struct {
	hosts  *hosts
	fabric *fabricScreen
	test   *testScreen
	watch  *watchScreen
	// screens begin with those that have a number.
	screens []screen
	showing screen

	width, height int
	helping       bool
	// refusal says why the last key did nothing.
	refusal string
}

func newConsole(config Config, backend backend) *console {
	c := &console{hosts: &hosts{backend: backend, address: config.Pair.Peer}}
	c.test = newTestScreen(config.Spec, c.hosts, backend)
	c.fabric = newFabricScreen(config.Spec, c.hosts, &c.test.form, c.openTest)
	c.watch = &watchScreen{
		hosts: c.hosts, read: backend.activity, history: map[target][]float64{},
		wanted: func() bool { return c.showing == c.fabric || c.showing == c.watch },
	}
	c.fabric.traffic, c.fabric.watch = c.watch.traffic, c.opener(c.watch)
	c.fabric.busy = func() bool { return c.test.runner.live != nil }
	c.screens = []screen{c.fabric, c.test, c.watch}
	c.showing = c.screens[0]
	return c
}

func (c *console) opener(of screen) func() tea.Cmd {
	return func() tea.Cmd {
		c.showing = of
		return nil
	}
}

func (c *console) openTest(on target) tea.Cmd {
	c.showing = c.test
	return c.test.aim(on)
}

func (c *console) Init() tea.Cmd {
	return tea.Batch(c.hosts.discover(), rereadLater(), c.watch.start())
}

func (c *console) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		return c, c.pressEach(msg)
	case tea.WindowSizeMsg:
		c.width, c.height = msg.Width, msg.Height
	case rereadMsg:
		// Opening every device would disturb a running test.
		if c.showing != c.fabric || c.test.runner.live != nil {
			return c, rereadLater()
		}
		return c, tea.Batch(c.hosts.reread(), rereadLater())
	case hostMsg:
		if !c.hosts.learn(msg) {
			return c, nil
		}
	}
	var commands []tea.Cmd
	for _, screen := range c.screens {
		commands = append(commands, screen.update(msg))
	}
	return c, tea.Batch(commands...)
}

// pressEach parts letters that arrived in one read, as they do over a slow connection.
func (c *console) pressEach(pressed tea.KeyMsg) tea.Cmd {
	if pressed.Type != tea.KeyRunes || pressed.Paste || pressed.Alt {
		return c.press(pressed)
	}
	var commands []tea.Cmd
	for _, letter := range pressed.Runes {
		commands = append(commands, c.press(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{letter}}))
	}
	return tea.Batch(commands...)
}

func (c *console) press(pressed tea.KeyMsg) tea.Cmd {
	c.refusal = ""
	if pressed.Type == tea.KeyCtrlC || c.tooSmall() && key.Matches(pressed, quitKey) {
		return tea.Quit
	}
	for _, a := range c.actions() {
		if !key.Matches(pressed, a.Binding) {
			continue
		}
		if !key.Matches(pressed, helpKey, backKey) {
			c.helping = false
		}
		if c.refusal = a.unavailable; c.refusal != "" {
			return nil
		}
		return a.do(pressed)
	}
	if c.typing() && c.showing == c.fabric {
		c.fabric.editFilter(pressed)
	} else if c.typing() {
		c.test.form.edit(pressed)
	}
	return nil
}

func (c *console) typing() bool {
	return c.showing == c.test && c.test.form.typing || c.showing == c.fabric && c.fabric.typing
}

func (c *console) actions() []action {
	if c.typing() {
		return c.showing.actions()
	}
	return slices.Concat(c.showing.actions(), c.sharedActions())
}

func (c *console) sharedActions() []action {
	return []action{
		{Binding: screenKey, do: func(pressed tea.KeyMsg) tea.Cmd {
			c.showing = c.screens[slices.Index(screenKey.Keys(), pressed.String())]
			return nil
		}},
		{Binding: backKey, do: always(c.back)},
		{Binding: helpKey, brief: "help", do: func(tea.KeyMsg) tea.Cmd {
			c.helping = !c.helping
			return nil
		}},
		{Binding: quitKey, brief: "quit", do: func(tea.KeyMsg) tea.Cmd { return tea.Quit }},
	}
}

func (c *console) back() tea.Cmd {
	if !c.helping {
		c.showing = c.screens[0]
	}
	c.helping = false
	return nil
}

func (c *console) tooSmall() bool { return c.width < minWidth || c.height < minHeight }

func (c *console) View() string {
	// A serial line reports no size, and the size of any terminal comes just after the first frame.
	if c.width == 0 || c.height == 0 {
		c.width, c.height = minWidth, minHeight
	}
	if c.tooSmall() {
		text := fmt.Sprintf("The terminal is %dx%d; bandscope needs %dx%d. q quits.", c.width, c.height, minWidth, minHeight)
		return strings.Join(exactly(centred(text, c.width, c.height), c.height), "\n")
	}
	lines := slices.Concat([]string{c.header()}, c.body(c.height-2), []string{c.footer()})
	return strings.Join(lines, "\n")
}

func (c *console) body(height int) []string {
	if c.helping {
		return helpView(c.showing.title(), c.showing.actions(), c.sharedActions(), c.width, height)
	}
	return c.showing.view(c.width, height)
}

func (c *console) header() string {
	tabs := " " + strong.paint("bandscope") + " "
	for i, screen := range c.screens[:len(screenKey.Keys())] {
		if label := screenKey.Keys()[i] + " " + screen.title(); screen == c.showing {
			tabs += selected.paint("[" + label + "]")
		} else {
			tabs += dim.paint(" " + label + " ")
		}
	}
	state := c.test.state()
	room := c.width - widthOf(tabs) - widthOf(state) - 4
	return spread(tabs, c.test.route(room)+"  "+state+" ", c.width)
}

func (c *console) footer() string {
	if c.refusal != "" {
		return shorten(warning.paint(" Not now: "+c.refusal+"."), c.width)
	}
	return shorten(keyBar(c.actions(), c.width), c.width)
}
