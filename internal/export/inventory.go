package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/units"
)

// An inventoryRow is a host as far as it may be like others.
type inventoryRow struct {
	host, facts string
	cards       []inventoryCard
}

type inventoryCard struct {
	name  string
	facts []string
}

// mostKinds bounds the inventory of a cluster whose hosts all differ.
const mostKinds = 100

// inventoryTable folds like hosts into ranges, the commonest first, and like cards of those into one row. What none
// of the commonest hosts' cards has is marked. heads name the cards' facts.
func inventoryTable(rows []inventoryRow, heads ...string) block {
	kinds := lists.GroupBy(rows, func(row inventoryRow) string { return fmt.Sprintf("%q %q", row.facts, row.cards) })
	slices.SortStableFunc(kinds, func(a, b []inventoryRow) int { return len(b) - len(a) })
	t := newTable(slices.Concat([]string{"Hosts", "Count", "System", "Cards"}, heads)...)
	for _, alike := range kinds[:min(len(kinds), mostKinds)] {
		t.addKind(alike, kinds[0][0], len(heads))
	}
	if len(kinds) > mostKinds {
		rest := slices.Concat(kinds[mostKinds:]...)
		t.addKind(lists.Map(rest, func(row inventoryRow) inventoryRow {
			return inventoryRow{host: row.host, facts: units.Several(len(kinds)-mostKinds, "other kind") + ", left out here"}
		}), inventoryRow{}, len(heads))
	}
	return t.block()
}

func (t *table) addKind(alike []inventoryRow, usual inventoryRow, columns int) {
	hosts := rangesOf(lists.Map(alike, func(row inventoryRow) string { return row.host }))
	lead := []entry{classed("hosts", hosts), classed(figures, fmt.Sprint(len(alike))), plain(alike[0].facts)}
	if alike[0].cards == nil {
		t.add(slices.Concat(lead, make([]entry, 1+columns))...)
	}
	kindOf := func(card inventoryCard) string { return fmt.Sprintf("%q", card.facts) }
	for _, cards := range lists.GroupBy(alike[0].cards, kindOf) {
		names := lists.Map(cards, func(card inventoryCard) string { return card.name })
		row := slices.Concat(lead, []entry{compact(rangesOf(names))})
		for column, value := range cards[0].facts {
			cell := compact(value)
			has := func(card inventoryCard) bool { return card.facts[column] == value }
			if value != "" && usual.cards != nil && !slices.ContainsFunc(usual.cards, has) {
				cell.Class = "odd " + cell.Class
			}
			row = append(row, cell)
		}
		t.add(row...)
		lead = []entry{{Class: "same"}, {Class: "same"}, {Class: "same"}}
	}
}

// compact keeps one word, such as a firmware's version, on one line.
func compact(words string) entry {
	const longestWord = 24
	if len(words) > longestWord || strings.Contains(words, " ") {
		return plain(words)
	}
	return classed(unbroken, words)
}

// leafTable has one row for the leaves that have the same hosts, as those of several rails do.
func leafTable(c *cluster, rails []rail) []block {
	const mostRows, mostOpenRows = 512, 8
	type leaf struct {
		name, rail string
		hosts      []int
	}
	var leaves []leaf
	for _, r := range rails {
		placed := lists.Filter(lists.UpTo(len(r.leaves)), func(host int) bool { return r.leaves[host] != "" })
		for _, hosts := range lists.GroupBy(placed, func(host int) string { return r.leaves[host] }) {
			leaves = append(leaves, leaf{r.leaves[hosts[0]], r.name, hosts})
		}
	}
	t := newTable("Hosts", "Count", "Leaves", "Rails")
	for _, alike := range lists.GroupBy(leaves, func(l leaf) string { return fmt.Sprint(l.hosts) }) {
		t.add(classed("hosts", rangesOf(c.namesOf(alike[0].hosts))), classed(figures, fmt.Sprint(len(alike[0].hosts))),
			plain(rangesOf(lists.Map(alike, func(l leaf) string { return l.name }))),
			plain(rangesOf(lists.Map(alike, func(l leaf) string { return l.rail }))))
	}
	if len(t.Rows) == 0 || len(t.Rows) > mostRows {
		return nil
	}
	return []block{{Fold: &fold{Title: "The hosts on each leaf", Open: len(t.Rows) <= mostOpenRows,
		Blocks: []block{t.block()}}}}
}
