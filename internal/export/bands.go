package export

import (
	"fmt"
	"slices"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/units"
)

// mostBands is the most columns whose figures can be read on A4 paper, and mostBlocks leaves some for faulty hosts.
const mostBands, mostBlocks = 32, 20

// A band is a row or a column of a heat map: one host, or a block of them.
type band struct {
	name, leaf string
	hosts      []int
	// faulty and gone are of a band of one host.
	faulty, gone bool
}

// bands put the hosts in order of leaf. Of many, at most some faulty ones come first and alone, so that each block
// shows how the others did.
func (c *cluster) bands(leaves []string, mostAlone int) []band {
	var alone []int
	if len(c.hosts) > mostBands {
		alone = c.faulty[:min(len(c.faulty), mostAlone)]
	}
	rest := lists.Filter(lists.UpTo(len(c.hosts)), func(host int) bool { return !slices.Contains(alone, host) })
	groups := lists.GroupBy(rest, func(host int) string { return leafAt(leaves, host) })
	switch {
	case len(c.hosts) <= mostBands:
		groups = chunks(slices.Concat(groups...), mostBands)
	case len(groups) == 1:
		groups = chunks(rest, mostBlocks)
	default:
		room := max(mostBlocks, mostBands-len(alone))
		groups = lists.Map(chunks(groups, room), func(some [][]int) []int { return slices.Concat(some...) })
	}
	groups = slices.Concat(chunks(alone, len(alone)), groups)
	return lists.Map(groups, func(hosts []int) band { return c.bandOf(hosts, leaves) })
}

// chunks parts items into at most some runs of one length.
func chunks[T any](items []T, most int) [][]T {
	if len(items) == 0 {
		return nil
	}
	return slices.Collect(slices.Chunk(items, (len(items)+most-1)/most))
}

func leafAt(leaves []string, host int) string {
	if leaves == nil {
		return ""
	}
	return leaves[host]
}

func (c *cluster) bandOf(hosts []int, leaves []string) band {
	const longestLabel, longestLeaf = 26, 16
	first := hosts[0]
	b := band{hosts: hosts, name: c.hosts[first].name, leaf: clipped(leafAt(leaves, first), longestLeaf)}
	if len(hosts) == 1 {
		b.name = clipped(b.name, longestLabel)
		b.faulty, b.gone = c.hosts[first].verdict == model.VerdictFailed, c.hosts[first].gone
		return b
	}
	if b.name = rangesOf(c.namesOf(hosts)); len(b.name) > longestLabel {
		b.name = fmt.Sprintf("%s +%d", clipped(c.hosts[first].name, longestLabel-4), len(hosts)-1)
	}
	if others := len(lists.DistinctBy(hosts, func(host int) string { return leafAt(leaves, host) })) - 1; others > 0 {
		b.leaf += fmt.Sprint(" +", others)
	}
	return b
}

func (c *cluster) namesOf(hosts []int) []string {
	return lists.Map(hosts, func(host int) string { return c.hosts[host].name })
}

// placesIn has the band of each of the cluster's hosts.
func placesIn(bands []band, hosts int) []int {
	places := make([]int, hosts)
	for place, b := range bands {
		for _, host := range b.hosts {
			places[host] = place
		}
	}
	return places
}

func rangesOf(names []string) string { return text.Printable(units.HostRanges(names)) }

func hostRanges(sound, faulty, unproven string) []fact {
	return []fact{{"Faulty hosts", faulty}, {"Not proven", unproven}, {"Sound hosts", sound}}
}

// clipped keeps both ends of a name, since names differ at either.
func clipped(name string, most int) string {
	letters := []rune(text.Printable(name))
	if len(letters) <= most {
		return string(letters)
	}
	return string(letters[:most/3]) + "…" + string(letters[len(letters)-(most-most/3-1):])
}
