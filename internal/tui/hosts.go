package tui

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/internal/launcher"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/store"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
)

// thisMachine stands in the list of hosts for the pair that has no name.
const thisMachine = "(this machine)"

func pairText(from, peer string) string {
	return cmp.Or(report.Join(" ", from, cmp.Or(peer, from)), thisMachine)
}

// askHosts opens at once, and adds the history's hosts when the disk has answered.
func (c *Console) askHosts() {
	prompt := &ui.Prompt{Question: "Go to HOST, or to FROM HOST:", ListTitle: "Known hosts", Accept: c.moveTo}
	prompt.Choices = c.knownPairs(nil)
	c.w.Ask(prompt)
	store := c.w.Hosts.Backend.Store
	c.w.Go(func() func() {
		entries, _ := store.List() // The History screen tells of what is left out.
		return func() { prompt.Choices = c.knownPairs(entries) }
	})
}

// knownPairs are the console's own, those that it has left, and then those in the history, newest first.
func (c *Console) knownPairs(entries []store.Header) []string {
	own := c.w.Keeper.Pair
	pairs := append([]string{pairText(own.From, own.Peer)}, c.visited...)
	program := launcher.Program(own.Launcher)
	for _, entry := range slices.Backward(entries) {
		// Under another launcher, the same name is another host.
		if entry.Launcher == program {
			pairs = append(pairs, pairText(entry.From, entry.Peer))
		}
	}
	return lists.DistinctBy(append(pairs, thisMachine), func(pair string) string { return pair })
}

func (c *Console) moveTo(text string) error {
	words := strings.Fields(strings.TrimPrefix(text, thisMachine))
	if len(words) > 2 || strings.TrimSpace(text) == "" {
		return errors.New("type one host or two, or choose with the arrows")
	}
	words = append(make([]string, 2-len(words)), words...)
	to := workspace.Move{From: words[0], Peer: words[1], Show: workspace.Fabric}
	to.Settings = workspace.Portable(c.w.Settings.Chosen())
	if c.w.Showing == workspace.Test {
		to.Show = workspace.Test
	}
	return c.w.Move(to)
}
