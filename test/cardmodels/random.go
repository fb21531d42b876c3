package cardmodels

import (
	"fmt"
	"math"
	"math/rand/v2"
)

// Random draws each trait of a card by itself, from a range wider than that of Cards.
func Random(seed uint64) Card {
	random := rand.New(rand.NewPCG(seed, 0))
	between := func(least, most float64) float64 { return least * math.Pow(most/least, random.Float64()) }
	doubling := func(least, doublings int) int { return least << random.IntN(doublings+1) }
	return Card{
		Name: fmt.Sprint("random card ", seed), Cores: doubling(2, 4),
		Request: between(10, 150), Copy: between(2, 60), Ring: between(20, 500), Poll: between(10, 100),
		Doorbells: between(3, 80), Entries: between(10, 200), Burst: float64(doubling(2, 3)),
		Payloads: between(5, 200), Pushes: random.IntN(2) == 0,
		QueuePair: between(3, 40), Messages: between(15, 350), RoundTrip: between(1500, 25000),
		CachedPairs: float64(doubling(4, 6)), CachedEntries: float64(doubling(1024, 5)), Miss: between(0.02, 0.15),
		Sharpness: between(4, 40),
	}
}
