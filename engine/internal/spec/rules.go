package spec

import (
	"errors"
	"fmt"
)

func unless(met bool, reason string) string {
	if met {
		return ""
	}
	return reason
}

func rdma(s Spec) string { return unless(!OnSockets(s), s.Transport+" uses no RDMA device") }

func sockets(s Spec) string { return unless(OnSockets(s), "RDMA transports use no sockets") }

func bandwidth(s Spec) string {
	return unless(!IsLatency(s), "a latency test has one message in flight")
}

func receives(s Spec) string { return unless(Consumes(s), s.Test+" posts no receives") }

func carriesData(s Spec) string {
	return unless(!Fetches(s), Verb(s)+" requests carry no payload")
}

func fetching(s Spec) string { return unless(Fetches(s), "it limits reads and atomics only") }

func mayReorder(s Spec) string {
	return unless(s.Test != "write_lat", "write_lat watches the last byte, so writes must land in order")
}

// rules are the limits between options. Each passes over options that were not given.
var rules = []func(Spec) error{verbSuitsTransport, oneEnding, atomicSize, queuesFit, listsFit}

func verbSuitsTransport(s Spec) error {
	if OnSockets(s) && Verb(s) != Send {
		return fmt.Errorf("%s has no %s operation: run send_bw or send_lat on it", s.Transport, Verb(s))
	}
	return nil
}

func oneEnding(s Spec) error {
	if s.Iterations != 0 && s.Duration != 0 {
		return errors.New("--iterations and --duration both say when to end: give one")
	}
	return nil
}

func atomicSize(s Spec) error {
	if Verb(s) == Atomic && s.Size != 0 && s.Size != atomicBytes {
		return fmt.Errorf("an atomic is always 8 bytes, not %s", FormatSize(s.Size))
	}
	return nil
}

func queuesFit(s Spec) error {
	switch {
	case s.TxDepth == 0:
		return nil
	case s.CQMod > s.TxDepth:
		return fmt.Errorf("--cq-mod %d is above --tx-depth %d, so the queue would fill with no completion due",
			s.CQMod, s.TxDepth)
	case s.PostList > s.TxDepth:
		return fmt.Errorf("--post-list %d does not fit in --tx-depth %d", s.PostList, s.TxDepth)
	}
	return nil
}

func listsFit(s Spec) error {
	if s.PostList > 1 && s.CQMod != 0 && s.PostList%s.CQMod != 0 {
		return fmt.Errorf("--cq-mod %d must divide --post-list %d, so that each list ends in a completion",
			s.CQMod, s.PostList)
	}
	return nil
}
