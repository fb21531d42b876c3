// Package drift compares two acceptances of a cluster: what got worse, and what changed under it.
package drift

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/compare"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/units"
)

// A Comparison is acceptance B against acceptance A. docs/history.md describes its JSON.
type Comparison struct {
	// Kind tells it from a comparison of runs.
	Kind    string `json:"kind"`
	A       Side   `json:"a"`
	B       Side   `json:"b"`
	Verdict string `json:"verdict"`
	// Brief counts what the verdict rests on.
	Brief string `json:"brief"`
	// Unlike says how the two measured different things, if they did.
	Unlike string  `json:"unlike,omitzero"`
	Worse  []Entry `json:"worse"`
	Better []Entry `json:"better"`
	// Came has the hosts that only B has, as ranges. Those that only A has are among Worse.
	Came string `json:"hosts_came,omitzero"`
	// Typical has each figure of the median card.
	Typical []Shift             `json:"typical"`
	Changes []Change            `json:"changes"`
	Options []report.Difference `json:"options"`
	Notes   []string            `json:"notes,omitzero"`
	Gate    *compare.Gate       `json:"gate,omitzero"`

	hosts []hostPair
	// ungateable says why the sides may be looked at together, but not gated.
	ungateable error
}

// A Side is one of the two acceptances.
type Side struct {
	Name    string        `json:"name"`
	ID      string        `json:"id"`
	Started time.Time     `json:"started"`
	Verdict model.Verdict `json:"verdict"`
	Brief   string        `json:"brief"`

	whole *accept.Acceptance
}

// SideOf is an acceptance under the name that a person gave for it.
func SideOf(name string, a *accept.Acceptance) Side {
	return Side{name, a.ID, a.Started, a.Verdict, a.Brief, a}
}

// doubts reports whether the acceptance could not judge one of its hosts, as when it was busy.
func (s Side) doubts(host *accept.Host) bool {
	return host != nil && host.Verdict == "" && s.whole.Unjudged != nil
}

// doubted names the hosts that it doubts.
func (s Side) doubted() (names []string) {
	for i, host := range s.whole.Hosts {
		if s.doubts(&s.whole.Hosts[i]) {
			names = append(names, host.Name)
		}
	}
	return names
}

// A place is a card, a whole host if Card is empty, or the cluster and its subnet if Host is too.
type place struct {
	Host string `json:"host,omitzero"`
	Card string `json:"card,omitzero"`
}

// An Entry is what got worse, or better, in one place.
type Entry struct {
	place
	// Went means that only A has the host or the card.
	Went bool `json:"went,omitzero"`
	// Findings are new in an entry of Worse, and cleared in one of Better.
	Findings []Finding `json:"findings,omitzero"`
	Figures  []Shift   `json:"figures,omitzero"`
	// Changes are those of the place, less any that is the same everywhere.
	Changes []report.Difference `json:"changes,omitzero"`
}

// entries gathers what is found of each place.
type entries map[place]*Entry

func (all entries) at(p place) *Entry {
	if all[p] == nil {
		all[p] = &Entry{place: p}
	}
	return all[p]
}

// Between compares two acceptances.
func Between(a, b Side) *Comparison {
	c := &Comparison{Kind: "acceptance", A: a, B: b, hosts: pairHosts(a.whole.Hosts, b.whole.Hosts)}
	worse, better := entries{}, entries{}
	c.compareSetUps()
	c.compareMembers(worse)
	added, cleared := c.compareFindings(worse, better)
	c.compareFigures(worse, better)
	changes := c.compareFacts()
	c.Worse, c.Better = c.ordered(worse, changes), c.ordered(better, changes)
	c.conclude(added, cleared)
	return c
}

// compareMembers finds the hosts and cards that came or went.
func (c *Comparison) compareMembers(worse entries) {
	var came []string
	for _, host := range c.hosts {
		switch {
		case host.a == nil:
			came = append(came, host.name)
		case host.b == nil:
			worse.at(place{Host: host.name}).Went = true
		}
		for _, card := range host.cards {
			if card.b == nil && host.answeredBoth() {
				worse.at(card.place).Went = true
			}
		}
	}
	c.Came = units.HostRanges(came)
}

// ordered has the worst first, and gives each entry its changes.
func (c *Comparison) ordered(found entries, changes placedChanges) []Entry {
	all := make([]Entry, 0, len(found))
	for _, entry := range found {
		entry.Changes = changes.under(entry.place)
		all = append(all, *entry)
	}
	slices.SortFunc(all, func(x, y Entry) int {
		return cmp.Or(cmp.Compare(x.rank(), y.rank()), cmp.Compare(y.farthest(), x.farthest()),
			cmp.Compare(x.Host, y.Host), cmp.Compare(x.Card, y.Card))
	})
	return all
}

// rank keeps the order of an acceptance's own findings, which are worst first.
func (e *Entry) rank() int {
	const afterFindings = 1 << 30
	switch {
	case e.Went && e.Findings == nil:
		return afterFindings
	case e.Findings == nil:
		return afterFindings + 1
	}
	return e.Findings[0].rank
}

func (e *Entry) farthest() (distance float64) {
	for _, figure := range e.Figures {
		distance = max(distance, figure.distance())
	}
	return distance
}

func (c *Comparison) conclude(added, cleared int) {
	count := func(all []Entry, noun, what string, counts func(Entry) bool) string {
		return report.Known("%s "+what, units.SeveralIfAny(lists.Count(all, counts), noun))
	}
	everywhere := func(word string) string {
		if slices.ContainsFunc(c.Typical, func(s Shift) bool { return s.Everywhere && s.direction() == word }) {
			return word + " everywhere"
		}
		return ""
	}
	hasFigures := func(e Entry) bool { return e.Figures != nil }
	losses := report.Join(", ", units.SeveralIfAny(added, "new finding"), everywhere(slower),
		count(c.Worse, "card", slower, hasFigures),
		count(c.Worse, "host", "missing", func(e Entry) bool { return e.Went && e.Card == "" }),
		count(c.Worse, "card", "missing", func(e Entry) bool { return e.Went && e.Card != "" }))
	gains := report.Join(", ", units.SeveralIfAny(cleared, "cleared finding"), everywhere(faster),
		count(c.Better, "card", faster, hasFigures))
	switch c.Brief = report.Join("; ", losses, gains); {
	case losses != "":
		c.Verdict = "worse"
	case gains != "":
		c.Verdict = "better"
	case len(c.Typical) == 0:
		c.Verdict, c.Brief = "no verdict", "no finding is new, but no card has a figure in both"
	default:
		c.Verdict, c.Brief = "no clear difference", "no finding is new, and no figure fell by more than the scatter"
	}
}

func (c *Comparison) note(format string, arguments ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, arguments...))
}

func joined[T ~string](words []T) string {
	return strings.Join(lists.Map(words, func(word T) string { return string(word) }), ", ")
}
