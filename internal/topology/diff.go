package topology

import (
	"slices"

	"github.com/bandscope/bandscope/internal/lists"
)

// ChangeKind says what became of a cable.
type ChangeKind string

// The changes. Unseen is that of a cable which a partial map lacks, and which may or may not be there.
const (
	Unplugged ChangeKind = "unplugged"
	Degraded  ChangeKind = "degraded"
	Moved     ChangeKind = "moved"
	Unseen    ChangeKind = "unseen"
	Added     ChangeKind = "added"
	Improved  ChangeKind = "improved"
)

// ChangeKinds has the worst first.
var ChangeKinds = []ChangeKind{Unplugged, Degraded, Moved, Unseen, Added, Improved}

// A Change has a cable in the old subnet and in the new. It is zero in one that lacks it.
type Change struct {
	Kind     ChangeKind
	Old, New Link
}

// socket names a port in any source. Some dumps have only the GUIDs of a card's ports, and not the card's own.
func (s *Subnet) socket(end End) End {
	if port := s.Port(end); port != nil && port.GUID != 0 && s.Node(end.Node).Kind != Switch {
		end.Node = port.GUID
	}
	return end
}

// A side is one of two subnets that are compared.
type side struct {
	*Subnet
	// cables has each by the sockets at both of its ends, turned so that A is at that socket.
	cables map[End]Link
	links  []Link
}

func sideOf(s *Subnet) side {
	found := side{s, map[End]Link{}, lists.FlatMap(ByName(s.Nodes), s.LinksFrom)}
	for _, link := range found.links {
		found.cables[s.socket(link.A)], found.cables[s.socket(link.B)] = link, Link{link.B, link.A}
	}
	return found
}

// same finds another side's cable.
func (s side) same(other side, link Link) (Link, bool) {
	found, has := s.cables[other.socket(link.A)]
	return found, has && s.socket(found.B) == other.socket(link.B)
}

// Diff lists what became of the cables, worst first. It goes by GUIDs, so new names and LIDs are no change.
func Diff(before, after *Subnet) (changes []Change) {
	old, now := sideOf(before), sideOf(after)
	var gone []Link
	taken := map[End]bool{}
	take := func(from, to Link) {
		taken[to.A], taken[to.B] = true, true
		if kind := changeOfRate(before, after, from, to); kind != "" {
			changes = append(changes, Change{kind, from, to})
		}
	}
	for _, link := range old.links {
		if found, stays := now.same(old, link); stays {
			take(link, found)
		} else {
			gone = append(gone, link)
		}
	}
	// A card that has moved is known by its own end. Another card on its switch's port is no move.
	for _, isTurned := range []bool{false, true} {
		gone = slices.DeleteFunc(gone, func(link Link) bool {
			if isTurned && before.Node(link.A.Node).Kind == Switch {
				link = Link{link.B, link.A}
			}
			found, has := now.cables[before.socket(link.A)]
			if !has || taken[found.A] {
				return false
			}
			changes = append(changes, Change{Moved, link, found})
			take(link, found)
			return true
		})
	}
	for _, link := range gone {
		changes = append(changes, Change{Kind: absence(after, link), Old: link})
	}
	for _, link := range now.links {
		if !taken[link.A] {
			changes = append(changes, Change{Kind: Added, New: link})
		}
	}
	slices.SortStableFunc(changes, func(a, b Change) int {
		return slices.Index(ChangeKinds, a.Kind) - slices.Index(ChangeKinds, b.Kind)
	})
	return changes
}

func changeOfRate(before, after *Subnet, from, to Link) ChangeKind {
	was, is := before.RateOf(from).Gbps(), after.RateOf(to).Gbps()
	wasIdle, isIdle := before.IdleState(from) != "", after.IdleState(to) != ""
	switch {
	case isIdle && !wasIdle, is > 0 && is < was:
		return Degraded
	case was > 0 && is > was, wasIdle && !isIdle && after.Port(to.A).State == Active:
		return Improved
	}
	return ""
}

// IdleState is Init or Armed for a cable with an end in that state, and otherwise empty.
func (s *Subnet) IdleState(link Link) string {
	for _, port := range []*Port{s.Port(link.A), s.Port(link.B)} {
		if port != nil && (port.State == Init || port.State == Armed) {
			return port.State
		}
	}
	return ""
}

// absence calls a cable unplugged on a partial map only if a port of it was seen to have no link.
func absence(after *Subnet, link Link) ChangeKind {
	isVacant := func(end End) bool { return after.Port(end) != nil && !slices.Contains(after.Silent, end) }
	if after.IsPartial() && !isVacant(link.A) && !isVacant(link.B) {
		return Unseen
	}
	return Unplugged
}
