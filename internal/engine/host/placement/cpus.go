// Package placement gives each poller a core and a thread of its own.
package placement

import (
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/ibdev"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/sysfs"
	"github.com/bandscope/bandscope/internal/units"
)

// allowed is read before any thread is pinned.
var allowed = threadCPUs()

func threadCPUs() []int {
	var set unix.CPUSet
	_ = unix.SchedGetaffinity(0, &set) // Without a set nothing is pinned, and results say so.
	var cpus []int
	for cpu := range spec.MostCPUs {
		if set.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}

// Check says why a poller cannot be pinned to one of the CPUs.
func Check(cpus []int) error {
	for _, cpu := range cpus {
		if !slices.Contains(allowed, cpu) {
			return fmt.Errorf("CPU %d is not among those that this process may use: %s", cpu, units.Ranges(allowed))
		}
	}
	return nil
}

func readList(sys fs.FS, path string) []int {
	cpus, _ := spec.ParseList(sysfs.Read(sys, path), spec.MostCPUs-1) // A list that makes no sense is empty.
	return cpus
}

// Near lists the CPUs on a device's NUMA node.
func Near(sys fs.FS, device string) []int {
	return readList(sys, "class/infiniband/"+device+"/device/local_cpulist")
}

// Nodes lists the NUMA nodes that are online.
func Nodes(sys fs.FS) []int { return readList(sys, "devices/system/node/online") }

// OfNode lists the CPUs of a NUMA node.
func OfNode(sys fs.FS, node int) []int {
	return readList(sys, fmt.Sprintf("devices/system/node/node%d/cpulist", node))
}

// siblings lists the hardware threads of a CPU's core, itself included.
func siblings(sys fs.FS, cpu int) []int {
	return append(readList(sys, fmt.Sprintf("devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu)), cpu)
}

// Allowed lists the CPUs that this process may use.
func Allowed() []int { return slices.Clone(allowed) }

// Governors maps each CPU that scales its frequency to its governor.
func Governors(sys fs.FS) map[int]string {
	governors := map[int]string{}
	files, _ := fs.Glob(sys, "devices/system/cpu/cpu[0-9]*/cpufreq/scaling_governor") // The pattern is sound.
	for _, file := range files {
		var cpu int
		_, err := fmt.Sscanf(file, "devices/system/cpu/cpu%d/", &cpu)
		if name := kernelName.FindString(sysfs.Read(sys, file)); err == nil && name != "" {
			governors[cpu] = name
		}
	}
	return governors
}

var kernelName = regexp.MustCompile(`^[\w-]{1,32}$`)

// PredictCPUs says where a device's pollers would run among some CPUs, or among all if those are nil.
func PredictCPUs(sys fs.FS, device ibdev.Device, cpus []int, governors map[int]string) model.Pollers {
	var pollers model.Pollers
	if card := device.Card; card != nil && card.LocalCPUs != "" {
		near, _ := spec.ParseList(card.LocalCPUs, spec.MostCPUs-1) // An odd list is an empty one.
		usable := lists.Filter(near, func(cpu int) bool { return cpus == nil || slices.Contains(cpus, cpu) })
		if len(usable) > 0 {
			cpus = usable
		} else if len(near) > 0 && len(cpus) > 0 && card.NUMANode != nil {
			pollers.Far, pollers.Distance = true, distance(sys, *card.NUMANode, cpus[0])
		}
	}
	pollers.CPUs = units.Ranges(cpus)
	for cpu, governor := range governors {
		if (cpus == nil || slices.Contains(cpus, cpu)) && !slices.Contains(pollers.Governors, governor) {
			pollers.Governors = append(pollers.Governors, governor)
		}
	}
	slices.Sort(pollers.Governors)
	return pollers
}

// distance reads a node's row of costs, which has a column for each node that is online.
func distance(sys fs.FS, node, cpu int) int {
	costs := strings.Fields(sysfs.Read(sys, fmt.Sprintf("devices/system/node/node%d/distance", node)))
	for column, other := range Nodes(sys) {
		if column < len(costs) && slices.Contains(OfNode(sys, other), cpu) {
			cost, _ := strconv.Atoi(costs[column])
			return cost
		}
	}
	return 0
}
