// Package cardmodels gives the message rate of modelled cards for any setting, so that a tuning can be
// held against an exhaustive sweep. The figures are plausible, and were measured on no card.
package cardmodels

import (
	"math"

	"github.com/bandscope/bandscope/engine/model"
)

// A Card is a card and its host, for small writes. Times are in nanoseconds, and rates in millions a second.
type Card struct {
	Name string

	// Cores are those that pollers can have. More threads than that take turns.
	Cores int
	// A thread's time goes to each request, each inline copy, each doorbell and each completion.
	Request, Copy, Ring, Poll float64

	// Doorbells is the rate at which the card takes them, from all threads together.
	Doorbells float64
	// Entries is its rate of DMA for the queues: one for each Burst entries of a list, and half of one for
	// each completion.
	Entries, Burst float64
	// Payloads is its rate of DMA for the messages that are not inline.
	Payloads float64
	// Pushes means that a lone inline request travels with its doorbell, and is not read.
	Pushes bool
	// QueuePair is the rate of one, and Messages that of the whole card.
	QueuePair, Messages float64
	// RoundTrip is how long a request holds its place in the queue.
	RoundTrip float64

	// Each doubling of the queue pairs past CachedPairs, or of their entries past CachedEntries, loses Miss of the rate.
	CachedPairs, CachedEntries, Miss float64
	// Sharpness is how suddenly one ceiling takes over from another. From about 20, only the lowest counts.
	Sharpness float64
}

// Cards are three that want different things.
var Cards = []Card{
	{
		// Fast engines behind a slow doorbell. It reaches its own limit only with everything at once.
		Name: "many engines", Cores: 32, Request: 22, Copy: 9, Ring: 130, Poll: 35,
		Doorbells: 45, Entries: 90, Burst: 4, Payloads: 110, Pushes: true,
		QueuePair: 17, Messages: 205, RoundTrip: 2200,
		CachedPairs: 128, CachedEntries: 16384, Miss: 0.06, Sharpness: 6,
	},
	{
		// Its thread, doorbell and payload reads all stop near one rate. No option helps alone, and inline hurts.
		Name: "three walls", Cores: 16, Request: 125, Copy: 45, Ring: 30, Poll: 40,
		Doorbells: 6.4, Entries: 20, Burst: 8, Payloads: 6.4, QueuePair: 12, Messages: 48, RoundTrip: 3000,
		CachedPairs: 32, CachedEntries: 8192, Miss: 0.08, Sharpness: 30,
	},
	{
		// A guest with few cores, a long path and small caches, where too much of anything costs.
		Name: "small caches", Cores: 4, Request: 45, Copy: 12, Ring: 400, Poll: 60,
		Doorbells: 8, Entries: 15, Burst: 8, Payloads: 30, QueuePair: 9, Messages: 70, RoundTrip: 14000,
		CachedPairs: 8, CachedEntries: 2048, Miss: 0.12, Sharpness: 10,
	},
}

// Rate is in millions of messages a second, for a test whose defaults have been filled in.
func (c Card) Rate(s *model.Spec) float64 {
	pairs, depth := float64(s.QPs), float64(s.TxDepth)
	// On average, half of a batch waits for its completion or for room.
	inFlight := depth - float64(max(s.PostList, s.CQMod)-1)/2
	ceilings := [...]float64{
		c.threadsRate(s), c.Doorbells * float64(s.PostList), c.Entries / c.queueTransfers(s), c.payloadsRate(s),
		c.QueuePair * pairs, c.Messages, 1e3 * pairs * inFlight / c.RoundTrip,
	}
	var sum float64
	for _, ceiling := range ceilings {
		sum += math.Pow(ceiling, -c.Sharpness)
	}
	doublings := max(0, math.Log2(pairs/c.CachedPairs)) + max(0, math.Log2(pairs*depth/c.CachedEntries))
	return math.Pow(sum, -1/c.Sharpness) * math.Pow(1-c.Miss, doublings)
}

func isInline(s *model.Spec) bool { return *s.Inline >= s.Size }

func (c Card) threadsRate(s *model.Spec) float64 {
	each := c.Request + c.Ring/float64(s.PostList) + c.Poll/float64(s.CQMod)
	if isInline(s) {
		each += c.Copy
	}
	cores := float64(s.Threads)
	if s.Threads > c.Cores {
		cores = 0.75 * float64(c.Cores)
	}
	return 1e3 * cores / each
}

func (c Card) payloadsRate(s *model.Spec) float64 {
	if isInline(s) {
		return math.Inf(1)
	}
	return c.Payloads
}

// queueTransfers are those for one message.
func (c Card) queueTransfers(s *model.Spec) float64 {
	completions := 0.5 / float64(s.CQMod)
	if c.Pushes && isInline(s) && s.PostList == 1 {
		return completions
	}
	return completions + 1/min(c.Burst, float64(s.PostList))
}
