package spec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
)

func unless(met bool, reason ...string) string {
	if met {
		return ""
	}
	return strings.Join(reason, "")
}

func rdma(s *model.Spec) string { return cmp.Or(queued(s), native(s)) }

func queued(s *model.Spec) string {
	return unless(OnVerbs(s) || OnLibfabric(s), s.Transport, " uses no RDMA device")
}

func native(s *model.Spec) string {
	return unless(!OnLibfabric(s), "libfabric's provider decides that")
}

func sockets(s *model.Spec) string {
	return unless(OnSockets(s), "only the socket transports have that")
}

func bandwidth(s *model.Spec) string {
	return unless(!IsLatency(s), "a latency test has one message in flight")
}

func receives(s *model.Spec) string { return unless(Consumes(s), s.Test, " posts no receives") }

func carriesData(s *model.Spec) string {
	return unless(!Fetches(s), Verb(s), " requests carry no payload")
}

func fetching(s *model.Spec) string { return unless(Fetches(s), "it limits reads and atomics only") }

func mayReorder(s *model.Spec) string {
	return unless(s.Test != "write_lat", "write_lat watches the last byte, so writes must land in order")
}

func pings(s *model.Spec) string {
	return unless(IsLatency(s), "a bandwidth test's times are mostly queueing")
}

func atomicTest(s *model.Spec) string { return unless(Verb(s) == Atomic, s.Test, " is no atomic test") }

func reliable(s *model.Spec) string {
	return unless(!Lossy(s), s.Transport, " has no acknowledgements")
}

func unconnected(s *model.Spec) string { return unless(s.Transport == UD, "only ud has multicast") }

func sharable(s *model.Spec) string {
	return unless(transportOf(s).srq, "verbs has no shared receive queue on ", s.Transport)
}

func manageable(s *model.Spec) string {
	return unless(transportOf(s).rdmaCM, "rdma_cm does not connect ", s.Transport)
}

func retrying(s *model.Spec) string {
	return unless(s.Transport != SRD, "on srd the card decides that")
}

func paired(s *model.Spec) string {
	return unless(s.Transport != SRD && !HasSeparateTargetQP(s), "it is for rc")
}

func ownPath(s *model.Spec) string {
	return unless(!*cmp.Or(s.RDMACM, &s.Multicast), "rdma_cm chooses the path; steer it with --tos")
}

func oneRoute(s *model.Spec) string {
	return unless(s.Cards == "" && Rails(s) == 1 && !s.Multicast, "it follows one pair of ports")
}

// rules are the limits between options. Each passes over options that were not given.
var rules = []func(*model.Spec) error{
	verbSuitsTransport, trafficFits, receivesFit, memoryFits, observable, suitsTransport, framesFit,
	libfabricFits, cardsFit,
	vendorFeaturesFit,
}

func verbSuitsTransport(s *model.Spec) error {
	switch only := transportOf(s).only; {
	case only == nil || slices.Contains(only, Verb(s)):
		return nil
	case len(only) == 1:
		return fmt.Errorf("%s has no %s operation: run %[3]s_bw or %[3]s_lat on it", s.Transport, Verb(s), only[0])
	default:
		return fmt.Errorf("%s has no %s operation: run a %s test on it", s.Transport, Verb(s), strings.Join(only, " or "))
	}
}

func trafficFits(s *model.Spec) error {
	switch {
	case s.Iterations != 0 && s.Duration != 0:
		return errors.New("--iterations and --duration both say when to end: give one")
	case Verb(s) == Atomic && !OnLibfabric(s) && s.Size != 0 && s.Size != atomicBytes:
		return fmt.Errorf("an atomic is always 8 bytes, not %s", FormatSize(s.Size))
	case s.TxDepth != 0 && s.CQMod > s.TxDepth:
		return fmt.Errorf("--cq-mod %d is above --tx-depth %d, so the queue would fill with no completion due",
			s.CQMod, s.TxDepth)
	case s.TxDepth != 0 && s.PostList > s.TxDepth:
		return fmt.Errorf("--post-list %d does not fit in --tx-depth %d", s.PostList, s.TxDepth)
	case s.PostList > 1 && s.CQMod != 0 && s.PostList%s.CQMod != 0:
		return fmt.Errorf("--cq-mod %d must divide --post-list %d, so that each list ends in a completion",
			s.CQMod, s.PostList)
	case s.QPs != 0 && s.Threads > s.QPs:
		return fmt.Errorf("--threads %d needs at least as many queue pairs, and --qps is %d", s.Threads, s.QPs)
	case s.Bidirectional && s.Reversed:
		return errors.New("--bidirectional and --reversed both say who sends: give one")
	}
	return nil
}

func receivesFit(s *model.Spec) error {
	switch {
	case Value(s.Credits) && s.SRQ:
		return errors.New("--credits counts each queue pair's own receives, so it cannot go with --srq")
	case s.RxDepth == 0:
		return nil
	case s.RecvPostList > s.RxDepth:
		return fmt.Errorf("--recv-post-list %d does not fit in --rx-depth %d", s.RecvPostList, s.RxDepth)
	case Value(s.Credits) && max(1, s.PostList)+max(1, s.RecvPostList)-1 > s.RxDepth:
		return fmt.Errorf("with credits, --rx-depth %d must hold a post list and a receive post list", s.RxDepth)
	}
	return nil
}

func observable(s *model.Spec) error {
	switch {
	case needsImmediate(s) && s.Immediate != nil && !*s.Immediate:
		return fmt.Errorf("with --verify or --events, or on srd, %s needs --immediate, since a plain write completes nothing at the receiver", s.Test)
	case !s.Verify:
		return nil
	case Verb(s) == Write && s.Transport == UC:
		return errors.New("--verify cannot check uc writes, since nothing keeps a later one off a slot; verify send")
	case s.Test == "write_bw" && (s.SRQ || HasSeparateTargetQP(s)):
		return errors.New("--verify cannot tell whose write a shared receive was for; verify write_lat or send, or use rc without --srq")
	case (Lossy(s) || s.SRQ || s.Transport == RDS) && s.Size != 0 && s.Size < labelledBytes:
		return fmt.Errorf("--verify needs messages of at least %d bytes here, for each to carry its number", labelledBytes)
	}
	return nil
}

func suitsTransport(s *model.Spec) error {
	switch srd := s.Transport == SRD; {
	case s.Multicast && (s.QPs > 1 || s.Threads > 1):
		return errors.New("--multicast uses one queue pair")
	case Unconfirmed(s) && s.HasThreshold():
		return ErrUnconfirmed
	case s.Transport == RDS && s.ToS != nil:
		return errors.New("--tos does not reach the connection that rds shares among its sockets")
	case (srd || s.Transport == DC) && s.PostAPI == Classic:
		return fmt.Errorf("%s is reached only through ibv_wr_*; leave --post-api out", s.Transport)
	case srd && Verb(s) == Atomic:
		return errors.New("srd has no atomic operation: run a send, read or write test on it")
	case srd && Verb(s) == Send && Value(s.Immediate):
		return errors.New("srd has immediate data only on writes")
	case srd && Verb(s) != Send && Value(s.Inline) > 0:
		return errors.New("srd has inline data only on sends")
	case srd && s.CQMod > 1:
		return errors.New("srd signals every message, so --cq-mod is 1")
	case srd && s.Verify && s.TxDepth > 1:
		return errors.New("srd completes out of order, so --verify keeps one message in flight; leave --tx-depth out")
	}
	return nil
}
