package subnetview

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/topology"
)

// inLabel keeps Graphviz from reading a description's characters as escapes or entities.
var inLabel = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

// Graphviz writes the subnet for dot, with the hosts at the bottom and each cable that has a finding in red.
func (v Survey) Graphviz(w io.Writer) error {
	s, out := v.Subnet, bufio.NewWriter(w)
	amiss := lists.Set(lists.Map(v.Findings, func(f doctor.SubnetFinding) topology.End { return f.End }))
	fmt.Fprintln(out, "graph subnet {\n\trankdir=BT\n\tranksep=1.5\n\tedge [fontsize=8]")
	nodes := topology.ByName(s.Nodes)
	for _, node := range nodes {
		shape := "ellipse"
		if node.IsSwitch() {
			shape = "box"
		}
		fmt.Fprintf(out, "\t\"%s\" [label=\"%s\", shape=%s]\n", node.GUID, inLabel.Replace(node.Name()), shape)
	}
	for _, node := range nodes {
		for _, link := range s.LinksFrom(node) {
			rate := inLabel.Replace(s.RateOf(link).String())
			look := fmt.Sprintf(`tooltip="%s"`, rate)
			if amiss[link.A] || amiss[link.B] {
				look = fmt.Sprintf(`label="%s", color=red, penwidth=3`, rate)
			}
			fmt.Fprintf(out, "\t\"%s\" -- \"%s\" [taillabel=%d, headlabel=%d, %s]\n",
				link.A.Node, link.B.Node, link.A.Port, link.B.Port, look)
		}
	}
	fmt.Fprintln(out, "}")
	return out.Flush()
}
