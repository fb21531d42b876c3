package accept

import (
	"slices"
	"time"

	"github.com/bandscope/bandscope/internal/mesh"
)

// weights part the time that is left among the steps that are left. What one does not use goes to the later ones.
var weights = map[StepName]float64{Doctor: 5, Subnet: 5, Load: 15, Bandwidth: 40, Latency: 20, Verify: 15}

// usualDurations are those of a test where the budget has room.
var usualDurations = map[StepName]time.Duration{
	Load: 3 * time.Second, Bandwidth: 500 * time.Millisecond, Latency: 200 * time.Millisecond, Verify: 2 * time.Second,
}

const (
	// shortestTest still has a thousand messages of 1 MiB at 100 Gb/s.
	shortestTest = 100 * time.Millisecond
	// usualOverhead is what a test takes besides its traffic, until one has been timed.
	usualOverhead = 100 * time.Millisecond
	// patternShare is the part of a mesh's time that its pattern may take. The rest is for retests.
	patternShare = 0.6
	// A test is shortened so that a step has room for this many after one another: the first, and second partners.
	plannedWaves = 8
)

// A budget shares out an acceptance's time.
type budget struct {
	began time.Time
	total time.Duration
	// overhead is what the latest tests took besides their traffic.
	overhead time.Duration
}

func (b *budget) left() time.Duration { return max(0, b.total-time.Since(b.began)) }

// cutoff is when a step that is still running is broken off.
func (b *budget) cutoff() time.Time { return b.began.Add(b.total + b.total/10 + 2*time.Second) }

func scale(d time.Duration, factor float64) time.Duration { return time.Duration(float64(d) * factor) }

// allowance is the first step's part of a time that it shares with the later ones.
func allowance(left time.Duration, steps []StepName) time.Duration {
	sum := 0.0
	for _, step := range steps {
		sum += weights[step]
	}
	if sum == 0 {
		return left
	}
	return scale(left, weights[steps[0]]/sum)
}

// A slot is the time of one step.
type slot struct {
	allowed time.Duration
	// Finding out who is at fault may go on past that until latest, at the later steps' cost.
	latest time.Time
}

func (b *budget) slotFor(steps []StepName) slot {
	left := b.left()
	allowed := allowance(left, steps)
	return slot{allowed, time.Now().Add(allowed + (left-allowed)/2)}
}

// durationFor is the longest, up to the usual one, with which some tests fit one after another into a time.
func (b *budget) durationFor(step StepName, tests int, allowed time.Duration) time.Duration {
	// A short test's warm-up adds half.
	room := scale(allowed/time.Duration(max(1, tests))-b.overhead, 1/1.5)
	return min(usualDurations[step], max(shortestTest, room.Truncate(10*time.Millisecond)))
}

// mostAllPairs is the most hosts for which all-pairs is begun without room to finish it. Among more, the pairs that
// happen to share a cable would be more outliers than there is time to clear.
const mostAllPairs = 128

// mostLinks bounds a mesh's memory and its record, however long the budget.
const mostLinks = 2 << 20

// patternFor takes the time of one step of a mesh.
func patternFor(step StepName, hosts, rails int, routed bool, pace, allowed time.Duration) mesh.Pattern {
	fits := pace*time.Duration(rails*mesh.AllPairs.Steps(hosts)) <= allowed && hosts*hosts*rails <= mostLinks
	switch {
	case fits:
		return mesh.AllPairs
	case routed && step == Bandwidth:
		return mesh.Cables
	case hosts <= mostAllPairs:
		return mesh.AllPairs
	}
	return mesh.Quick
}

// forecast guesses how long the first of some steps takes, and how long the others do.
func (r *Run) forecast(steps []StepName) (first, later time.Duration) {
	left := r.budget.left()
	for i, step := range steps {
		took := min(left, r.guess(step, allowance(left, steps[i:])))
		if left -= took; i == 0 {
			first = took
		} else {
			later += took
		}
	}
	return first, later
}

func (r *Run) guess(step StepName, allowed time.Duration) time.Duration {
	switch {
	case step == Inventory:
		return 0
	case !slices.Contains(trafficSteps, step):
		return min(allowed, 2*time.Second)
	case step == Load || step == Verify:
		s := r.trialTest(step, allowed)
		return time.Duration(mesh.Quick.Steps(len(r.living()))) * r.paceOf(s)
	}
	config := r.meshConfig(step, allowed)
	steps := max(1, len(config.Layout)) * config.Pattern.Steps(len(config.Hosts))
	if allowed = scale(allowed, patternShare); config.Pattern == mesh.Cables {
		return allowed
	}
	return min(allowed, time.Duration(steps)*r.paceOf(config.Spec))
}
