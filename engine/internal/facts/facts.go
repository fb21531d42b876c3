// Package facts holds what one host knows about itself. It travels between hosts as JSON.
package facts

import "github.com/bandscope/bandscope/ibdev"

// Host is one machine's devices and the limits that bear on a test.
type Host struct {
	Name string `json:"host,omitempty"`
	// Boot differs between kernels, so it tells two machines from two names of one.
	Boot string `json:"boot_id,omitempty"`
	// Captured marks a tree that was read from a folder, which has no verbs and no limits.
	Captured bool            `json:"captured,omitempty"`
	Devices  []Device        `json:"devices"`
	Networks []ibdev.Network `json:"networks,omitempty"`
	Routes   []ibdev.Route   `json:"routes,omitempty"`
	// LockedMemory is the limit in bytes: nil when unknown, math.MaxUint64 when there is none.
	LockedMemory *uint64 `json:"locked_memory_limit,omitempty"`
}

// Device is what sysfs and verbs together say of a device.
type Device struct {
	ibdev.Device
	// Limits is nil unless verbs opened the device, and then Problem says why it could not.
	Limits  *Limits `json:"limits,omitempty"`
	Problem string  `json:"problem,omitempty"`
}

// Limits are the most that a device allows.
type Limits struct {
	MessageSize int `json:"message_size"`
	QPs         int `json:"qps"`
	QueueDepth  int `json:"queue_depth"`
	Completions int `json:"completions"`
	// ReadsOut and ReadsIn count the reads and atomics that a queue pair can start and can answer.
	ReadsOut int  `json:"reads_out"`
	ReadsIn  int  `json:"reads_in"`
	Atomics  bool `json:"atomics"`
	// SharedDepth is that of a shared receive queue, or zero when the device has none.
	SharedDepth int  `json:"shared_queue_depth"`
	Multicast   bool `json:"multicast"`
	// OnDemandPaging lists the pairs of transport and verb that can use it, such as "rc write".
	OnDemandPaging []string `json:"on_demand_paging,omitempty"`
}
