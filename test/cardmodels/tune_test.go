package cardmodels

import (
	"flag"
	"slices"
	"testing"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/plan"
)

var (
	seeds   = flag.Uint64("seeds", 8, "how many times each of the three cards is tuned")
	drawn   = flag.Uint64("cards", 20, "how many random cards are tuned")
	first   = flag.Uint64("seed", 1, "the first seed of the noise, and of the random cards")
	scatter = flag.Float64("scatter", Usual.Scatter, "the standard deviation of whole runs")
)

const closeEnough = 0.97

// shareOfBest tunes a card once, and logs an answer that falls short.
func shareOfBest(t *testing.T, card Card, best model.Spec, seed uint64) float64 {
	t.Helper()
	answer, err := card.Tune(Noise{Scatter: *scatter, Disturbed: Usual.Disturbed}, seed)
	if err != nil || answer.Took > plan.DefaultBudget {
		t.Errorf("%s, seed %d: it took %v: %v", card.Name, seed, answer.Took, err)
	}
	share := answer.Rate / card.Rate(&best)
	if share < closeEnough {
		t.Logf("%s, seed %d: %.3f of the best\n%s\n%s", card.Name, seed, share, plan.Knobs(answer.Spec), plan.Knobs(best))
	}
	return share
}

func summarise(t *testing.T, name string, shares []float64) (short int) {
	t.Helper()
	slices.Sort(shares)
	short, _ = slices.BinarySearch(shares, closeEnough)
	t.Logf("%s: %d of %d are within 3%%; the median is %.3f of the best, and the worst %.3f",
		name, len(shares)-short, len(shares), shares[len(shares)/2], shares[0])
	return short
}

func TestTuningComesCloseToASweepOnThreeCards(t *testing.T) {
	for _, card := range Cards {
		best, rate := card.Best()
		t.Logf("%s: %.1f M/s at %s", card.Name, rate, plan.Knobs(best))
		var shares []float64
		for seed := range *seeds {
			shares = append(shares, shareOfBest(t, card, best, *first+seed))
		}
		if short := summarise(t, card.Name, shares); short > len(shares)/50 {
			t.Errorf("%s: %d answers fall short", card.Name, short)
		}
	}
}

func TestTuningComesCloseToASweepOnMostRandomCards(t *testing.T) {
	var shares []float64
	for seed := range *drawn {
		card := Random(*first + seed)
		best, _ := card.Best()
		shares = append(shares, shareOfBest(t, card, best, *first+seed))
	}
	if short := summarise(t, "random cards", shares); short > len(shares)/10 {
		t.Errorf("%d answers fall short", short)
	}
}

func TestThreeWallsFallOnlyTogether(t *testing.T) {
	rate := func(s model.Spec) float64 {
		s.Test, s.Size = "write_bw", messageBytes
		return Cards[1].Rate(Filled(s))
	}
	plain, inline := rate(model.Spec{}), new(messageBytes)
	for _, s := range []model.Spec{{Threads: 8}, {PostList: 16}, {QPs: 8}, {Threads: 8, PostList: 16}, {Threads: 8, Inline: inline}} {
		if rate(s) > 1.05*plain {
			t.Errorf("%s helps: %.2f against %.2f", plan.Knobs(s), rate(s), plain)
		}
	}
	if alone := rate(model.Spec{Inline: inline}); alone > 0.9*plain {
		t.Errorf("inline does not hurt: %.2f against %.2f", alone, plain)
	}
	if all := rate(model.Spec{Threads: 8, PostList: 16, Inline: inline}); all < 5*plain {
		t.Errorf("all three give %.2f against %.2f", all, plain)
	}
}
