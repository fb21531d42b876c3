package mesh

import (
	"fmt"
	"slices"
	"strings"
)

// A Pattern says who sends to whom, and which of them at the same time.
type Pattern string

// The patterns. The one host of many-to-one and one-to-many is the first.
const (
	AllPairs  Pattern = "all-pairs"
	Quick     Pattern = "quick"
	Ring      Pattern = "ring"
	Bisection Pattern = "bisection"
	ManyToOne Pattern = "many-to-one"
	OneToMany Pattern = "one-to-many"
	// Cables takes its steps from the subnet, and has none without one.
	Cables Pattern = "cables"
)

// Patterns lists them, the usual one first.
var Patterns = []Pattern{AllPairs, Quick, Ring, Bisection, ManyToOne, OneToMany, Cables}

// ParsePattern takes any letter case, and spaces or underscores for the dashes.
func ParsePattern(text string) (Pattern, error) {
	pattern := Pattern(strings.NewReplacer("_", "-", " ", "-").Replace(strings.ToLower(strings.TrimSpace(text))))
	if !slices.Contains(Patterns, pattern) {
		return "", fmt.Errorf("%q is not one of the patterns %v", text, Patterns)
	}
	return pattern, nil
}

// shares reports whether the tests compete for one port, so that none is expected to be fast.
func (p Pattern) shares() bool { return p == ManyToOne || p == OneToMany }

// sums reports whether what a step moves in all is of interest.
func (p Pattern) sums() bool { return p.shares() || p == Bisection }

// A Link is one direction between two hosts, by their places in the list.
type Link struct {
	From int `json:"from"`
	To   int `json:"to"`
}

func (l Link) reversed() Link { return Link{l.To, l.From} }

func (l Link) ends() [2]int { return [2]int{sending: l.From, receiving: l.To} }

func (l Link) touches(host int) bool { return l.From == host || l.To == host }

// among turns links between the places of a list of hosts into links between those hosts.
func among(hosts []int, links []Link) []Link {
	for i, l := range links {
		links[i] = Link{hosts[l.From], hosts[l.To]}
	}
	return links
}

// Steps counts the sets of links that run at the same time. A round of pairs is two: there, and back.
func (p Pattern) Steps(hosts int) int {
	switch p {
	case AllPairs:
		return 2 * (hosts - 1 + hosts%2)
	case Quick:
		return 2 + 2*(hosts%2)
	case Bisection:
		return 2
	case Cables:
		return 0
	}
	return 1
}

func (p Pattern) step(hosts, number int) (links []Link) {
	for i := range hosts {
		link, exists := p.link(hosts, number/2, i)
		if number%2 == 1 {
			link = link.reversed()
		}
		if exists && link.To < hosts && link.From < hosts {
			links = append(links, link)
		}
	}
	return links
}

// link is a round's ith, if it has one. Either end may lie past the last host, which then leaves the other idle.
func (p Pattern) link(hosts, round, i int) (Link, bool) {
	switch p {
	case AllPairs:
		// One host stays put while the others go round it. With an odd count it is nobody.
		circle := hosts - 1 + hosts%2
		if i == 0 {
			return Link{round, circle}, true
		}
		return Link{(round + i) % circle, (round + circle - i) % circle}, i <= circle/2
	case Quick:
		if round == 1 {
			return Link{0, hosts - 1}, i == 0
		}
		return Link{i, i + 1}, i%2 == 0
	case Ring:
		return Link{i, (i + 1) % hosts}, true
	case Bisection:
		return Link{i, i + (hosts+1)/2}, true
	case ManyToOne:
		return Link{i, 0}, i > 0
	}
	return Link{0, i}, i > 0
}
