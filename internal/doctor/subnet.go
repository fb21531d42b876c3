package doctor

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/ibdev"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/topology"
)

// wholeSubnet is the Host of every finding on a subnet, and the Subject of those that have no one port.
const wholeSubnet = "subnet"

// A SubnetFinding has the port that it is about: of a cable, the end at a switch. That is zero for the whole subnet.
type SubnetFinding struct {
	Finding
	End topology.End `json:"end,omitzero"`
}

// An inspection gathers the findings on a subnet.
type inspection struct {
	*topology.Subnet
	links []topology.Link
	// nodes are in the order of their names, and so each check's findings are.
	nodes    []*topology.Node
	findings []SubnetFinding
}

// ExamineSubnet has only what is amiss, worst first, and so nothing for a healthy subnet. growth is what ports did
// between two readings, and may be nil.
func ExamineSubnet(s *topology.Subnet, growth map[topology.End]topology.Traffic) []SubnetFinding {
	x := &inspection{Subnet: s, nodes: topology.ByName(s.Nodes)}
	x.links = lists.FlatMap(x.nodes, s.LinksFrom)
	x.checkWhole()
	x.checkManagers()
	x.checkGUIDs()
	x.checkLIDs()
	x.checkStates()
	x.checkLinkRates()
	x.checkGrowth(growth)
	x.checkUplinks()
	x.checkRails()
	slices.SortStableFunc(x.findings, func(a, b SubnetFinding) int { return a.Status.Rank() - b.Status.Rank() })
	return x.findings
}

func (x *inspection) add(check string, end topology.End, v verdict) {
	if v.status == "" {
		return
	}
	subject := wholeSubnet
	if end != (topology.End{}) {
		subject = x.Name(end)
	}
	x.findings = append(x.findings, SubnetFinding{Finding{wholeSubnet, check, subject, v.status, v.detail, v.fix}, end})
}

// atSwitch turns a cable so that A is where a person looks for it: at its lower switch.
func (x *inspection) atSwitch(link topology.Link) topology.Link {
	if x.Node(link.A.Node).Kind != topology.Switch && x.Node(link.B.Node).Kind == topology.Switch {
		return topology.Link{A: link.B, B: link.A}
	}
	return link
}

func (x *inspection) checkWhole() {
	for _, end := range x.Silent {
		x.add("subnet-map", end, verdict{Fail, "the port has a link, but nothing beyond it answered, so the map is partial",
			"look at the switch or host at the far end: it may be hung, starting, or guarded by an M_Key"})
	}
	for _, doubt := range x.Doubts {
		x.add("subnet-map", topology.End{}, verdict{Unknown, "the map may be partial: " + doubt,
			"take the dump again on a host, or run `bandscope subnet` there"})
	}
}

func (x *inspection) checkManagers() {
	masters := lists.Filter(x.Managers, func(m topology.Manager) bool { return m.State == "master" })
	unasked := slices.ContainsFunc(x.Managers, func(m topology.Manager) bool { return m.State == "" })
	const start = "start one, as with systemctl start opensm, or enable a switch's own"
	var found verdict
	switch {
	case len(masters) > 1:
		names := lists.Map(masters, func(m topology.Manager) string { return x.Name(m.End) })
		found = verdict{Fail, "several subnet managers are master: " + strings.Join(names, ", "),
			"give them the same SM_Key and different priorities, or stop all but one"}
	case !x.hasLIDs():
		found = verdict{Fail, "no port has a LID, so no subnet manager has set the subnet up", start}
	case len(masters) == 1 || unasked || x.Source != "walk":
	case x.IsPartial():
		found = verdict{Unknown, "no master subnet manager is in the part that answered", ""}
	default:
		found = verdict{Fail, "no subnet manager is master, so a link that comes up will get no LID and no routes", start}
	}
	x.add("subnet-manager", topology.End{}, found)
}

func (x *inspection) hasLIDs() bool {
	return slices.ContainsFunc(x.nodes, func(node *topology.Node) bool {
		return slices.ContainsFunc(node.Addressed(), func(end topology.End) bool { return x.LID(end) != 0 })
	})
}

func (x *inspection) checkGUIDs() {
	const fix = "give one of them a GUID of its own, as with mstflint -d DEVICE --guid GUID sg"
	for _, end := range x.Duplicates {
		x.add("duplicate-guid", end, verdict{Fail, "the port leads to a node with the GUID of another", fix})
	}
	owners := map[topology.GUID]topology.End{}
	for _, node := range x.nodes {
		for _, port := range node.Ports {
			end := topology.End{Node: node.GUID, Port: port.Number}
			if owner, taken := owners[port.GUID]; taken && owner.Node != node.GUID {
				x.add("duplicate-guid", end, verdict{Fail, fmt.Sprintf("%s has its GUID %s too", x.Name(owner), port.GUID), fix})
			} else if port.GUID != 0 {
				owners[port.GUID] = end
			}
		}
	}
}

func (x *inspection) checkLIDs() {
	owners := map[int]topology.End{}
	for _, node := range x.nodes {
		for _, end := range node.Addressed() {
			first, count := x.LIDs(end)
			for lid := first; first != 0 && first != unassignedLID && lid < first+count; lid++ {
				if owner, taken := owners[lid]; taken {
					x.add("duplicate-lid", end, verdict{Fail, fmt.Sprintf("%s has its LID %d too", x.Name(owner), lid),
						"have the subnet manager assign LIDs anew, as with opensm --reassign_lids"})
					break
				}
				owners[lid] = end
			}
		}
	}
}

// unassignedLID is what some cards have in place of zero until a manager has reached them.
const unassignedLID = 0xffff

// checkStates says nothing where no manager has ever run, since one cause should give one finding.
func (x *inspection) checkStates() {
	if !x.hasLIDs() {
		return
	}
	const fix = "look for the port in the subnet manager's log, and have it sweep, as with pkill -HUP opensm"
	for _, link := range x.links {
		link = x.atSwitch(link)
		for _, end := range []topology.End{link.B, link.A} {
			port, detail := x.Port(end), "the link to "+x.Name(link.B)
			switch lid := x.LID(end); {
			case port == nil:
				continue
			case port.State == topology.Init || port.State == topology.Armed:
				detail += " is up, but stuck in " + port.State + ", where it carries no traffic"
			case port.State == "" && (lid == 0 || lid == unassignedLID):
				detail += " is up, but " + x.Node(end.Node).Name() + " has no LID"
			default:
				continue
			}
			x.add("port-state", link.A, verdict{Fail, detail, fix})
			break
		}
	}
}

// cableErrors are the counters that accuse the cable at their own port.
var cableErrors = []string{
	ibdev.SymbolErrors, ibdev.ReceiveErrors, ibdev.LinkRecoveries, ibdev.LinkDowned, ibdev.IntegrityErrors,
	ibdev.BufferOverruns,
}

const reseat = "reseat the cable at both ends, and replace it if that does not help"

func (x *inspection) checkGrowth(growth map[topology.End]topology.Traffic) {
	for _, link := range x.links {
		for _, pair := range [][2]topology.End{{link.A, link.B}, {link.B, link.A}} {
			grown := growth[pair[0]].Errors
			if len(grown) == 0 {
				continue
			}
			detail := fmt.Sprintf("errors grow on the link to %s: %s", x.Name(pair[1]), WordGrowth(grown))
			if slices.ContainsFunc(cableErrors, func(name string) bool { return grown[name] > 0 }) {
				x.add("link-errors", pair[0], verdict{Fail, detail, reseat})
			} else {
				x.add("link-errors", pair[0], verdict{Warn, detail + "; these do not accuse this cable",
					"look for congestion, or a bad cable earlier on the way, with `bandscope subnet watch`"})
			}
		}
	}
}

// WordGrowth gives "port_rcv_errors +2, symbol_error +7".
func WordGrowth(grown map[string]uint64) string {
	word := func(name string) string { return fmt.Sprintf("%s +%d", name, grown[name]) }
	return strings.Join(lists.Map(slices.Sorted(maps.Keys(grown)), word), ", ")
}
