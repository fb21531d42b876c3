package model

import (
	"strings"

	"github.com/bandscope/bandscope/ibdev"
	"github.com/bandscope/bandscope/pcie"
)

// Host is one machine's devices and the limits that bear on a test.
type Host struct {
	Name string `json:"host,omitempty"`
	// Boot differs between kernels, so it tells two machines from two names of one.
	Boot string `json:"boot_id,omitempty"`
	// Captured marks a tree that was read from a folder, which has no verbs and no limits.
	Captured bool `json:"captured,omitempty"`
	// Stock names the other tool that runs there, which tells nothing of its host.
	Stock    string          `json:"stock_tool,omitempty"`
	Devices  []Device        `json:"devices"`
	Networks []ibdev.Network `json:"networks,omitempty"`
	Routes   []ibdev.Route   `json:"routes,omitempty"`
	// LockedMemory is the limit in bytes: nil when unknown, math.MaxUint64 when there is none.
	LockedMemory *uint64 `json:"locked_memory_limit,omitempty"`
	// ManagerNode says whether this user can open the rdma_cm node: "usable", "missing" or
	// "forbidden", and empty when that is not known.
	ManagerNode string `json:"rdma_cm_node,omitempty"`
	// ClockSource is the kernel's, such as tsc.
	ClockSource string `json:"clock_source,omitempty"`
	// ClockSystemCall says whether reading the time was seen to take as long as a system call. It is nil for
	// a captured tree, and from an agent of an older release.
	ClockSystemCall *bool `json:"clock_system_call,omitempty"`
	// IdleCards can do RDMA, but no driver has made a device of them.
	IdleCards []pcie.Card `json:"idle_cards,omitempty"`
	// Accelerators are the GPUs and their like.
	Accelerators []pcie.Card `json:"accelerators,omitempty"`
	// GPUDirect is nil on a host without accelerators, and from an agent of an older release.
	GPUDirect *GPUDirect `json:"gpudirect,omitempty"`
	// NUMANodes are those that have CPUs.
	NUMANodes []NUMANode `json:"numa_nodes,omitempty"`
	// Kernel is the release of Linux, as uname gives it.
	Kernel string `json:"kernel,omitempty"`
}

// NUMANode is one of a host's.
type NUMANode struct {
	Number int `json:"numa_node"`
	// CPUs lists those of the node that this process may use.
	CPUs string `json:"cpus,omitempty"`
}

// GPUDirect is what sysfs tells of the ways in which a card may reach GPU memory.
type GPUDirect struct {
	// PeerMemory names the modules that let plain registration take it, such as nvidia_peermem.
	PeerMemory []string `json:"peer_memory,omitempty"`
	// NVIDIAVersion is that of the driver which is loaded. NVIDIAModules is its kind, if that is known.
	NVIDIAVersion string `json:"nvidia_version,omitempty"`
	NVIDIAModules string `json:"nvidia_modules,omitempty"`
	// UnjoinedDataDirect counts the Data Direct functions whose card is not known, which only root can tell.
	UnjoinedDataDirect int `json:"unjoined_data_direct,omitempty"`
}

// Values of GPUDirect.NVIDIAModules.
const (
	OpenModules        = "open"
	ProprietaryModules = "proprietary"
)

// Device is what sysfs and verbs together say of a device.
type Device struct {
	ibdev.Device
	// Limits is nil unless verbs opened the device, and then Problem says why it could not.
	Limits *Limits `json:"limits,omitempty"`
	// Its form is "cause; what to do".
	Problem string  `json:"problem,omitempty"`
	Pollers Pollers `json:"pollers,omitzero"`
}

// The starts of the problems of a device whose node is out of this process's reach.
const (
	NodeMissing   = "its device node"
	NodeForbidden = "this user has no permission to open"
)

// NodeOutOfReach reports whether the kernel offers the device, and its node is missing here or is not permitted.
func (d Device) NodeOutOfReach() bool {
	return strings.HasPrefix(d.Problem, NodeMissing) || strings.HasPrefix(d.Problem, NodeForbidden)
}

// Pollers says where a device's pollers would run if no CPUs were given.
type Pollers struct {
	// CPUs lists those near the card that this process may use or, failing that, all that it may use.
	CPUs string `json:"cpus,omitempty"`
	// Far means that none is near, and Distance is then the firmware's cost of reaching the first,
	// where 10 is local.
	Far      bool `json:"far,omitempty"`
	Distance int  `json:"distance,omitempty"`
	// Governors are the distinct frequency governors of CPUs.
	Governors []string `json:"governors,omitempty"`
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
	// Transports are the device's own, of rc, uc, ud, xrc, dc, srd and raw.
	Transports []string `json:"transports,omitempty"`
	// SRDVerbs are among send, read and write, and SRDSize is the limit of the last two.
	SRDVerbs []string `json:"srd_verbs,omitempty"`
	SRDSize  int      `json:"srd_rdma_size,omitempty"`
	// OnDemandPaging lists the pairs of transport and verb that can use it, such as "rc write".
	OnDemandPaging []string `json:"on_demand_paging,omitempty"`
}

// Provider is what one libfabric provider offers on one kind of endpoint.
type Provider struct {
	// Name follows "ofi:" as a transport.
	Name string `json:"name"`
	// Endpoint is msg, rdm or dgram.
	Endpoint string   `json:"endpoint"`
	Domains  []string `json:"domains"`
	// Classes are among msg, tagged, rma and atomic.
	Classes     []string `json:"classes"`
	MessageSize uint64   `json:"message_size"`
	InjectSize  int      `json:"inject_size"`
	Segments    int      `json:"iov_limit"`
	// DataSize is the bytes of remote CQ data.
	DataSize int `json:"cq_data_size"`
}
