package mesh

import "slices"

// Map is all that a mesh has found. The history keeps its JSON.
type Map struct {
	Hosts   []string `json:"hosts"`
	Pattern Pattern  `json:"pattern"`
	// Given has each host's place in Hosts, in the order in which they were named, if Hosts are in order of leaf.
	Given []int `json:"given,omitzero"`
	// IsLatency means that the figures are medians in nanoseconds, and not bits a second.
	IsLatency bool `json:"latency"`
	// Threshold is the multiple of the typical figure past which a link is an outlier.
	Threshold float64 `json:"threshold"`
	// AgainstBest marks a stored mesh whose links were graded against the best one.
	AgainstBest bool `json:"against_best,omitzero"`
	// Gone has, for each host, why it took no further part, or "".
	Gone   []string `json:"gone"`
	Rails  []*Rail  `json:"rails"`
	Causes []string `json:"causes,omitzero"`
	// Totals has one for each step of a pattern whose tests run together on purpose.
	Totals []Total `json:"totals,omitzero"`
	// Blames is nil for a mesh that did not reach its end.
	Blames []Blame `json:"blames"`
	// Busy are the hosts whose pollers were starved in run after run.
	Busy []string `json:"busy,omitzero"`
	// Slowed are the links that were slow at first, and then fine alone. Faltered are those of a stored mesh
	// whose failure a run alone replaced.
	Slowed   LinkCount `json:"slowed,omitzero"`
	Faltered LinkCount `json:"faltered,omitzero"`
}

// LinkCount counts some links, and keeps one of them in words.
type LinkCount struct {
	Count   int    `json:"count"`
	Example string `json:"example"`
}

// Rail holds the cells of one card on every host, or of the card that each run picks.
type Rail struct {
	Device string `json:"device,omitzero"`
	Port   int    `json:"port,omitzero"`
	// Rates are the hosts' port rates in Gb/s, or zero.
	Rates []float32 `json:"rates_gbps"`
	// Skipped counts the links that were not run because one end kept failing.
	Skipped int `json:"skipped,omitzero"`
	// Omitted counts those of the pattern for which there was no time. They keep no mesh from passing.
	Omitted int `json:"omitted,omitzero"`
	// Typical has one for each class of links.
	Typical []Typical `json:"typical"`
	// Wiring is nil unless the subnet was asked for.
	Wiring *Wiring `json:"wiring,omitzero"`

	// routes are nil unless it was read, and in a stored mesh.
	routes  *routes
	located located
	rows    []row
	// members has each host's card by the host's name. It is nil unless the mesh has a Layout.
	members map[string]Card
	retests map[Link]retest
	// measured means that some test has run to its end.
	measured bool
}

// An outcome is how one link did. It is small, since 2,048 hosts have four million.
type outcome struct {
	figure float32
	// cause counts from one in the map's list, and is zero unless the test failed.
	cause uint16
	// alone means that nothing else ran at the time.
	alone bool
	// missed means that the run did not meet a threshold of the Spec, and unjudged that one could not be judged.
	missed, unjudged bool
	// inner means that the two ends were one host under two names.
	inner bool
	// starved tells, for the sender and the receiver, that its poller was kept off its core, or that its agent was
	// running a test for someone else.
	starved [2]bool
}

func (c outcome) tested() bool { return c.figure > 0 || c.cause > 0 || c.isStarved() }

func (c outcome) isStarved() bool { return c.starved != [2]bool{} }

// Total is what some tests moved together.
type Total struct {
	Rail          int     `json:"rail"`
	Tests         int     `json:"tests"`
	BitsPerSecond float64 `json:"bits_per_second"`
	// Fairness is Jain's index: 1 when all got the same, and 1/Tests when one got it all.
	Fairness float64 `json:"fairness"`
	// Back marks a bisection's step from the second half to the first.
	Back bool `json:"back,omitzero"`
}

func newRail(device string, port, hosts int) *Rail {
	return &Rail{
		Device: device, Port: port, Rates: make([]float32, hosts), Typical: []Typical{},
		rows: make([]row, hosts), retests: map[Link]retest{},
	}
}

func (r *Rail) at(l Link) outcome { return r.rows[l.From].at(l.To) }

func (r *Rail) put(l Link, cell outcome) {
	r.rows[l.From].put(l.To, cell, len(r.rows))
	r.measured = r.measured || cell.figure > 0 || cell.isStarved()
}

// set never replaces a failure: a retry can clear slowness, but not corrupt data or a failed request.
func (r *Rail) set(l Link, cell outcome) {
	if r.at(l).cause > 0 {
		return
	}
	r.put(l, cell)
	if cell.figure > 0 && !cell.isStarved() {
		r.estimate(l)
	}
}

func (m *Map) measured() bool {
	return slices.ContainsFunc(m.Rails, func(r *Rail) bool { return r.measured })
}

// mostCauses bounds the messages that are kept, which often differ only in a host's name.
const mostCauses = 1000

func (m *Map) cause(message string) uint16 {
	if len(m.Causes) >= mostCauses && !slices.Contains(m.Causes, message) {
		message = "it failed; run this pair alone for the cause"
	}
	if !slices.Contains(m.Causes, message) {
		m.Causes = append(m.Causes, message)
	}
	return uint16(slices.Index(m.Causes, message) + 1)
}

// links yields every link that has been tested.
func (r *Rail) links(yield func(Link) bool) {
	for from := range r.rows {
		for to := r.rows[from].next(0); to >= 0; to = r.rows[from].next(to + 1) {
			if !yield(Link{from, to}) {
				return
			}
		}
	}
}
