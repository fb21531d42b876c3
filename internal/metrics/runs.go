package metrics

import (
	"fmt"
	"math"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/suite"
)

// mostCases is how many of a suite's cases, or of a sweep's points, get series of their own.
const mostCases = 256

// TakeRun takes a run, with the name of its point if it is one of a sweep. Repeats give their median.
func (s *Set) TakeRun(point string, result model.Result) {
	if s == nil || !s.admit(point) {
		return
	}
	if point != "" {
		s.merge(casePassed, math.Min, oneIf(result.Verdict == model.VerdictPassed), point)
	}
	// The figures of a run that broke off cannot be held against those of a whole one.
	if result.Messages > 0 && result.Error == "" {
		s.takeFigures(point, result)
	}
}

// TakeCase takes a case of a suite. One that was not reached, or is optional and could not run, has no verdict.
func (s *Set) TakeCase(c suite.Case, outcome suite.Outcome) {
	ran := outcome.Verdict == suite.Passed || outcome.Verdict == suite.Failed
	if s != nil && (ran || outcome.Verdict != suite.NotRun && !outcome.Optional) {
		s.TakeRun(fmt.Sprintf("%d %s: %s", c.Index, c.Set, c.Title()), outcome.Result)
	}
}

// TakeTally takes the totals of a suite.
func (s *Set) TakeTally(tally *suite.Tally) {
	if s == nil {
		return
	}
	for _, verdict := range suite.Verdicts {
		s.put(cases, float64(tally.Count(verdict)), string(verdict))
	}
}

func (s *Set) admit(name string) bool {
	if s.shown[name] || len(s.shown) < mostCases {
		s.shown[name] = true
		return true
	}
	s.leftOut[name] = true
	s.put(casesLeftOut, float64(len(s.leftOut)))
	return false
}

func (s *Set) takeFigures(point string, result model.Result) {
	at := source{test: result.Spec.Test, caseName: point, host: result.Local.Host, peer: result.Peer.Host}
	if len(result.Rails) < 2 && result.Cards == nil {
		at.card = cardName(result.Local.Device, result.Local.Port)
	}
	s.merge(starved, math.Max, oneIf(result.Limit.Kind == model.LimitStarved), at.host)
	s.measured(messageRate, result.MessagesPerSecond, at.with()...)
	s.measured(verified, float64(result.Verified), at.with()...)
	if result.Lost != nil && result.Sent > 0 {
		s.observe(loss, float64(*result.Lost)/float64(result.Sent), at.with()...)
	}
	if plan.IsLatency(result.Spec) {
		s.takeLatency(at, result.Latency)
		return
	}
	s.measured(throughput, result.BitsPerSecond, at.with(totalTraffic)...)
	for _, card := range result.Cards {
		if at.card = cardName(card.Local.Device, card.Local.Port); card.Error == "" {
			s.measured(throughput, card.BitsPerSecond, at.with(loadedTraffic)...)
		}
	}
}

func (s *Set) takeLatency(at source, times *model.Latency) {
	if times == nil {
		return
	}
	s.measured(latency, seconds(times.P50), at.with("50")...)
	s.measured(latency, seconds(times.P99), at.with("99")...)
	s.measured(latency, seconds(times.P999), at.with("99.9")...)
	s.measured(latency, seconds(times.Max), at.with("100")...)
}

func seconds(nanoseconds float64) float64 { return nanoseconds / float64(time.Second) }

func cardName(device string, port int) string {
	if device == "" {
		return ""
	}
	return spec.CardName(device, port)
}
