// Package placement gives each poller a core and a thread of its own.
package placement

import (
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// MostCPUs is the size of the kernel's default affinity mask.
const MostCPUs = 1024

// allowed is read before any thread is pinned.
var allowed = threadCPUs()

func threadCPUs() []int {
	var set unix.CPUSet
	_ = unix.SchedGetaffinity(0, &set) // Without a set nothing is pinned, and results say so.
	var cpus []int
	for cpu := range MostCPUs {
		if set.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}

func setAffinity(thread int, cpus []int) error {
	var set unix.CPUSet
	for _, cpu := range cpus {
		set.Set(cpu)
	}
	return unix.SchedSetaffinity(thread, &set)
}

// ParseList reads a list of CPUs as the kernel and taskset write it, such as "0-3,8".
func ParseList(text string) ([]int, error) {
	var cpus []int
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(", \n", r) }) {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.Atoi(from)
		last, lastErr := strconv.Atoi(to)
		if firstErr != nil || lastErr != nil || first > last || last >= MostCPUs {
			return nil, fmt.Errorf("%q is not a list of CPUs below %d, such as 2,4-7", text, MostCPUs)
		}
		for cpu := first; cpu <= last; cpu++ {
			if !slices.Contains(cpus, cpu) {
				cpus = append(cpus, cpu)
			}
		}
	}
	return cpus, nil
}

func readList(sys fs.FS, path string) []int {
	text, _ := fs.ReadFile(sys, path) // An unreadable list is an empty one: nothing is known.
	cpus, _ := ParseList(string(text))
	return cpus
}

// Near lists the CPUs on a device's NUMA node.
func Near(sys fs.FS, device string) []int {
	return readList(sys, "class/infiniband/"+device+"/device/local_cpulist")
}

// siblings lists the hardware threads of a CPU's core, itself included.
func siblings(sys fs.FS, cpu int) []int {
	return append(readList(sys, fmt.Sprintf("devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu)), cpu)
}
