package accept

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/bandscope/bandscope/ibdev"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/mesh"
)

// portName is as a list of cards has it, and empty on sockets.
func portName(c *Card) string { return spec.CardName(c.Device, c.Port) }

func isUp(c *Card) bool { return c.Device == "" || c.State == ibdev.Active }

// A track is a rail while the hosts' cards are being given theirs.
type track struct {
	name, linkLayer string
	networks        []netip.Prefix
	cards           []*Card
}

// fit is -1 for a card that cannot be on the rail. Addresses count for more than a name.
func (t *track) fit(card *Card, networks []netip.Prefix) (fit int) {
	if card.LinkLayer != t.linkLayer {
		return -1
	}
	if portName(card) == t.name {
		fit++
	}
	if slices.ContainsFunc(networks, func(network netip.Prefix) bool { return slices.Contains(t.networks, network) }) {
		fit += 2
	}
	return fit
}

// assignRails gives a rail to the cards of the hosts that have networks, and marks the spare ones. The other hosts
// keep theirs.
func assignRails(hosts []Host, networks map[int][][]netip.Prefix) {
	var tracks []*track
	for at := range hosts {
		if _, fresh := networks[at]; !fresh {
			tracks = keepRails(tracks, &hosts[at])
		}
	}
	for _, at := range commonestFirst(hosts, slices.Sorted(maps.Keys(networks))) {
		tracks = joinRails(tracks, &hosts[at], networks[at])
	}
	for _, t := range tracks {
		up := lists.Count(t.cards, isUp)
		for _, card := range t.cards {
			alone := len(t.cards) == 1 && len(tracks) > 1
			card.Spare = alone || !isUp(card) && 2*up < len(t.cards)
		}
	}
}

func keepRails(tracks []*track, host *Host) []*track {
	for i := range host.Cards {
		card := &host.Cards[i]
		at := slices.IndexFunc(tracks, func(t *track) bool { return t.name == card.Rail })
		if at < 0 {
			at, tracks = len(tracks), append(tracks, &track{name: card.Rail, linkLayer: card.LinkLayer})
		}
		tracks[at].cards = append(tracks[at].cards, card)
	}
	return tracks
}

// commonestFirst lets the usual host name the rails.
func commonestFirst(hosts []Host, places []int) []int {
	alike := lists.GroupBy(places, func(at int) string {
		return strings.Join(lists.Map(hosts[at].Cards, func(card Card) string { return portName(&card) }), " ")
	})
	slices.SortStableFunc(alike, func(a, b []int) int {
		return cmp.Or(len(b)-len(a), len(hosts[b[0]].Cards)-len(hosts[a[0]].Cards))
	})
	return slices.Concat(alike...)
}

// joinRails lets the best fits choose first. A card with only its link layer to go by takes the first free rail.
func joinRails(tracks []*track, host *Host, networks [][]netip.Prefix) []*track {
	const bestFit = 3
	networks = append(networks, make([][]netip.Prefix, len(host.Cards)-len(networks))...)
	chosen := make([]*track, len(host.Cards))
	for least := bestFit; least >= 0; least-- {
		for i := range host.Cards {
			at := slices.IndexFunc(tracks, func(t *track) bool {
				return chosen[i] == nil && t.fit(&host.Cards[i], networks[i]) >= least && !slices.Contains(chosen, t)
			})
			if at >= 0 {
				chosen[i] = tracks[at]
			}
		}
	}
	for i := range host.Cards {
		card := &host.Cards[i]
		if chosen[i] == nil {
			chosen[i] = &track{name: freeName(tracks, card), linkLayer: card.LinkLayer}
			tracks = append(tracks, chosen[i])
		}
		if card.Rail, chosen[i].cards = chosen[i].name, append(chosen[i].cards, card); chosen[i].networks == nil {
			chosen[i].networks = networks[i]
		}
	}
	return tracks
}

// freeName is the card's own, unless a rail of other cards has that.
func freeName(tracks []*track, card *Card) string {
	device := card.Device
	for slices.ContainsFunc(tracks, func(t *track) bool { return t.name == spec.CardName(device, card.Port) }) {
		device += "+"
	}
	return spec.CardName(device, card.Port)
}

// takesPart is false for a card that has no link, or that has failed both ways: each further test of it might stall.
// A failure from a GPU's memory leaves it to be tested from the host's.
func takesPart(card *Card) bool {
	failures := lists.Filter(card.Setbacks, func(s Setback) bool { return s.Step == Load && s.Kind == FailedRun && !s.Shared })
	return isUp(card) && !card.Spare && (len(failures) < 2 || card.Memory != spec.HostMemory)
}

// layout has the rails on which at least two living hosts take part.
func (r *Run) layout() (rails []mesh.RailPlan) {
	places := map[string]int{}
	for _, at := range r.living() {
		host := &r.found.Hosts[at]
		for i := range host.Cards {
			card := &host.Cards[i]
			if !takesPart(card) {
				continue
			}
			if _, known := places[card.Rail]; !known {
				places[card.Rail] = len(rails)
				rails = append(rails, mesh.RailPlan{Card: railCard(card.Rail), Members: map[string]mesh.Card{}})
			}
			rails[places[card.Rail]].Members[host.Address] = mesh.Card{Device: card.Device, Port: card.Port}
		}
	}
	slices.SortFunc(rails, func(a, b mesh.RailPlan) int { return a.Compare(b.Card) })
	return lists.Filter(rails, func(rail mesh.RailPlan) bool { return len(rail.Members) > 1 })
}

func railCard(name string) mesh.Card {
	device, digits, _ := strings.Cut(name, "/")
	port, _ := strconv.Atoi(digits) // A rail of sockets has none.
	return mesh.Card{Device: device, Port: port}
}
