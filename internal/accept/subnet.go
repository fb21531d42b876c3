package accept

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/topology"
	"github.com/bandscope/bandscope/internal/units"
)

const (
	// mostRefusals is how many hosts are asked for one rail's subnet in vain.
	mostRefusals = 2
	// mostCounted is the most ports whose counters are read, twice.
	mostCounted = 1000
)

// A berth is an InfiniBand card and its host.
type berth struct {
	address string
	*Card
}

func (r *Run) berths() (berths []berth) {
	for _, at := range r.living() {
		host := &r.found.Hosts[at]
		for i := range host.Cards {
			if card := &host.Cards[i]; card.PortGUID != 0 && takesPart(card) {
				berths = append(berths, berth{host.Address, card})
			}
		}
	}
	return berths
}

// A reading is one subnet, and what is amiss in it.
type reading struct {
	*topology.Subnet
	checks []doctor.SubnetFinding
}

// readSubnets reads each one that the cards are on once, through the first card that can. It asks this machine last.
func (r *Run) readSubnets(ctx context.Context, step *Step, allowed slot) account {
	unplaced := r.berths()
	if unplaced == nil {
		return skipped("No card that is tested is on InfiniBand, so there is no subnet to read.")
	}
	ctx, cancel := context.WithTimeout(ctx, max(leastWait, 2*allowed.allowed))
	defer cancel()
	var read []reading
	var problem error
	refusals := map[string]int{}
	for _, through := range append(slices.Clone(unplaced), berth{Card: &Card{}}) {
		wanted := slices.Contains(unplaced, through) || through.address == "" && unplaced != nil
		if !wanted || refusals[through.Rail] >= mostRefusals || ctx.Err() != nil {
			continue
		}
		found, err := r.readThrough(ctx, through)
		if err == nil {
			if rest := r.place(unplaced, found.Subnet); len(rest) < len(unplaced) {
				read, unplaced = append(read, found), rest
				continue
			}
			err = fmt.Errorf("the subnet behind %s has no port with its GUID", portName(through.Card))
		}
		refusals[through.Rail]++
		problem = cmp.Or(problem, err)
	}
	if read == nil {
		return skipped("The subnet could not be read, so no cable or switch was checked: %v.", cmp.Or(problem, ctx.Err()))
	}
	r.change(func() {
		step.Checks = lists.FlatMap(read, func(s reading) []doctor.SubnetFinding { return s.checks })
	})
	return subnetAccount(read, len(unplaced), problem)
}

func subnetAccount(read []reading, unplaced int, problem error) (told account) {
	cables := 0
	for _, s := range read {
		cables, told.leftOut = cables+s.Census().Links, append(told.leftOut, s.Notes...)
	}
	told.method = fmt.Sprintf("The width, speed, state and wiring of %s in %s were checked.",
		units.Several(cables, "cable"), units.Several(len(read), "subnet"))
	if unplaced > 0 {
		told.leftOut = append(told.leftOut, fmt.Sprintf("The subnet of %s could not be read: %v.",
			units.Several(unplaced, "card"), cmp.Or(problem, context.DeadlineExceeded)))
	}
	return told
}

func (r *Run) readThrough(ctx context.Context, through berth) (reading, error) {
	r.announce("reading it through %s", cmp.Or(through.address, "this machine"))
	pair := r.config.Pair
	pair.Peer = through.address
	fabric, err := pair.Subnet(ctx, through.address != "", through.Device, through.Port)
	if err != nil {
		return reading{}, err
	}
	defer fabric.Close()
	s, err := fabric.Discover(ctx, nil)
	if err != nil {
		return reading{}, err
	}
	if r.config.Rename != nil {
		r.config.Rename(s)
	}
	growth, err := errorGrowth(ctx, fabric, s)
	if err != nil {
		s.Notes = append(s.Notes, fmt.Sprintf("The switches' error counters were not looked at: %v.", err))
	}
	return reading{s, doctor.ExamineSubnet(s, growth)}, nil
}

func errorGrowth(ctx context.Context, fabric topology.Fabric, s *topology.Subnet) (map[topology.End]topology.Traffic, error) {
	ports := s.Cabled()
	if len(ports) > mostCounted {
		return nil, fmt.Errorf("it has over %d ports, which `bandscope subnet --errors` reads", mostCounted)
	}
	first, err := fabric.Counters(ctx, s, ports)
	if err != nil {
		return nil, err
	}
	select {
	case <-time.After(time.Second):
	case <-ctx.Done():
	}
	second, err := fabric.Counters(ctx, s, ports)
	growth := topology.Growth(first, second)
	if unread := len(ports) - len(growth); err == nil && unread > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("The error counters of %s could not be read.", units.Several(unread, "port")))
	}
	return growth, err
}

// place gives the cards that are in a subnet their cables, and returns the others.
func (r *Run) place(berths []berth, s *topology.Subnet) (rest []berth) {
	ports := map[topology.GUID]topology.Port{}
	for _, node := range s.Nodes {
		for _, port := range node.Ports {
			if node.Kind == topology.Adapter && s.Node(port.Peer.Node) != nil {
				ports[port.GUID] = port
			}
		}
	}
	r.change(func() {
		for _, each := range berths {
			if port, found := ports[each.PortGUID]; found {
				each.FarEnd, each.Cable = s.Name(port.Peer), port.String()
				each.Switched = s.Node(port.Peer.Node).Kind == topology.Switch
			} else {
				rest = append(rest, each)
			}
		}
	})
	return rest
}

// routed holds if every InfiniBand card was found on a switch, so that a mesh can be laid over the routes.
func (r *Run) routed() bool {
	berths := r.berths()
	return berths != nil && !slices.ContainsFunc(berths, func(b berth) bool { return !b.Switched })
}
