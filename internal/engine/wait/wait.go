// Package wait has the ways in which the engine's goroutines tell each other that something has happened.
package wait

import "time"

// Signal sends on a channel if that has room. Where it has none, a signal is waiting already.
func Signal(changed chan<- struct{}) {
	select {
	case changed <- struct{}{}:
	default:
	}
}

// IsOver reports whether a channel has been closed, without waiting. A nil one has not.
func IsOver(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// AtMost waits for a channel to be closed, and reports whether it was in time.
func AtMost(longest time.Duration, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(longest):
		return false
	}
}
