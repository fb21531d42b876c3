package tui

import (
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/mesh"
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

// A clickable screen takes the mouse's clicks, in its own rows and columns.
type clickable interface{ click(x, y int) }

// A typable screen can take a line of text in place.
type typable interface {
	// editor takes the keys that no action does. It is nil unless text is being typed.
	editor() func(tea.KeyMsg)
}

// A layered screen has states that esc leaves before it leaves the screen.
type layered interface{ back() (left bool) }

// console is the root model. It owns the frame and the shared keys, and hands all else to screens.
type console struct {
	hosts   *hosts
	desk    *desk
	fabric  *fabricScreen
	test    *testScreen
	history *historyScreen
	watch   *watchScreen
	sweep   *sweepScreen
	suite   *suiteScreen
	mesh    *meshScreen
	// screens begin with those that have a number.
	screens []screen
	showing screen

	width, height int
	helping       bool
	helpScroll    scroll
	// refusal says why the last key did nothing.
	refusal string
	// moving is set when the console ends to go on at other hosts, and visited lists those that it has left.
	moving  *move
	visited []string
}

func newConsole(config Config, backend backend) *console {
	c := &console{hosts: &hosts{backend: backend, address: config.Keeper.Pair.Peer, from: config.Keeper.Pair.From}, desk: &desk{}}
	c.test = newTestScreen(config, c.hosts, c.desk)
	c.fabric = newFabricScreen(config.Sweep.Base, c.hosts, &c.test.form, c.openTest)
	c.history = &historyScreen{keeper: config.Keeper, store: backend.store, desk: c.desk, test: c.test, leave: c.opener(c.test), moveTo: c.moveTo}
	c.sweep = &sweepScreen{test: c.test, leave: c.opener(c.test)}
	c.watch = &watchScreen{
		hosts: c.hosts, read: backend.activity, history: map[target][]float64{},
		wanted: func() bool { return c.showing == c.fabric || c.showing == c.watch },
	}
	c.test.openSweep = c.opener(c.sweep)
	c.fabric.traffic, c.fabric.watch = c.watch.traffic, c.opener(c.watch)
	c.fabric.busy = func() bool { return c.test.runner.live != nil || c.suite.running() || c.mesh.running() }
	c.suite = &suiteScreen{test: c.test}
	c.suite.show = c.opener(c.suite)
	c.mesh = &meshScreen{test: c.test, moveTo: c.moveTo, meshState: meshState{hostsText: config.MeshHosts, pattern: mesh.AllPairs}}
	c.history.openMesh = func(record history.Record, again bool) tea.Cmd {
		return tea.Batch(c.opener(c.mesh)(), c.mesh.recall(record, again))
	}
	c.screens = []screen{c.fabric, c.test, c.history, c.mesh, c.watch, c.sweep, c.suite}
	c.showing = c.screens[0]
	if config.MeshHosts != "" {
		c.showing = c.mesh
	}
	if config.Suite != nil {
		c.suite.adopt(config.Suite)
	}
	return c
}

func (c *console) opener(of screen) func() tea.Cmd {
	return func() tea.Cmd {
		c.showing, c.helping = of, false
		if of == c.history {
			return c.history.load()
		}
		return nil
	}
}

func (c *console) openTest(on target) tea.Cmd {
	c.showing = c.test
	return c.test.aim(on)
}

func (c *console) Init() tea.Cmd {
	return tea.Batch(c.hosts.discover(), rereadLater(), c.watch.start(), c.suite.update(suiteMsg{}), c.mesh.follow())
}

func (c *console) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		return c, c.pressEach(msg)
	case tea.MouseMsg:
		return c, c.point(msg)
	case tea.WindowSizeMsg:
		c.width, c.height = msg.Width, msg.Height
	case rereadMsg:
		// Opening every device would disturb a running test.
		if c.showing != c.fabric || c.fabric.busy() {
			return c, rereadLater()
		}
		return c, tea.Batch(c.hosts.reread(), rereadLater())
	case hostMsg:
		if !c.hosts.learn(msg) {
			return c, nil
		}
	}
	var commands []tea.Cmd
	meshWasRunning := c.mesh.running()
	for _, screen := range c.screens {
		commands = append(commands, screen.update(msg))
	}
	if run, isRun := msg.(runMsg); c.showing == c.history && (isRun && run.result != nil || meshWasRunning && !c.mesh.running()) {
		commands = append(commands, c.history.load())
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
	c.refusal, c.desk.said = "", ""
	if pressed.Type == tea.KeyCtrlC || c.tooSmall() && key.Matches(pressed, quitKey) {
		return tea.Quit
	}
	for _, a := range c.actions() {
		if !key.Matches(pressed, a.Binding) {
			continue
		}
		if !key.Matches(pressed, helpKey, backKey, moveKey, jumpKey) {
			c.helping = false
		}
		c.refusal = a.unavailable
		if c.refusal != "" {
			return nil
		}
		return a.do(pressed)
	}
	if edit := c.editor(); edit != nil {
		edit(pressed)
	}
	return nil
}

func (c *console) editor() func(tea.KeyMsg) {
	if c.desk.prompt != nil {
		return c.desk.edit
	}
	if screen, takes := c.showing.(typable); takes {
		return screen.editor()
	}
	return nil
}

func (c *console) typing() bool { return c.editor() != nil }

func (c *console) actions() []action {
	switch {
	case c.desk.prompt != nil:
		return c.desk.actions()
	case c.typing():
		return c.showing.actions()
	case c.helping:
		// The help takes esc first, or a screen that has a use for it would act out of sight.
		leave := []action{{Binding: backKey, do: just(func() { c.helping = false })}}
		return slices.Concat(leave, c.helpScroll.actions(), c.ownActions(), c.sharedActions())
	}
	return slices.Concat(c.ownActions(), c.sharedActions())
}

func (c *console) ownActions() []action {
	actions := c.showing.actions()
	if c.showing != c.suite && c.suite.running() {
		return guard(actions, "a suite is running; S shows it")
	}
	if c.showing != c.mesh && c.mesh.running() {
		return guard(actions, "a mesh is running; 4 shows it")
	}
	return actions
}

func (c *console) sharedActions() []action {
	return []action{
		{Binding: screenKey, do: func(pressed tea.KeyMsg) tea.Cmd {
			return c.opener(c.screens[slices.Index(screenKey.Keys(), pressed.String())])()
		}},
		{Binding: suiteKey, unavailable: when(c.mesh.running(), "a mesh is running"), do: always(c.suite.open)},
		{Binding: peerKey, unavailable: when(c.suite.running(), "a suite is running"), do: always(c.askPeer)},
		{Binding: themeKey, do: just(func() { lightTheme, c.fabric.drawn = !lightTheme, nil })},
		{Binding: backKey, brief: when(c.showing == c.watch || c.showing == c.sweep, "back"), do: just(c.back)},
		{Binding: helpKey, brief: "help", do: just(func() { c.helping, c.helpScroll = !c.helping, 0 })},
		{Binding: quitKey, brief: "quit", do: func(tea.KeyMsg) tea.Cmd { return tea.Quit }},
	}
}

func (c *console) back() {
	if screen, isLayered := c.showing.(layered); isLayered && screen.back() {
		return
	}
	if c.showing == c.sweep || c.showing == c.history {
		c.showing = c.test
	} else {
		c.showing = c.fabric
	}
}

// point takes the mouse. The wheel moves as the arrows do.
func (c *console) point(mouse tea.MouseMsg) tea.Cmd {
	switch {
	case mouse.Action != tea.MouseActionPress || c.typing():
	case mouse.Button == tea.MouseButtonWheelUp:
		return c.press(tea.KeyMsg{Type: tea.KeyUp})
	case mouse.Button == tea.MouseButtonWheelDown:
		return c.press(tea.KeyMsg{Type: tea.KeyDown})
	case mouse.Button != tea.MouseButtonLeft:
	case mouse.Y == 0:
		if at := slices.IndexFunc(c.tabEnds(), func(end int) bool { return mouse.X < end }); at > 0 {
			return c.opener(c.screens[at-1])()
		}
	case !c.helping:
		if screen, takes := c.showing.(clickable); takes {
			screen.click(mouse.X, mouse.Y-1)
		}
	}
	return nil
}
