// Package meter holds what the polling loops of all transports share: their totals and histogram, pacing,
// payload patterns and ping-pong. The loops are C, and include this folder's headers.
package meter

/*
#cgo CFLAGS: -std=gnu11 -O2 -Wall -Wextra -Wno-unused-parameter -D_GNU_SOURCE
#include "meter.h"
*/
import "C"

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/memory"
)

// The C side and the protocol must agree on the histogram; this does not compile otherwise.
var _ [endpoint.HistogramBuckets]int64 = [C.BUCKETS]int64{}

// Go's build cache sees only the files in a package's own folder, and the compiled form of its imports.
// The headers are made part of this package's, so that a change to one rebuilds the loops that inline it.
//
//go:embed *.h
var headers embed.FS

// Bytes is the size of a meter that keeps no raw words.
const Bytes = C.sizeof_struct_meter

// A Loop polls until its meter, a struct meter *, tells it to end. It is entered once for each run, and
// makes no allocation, lock or call into Go.
type Loop func(meter unsafe.Pointer)

// Bounds say when a loop warms up, measures and ends. Zero means no bound.
type Bounds struct {
	Warmup, Duration time.Duration
	// Iterations counts messages per queue pair or socket.
	Iterations int
	// DrainsWarmup keeps warm-up messages from being in flight when the figures open.
	DrainsWarmup bool
	// Lossy gives the receiver time to catch up between them.
	Lossy bool
	// Rate is the messages a second of a paced loop, which Sleeps between them or else spins.
	Rate   float64
	Sleeps bool
	// ExternalPeer reports nothing, so a loop that answers it keeps its own time and count.
	ExternalPeer bool
	// Pause comes before each message of a latency loop. Burst paced messages fall due together.
	Pause time.Duration
	Burst int
	// Turns is the number of messages on all connections. A last, short burst falls due with the last of them.
	Turns int
	// Raw is the number of words to keep for Raw.
	Raw int
}

// burst is no longer than the time that is measured, which could not end before it.
func (b Bounds) burst() int {
	if fits := b.Rate * b.Duration.Seconds(); fits > 0 && fits < float64(b.Burst) {
		return max(1, int(fits))
	}
	return max(1, b.Burst)
}

// Meter is one poller's counters and histogram. While its loop runs, any goroutine may call Stop, Totals,
// AddCounts and Schedstat, and none of them holds the poller up.
type Meter struct {
	c     *C.struct_meter
	arena Arena
	epoch C.uint64_t
}

// New makes a meter. Call it on the poller's thread, whose use of a core it follows, and to
// which its memory is then near.
func New(bounds Bounds) (*Meter, error) {
	wake, err := unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	if err != nil {
		return nil, fmt.Errorf("cannot make a poller's wake-up descriptor: %w", err)
	}
	m := &Meter{}
	m.c = AllocArray[C.struct_meter](&m.arena, 1)
	raw, err := m.allocateRaw(bounds.Raw)
	if err != nil {
		m.arena.Free()
		return nil, errors.Join(err, unix.Close(wake))
	}
	*m.c = C.struct_meter{
		warmup_ns: C.uint64_t(bounds.Warmup), duration_ns: C.uint64_t(bounds.Duration),
		drains_warmup: C.bool(bounds.DrainsWarmup || bounds.Iterations != 0),
		limit:         cmp.Or(C.uint64_t(bounds.Iterations), math.MaxUint64),
		last_turn:     C.uint64_t(bounds.Turns) - 1, // Without a count, that is never.
		lossy:         C.bool(bounds.Lossy), external_peer: C.bool(bounds.ExternalPeer),
		sleeps: C.bool(bounds.Sleeps), wake_fd: C.int(wake), steady_ticks: C.bool(hasSteadyTicks()),
		pause_ns: C.uint64_t(bounds.Pause), burst: C.uint64_t(bounds.burst()),
		raw: raw, raw_room: C.uint64_t(bounds.Raw),
	}
	if bounds.Rate > 0 {
		m.c.gap_ns = C.double(1e9 / bounds.Rate)
	}
	C.sched_window_prepare(&m.c.sched)
	return m, nil
}

// hasSteadyTicks holds while the kernel reads its time from the TSC, which it gives up once that varies in rate
// or between cores.
func hasSteadyTicks() bool {
	source, _ := os.ReadFile("/sys/devices/system/clocksource/clocksource0/current_clocksource")
	return string(source) == "tsc\n"
}

// allocateRaw reserves its own memory, since no plan tells how many words there will be.
// It returns any earlier error of the arena too.
func (m *Meter) allocateRaw(words int) (*C.uint64_t, error) {
	if words == 0 {
		return nil, m.arena.Err
	}
	allocated, err := memory.Reserve(memory.Need{Plain: SizeOf[C.uint64_t](words)})
	if err != nil {
		return nil, fmt.Errorf("keeping every sample needs %w; ask for fewer iterations", err)
	}
	defer allocated()
	raw := AllocArray[C.uint64_t](&m.arena, words)
	return raw, m.arena.Err
}

// Epoch is a reading of the pollers' clock.
type Epoch uint64

// Now reads the pollers' clock.
func Now() Epoch { return Epoch(C.clock_ns()) }

// Arm sets the time from which Totals counts, and whether busy waits give their core away.
func (m *Meter) Arm(epoch Epoch, yields bool) {
	m.epoch = C.uint64_t(epoch)
	m.c.yields = C.bool(yields)
}

// Run runs a loop on the calling thread and returns its *Failure, if it had one.
func (m *Meter) Run(loop Loop) error {
	loop(unsafe.Pointer(m.c))
	C.meter_finish(m.c)
	return failureOf(m.c)
}

// Stop makes the loop end soon.
func (m *Meter) Stop() { C.meter_stop(m.c) }

// Totals takes a snapshot.
func (m *Meter) Totals() endpoint.Totals {
	var c C.struct_totals
	C.meter_snapshot(m.c, &c)
	return endpoint.Totals{
		Activity: uint64(c.activity), Measuring: c.began_ns != 0,
		Began: m.since(c.began_ns), Untimed: uint64(c.untimed),
		Count: uint64(c.count), At: m.since(c.at_ns), Since: m.since(c.since_ns),
		Watched: m.since(c.watched_ns), Tail: uint64(c.tail), Times: times(&c),
		Lost: uint64(c.lost), Verified: uint64(c.verified), Idle: time.Duration(c.idle_ns),
		Quickest: time.Duration(c.quickest_ns), LongestGap: time.Duration(c.longest_gap_ns),
	}
}

func (m *Meter) since(reading C.uint64_t) time.Duration {
	return time.Duration(max(reading, m.epoch) - m.epoch)
}

func times(c *C.struct_totals) endpoint.Times {
	if c.samples == 0 {
		return endpoint.Times{}
	}
	count := float64(c.samples)
	mean := float64(c.sum_ns) / count
	offset := mean - float64(c.pivot_ns)
	return endpoint.Times{
		Count: uint64(c.samples), Min: uint64(c.min_ns), Max: uint64(c.max_ns), Mean: mean,
		Squares: max(0, float64(c.squares)-count*offset*offset),
	}
}

// AddCounts adds the histogram to counts. While the loop runs it may be a little ahead of Totals.
func (m *Meter) AddCounts(counts *[endpoint.HistogramBuckets]int64) {
	C.meter_add_counts(m.c, (*C.int64_t)(&counts[0]))
}

// Raw copies what a loop that has ended has kept: a latency loop's round trips in nanoseconds, or a
// verbs stream's turns.
func (m *Meter) Raw() []uint64 {
	return slices.Clone(unsafe.Slice((*uint64)(unsafe.Pointer(m.c.raw)), m.c.raw_count))
}

// Close frees the meter, once its loop has ended.
func (m *Meter) Close() {
	_ = unix.Close(int(m.c.wake_fd))
	C.sched_window_release(&m.c.sched)
	m.arena.Free()
}

// A Schedstat is what the scheduler gave a poller over its measured time.
type Schedstat struct {
	Span, Ran time.Duration
	// Slept means that the poller gave its core up by choice.
	Slept bool
	// Queued is the time spent in Waits for a core. Both are known only if Counted.
	Queued  time.Duration
	Waits   int
	Counted bool
}

// Schedstat is the one so far, if the measurement has opened.
func (m *Meter) Schedstat() (stat Schedstat, opened bool) {
	var c C.struct_sched_times
	var slept C.bool
	if !C.sched_window_read(&m.c.sched, &c, &slept) {
		return stat, false
	}
	return Schedstat{
		Span: time.Duration(c.wall_ns), Ran: time.Duration(c.ran_ns), Slept: bool(slept),
		Queued: time.Duration(c.queued_ns), Waits: int(c.waits), Counted: m.c.sched.opened.waits > 0,
	}, true
}
