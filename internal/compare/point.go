package compare

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/stats"
	"github.com/bandscope/bandscope/internal/store"
	"github.com/bandscope/bandscope/internal/units"
)

// Point compares the two sides at one setting, size or link. It has no ratio if either lacks a figure there.
type Point struct {
	Name string `json:"point,omitzero"`
	A    Side   `json:"a"`
	B    Side   `json:"b"`
	// Figure is "bits_per_second" or "latency_p50_ns".
	Figure string `json:"figure,omitzero"`
	stats.Ratio
	// Performance is the ratio, inverted for latency so that more is always better.
	Performance float64 `json:"performance,omitzero"`
	Clear       bool    `json:"clear"`
	Verdict     string  `json:"verdict"`
	Gate        *Gate   `json:"gate,omitzero"`
}

// Side is the runs that have a figure at one point.
type Side struct {
	Name   string   `json:"name"`
	Runs   []string `json:"runs"`
	Median float64  `json:"median,omitzero"`
	// LeftOut counts the runs that failed or measured nothing.
	LeftOut int `json:"left_out,omitzero"`
	// Starved counts the runs in which a poller was kept off its core.
	Starved int `json:"starved,omitzero"`

	records []*history.Record
	figures []float64
	// failure is why the first run was left out, and unsupported counts those that could not be tried.
	failure     string
	unsupported int
}

func (s *Side) add(found sample) {
	if found.figure <= 0 {
		s.LeftOut, s.failure = s.LeftOut+1, cmp.Or(s.failure, found.failure, "it measured nothing")
		if found.record.Status == model.Unsupported {
			s.unsupported++
		}
		return
	}
	s.records = append(s.records, found.record)
	s.figures = append(s.figures, found.figure)
	s.Runs = append(s.Runs, found.record.ID)
	if found.starved {
		s.Starved++
	}
}

// absent is true where a side ran nothing, or nothing that it could.
func (s Side) absent() bool { return s.figures == nil && s.LeftOut == s.unsupported }

// pointsOf has A's points in their order, and then those that only B has.
func pointsOf(names [2]string, samples [2][]sample) (points []Point, err error) {
	places := map[string]int{}
	for side := range samples {
		for _, found := range samples[side] {
			at, known := places[found.point]
			if !known {
				at, places[found.point] = len(points), len(points)
				points = append(points, Point{
					Name: found.point, A: Side{Name: names[0], Runs: []string{}}, B: Side{Name: names[1], Runs: []string{}},
				})
			}
			points[at].sides()[side].add(found)
		}
	}
	for i := 0; i < len(points) && err == nil; i++ {
		err = points[i].compare()
	}
	return points, err
}

func (p *Point) sides() [2]*Side { return [2]*Side{&p.A, &p.B} }

func (p *Point) measured() bool { return p.A.figures != nil && p.B.figures != nil }

func (p *Point) isLatency() bool { return p.Figure == latencyFigure }

const bandwidthFigure, latencyFigure = "bits_per_second", "latency_p50_ns"

func (p *Point) compare() error {
	for _, side := range p.sides() {
		if side.figures == nil {
			continue
		}
		side.Median, p.Figure = stats.MiddleOf(side.figures), bandwidthFigure
		if isLatency(side.records[0]) {
			p.Figure = latencyFigure
		}
	}
	if !p.measured() {
		p.Verdict = p.lack()
		return nil
	}
	if a, b := p.A.records[0], p.B.records[0]; !sameMeasure(a, b) {
		return fmt.Errorf("%q measured %s and %q %s, which cannot be compared", p.A.Name, measure(a), p.B.Name, measure(b))
	}
	if p.consecutive() {
		p.setRatio(stats.Consecutive(p.A.figures, p.B.figures))
	} else {
		p.setRatio(stats.Unpaired(p.A.figures, p.B.figures))
	}
	return nil
}

func (p *Point) setRatio(ratio stats.Ratio) {
	p.Ratio, p.Performance = ratio, ratio.Value
	p.Clear, p.Verdict = ratio.Clear(), report.Verdict(ratio, p.isLatency())
	if p.isLatency() {
		p.Performance = 1 / ratio.Value
	}
}

// lack says which side has no figure, and why.
func (p *Point) lack() string {
	name, side := "B", p.B
	if side.figures != nil || side.absent() && p.A.figures == nil && p.A.LeftOut > 0 {
		name, side = "A", p.A
	}
	return name + " has no figure: " + cmp.Or(side.failure, "it did not run this")
}

// consecutive reports whether one side's runs all began before any of the other's.
func (p *Point) consecutive() bool {
	byStart := func(a, b *history.Record) int { return a.Started.Compare(b.Started) }
	before := func(first, second Side) bool {
		return byStart(slices.MaxFunc(first.records, byStart), slices.MinFunc(second.records, byStart)) < 0
	}
	return before(p.A, p.B) || before(p.B, p.A)
}

// worstFirst orders the points that have a ratio by it, and puts the others after them.
func worstFirst(a, b Point) int {
	return cmp.Compare(cmp.Or(a.Performance, math.Inf(1)), cmp.Or(b.Performance, math.Inf(1)))
}

// A sample is what one run measured at one point. Without a figure, it has a failure.
type sample struct {
	point   string
	record  *history.Record
	figure  float64
	failure string
	starved bool
}

// samples parts each side's runs by point, and sets what a point is called.
func (c *Comparison) samples(names [2]string) (samples [2][]sample, err error) {
	has := func(is func(history.Record) bool) bool {
		return slices.ContainsFunc(c.records[0], is) || slices.ContainsFunc(c.records[1], is)
	}
	isMesh := func(r history.Record) bool { return r.Mesh != nil || r.Link != nil }
	if has(isMesh) {
		if has(func(r history.Record) bool { return !isMesh(r) }) {
			return samples, fmt.Errorf("of the runs of %q and %q only some are meshes, so they cannot be compared",
				names[0], names[1])
		}
		c.unit = "link"
		if samples = [2][]sample{linkSamples(c.records[0]), linkSamples(c.records[1])}; samples[0] == nil {
			err = fmt.Errorf("%q is no evidence: it tested no link", names[0])
		}
		return samples, err
	}
	axes := axesOf(c.records)
	if axes == nil && has(func(r history.Record) bool { return r.Result.Sizes != nil }) {
		c.unit = "size"
	}
	for side, records := range c.records {
		for i := range records {
			samples[side] = append(samples[side], runSamples(&records[i], axes)...)
		}
	}
	return samples, nil
}

// axesOf names the options that tell the points of either side apart. One that only follows another,
// as signalling follows the size, is left out, so that the sides may differ in it.
func axesOf(sides [2][]history.Record) (axes []string) {
	settings := [2][]store.Options{usedBy(sides[0]), usedBy(sides[1])}
	points := func(axes []string) (count int) {
		for _, side := range settings {
			count += len(lists.GroupBy(side, func(used store.Options) string { return pointName(used, axes) }))
		}
		return count
	}
	for _, option := range spec.Options() {
		if more := append(slices.Clip(axes), option.Name); option.Name != history.FlowLabel && points(more) > points(axes) {
			axes = more
		}
	}
	return axes
}

// usedBy leaves out the runs that measured nothing, which may have ended before their defaults were chosen.
func usedBy(records []history.Record) []store.Options {
	used := map[store.Options]bool{}
	for i := range records {
		if records[i].HasFigure() {
			used[records[i].Used] = true
		}
	}
	return slices.Collect(maps.Keys(used))
}

func pointName(used store.Options, axes []string) string {
	parts := lists.Map(axes, func(axis string) string { return axis + " " + cmp.Or(used.Get(axis), unset) })
	return strings.Join(parts, ", ")
}

func runSample(r *history.Record, point string) sample {
	found := sample{point: point, record: r, starved: r.Result.Local.Starved || r.Result.Peer.Starved}
	if r.HasFigure() {
		found.figure = r.Figure
	} else {
		found.failure = r.Reason()
	}
	return found
}

func runSamples(r *history.Record, axes []string) (samples []sample) {
	whole := runSample(r, pointName(r.Used, axes))
	if r.Result.Sizes == nil {
		return []sample{whole}
	}
	for _, size := range r.Result.Sizes {
		each := whole
		each.point = report.Join(", ", whole.point, "size "+units.Bytes(size.Size))
		if r.Result.Error == "" {
			each.figure = store.Figure(model.Result{Setup: r.Result.Setup, Figures: size.Figures})
		}
		samples = append(samples, each)
	}
	return samples
}

func linkSamples(records []history.Record) (samples []sample) {
	var printed []*history.Record
	for i := range records {
		if r := &records[i]; r.Mesh != nil {
			samples = append(samples, storedLinks(r)...)
		} else {
			printed = append(printed, r)
		}
	}
	byMesh := lists.GroupBy(printed, func(r *history.Record) *model.Verdict { return r.Link.Mesh })
	return append(samples, lists.FlatMap(byMesh, printedLinks)...)
}

func linkName(from, to, rail string, severalRails bool) string {
	if severalRails {
		return from + " → " + to + " on " + rail
	}
	return from + " → " + to
}

func storedLinks(r *history.Record) (samples []sample) {
	m := r.Mesh.Map
	for _, rail := range m.Rails {
		for link := range m.Entries(rail) {
			name := linkName(m.Hosts[link.From], m.Hosts[link.To], rail.Name(), len(m.Rails) > 1)
			samples = append(samples, sample{name, r, link.Figure, link.Failure, link.Grade == mesh.Starved})
		}
	}
	return samples
}

// printedLinks reads the runs of one `mesh --json`. As in the mesh itself, a link's last run counts.
func printedLinks(runs []*history.Record) []sample {
	railOf := func(r *history.Record) string {
		return (&mesh.Rail{Device: r.Result.Spec.Device, Port: r.Result.Spec.Port}).Name()
	}
	rails := map[[2]string]string{}
	var severalRails bool
	for _, r := range runs {
		if ends := [2]string{r.Link.From, r.Link.To}; r.HasFigure() {
			rails[ends] = cmp.Or(rails[ends], railOf(r))
			severalRails = severalRails || rails[ends] != railOf(r)
		}
	}
	samples := lists.Map(runs, func(r *history.Record) sample {
		return runSample(r, linkName(r.Link.From, r.Link.To, railOf(r), severalRails))
	})
	byLink := lists.GroupBy(samples, func(found sample) string { return found.point })
	return lists.Map(byLink, func(repeats []sample) sample { return repeats[len(repeats)-1] })
}
