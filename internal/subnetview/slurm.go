package subnetview

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/topology"
	"github.com/bandscope/bandscope/internal/units"
)

var notInName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// A branch is a switch of topology.conf, with the leaves under it.
type branch struct {
	name    string
	leaves  map[topology.GUID]bool
	isChild bool
}

type slurmTree struct {
	*topology.Subnet
	branches map[topology.GUID]*branch
	// lines are in the order of listed.
	listed  []*branch
	lines   []string
	taken   map[string]bool
	leaves  int
	unnamed int
}

// Slurm writes topology.conf for Slurm's topology/tree plugin.
func (v Survey) Slurm(w io.Writer) error {
	t := &slurmTree{Subnet: v.Subnet, branches: map[topology.GUID]*branch{}, taken: map[string]bool{}}
	for level, switches := range levels(v.Subnet) {
		for _, node := range switches {
			if level == 0 {
				t.addLeaf(node)
			} else {
				t.addAbove(node)
			}
		}
	}
	if t.leaves == 0 {
		return errors.New("no switch has an adapter whose description names its host; " +
			"run rdma-ndd on the hosts, or give --node-name-map")
	}
	t.addTop()
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, "# topology.conf, from bandscope subnet: "+t.Census().String())
	if t.IsPartial() {
		fmt.Fprintln(out, "# The map is partial, so hosts and switches may be missing.")
	}
	if t.unnamed > 0 {
		fmt.Fprintf(out, "# Left out, with no host's name: %s.\n", units.Several(t.unnamed, "adapter"))
	}
	fmt.Fprintln(out, strings.Join(t.lines, "\n"))
	return out.Flush()
}

func (t *slurmTree) addLeaf(node *topology.Node) {
	var hosts []string
	for _, port := range node.Ports {
		far := t.Node(port.Peer.Node)
		if far == nil || far.Kind != topology.Adapter || far.IsInSwitch() {
			continue
		}
		// Slurm knows a node by its short name.
		if host, _, _ := strings.Cut(far.Host(), "."); host == "" || notInName.MatchString(host) {
			t.unnamed++
		} else {
			hosts = append(hosts, host)
		}
	}
	if hosts != nil {
		t.leaves++
		t.add(node, map[topology.GUID]bool{node.GUID: true}, "Nodes="+hostlist(hosts))
	}
}

func (t *slurmTree) addAbove(node *topology.Node) {
	var children []*branch
	leaves, largest := map[topology.GUID]bool{}, 0
	for _, port := range node.Ports {
		if child := t.branches[port.Peer.Node]; child != nil && t.Node(port.Peer.Node).Level < node.Level {
			children, largest = append(children, child), max(largest, len(child.leaves))
			maps.Copy(leaves, child.leaves)
		}
	}
	// A leaf with no hosts seems to stand above the spines, but joins nothing that they do not.
	if children != nil && (node.Level == 2 || len(leaves) > largest) {
		t.add(node, leaves, adopt(children))
	}
}

func adopt(children []*branch) string {
	return "Switches=" + hostlist(lists.Map(children, func(child *branch) string {
		child.isChild = true
		return child.name
	}))
}

// addTop is for a subnet that is no tree, since Slurm starts a job only on nodes that are under one switch.
func (t *slurmTree) addTop() {
	if slices.ContainsFunc(t.listed, func(b *branch) bool { return len(b.leaves) == t.leaves }) {
		return
	}
	tops := lists.Filter(t.listed, func(b *branch) bool { return !b.isChild })
	t.lines = append(t.lines, "# No switch is above all the others, so this one stands for the cables between them.",
		"SwitchName="+t.unique("top")+" "+adopt(tops))
}

func (t *slurmTree) add(node *topology.Node, leaves map[topology.GUID]bool, members string) {
	name := strings.Trim(notInName.ReplaceAllString(node.Name(), "_"), "_-")
	if name == "" || t.taken[name] {
		name = fmt.Sprintf("%s_%x", name, uint64(node.GUID))
	}
	added := &branch{name: t.unique(name), leaves: leaves}
	t.branches[node.GUID], t.listed = added, append(t.listed, added)
	t.lines = append(t.lines, "SwitchName="+added.name+" "+members)
}

func (t *slurmTree) unique(name string) string {
	for t.taken[name] {
		name += "_"
	}
	t.taken[name] = true
	return name
}

// hostlist does not depend on the order in which the names were found.
func hostlist(names []string) string {
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	return units.HostRanges(names)
}
