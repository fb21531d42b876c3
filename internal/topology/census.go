package topology

import (
	"fmt"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/units"
)

// Census counts a subnet's parts. Adapters counts their ports that have a cable, without those inside switches.
type Census struct {
	Switches int `json:"switches"`
	Adapters int `json:"adapters"`
	Links    int `json:"links"`
}

// Census counts.
func (s *Subnet) Census() Census {
	census := Census{Links: len(s.Links())}
	for _, node := range s.Nodes {
		if node.Kind == Switch {
			census.Switches++
		} else if node.Kind == Adapter && !node.IsInSwitch() {
			census.Adapters += len(node.Addressed())
		}
	}
	return census
}

func (c Census) String() string {
	switches := fmt.Sprint(c.Switches, " switches")
	if c.Switches == 1 {
		switches = "1 switch"
	}
	return switches + ", " + units.Several(c.Adapters, "adapter") + ", " + units.Several(c.Links, "link")
}

// IsPartial holds for a map that lacks, or may lack, a part of the subnet.
func (s *Subnet) IsPartial() bool { return len(s.Silent)+len(s.Doubts) > 0 }

// Cabled has both ends of every cable.
func (s *Subnet) Cabled() []End {
	return lists.FlatMap(s.Links(), func(link Link) []End { return []End{link.A, link.B} })
}

// RateOf is what a cable carries: the lesser of what its ends tell.
func (s *Subnet) RateOf(link Link) Rate {
	a, b := s.Port(link.A), s.Port(link.B)
	if b != nil && b.Gbps() > 0 && (a.Gbps() == 0 || b.Gbps() < a.Gbps()) {
		return b.Rate
	}
	return a.Rate
}

// LaneGbps is the rate of data of one lane, or zero if it is not known.
func (r Rate) LaneGbps() float64 { return laneGbps[r.Speed] }
