package engine

import (
	"math"
	"slices"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/bandscope/bandscope/engine/internal/endpoint"
	"github.com/bandscope/bandscope/engine/internal/spec"
)

func latencyKind(s Spec) LatencyKind {
	switch {
	case !spec.IsLatency(s):
		return Completion
	case spec.Fetches(s):
		return RoundTrip
	}
	return HalfRoundTrip
}

// distribution merges the workers' times. Pollers record whole round trips; halving happens here.
func distribution(r reports, workers []endpoint.Worker, kind LatencyKind) *Latency {
	var times endpoint.Times
	for _, worker := range workers {
		times = mergeTimes(times, worker.Times)
	}
	histogram := mergeCounts(r)
	if times.Count == 0 || histogram.TotalCount() == 0 {
		return nil
	}
	scale := 1.0
	if kind == HalfRoundTrip {
		scale = 0.5
	}
	lowest, highest := float64(times.Min), float64(times.Max)
	percentile := func(rank float64) float64 {
		return min(max(float64(histogram.ValueAtPercentile(rank)), lowest), highest) * scale
	}
	latency := &Latency{
		Samples: times.Count, Min: lowest * scale, Max: highest * scale, Mean: times.Mean * scale,
		Stddev: math.Sqrt(max(0, times.Squares)/float64(times.Count)) * scale,
		P50:    percentile(50), P99: percentile(99), P999: percentile(99.9),
	}
	for _, bar := range histogram.Distribution() {
		if bar.Count > 0 {
			latency.Buckets = append(latency.Buckets, Bucket{float64(bar.From) * scale, float64(bar.To+1) * scale, uint64(bar.Count)})
		}
	}
	return latency
}

func mergeTimes(a, b endpoint.Times) endpoint.Times {
	if a.Count == 0 {
		return b
	}
	if b.Count == 0 {
		return a
	}
	weight, apart := float64(b.Count)/float64(a.Count+b.Count), b.Mean-a.Mean
	return endpoint.Times{
		Count: a.Count + b.Count, Min: min(a.Min, b.Min), Max: max(a.Max, b.Max), Mean: a.Mean + apart*weight,
		Squares: a.Squares + b.Squares + apart*apart*float64(a.Count)*weight,
	}
}

func mergeCounts(r reports) *hdrhistogram.Histogram {
	counts := make([]int64, endpoint.HistogramBuckets)
	for _, report := range r {
		for _, entry := range report.Counts {
			if bucket := entry[0]; bucket >= 0 && bucket < endpoint.HistogramBuckets {
				counts[bucket] += entry[1]
			}
		}
	}
	return hdrhistogram.Import(&hdrhistogram.Snapshot{
		LowestTrackableValue: 1, HighestTrackableValue: endpoint.HistogramHighest,
		SignificantFigures: endpoint.HistogramDigits, Counts: counts,
	})
}

// percentilesSince describes the samples that a distribution has gained, or is nil if it has none.
func percentilesSince(before, now *Latency) *Percentiles {
	if now == nil {
		return nil
	}
	earlier := spec.Value(before).Buckets
	gained, total := slices.Clone(now.Buckets), uint64(0)
	for i := range gained {
		if len(earlier) > 0 && earlier[0].Low == gained[i].Low {
			gained[i].Count, earlier = gained[i].Count-min(gained[i].Count, earlier[0].Count), earlier[1:]
		}
		total += gained[i].Count
	}
	if total == 0 {
		return nil
	}
	at := func(percent uint64) float64 {
		rank, i := (total*percent+99)/100, 0
		for ; gained[i].Count < rank; i++ {
			rank -= gained[i].Count
		}
		return min(gained[i].High, now.Max)
	}
	return &Percentiles{P50: at(50), P99: at(99)}
}
