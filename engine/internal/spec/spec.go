// Package spec describes a test: its options, their spellings and defaults, and which go together.
package spec

import (
	"fmt"
	"strings"
	"time"
)

// Spec says everything about a test. A zero or nil field is left to bandscope; Options describes
// each. Pointer fields are replaced and never written through, so copies are independent.
type Spec struct {
	Test      string `json:"test"`
	Transport string `json:"transport,omitzero"`

	Size       int           `json:"size,omitzero"`
	Iterations int           `json:"iterations,omitzero"`
	Duration   time.Duration `json:"duration_ns,omitzero"`

	QPs             int   `json:"qps,omitzero"`
	TxDepth         int   `json:"tx_depth,omitzero"`
	RxDepth         int   `json:"rx_depth,omitzero"`
	CQMod           int   `json:"cq_mod,omitzero"`
	PostList        int   `json:"post_list,omitzero"`
	Inline          *int  `json:"inline,omitzero"`
	Outstanding     int   `json:"outstanding,omitzero"`
	MTU             int   `json:"mtu,omitzero"`
	RelaxedOrdering *bool `json:"relaxed_ordering,omitzero"`

	Device       string `json:"device,omitzero"`
	Port         int    `json:"port,omitzero"`
	GIDIndex     *int   `json:"gid_index,omitzero"`
	PeerDevice   string `json:"peer_device,omitzero"`
	PeerPort     int    `json:"peer_port,omitzero"`
	PeerGIDIndex *int   `json:"peer_gid_index,omitzero"`
	DataPort     int    `json:"data_port,omitzero"`

	Warmup       *time.Duration `json:"warmup_ns,omitzero"`
	Interval     time.Duration  `json:"interval_ns,omitzero"`
	StallTimeout time.Duration  `json:"stall_timeout_ns,omitzero"`
}

// The verbs, which are the first half of a test's name.
const (
	Send   = "send"
	Write  = "write"
	Read   = "read"
	Atomic = "atomic"
)

// The transports.
const (
	RC  = "rc"
	TCP = "tcp"
)

// Verb is the operation that the test measures.
func Verb(s Spec) string {
	verb, _, _ := strings.Cut(s.Test, "_")
	return verb
}

// IsLatency tells a _lat test from a _bw test.
func IsLatency(s Spec) bool { return strings.HasSuffix(s.Test, "_lat") }

// Fetches reports whether the data flows back to the end that posts the request.
func Fetches(s Spec) bool { return Verb(s) == Read || Verb(s) == Atomic }

// OnSockets reports whether the test needs no RDMA device.
func OnSockets(s Spec) bool { return s.Transport == TCP }

// Consumes reports whether each message uses up a posted receive.
func Consumes(s Spec) bool { return Verb(s) == Send }

// CountsAtReceiver reports whether a completed send is no proof that the message arrived.
func CountsAtReceiver(s Spec) bool { return !IsLatency(s) && OnSockets(s) }

// Connections counts the queue pairs or sockets of a test, also where --qps does not apply.
func Connections(s Spec) int { return max(1, s.QPs) }

// Value reads an optional field, which is zero when absent.
func Value[T any](field *T) (value T) {
	if field != nil {
		value = *field
	}
	return value
}

// Validate says why no pair of hosts could run s.
func (s Spec) Validate() error {
	if s.Test == "" {
		return fmt.Errorf("name a test: %s", strings.Join(tests, ", "))
	}
	for _, option := range options {
		if err := option.check(s); err != nil {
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

// Applicable returns s without the options that have no meaning for its test and transport.
func (s Spec) Applicable() Spec {
	for _, option := range options {
		if option.Inapplicable(s) != "" {
			option.field.clear(&s)
		}
	}
	return s
}
