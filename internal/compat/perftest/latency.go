package perftest

import (
	"bufio"
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/peer/perftest"
	"github.com/bandscope/bandscope/internal/lists"
)

// scale is what a nanosecond of a round trip counts for: send and write give half of it.
func (p *printer) scale() float64 {
	unit := cmp.Or(p.cycleRate, 1) / 1e3
	if p.fetches() {
		return unit
	}
	return unit / 2
}

func (p *printer) timedLatency(result model.Result) {
	mean, rate := result.Latency.Mean*cmp.Or(p.cycleRate, 1)/1e3, result.MessagesPerSecond
	p.line(fmt.Sprintf(" %-7d       %d            %-7.2f        %-7.2f", result.Spec.Size, result.Messages, mean, rate), result, map[string]any{
		"MsgSize": result.Spec.Size, "n_iterations": result.Messages, "t_avg": mean, "tps_average": rate,
	})
}

// A summary is perftest's view of some times, which leaves out the largest two.
type summary struct{ least, most, typical, mean, deviation, p99, p999 float64 }

const fewestTimes = 3

func summarize(sorted []float64) (s summary) {
	kept := sorted[:len(sorted)-2]
	count := float64(len(kept))
	for _, time := range kept {
		s.mean += time / count
	}
	for _, time := range kept {
		s.deviation += (time - s.mean) * (time - s.mean) / count
	}
	s.deviation = math.Sqrt(s.deviation)
	s.least = sorted[0]
	s.most = sorted[len(kept)]
	s.typical = median(kept)
	s.p99, s.p999 = sorted[int(math.Ceil(count*0.99))], sorted[int(math.Ceil(count*0.999))]
	return s
}

func median(sorted []float64) float64 { return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2 }

func (p *printer) countedLatency(row perftest.Row) {
	size, count := row.Result.Spec.Size, row.Result.Messages
	s := summarize(p.listTimes(row.RoundTrips[:min(len(row.RoundTrips), p.mostTimes())], p.scale(), 2))
	p.line(fmt.Sprintf(" %-7d %d          %-7.2f        %-7.2f      %-7.2f  \t       %-7.2f     \t%-7.2f\t\t%-7.2f \t\t%-7.2f",
		size, count, s.least, s.most, s.typical, s.mean, s.deviation, s.p99, s.p999), row.Result, map[string]any{
		"MsgSize": size, "n_iterations": count, "t_min": s.least, "t_max": s.most, "t_typical": s.typical,
		"t_avg": s.mean, "t_stdev": s.deviation, "percentile_99": s.p99, "percentile_99.9": s.p999,
	})
}

func (p *printer) mostTimes() int {
	if p.Knobs.Frames.Task == endpoint.Bursts {
		return p.Spec.Iterations
	}
	// perftest times the gaps between posts, of which there is one fewer.
	return p.Spec.Iterations - 1
}

// listTimes prints what -U and -H ask for, and returns the times scaled and sorted. -H leaves out the
// largest few.
func (p *printer) listTimes(nanoseconds []uint64, scale float64, leftOut int) []float64 {
	times := lists.Map(nanoseconds, func(time uint64) float64 { return float64(time) * scale })
	if p.unsorted {
		p.samples(times)
	}
	slices.Sort(times)
	if p.histogram {
		p.samples(times[:len(times)-leftOut])
	}
	if p.unsorted || p.histogram {
		p.text("%s\n%s\n", rule, p.header())
	}
	return times
}

func (p *printer) samples(times []float64) {
	lines := bufio.NewWriter(p.out)
	unit := "usec"
	if p.cycles {
		unit = "cycles"
	}
	fmt.Fprintln(lines, "#,", unit)
	for i, time := range times {
		fmt.Fprintf(lines, "%d, %.6g\n", i+1, time)
	}
	_ = lines.Flush()
}
