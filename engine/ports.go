package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bandscope/bandscope/engine/internal/endpoint"
	"github.com/bandscope/bandscope/engine/internal/spec"
	"github.com/bandscope/bandscope/ibdev"
)

var errNoDevice = errors.New("has no RDMA device")

// A path is a port at each end, and the GIDs that join them.
type path struct {
	local, peer *site
	gids        ibdev.Choice
}

// choosePaths picks a path for each of the test's ports.
func choosePaths(s *Spec, local, peer Host, route endpoint.Route) ([]path, error) {
	second := Spec{Device: s.SecondDevice, Port: s.SecondPort, PeerDevice: s.PeerSecondDevice, PeerPort: s.PeerSecondPort, IPv6: s.IPv6}
	var reserved path
	if second.Device != "" || second.Port != 0 || second.PeerDevice != "" || second.PeerPort != 0 {
		// The first port must not take what was named for the second, if it has a choice.
		reserved, _ = choosePath(&second, local, peer, route, path{})
	}
	first, err := choosePath(s, local, peer, route, reserved)
	if err != nil {
		first, err = choosePath(s, local, peer, route, path{})
	}
	if err != nil || spec.Rails(s) == 1 {
		return []path{first}, err
	}
	other, err := choosePath(&second, local, peer, route, first)
	if err != nil {
		return nil, fmt.Errorf("no second port: %w", err)
	}
	return []path{first, other}, nil
}

// choosePath picks, among the ports that s allows and that are not taken, the pair likeliest to
// reach each other.
func choosePath(s *Spec, local, peer Host, route endpoint.Route, taken path) (best path, err error) {
	ours, err := freeSites(local, s.Device, s.Port, taken.local)
	if err != nil {
		return best, err
	}
	theirs, err := freeSites(peer, s.PeerDevice, s.PeerPort, taken.peer)
	if err != nil {
		return best, err
	}
	var paths []path
	for _, from := range ours {
		for _, to := range counterparts(from, theirs) {
			gids, pairErr := chooseGIDs(s, from, to, route)
			if pairErr == nil {
				paths = append(paths, path{from, to, gids})
			} else if err == nil {
				err = fmt.Errorf("%w (from %s to %s)", pairErr, from, to)
			}
		}
	}
	if len(paths) == 0 {
		return best, err
	}
	return slices.MaxFunc(paths, func(a, b path) int { return cmp.Compare(a.gids.Score, b.gids.Score) }), nil
}

func chooseGIDs(s *Spec, from, to *site, route endpoint.Route) (ibdev.Choice, error) {
	if from.isIWARP() != to.isIWARP() {
		return ibdev.Choice{}, errors.New("only one of the ports is iWARP; choose ports on the same fabric")
	}
	if from.isIWARP() {
		return ibdev.Choice{Reason: "iWARP goes by IP address"}, nil
	}
	ours, theirs := from.end(s.GIDIndex, route.Local), to.end(s.PeerGIDIndex, route.Peer)
	if s.IPv6 {
		for _, end := range []*ibdev.End{&ours, &theirs} {
			end.Port.GIDs = slices.DeleteFunc(slices.Clone(end.Port.GIDs), func(gid ibdev.GID) bool { return gid.Address.Is4In6() })
		}
	}
	return ibdev.ChooseGIDs(ours, theirs, s.IPv6)
}

func freeSites(host Host, name string, number int, taken *site) ([]*site, error) {
	sites, err := usableSites(host, name, number)
	sites = slices.DeleteFunc(sites, taken.is)
	if len(sites) == 0 && err == nil {
		err = fmt.Errorf("%s is the only active port there that fits", taken)
	}
	return sites, err
}

// counterparts orders the peer's ports for a tie: rails of a cluster go by the same name on every
// host. Within one host a port talks to itself, which needs no cable.
func counterparts(from *site, theirs []*site) []*site {
	if slices.ContainsFunc(theirs, from.is) {
		return []*site{from}
	}
	var same, others []*site
	for _, to := range theirs {
		if to.device.Name == from.device.Name && to.port.Number == from.port.Number {
			same = append(same, to)
		} else {
			others = append(others, to)
		}
	}
	return append(same, others...)
}

// usableSites lists a host's active ports that match, or says what is wrong with the first.
func usableSites(host Host, name string, number int) (sites []*site, err error) {
	devices, err := namedDevices(host, name)
	for _, device := range devices {
		for _, port := range device.Ports {
			if number != 0 && port.Number != number {
				continue
			}
			candidate := &site{host, device, port}
			if problem := candidate.problem(); problem != nil {
				err = cmp.Or(err, problem)
			} else {
				sites = append(sites, candidate)
			}
		}
	}
	if len(sites) > 0 {
		return sites, nil
	}
	if err != nil {
		return nil, err
	}
	return nil, noSuchPort(host, devices[0], number)
}

func namedDevices(host Host, name string) ([]Device, error) {
	if len(host.Devices) == 0 {
		return nil, fmt.Errorf("%s %w", hostName(host), errNoDevice)
	}
	if name == "" {
		return host.Devices, nil
	}
	var names []string
	var alike []Device
	for _, device := range host.Devices {
		if device.Name == name {
			return []Device{device}, nil
		}
		if strings.EqualFold(device.Name, name) {
			alike = append(alike, device)
		}
		names = append(names, device.Name)
	}
	if len(alike) == 1 {
		return alike, nil
	}
	return nil, fmt.Errorf("%s has no device named %s; choose from %s", hostName(host), name, strings.Join(names, ", "))
}

func noSuchPort(host Host, device Device, number int) error {
	if len(device.Ports) == 0 {
		return fmt.Errorf("%s on %s cannot be used: %s", device.Name, hostName(host), cmp.Or(device.Problem, "it has no ports"))
	}
	var numbers []string
	for _, port := range device.Ports {
		numbers = append(numbers, strconv.Itoa(port.Number))
	}
	return fmt.Errorf("%s on %s has no port %d; choose from %s", device.Name, hostName(host), number, strings.Join(numbers, ", "))
}
