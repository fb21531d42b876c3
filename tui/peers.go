package tui

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/bandscope/bandscope/engine"
	"github.com/bandscope/bandscope/internal/plan"
)

// A move is the console's going to another pair of hosts. The screens are then made anew, so that
// nothing of the old hosts can show under the new ones' names.
type move struct {
	from, peer string
	// settings are for the Test screen, which opens if toTest says so.
	settings plan.Settings
	toTest   bool
}

func (c *console) moveTo(to move) tea.Cmd {
	c.moving = &to
	return tea.Quit
}

func pairText(from, peer string) string {
	return strings.TrimSpace(known("%s ", from) + cmp.Or(peer, from))
}

// askPeer offers the pairs that the console has had, and those in the history.
func (c *console) askPeer() tea.Cmd {
	choices := slices.Clone(c.visited)
	entries, _ := c.history.store.List()
	for _, entry := range slices.Backward(entries) {
		if text := pairText(entry.From, entry.Peer); text != "" && !slices.Contains(choices, text) {
			choices = append(choices, text)
		}
	}
	question := prompt{question: "Test against HOST, or between FROM HOST; nothing means this machine:", choices: choices, then: tea.Quit}
	question.accept = func(text string) error {
		words, pair := strings.Fields(text), c.test.keeper.Pair
		if len(words) > 2 {
			return errors.New("give one host, or two")
		}
		words = append(make([]string, 2-len(words)), words...)
		pair.From, pair.Peer = words[0], words[1]
		err := pair.Validate()
		if err == nil {
			c.moveTo(move{from: pair.From, peer: pair.Peer, settings: withoutSite(c.settings()), toTest: c.showing == c.test})
		}
		return err
	}
	return c.desk.ask(question)
}

// successor is the console at the hosts that this one moves to.
func (c *console) successor(backendFor func() backend) *console {
	keeper, to := c.test.keeper, c.moving
	left := pairText(keeper.Pair.From, keeper.Pair.Peer)
	keeper.Pair.From, keeper.Pair.Peer = to.from, to.peer
	sweep, _ := to.settings.Sweep() // They came from the form.
	next := newConsole(Config{Keeper: keeper, Sweep: sweep}, backendFor())
	next.test.look.mebibytes, next.test.baseline, next.mesh.meshState = c.test.look.mebibytes, c.test.baseline, c.mesh.meshState
	if next.visited = c.visited; left != "" && !slices.Contains(c.visited, left) {
		next.visited = append([]string{left}, c.visited...)
	}
	if to.toTest {
		next.showing = next.test
	}
	return next
}

// withoutSite leaves out what belongs to one pair of hosts.
func withoutSite(settings plan.Settings) plan.Settings {
	kept := settings.With(nil)
	for _, option := range engine.Options() {
		if option.Group == "Path" || option.Group == "Second port" || slices.Contains([]string{"cpus", "peer-cpus", "domain", "peer-domain"}, option.Name) {
			delete(kept, option.Name)
		}
	}
	return kept
}
