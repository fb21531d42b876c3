package drift

import (
	"slices"
	"strings"

	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/units"
)

// A Finding is the part of an acceptance's that names the fault. Its evidence stays in the acceptance.
type Finding struct {
	Status     doctor.Status `json:"status"`
	Kind       string        `json:"kind"`
	SwitchPort string        `json:"switch_port,omitzero"`
	Summary    string        `json:"summary"`

	// rank is its place among its acceptance's findings.
	rank int
}

// A fault is what makes two findings the same. Their words are not, since those hold figures.
type fault struct {
	place
	kind, part string
}

// faultsOf has one for each card of each host, since a finding may gain or lose some. names gives B's name for a host.
func faultsOf(f accept.Finding, names map[string]string) (faults []fault) {
	if len(f.Hosts) == 0 {
		return []fault{{place{}, f.Kind, f.SwitchPort + f.Card}}
	}
	for _, host := range f.Hosts {
		if renamed, known := names[host]; known {
			host = renamed
		}
		cards, _, _ := strings.Cut(f.Card, " and ")
		for card := range strings.SplitSeq(cards, ", ") {
			faults = append(faults, fault{place: place{host, strings.TrimSuffix(card, "/1")}, kind: f.Kind})
		}
	}
	return faults
}

// failing tells of each fault whether it fails the cluster.
func failing(findings []accept.Finding, names map[string]string) map[fault]bool {
	fails := map[fault]bool{}
	for _, finding := range findings {
		for _, fault := range faultsOf(finding, names) {
			fails[fault] = fails[fault] || finding.Status == doctor.Fail
		}
	}
	return fails
}

func (c *Comparison) compareFindings(worse, better entries) (added, cleared int) {
	names := map[string]string{}
	for _, host := range c.hosts {
		if host.a != nil {
			names[host.a.Name] = host.name
		}
	}
	return c.newFindings(worse, failing(c.A.whole.Findings, names)), c.clearedFindings(better, names)
}

// unreached are the hosts of which one side knows nothing.
func (c *Comparison) unreached(side func(hostPair) *accept.Host) map[string]bool {
	names := map[string]bool{}
	for _, host := range c.hosts {
		names[host.name] = side(host) == nil || side(host).Gone != ""
	}
	return names
}

// newFindings counts a warning that has become a failure too.
func (c *Comparison) newFindings(worse entries, inA map[fault]bool) (added int) {
	unseen := c.unreached(func(h hostPair) *accept.Host { return h.a })
	for rank, finding := range c.B.whole.Findings {
		warns := finding.Status != doctor.Fail
		// A host that is back, with a warning that it shares with others, has not got worse.
		isShared := warns && slices.ContainsFunc(finding.Hosts, func(host string) bool { return !unseen[host] })
		faults := slices.DeleteFunc(faultsOf(finding, nil), func(f fault) bool {
			failed, known := inA[f]
			return known && (failed || warns) || isShared && unseen[f.Host]
		})
		if worse.add(faults, finding, rank) {
			added++
		}
	}
	if lasting := len(c.B.whole.Findings) - added; lasting > 0 {
		c.note("Both have %s.", units.Several(lasting, "finding"))
	}
	return added
}

// clearedFindings are only those that B looked for.
func (c *Comparison) clearedFindings(better entries, names map[string]string) (cleared int) {
	inB, unreached := failing(c.B.whole.Findings, nil), c.unreached(func(h hostPair) *accept.Host { return h.b })
	var unchecked int
	for rank, finding := range c.A.whole.Findings {
		faults := slices.DeleteFunc(faultsOf(finding, names), func(f fault) bool {
			_, lasts := inB[f]
			return lasts
		})
		absent := len(faults)
		faults = slices.DeleteFunc(faults, func(f fault) bool {
			return unreached[f.Host] || !c.repeated(finding.Steps) || finding.RestsOnTraffic() && c.leftInDoubt(f.Host)
		})
		if better.add(faults, finding, rank) {
			cleared++
		} else if absent > 0 {
			unchecked++
		}
	}
	if unchecked > 0 {
		c.note("B did not test for %s of A, so nothing shows a repair.", units.Several(unchecked, "finding"))
	}
	return cleared
}

// leftInDoubt reports whether B could not judge a host, or for no host the cluster, as when it was busy.
func (c *Comparison) leftInDoubt(name string) bool {
	isDoubted := func(host accept.Host) bool { return host.Name == name && c.B.doubts(&host) }
	return c.B.whole.Unjudged != nil && (name == "" || slices.ContainsFunc(c.B.whole.Hosts, isDoubted))
}

// repeated reports whether B finished each of the steps.
func (c *Comparison) repeated(steps []accept.StepName) bool {
	done := stepsDone(c.B.whole)
	return !slices.ContainsFunc(steps, func(step accept.StepName) bool {
		return !slices.Contains(done, step) && slices.Contains(stepsDone(c.A.whole), step)
	})
}

func (all entries) add(faults []fault, f accept.Finding, rank int) (hasAny bool) {
	for _, fault := range faults {
		entry := all.at(fault.place)
		entry.Findings = append(entry.Findings, Finding{f.Status, f.Kind, f.SwitchPort, f.Summary, rank})
	}
	return len(faults) > 0
}
