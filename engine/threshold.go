package engine

import (
	"cmp"
	"fmt"
	"time"
)

// missed words each of the thresholds of s that the figures do not meet.
func missed(s *Spec, f Figures) (sentences []string) {
	if f.BitsPerSecond < s.MinBandwidth {
		sentences = append(sentences, fmt.Sprintf("%.4g Gb/s is below --min-bandwidth, %.4g Gb/s.", f.BitsPerSecond/1e9, s.MinBandwidth/1e9))
	}
	if f.MessagesPerSecond < s.MinRate {
		sentences = append(sentences, fmt.Sprintf("%.0f messages a second is below --min-rate, %.0f.", f.MessagesPerSecond, s.MinRate))
	}
	if s.MaxLatency == 0 || f.Latency == nil {
		return sentences
	}
	figure := cmp.Or(s.LatencyFigure, "p50")
	if got := f.Latency.figure(figure); got > float64(s.MaxLatency) {
		sentences = append(sentences, fmt.Sprintf("The %s latency of %v is above --max-latency, %v.", figure, time.Duration(got), s.MaxLatency))
	}
	return sentences
}

// figure takes a value of --latency-figure.
func (l *Latency) figure(name string) float64 {
	switch name {
	case "p99":
		return l.P99
	case "p999":
		return l.P999
	case "max":
		return l.Max
	case "mean":
		return l.Mean
	}
	return l.P50
}
