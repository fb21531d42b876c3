package local

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bandscope/bandscope/engine/internal/endpoint"
)

// The kernel counts a host's time in hundredths of a second, so a shorter span is mostly rounding.
const (
	tick            = 10 * time.Millisecond
	shortestHostUse = 10 * tick
)

// A reading is the processor time that this process and this host have taken so far.
type reading struct {
	at                                  time.Time
	user, system                        time.Duration
	hostUser, hostSystem, hostInterrupt time.Duration
	// cores is zero when the host's times could not be read.
	cores int
}

func readTimes() reading {
	var own unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &own) // It fails only for a bad argument.
	r := reading{at: time.Now(), user: time.Duration(own.Utime.Nano()), system: time.Duration(own.Stime.Nano())}
	text, _ := os.ReadFile("/proc/stat")
	var user, nice, system, idle, waiting, hard, soft int64
	if _, err := fmt.Sscanf(string(text), "cpu %d %d %d %d %d %d %d", &user, &nice, &system, &idle, &waiting, &hard, &soft); err == nil {
		r.hostUser, r.hostSystem, r.hostInterrupt = ticks(user+nice), ticks(system), ticks(hard+soft)
		r.cores = strings.Count(string(text), "\ncpu")
	}
	return r
}

func ticks(count int64) time.Duration { return time.Duration(count) * tick }

func (r reading) since(began reading) endpoint.Usage {
	span := r.at.Sub(began.at)
	cores := func(busy time.Duration) float64 { return busy.Seconds() / span.Seconds() }
	usage := endpoint.Usage{User: cores(r.user - began.user), System: cores(r.system - began.system)}
	if r.cores > 0 && began.cores > 0 && span >= shortestHostUse {
		usage.Host = &endpoint.HostUsage{
			User: cores(r.hostUser - began.hostUser), System: cores(r.hostSystem - began.hostSystem),
			Interrupt: cores(r.hostInterrupt - began.hostInterrupt), Cores: r.cores,
		}
	}
	return usage
}
