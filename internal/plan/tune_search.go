package plan

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/store"
)

const (
	// A step must gain this much to be believed from one run.
	worthwhile = 1.01
	// A step that loses this much is no noise, and ends the turning of its knob.
	clearlyWorse = 0.85
	// Two runs of one setting that are further apart than this were not both usual.
	agreeing     = 0.97
	barrenRounds = 2
	// closeEnough is the promise. Single runs are held to more, so that repeats seldom break it.
	closeEnough, likelyEnough = 0.98, 0.988
	// fullLink ends the climb, since nothing is left to gain.
	fullLink = 0.995
	// The shares of the budget by which the climb, and then the search for cheaper settings, end.
	climbShare, cheapenShare = 0.6, 0.78
	confirmingRuns           = 3
)

// A setting is a test that has been measured. A higher score is better, and zero is no figure.
type setting struct {
	given, used model.Spec
	score       float64
	full        bool
	// result is that of the run that gave the score, or the middle one of several.
	result *model.Result
}

// search is one playing of a tuning on its results so far.
type search struct {
	tried  []TuningRun
	budget time.Duration
	played int
	// wanted is the first test whose result is lacking. From then on, all measures nothing.
	wanted *model.Spec

	seen         map[string]setting
	best, chosen setting
	// leapt means that the climb began from a leap.
	leapt, confirmed bool
}

func (s *search) within(share float64) bool {
	return s.wanted == nil && s.tried[s.played-1].spent.Seconds() < share*s.budget.Seconds()
}

func (s *search) measure(given model.Spec) setting {
	if s.played == len(s.tried) {
		if s.wanted == nil {
			s.wanted = &given
		}
		return setting{}
	}
	result := &s.tried[s.played].Result
	s.played++
	found := setting{given: given, used: result.Spec, score: store.Figure(*result), result: result}
	found.full = result.Ceiling > 0 && math.Abs(result.BitsPerSecond/result.Ceiling-1) < 1-fullLink
	if IsLatency(given) && found.score > 0 {
		found.score = 1 / found.score
	}
	return found
}

// try measures a test unless that has been done.
func (s *search) try(given model.Spec) setting {
	key := Knobs(given)
	if _, seen := s.seen[key]; !seen {
		s.seen[key] = s.measure(given)
	}
	return s.seen[key]
}

func (s *search) run(start model.Spec) {
	s.best = s.try(start)
	s.chosen = s.best
	if s.best.score == 0 {
		return
	}
	s.leapt = s.leap()
	for barren := 0; barren < barrenRounds && s.within(climbShare) && !s.best.full; barren++ {
		if s.round() {
			barren = -1
		}
	}
	s.chosen = s.best
	for _, k := range slices.Backward(knobs) {
		s.cheapen(k)
	}
	s.confirm()
}

// round turns every knob, and then forgets what it saw, since one run may have been unlucky.
func (s *search) round() (gained bool) {
	if s.leapt {
		for _, m := range afterLeap {
			gained = s.climb(m) || gained
		}
	} else {
		for _, k := range knobs {
			gained = s.climb(far(k.up())) || s.climb(far(k.down())) || gained
		}
	}
	clear(s.seen)
	if s.within(climbShare) {
		s.best.score = s.settled(s.best)
	}
	return gained
}

// settled measures a setting again. If the two runs disagree, a third tells which was the odd one.
func (s *search) settled(at setting) float64 {
	runs := []setting{at, s.try(at.given)}
	if min(at.score, runs[1].score) < agreeing*max(at.score, runs[1].score) {
		runs = append(runs, s.measure(at.given))
	}
	at.takeMedian(runs)
	return at.score
}

// climb repeats a move while that pays.
func (s *search) climb(m move) (gained bool) {
	for at, idle := s.best, 0; idle < m.patience && !s.best.full && s.within(climbShare); idle++ {
		next, possible := m.made(at)
		if !possible {
			break
		}
		at = s.try(next)
		if at.score < clearlyWorse*s.best.score {
			break
		}
		if at.score > s.best.score*worthwhile {
			s.best, s.chosen = at, at
			gained, idle = true, -1
		}
	}
	return gained
}

func (s *search) cheapen(k knob) {
	// Fewer completions cost nothing, so signalling is left as it is.
	for k != signalling && s.within(cheapenShare) {
		next, possible := near(k.down()).made(s.chosen)
		if !possible {
			return
		}
		found := s.try(next)
		if found.score < likelyEnough*s.best.score && found.score > clearlyWorse*s.best.score {
			found = s.measure(next)
		}
		if found.score < likelyEnough*s.best.score {
			return
		}
		s.chosen = found
		// With less of something, such as threads that shared cores, the figure can even rise.
		if agreeing*found.score > s.best.score {
			s.best = found
		}
	}
}

// confirm measures anew, since the best of many single runs was partly the luckiest.
func (s *search) confirm() {
	var best, chosen []setting
	same := Knobs(s.best.given) == Knobs(s.chosen.given)
	for i := 0; i == 0 || i < confirmingRuns && s.within(1) || !same && s.repeatsMore(i); i++ {
		best = append(best, s.measure(s.best.given))
		if !same {
			chosen = append(chosen, s.measure(s.chosen.given))
		}
	}
	if s.wanted != nil {
		return
	}
	s.confirmed = true
	s.best.takeMedian(best)
	if !same {
		s.chosen.takeMedian(chosen)
	}
	if same || s.chosen.score < s.leastShare()*s.best.score {
		s.chosen = s.best
	}
	s.best.score = max(s.best.score, s.chosen.score)
}

func (s *setting) takeMedian(repeats []setting) {
	slices.SortFunc(repeats, func(a, b setting) int { return cmp.Compare(a.score, b.score) })
	below, above := repeats[(len(repeats)-1)/2], repeats[len(repeats)/2]
	s.score, s.result = (below.score+above.score)/2, below.result
}
