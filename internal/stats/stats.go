// Package stats says whether a difference between runs is more than noise. Its unit is a whole run:
// the samples within one run share its path, its placement and its neighbours, so they are not
// independent and say nothing of the next run.
package stats

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mathext"
)

// Confidence is that of every ratio's interval. Equal settings are called different at most
// 1 - Confidence of the time.
const Confidence = 0.95

// fewestRuns is the least from which a spread is believed.
const fewestRuns = 3

// Ratio is one setting's figure over another's, as a ratio of geometric means.
type Ratio struct {
	Value float64 `json:"ratio,omitzero"`
	// Low and High are zero when there were too few runs to tell.
	Low  float64 `json:"low,omitzero"`
	High float64 `json:"high,omitzero"`
}

// Clear reports whether the interval leaves out 1.
func (r Ratio) Clear() bool { return r.High != 0 && (r.Low > 1 || r.High < 1) }

// Paired compares runs that were made in pairs, which cancels any slow drift.
func Paired(before, after []float64) Ratio {
	ratios := make([]float64, min(len(before), len(after)))
	for i := range ratios {
		ratios[i] = after[i] / before[i]
	}
	mean, variance := logMean(ratios)
	return interval(mean, variance, len(ratios))
}

// Unpaired compares two groups of runs that were mixed in time. It counts the degrees of freedom of the smaller
// group alone, which errs on the safe side whatever the two spreads are.
func Unpaired(before, after []float64) Ratio {
	from, fromVariance := logMean(before)
	to, toVariance := logMean(after)
	return interval(to-from, fromVariance+toVariance, min(len(before), len(after)))
}

// Consecutive compares two groups of which one ended before the other began. Whatever drifts, such as
// heat or other traffic, then moves a whole group at once, and more runs do not average it away. So
// the interval takes all of the scatter within the groups for a random walk: the means of two stretches
// of n steps then differ with a variance of about 2n/(n+1) times the sum of the variances within them.
func Consecutive(before, after []float64) Ratio {
	wander := func(values []float64) (mean, variance float64) {
		count := float64(len(values))
		mean, variance = logMean(values)
		return mean, variance * count * 2 * count / (count + 1)
	}
	from, fromVariance := wander(before)
	to, toVariance := wander(after)
	return interval(to-from, fromVariance+toVariance, min(len(before), len(after)))
}

// Mean is the geometric one, of which a Ratio is made.
func Mean(values []float64) float64 {
	mean, _ := logMean(values)
	return math.Exp(mean)
}

// logMean returns the mean of the logarithms, and the variance of that mean.
func logMean(values []float64) (mean, variance float64) {
	count := float64(len(values))
	for _, value := range values {
		mean += math.Log(value) / count
	}
	for _, value := range values {
		variance += math.Pow(math.Log(value)-mean, 2) / max(1, count-1) / count
	}
	return mean, variance
}

// interval is Student's.
func interval(mean, variance float64, runs int) Ratio {
	if runs < fewestRuns {
		return Ratio{Value: math.Exp(mean)}
	}
	margin := studentQuantile(runs-1) * math.Sqrt(variance)
	return Ratio{math.Exp(mean), math.Exp(mean - margin), math.Exp(mean + margin)}
}

// quantiles are by degrees of freedom. Finding one takes far longer than the rest of a ratio.
var quantiles sync.Map

func studentQuantile(freedom int) float64 {
	quantile, known := quantiles.Load(freedom)
	if !known {
		x := mathext.InvRegIncBeta(float64(freedom)/2, 0.5, 1-Confidence)
		quantile = math.Sqrt(float64(freedom) * (1 - x) / x)
		quantiles.Store(freedom, quantile)
	}
	return quantile.(float64)
}

// Median is a median with an interval that assumes nothing of the distribution.
type Median struct {
	Value float64 `json:"median"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
	// Confidence is below the usual one for fewer than six runs, whose whole range is the interval.
	Confidence float64 `json:"confidence"`
	Runs       int     `json:"runs"`
}

// MedianOf needs at least one value.
func MedianOf(values []float64) Median {
	sorted, count := slices.Sorted(slices.Values(values)), len(values)
	// covers is the chance that the true median lies between the values that many in from each end.
	covers := func(inward int) float64 {
		return 1 - 2*mathext.RegIncBeta(float64(count-inward), float64(inward+1), 0.5)
	}
	inward := 0
	for 2*(inward+1) < count && covers(inward+1) >= Confidence {
		inward++
	}
	return Median{Middle(sorted), sorted[inward], sorted[count-1-inward], covers(inward), count}
}

// Middle is the median of values that are in order, or zero for none.
func Middle[F float32 | float64](sorted []F) float64 {
	if len(sorted) == 0 {
		return 0
	}
	return (float64(sorted[(len(sorted)-1)/2]) + float64(sorted[len(sorted)/2])) / 2
}

// MiddleOf is Middle of values in any order.
func MiddleOf(values []float64) float64 { return Middle(slices.Sorted(slices.Values(values))) }
