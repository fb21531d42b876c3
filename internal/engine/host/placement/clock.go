package placement

import (
	"io/fs"
	"math"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bandscope/bandscope/internal/sysfs"
)

// ClockSource names what the kernel reads the time from, and is empty if that is not known.
func ClockSource(sys fs.FS) string {
	return kernelName.FindString(sysfs.Read(sys, "devices/system/clocksource/clocksource0/current_clocksource"))
}

// ClockNeedsSystemCall times the usual way of reading the clock against the system call. The kernel does
// not say which it takes, and with some sources that depends on the hypervisor or the processor.
func ClockNeedsSystemCall() bool {
	began := time.Now()
	return isNoQuicker(func() { _ = time.Since(began) }, readClockInKernel)
}

func readClockInKernel() {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // Every kernel has this clock.
}

// isNoQuicker compares the best of many short turns, which a busy host leaves as it is.
func isNoQuicker(usual, systemCall func()) bool {
	const turns, notablyLess = 32, 0.8
	ours, kernels := time.Duration(math.MaxInt64), time.Duration(math.MaxInt64)
	for range turns {
		ours, kernels = min(ours, timeTurn(usual)), min(kernels, timeTurn(systemCall))
	}
	return ours.Seconds() >= notablyLess*kernels.Seconds()
}

func timeTurn(read func()) time.Duration {
	const readings = 16
	began := time.Now()
	for range readings {
		read()
	}
	return time.Since(began)
}
