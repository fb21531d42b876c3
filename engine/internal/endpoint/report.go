package endpoint

import "time"

// Report is an end's running totals. They only grow, so any report may be skipped.
type Report struct {
	Workers []Worker `json:"workers"`
	// Counts is the histogram of all workers: HdrHistogram's bucket index and that bucket's count.
	Counts  [][2]int64 `json:"counts,omitempty"`
	Failure *Failure   `json:"failure,omitempty"`
}

// Worker is one poller's totals.
type Worker struct {
	Job      Job  `json:"job"`
	Lane     int  `json:"lane"`
	Finished bool `json:"finished,omitzero"`
	Totals
}

// Totals are one consistent snapshot of a poller's counters. Times count from its end's start.
type Totals struct {
	// Activity grows with any progress, warm-up included.
	Activity uint64 `json:"activity"`
	// Measuring is set once the warm-up is over.
	Measuring bool `json:"measuring,omitzero"`
	// Began is when the measurement opened. A receiver learns that only from its first messages,
	// so it cannot time those; Untimed counts them.
	Began   time.Duration `json:"began_ns"`
	Untimed uint64        `json:"untimed,omitzero"`
	// Count messages were complete by At, and the last of them was not yet complete at Since.
	Count uint64        `json:"count"`
	At    time.Duration `json:"at_ns"`
	Since time.Duration `json:"since_ns"`
	// Watched is a time up to which no completion has been overlooked; zero while the poller
	// sleeps until the next.
	Watched time.Duration `json:"watched_ns"`
	// Tail counts the messages that completed after the figures were frozen.
	Tail  uint64 `json:"tail,omitzero"`
	Times Times  `json:"times,omitzero"`
}

// Times are the exact moments of the values in a histogram, in nanoseconds.
type Times struct {
	Count uint64  `json:"count"`
	Min   uint64  `json:"min"`
	Max   uint64  `json:"max"`
	Mean  float64 `json:"mean"`
	// Squares is the sum of the squared distances from the mean.
	Squares float64 `json:"squares"`
}

// The histogram's layout, as HdrHistogram's parameters. Longer times fall in its last bucket.
const (
	HistogramHighest = 1<<42 - 1
	HistogramDigits  = 2
	HistogramBuckets = 36 * 128
)

// Expectation tells an end how many messages the peer sent to each of its lanes.
type Expectation struct {
	Messages []uint64 `json:"messages,omitempty"`
	// Patience is how long to wait for the missing ones while nothing arrives.
	Patience time.Duration `json:"patience_ns,omitzero"`
}
