// Package topology is an InfiniBand subnet as a graph: its nodes, its cables and the routes through it. It does
// no input or output of its own. A Subnet does not change once it has been indexed, so any goroutine may read it.
package topology

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/text"
)

// A GUID names a node or a port for good, which no description does.
type GUID uint64

func (g GUID) String() string { return string(g.digits()) }

// digits does without fmt, since a map has tens of thousands of GUIDs to write.
func (g GUID) digits() []byte {
	var octets [8]byte
	binary.BigEndian.PutUint64(octets[:], uint64(g))
	return hex.AppendEncode(append(make([]byte, 0, 18), "0x"...), octets[:])
}

// MarshalText implements encoding.TextMarshaler.
func (g GUID) MarshalText() ([]byte, error) { return g.digits(), nil }

// UnmarshalText takes hexadecimal, with or without 0x, and with the colons that sysfs has.
func (g *GUID) UnmarshalText(digits []byte) error {
	bare := strings.ReplaceAll(strings.TrimPrefix(strings.ToLower(string(digits)), "0x"), ":", "")
	number, err := strconv.ParseUint(bare, 16, 64)
	if err != nil {
		return fmt.Errorf("%.40q is no GUID", digits)
	}
	*g = GUID(number)
	return nil
}

// Kind is a node's type.
type Kind string

// The kinds of node.
const (
	Adapter Kind = "adapter"
	Switch  Kind = "switch"
	Router  Kind = "router"
)

// The states of a port, spelled as sysfs does. A dump may not tell, and then it is empty.
const (
	Down   = "DOWN"
	Init   = "INIT"
	Armed  = "ARMED"
	Active = "ACTIVE"
)

// Subnet is one discovery, or one dump.
type Subnet struct {
	// Source is "walk", "administrator" or "file".
	Source string    `json:"source"`
	Taken  time.Time `json:"taken,omitzero"`
	// Root is the port from which it was seen, if that is known.
	Root     End       `json:"root,omitzero"`
	Nodes    []*Node   `json:"nodes"`
	Managers []Manager `json:"managers,omitzero"`
	// Silent are the ports that have a link, beyond which nothing answered. With any, the map is partial.
	Silent []End `json:"silent,omitzero"`
	// Doubts say why a dump may lack a part of the subnet.
	Doubts []string `json:"doubts,omitzero"`
	// Duplicates are the ports that lead to a second node with the GUID of one in Nodes.
	Duplicates []End `json:"duplicates,omitzero"`
	// Adaptive means that switches choose among several routes, of which their tables show one.
	Adaptive bool `json:"adaptive,omitzero"`
	// Requests counts the management datagrams that the discovery sent.
	Requests int `json:"requests,omitzero"`
	// Notes are sentences about what could not be read.
	Notes []string `json:"notes,omitzero"`

	byGUID map[GUID]*Node
}

// Node is a switch, a router or a card.
type Node struct {
	GUID       GUID `json:"guid"`
	SystemGUID GUID `json:"system_guid,omitzero"`
	Kind       Kind `json:"kind"`
	// Description is the node's own, or the node-name map's. It is untrusted; Name is fit to show.
	Description string `json:"description"`
	VendorID    int    `json:"vendor_id,omitzero"`
	DeviceID    int    `json:"device_id,omitzero"`
	// LID is a switch's. Each port of another node has its own.
	LID int `json:"lid,omitzero"`
	// Ports are those that are known, by rising number. A switch's port 0 is not among them.
	Ports []Port `json:"ports"`
	// Level counts the cables to the nearest adapter, so a leaf switch has 1. Index sets it.
	Level int `json:"-"`
}

// Port is one of a node's. What its source does not tell is zero.
type Port struct {
	Number int    `json:"number"`
	GUID   GUID   `json:"guid,omitzero"`
	LID    int    `json:"lid,omitzero"`
	LMC    int    `json:"lmc,omitzero"`
	State  string `json:"state,omitzero"`
	// Physical is a state such as LinkUp, Polling or Disabled.
	Physical string `json:"physical_state,omitzero"`
	// Rate is what the link has trained to, and Best the most that this port has enabled.
	Rate
	Best Rate `json:"best,omitzero"`
	// Peer is zero for a port with no cable, or with a silent node at its other end.
	Peer End `json:"peer,omitzero"`
}

// Rate is a link's lanes and their speed, such as 4 and HDR.
type Rate struct {
	Width int    `json:"width,omitzero"`
	Speed string `json:"speed,omitzero"`
}

// laneGbps are the speeds' rates of data, after line coding.
var laneGbps = map[string]float64{
	"SDR": 2, "DDR": 4, "QDR": 8, "FDR10": 10, "FDR": 14.0625 * 64 / 66, "EDR": 25, "HDR": 50, "NDR": 100, "XDR": 200,
}

// Gbps is the rate of data, or zero if it is not known.
func (r Rate) Gbps() float64 { return float64(r.Width) * laneGbps[r.Speed] }

func (r Rate) String() string {
	if r.Width == 0 {
		return r.Speed
	}
	return strconv.Itoa(r.Width) + "x" + r.Speed
}

// An End is a port of a node.
type End struct {
	Node GUID `json:"guid"`
	Port int  `json:"port"`
}

// Manager is a subnet manager.
type Manager struct {
	End
	LID int `json:"lid"`
	// State is master, standby, discovering or inactive, and empty where it was not asked.
	State    string `json:"state,omitzero"`
	Priority int    `json:"priority,omitzero"`
}

// A Link is a cable. A is the end nearer the adapters, or on one level that of the lower GUID.
type Link struct{ A, B End }

// Index must be called once the nodes are complete, and after decoding. It gives them their levels.
func (s *Subnet) Index() {
	s.byGUID = make(map[GUID]*Node, len(s.Nodes))
	var front []*Node
	for _, node := range s.Nodes {
		slices.SortFunc(node.Ports, func(a, b Port) int { return a.Number - b.Number })
		s.byGUID[node.GUID], node.Level = node, 0
		if node.Kind == Adapter && !node.IsInSwitch() {
			front = append(front, node)
		}
	}
	for ; len(front) > 0; front = front[1:] {
		for _, port := range front[0].Ports {
			if next := s.byGUID[port.Peer.Node]; next.IsSwitch() && next.Level == 0 {
				next.Level, front = front[0].Level+1, append(front, next)
			}
		}
	}
}

// Node is nil for a GUID that the subnet lacks.
func (s *Subnet) Node(guid GUID) *Node { return s.byGUID[guid] }

// Port is nil for an end that the subnet lacks.
func (s *Subnet) Port(end End) *Port { return s.Node(end.Node).Port(end.Port) }

// Port is nil for a number that is not known, and for a nil node.
func (n *Node) Port(number int) *Port {
	if n == nil {
		return nil
	}
	// Most nodes lack no port.
	if number >= 1 && number <= len(n.Ports) && n.Ports[number-1].Number == number {
		return &n.Ports[number-1]
	}
	at, found := slices.BinarySearchFunc(n.Ports, number, func(port Port, number int) int { return port.Number - number })
	if !found {
		return nil
	}
	return &n.Ports[at]
}

// LID is that by which an end is addressed, or zero.
func (s *Subnet) LID(end End) int {
	if node := s.Node(end.Node); node.IsSwitch() {
		return node.LID
	} else if port := node.Port(end.Port); port != nil {
		return port.LID
	}
	return 0
}

// LIDs are the first of those that an end answers to, or zero, and how many there are.
func (s *Subnet) LIDs(end End) (first, count int) {
	if port := s.Port(end); port != nil {
		return s.LID(end), 1 << (port.LMC & 7)
	}
	return s.LID(end), 1
}

// IsSwitch is false of a nil node.
func (n *Node) IsSwitch() bool { return n != nil && n.Kind == Switch }

// IsInSwitch holds for the adapter that a switch has inside it for collectives, which is no host.
func (n *Node) IsInSwitch() bool { return strings.Contains(n.Description, "Aggregation Node") }

// Name is printable, and is the GUID for a node with no description. Of a managed switch's, it keeps the name.
func (n *Node) Name() string {
	name := strings.TrimSpace(n.Description)
	if managed, is := strings.CutPrefix(name, "MF0;"); is {
		name, _, _ = strings.Cut(managed, ":")
	}
	if name = text.Printable(name); name != "" {
		return name
	}
	return n.GUID.String()
}

// Host is the first word of an adapter's description, where that is a host's name and then its card's.
func (n *Node) Host() string {
	words := strings.Fields(n.Name())
	if n.Kind != Adapter || len(words) > 2 || n.Description == "" {
		return ""
	}
	return words[0]
}

// Name words an end as "leaf1:5", or as "node1 mlx5_0" for an adapter's first port.
func (s *Subnet) Name(end End) string {
	node := s.Node(end.Node)
	switch {
	case node == nil:
		return end.Node.String() + ":" + strconv.Itoa(end.Port)
	case end.Port == 0 || node.Kind == Adapter && end.Port == 1:
		return node.Name()
	}
	return node.Name() + ":" + strconv.Itoa(end.Port)
}

// LinkAt is the cable at an end, whichever end that is. It is false if there is none.
func (s *Subnet) LinkAt(end End) (Link, bool) {
	port := s.Port(end)
	if port == nil || s.Node(port.Peer.Node) == nil {
		return Link{}, false
	}
	other := port.Peer
	if cmp.Or(s.Node(end.Node).Level-s.Node(other.Node).Level, cmp.Compare(end.Node, other.Node), end.Port-other.Port) > 0 {
		return Link{other, end}, true
	}
	return Link{end, other}, true
}

// Links has each cable once.
func (s *Subnet) Links() []Link { return lists.FlatMap(s.Nodes, s.LinksFrom) }

// LinksFrom has the cables whose end A is at a node.
func (s *Subnet) LinksFrom(node *Node) (links []Link) {
	for _, port := range node.Ports {
		end := End{node.GUID, port.Number}
		if link, found := s.LinkAt(end); found && link.A == end {
			links = append(links, link)
		}
	}
	return links
}
