package subnetview

import (
	"cmp"
	"time"

	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/topology"
)

// A place is a node, or a port of one, in JSON. The GUID is the node's.
type place struct {
	GUID        topology.GUID `json:"guid"`
	Description string        `json:"description"`
	Port        int           `json:"port,omitzero"`
	PortGUID    topology.GUID `json:"port_guid,omitzero"`
	LID         int           `json:"lid,omitzero"`
}

func placeOf(s *topology.Subnet, end topology.End) place {
	found := place{GUID: end.Node, Port: end.Port, LID: s.LID(end)}
	if node := s.Node(end.Node); node != nil {
		found.Description = node.Description
		if port := node.Port(end.Port); port != nil && !node.IsSwitch() {
			found.PortGUID = port.GUID
		}
	}
	return found
}

type cable struct {
	A place `json:"a"`
	B place `json:"b"`
	topology.Rate
	BitsPerSecond float64 `json:"bits_per_second,omitzero"`
	State         string  `json:"state,omitzero"`
}

func cableOf(s *topology.Subnet, link topology.Link) cable {
	rate, state := s.RateOf(link), cmp.Or(s.IdleState(link), s.Port(link.A).State)
	return cable{placeOf(s, link.A), placeOf(s, link.B), rate, rate.Gbps() * 1e9, state}
}

type switchEntry struct {
	place
	Level int `json:"level"`
}

type managerEntry struct {
	place
	State    string `json:"state,omitzero"`
	Priority int    `json:"priority"`
}

type surveyDocument struct {
	Schema   int                    `json:"schema"`
	ID       string                 `json:"id,omitzero"`
	Source   string                 `json:"source"`
	Taken    time.Time              `json:"taken,omitzero"`
	Partial  bool                   `json:"partial"`
	Findings []doctor.SubnetFinding `json:"findings"`
	Notes    []string               `json:"notes,omitzero"`
	Adaptive bool                   `json:"adaptive,omitzero"`
	Requests int                    `json:"requests,omitzero"`
	Managers []managerEntry         `json:"managers,omitzero"`
	Switches []switchEntry          `json:"switches"`
	Adapters []place                `json:"adapters"`
	Routers  []place                `json:"routers,omitzero"`
	Links    []cable                `json:"links"`
}

// Document is what `subnet --json` prints.
func (v Survey) Document() any {
	s := v.Subnet
	d := surveyDocument{
		Schema: 1, ID: v.Record, Source: s.Source, Taken: s.Taken, Partial: s.IsPartial(), Notes: s.Notes,
		Adaptive: s.Adaptive, Requests: s.Requests, Findings: append([]doctor.SubnetFinding{}, v.Findings...),
		Switches: []switchEntry{}, Adapters: []place{}, Links: []cable{},
	}
	for _, manager := range s.Managers {
		d.Managers = append(d.Managers, managerEntry{placeOf(s, manager.End), manager.State, manager.Priority})
	}
	for _, node := range topology.ByName(s.Nodes) {
		for _, end := range node.Addressed() {
			switch node.Kind {
			case topology.Switch:
				d.Switches = append(d.Switches, switchEntry{placeOf(s, end), node.Level})
			case topology.Adapter:
				d.Adapters = append(d.Adapters, placeOf(s, end))
			default:
				d.Routers = append(d.Routers, placeOf(s, end))
			}
		}
		for _, link := range s.LinksFrom(node) {
			d.Links = append(d.Links, cableOf(s, link))
		}
	}
	return d
}
