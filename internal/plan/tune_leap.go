package plan

// A small message's rate is the lowest of several ceilings: a thread's, the doorbell's, that of the card's
// reads, and a queue pair's. Where two are level, no one option gains anything. So the search first
// lifts them all at once, and climbs on from there.

const (
	// Longer messages fill a link before they meet those ceilings.
	leapsUpTo = 1024
	// The leap's queue holds many lists, so that it does not run dry between them.
	leapList, leapDepth = 16, 256
)

// afterLeap has the moves that may gain most first, since the budget may end the round. A list sets the signalling.
var afterLeap = []move{
	near(inline.down()), near(inline.up()),
	far(queuePairs.up()), far(lanes.up()), near(threads.up()), far(depth.up()), far(postList.up()),
	// Too many queue pairs or entries miss the card's caches, and too many threads share cores.
	near(queuePairs.down()), near(lanes.down()), far(threads.down()), near(depth.down()), near(postList.down()),
	// The same number in flight, in other queues.
	near(queuePairs.down(), depth.up()), near(queuePairs.up(), depth.down()),
	// A list takes room in its queue, and an inline copy takes its thread's time.
	near(depth.up(), postList.up()), near(inline.up(), threads.up()), near(inline.up(), threads.down()),
}

// The best that a leap finds may itself be a little short, so the answer is held closer to it, by more repeats.
const (
	closeAfterLeap, repeatsAfterLeap = 0.987, 7
	// A pair of repeats that begins by this share of the budget ends within it.
	lastRepeatShare = 0.95
)

func (s *search) leastShare() float64 {
	if s.leapt {
		return closeAfterLeap
	}
	return closeEnough
}

func (s *search) repeatsMore(done int) bool {
	return s.leapt && done < repeatsAfterLeap && s.within(lastRepeatShare)
}

// leap tries a post list and inline data on more and more threads, and reports whether that is now the best.
func (s *search) leap() bool {
	from := s.best
	if from.full || from.used.Size > leapsUpTo || !s.within(climbShare) {
		return false
	}
	listed := from.raised(depth, leapDepth).raised(postList, leapList)
	if listed.used.PostList <= 1 {
		return false
	}
	at := s.try(listed.raised(inline, inline.step(0, 1, from.used.Size)).given)
	if at.score == 0 {
		at = s.try(listed.given) // The card may refuse that much inline data.
	}
	if at = s.widest(at); at.score <= from.score*worthwhile {
		return false
	}
	s.best, s.chosen = at, at
	return true
}

// widest doubles the lanes while that pays, and looks one step past the first that does not.
func (s *search) widest(at setting) setting {
	best := at
	for idle := 0; idle < 2 && !best.full && s.within(climbShare); idle++ {
		next, possible := near(lanes.up()).made(at)
		if !possible {
			break
		}
		if at = s.try(next); at.score > best.score*worthwhile {
			best, idle = at, -1
		}
	}
	return best
}

// raised has a knob at some value or more, if the test allows that.
func (s setting) raised(k knob, value int) setting {
	if k.valueIn(s) < value {
		s, _ = k.set(s, value)
	}
	return s
}
