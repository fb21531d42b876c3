package main

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const tableHeader = `| Case | bandscope | Against | Its figure | Ratio | Range | Target | Result |
|---|--:|---|--:|--:|--:|---|---|`

// target judges the ratio of bandscope's figure to the other one.
type target struct {
	text  string
	holds func(ratio float64) bool
	// everyRound judges each round instead of the median, for promises that have no exceptions.
	everyRound bool
	// absolute judges bandscope's own figure instead of the ratio.
	absolute bool
}

var equal = target{text: "equal", holds: func(ratio float64) bool { return ratio == 1 }}

func within(percent float64) target {
	return target{
		text:  fmt.Sprintf("within %g%%", percent),
		holds: func(ratio float64) bool { return math.Abs(ratio-1) <= percent/100 },
	}
}

func atLeast(least float64) target {
	return target{text: fmt.Sprintf("at least %g", least), holds: func(ratio float64) bool { return ratio >= least }}
}

func atMost(most float64) target {
	return target{text: fmt.Sprintf("at most %g", most), holds: func(ratio float64) bool { return ratio <= most }}
}

func under(limit float64) target {
	return target{text: fmt.Sprintf("bandscope under %g", limit), holds: func(ours float64) bool { return ours < limit }, absolute: true}
}

func always(t target) target {
	return target{text: t.text + ", every round", holds: t.holds, everyRound: true}
}

func (t target) verdict(ratios []float64) string {
	if !t.everyRound {
		ratios = []float64{median(ratios)}
	}
	if slices.ContainsFunc(ratios, func(ratio float64) bool { return !t.holds(ratio) }) {
		return "short"
	}
	return "met"
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func row(c benchCase, rounds []round) string {
	var ours, theirs, ratios []float64
	for _, r := range rounds {
		ours, theirs, ratios = append(ours, r.ours), append(theirs, r.theirs), append(ratios, r.ratio())
	}
	judged := ratios
	if c.target.absolute {
		judged = ours
	}
	return cells(
		c.name, fmt.Sprintf(c.format, median(ours)),
		c.against, fmt.Sprintf(c.format, median(theirs)),
		fmt.Sprintf("%.4f", median(ratios)),
		fmt.Sprintf("%.4f to %.4f", slices.Min(ratios), slices.Max(ratios)),
		c.target.text, c.target.verdict(judged),
	)
}

func failedRow(c benchCase) string {
	return cells(c.name, "", c.against, "", "", "", c.target.text, "failed")
}

func cells(texts ...string) string { return "| " + strings.Join(texts, " | ") + " |" }

func describeMachine() string {
	var model string
	info, _ := os.ReadFile("/proc/cpuinfo")
	if match := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); match != nil {
		model = string(match[1])
	}
	var system unix.Utsname
	_ = unix.Uname(&system)
	return fmt.Sprintf("%s, %d CPUs, Linux %s, %s.",
		cmp.Or(model, runtime.GOARCH), runtime.NumCPU(), unix.ByteSliceToString(system.Release[:]), runtime.Version())
}
