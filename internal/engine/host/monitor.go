package host

import (
	"context"
	"io/fs"
	"slices"
	"sync/atomic"
	"time"

	"github.com/bandscope/bandscope/ibdev"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/host/counters"
	"github.com/bandscope/bandscope/internal/engine/host/netdev"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/engine/wait"
	"github.com/bandscope/bandscope/internal/sysfs"
)

const (
	// On a real card each counter is a command to the firmware, so most of the time is left quiet.
	minReadInterval = 100 * time.Millisecond
	quietShare      = 20
	// A run waits no longer than this for a reading.
	readTimeout = 300 * time.Millisecond
	// Retries outlast a shorter flap.
	longestFlap = 500 * time.Millisecond
)

// A Monitor reads a run's port counters on a goroutine of its own, so that a slow read delays nothing.
// Any goroutine may call its methods. They do nothing on a nil Monitor, which stands for a run without ports.
type Monitor struct {
	// PFC is the state of priority flow control on each Ethernet rail.
	PFC []string

	ports    []*monitoredPort
	portDown func(rail int, err error)
	latest   atomic.Pointer[[][]ibdev.Counter]
	kinds    atomic.Pointer[[]string]
	// requests takes a channel to close after a reading that begins now.
	requests chan chan struct{}
	// first and last are closed after those readings.
	first, last chan struct{}
	cancel      func()
}

type monitoredPort struct {
	endpoint.Rail
	dir      sysfs.Dir
	counters *counters.Reader
	links    physicalLinks
	lastUp   time.Time
}

// StartMonitor follows a plan's rails, and calls portDown on its own goroutine when one loses its link.
// It refuses a named counter only at the initiator, since the peer's driver may be another.
func StartMonitor(sys fs.FS, plan *endpoint.Plan, portDown func(rail int, err error)) (*Monitor, error) {
	m := &Monitor{
		portDown: portDown, requests: make(chan chan struct{}, 1),
		first: make(chan struct{}), last: make(chan struct{}),
	}
	for _, rail := range plan.Rails {
		port := &monitoredPort{
			Rail: rail, dir: sysfs.Port(sys, rail.Device, rail.Port), lastUp: time.Now(),
			counters: counters.NewReader(sys, rail.Device, rail.Port), links: physicalLinksOf(sys, rail.Netdev),
		}
		for _, name := range spec.Names(plan.Spec.Counters) {
			if err := port.counters.Add(name); err != nil && plan.Initiator {
				return nil, endpoint.Refusal("counters", "--counters: %v", err)
			}
		}
		m.ports = append(m.ports, port)
		if rail.Netdev != "" {
			m.PFC = append(m.PFC, port.links.flowControl(netdev.PFC))
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	m.cancel = cancel
	go m.run(ctx, max(minReadInterval, min(plan.Spec.Interval, time.Second)))
	return m, nil
}

func (m *Monitor) run(ctx context.Context, interval time.Duration) {
	defer close(m.last)
	took := m.read()
	close(m.first)
	kinds := m.commonKinds()
	for ended := false; !ended; {
		done := make(chan struct{})
		select {
		case done = <-m.requests:
		case <-ctx.Done():
			ended = true
		case <-time.After(max(interval, quietShare*took)):
		}
		took = m.read()
		m.kinds.Store(&kinds)
		close(done)
	}
}

func (m *Monitor) read() (took time.Duration) {
	began := time.Now()
	var readings [][]ibdev.Counter
	for rail, port := range m.ports {
		readings = append(readings, port.counters.Read(port.links.statistics()))
		if state := port.dir.Word("state"); state == "" || state == ibdev.Active {
			port.lastUp = began
		} else if began.Sub(port.lastUp) > longestFlap {
			m.portDown(rail, endpoint.PortDown(port.Rail))
		}
	}
	m.latest.Store(&readings)
	return time.Since(began)
}

// commonKinds lists the kinds of which every port has a counter.
func (m *Monitor) commonKinds() (kinds []string) {
	for i, port := range m.ports {
		own := port.counters.Kinds()
		if i == 0 {
			kinds = own
		}
		kinds = slices.DeleteFunc(kinds, func(kind string) bool { return !slices.Contains(own, kind) })
	}
	return kinds
}

// AwaitFirst waits for the reading from which changes count.
func (m *Monitor) AwaitFirst() {
	if m != nil {
		wait.AtMost(readTimeout, m.first)
	}
}

// Refresh waits for a reading that begins now.
func (m *Monitor) Refresh() {
	if m == nil {
		return
	}
	done := make(chan struct{})
	select {
	case m.requests <- done:
		wait.AtMost(readTimeout, done)
	default: // The device has not yet answered the last request.
	}
}

// Stop makes the monitor take its last reading and end. It does not wait.
func (m *Monitor) Stop() {
	if m != nil {
		m.cancel()
	}
}

// Finish is Stop, but waits for that reading.
func (m *Monitor) Finish() {
	if m != nil {
		m.cancel()
		wait.AtMost(readTimeout, m.last)
	}
}

// Counters returns the latest reading of each rail, and the kinds that every rail has had read twice.
func (m *Monitor) Counters() (readings [][]ibdev.Counter, kinds []string) {
	if m == nil {
		return nil, nil
	}
	kinds = spec.Value(m.kinds.Load()) // Loaded first, so that it promises nothing that the reading lacks.
	return spec.Value(m.latest.Load()), kinds
}
