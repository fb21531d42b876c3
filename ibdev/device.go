// Package ibdev lists RDMA devices, their ports and their GIDs from sysfs, and chooses the GIDs
// with which two ports can reach each other.
package ibdev

import (
	"net/netip"

	"github.com/bandscope/bandscope/pcie"
)

// Device is one RDMA device. A value that could not be read is left at its zero.
type Device struct {
	Name     string `json:"name"`
	Driver   string `json:"driver,omitempty"`
	Firmware string `json:"firmware,omitempty"`
	NodeGUID string `json:"node_guid,omitempty"`
	// NodeType is "CA" for InfiniBand and RoCE, and "RNIC" for iWARP.
	NodeType string `json:"node_type,omitempty"`
	// Card is nil for a device without a PCI function of its own, such as Soft-RoCE.
	Card  *pcie.Card `json:"pcie,omitempty"`
	Ports []Port     `json:"ports"`
}

// Values of Port.State, Port.LinkLayer and GID.Type that callers decide by.
const (
	Active = "ACTIVE"

	InfiniBand = "InfiniBand"
	Ethernet   = "Ethernet"

	TypeIB     = "IB"
	TypeRoCEv1 = "RoCE v1"
	TypeRoCEv2 = "RoCE v2"
)

// Port is one port of a device.
type Port struct {
	Number int `json:"number"`
	// State is DOWN, INIT, ARMED or ACTIVE.
	State string `json:"state,omitempty"`
	// PhysicalState is the kernel's word, such as LinkUp, Polling or Disabled.
	PhysicalState string  `json:"physical_state,omitempty"`
	LinkLayer     string  `json:"link_layer,omitempty"`
	RateGbps      float64 `json:"rate_gbps,omitempty"`
	// Lanes is the link's width and speed, such as "4X NDR".
	Lanes string `json:"lanes,omitempty"`
	// MTU is the active MTU in bytes. Only verbs reports it, so List leaves it out.
	MTU   int `json:"mtu,omitempty"`
	LID   int `json:"lid,omitempty"`
	SMLID int `json:"sm_lid,omitempty"`
	// Netdev is the port's network interface: its Ethernet device, or its IPoIB device.
	Netdev string `json:"netdev,omitempty"`
	// GIDSlots counts the slots of the GID table that could be read, so that an empty table can be
	// told from an unreadable one.
	GIDSlots int `json:"gid_slots,omitempty"`
	// GIDs holds the slots that are in use, by rising index.
	GIDs []GID `json:"gids"`
}

// GID is one slot of a port's GID table. An IPv4 address is in its IPv4-mapped form.
type GID struct {
	Index   int        `json:"index"`
	Address netip.Addr `json:"gid"`
	Type    string     `json:"type,omitempty"`
	Netdev  string     `json:"netdev,omitempty"`
}
