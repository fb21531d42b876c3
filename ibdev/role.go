package ibdev

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/sysfs"
)

// Values of Port.Role. A port that has one carries no traffic between hosts.
const (
	// RoleNVLink leads only to the host's own NVLink switches, which it manages.
	RoleNVLink = "nvlink-management"
	// RoleSMI belongs to a sub-device that only manages the planes of a multi-plane card.
	RoleSMI = "smi"
	// RoleRepresentor stands for a virtual function's port on a card in switchdev mode.
	RoleRepresentor = "representor"
)

// Usable reports whether a port is up and may lead to another host.
func (p Port) Usable() bool { return p.State == Active && p.Role == "" }

// CarriesTraffic reports whether any of the device's ports may lead to another host. One whose ports
// cannot be read has the benefit of the doubt.
func (d Device) CarriesTraffic() bool {
	return len(d.Ports) == 0 || slices.ContainsFunc(d.Ports, func(port Port) bool { return port.Role == "" })
}

func (d *Device) markRoles(home sysfs.Dir) {
	whole := d.role(home)
	for i := range d.Ports {
		port := &d.Ports[i]
		port.Role = whole
		if i >= len(d.OwnPorts()) || representorName.MatchString(port.PhysicalName) {
			port.Role = RoleRepresentor
		}
	}
}

// smiName is what the vendor's tools call the sub-devices that they add.
var smiName = regexp.MustCompile(`^smi[\d_-]`)

// role is one that all of a device's ports have.
func (d *Device) role(home sysfs.Dir) string {
	switch {
	case !strings.HasPrefix(d.Driver, "mlx5") && d.Driver != "" || !slices.ContainsFunc(d.Ports, isInfiniBand):
		return ""
	case smiName.MatchString(d.Name) || d.isSubDevice(home):
		return RoleSMI
	case d.managesNVLink(home):
		return RoleNVLink
	}
	return ""
}

func isInfiniBand(port Port) bool { return port.LinkLayer == InfiniBand }

// isSubDevice holds for a device of several ports, one for each plane, that shares its function with
// another and has no uverbs node, while that one has.
func (d *Device) isSubDevice(home sysfs.Dir) bool {
	if len(d.Ports) < 2 || len(home.Sub("device/infiniband").Names()) < 2 {
		return false
	}
	nodes := sysfs.At(home.FS, "class/infiniband_verbs")
	owners := lists.Map(nodes.Names(), func(node string) string { return nodes.Sub(node).Text("ibdev") })
	hasNode := func(name string) bool { return slices.Contains(owners, name) }
	return !hasNode(d.Name) && slices.ContainsFunc(home.Sub("device/infiniband").Names(), hasNode)
}

// managesNVLink goes by the card's product data. That is slow to read, so it is read only of a card whose
// link is as narrow as those bridges' are. Only root may read it. For others, such a card gives itself
// away by having four functions, which no adapter has on so few lanes.
func (d *Device) managesNVLink(home sysfs.Dir) bool {
	const widest, functions = 4, 4
	const largestVPD = 4096
	if d.Card == nil || d.Card.Own().MaxLink.Width > widest && d.Card.Own().Link.Width > widest && !d.runsOwnSM() {
		return false
	}
	vpd, _ := sysfs.ReadBytes(home.FS, home.Path+"/device/vpd", largestVPD) // What came before an error is still good.
	if bytes.Contains(vpd, []byte("SMDL=SW_MNG")) {
		return true
	}
	slot, _, _ := strings.Cut(d.Card.Address, ".")
	elsewhere := func(name string) bool { return !strings.HasPrefix(name, slot+".") }
	siblings := slices.DeleteFunc(sysfs.At(home.FS, "bus/pci/devices").Names(), elsewhere)
	width := d.Card.Own().MaxLink.Width
	return d.Card.Own().ID == connectX7 && d.Card.PhysicalFunction == "" &&
		len(siblings) == functions && width > 0 && width <= widest
}

const connectX7 = "15b3:1021"

func (d *Device) runsOwnSM() bool {
	return slices.ContainsFunc(d.Ports, func(port Port) bool { return port.LID != 0 && port.LID == port.SMLID })
}

// representorName is the kernel's name for the port of a virtual function or a sub-function, as its
// owner's switch sees it.
var representorName = regexp.MustCompile(`^(c\d+)?pf\d+(vf|sf)\d+$`)
