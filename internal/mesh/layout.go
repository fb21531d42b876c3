package mesh

import "cmp"

// A Card is a port of a device. Unless a RailPlan says otherwise, its counterpart on another host has the same name.
type Card struct {
	Device string
	Port   int
}

// Compare orders cards by name.
func (c Card) Compare(other Card) int {
	return cmp.Or(cmp.Compare(c.Device, other.Device), c.Port-other.Port)
}

// A RailPlan is a rail whose cards may have other names on some hosts.
type RailPlan struct {
	// Card names the rail.
	Card
	// Members has each host's card, by the host's name. One that is not among them takes no part in this rail.
	Members map[string]Card
}

func (p RailPlan) rail(hosts int) *Rail {
	rail := newRail(p.Device, p.Port, hosts)
	rail.members = p.Members
	return rail
}

func (m *Map) isOn(r *Rail, host int) bool {
	return r.members == nil || r.members[m.Hosts[host]] != Card{}
}

func (m *Map) canRun(r *Rail, l Link) bool { return !m.lost(l) && m.isOn(r, l.From) && m.isOn(r, l.To) }
