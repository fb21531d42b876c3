package topology

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/bandscope/bandscope/internal/lists"
)

// Names is a node-name map, which gives nodes other descriptions than their own.
type Names map[GUID]string

// ReadNames reads lines of `0xGUID "name"`, and comments after #. As with the stock tools, a GUID's first name holds.
func ReadNames(from io.Reader) (Names, error) {
	names := Names{}
	err := eachLine(from, func(number int, line string) error {
		if line[0] == '#' {
			return nil
		}
		c := &cursor{rest: line}
		c.require(c.accept("0x") || c.accept("0X"))
		guid := c.guid()
		var name string
		c.require(strings.IndexAny(c.rest, " \t\"") == 0)
		if c.accept(`"`) {
			name = c.until(`"`)
		} else {
			name, _, _ = strings.Cut(c.rest, "#")
		}
		if name = strings.TrimSpace(name); c.failed || name == "" {
			return atLine(number, `%.60q is not a GUID and a name, as in 0x0002c90300001234 "leaf1"`, line)
		}
		if len(names) == mostPorts {
			return atLine(number, "it is past the limit of %d names", mostPorts)
		}
		names[guid] = cmp.Or(names[guid], name)
		return nil
	})
	return names, err
}

// Rename must come before the subnet is shared. A switch's own adapter keeps its description, by which it is known.
func (s *Subnet) Rename(names Names) {
	for _, node := range s.Nodes {
		if name, found := names[node.GUID]; found && !node.IsInSwitch() {
			node.Description = name
		}
	}
}

// Find is FindExactly or, if that has nothing, has the nodes with the text anywhere in their description or GUID.
func (s *Subnet) Find(text string) []End {
	part := strings.ToLower(strings.TrimSpace(text))
	if found := s.FindExactly(text); found != nil || part == "" {
		return found
	}
	const shortestGUID = 4
	return s.endsWhere(func(node *Node, _ End) bool {
		return strings.Contains(strings.ToLower(node.Description), part) ||
			len(part) >= shortestGUID && strings.Contains(node.GUID.String(), part)
	})
}

// FindExactly has the ends that a LID, a GUID, a description, a host's name or a name such as leaf1:5 stands for, in
// the order of their names. A switch is its port 0.
func (s *Subnet) FindExactly(text string) []End {
	text = strings.TrimSpace(text)
	if text == "" {
		return nil
	}
	for _, matches := range []func(*Node, End) bool{s.hasLID(text, 10), hasName(text), hasGUID(text), s.hasHexLID(text)} {
		if found := s.endsWhere(matches); found != nil {
			return found
		}
	}
	return s.findPort(text)
}

func (s *Subnet) hasLID(text string, base int) func(*Node, End) bool {
	lid, err := strconv.ParseUint(text, base, 16)
	return func(_ *Node, end End) bool {
		first, count := s.LIDs(end)
		return err == nil && first != 0 && first <= int(lid) && int(lid) < first+count
	}
}

func (s *Subnet) hasHexLID(text string) func(*Node, End) bool {
	digits, isHex := strings.CutPrefix(text, "0x")
	matches := s.hasLID(digits, 16)
	return func(node *Node, end End) bool { return isHex && matches(node, end) }
}

func hasName(text string) func(*Node, End) bool {
	return func(node *Node, _ End) bool {
		return strings.EqualFold(node.Description, text) || strings.EqualFold(node.Name(), text) ||
			strings.EqualFold(node.Host(), text)
	}
}

func hasGUID(text string) func(*Node, End) bool {
	var guid GUID
	isGUID := guid.UnmarshalText([]byte(text)) == nil && guid != 0
	return func(node *Node, end End) bool {
		port := node.Port(end.Port)
		return isGUID && (node.GUID == guid || port != nil && port.GUID == guid)
	}
}

func (s *Subnet) findPort(text string) (found []End) {
	colon := strings.LastIndexByte(text, ':')
	number, err := strconv.Atoi(text[colon+1:])
	if colon < 1 || err != nil {
		return nil
	}
	named, numbered := hasName(text[:colon]), hasGUID(text[:colon])
	for _, end := range s.endsWhere(func(node *Node, end End) bool { return named(node, end) || numbered(node, end) }) {
		if end.Port = number; s.Port(end) != nil && !slices.Contains(found, end) {
			found = append(found, end)
		}
	}
	return found
}

func (s *Subnet) endsWhere(matches func(*Node, End) bool) (found []End) {
	nodes := lists.Filter(s.Nodes, func(node *Node) bool {
		return slices.ContainsFunc(node.Addressed(), func(end End) bool { return matches(node, end) })
	})
	for _, node := range ByName(nodes) {
		found = append(found, slices.DeleteFunc(node.Addressed(), func(end End) bool { return !matches(node, end) })...)
	}
	return found
}

// Addressed has the ends that traffic can be sent to: a switch's port 0, or another node's ports that have a cable.
func (n *Node) Addressed() (ends []End) {
	if n.Kind == Switch {
		return []End{{n.GUID, 0}}
	}
	for _, port := range n.Ports {
		if port.Peer != (End{}) {
			ends = append(ends, End{n.GUID, port.Number})
		}
	}
	return ends
}

// ByName returns the nodes sorted, with node2 before node10.
func ByName(nodes []*Node) []*Node {
	type keyed struct {
		key  string
		node *Node
	}
	keys := lists.Map(nodes, func(node *Node) keyed { return keyed{sortKey(node.Name()), node} })
	slices.SortFunc(keys, func(a, b keyed) int {
		return cmp.Or(strings.Compare(a.key, b.key), cmp.Compare(a.node.GUID, b.node.GUID))
	})
	return lists.Map(keys, func(each keyed) *Node { return each.node })
}

// sortKey puts its length before each number.
func sortKey(name string) string {
	key := make([]byte, 0, len(name)+4)
	for name != "" {
		digits := len(name) - len(strings.TrimLeftFunc(name, isDigit))
		if digits > 0 {
			key = append(key, byte('0'+min(digits, 9)))
		}
		taken := max(digits, 1)
		key, name = append(key, name[:taken]...), name[taken:]
	}
	return string(key)
}
