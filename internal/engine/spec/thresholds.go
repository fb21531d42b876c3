package spec

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/bandscope/bandscope/engine/model"
)

// usualMaxLoss is what a gated test may lose where it does not overrun its receiver by nature.
const usualMaxLoss = 0.001

var thresholdOptions = []Option{{
	Name: "min-bandwidth", Help: "exit with status 3 below this throughput",
	Scope: Threshold,
	field: plain(bitRate(), func(s *model.Spec) *float64 { return &s.MinBandwidth }),
}, {
	Name: "min-rate", Help: "exit with status 3 below this message rate",
	Scope: Threshold,
	field: plain(messageRate(), func(s *model.Spec) *float64 { return &s.MinRate }),
}, {
	Name: "max-latency", Help: "exit with status 3 above this latency",
	Scope: Threshold,
	field: plain(latency(), func(s *model.Spec) *time.Duration { return &s.MaxLatency }),
	needs: []need{pings},
}, {
	Name: "latency-figure", Help: "the figure that --max-latency judges", Default: "p50",
	field: plain(choice("p50", "p99", "p999", "p9999", "max", "mean"),
		func(s *model.Spec) *string { return &s.LatencyFigure }),
	needs: []need{pings},
}, {
	Name: "min-link-share", Help: "exit with status 3 below this share of the payload that the link or PCIe can carry",
	Scope: Threshold,
	field: plain(share("50% 70% 80% 85% 90% 95%"), func(s *model.Spec) *float64 { return &s.MinLinkShare }),
	needs: []need{bandwidth},
}, {
	Name: "max-loss", Help: "exit with status 3 if more than this share of the messages is lost",
	Default: "0.1% for a latency or paced test that has another threshold or is in a suite",
	Scope:   Threshold,
	field:   optional(share("0% 0.01% 0.1% 1% 10% 100%"), func(s *model.Spec) **float64 { return &s.MaxLoss }),
}}

// WithLossLimit gives a latency test or a paced one the usual limit of loss, unless it has its own.
// A flat-out test gets none: it overruns its receiver by nature, and is judged by what arrived.
func WithLossLimit(s model.Spec) model.Spec {
	if s.MaxLoss == nil && Lossy(&s) && !Unconfirmed(&s) && (IsLatency(&s) || Paced(&s)) {
		s.MaxLoss = new(usualMaxLoss)
	}
	return s
}

// DropThresholds is for the copy that goes to an end, which judges nothing and would refuse a
// threshold that it does not know.
func DropThresholds(s *model.Spec) {
	for i := range thresholdOptions {
		thresholdOptions[i].field.clear(s)
	}
}

// ErrUnconfirmed refuses a threshold on a test in which no end sees the messages arrive.
var ErrUnconfirmed = errors.New("a plain uc write would meet a threshold though nothing arrived; add --immediate, so that the receiver counts")

// shareSteps is the finest part of a whole that a share tells, so that one reads back as it is written.
const shareSteps = 1e9

func share(steps string) kind[float64] {
	const accepts = "a share from 0% to 100%, such as 90% or 0.9"
	parse := func(text string) (float64, error) {
		digits, isPercent := strings.CutSuffix(text, "%")
		number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
		switch {
		case err != nil || !(number >= 0 && number <= 100):
			return 0, refuse(text, accepts)
		case isPercent:
			number /= 100
		case number >= 1:
			return 0, fmt.Errorf("%q may be a percentage without its sign: write %[1]s%%", text)
		}
		return math.Abs(math.Round(number*shareSteps)) / shareSteps, nil
	}
	return kind[float64]{parse, FormatShare, accepts, strings.Fields(steps)}
}

// FormatShare writes a share as a percentage.
func FormatShare(share float64) string {
	return strconv.FormatFloat(math.Round(share*shareSteps)/(shareSteps/100), 'f', -1, 64) + "%"
}
