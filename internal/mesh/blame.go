package mesh

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/internal/lists"
)

// Blame names one thing that is at fault.
type Blame struct {
	Kind  string   `json:"kind"`
	Hosts []string `json:"hosts"`
	// Card is the device and port, in a mesh of rails.
	Card   string `json:"card,omitzero"`
	Detail string `json:"detail"`
	// Parts are what is at fault in the subnet, or the few that may be. Hosts are then those of one bad link.
	Parts []Part `json:"parts,omitzero"`
	// Links counts the bad links that they explain, and Share is the median one against the typical link, or zero
	// if most failed.
	Links int     `json:"links,omitzero"`
	Share float64 `json:"share,omitzero"`
}

// The kinds of blame. A direction has one host when it is all that the host sends or receives, and otherwise two.
const (
	unreachableKind = "unreachable"
	hostKind        = "host"
	cardKind        = "card"
	directionKind   = "direction"
	pairKind        = "pair"
	// A group's hosts are fine among themselves, and bad with the rest.
	groupKind = "group"
	// A port has trained at a lower rate than its peers.
	portKind = "port"
)

// The two ways in which a host takes part in a link.
const (
	sending = iota
	receiving
)

// A hostTally counts a host's links each way, and lists those that are bad and not yet explained.
type hostTally struct {
	tested [2]int
	bad    [2][]Link
	// starved counts the links that tell nothing either way.
	starved int
}

// faulty holds when most of a host's links one way are bad, or half of them and most of the other way's.
func (s hostTally) faulty(way int) bool {
	halfBad := len(s.bad[way]) > 0 && s.tested[way] > 1 && 2*len(s.bad[way]) >= s.tested[way]
	return s.mostlyBad(way) || halfBad && s.mostlyBad(1-way)
}

// mostlyBad takes more than one partner.
func (s hostTally) mostlyBad(way int) bool {
	return len(s.bad[way]) > 1 && 2*len(s.bad[way]) > s.tested[way]
}

// weight goes by the share of bad links, since a sound host that met many bad ones may have more than any of them.
func (s hostTally) weight() (shares float64) {
	for way, bad := range s.bad {
		if s.faulty(way) {
			shares += float64(len(bad)) / float64(s.tested[way])
		}
	}
	return shares
}

// forget takes out a bad link that has been explained.
func (s *hostTally) forget(way int, l Link) {
	s.bad[way] = slices.DeleteFunc(s.bad[way], func(other Link) bool { return other == l })
	s.tested[way]--
}

func (m *Map) hostTallies(r *Rail) []hostTally {
	tallies := make([]hostTally, len(m.Hosts))
	for l := range r.links {
		if r.located.explained[l] {
			continue
		}
		grade := m.Grade(r, l)
		for way, host := range l.ends() {
			if grade == Starved {
				tallies[host].starved++
			} else if grade != Lost {
				tallies[host].tested[way]++
			}
			if grade >= Low {
				tallies[host].bad[way] = append(tallies[host].bad[way], l)
			}
		}
	}
	return tallies
}

// blame explains the bad links with as few faults as it can.
func (m *Map) blame() []Blame {
	blames := m.blameGone()
	for _, r := range m.Rails {
		blames = append(blames, m.blamePorts(r)...)
		blames = append(blames, r.located.blames...)
		suspects, rest := m.suspects(r)
		for _, group := range m.groups(r, suspects) {
			if found := m.blameGroup(r, group); found != nil {
				blames = append(blames, found...)
				rest = slices.DeleteFunc(rest, func(l Link) bool { return crosses(group, l) })
			}
		}
		blames = append(blames, m.blameLinks(r, rest)...)
	}
	return m.foldCards(blames)
}

// blameGone never returns nil, which stands for a mesh that did not reach its end.
func (m *Map) blameGone() []Blame {
	blames := []Blame{}
	for host, why := range m.Gone {
		if why != "" {
			blames = append(blames, Blame{Kind: unreachableKind, Hosts: []string{m.Hosts[host]}, Detail: why})
		}
	}
	return blames
}

// A suspect is a host that is faulty one way or both, with the bad links that this would explain.
type suspect struct {
	host   int
	links  []Link
	counts []string // in words, for each faulty way
}

func newSuspect(host int, s hostTally) suspect {
	found := suspect{host: host}
	for way, verb := range [2]string{sending: "sends", receiving: "receives"} {
		if s.faulty(way) {
			found.links = append(found.links, s.bad[way]...)
			found.counts = append(found.counts,
				fmt.Sprintf("%d of the %d links that it %s on", len(s.bad[way]), s.tested[way], verb))
		}
	}
	return found
}

// proof is a link that failed, or was found slow in a retest. No host is blamed without one.
func (s suspect) proof(r *Rail) (Link, bool) {
	if at := slices.IndexFunc(s.links, r.proven); at >= 0 {
		return s.links[at], true
	}
	return Link{}, false
}

// suspects come worst first, and each takes its links from the hosts after it. rest are the other bad links.
func (m *Map) suspects(r *Rail) (suspects []suspect, rest []Link) {
	tallies := m.hostTallies(r)
	for {
		worst := 0
		for host, s := range tallies {
			if s.weight() > tallies[worst].weight() {
				worst = host
			}
		}
		if tallies[worst].weight() == 0 {
			break
		}
		found := newSuspect(worst, tallies[worst])
		suspects = append(suspects, found)
		for _, l := range found.links {
			tallies[l.From].forget(sending, l)
			tallies[l.To].forget(receiving, l)
		}
	}
	return suspects, lists.FlatMap(tallies, func(s hostTally) []Link { return s.bad[sending] })
}

// unconfirmed counts the outliers that are not proven, and that no blamed host explains.
func (m *Map) unconfirmed() (count int) {
	for _, r := range m.Rails {
		suspects, links := m.suspects(r)
		for _, s := range suspects {
			if _, proven := s.proof(r); !proven || m.Blames == nil {
				links = append(links, s.links...)
			}
		}
		count += len(slices.DeleteFunc(links, r.proven))
	}
	return count
}

func (m *Map) blameHost(r *Rail, s suspect, proof Link) Blame {
	kind := hostKind
	switch {
	case len(s.counts) == 1:
		kind = directionKind
	case r.Name() != "":
		kind = cardKind
	}
	detail := strings.Join(s.counts, " and ") + " are bad; for one, " + m.Describe(r, proof)
	return Blame{Kind: kind, Hosts: []string{m.Hosts[s.host]}, Card: r.Name(), Detail: detail}
}

// blameLinks names those that are proven, and a pair once where both of its directions were.
func (m *Map) blameLinks(r *Rail, links []Link) (blames []Blame) {
	proven := lists.Filter(links, r.proven)
	for _, l := range proven {
		hosts := []string{m.Hosts[l.From], m.Hosts[l.To]}
		blame := Blame{Kind: directionKind, Hosts: hosts, Card: r.Name(), Detail: m.Describe(r, l)}
		if back := l.reversed(); slices.Contains(proven, back) {
			if l.From > l.To {
				continue
			}
			blame.Kind, blame.Detail = pairKind, blame.Detail+"; "+m.Describe(r, back)
		}
		blames = append(blames, blame)
	}
	return blames
}

// foldCards blames a host in place of its cards when all of them are at fault.
func (m *Map) foldCards(blames []Blame) []Blame {
	cards, folded := map[string]int{}, map[string]bool{}
	for _, blame := range blames {
		if blame.Kind == cardKind {
			cards[blame.Hosts[0]]++
		}
	}
	kept := blames[:0]
	for _, blame := range blames {
		switch host := blame.Hosts[0]; {
		case blame.Kind != cardKind || cards[host] < len(m.Rails):
			kept = append(kept, blame)
		case !folded[host]:
			folded[host] = true
			detail := "every card is at fault; on " + blame.Card + ", " + blame.Detail
			kept = append(kept, Blame{Kind: hostKind, Hosts: blame.Hosts, Detail: detail})
		}
	}
	return kept
}

// groups gathers the suspects that are fine with each other both ways, as the hosts behind one slow trunk are.
// A host that is itself at fault is fine with none, and so stands alone.
func (m *Map) groups(r *Rail, suspects []suspect) (groups [][]suspect) {
	for _, s := range suspects {
		at := slices.IndexFunc(groups, func(group []suspect) bool {
			l := Link{s.host, group[0].host}
			return m.Grade(r, l) == Fine && m.Grade(r, l.reversed()) == Fine
		})
		if at < 0 {
			groups = append(groups, []suspect{s})
		} else {
			groups[at] = append(groups[at], s)
		}
	}
	return groups
}

// blameGroup gives one blame, or none without proof.
func (m *Map) blameGroup(r *Rail, group []suspect) []Blame {
	slices.SortFunc(group, func(a, b suspect) int { return a.host - b.host })
	whole := suspect{links: lists.FlatMap(group, func(s suspect) []Link { return s.links })}
	names := lists.Map(group, func(s suspect) string { return m.Hosts[s.host] })
	proof, proven := whole.proof(r)
	switch {
	case !proven:
		return nil
	case len(group) == 1:
		return []Blame{m.blameHost(r, group[0], proof)}
	}
	detail := fmt.Sprintf("they are fine among themselves, but %d of their links with the rest are bad; for one, %s",
		len(whole.links), m.Describe(r, proof))
	return []Blame{{Kind: groupKind, Hosts: names, Card: r.Name(), Detail: detail}}
}

// oneWayBetween are the links between suspects that are bad in one direction only, which a stall may be.
func (m *Map) oneWayBetween(r *Rail, suspects []suspect) (links []Link) {
	for _, from := range suspects {
		for _, to := range suspects {
			if l := (Link{from.host, to.host}); m.Grade(r, l) >= Low && m.Grade(r, l.reversed()) == Fine {
				links = append(links, l)
			}
		}
	}
	return links
}

// crosses holds for a link between a group of several hosts and the rest.
func crosses(group []suspect, l Link) bool {
	inside := func(host int) bool { return slices.ContainsFunc(group, func(s suspect) bool { return s.host == host }) }
	return len(group) > 1 && inside(l.From) != inside(l.To)
}

// usualRate is the port rate that at least half of the hosts reach, or zero if none is known.
func (r *Rail) usualRate() float32 {
	rates := slices.Sorted(slices.Values(lists.NonZero(r.Rates)))
	if len(rates) == 0 {
		return 0
	}
	return rates[len(rates)/2]
}

// blamePorts names those that trained below the usual rate. Their links cannot, since they are judged among their like.
func (m *Map) blamePorts(r *Rail) (blames []Blame) {
	usual := r.usualRate()
	for host, rate := range r.Rates {
		if rate > 0 && rate < usual {
			detail := fmt.Sprintf("its rate is %g Gb/s and the usual one is %g; check its cable and the switch's port", rate, usual)
			blames = append(blames, Blame{Kind: portKind, Hosts: []string{m.Hosts[host]}, Card: r.Name(), Detail: detail})
		}
	}
	return blames
}

// fastPorts names those above the usual rate, in case it is all the others that are wrong.
func (m *Map) fastPorts(r *Rail) []string {
	var fast []string
	usual := r.usualRate()
	for host, rate := range r.Rates {
		if rate > usual {
			fast = append(fast, fmt.Sprintf("%s at %g", m.Hosts[host], rate))
		}
	}
	if fast == nil {
		return nil
	}
	return []string{r.sentence("Ports whose rate is above the usual %g Gb/s: %s.", usual, someOf(fast))}
}
