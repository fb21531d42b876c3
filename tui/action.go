package tui

import (
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"
)

// An action ties keys to what they do. Dispatch, the key bar and the help all read the same list.
type action struct {
	key.Binding
	// brief is the action's word in the key bar. Without it, only the help lists the action.
	brief string
	// unavailable says why the action cannot be taken now.
	unavailable string
	do          func(tea.KeyMsg) tea.Cmd
}

// always adapts a function that does not care which of its keys was pressed.
func always(do func() tea.Cmd) func(tea.KeyMsg) tea.Cmd {
	return func(tea.KeyMsg) tea.Cmd { return do() }
}

// just adapts a function that changes the model and needs no command.
func just(change func()) func(tea.KeyMsg) tea.Cmd {
	return func(tea.KeyMsg) tea.Cmd {
		change()
		return nil
	}
}

// moves are the actions that walk a list.
func moves(brief string, move func(lines int)) []action {
	do := func(pressed tea.KeyMsg) tea.Cmd {
		move(distances[pressed.String()])
		return nil
	}
	return []action{{Binding: moveKey, brief: brief, do: do}, {Binding: jumpKey, do: do}}
}

// starters are the keys that make traffic.
var starters = []key.Binding{startKey, againKey, rerunKey, orderingKey, compareKey, tuneKey, proveKey, failuresKey, otherSuiteKey, meshStartKey}

// guard keeps other traffic from colouring the figures of what is running.
func guard(actions []action, reason string) []action {
	for i, a := range actions {
		if slices.ContainsFunc(starters, func(starter key.Binding) bool { return starter.Help() == a.Help() }) {
			actions[i].unavailable = reason
		}
	}
	return actions
}
