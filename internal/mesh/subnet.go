package mesh

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/ibdev"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/topology"
)

// HasRoutes holds for a test whose data takes one route through a subnet.
func HasRoutes(s model.Spec) bool { return spec.OnVerbs(&s) && s.Cards == "" && spec.Rails(&s) == 1 }

func (c Config) readsSubnet() bool { return c.Subnet || c.Pattern == Cables }

// A hostPort is an InfiniBand port as its own host knows it.
type hostPort struct {
	Card
	lid  int
	guid topology.GUID
}

// subnetPorts are a host's active InfiniBand ports, the fastest first.
func subnetPorts(host model.Host) (ports []hostPort) {
	rates := map[Card]float64{}
	for _, device := range host.Devices {
		for _, port := range device.OwnPorts() {
			if port.Usable() && port.LinkLayer == ibdev.InfiniBand && len(port.GIDs) > 0 {
				// The first GID ends in the port's GUID.
				gid, at := port.GIDs[0].Address.As16(), Card{device.Name, port.Number}
				ports = append(ports, hostPort{at, port.LID, topology.GUID(binary.BigEndian.Uint64(gid[8:]))})
				rates[at] = port.RateGbps
			}
		}
	}
	slices.SortStableFunc(ports, func(a, b hostPort) int { return cmp.Compare(rates[b.Card], rates[a.Card]) })
	return ports
}

// A place is where a host's port is in a subnet. It is zero for a host that was not found.
type place struct {
	Card
	end, leaf topology.End
}

func (p place) found() bool { return p.end != topology.End{} }

// placesIn takes each host's first port whose LID and GUID are those of an adapter's port on a switch.
// A description is whatever somebody wrote there, and a LID alone may be another subnet's.
func placesIn(s *topology.Subnet, ports [][]hostPort) []place {
	known := map[hostPort]place{}
	for _, node := range s.Nodes {
		for _, port := range node.Ports {
			if leaf := s.Node(port.Peer.Node); node.Kind == topology.Adapter && leaf.IsSwitch() {
				end := topology.End{Node: node.GUID, Port: port.Number}
				known[hostPort{lid: port.LID, guid: port.GUID}] = place{end: end, leaf: port.Peer}
			}
		}
	}
	places := make([]place, len(ports))
	for host, own := range ports {
		for _, port := range own {
			if at := known[hostPort{lid: port.lid, guid: port.guid}]; at.found() {
				places[host] = place{port.Card, at.end, at.leaf}
				break
			}
		}
	}
	return places
}

// A discovery is a subnet as far as one rail needs it.
type discovery struct {
	subnet *topology.Subnet
	tables topology.Tables
	// through is the host that read it.
	through string
}

var errNoInfiniBand = errors.New("no host has an active InfiniBand port")

// mostWalks bounds the load on a subnet that lets itself be walked, and then gives nothing of use.
const mostWalks = 4

// readSubnets gives each rail its routes, or the reason why it has none. Rails on one subnet share a walk.
func (r *Run) readSubnets(ctx context.Context, rails []*Rail, all [][]hostPort) {
	read, ports := make([]discovery, len(rails)), make([][][]hostPort, len(rails))
	problems := make([]error, len(rails))
	for number, rail := range rails {
		ports[number] = r.portsOn(rail, all)
		at := slices.IndexFunc(read, func(s discovery) bool { return s.subnet != nil && holdsAll(s.subnet, ports[number]) })
		if at >= 0 {
			read[number] = read[at]
		} else {
			read[number], problems[number] = r.findSubnet(ctx, rail, ports[number], all)
		}
	}
	first := slices.IndexFunc(read, func(s discovery) bool { return s.subnet != nil })
	order := lists.UpTo(len(r.Hosts))
	if first >= 0 {
		order = byLeaf(placesIn(read[first].subnet, ports[first]))
		r.reorder(order)
	}
	for number, rail := range rails {
		switch s := read[number]; {
		case s.subnet != nil:
			rail.routes = newRoutes(s, inOrder(placesIn(s.subnet, ports[number]), order), r.Spec)
			rail.Wiring = r.found.wiringOf(rail)
		case first < 0 || !errors.Is(problems[number], errNoInfiniBand):
			// An Ethernet card beside InfiniBand ones has no subnet to miss.
			rail.Wiring = &Wiring{Unread: problems[number].Error()}
		}
	}
}

// portsOn are those that each host may use on a rail.
func (r *Run) portsOn(rail *Rail, all [][]hostPort) [][]hostPort {
	s := r.specFor(rail)
	return lists.Map(lists.UpTo(len(all)), func(host int) []hostPort {
		return lists.Filter(all[host], func(port hostPort) bool {
			if rail.members != nil {
				return rail.members[r.Hosts[host]] == port.Card
			}
			return cmp.Or(s.Device, port.Device) == port.Device && cmp.Or(s.Port, port.Port) == port.Port
		})
	})
}

func holdsAll(s *topology.Subnet, ports [][]hostPort) bool {
	places := placesIn(s, ports)
	for host, own := range ports {
		if own != nil && !places[host].found() {
			return false
		}
	}
	return slices.ContainsFunc(places, place.found)
}

// findSubnet asks this machine, and then each host in turn. The error is that of the first host.
func (r *Run) findSubnet(ctx context.Context, rail *Rail, ports, all [][]hostPort) (discovery, error) {
	if !slices.ContainsFunc(ports, func(own []hostPort) bool { return own != nil }) {
		return discovery{}, errNoInfiniBand
	}
	s := r.specFor(rail)
	found, _, err := r.readThrough(ctx, "", Card{s.Device, s.Port}, ports, all)
	if err == nil {
		return found, nil
	}
	var first error
	for host, walks := 0, 0; host < len(ports) && walks < mostWalks && ctx.Err() == nil; host++ {
		if ports[host] == nil {
			continue
		}
		found, walked, err := r.readThrough(ctx, r.Hosts[host], ports[host][0].Card, ports, all)
		if err == nil {
			return found, nil
		}
		first, walks = cmp.Or(first, err), walks+int(bit(walked))
	}
	return discovery{}, cmp.Or(first, err)
}

// readThrough reads the tables for all the hosts' ports, since other rails may be on the same subnet.
func (r *Run) readThrough(
	ctx context.Context, host string, at Card, ports, all [][]hostPort,
) (found discovery, walked bool, err error) {
	found.through = cmp.Or(host, "this machine")
	r.announce("reading the subnet through %s", found.through)
	fabric, err := r.openSubnet(ctx, host, at)
	if err != nil {
		return discovery{}, false, err
	}
	defer fabric.Close()
	if found.subnet, err = fabric.Discover(ctx, nil); err != nil {
		return discovery{}, true, err
	}
	if r.Rename != nil {
		r.Rename(found.subnet)
	}
	if lists.Count(placesIn(found.subnet, ports), place.found) < 2 {
		return discovery{}, true, fmt.Errorf("fewer than two of the hosts have a port in the subnet of %s", found.through)
	}
	if !r.Rails && r.Layout == nil {
		all = ports
	}
	lids := lists.Map(slices.Concat(all...), func(port hostPort) int { return port.lid })
	if found.tables, err = fabric.Tables(ctx, found.subnet, nil, lists.SortedDistinct(lids)); err != nil {
		return discovery{}, true, err
	}
	return found, true, nil
}

// byLeaf lists the hosts leaf by leaf, each leaf where its first host was. Those on none come last.
func byLeaf(all []place) []int {
	hosts := lists.UpTo(len(all))
	found := lists.Filter(hosts, func(host int) bool { return all[host].found() })
	leaves := lists.GroupBy(found, func(host int) topology.GUID { return all[host].leaf.Node })
	return append(slices.Concat(leaves...), lists.Filter(hosts, func(host int) bool { return !all[host].found() })...)
}

func inOrder[T any](items []T, order []int) []T {
	return lists.Map(order, func(at int) T { return items[at] })
}

// reorder comes before the map has a rail. The pattern still goes by the order that was given.
func (r *Run) reorder(order []int) {
	r.change(func(m *Map) {
		r.Hosts = inOrder(r.Hosts, order)
		m.Hosts, m.Gone, m.Given = r.Hosts, inOrder(m.Gone, order), make([]int, len(order))
		for now, given := range order {
			m.Given[given] = now
		}
	})
}

// GivenHosts are the Hosts in the order in which they were named.
func (m *Map) GivenHosts() []string {
	if m.Given == nil {
		return m.Hosts
	}
	return inOrder(m.Hosts, m.Given)
}

// step has the links of one of the pattern's steps, which goes by the order that was given.
func (m *Map) step(number int) []Link {
	links := m.Pattern.step(len(m.Hosts), number)
	if m.Given == nil {
		return links
	}
	return among(m.Given, links)
}
