package accept

import (
	"cmp"
	"slices"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/lists"
)

// The two ways in which a card takes part in a run.
const (
	outward = iota
	inward
)

// A side is one card, one way, with its runs in one step.
type side struct {
	host  *Host
	card  *Card
	way   int
	tries []try
}

// A try is how a side did with one partner. Its kind is empty if it did well.
type try struct {
	partner      *side
	kind         SetbackKind
	figure, goal float64
	messages     uint64
	limit        model.Limit
	err          string
}

func (t try) isHard() bool { return t.kind == FailedRun || t.kind == CorruptRun }

func (t try) isBad() bool { return t.isHard() || t.kind == SlowRun }

// cleared holds once a side has done well. One whose partner had a slower line has shown only that much.
func (s *side) cleared() bool {
	return slices.ContainsFunc(s.tries, func(t try) bool { return t.kind == "" && s.isMatchedBy(t.partner) })
}

func (s *side) isMatchedBy(partner *side) bool {
	const alike = 0.9
	return partner.card.Line == 0 || partner.card.Line >= alike*s.card.Line
}

func (s *side) didWell() bool {
	return slices.ContainsFunc(s.tries, func(t try) bool { return t.kind == "" })
}

// partnersIn are the distinct ones of some tries.
func (s *side) partnersIn(keep func(try) bool) []*side {
	partners := lists.Map(lists.Filter(s.tries, keep), func(t try) *side { return t.partner })
	return lists.Distinct(partners)
}

// isSlow holds for a side that never did well, and was slow with a partner that did well with another.
func (s *side) isSlow() bool {
	return !s.didWell() && slices.ContainsFunc(s.tries, func(t try) bool { return t.kind == SlowRun && t.partner.didWell() })
}

// isBroken takes failures with two partners, since one may not come again. Those partners must have done well with
// others: both, if the side itself has too.
func (s *side) isBroken() bool {
	if lists.Count(s.tries, try.isHard) < 2 {
		return false
	}
	partners := s.partnersIn(try.isHard)
	sound := lists.Count(partners, (*side).didWell)
	return sound > 1 || len(partners) > 1 && sound > 0 && !s.didWell()
}

// mostTries bounds the runs that a side asks for.
const mostTries = 4

// inDoubt holds while another run of a side that has had one would tell more.
func (s *side) inDoubt() bool {
	switch {
	case len(s.tries) >= mostTries || s.isBroken():
		return false
	case s.didWell():
		return !s.cleared() && len(s.tries) < 2
	case s.isSlow():
		// A retry may clear slowness.
		return lists.Count(s.tries, try.isBad) < 2
	}
	return true
}

func (s *side) best() try {
	measured := lists.Filter(s.tries, func(t try) bool { return t.kind == "" || t.kind == SlowRun })
	if measured == nil {
		return try{}
	}
	return slices.MaxFunc(measured, func(a, b try) int { return cmp.Compare(a.figure, b.figure) })
}

func (s *side) recordFigures(step StepName) {
	figure, messages := s.best().figure, uint64(0)
	// What a side did only with partners that are slow themselves is no figure of its own.
	if _, fellShort := s.setback(); !s.didWell() && !fellShort {
		figure = 0
	}
	for _, t := range s.tries {
		if t.kind == "" {
			messages += t.messages
		}
	}
	switch {
	case step == Load && s.way == outward:
		s.card.Loaded = figure
	case step == Load:
		s.card.LoadedIn = figure
	case s.way == outward:
		s.card.VerifiedOut = messages
	default:
		s.card.Verified = messages
	}
}

// recordSetback lets a failure from before an interruption stand.
func (s *side) recordSetback(step StepName) {
	found, fellShort := s.setback()
	found.Step, found.Receiving = step, s.way == inward
	isOwn := func(old Setback) bool { return old.Step == found.Step && old.Receiving == found.Receiving }
	s.card.Setbacks = slices.DeleteFunc(s.card.Setbacks, func(old Setback) bool {
		return isOwn(old) && (old.Kind == SlowRun || old.Kind == StarvedRun || found.Kind == CorruptRun)
	})
	if fellShort && !slices.ContainsFunc(s.card.Setbacks, isOwn) {
		s.card.Setbacks = append(s.card.Setbacks, found)
	}
}

// setback is the worst that is held against a side, and not explained by a partner's fault.
func (s *side) setback() (Setback, bool) {
	for _, kind := range []SetbackKind{CorruptRun, FailedRun, SlowRun, StarvedRun} {
		held := lists.Filter(s.tries, func(t try) bool { return t.kind == kind && s.answersFor(t) })
		if held == nil {
			continue
		}
		// A slow side shows its best run, and a broken one its first.
		if kind == SlowRun {
			slices.SortStableFunc(held, func(a, b try) int { return cmp.Compare(b.figure, a.figure) })
		}
		shown := held[0]
		found := Setback{Kind: kind, Limit: shown.limit, PartnerCard: portName(shown.partner.card), Error: shown.err}
		names := lists.Map(held, func(t try) string { return t.partner.host.Name })
		found.Partners = lists.Distinct(names)
		if kind == SlowRun {
			found.BitsPerSecond, found.Goal, found.Shared = shown.figure, shown.goal, !s.isSlow()
		} else {
			found.Shared = kind != StarvedRun && !s.isBroken()
		}
		return found, true
	}
	return Setback{}, false
}

func (s *side) answersFor(t try) bool {
	switch t.kind {
	case SlowRun:
		return s.isSlow() || !s.didWell() && !t.partner.isSlow()
	case StarvedRun:
		return !s.didWell()
	}
	return s.isBroken() || !t.partner.isBroken()
}
