package spec

import (
	"cmp"
	"time"
)

const (
	atomicBytes = 8
	// Above this size a completion for each message costs too little to be worth saving.
	moderatedBytes = 8192
)

// WithDefaults fills in what does not depend on the hosts, with perftest's values.
func WithDefaults(s Spec) Spec {
	s.Transport = cmp.Or(s.Transport, RC)
	s.Size = cmp.Or(s.Size, defaultSize(s))
	s.QPs = cmp.Or(s.QPs, 1)
	s.PostList = cmp.Or(s.PostList, 1)
	s.TxDepth = cmp.Or(s.TxDepth, max(128, s.PostList, s.CQMod))
	s.CQMod = cmp.Or(s.CQMod, defaultCQMod(s))
	s.RxDepth = cmp.Or(s.RxDepth, 512)
	s.Interval = cmp.Or(s.Interval, 100*time.Millisecond)
	s.StallTimeout = cmp.Or(s.StallTimeout, 10*time.Second)
	s.Warmup = cmp.Or(s.Warmup, new(defaultWarmup(s)))
	return s.Applicable()
}

func defaultSize(s Spec) int {
	switch {
	case Verb(s) == Atomic:
		return atomicBytes
	case IsLatency(s):
		return 2
	}
	return 64 << 10
}

func defaultCQMod(s Spec) int {
	switch {
	case s.PostList > 1:
		return s.PostList
	case s.Size > moderatedBytes:
		return 1
	}
	return min(100, s.TxDepth)
}

func defaultWarmup(s Spec) time.Duration {
	if s.Iterations != 0 {
		return 0
	}
	return 200 * time.Millisecond
}

// DefaultInline is the inline threshold to use where the devices allow it.
func DefaultInline(s Spec) int {
	switch s.Test {
	case "write_lat":
		return 220
	case "send_lat":
		return 236
	}
	return 0
}
