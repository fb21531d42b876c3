package cardmodels

import (
	"iter"

	"github.com/bandscope/bandscope/engine/model"
)

const messageBytes = 8

func doublings(most int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for value := 1; value <= most; value *= 2 {
			if !yield(value) {
				return
			}
		}
	}
}

// Best sweeps every valid mixture of the six options, in powers of two up to the bounds of a tuning.
func (c Card) Best() (best model.Spec, rate float64) {
	for _, s := range queues() {
		for s.QPs = range doublings(64) {
			for s.Threads = range doublings(min(16, s.QPs)) {
				if found := c.Rate(&s); found > rate {
					best, rate = s, found
				}
			}
		}
	}
	return best, rate
}

// queues are all the ways to drive one queue pair.
func queues() (all []model.Spec) {
	s := model.Spec{Test: "write_bw", Size: messageBytes}
	for s.TxDepth = range doublings(8192) {
		for s.PostList = range doublings(min(64, s.TxDepth)) {
			for s.CQMod = range doublings(min(256, s.TxDepth)) {
				if s.PostList > 1 && s.CQMod > s.PostList {
					break
				}
				for _, inline := range []int{0, messageBytes} {
					s.Inline = &inline
					all = append(all, s)
				}
			}
		}
	}
	return all
}
