package tui

import (
	"github.com/charmbracelet/bubbles/key"
)

const (
	pageLines = 10
	// allLines is longer than any list.
	allLines = 1 << 20
)

func bind(label, meaning string, keys ...string) key.Binding {
	return key.NewBinding(key.WithKeys(keys...), key.WithHelp(label, meaning))
}

// Every key of the console.
var (
	screenKey = bind("1 2 3 4", "switch screens", "1", "2", "3", "4")
	peerKey   = bind("H", "go to other hosts", "H")
	themeKey  = bind("T", "switch between the dark and the light theme", "T")
	backKey   = bind("esc", "go back", "esc")
	helpKey   = bind("?", "show or hide this list", "?")
	quitKey   = bind("q ctrl+c", "stop the test and quit", "q", "ctrl+c")

	moveKey = bind("↑↓ k j", "move by a line", "up", "down", "k", "j")
	jumpKey = bind("pgup pgdn home end", "move by ten lines, or to either end", "pgup", "pgdown", "home", "end")

	openKey     = bind("enter", "open the Test screen with this port, or this GID", "enter")
	panelKey    = bind("tab", "move to the next panel: ports, details, every check", "tab")
	hostKey     = bind("←→ h l", "move to the other host", "left", "right", "h", "l")
	filterKey   = bind("/", "show only the ports that match some words", "/")
	unfilterKey = bind("esc", "show all ports again", "esc")
	keepKey     = bind("enter", "keep the filter", "enter")
	refreshKey  = bind("r", "look at the hosts again", "r")

	startKey = bind("enter", "start the test", "enter")
	stepKey  = bind("←→ h l", "change the option, and a running test with it", "left", "right", "h", "l")
	typeKey  = bind("e =", "type a value for the option", "e", "=")
	autoKey  = bind("a backspace", "leave the option to bandscope", "a", "backspace", "delete")
	stopKey  = bind("s", "stop the test", "s")
	againKey = bind("r", "run again, with fresh figures", "r")

	orderingKey = bind("o", "compare relaxed ordering off and on", "o")
	watchKey    = bind("w", "watch every port's traffic and errors", "w")
	proveKey    = bind("p", "prove the path with one byte and one full packet", "p")

	baselineKey = bind("b", "pin this run as the baseline, or unpin it", "b")
	compareKey  = bind("c", "A/B: is the change from the baseline, or the last run, real?", "c")
	tuneKey     = bind("t", "tune: find the cheapest settings within 2% of the best", "t")
	sweepKey    = bind("x", "sweep this option; or type a list, such as 1,2,4 or 2..8M", "x")
	surveyKey   = bind("v", "view the last sweep", "v")
	perftestKey = bind("Y", "show perftest's commands for these settings, and copy the server's", "Y")
	commandKey  = bind("y", "show and copy the command for these settings", "y")
	loadKey     = bind("p", "load a preset", "p")
	saveKey     = bind("P", "save these settings as a preset", "P")

	freezeKey  = bind("f space", "freeze the charts, or go back to the live ones", "f", " ")
	zoomKey    = bind("+ -", "zoom the time window", "+", "-")
	enlargeKey = bind("z", "enlarge each panel in turn", "z")
	unitKey    = bind("u", "switch between Gb/s and MiB/s", "u")

	chartsKey = bind("enter", "open this run's charts", "enter")
	rerunKey  = bind("r", "run it again", "r")
	labelKey  = bind("n", "give it a label", "n")
	deleteKey = bind("d", "delete it", "d", "delete")
	exportKey = bind("e", "export an HTML report of it, its sweep or A/B, and the baseline", "e")
	findKey   = bind("/", "filter the runs", "/")

	pointKey    = bind("←→↑↓ h l k j", "move to another point", "left", "right", "up", "down", "h", "l", "k", "j")
	usePointKey = bind("enter", "load this point's settings", "enter")

	suiteKey      = bind("S", "run a suite, or show the one that is open", "S")
	saveSuiteKey  = bind("W", "write these settings, with their sweep, as a suite", "W")
	otherSuiteKey = bind("o", "open another suite", "o")
	caseKey       = bind("←→↑↓ h l k j", "move by a case, or by a row", "left", "right", "up", "down", "h", "l", "k", "j")
	causeKey      = bind("enter", "show the case's cause and its command, or the grid again", "enter")
	failureKey    = bind("n tab", "move to the next failure", "n", "tab")
	failuresKey   = bind("f", "run the failures again, alone", "f")

	meshHostsKey = bind("e", "name the hosts: ranges, @FILE, or slurm for the allocation", "e")
	patternKey   = bind("p", "take the next pattern", "p")
	railsKey     = bind("c", "test each card against its counterpart, or not", "c")
	meshStartKey = bind("r", "run the mesh, with the Test screen's settings", "r")
	blockKey     = bind("←→↑↓ h l k j", "move to another block", "left", "right", "up", "down", "h", "l", "k", "j")
	scaleKey     = bind("+ -", "zoom in on the cursor, or out", "+", "-")
	worstKey     = bind("n", "move to the next bad link", "n")
	summaryKey   = bind("v", "view the whole summary, or the heat map again", "v")
	railKey      = bind("tab", "show the next rail", "tab")
	linkKey      = bind("enter", "open this pair on the Test screen", "enter")

	choiceKey = bind("↑↓", "fill in a choice", "up", "down")
	acceptKey = bind("enter", "use the typed value", "enter")
	cancelKey = bind("esc", "keep the old value", "esc")
)

// distances say how far each key moves, and in which direction.
var distances = map[string]int{
	"up": -1, "k": -1, "down": 1, "j": 1, "left": -1, "h": -1, "right": 1, "l": 1,
	"pgup": -pageLines, "pgdown": pageLines, "home": -allLines, "end": allLines,
}
