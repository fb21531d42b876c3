package resolve

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/ibdev"
	"github.com/bandscope/bandscope/internal/engine/transport"
	"github.com/bandscope/bandscope/internal/lists"
)

// ownPorts lists a host's ports in any state, without the representors.
func ownPorts(host model.Host) (ports []*transport.Port) {
	for _, device := range host.Devices {
		for _, port := range device.OwnPorts() {
			ports = append(ports, &transport.Port{Host: host, Device: device, Info: port})
		}
	}
	return ports
}

// usablePorts lists a host's active ports that match, or says what is wrong with the first.
func usablePorts(host model.Host, name string, number int) (ports []*transport.Port, err error) {
	devices, err := namedDevices(host, name)
	for _, device := range devices {
		for _, port := range device.Ports {
			if number != 0 && port.Number != number {
				continue
			}
			candidate := &transport.Port{Host: host, Device: device, Info: port}
			if problem := candidate.Problem(); problem != nil {
				if port.Role == "" || name != "" || !slices.ContainsFunc(devices, model.Device.CarriesTraffic) {
					err = cmp.Or(err, problem)
				}
			} else {
				ports = append(ports, candidate)
			}
		}
	}
	// A port that leads to no other host is taken only by name, and only if nothing else fits the name.
	if carriers := lists.Filter(ports, func(s *transport.Port) bool { return s.Info.Role == "" }); len(carriers) > 0 {
		return carriers, nil
	}
	switch {
	case len(ports) > 0 && name != "" && (number != 0 || !devices[0].CarriesTraffic()):
		return ports, nil
	case err != nil:
		return nil, err
	case len(ports) > 0:
		return nil, fmt.Errorf("%s, and no other port is active", ports[0].RoleWords())
	}
	return nil, noSuchPort(host, devices[0], number)
}

func namedDevices(host model.Host, name string) ([]model.Device, error) {
	if len(host.Devices) == 0 {
		return nil, fmt.Errorf("%s %w", transport.HostName(host), ErrNoDevice)
	}
	if name == "" {
		return host.Devices, nil
	}
	names := lists.Map(host.Devices, func(d model.Device) string { return d.Name })
	if at := slices.Index(names, name); at >= 0 {
		return host.Devices[at : at+1], nil
	}
	alike := lists.Filter(host.Devices, func(d model.Device) bool { return strings.EqualFold(d.Name, name) })
	if len(alike) == 1 {
		return alike, nil
	}
	return nil, fmt.Errorf("%s has no device named %s; choose from %s", transport.HostName(host), name, strings.Join(names, ", "))
}

func noSuchPort(host model.Host, device model.Device, number int) error {
	if len(device.Ports) == 0 {
		return fmt.Errorf("%s on %s cannot be used: %s", device.Name, transport.HostName(host), cmp.Or(device.Problem, "it has no ports"))
	}
	numbers := lists.Map(device.Ports, func(port ibdev.Port) string { return strconv.Itoa(port.Number) })
	return fmt.Errorf("%s on %s has no port %d; choose from %s", device.Name, transport.HostName(host), number, strings.Join(numbers, ", "))
}
