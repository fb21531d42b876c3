// Package compare says whether one set of runs did better than another, and what else differed.
package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/engine"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/stats"
	"github.com/bandscope/bandscope/internal/units"
)

// Comparison is B's figure over A's.
type Comparison struct {
	A Side `json:"a"`
	B Side `json:"b"`
	// Figure is "bits_per_second" or "latency_p50_ns".
	Figure string `json:"figure"`
	stats.Ratio
	// Performance is the ratio, inverted for latency so that more is always better.
	Performance float64      `json:"performance"`
	Clear       bool         `json:"clear"`
	Verdict     string       `json:"verdict"`
	Options     []Difference `json:"options"`
	Hosts       []Difference `json:"hosts"`
	Notes       []string     `json:"notes,omitzero"`
	Gate        *Gate        `json:"gate,omitzero"`
}

// Side is the runs that count as evidence for one setting.
type Side struct {
	Name   string   `json:"name"`
	Runs   []string `json:"runs"`
	Median float64  `json:"median"`
	// LeftOut counts the runs that failed or measured nothing.
	LeftOut int `json:"left_out,omitzero"`

	records []history.Record
	figures []float64
}

// Named compares the runs that two names stand for.
func Named(index history.Index, names [2]string) (Comparison, error) {
	var sides [2][]history.Record
	for i, name := range names {
		var err error
		if sides[i], err = index.Records(name); err != nil {
			return Comparison{}, err
		}
	}
	// Names from one group must still stand for different runs, so each rule is narrower than the last.
	for _, ignored := range []string{flowLabels, ""} {
		wide := [2][]history.Record{withRepeats(index, names[0], sides[0], ignored), withRepeats(index, names[1], sides[1], ignored)}
		if !overlap(wide) {
			return between(names, wide)
		}
	}
	c, err := between(names, sides)
	if overlap(sides) {
		c.Notes = append(c.Notes, "A and B have runs in common.")
	} else {
		c.Notes = append(c.Notes, "A and B are from one repeat, so neither stands for the rest of it.")
	}
	return c, err
}

// flowLabels differ between the pairs of an A/B, whose runs are still of one setting.
const flowLabels = "flow-label"

func withRepeats(index history.Index, name string, records []history.Record, ignored string) []history.Record {
	run := records[0]
	if len(records) > 1 || run.Group == "" || name == run.Label || history.IsFile(name) {
		return records
	}
	repeats := index.Load(index.Where(func(e history.Entry) bool {
		return e.Group == run.Group && e.ID != run.ID && e.Peer == run.Peer && sameSetting(e, run.Entry, ignored)
	}))
	return append(repeats, run)
}

// sameSetting reports whether two runs were given the same options, but for one.
func sameSetting(a, b history.Entry, ignored string) bool {
	return !slices.ContainsFunc(engine.Options(), func(o engine.Option) bool {
		return o.Name != ignored && a.Given[o.Name] != b.Given[o.Name]
	})
}

func overlap(sides [2][]history.Record) bool {
	return slices.ContainsFunc(sides[0], func(a history.Record) bool {
		return slices.ContainsFunc(sides[1], func(b history.Record) bool { return a.ID == b.ID && a.Figure == b.Figure })
	})
}

// between compares two sets of runs, each of one setting.
func between(names [2]string, records [2][]history.Record) (c Comparison, err error) {
	if c.A, err = newSide(names[0], records[0]); err != nil {
		return c, err
	}
	if c.B, err = newSide(names[1], records[1]); err != nil {
		return c, err
	}
	a, b := c.A.records[0], c.B.records[0]
	if measure(a) != measure(b) {
		return c, fmt.Errorf("%q measured %s and %q %s, which cannot be compared", names[0], measure(a), names[1], measure(b))
	}
	c.Ratio = stats.Unpaired(c.A.figures, c.B.figures)
	c.Figure, c.Performance = "bits_per_second", c.Value
	if a.IsLatency() {
		c.Figure, c.Performance = "latency_p50_ns", 1/c.Value
	}
	c.Clear, c.Verdict = c.Ratio.Clear(), report.Verdict(c.Ratio, a.IsLatency())
	c.Options, c.Hosts = differences(c.A, c.B, optionFacts), differences(c.A, c.B, hostFacts)
	if a.Result.Unconfirmed != b.Result.Unconfirmed {
		c.Notes = append(c.Notes, "One side's figure is the sent rate, and the other's is what arrived.")
	}
	return c, nil
}

func measure(r history.Record) string {
	if r.IsLatency() {
		return strings.ToLower(report.LatencyTitle(r.Kind, r.Result.Spec)) + " latency"
	}
	return "bandwidth"
}

func newSide(name string, records []history.Record) (Side, error) {
	side := Side{Name: name}
	for _, record := range records {
		if !record.IsEvidence() {
			side.LeftOut++
			continue
		}
		side.records = append(side.records, record)
		side.figures = append(side.figures, record.Figure)
		side.Runs = append(side.Runs, record.ID)
	}
	if side.records == nil {
		return side, fmt.Errorf("%q is no evidence: %s failed or measured nothing", name, units.Several(len(records), "run"))
	}
	for _, option := range engine.Options() {
		first := side.records[0].Used.Get(option.Name)
		for _, record := range side.records {
			if value := record.Used.Get(option.Name); value != first && option.Name != flowLabels {
				return side, fmt.Errorf("%q holds runs of different settings (%s %s and %s); name the runs of one",
					name, option.Name, cmp.Or(first, "none"), cmp.Or(value, "none"))
			}
		}
	}
	side.Median = stats.MedianOf(side.figures).Value
	return side, nil
}
