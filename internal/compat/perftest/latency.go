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
	s.typical = (kept[len(kept)/2] + kept[(len(kept)-1)/2]) / 2
	s.p99, s.p999 = sorted[int(math.Ceil(count*0.99))], sorted[int(math.Ceil(count*0.999))]
	return s
}

func (p *printer) countedLatency(row perftest.Row) {
	size, count := row.Result.Spec.Size, row.Result.Messages
	times := make([]float64, min(len(row.RoundTrips), p.mostTimes()))
	for i := range times {
		times[i] = float64(row.RoundTrips[i]) * p.scale()
	}
	if p.unsorted {
		p.samples(times)
	}
	slices.Sort(times)
	if p.histogram {
		p.samples(times[:len(times)-2])
	}
	if p.unsorted || p.histogram {
		p.text("%s\n%s\n", rule, p.header())
	}
	s := summarize(times)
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
