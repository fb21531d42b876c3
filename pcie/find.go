package pcie

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strconv"
	"strings"
)

var (
	// Domains have more than four digits behind Intel VMD and on some hypervisors.
	addressPattern = regexp.MustCompile(`^[0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]$`)
	cpuListPattern = regexp.MustCompile(`^\d+(-\d+)?(,\d+(-\d+)?)*$`)
)

// Find returns the card that a sysfs folder belongs to, such as "class/infiniband/mlx5_0/device"
// or "bus/pci/devices/0000:82:00.0". It returns nil when neither the folder nor any above it is a
// PCI function. It follows links, so sys must implement fs.ReadLinkFS, as os.DirFS does.
func Find(sys fs.FS, folder string) *Card {
	function, found := enclosingFunction(sys, folder)
	if !found {
		return nil
	}
	card := &Card{Address: path.Base(function)}
	if node, err := strconv.Atoi(readText(sys, path.Join(function, "numa_node"))); err == nil && node >= 0 {
		card.NUMANode = &node
	}
	if cpus := readText(sys, path.Join(function, "local_cpulist")); cpuListPattern.MatchString(cpus) {
		card.LocalCPUs = cpus
	}
	// A virtual function's link registers and relaxed-ordering bit are reserved: its owner's apply.
	if owner, virtual := resolve(sys, path.Join(function, "physfn")); virtual && isFunction(owner) {
		function, card.PhysicalFunction = owner, path.Base(owner)
	}
	var folders []string
	for ; isFunction(function); function = path.Dir(function) {
		folders = append(folders, function)
		card.Path = append(card.Path, readHop(sys, function))
	}
	card.RelaxedOrdering = readOrdering(sys, folders, card.Path)
	return card
}

// enclosingFunction walks upwards, because a sub-function is an auxiliary device below its card.
func enclosingFunction(sys fs.FS, folder string) (string, bool) {
	folder, exists := resolve(sys, folder)
	for ; exists && folder != "."; folder = path.Dir(folder) {
		if isFunction(folder) {
			return folder, true
		}
	}
	return "", false
}

func isFunction(folder string) bool {
	return addressPattern.MatchString(path.Base(folder))
}

func readHop(sys fs.FS, function string) Hop {
	id := readID(sys, function)
	return Hop{
		Address:  path.Base(function),
		ID:       id,
		Link:     readLink(sys, function, "current"),
		MaxLink:  readLink(sys, function, "max"),
		Emulated: isEmulatedBridge(id),
	}
}

func readID(sys fs.FS, function string) string {
	vendor, vendorErr := strconv.ParseUint(readText(sys, path.Join(function, "vendor")), 0, 16)
	device, deviceErr := strconv.ParseUint(readText(sys, path.Join(function, "device")), 0, 16)
	if vendorErr != nil || deviceErr != nil {
		return ""
	}
	return fmt.Sprintf("%04x:%04x", vendor, device)
}

// isEmulatedBridge knows QEMU's vendor id and VMware's two bridges.
func isEmulatedBridge(id string) bool {
	return strings.HasPrefix(id, "1b36:") || id == "15ad:0790" || id == "15ad:07a0"
}
