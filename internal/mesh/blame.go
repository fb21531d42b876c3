package mesh

import (
	"fmt"
	"slices"
	"strings"
)

// Blame names one thing that is at fault.
type Blame struct {
	// Kind is unreachable, host, card, direction or pair.
	Kind  string   `json:"kind"`
	Hosts []string `json:"hosts"`
	// Card is the device and port, in a mesh of rails.
	Card   string `json:"card,omitzero"`
	Detail string `json:"detail"`
}

// The two ways in which a host takes part in a link.
const (
	sending = iota
	receiving
)

// A standing counts a host's links each way, and lists those that are bad and not yet explained.
type standing struct {
	tested [2]int
	bad    [2][]Link
}

// faulty holds when most of a host's links one way are bad, with more than one partner.
func (s standing) faulty(way int) bool {
	return len(s.bad[way]) > 1 && 2*len(s.bad[way]) > s.tested[way]
}

// weight goes by the share of bad links, since a sound host that met many bad ones may have more than any of them.
func (s standing) weight() (shares float64) {
	for way, bad := range s.bad {
		if s.faulty(way) {
			shares += float64(len(bad)) / float64(s.tested[way])
		}
	}
	return shares
}

func (m *Map) standings(r *Rail) []standing {
	standings := make([]standing, len(m.Hosts))
	for l := range r.links {
		grade := m.Grade(r, l)
		for way, host := range [2]int{l.From, l.To} {
			if grade != Lost {
				standings[host].tested[way]++
			}
			if grade >= Low {
				standings[host].bad[way] = append(standings[host].bad[way], l)
			}
		}
	}
	return standings
}

// blame explains the bad links with as few faults as it can.
func (m *Map) blame() []Blame {
	blames := []Blame{}
	for host, why := range m.Gone {
		if why != "" {
			blames = append(blames, Blame{Kind: "unreachable", Hosts: m.Hosts[host : host+1], Detail: why})
		}
	}
	for _, r := range m.Rails {
		standings := m.standings(r)
		hosts, _ := m.blameHosts(r, standings)
		blames = append(append(blames, hosts...), m.blameLinks(r, standings)...)
	}
	return m.foldCards(blames)
}

func (m *Map) confirmed(r *Rail, links []Link) int {
	return slices.IndexFunc(links, func(l Link) bool { return r.at(l).alone })
}

// blameHosts takes the links that it explains out of standings. It blames no host before one of them has
// run alone, and gives some to run for each such host.
func (m *Map) blameHosts(r *Rail, standings []standing) (blames []Blame, owed []Link) {
	for {
		worst := 0
		for host, s := range standings {
			if s.weight() > standings[worst].weight() {
				worst = host
			}
		}
		s := standings[worst]
		if s.weight() == 0 {
			return blames, owed
		}
		blame, links := m.blameHost(r, worst, s)
		if at := m.confirmed(r, links); at >= 0 {
			blame.Detail += "; for one, " + m.Describe(r, links[at])
			blames = append(blames, blame)
		} else {
			owed = append(owed, links[:min(len(links), enoughProof)]...)
		}
		for _, l := range links {
			for way, host := range [2]int{l.From, l.To} {
				standings[host].bad[way] = slices.DeleteFunc(standings[host].bad[way], func(other Link) bool { return other == l })
				standings[host].tested[way]--
			}
		}
	}
}

func (m *Map) blameHost(r *Rail, host int, s standing) (blame Blame, explained []Link) {
	blame = Blame{Kind: "direction", Hosts: m.Hosts[host : host+1], Card: r.Name()}
	var parts []string
	for way, words := range [2]string{"that it sends on", "that it receives on"} {
		if s.faulty(way) {
			parts, explained = append(parts, fmt.Sprintf("%d of the %d links %s", len(s.bad[way]), s.tested[way], words)), append(explained, s.bad[way]...)
		}
	}
	if blame.Detail = strings.Join(parts, " and ") + " are bad"; len(parts) == 2 {
		blame.Kind = map[bool]string{true: "host", false: "card"}[blame.Card == ""]
	}
	return blame, explained
}

func (m *Map) blameLinks(r *Rail, standings []standing) (blames []Blame) {
	for _, s := range standings {
		for _, l := range s.bad[sending] {
			back := l.reversed()
			both := slices.Contains(standings[l.To].bad[sending], back) && r.at(back).alone
			blame := Blame{Kind: "direction", Hosts: []string{m.Hosts[l.From], m.Hosts[l.To]}, Card: r.Name(), Detail: m.Describe(r, l)}
			if both {
				blame.Kind, blame.Detail = "pair", blame.Detail+"; "+m.Describe(r, back)
			}
			if r.at(l).alone && (!both || l.From < l.To) {
				blames = append(blames, blame)
			}
		}
	}
	return blames
}

// foldCards blames a host in place of its cards when all of them are at fault.
func (m *Map) foldCards(blames []Blame) []Blame {
	cards := map[string]int{}
	for _, blame := range blames {
		if blame.Kind == "card" {
			cards[blame.Hosts[0]]++
		}
	}
	folded := blames[:0]
	for _, blame := range blames {
		switch count := cards[blame.Hosts[0]]; {
		case blame.Kind != "card" || count > 0 && count < len(m.Rails):
			folded = append(folded, blame)
		case count > 0:
			cards[blame.Hosts[0]] = 0
			folded = append(folded, Blame{Kind: "host", Hosts: blame.Hosts, Detail: "every card is at fault; on " + blame.Card + ", " + blame.Detail})
		}
	}
	return folded
}
