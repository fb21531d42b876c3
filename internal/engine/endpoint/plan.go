package endpoint

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/spec"
)

// Job is what one poller does.
type Job string

// The jobs. Stream and Ping make traffic and end by themselves; Receive and Echo answer them.
const (
	Stream  Job = "stream"
	Receive Job = "receive"
	Ping    Job = "ping"
	Echo    Job = "echo"
)

// Drives reports whether the job makes the traffic.
func (j Job) Drives() bool { return j == Stream || j == Ping }

// Plan is what one end needs to know of a run.
type Plan struct {
	// Spec is resolved, and the same at both ends.
	Spec      model.Spec `json:"spec"`
	Initiator bool       `json:"initiator"`
	// Rails are this end's ports. A socket test has one, which is empty.
	Rails []Rail `json:"rails"`
	// Group names the runs that may share an agent with this one.
	Group string `json:"group,omitempty"`
	// Route has this end's address first. An agent takes it from its connection, or from the request.
	Route Route `json:"-"`
	// Avoid lists the CPUs that the other end has taken on the same machine.
	Avoid []int `json:"avoid_cpus,omitempty"`
	// Opened is the other end's address, in the plan of another tool.
	Opened Address `json:"-"`
	// Peer and Tool are for a run against another tool, so they never travel.
	Peer Traits    `json:"-"`
	Tool ToolNeeds `json:"-"`
}

// ToolNeeds are what another tool's protocol asks of this end.
type ToolNeeds struct {
	// Listens makes this end wait for the connections, on Port if that is not zero.
	Listens bool
	Port    uint16
	// Page is the least memory that the peer expects behind each address.
	Page int
	// OneMessage means that the peer's buffer holds no more than that.
	OneMessage bool
	// Mark, if not zero, is the first and last byte of every plain write that pings or answers.
	Mark byte
	Knobs
}

// Knobs are the settings that only another tool's command line has. Each concerns this end alone.
type Knobs struct {
	// Vector is the first completion vector to use.
	Vector int
	// Node is the NUMA node for the pollers, instead of the card's. Below zero it is any.
	Node *int
	// Gap is spun away before each message of a latency test, and counts in its time.
	Gap time.Duration
	// Burst is how many paced messages fall due together.
	Burst int
	// File holds the buffers, from FileOffset on.
	File       string
	FileOffset int64
	// Registration, if not empty, is the only way to register a GPU's memory: one of those in package gpu.
	Registration string
	// Payload, if not empty, is repeated through the buffers that are sent.
	Payload string
	// PollBatch is the most completions that a bandwidth loop takes at once.
	PollBatch int
	// StaticRate is the Gb/s to which the card holds each queue pair.
	StaticRate float64
	// Pacing, if it has a rate, is the card's packet pacing of each queue pair.
	Pacing Pacing
	// ActiveStreams, if not zero, is how many of a DC initiator's streams are used.
	ActiveStreams int
	// LockFree refuses a lane whose queue pairs would take locks.
	LockFree bool
	// SteeringCPU takes the place of the poller's in the steering tag.
	SteeringCPU *int
	// PathBits picks among the port's LIDs, and AlternatePort arms a second path.
	PathBits, AlternatePort int
	// AnyType receives raw frames whatever their type.
	AnyType bool
	Frames  FrameKnobs
	// AwaitsFirst waits without limit for a client that nothing announces. Only its traffic can stall.
	AwaitsFirst bool
	// Group is the multicast GID on which this end receives its datagrams.
	Group netip.Addr
}

// Pacing is a rate that a card keeps by spacing packets. A size of zero is left to the card.
type Pacing struct {
	BitsPerSecond           float64
	BurstBytes, PacketBytes int
}

// Listens reports whether the other end makes the connections.
func (p *Plan) Listens() bool { return !p.Initiator || p.Tool.Listens }

// Rail is one port of an end.
type Rail struct {
	Device string `json:"device,omitzero"`
	Port   int    `json:"port,omitzero"`
	// Netdev is the Ethernet interface under a RoCE port.
	Netdev string `json:"netdev,omitzero"`
	// GIDIndex is nil where packets go by LID.
	GIDIndex *int `json:"gid_index,omitzero"`
	// Address is the port's IP address, which rdma_cm needs.
	Address netip.Addr `json:"address,omitzero"`
	// MTU and PKeyIndex take the place of the Spec's, since a host's cards may be on unlike fabrics.
	MTU       int  `json:"mtu,omitzero"`
	PKeyIndex *int `json:"pkey_index,omitzero"`
}

// Share is the part of an end that one lane serves: Count of its connections, from the First.
type Share struct {
	Rail
	Lane, First, Count int
}

// Shares spreads each rail's connections evenly over its threads.
func (p *Plan) Shares() (shares []Share) {
	connections, threads := spec.Connections(&p.Spec), max(1, p.Spec.Threads)
	for i, rail := range p.Rails {
		for thread := range threads {
			first, end := thread*connections/threads, (thread+1)*connections/threads
			shares = append(shares, Share{rail, len(shares), i*connections + first, end - first})
		}
	}
	return shares
}

// On is the plan as one rail's lanes need it.
func (p *Plan) On(rail Rail) Plan {
	own := *p
	own.Spec.MTU, own.Spec.PKeyIndex = cmp.Or(rail.MTU, p.Spec.MTU), cmp.Or(rail.PKeyIndex, p.Spec.PKeyIndex)
	return own
}

// RailOf is the index of the rail that a lane is on.
func (p *Plan) RailOf(lane int) int { return lane / max(1, p.Spec.Threads) }

// Memory is the kind of this end's memory, and its GPU if one is named.
func (p *Plan) Memory() (kind, gpu string) { return spec.MemoryOf(&p.Spec, !p.Initiator) }

// OnGPU reports whether this end's buffers are in a GPU's memory.
func (p *Plan) OnGPU() bool { return spec.OnGPU(&p.Spec, !p.Initiator) }

// CPUs are those that were asked for at this end.
func (p *Plan) CPUs() []int {
	if p.Initiator {
		return spec.Numbers(p.Spec.CPUs)
	}
	return spec.Numbers(p.Spec.PeerCPUs)
}

// Domain is the libfabric domain that was asked for at this end.
func (p *Plan) Domain() string {
	if p.Initiator {
		return p.Spec.Domain
	}
	return p.Spec.PeerDomain
}

// Sends reports whether this end makes traffic.
func (p *Plan) Sends() bool { return p.Spec.Bidirectional || p.Initiator != p.Spec.Reversed }

// Serves reports whether the other end's traffic comes to this one.
func (p *Plan) Serves() bool { return p.Spec.Bidirectional || !p.Sends() }

// Jobs lists the pollers of each of this end's lanes. On verbs, the target of a one-sided test has none.
func (p *Plan) Jobs() []Job {
	var jobs []Job
	latency := spec.IsLatency(&p.Spec)
	switch {
	case p.Sends() && latency:
		jobs = append(jobs, Ping)
	case p.Sends():
		jobs = append(jobs, Stream)
	}
	switch {
	case p.Serves() && latency && !spec.Fetches(&p.Spec):
		jobs = append(jobs, Echo)
	case p.Serves() && (spec.Consumes(&p.Spec) || spec.OnLibfabric(&p.Spec)):
		jobs = append(jobs, Receive)
	}
	return jobs
}

// Each poll of a run wakes threads, which preempt its pollers on a host with no core to spare.
const shortestPoll, longestPoll = 100 * time.Millisecond, time.Second

// QuietInterval is the longest interval that has one poll for each sample. Past it, a sample that
// just missed a poll would be too stale.
const QuietInterval = 500 * time.Millisecond

// PollInterval is the time between two polls of a run's totals, which serve its samples and tell a stall.
func PollInterval(s *model.Spec) time.Duration {
	interval := s.Interval
	if interval > QuietInterval {
		interval /= 10
	}
	return min(s.Interval, max(shortestPoll, min(interval, s.StallTimeout/10, longestPoll)))
}

// ReportInterval is the time between two of this end's reports. One that only echoes, and has no port
// counters, has nothing to tell but a failure, which does not wait for its turn.
func (p *Plan) ReportInterval() time.Duration {
	if !spec.OnVerbs(&p.Spec) && slices.Equal(p.Jobs(), []Job{Echo}) {
		return longestPoll
	}
	return PollInterval(&p.Spec)
}
