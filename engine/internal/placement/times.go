package placement

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// Tick is the unit in which the kernel counts a host's time.
const Tick = 10 * time.Millisecond

// HostTimes are the ticks that all of a host's processors have spent in each state.
type HostTimes struct {
	User, Nice, System, Idle, IOWait, IRQ, SoftIRQ, Steal uint64
	Cores                                                 int
}

// ReadHostTimes returns zeros where there is no /proc.
func ReadHostTimes() HostTimes {
	text, _ := os.ReadFile("/proc/stat")
	t := HostTimes{Cores: strings.Count(string(text), "\ncpu")}
	_, err := fmt.Sscanf(string(text), "cpu %d %d %d %d %d %d %d %d",
		&t.User, &t.Nice, &t.System, &t.Idle, &t.IOWait, &t.IRQ, &t.SoftIRQ, &t.Steal)
	if err != nil {
		return HostTimes{}
	}
	return t
}
