package history

import (
	"regexp"
	"strings"
)

const suitePrefix = "suite-"

var unsafeInName = regexp.MustCompile(`[^\w.]+`)

// NewSuiteGroup returns a name for the runs of one pass through a suite.
func NewSuiteGroup(name string) string {
	return suitePrefix + unsafeInName.ReplaceAllString(name, "_") + "-" + NewGroup()[1:]
}

// Fold puts one entry in place of each suite's many, so that those do not bury the other runs.
func Fold(entries []Entry) (folded []Entry) {
	places := map[string]int{}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Group, suitePrefix) {
			folded = append(folded, entry)
		} else if at, seen := places[entry.Group]; seen {
			folded[at].Folded++
		} else {
			places[entry.Group] = len(folded)
			folded = append(folded, Entry{Started: entry.Started, Label: entry.Label, Group: entry.Group, Peer: entry.Peer, Hosts: entry.Hosts, Folded: 1})
		}
	}
	return folded
}

func (e Entry) suiteName() string {
	name, _, _ := strings.Cut(strings.TrimPrefix(e.Group, suitePrefix), "-")
	return name
}
