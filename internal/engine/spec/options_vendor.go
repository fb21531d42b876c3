package spec

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/bandscope/bandscope/engine/model"
)

// The kinds of memory that a steering tag can be for.
const (
	VolatileMemory   = "volatile"
	PersistentMemory = "persistent"
)

// CongestionControls are the algorithms of HiSilicon's cards, in the order of their bits.
var CongestionControls = []string{"dcqcn", "ldcp", "hc3", "dip"}

var vendorOptions = []Option{{
	Name: "out-of-order", Help: "on mlx5, let packets be placed and receives be used in any order",
	Default: "off; against perftest 6.29, on where it would turn that on",
	field:   optional(onOff(), func(s *model.Spec) **bool { return &s.OutOfOrder }),
	needs:   []need{rdma, reorderable},
}, {
	Name: "dc-streams", Help: "streams of each dc initiator, which take its requests in turn: a power of two",
	Default: "1",
	field:   plain(count(1, 1<<15, "1 2 4 8 16"), func(s *model.Spec) *int { return &s.DCStreams }),
	needs:   []need{dynamic},
}, {
	Name: "congestion-control", Help: "on HiSilicon's cards, the queue pairs' algorithm", Default: "the card's",
	field: plain(choice(CongestionControls...), func(s *model.Spec) *string { return &s.CongestionControl }),
	needs: []need{rdma, connected},
}, {
	Name: "unsolicited", Help: "on EFA, a write with immediate data uses up no receive",
	field: flag(func(s *model.Spec) *bool { return &s.Unsolicited }),
	needs: []need{rdma, announcedSRDWrites},
}, {
	Name: "null-region", Help: "the card sends zeros and drops what arrives, so that no payload crosses PCIe",
	field: flag(func(s *model.Spec) *bool { return &s.NullRegion }),
	needs: []need{rdma, unread},
}, {
	Name: "tph-hint", Default: "none",
	Help:  "PCIe processing hint of the card's accesses to the buffers: 0 shared, 1 requester, 2 target, 3 target with priority",
	field: optional(count(0, 3, "0 1 2 3"), func(s *model.Spec) **int { return &s.TPHHint }),
	needs: []need{rdma},
}, {
	Name: "tph-memory", Help: "with --tph-hint, steer those accesses to the poller's CPU, by the tag for this kind of memory",
	Default: "no steering",
	field:   plain(choice(VolatileMemory, PersistentMemory), func(s *model.Spec) *string { return &s.TPHMemory }),
	needs:   []need{rdma},
}}

func reorderable(s *model.Spec) string {
	return unless(s.Transport != SRD && s.Transport != Raw, s.Transport, " keeps no order as it is")
}

func dynamic(s *model.Spec) string { return unless(s.Transport == DC, "only dc has streams") }

func connected(s *model.Spec) string {
	return unless(slices.Contains([]string{"", RC, UC}, s.Transport), "it is for rc and uc")
}

func announcedSRDWrites(s *model.Spec) string {
	// On EFA a test that names no transport gets srd, and is then checked again.
	onSRD := s.Transport == SRD || s.Transport == ""
	return unless(onSRD && Verb(s) == Write && (Consumes(s) || IsLatency(s)), "it is for writes with immediate data on srd")
}

func unread(s *model.Spec) string {
	switch {
	case Verb(s) == Atomic:
		return "an atomic needs real memory"
	case s.Transport == Raw:
		return "a raw frame's headers lie in its buffer"
	case IsLatency(s) && !Fetches(s) && (!Consumes(s) || Lossy(s)):
		return "this test finds each ping by its bytes"
	}
	return ""
}

func vendorFeaturesFit(s *model.Spec) error {
	switch {
	case bits.OnesCount(uint(s.DCStreams)) > 1:
		return fmt.Errorf("--dc-streams takes a power of two, and %d is none", s.DCStreams)
	case s.TPHMemory != "" && s.TPHHint == nil:
		return errors.New("--tph-memory needs --tph-hint")
	case s.NullRegion && (s.Verify || s.Touch || UsesGPU(s) || s.TPHHint != nil):
		return errors.New("with --null-region no payload reaches memory, which --verify, --touch, --tph-hint and a GPU are about")
	case s.Verify && (Value(s.OutOfOrder) || s.DCStreams > 1):
		return errors.New("--verify needs messages to land in order, so it goes with neither --out-of-order nor --dc-streams")
	case s.Verify && s.Unsolicited:
		return errors.New("--verify finds each message by its receive, and with --unsolicited it has none")
	}
	return nil
}
