package subnet

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/topology"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/units"
)

// fewPorts is the most for which every switch starts unfolded.
const fewPorts = 64

// A tree is a subnet laid out in tiers, each with its branches, each with its ports. All that takes long
// on a large subnet is done once, by newTree, outside Update.
type tree struct {
	*topology.Subnet
	// origin says where it came from.
	origin          string
	tiers           []*tier
	branches        map[topology.GUID]*branch
	switches, links int
	hosts           int
	entries         []entry
	faults          *faults
	// trouble says why it was not saved, or lacks the names of the node-name map.
	trouble error

	// rows are those that no fold hides. window has those that the last frame drew.
	rows   []row
	cursor int
	window ui.Window
}

// A tier has the switches of one level, or the nodes that hang on no switch.
type tier struct {
	title    string
	branches []*branch
	open     bool
}

type branch struct {
	*topology.Node
	tier *tier
	name string
	// rank is its place among all branches.
	rank int
	open bool
}

// A row is a tier's if it has no branch, and a branch's if its port is 0.
type row struct {
	tier   *tier
	branch *branch
	end    topology.End
}

func newTree(subnet *topology.Subnet, origin string) *tree {
	t := &tree{Subnet: subnet, origin: text.Printable(origin), branches: map[topology.GUID]*branch{}}
	t.links = len(subnet.Links())
	nodes := topology.ByName(subnet.Nodes)
	t.grow(nodes)
	t.list(nodes)
	t.faults = t.examine(nil)
	t.layOut()
	t.goTo(subnet.Root)
	return t
}

func (t *tree) grow(nodes []*topology.Node) {
	var all []*branch
	var ports int
	onSwitch := func(port topology.Port) bool { return isSwitch(t.Node(port.Peer.Node)) }
	for _, node := range nodes {
		if isSwitch(node) || !slices.ContainsFunc(node.Ports, onSwitch) {
			all, ports = append(all, &branch{Node: node, name: node.Name()}), ports+len(node.Ports)
		}
	}
	slices.SortStableFunc(all, func(a, b *branch) int { return a.height() - b.height() })
	for rank, b := range all {
		b.rank, b.open, t.branches[b.GUID] = rank, ports <= fewPorts, b
	}
	for _, branches := range lists.GroupBy(all, (*branch).height) {
		level := &tier{title: branches[0].tierTitle(), branches: branches, open: true}
		for _, b := range branches {
			b.tier = level
		}
		t.tiers = append(t.tiers, level)
	}
}

func isSwitch(node *topology.Node) bool { return node != nil && node.Kind == topology.Switch }

func isHost(node *topology.Node) bool {
	return node != nil && node.Kind == topology.Adapter && !node.IsInSwitch()
}

// The heights of the tiers that come after every level.
const (
	withoutHosts = 1<<20 + iota
	withoutSwitch
)

func (b *branch) height() int {
	if !isSwitch(b.Node) {
		return withoutSwitch
	}
	return cmp.Or(b.Level, withoutHosts)
}

func (b *branch) tierTitle() string {
	titles := map[int]string{1: "Leaves", 2: "Spines", withoutHosts: "Switches with no host below", withoutSwitch: "On no switch"}
	return cmp.Or(titles[b.height()], fmt.Sprint("Level ", b.Level))
}

// cabling counts a branch's ports by where they lead.
func (t *tree) cabling(b *branch) string {
	var hosts, up, down, across, free int
	for _, port := range b.Ports {
		switch far := t.Node(port.Peer.Node); {
		case port.State == topology.Down:
			free++
		case isHost(far):
			hosts++
		case !isSwitch(far):
		case far.Level > b.Level:
			up++
		case far.Level < b.Level:
			down++
		default:
			across++
		}
	}
	return report.Join(", ", units.SeveralIfAny(hosts, "host"), units.SeveralIfAny(down, "downlink"),
		report.Known("%d across", across), units.SeveralIfAny(up, "uplink"), report.Known("%d without a link", free))
}

func (t *tree) layOut() {
	t.rows = t.rows[:0]
	for _, level := range t.tiers {
		if t.rows = append(t.rows, row{tier: level}); !level.open {
			continue
		}
		for _, b := range level.branches {
			if t.rows = append(t.rows, row{level, b, topology.End{Node: b.GUID}}); !b.open {
				continue
			}
			for _, port := range b.Ports {
				t.rows = append(t.rows, row{level, b, topology.End{Node: b.GUID, Port: port.Number}})
			}
		}
	}
}

// selected is zero in a subnet without nodes.
func (t *tree) selected() row {
	if len(t.rows) == 0 {
		return row{}
	}
	return t.rows[t.cursor]
}

func (t *tree) inSight() []row {
	return t.rows[min(t.window.From, len(t.rows)):min(t.window.To, len(t.rows))]
}

// target is the selected switch, or what the selected port leads to. It is zero if there is none.
func (t *tree) target() topology.End {
	at := t.selected().end
	port := t.Port(at)
	switch {
	case port == nil && isSwitch(t.Node(at.Node)):
		return at
	case port == nil || t.Node(port.Peer.Node) == nil:
		return topology.End{}
	case isSwitch(t.Node(port.Peer.Node)):
		return topology.End{Node: port.Peer.Node}
	}
	return port.Peer
}

// place is the end whose row stands for another: a host is on the row of its switch's port.
func (t *tree) place(end topology.End) (_ topology.End, found bool) {
	node := t.Node(end.Node)
	if node == nil || t.branches[end.Node] != nil {
		return end, node != nil
	}
	if port := node.Port(end.Port); port != nil && t.branches[port.Peer.Node] != nil {
		return port.Peer, true
	}
	at := slices.IndexFunc(node.Ports, func(port topology.Port) bool { return t.branches[port.Peer.Node] != nil })
	return node.Ports[at].Peer, true // It would be a branch itself if no port led to one.
}

// goTo selects the row of an end, and unfolds what hides it.
func (t *tree) goTo(end topology.End) {
	end, found := t.place(end)
	if !found {
		return
	}
	b := t.branches[end.Node]
	if b.Port(end.Port) == nil {
		end.Port = 0
	}
	b.tier.open, b.open = true, b.open || end.Port != 0
	t.layOut()
	t.cursor = slices.Index(t.rows, row{b.tier, b, end})
}

func (t *tree) move(rows int) { t.cursor = ui.Clamp(t.cursor+rows, 0, len(t.rows)-1) }

// isOpen is false for a port, which has nothing to unfold.
func (r row) isOpen() bool {
	if r.branch == nil {
		return r.tier != nil && r.tier.open
	}
	return r.end.Port == 0 && r.branch.open
}

// fold folds or unfolds the selected tier or switch, or folds the selected port's.
func (t *tree) fold() {
	at := t.selected()
	if at.branch != nil {
		at.branch.open, at.end.Port = !at.branch.open, 0
	} else if at.tier != nil {
		at.tier.open = !at.tier.open
	}
	t.layOut()
	t.cursor = max(0, slices.Index(t.rows, at))
}

// inwards unfolds, or else steps in. From a port it follows the cable.
func (t *tree) inwards() {
	switch at := t.selected(); {
	case at.end.Port != 0:
		t.goTo(t.Port(at.end).Peer)
	case at.isOpen():
		t.move(1)
	default:
		t.fold()
	}
}

// outwards folds, or else steps out.
func (t *tree) outwards() {
	switch at := t.selected(); {
	case at.isOpen():
		t.fold()
	case at.end.Port != 0:
		t.goTo(topology.End{Node: at.end.Node})
	case at.branch != nil:
		t.cursor = slices.Index(t.rows, row{tier: at.tier})
	}
}

// summary words the whole subnet, with its faults first among what a narrow terminal keeps.
func (t *tree) summary() string {
	switches := fmt.Sprint(t.switches, " switches")
	if t.switches == 1 {
		switches = "1 switch"
	}
	var partial string
	if t.IsPartial() {
		partial = ui.Bad.Paint("partial")
	}
	return report.Join("  ", switches, units.Several(t.hosts, "host"), units.Several(t.links, "link"),
		partial, t.faults.summary(), t.manager())
}

func (t *tree) manager() string {
	if len(t.Managers) == 0 {
		return ""
	}
	master := t.Managers[max(0, slices.IndexFunc(t.Managers, func(m topology.Manager) bool { return m.State == "master" }))]
	if node := t.Node(master.Node); node != nil {
		return "SM " + cmp.Or(node.Host(), node.Name())
	}
	return fmt.Sprint("SM at LID ", master.LID)
}
