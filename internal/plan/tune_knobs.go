package plan

import (
	"strconv"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/report"
)

// A knob is an option that a tuning turns, by doubling and halving within bounds.
type knob struct {
	name        string
	least, most int
	// keepsShare leaves each thread as many queue pairs as it had.
	keepsShare bool
}

// The knobs.
var (
	depth      = knob{name: "tx-depth", least: 1, most: 8192}
	signalling = knob{name: "cq-mod", least: 1, most: 256}
	inline     = knob{name: "inline", most: 256}
	postList   = knob{name: "post-list", least: 1, most: 64}
	queuePairs = knob{name: "qps", least: 1, most: 64}
	threads    = knob{name: "threads", least: 1, most: 16}
	// lanes adds or removes threads together with their queue pairs.
	lanes = knob{name: threads.name, least: threads.least, most: threads.most, keepsShare: true}
)

// knobs are in the order in which they are turned up. They are turned down from the dearest, the last.
var knobs = []knob{depth, signalling, inline, postList, queuePairs, threads}

func knobChanges(before, after model.Spec) (changes []string) {
	for _, k := range knobs {
		if from, to := Option(k.name).Get(before), Option(k.name).Get(after); from != to {
			changes = append(changes, report.OptionChange(k.name, from, to))
		}
	}
	return changes
}

// Knobs lists the values of s that a tuning turns.
func Knobs(s model.Spec) string {
	var values []string
	for _, k := range knobs {
		if value := Option(k.name).Get(s); value != "" {
			values = append(values, k.name+" "+value)
		}
	}
	return strings.Join(values, ", ")
}

// A turn is one step of a knob.
type turn struct {
	knob
	direction int
}

func (k knob) up() turn   { return turn{k, 1} }
func (k knob) down() turn { return turn{k, -1} }

// A move is some turns that are made together. It is given up after patience steps that gain nothing.
type move struct {
	turns    []turn
	patience int
}

func near(turns ...turn) move { return move{turns, 1} }

// far looks one step past the first that does not pay.
func far(turns ...turn) move { return move{turns, 2} }

func (m move) made(from setting) (s model.Spec, possible bool) {
	for _, t := range m.turns {
		if from, possible = t.set(from, t.step(t.valueIn(from), t.direction, from.used.Size)); !possible {
			break
		}
	}
	return from.given, possible
}

func (k knob) valueIn(s setting) int {
	value, _ := Option(k.name).Number(&s.used)
	return int(value)
}

// set gives the knob another value, with what must follow it. The setting that it returns has not been measured.
func (k knob) set(from setting, next int) (to setting, possible bool) {
	option, s, used := Option(k.name), from.given, from.used
	now, applies := option.Number(&from.used)
	text := strconv.Itoa(next)
	if !applies || next == int(now) || option.Set(&s, text) != nil || option.Set(&used, text) != nil {
		return from, false
	}
	switch k {
	case threads:
		s.QPs = max(used.QPs, next)
	case lanes:
		s.QPs = max(next, min(used.QPs*next/int(now), queuePairs.most))
	case postList:
		s.CQMod = 0
	case depth:
		// A queue that is signalled seldom for its depth runs dry between completions.
		if s.PostList <= 1 {
			s.CQMod = min(used.CQMod, max(1, next/4))
		}
	}
	if spec.Validate(s) != nil {
		return from, false
	}
	return setting{given: s, used: used}, true
}

func (k knob) step(now, direction, size int) int {
	switch {
	// A message is inline or it is not.
	case k == inline && direction > 0 && now < size && size <= k.most:
		return size
	case k == inline && direction < 0 && now >= size:
		return 0
	case k == inline:
		return now
	case direction > 0:
		return max(now, min(2*now, k.most))
	}
	return max(now/2, k.least)
}
