package mesh

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bandscope/bandscope/internal/stats"
)

// Reading is a link's figure, and that as a multiple of the one that it is held against. Either may be zero.
func (m *Map) Reading(r *Rail, l Link) (figure, share float64) {
	figure = float64(r.at(l).figure)
	if figure > 0 && r.reference(l) > 0 {
		share = figure / r.reference(l)
	}
	return figure, share
}

// shares are the Reading of those of some links that have one.
func (m *Map) shares(r *Rail, links []Link) (shares []float64) {
	for _, l := range links {
		if _, share := m.Reading(r, l); share > 0 {
			shares = append(shares, share)
		}
	}
	return shares
}

// Share words one that Reading gave.
func (m *Map) Share(share float64) string {
	if m.IsLatency {
		return fmt.Sprintf("%.1fx", share)
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

// Goal gives the typical figure of a rail's commonest links, and the multiple of it past which one is an outlier.
// Both are zero until there is a figure, and the multiple is for a pattern that grades no link.
func (m *Map) Goal(r *Rail) (typical, share float64) {
	if len(r.Typical) == 0 {
		return 0, 0
	}
	t := slices.MaxFunc(r.Typical, func(a, b Typical) int { return cmp.Compare(a.Links, b.Links) })
	if m.Pattern.shares() || t.Figure <= 0 {
		return t.Figure, 0
	}
	return t.Figure, m.figureOf(-m.marginFor(t))
}

// Medians are those of the figures that a host sent and received with, or zero.
func (m *Map) Medians(r *Rail, host int) (medians [2]float64) {
	for way := range medians {
		var figures []float64
		for other := range m.Hosts {
			if cell := r.at([2]Link{sending: {host, other}, receiving: {other, host}}[way]); cell.figure > 0 {
				figures = append(figures, float64(cell.figure))
			}
		}
		medians[way] = stats.MiddleOf(figures)
	}
	return medians
}

// RailGrades has the grade of each rail's worst link, and picks the worst rail: the one with the most failed links,
// or among equals the most of the next grade.
func (m *Map) RailGrades() (grades []Grade, worst int) {
	var most [Failed - Fine]int
	for number, r := range m.Rails {
		var counts [Failed - Fine]int
		grade := Untested
		for l := range r.links {
			found := m.Grade(r, l)
			if grade = max(grade, found); found > Fine {
				counts[Failed-found]++
			}
		}
		grades = append(grades, grade)
		if slices.Compare(counts[:], most[:]) > 0 {
			worst, most = number, counts
		}
	}
	return grades, worst
}

// LatestRail is the last that has a figure, since they run one after another.
func (m *Map) LatestRail() (latest int) {
	for number, r := range m.Rails {
		if r.measured {
			latest = number
		}
	}
	return latest
}

// Order gives the step, from 1, in which each of the pattern's links is tested.
func (p Pattern) Order(hosts int) map[Link]int {
	order := map[Link]int{}
	for number := range p.Steps(hosts) {
		for _, l := range p.step(hosts, number) {
			order[l] = number + 1
		}
	}
	return order
}
