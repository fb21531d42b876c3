package mesh

import (
	"maps"
	"slices"

	"github.com/bandscope/bandscope/internal/lists"
)

// Implicated are the ends of the bad or starved links between hosts other than some suspects, such as those across a
// slow cable.
func (m *Map) Implicated(suspects map[string]bool) (hosts []string) {
	for _, r := range m.Rails {
		for l := range r.links {
			from, to := m.Hosts[l.From], m.Hosts[l.To]
			if m.Grade(r, l) >= Starved && !suspects[from] && !suspects[to] {
				hosts = append(hosts, from, to)
			}
		}
	}
	return lists.SortedDistinct(hosts)
}

// Forget takes out all that is known of some hosts, which a later mesh tests again. It reports whether a link is left.
func (m *Map) Forget(hosts map[string]bool) (remains bool) {
	forgotten := func(host string) bool { return hosts[host] }
	touched := func(l Link) bool { return hosts[m.Hosts[l.From]] || hosts[m.Hosts[l.To]] }
	for _, r := range m.Rails {
		for l := range r.links {
			if touched(l) {
				r.put(l, outcome{})
			} else {
				remains = true
			}
		}
		maps.DeleteFunc(r.retests, func(l Link, _ retest) bool { return touched(l) })
		// Only a host that kept failing has links skipped.
		r.Skipped = 0
	}
	for host, name := range m.Hosts {
		if hosts[name] {
			m.Gone[host] = ""
		}
	}
	m.Busy = lists.Filter(m.Busy, func(host string) bool { return !hosts[host] })
	m.Blames = slices.DeleteFunc(m.Blames, func(b Blame) bool { return slices.ContainsFunc(b.Hosts, forgotten) })
	return remains
}
