package drift

import (
	"slices"
	"strings"

	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/lists"
)

// A hostPair is one host in both acceptances. A side that lacks it is nil.
type hostPair struct {
	name  string
	a, b  *accept.Host
	cards []cardPair
}

type cardPair struct {
	place
	a, b *accept.Card
}

// answeredBoth reports whether a card that one side lacks is really absent, and not just unknown.
func (h hostPair) answeredBoth() bool {
	answered := func(host *accept.Host) bool { return host != nil && (host.Gone == "" || len(host.Cards) > 0) }
	return answered(h.a) && answered(h.b)
}

// pairHosts goes by name, so that a host may be reached another way. Failing that it goes by address, since a
// name keeps its port only while another host shares the rest.
func pairHosts(ofA, ofB []accept.Host) (pairs []hostPair) {
	named := lists.PlacesBy(ofA, func(host accept.Host) string { return host.Name })
	addressed := lists.PlacesBy(ofA, func(host accept.Host) string { return host.Address })
	taken := make([]bool, len(ofA))
	for i := range ofB {
		pair := hostPair{name: ofB[i].Name, b: &ofB[i]}
		at, found := named[pair.name]
		if !found && pair.b.Address != "" {
			at, found = addressed[pair.b.Address]
		}
		if found && !taken[at] {
			pair.a, taken[at] = &ofA[at], true
		}
		pairs = append(pairs, pair)
	}
	for i := range ofA {
		if !taken[i] {
			pairs = append(pairs, hostPair{name: ofA[i].Name, a: &ofA[i]})
		}
	}
	for i := range pairs {
		pairs[i].pairCards()
	}
	return pairs
}

// pairCards goes by device and port, so that a card that was replaced is held against the one before it.
func (h *hostPair) pairCards() {
	at := func(card accept.Card) *cardPair {
		name := strings.TrimSuffix(spec.CardName(card.Device, card.Port), "/1")
		i := slices.IndexFunc(h.cards, func(pair cardPair) bool { return pair.Card == name })
		if i < 0 {
			i, h.cards = len(h.cards), append(h.cards, cardPair{place: place{h.name, name}})
		}
		return &h.cards[i]
	}
	for i := 0; h.a != nil && i < len(h.a.Cards); i++ {
		at(h.a.Cards[i]).a = &h.a.Cards[i]
	}
	for i := 0; h.b != nil && i < len(h.b.Cards); i++ {
		at(h.b.Cards[i]).b = &h.b.Cards[i]
	}
}
