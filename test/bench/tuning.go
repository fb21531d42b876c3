package main

import (
	"context"
	"math"

	"github.com/bandscope/bandscope/test/cardmodels"
)

// threeWalls holds the null device to 20,000 messages a second in three ways at once, and its link to three
// times that. It is so slow that four pollers fill it from two cores.
const threeWalls = "NULLVERBS_DOORBELL_NS=50000 NULLVERBS_FETCH_NS=50000 NULLVERBS_POLLER_NS=50000 " +
	"NULLVERBS_GBPS=0.00384"

func tuningCases() []benchCase {
	rows := []benchCase{{
		name: "tune --for rate, where only threads, a list and inline together gain", against: "the link", device: threeWalls,
		format: "%.5f Gb/s", target: atLeast(0.97), round: inTurn(tuned("write_bw --for rate"), fixed(0.00384)),
	}}
	for _, card := range cardmodels.Cards {
		rows = append(rows, benchCase{
			name: "tune --for rate, model of " + card.Name + ", the worst of 20", against: "an exhaustive sweep",
			format: "%.1f M msg/s", target: atLeast(0.97), round: besideSweep(card, 20),
		})
	}
	return rows
}

// besideSweep has other noise in each tuning of each round.
func besideSweep(card cardmodels.Card, tunings int) roundFunc {
	var seed uint64
	return func(context.Context, *tools) (round, error) {
		worst := math.Inf(1)
		for range tunings {
			seed++
			answer, err := card.Tune(cardmodels.Usual, seed)
			if err != nil {
				return round{}, err
			}
			worst = min(worst, answer.Rate)
		}
		_, best := card.Best()
		return round{worst, best}, nil
	}
}
