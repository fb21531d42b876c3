package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/topology"
	"github.com/bandscope/bandscope/internal/units"
)

// A leaf is a switch with hosts. above has the switch at the end of each of its other cables.
type leaf struct {
	*topology.Node
	above []topology.GUID
}

func (x *inspection) leaves() (leaves []leaf) {
	for _, node := range x.nodes {
		if node.Kind != topology.Switch || node.Level != 1 {
			continue
		}
		found := leaf{Node: node}
		for _, port := range node.Ports {
			if far := x.Node(port.Peer.Node); far.IsSwitch() {
				found.above = append(found.above, far.GUID)
			}
		}
		if found.above != nil {
			leaves = append(leaves, found)
		}
	}
	return leaves
}

// pods gathers the leaves that share switches above them.
func pods(leaves []leaf) [][]leaf {
	joined := map[topology.GUID]topology.GUID{}
	var rootOf func(topology.GUID) topology.GUID
	rootOf = func(guid topology.GUID) topology.GUID {
		if next, found := joined[guid]; found && next != guid {
			joined[guid] = rootOf(next)
			return joined[guid]
		}
		return guid
	}
	for _, each := range leaves {
		for _, above := range each.above {
			joined[rootOf(above)] = rootOf(each.above[0])
		}
	}
	return lists.GroupBy(leaves, func(each leaf) topology.GUID { return rootOf(each.above[0]) })
}

func (x *inspection) checkUplinks() {
	// A silent port may well be an uplink, and has its own finding.
	silent := lists.CountBy(x.Silent, func(end topology.End) topology.GUID { return end.Node })
	for _, pod := range pods(x.leaves()) {
		counts := tally(lists.CountBy(pod, func(each leaf) float64 { return float64(len(each.above)) }))
		usual, _ := counts.commonest()
		peer := lists.First(pod, func(each leaf) bool { return len(each.above) == int(usual) })
		for _, each := range pod {
			if len(each.above)+silent[each.GUID] < len(peer.above) {
				x.add("uplinks", topology.End{Node: each.GUID}, x.judgeUplinks(each, peer))
			}
		}
		x.checkReach(pod)
	}
}

// checkReach finds a spine that most leaves have lost, which leaves the few that have it as the odd ones.
func (x *inspection) checkReach(pod []leaf) {
	reach, widest := map[topology.GUID]int{}, pod[0].above[0]
	var spines []topology.GUID
	for _, each := range pod {
		for _, above := range lists.SortedDistinct(each.above) {
			if reach[above]++; reach[above] == 1 && x.Node(above).Level > each.Level {
				spines = append(spines, above)
			}
			if reach[above] > reach[widest] {
				widest = above
			}
		}
	}
	for _, spine := range spines {
		isSilent := slices.ContainsFunc(x.Silent, func(end topology.End) bool { return end.Node == spine })
		if 2*reach[spine] < reach[widest] && !isSilent {
			x.add("uplinks", topology.End{Node: spine}, verdict{
				Warn, fmt.Sprintf("it reaches %d of the leaves, where %s reaches %d", reach[spine], x.Node(widest).Name(), reach[widest]),
				"look for loose or missing cables at this switch, or a dead module in it",
			})
		}
	}
}

func (x *inspection) judgeUplinks(short, peer leaf) verdict {
	lacking := lists.CountBy(peer.above, func(above topology.GUID) topology.GUID { return above })
	for _, above := range short.above {
		lacking[above]--
	}
	var names []string
	for _, above := range peer.above {
		if lacking[above] > 0 {
			names, lacking[above] = append(names, x.Node(above).Name()), 0
		}
	}
	detail := fmt.Sprintf("it has %s, where its peers such as %s have %d",
		units.Several(len(short.above), "uplink"), peer.Name(), len(peer.above))
	return verdict{Warn, detail, "look for a loose or missing cable to " + strings.Join(names, ", ")}
}

// A railPort is a port of a host that has several.
type railPort struct {
	end, at topology.End
	// card is its name on its host, and build has all of those, so that only like hosts are compared.
	card, build string
}

func (x *inspection) railPorts() (ports []railPort) {
	named := lists.Filter(x.nodes, func(node *topology.Node) bool { return node.Host() != "" })
	for _, cards := range lists.GroupBy(named, (*topology.Node).Host) {
		var own []railPort
		for _, card := range cards {
			for _, end := range card.Addressed() {
				name := strings.TrimSpace(strings.TrimPrefix(x.Name(end), card.Host()))
				own = append(own, railPort{end: end, at: x.Port(end).Peer, card: name})
			}
		}
		build := strings.Join(lists.Map(own, func(port railPort) string { return port.card }), " ")
		for i := 0; len(own) > 1 && i < len(own); i++ {
			own[i].build = build
			ports = append(ports, own[i])
		}
	}
	return ports
}

// railOf is the card that two thirds of a switch's hosts have there. It is empty if they are not wired by rails.
func railOf(ports []railPort) string {
	for _, alike := range lists.GroupBy(ports, func(port railPort) string { return port.card }) {
		if len(alike) > 1 && 3*len(alike) >= 2*len(ports) {
			return alike[0].card
		}
	}
	return ""
}

func (x *inspection) checkRails() {
	for _, like := range lists.GroupBy(x.railPorts(), func(port railPort) string { return port.build }) {
		switches := lists.GroupBy(like, func(port railPort) topology.GUID { return port.at.Node })
		rails := lists.Map(switches, railOf)
		for i, ports := range switches {
			for _, port := range ports {
				if rails[i] == "" || port.card == rails[i] || !slices.Contains(rails, port.card) {
					continue
				}
				x.add("rail", port.end, verdict{Warn,
					fmt.Sprintf("it is cabled to %s, a switch at which its neighbours have %s", x.Name(port.at), rails[i]),
					"move the cable to the switch at which they have " + port.card})
			}
		}
	}
}
