package ibdev

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bandscope/bandscope/internal/lists"
)

// FarEnd is what is at the other end of one of a port's cables, usually a switch. Its text is that device's own, and
// is not to be trusted.
type FarEnd struct {
	// Netdev is the Ethernet interface with the cable: the port's own, a bond's member or a VLAN's parent.
	Netdev string `json:"netdev,omitzero"`
	Name   string `json:"name,omitzero"`
	// ID is a node's GUID, or LLDP's chassis id.
	ID              string `json:"id,omitzero"`
	Port            string `json:"port,omitzero"`
	PortDescription string `json:"port_description,omitzero"`
	// Source is "subnet", "lldpd", or "lldp" for a frame that was overheard.
	Source string `json:"source,omitzero"`
	// PFC is the far end's, and HostPFC that of Netdev.
	PFC     Priorities `json:"pfc,omitzero"`
	HostPFC Priorities `json:"host_pfc,omitzero"`
	// Problem says why there is no Name. Awaited means that one may still come.
	Problem string `json:"problem,omitzero"`
	Awaited bool   `json:"awaited,omitzero"`
}

// PFCDiffers holds only if that of both ends is known.
func (f FarEnd) PFCDiffers() bool {
	return f.PFC != nil && f.HostPFC != nil && !slices.Equal(f.PFC, f.HostPFC)
}

// String is as "leaf1:17", and empty if the far end has not told its name.
func (f FarEnd) String() string {
	if f.Name == "" || f.Port == "" {
		return f.Name
	}
	return f.Name + ":" + f.Port
}

// Priorities are those with priority flow control, in rising order. Nil means not known, and empty that it is off.
type Priorities []int

// PrioritiesOf takes a bit for each priority.
func PrioritiesOf(bits byte) Priorities {
	priorities := Priorities{}
	for priority := range 8 {
		if bits>>priority&1 != 0 {
			priorities = append(priorities, priority)
		}
	}
	return priorities
}

// String is "off", "on for priority 3, 5", or empty if they are not known.
func (p Priorities) String() string {
	switch {
	case p == nil:
		return ""
	case len(p) == 0:
		return "off"
	}
	return "on for priority " + strings.Join(lists.Map(p, strconv.Itoa), ", ")
}
