// Package subnetview writes a subnet, its routes, its changes and its traffic for people, as JSON, and for other tools.
package subnetview

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/topology"
	"github.com/bandscope/bandscope/internal/units"
)

// A Survey is a subnet and what was found of it.
type Survey struct {
	Subnet   *topology.Subnet
	Findings []doctor.SubnetFinding
	// Record is its id in the history, if it has one.
	Record string
}

var sources = map[string]string{
	"walk": "walked", "administrator": "as the subnet administrator last saw it", topology.FromFile: "read from a dump",
}

// Print has the findings first. tree adds every switch's cables.
func (v Survey) Print(w io.Writer, tree bool) error {
	var l text.Listing
	s := v.Subnet
	if len(v.Findings) == 0 {
		l.Line(0, "No findings.")
	} else if err := doctor.PrintSubnet(w, v.Findings); err != nil {
		return err
	}
	l.Line(0)
	whole := s.Census().String()
	if s.IsPartial() {
		whole = "a partial map of " + whole
	}
	l.Line(0, "subnet", whole)
	l.Line(0, "levels", wordLevels(s))
	l.Line(0, "links", wordRates(s))
	for _, manager := range s.Managers {
		l.Line(0, "manager", report.Join(", ", s.Name(manager.End), manager.State))
	}
	source := sources[s.Source]
	if s.Node(s.Root.Node) != nil {
		source += ", seen from " + s.Name(s.Root)
	}
	if !s.Taken.IsZero() {
		source += ", " + s.Taken.Local().Format(time.DateTime)
	}
	l.Line(0, "source", source)
	if v.Record != "" {
		l.Line(0, "record", v.Record)
	}
	for _, note := range s.Notes {
		l.Line(0, "note", note)
	}
	if tree {
		listSwitches(&l, s)
	}
	return l.Print(w)
}

// levels has the switches by name, from the leaves up.
func levels(s *topology.Subnet) (switches [][]*topology.Node) {
	for _, node := range topology.ByName(lists.Filter(s.Nodes, (*topology.Node).IsSwitch)) {
		for len(switches) < max(node.Level, 1) {
			switches = append(switches, nil)
		}
		level := &switches[max(node.Level, 1)-1]
		*level = append(*level, node)
	}
	return switches
}

func wordLevels(s *topology.Subnet) string {
	counts := lists.Map(levels(s), func(level []*topology.Node) string { return fmt.Sprint(len(level)) })
	if len(counts) == 0 {
		return "no switch"
	}
	return counts[0] + " with hosts" + report.Known(", then %s", strings.Join(counts[1:], ", then "))
}

func wordRates(s *topology.Subnet) string {
	word := func(alike []topology.Link) string {
		return fmt.Sprint(len(alike), " at ", wordRate(s.RateOf(alike[0])))
	}
	return strings.Join(lists.Map(lists.GroupBy(s.Links(), s.RateOf), word), ", ")
}

func wordRate(rate topology.Rate) string {
	return cmp.Or(rate.String(), "an unknown rate")
}

func listSwitches(l *text.Listing, s *topology.Subnet) {
	silent := lists.Set(s.Silent)
	for _, level := range levels(s) {
		for _, node := range level {
			l.Line(0)
			l.Line(0, fmt.Sprintf("%s  %s%s", node.Name(), node.GUID, report.Known("  LID %d", node.LID)))
			var vacant []int
			for _, port := range node.Ports {
				end, number := topology.End{Node: node.GUID, Port: port.Number}, fmt.Sprintf("%3d", port.Number)
				if link, found := s.LinkAt(end); found {
					l.Line(0, number, s.Name(port.Peer), wordCable(s, link), report.Known("LID %d", s.LID(port.Peer)))
				} else if silent[end] {
					l.Line(0, number, "no answer", wordRate(port.Rate))
				} else {
					vacant = append(vacant, port.Number)
				}
			}
			if vacant != nil {
				l.Line(1, "nothing on "+units.Ranges(vacant))
			}
		}
	}
}

func wordCable(s *topology.Subnet, link topology.Link) string {
	return report.Join(" ", wordRate(s.RateOf(link)), s.IdleState(link))
}
