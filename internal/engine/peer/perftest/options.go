package perftest

import (
	"slices"
	"strings"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/spec"
)

// Options are those of one end of a test in the protocol of perftest's ib_* programs. That protocol carries
// no options, so both ends must be given the same, and it has no authentication.
type Options struct {
	// Spec is the test as the client sees it. With no Duration and no Iterations it is endless.
	Spec model.Spec
	// Assumed names the options of Spec that hold a default of perftest's. Where a device refuses such
	// a value, bandscope's own default for that device takes its place.
	Assumed []string
	// Server is the host to connect to. If it is empty, this end waits for one client.
	Server, Port string
	// Bind is this end's address on the control connection, if it matters.
	Bind string
	// AllSizes runs every power of two from 2 bytes to 8 MiB, or on ud to the MTU.
	AllSizes bool
	// IPv6Control and ManagedControl put the control connection on IPv6, and on rdma_cm.
	IPv6Control, ManagedControl bool
	// Gigabits makes a row's bandwidth Gb/s instead of MiB/s, and Raw gives it a peak or round trips.
	Gigabits, Raw bool
	// Global addresses by GID even on InfiniBand, and ByLID refuses a port that cannot do without.
	Global, ByLID bool
	// PerPort swaps the figures of each of two ports too.
	PerPort bool
	// NoVersions leaves the versions out of the greeting, as the peer must.
	NoVersions bool
	// Connectionless has no control connection: it is for raw frames, and for receiving what others
	// send to the group in Knobs. Initiates then makes this end the client.
	Connectionless, Initiates bool
	// PeerLID, if not zero, replaces the one that the peer tells.
	PeerLID int
	Knobs   endpoint.Knobs
	// Linger is how long to keep the queue pairs after the test.
	Linger time.Duration

	// These are called from the run's goroutine, unless they are nil.
	Listening func()
	Greeted   func(Release)
	Connected func(setup model.Setup, own, peer []Key)
	Measured  func(Row)
}

// Row is the outcome of one message size.
type Row struct {
	Result model.Result
	// Sent and Received are zero for a direction that has no traffic.
	Sent, Received Report
	// Ports has each port's share of both directions.
	Ports [2]PortReport
	// RoundTrips are a latency test's, in order and in nanoseconds.
	RoundTrips []uint64
}

// bounded gives an end to a test whose server takes part, since that cannot be told to stop.
func bounded(s model.Spec) model.Spec {
	if s.Duration == 0 && s.Iterations == 0 && (spec.IsLatency(&s) || spec.Consumes(&s) || s.Bidirectional || s.Reversed) {
		s.Duration = 10 * time.Second
	}
	return s
}

// allows refuses what the protocol has no way to do.
func allows(s model.Spec) error {
	if err := spec.Validate(s); err != nil {
		return endpoint.Refusal("", "%v", err)
	}
	if !spec.OnVerbs(&s) {
		return endpoint.Refusal("transport", "perftest has no %s; use rc, uc or ud", s.Transport)
	}
	for _, option := range spec.Options() {
		if value := option.Get(s); value != "" && value != "off" && !honours(option, value) {
			return endpoint.Refusal(option.Name, "--%s cannot be used with a perftest peer; run `bandscope serve` there instead", option.Name)
		}
	}
	switch {
	case s.Iterations != 0 && spec.Value(s.Warmup) != 0 && (spec.IsLatency(&s) || spec.Consumes(&s)):
		return endpoint.Refusal("warmup", "a perftest peer would count the warm-up among the iterations; leave --warmup out, or give --duration")
	case s.Reversed && spec.Value(s.RDMACM):
		return endpoint.Refusal("reversed", "perftest's server does not listen when it is given both -R and --reversed; leave one out")
	case spec.Value(s.RDMACM) && spec.Rails(&s) > 1:
		return endpoint.Refusal("dual-port", "perftest has no -R on two ports; leave one out")
	case s.Transport == spec.UD && spec.Value(s.RDMACM) && (s.Bidirectional && s.QPs > 1 || s.SRQ && (s.Bidirectional || spec.IsLatency(&s))):
		return endpoint.Refusal("rdma-cm", "with -R on ud, perftest finds the way back for one queue pair only, with its own receives")
	}
	return nil
}

// unflagged are the options that work against perftest, though Commands has no flag for them. A new
// option is refused until it is here, in flags, or in one of the groups that concern only this end.
var unflagged = strings.Fields(`threads cpus peer-cpus rate verify touch working-set hop-limit second-device second-port
	dc-streams congestion-control tph-memory`)

func honours(option spec.Option, value string) bool {
	switch option.Name {
	case "multicast":
		return false // perftest has -g, but its group is not this end's.
	case "inline", "mtu", "immediate":
		return true
	}
	_, byName := flags[option.Name]
	_, byValue := flags[option.Name+" "+value]
	return byName || byValue || slices.Contains(unflagged, option.Name) || slices.Contains(implied, option.Name) ||
		slices.Contains([]string{"Test", "Raw Ethernet", "Measurement", "Threshold"}, option.Group)
}
