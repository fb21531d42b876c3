// Package host describes this machine, and follows the counters of its ports.
package host

import (
	"cmp"
	"fmt"
	"io/fs"
	"math"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/ibdev"
	"github.com/bandscope/bandscope/internal/engine/host/netdev"
	"github.com/bandscope/bandscope/internal/engine/host/placement"
	"github.com/bandscope/bandscope/internal/engine/memory"
	"github.com/bandscope/bandscope/internal/portpair"
	"github.com/bandscope/bandscope/internal/sysfs"
)

// Describe tells this machine's facts: what sysfs lists, merged with what query learns by opening devices.
// With names that are not nil it tells only what a run needs, and queries only those, or all if the list is empty.
func Describe(sys fs.FS, names []string, query func(names []string) []model.Device) model.Host {
	name, _ := os.Hostname() // A host without a name is still described.
	host := model.Host{Name: name, Boot: BootID(), Networks: networks(), Routes: netdev.Routes()}
	if limit, known := memory.LockLimit(); known {
		host.LockedMemory = &limit
	}
	listed, _ := ibdev.List(sys) // Verbs is enough to run a test.
	markGuest(sys, listed)
	surveying := names == nil
	if len(names) == 0 {
		names = nil
	}
	opened := query(names)
	host.Devices = make([]model.Device, 0, len(listed))
	for _, device := range listed {
		index := slices.IndexFunc(opened, func(other model.Device) bool { return other.Name == device.Name })
		if index < 0 {
			problem := cmp.Or(nodeProblem(sys, deviceNodes, device.Name), noProvider(device))
			host.Devices = append(host.Devices, model.Device{Device: device, Problem: problem})
			continue
		}
		if opened[index].Problem != "" {
			opened[index].Problem = cmp.Or(nodeProblem(sys, deviceNodes, device.Name), opened[index].Problem)
		}
		host.Devices = append(host.Devices, merge(device, opened[index]))
		opened = slices.Delete(opened, index, index+1)
	}
	host.Devices = append(host.Devices, opened...)
	if surveying {
		host.ManagerNode = nodeState(deviceNodes + "/rdma_cm")
		host.Kernel = kernelRelease()
		host.ClockSystemCall = new(placement.ClockNeedsSystemCall())
		survey(sys, &host, placement.Allowed())
	} else {
		addPartitions(sys, host.Devices)
	}
	return host
}

// addPartitions reads the tables of the ports that a run may take.
func addPartitions(sys fs.FS, devices []model.Device) {
	const longestGap = 8
	for _, device := range devices {
		for i, port := range device.Ports {
			if device.Limits != nil && port.State == ibdev.Active && port.LinkLayer == ibdev.InfiniBand {
				device.Ports[i].PKeys = readPKeys(sys, device.Name, port.Number, longestGap)
			}
		}
	}
}

// merge adds to what sysfs says of a device. Where both speak, verbs is what a test will meet.
func merge(listed ibdev.Device, opened model.Device) model.Device {
	for _, port := range opened.Ports {
		index := slices.IndexFunc(listed.Ports, func(other ibdev.Port) bool { return other.Number == port.Number })
		if index < 0 {
			listed.Ports = append(listed.Ports, port)
			continue
		}
		known := &listed.Ports[index]
		known.State = port.State
		known.LinkLayer = port.LinkLayer
		known.MTU = port.MTU
		known.Netdev = cmp.Or(known.Netdev, port.Netdev)
		if len(known.GIDs) == 0 {
			known.GIDs = port.GIDs
		}
	}
	opened.Device = listed
	return opened
}

// DescribeCapture tells what a copy of some machine's /sys holds.
func DescribeCapture(sys fs.FS) (model.Host, error) {
	listed, err := ibdev.List(sys)
	if err != nil {
		return model.Host{}, fmt.Errorf("cannot read the captured tree: %w", err)
	}
	host := model.Host{Captured: true, Devices: make([]model.Device, len(listed))}
	for i, device := range listed {
		host.Devices[i].Device = device
	}
	survey(sys, &host, nil)
	return host, nil
}

// BootID tells this machine from others. It is empty if it is not known.
func BootID() string { return sysfs.Read(os.DirFS("/proc"), "sys/kernel/random/boot_id") }

func networks() []ibdev.Network {
	var found []ibdev.Network
	netdevs, _ := net.Interfaces() // Without them GIDs are chosen on their own merits.
	for _, netdev := range netdevs {
		addresses, _ := netdev.Addrs()
		for _, address := range addresses {
			if prefix, err := netip.ParsePrefix(address.String()); err == nil {
				found = append(found, ibdev.Network{Netdev: netdev.Name, Prefix: prefix})
			}
		}
	}
	return found
}

// readPKeys returns the slots in use of a port's partition table, up to a gap of so many empty ones. Some drivers
// ask the card for each of a table's many slots, and subnet managers fill a table from its start.
func readPKeys(sys fs.FS, device string, port, longestGap int) (keys []ibdev.PKey) {
	table, gap := sysfs.Port(sys, device, port).Sub("pkeys"), 0
	for _, index := range table.Numbered() {
		if key := table.Number(strconv.Itoa(index)); key&^portpair.FullMember != 0 && key <= math.MaxUint16 {
			keys, gap = append(keys, ibdev.PKey{Index: index, Key: key}), 0
		} else if gap++; gap >= longestGap {
			break
		}
	}
	return keys
}

func kernelRelease() string {
	var names unix.Utsname
	_ = unix.Uname(&names) // It fails only on a bad pointer.
	return unix.ByteSliceToString(names.Release[:])
}
