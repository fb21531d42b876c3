package cardmodels

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/plan"
)

// Noise is how whole runs differ.
type Noise struct {
	// Scatter is their standard deviation, as a share of the rate.
	Scatter float64
	// Disturbed is the share of runs that lose a further 3% to 25%.
	Disturbed float64
}

// Usual is the noise of a host that has nothing else to do, but is not isolated.
var Usual = Noise{Scatter: 0.01, Disturbed: 0.05}

func (n Noise) factor(random *rand.Rand) float64 {
	factor := 1 + n.Scatter*random.NormFloat64()
	if random.Float64() < n.Disturbed {
		factor *= 0.97 - 0.22*random.Float64()
	}
	return factor
}

// setUp is the time that a run takes besides its warm-up and its measurement.
const setUp = 50 * time.Millisecond

// An Answer is what a tuning chose.
type Answer struct {
	Spec model.Spec
	// Rate is the card's, without noise.
	Rate float64
	Took time.Duration
}

// Filled gives a test the defaults that a run would.
func Filled(s model.Spec) *model.Spec {
	s = spec.WithDefaults(s)
	s.Inline = cmp.Or(s.Inline, new(spec.DefaultInline(&s)))
	return &s
}

// Tune plays `bandscope tune write_bw --for rate` on the card, by a clock of its own.
func (c Card) Tune(noise Noise, seed uint64) (Answer, error) {
	tuning, err := plan.NewTuning(model.Spec{Test: "write_bw"}, "rate", plan.DefaultBudget)
	if err != nil {
		return Answer{}, err
	}
	var took time.Duration
	tuning.Clock = func() time.Time { return time.Unix(1, 0).Add(took) }
	random := rand.New(rand.NewPCG(seed, 1))
	for s, more := tuning.Next(); more; s, more = tuning.Next() {
		var result model.Result
		result.Spec = *Filled(s)
		result.BitsPerSecond = c.Rate(&result.Spec) * noise.factor(random) * 1e6 * 8 * messageBytes
		took += setUp + *s.Warmup + s.Duration
		tuning.Take(result)
	}
	outcome, found := tuning.Outcome()
	if !found {
		return Answer{}, errors.New("the tuning measured nothing")
	}
	used := Filled(outcome.Spec)
	return Answer{Spec: *used, Rate: c.Rate(used), Took: took}, nil
}
