package subnetview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/topology"
	"github.com/bandscope/bandscope/internal/units"
)

// A Watch follows every cabled port through readings of its counters.
type Watch struct {
	Subnet *topology.Subnet
	Ports  []topology.End

	last map[topology.End]topology.Counters
	// errors add up from the first reading, since a fault that shows for one interval is easily missed.
	errors map[topology.End]map[string]uint64
}

// NewWatch has had no reading.
func NewWatch(s *topology.Subnet) *Watch {
	return &Watch{s, s.Cabled(), map[topology.End]topology.Counters{}, map[topology.End]map[string]uint64{}}
}

// A RankedPort is a port, and what it did.
type RankedPort struct {
	place
	To place `json:"to"`
	topology.Traffic
	// Share is the part of its cable's rate that it sent.
	Share float64 `json:"share,omitzero"`

	end topology.End
}

// A Ranking has the first few ports by each measure, of those that did any of it.
type Ranking struct {
	Schema     int       `json:"schema"`
	Time       time.Time `json:"time"`
	Ports      int       `json:"ports"`
	Unanswered int       `json:"unanswered"`
	// WithoutBytes and WithoutWaits count the ports that answered, and whose counters do not tell those.
	WithoutBytes int          `json:"without_bytes"`
	WithoutWaits int          `json:"without_waits"`
	Busiest      []RankedPort `json:"busiest"`
	Congested    []RankedPort `json:"congested"`
	Faulty       []RankedPort `json:"faulty"`
}

// Take ranks the ports by what they did since their last reading.
func (w *Watch) Take(readings map[topology.End]topology.Counters, top int) Ranking {
	ranking := Ranking{Schema: 1, Time: time.Now(), Ports: len(w.Ports)}
	var ports []RankedPort
	for _, end := range w.Ports {
		port := RankedPort{end: end}
		if reading, answered := readings[end]; answered {
			port.Traffic = w.advance(end, reading)
			ranking.countGaps(reading)
		} else {
			ranking.Unanswered++
		}
		port.Errors = w.errors[end]
		ports = append(ports, port)
	}
	ranking.Busiest = w.first(ports, top, func(p RankedPort) float64 { return spec.Value(p.SentBits) })
	ranking.Congested = w.first(ports, top, func(p RankedPort) float64 { return spec.Value(p.Waits) })
	ranking.Faulty = w.first(ports, top, func(p RankedPort) (total float64) {
		for _, count := range p.Errors {
			total += float64(count)
		}
		return total
	})
	return ranking
}

func (r *Ranking) countGaps(reading topology.Counters) {
	if reading.SentBytes == nil {
		r.WithoutBytes++
	}
	if reading.Waits == nil {
		r.WithoutWaits++
	}
}

func (w *Watch) advance(end topology.End, reading topology.Counters) (traffic topology.Traffic) {
	if before, known := w.last[end]; known {
		traffic = reading.Since(before)
	}
	w.last[end] = reading
	for name, count := range traffic.Errors {
		if w.errors[end] == nil {
			w.errors[end] = map[string]uint64{}
		}
		w.errors[end][name] += count
	}
	return traffic
}

func (w *Watch) first(ports []RankedPort, top int, measure func(RankedPort) float64) []RankedPort {
	ranked := append([]RankedPort{}, lists.Filter(ports, func(port RankedPort) bool { return measure(port) > 0 })...)
	slices.SortStableFunc(ranked, func(a, b RankedPort) int { return cmp.Compare(measure(b), measure(a)) })
	ranked = ranked[:min(top, len(ranked))]
	for i := range ranked {
		port := &ranked[i]
		if own := w.Subnet.Port(port.end); own != nil {
			port.place, port.To = placeOf(w.Subnet, port.end), placeOf(w.Subnet, own.Peer)
			if own.Gbps() > 0 {
				port.Share = spec.Value(port.SentBits) / 1e9 / own.Gbps()
			}
		}
	}
	return ranked
}

// Lines words a ranking.
func (w *Watch) Lines(r Ranking) []string {
	var l text.Listing
	heading := r.Time.Format(time.TimeOnly) + "  " + units.Several(r.Ports, "port")
	l.Line(0, heading+report.Known(", of which %d did not answer", r.Unanswered))
	section := func(title string, ports []RankedPort, uncounted int, word func(RankedPort) string) {
		if len(ports) == 0 && uncounted < r.Ports-r.Unanswered {
			title += ": none"
		}
		if uncounted > 0 {
			title += " (not counted on " + units.Several(uncounted, "port") + ")"
		}
		l.Line(0, title)
		for _, port := range ports {
			far := topology.End{Node: port.To.GUID, Port: port.To.Port}
			l.Line(1, w.Subnet.Name(port.end), "→ "+w.Subnet.Name(far), word(port))
		}
	}
	section("busiest", r.Busiest, r.WithoutBytes, func(p RankedPort) string {
		if p.Share == 0 {
			return units.BitRate(*p.SentBits)
		}
		return fmt.Sprintf("%s, %.0f%% of its link", units.BitRate(*p.SentBits), 100*p.Share)
	})
	section("most congested", r.Congested, r.WithoutWaits, func(p RankedPort) string {
		return units.Brief(*p.Waits) + " waits/s"
	})
	section("most errors since the start", r.Faulty, 0, func(p RankedPort) string { return doctor.WordGrowth(p.Errors) })
	return strings.Split(strings.TrimSuffix(l.String(), "\n"), "\n")
}
