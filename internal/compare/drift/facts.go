package drift

import (
	"cmp"
	"slices"

	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/units"
)

// A Change is one difference of the inventory, with all the places that have it.
type Change struct {
	report.Difference
	// Hosts are ranges. Cards is empty for a fact of a whole host.
	Hosts string   `json:"hosts"`
	Cards []string `json:"cards,omitzero"`
	// Count is of cards, or else of hosts. Everywhere means that those are all that told of the fact twice.
	Count      int  `json:"count"`
	Everywhere bool `json:"everywhere,omitzero"`

	places []place
}

// replaced is the name of a change of GUID.
const replaced = "replaced: GUID"

func cardFacts(c *accept.Card) []report.Fact {
	return []report.Fact{
		{Label: replaced, Text: c.GUID}, {Label: "model", Text: c.Model},
		{Label: "firmware", Text: c.Firmware}, {Label: "driver", Text: c.Driver},
		{Label: "PCIe link", Text: c.PCIeLink}, {Label: "PCIe slot", Text: c.Slot}, {Label: "PCI address", Text: c.Address},
		{Label: "state", Text: c.State}, {Label: "link layer", Text: c.LinkLayer},
		{Label: "rate", Text: report.Known("%g Gb/s", c.RateGbps)}, {Label: "MTU", Text: report.Known("%d", c.MTU)},
		{Label: "far end", Text: c.FarEnd}, {Label: "cable", Text: c.Cable}, {Label: "memory", Text: c.Memory},
	}
}

func hostFacts(h *accept.Host) []report.Fact {
	return []report.Fact{{Label: "kernel", Text: h.Kernel}, {Label: "GPUs", Text: cmp.Or(report.Known("%d", h.GPUs), "0")}}
}

type placedChange struct {
	report.Difference
	place
}

// A census gathers the changes, and counts the places that tell of each fact on both sides.
type census struct {
	changes []placedChange
	told    map[string]int
}

// take leaves out a fact that one side does not know.
func (c *census) take(at place, ofA, ofB []report.Fact) {
	for i, fact := range ofA {
		if from, to := fact.Text, ofB[i].Text; from != "" && to != "" {
			if c.told[fact.Label]++; from != to {
				c.changes = append(c.changes, placedChange{report.Difference{Name: fact.Label, A: from, B: to}, at})
			}
		}
	}
}

func (c *census) takeHost(host hostPair) {
	c.take(place{Host: host.name}, hostFacts(host.a), hostFacts(host.b))
	for _, card := range host.cards {
		if card.a == nil {
			c.changes = append(c.changes, placedChange{report.Difference{Name: "card", A: "absent", B: "present"}, card.place})
		} else if card.b != nil {
			c.take(card.place, cardFacts(card.a), cardFacts(card.b))
		}
	}
}

// placedChanges has those of each host that are not the same everywhere.
type placedChanges map[string][]placedChange

// under has a card's changes with its host's, or a host's with those of all its cards.
func (p placedChanges) under(at place) (found []report.Difference) {
	for _, change := range p[at.Host] {
		if at.Card == "" {
			change.Name = report.Join(" ", change.Card, change.Name)
		}
		if at.covers(change.place) {
			found = append(found, change.Difference)
		}
	}
	return found
}

func (p place) covers(other place) bool {
	return p.Host == other.Host && (p.Card == "" || other.Card == "" || p.Card == other.Card)
}

func (c *Comparison) compareFacts() placedChanges {
	found := census{told: map[string]int{}}
	for _, host := range c.hosts {
		if host.answeredBoth() {
			found.takeHost(host)
		}
	}
	c.Changes = []Change{}
	local := placedChanges{}
	for _, same := range lists.GroupBy(found.changes, func(p placedChange) report.Difference { return p.Difference }) {
		change := changeOf(same[0].Difference, lists.Map(same, func(p placedChange) place { return p.place }))
		change.Everywhere = change.Count > 1 && change.Count == found.told[change.Name]
		c.Changes = append(c.Changes, change)
		for i := 0; i < len(same) && !change.Everywhere; i++ {
			local[same[i].Host] = append(local[same[i].Host], same[i])
		}
	}
	slices.SortStableFunc(c.Changes, func(x, y Change) int { return y.Count - x.Count })
	return local
}

func changeOf(difference report.Difference, places []place) Change {
	change := Change{Difference: difference, Count: len(places), places: places}
	change.Hosts, change.Cards = spreadOf(places)
	return change
}

// spreadOf has the hosts of some places as ranges, and the names of their cards.
func spreadOf(places []place) (hosts string, cards []string) {
	names := lists.NonZero(lists.Map(places, func(p place) string { return p.Host }))
	cards = lists.NonZero(lists.Map(places, func(p place) string { return p.Card }))
	return units.HostRanges(names), lists.SortedDistinct(cards)
}
