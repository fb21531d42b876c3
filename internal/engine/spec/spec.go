// Package spec describes a test: its options, their spellings and defaults, and which go together.
package spec

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/bandscope/bandscope/engine/model"
)

// Validate says why no pair of hosts could run s.
func Validate(test model.Spec) error {
	s := &test
	if s.Test == "" {
		return fmt.Errorf("name a test: %s", strings.Join(tests, ", "))
	}
	for i := range options {
		if !options[i].field.given(s) {
			continue
		}
		if err := options[i].check(s); err != nil {
			return err
		}
	}
	for _, rule := range rules {
		if err := rule(s); err != nil {
			return err
		}
	}
	return nil
}

// Applicable returns the test without the options that have no meaning for its test and transport.
func Applicable(test model.Spec) model.Spec {
	s := &test
	for i := range options {
		if option := &options[i]; option.field.given(s) && option.unmet(s) != "" {
			option.field.clear(s)
		}
	}
	return test
}

const (
	atomicBytes = 8
	// Above this size a completion for each message costs too little to be worth saving.
	moderatedBytes = 8192
	// A verified message that may be lost holds its label, a tag, and a byte to leave off.
	labelledBytes = 16
	// The most that UDP carries in one IPv6 packet on ordinary Ethernet.
	datagramBytes = 1452
	// qperf's, of which many fit in a socket's buffer.
	reliableDatagramBytes = 8 << 10
	// Verified messages in flight each own a slot, so large ones get shallower queues.
	verifiedQueueBytes = 32 << 20
)

// WithDefaults fills in what does not depend on the hosts, with perftest's values. On ud, the MTU
// must be known.
func WithDefaults(test model.Spec) model.Spec {
	s := &test
	s.Transport = cmp.Or(s.Transport, RC)
	if OnLibfabric(s) {
		*s = libfabricDefaults(*s)
	}
	s.Size = cmp.Or(s.Size, defaultSize(s))
	s.SRQ = s.SRQ || HasSeparateTargetQP(s)
	if s.Transport == SRD && s.Verify {
		s.TxDepth = cmp.Or(s.TxDepth, 1)
	}
	s.Threads = cmp.Or(s.Threads, 1)
	s.QPs = cmp.Or(s.QPs, s.Threads)
	s.PostList = cmp.Or(s.PostList, 1)
	s.TxDepth = cmp.Or(s.TxDepth, max(affordable(s, 128), s.PostList, s.CQMod))
	s.CQMod = cmp.Or(s.CQMod, defaultCQMod(s))
	s.RxDepth = cmp.Or(s.RxDepth, max(affordable(s, defaultRxDepth(s)), s.PostList+s.RecvPostList))
	if !OnLibfabric(s) {
		s.AtomicOp = cmp.Or(s.AtomicOp, FetchAdd)
	}
	if needsImmediate(s) {
		s.Immediate = new(true)
	}
	if s.Multicast {
		s.RDMACM = cmp.Or(s.RDMACM, new(true))
	}
	s.Interval = cmp.Or(s.Interval, 100*time.Millisecond)
	s.StallTimeout = cmp.Or(s.StallTimeout, 10*time.Second)
	s.Warmup = cmp.Or(s.Warmup, new(defaultWarmup(s)))
	return Applicable(test)
}

func affordable(s *model.Spec, depth int) int {
	if !s.Verify {
		return depth
	}
	return min(depth, max(4, verifiedQueueBytes/s.Size))
}

// defaultRxDepth is deep where a missing receive loses the message, so that the loss is the fabric's.
func defaultRxDepth(s *model.Spec) int {
	// Unsolicited writes wait for no receive, so only the completion queue's depth makes room for them.
	if (Lossy(s) || s.Unsolicited) && !IsLatency(s) {
		return 4096
	}
	return 512
}

func defaultSize(s *model.Spec) int {
	switch {
	case Verb(s) == Atomic:
		return atomicBytes
	case s.Transport == Raw && IsLatency(s):
		return shortestFrame
	case s.Transport == Raw:
		return usualFrame
	case IsLatency(s) && s.Verify:
		return labelledBytes
	case IsLatency(s):
		return 2
	case s.Transport == UD:
		return cmp.Or(s.MTU, 1024)
	case s.Transport == UDP, OnLibfabric(s) && Lossy(s):
		return datagramBytes
	case s.Transport == RDS:
		return reliableDatagramBytes
	}
	return 64 << 10
}

func defaultCQMod(s *model.Spec) int {
	switch {
	case s.Transport == SRD:
		return 1
	case s.PostList > 1:
		return s.PostList
	case s.Size > moderatedBytes, Paced(s):
		return 1
	}
	return min(100, s.TxDepth)
}

func defaultWarmup(s *model.Spec) time.Duration {
	if s.Iterations != 0 || s.SizeSet != "" || s.Transport == Raw && s.Size == shortestFrame && !IsLatency(s) {
		return 0
	}
	return 200 * time.Millisecond
}

// DefaultInline is the inline threshold to use where the devices allow it.
func DefaultInline(s *model.Spec) int {
	switch {
	case s.Transport == SRD && Verb(s) != Send, UsesGPU(s):
		return 0
	case s.Transport == DC && IsLatency(s) && !Fetches(s):
		return 150
	case s.Test == "write_lat":
		return 220
	case s.Test == "send_lat" && s.Transport == UD:
		return 188
	case s.Test == "send_lat":
		return 236
	}
	return 0
}

// DefaultSize is the message size that s would have if it gave none, on a device that can carry it.
func DefaultSize(s model.Spec) int {
	s.Size = 0
	return WithDefaults(s).Size
}
