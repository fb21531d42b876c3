package ibdev

import (
	"cmp"
	"strings"
)

// readBond takes the folder of all interfaces, and the name of a bond or of one of its members.
func readBond(net folder, netdev string) *Bond {
	name := cmp.Or(net.sub(netdev).linkName("master"), netdev)
	members := strings.Fields(net.sub(name).text("bonding/slaves"))
	if len(members) == 0 {
		// A bond may itself have a master, such as a bridge.
		name, members = netdev, strings.Fields(net.sub(netdev).text("bonding/slaves"))
	}
	if len(members) == 0 {
		return nil
	}
	bond := &Bond{Netdev: name}
	bond.Mode, _, _ = strings.Cut(net.sub(name).text("bonding/mode"), " ")
	for _, member := range members {
		link := net.sub(member)
		bond.Members = append(bond.Members, BondMember{member, link.text("operstate"), float64(link.number("speed")) / 1000})
	}
	return bond
}
