package endpoint

import "strings"

// An error is only text in the agent's protocol and in a stored result. Those that callers must tell apart are
// written and recognised by these words, which therefore stay as they are.
const (
	// Corruption starts the error of data that arrived damaged.
	Corruption = "verification failed"
	// Busy starts that of an agent which is running a test for someone else.
	Busy = "the agent is busy"
	// WrongToken starts that of an agent which has another token.
	WrongToken = "wrong token for the agent"
	// NeedsToken is in that of an agent which was given none.
	NeedsToken = "needs a token"
)

// IsCorruption reports whether a run failed on damaged data.
func IsCorruption(cause string) bool { return strings.Contains(cause, Corruption) }

// IsBusy reports whether a run was turned away, and so says nothing of the fabric.
func IsBusy(cause string) bool { return strings.Contains(cause, Busy) }

// IsBusyAt is IsBusy for one end, named as the run was given it.
func IsBusyAt(cause, host string) bool { return strings.Contains(cause, "on "+host+": "+Busy) }

// IsTokenRefusal reports whether an agent answered, and did not admit the caller.
func IsTokenRefusal(cause string) bool {
	return strings.Contains(cause, WrongToken) || strings.Contains(cause, NeedsToken)
}
