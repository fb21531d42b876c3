// Package compare says whether one set of runs did better than another, and what else differed.
package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/analysis"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/store"
	"github.com/bandscope/bandscope/internal/units"
)

// Comparison is B's figure over A's.
type Comparison struct {
	// Point is the only one, or else the one where B did worst. Its Gate is that of the whole.
	Point
	Options []report.Difference `json:"options"`
	Hosts   []report.Difference `json:"hosts"`
	Notes   []string            `json:"notes,omitzero"`
	// Points are those of a sweep, the sizes of a set or the links of a mesh.
	Points []Point `json:"points,omitzero"`

	records [2][]history.Record
	// unit is what a point is called.
	unit string
	// ungateable says why the sides may be looked at together, but not gated.
	ungateable error
}

// between compares two sets of runs. Until Usable or FailBelow has been asked, it may hold no ratio.
func between(names [2]string, records [2][]history.Record) (Comparison, error) {
	c := Comparison{records: records, unit: "point", Options: []report.Difference{}, Hosts: []report.Difference{}}
	samples, err := c.samples(names)
	if err != nil {
		return c, err
	}
	if c.Points, err = pointsOf(names, samples); err != nil {
		return c, err
	}
	c.Point = slices.MinFunc(c.Points, worstFirst)
	if len(c.Points) == 1 && c.Name == "" {
		c.Points = nil
	} else if c.unit == "size" {
		// The figure of a run with a set of sizes is that of its last.
		if last := c.Points[len(c.Points)-1]; last.measured() {
			c.Point = last
		}
	}
	if c.measured() {
		c.Options = optionDifferences(c.A.records, c.B.records)
		c.Hosts = differences(c.A.records, c.B.records, hostFacts)
	}
	c.Notes = c.notes()
	return c, nil
}

// all has every point, however few.
func (c *Comparison) all() []Point {
	if c.Points == nil {
		return []Point{c.Point}
	}
	return c.Points
}

// Usable is nil if the sides have a figure to compare at some point.
func (c *Comparison) Usable() error {
	if c.measured() {
		return nil
	}
	if err := cmp.Or(c.checkFigures(0), c.checkFigures(1)); err != nil {
		return err
	}
	return fmt.Errorf("%q and %q have no %s in common, so they cannot be compared", c.A.Name, c.B.Name, c.unit)
}

// checkFigures is nil if a side has a figure at some point.
func (c *Comparison) checkFigures(side int) error {
	var leftOut int
	for _, point := range c.all() {
		if point.sides()[side].figures != nil {
			return nil
		}
		leftOut += point.sides()[side].LeftOut
	}
	return fmt.Errorf("%q is no evidence: %s failed or measured nothing",
		c.sides()[side].Name, units.Several(leftOut, "run"))
}

func (c *Comparison) notes() (notes []string) {
	if c.measured() && c.A.records[0].Result.Unconfirmed != c.B.records[0].Result.Unconfirmed {
		notes = append(notes, "One side's figure is the sent rate, and the other's is what arrived.")
	}
	if c.High != 0 && c.consecutive() {
		notes = append(notes, "One side ended before the other began, so the interval allows for drift. An A/B's is narrower.")
	}
	var starved [2]int
	for _, point := range c.all() {
		starved[0], starved[1] = starved[0]+point.A.Starved, starved[1]+point.B.Starved
	}
	for i, side := range []string{"A", "B"} {
		if failed := failures(c.records[i]); failed != "" {
			notes = append(notes, side+" has "+failed)
		}
		if starved[i] > 0 {
			notes = append(notes, fmt.Sprintf("In %s of %s a poller was kept off its core, so the figure is of a busy host and not of the fabric.",
				units.Several(starved[i], "run"), side))
		}
	}
	return notes
}

// failures is such as "2 failed runs: " and the first reason. What was unsupported never ran, and
// the runs of a mesh are its own to judge, so both count only at their points.
func failures(records []history.Record) string {
	var count int
	var reason string
	judged := map[*model.Verdict]bool{}
	for _, r := range records {
		switch {
		case r.Link != nil && *r.Link.Mesh == model.VerdictFailed && !judged[r.Link.Mesh]:
			count++
			judged[r.Link.Mesh] = true
			reason = cmp.Or(reason, "the mesh did not pass")
		case r.Link == nil && r.Verdict == model.VerdictFailed && r.Status != model.Unsupported:
			count, reason = count+1, cmp.Or(reason, r.Reason())
		case r.Link == nil && r.Mesh == nil && lossOf(r.Result) != "":
			count, reason = count+1, cmp.Or(reason, lossOf(r.Result))
		}
	}
	if count == 0 {
		return ""
	}
	return units.Several(count, "failed run") + ": " + strings.TrimSuffix(reason, ".") + "."
}

// lossOf words a loss that no gated run may have. The times of a latency test leave its lost pings out.
func lossOf(run model.Result) string {
	run.Spec = spec.WithLossLimit(run.Spec)
	run.Sizes = slices.Clone(run.Sizes)
	analysis.Judge(&run)
	return strings.Join(run.Missed, " ")
}

// isLatency also knows of a mesh, whose record has no times of its own.
func isLatency(r *history.Record) bool { return r.IsLatency() || r.Mesh != nil && r.Mesh.Map.IsLatency }

func sameMeasure(a, b *history.Record) bool {
	if a.Mesh != nil || b.Mesh != nil {
		return isLatency(a) == isLatency(b)
	}
	return measure(a) == measure(b)
}

func measure(r *history.Record) string {
	switch {
	case r.IsLatency():
		return strings.ToLower(report.LatencyTitle(r.LatencyKind, r.Result.Spec)) + " latency"
	case isLatency(r):
		return "latency"
	}
	return "bandwidth"
}

// differences leaves out a fact that one side does not know.
func differences(a, b []*history.Record, facts func(*history.Record) []report.Fact) []report.Difference {
	found := []report.Difference{}
	ofA, ofB := values(a, facts), values(b, facts)
	// The run with the most rails has every label.
	widest := slices.MaxFunc(a, func(x, y *history.Record) int { return len(x.Result.Rails) - len(y.Result.Rails) })
	for _, fact := range facts(widest) {
		if from, to := ofA[fact.Label], ofB[fact.Label]; from != nil && to != nil && !slices.Equal(from, to) {
			found = append(found, report.Difference{Name: fact.Label, A: strings.Join(from, " or "), B: strings.Join(to, " or ")})
		}
	}
	return found
}

func values(records []*history.Record, facts func(*history.Record) []report.Fact) map[string][]string {
	values := map[string][]string{}
	for _, record := range records {
		for _, fact := range facts(record) {
			if at, found := slices.BinarySearch(values[fact.Label], fact.Text); !found && fact.Text != "" {
				values[fact.Label] = slices.Insert(values[fact.Label], at, fact.Text)
			}
		}
	}
	return values
}

func optionDifferences(a, b []*history.Record) []report.Difference {
	found := differences(onePerSetting(a), onePerSetting(b), optionFacts)
	// A mesh's record lacks the defaults that a printed run has, which is no difference.
	return slices.DeleteFunc(found, func(d report.Difference) bool {
		return a[0].Mesh != nil && b[0].Mesh == nil && d.A == unset || b[0].Mesh != nil && a[0].Mesh == nil && d.B == unset
	})
}

// unset stands for the value of an option that has none.
const unset = "none"

// onePerSetting spares thousands of like runs the reading of every option.
func onePerSetting(records []*history.Record) []*history.Record {
	return lists.DistinctBy(records, func(r *history.Record) store.Options { return r.Used })
}

func optionFacts(r *history.Record) []report.Fact {
	return lists.Map(spec.Options(), func(option spec.Option) report.Fact {
		return report.Fact{Label: option.Name, Text: cmp.Or(r.Used.Get(option.Name), unset)}
	})
}

func hostFacts(record *history.Record) (facts []report.Fact) {
	r := &record.Result
	for rail := range max(1, len(r.Rails)) {
		var prefix string
		if rail == 1 {
			prefix = "second "
		} else if rail > 1 {
			prefix = fmt.Sprintf("rail %d ", rail+1)
		}
		facts = append(facts, endFacts(prefix+"local", report.EndOn(r.Setup, rail, false), r.Hosts[0])...)
		facts = append(facts, endFacts(prefix+"peer", report.EndOn(r.Setup, rail, true), r.Hosts[1])...)
	}
	return facts
}

func endFacts(role string, end model.End, host model.Host) (facts []report.Fact) {
	device := lists.First(host.Devices, func(d model.Device) bool { return d.Name == end.Device })
	var model, link, iommu string
	if card := device.Card; card != nil {
		model, iommu = cmp.Or(card.Own().Model, card.Own().ID), card.IOMMU
		var links []string
		for _, hop := range card.Path {
			if hop.Link.Gbps() > 0 && !hop.Emulated {
				links = append(links, hop.Link.String())
			}
		}
		link = strings.Join(slices.Compact(links), " behind ")
	}
	for _, fact := range [][2]string{
		{"host", end.Host}, {"device", end.Device}, {"model", model},
		{"driver", device.Driver}, {"firmware", device.Firmware},
		{"rate", report.Known("%g Gb/s", end.RateGbps)}, {"PFC", end.PFC}, {"PCIe link", link}, {"IOMMU", iommu},
	} {
		facts = append(facts, report.Fact{Label: role + " " + fact[0], Text: fact[1]})
	}
	return facts
}
