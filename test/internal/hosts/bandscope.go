package hosts

import (
	"strings"

	"github.com/bandscope/bandscope/test/nullverbs/stock"
)

// Result is what `bandscope run --json` prints. It is declared apart from the engine's own type,
// so that a renamed field breaks a test as it would break a user's script.
type Result struct {
	Schema               int            `json:"schema"`
	Status               string         `json:"status"`
	Error                string         `json:"error"`
	Spec                 map[string]any `json:"spec"`
	Messages             uint64         `json:"messages"`
	Bytes                uint64         `json:"bytes"`
	Sent, Lost, Verified uint64
	Flows                []struct{ Messages uint64 }
	Seconds              float64 `json:"seconds"`
	BitsPerSecond        float64 `json:"bits_per_second"`
	LatencyKind          string  `json:"latency_kind"`
	Latency              struct {
		Min, P50, P99, P999, Max float64
	} `json:"latency_ns"`
}

// Result decodes the output of `bandscope run --json`.
func (o Outcome) Result() Result {
	o.t.Helper()
	var result Result
	o.Decode(&result)
	return result
}

// Bandscope starts the binary under test, with arguments that are split at spaces.
func (h Host) Bandscope(arguments string) *Process {
	h.t.Helper()
	return h.Start(strings.Fields("bandscope " + arguments)...)
}

// Serve starts an agent and returns once it listens. Both hosts hold the same token.
func (h Host) Serve() *Process {
	h.t.Helper()
	agent := h.Bandscope("serve")
	h.t.Cleanup(func() {
		if h.t.Failed() {
			h.t.Logf("the agent printed:\n%s", agent.Output())
		}
	})
	h.WaitForListener(18516, agent)
	return agent
}

// WaitForListener waits until a server listens on a TCP port, without connecting to it.
func (h Host) WaitForListener(port int, server *Process) {
	h.t.Helper()
	h.WaitUntil(server.name+" listens", func() bool {
		return server.Ended() || stock.Listens(port, h.Read)
	})
	if server.Ended() {
		h.t.Fatalf("%s ended at once:\n%s", server.name, server.Output())
	}
}

// Measure runs `bandscope run` with the given arguments, and expects the run to complete.
func (h Host) Measure(arguments string) Result {
	h.t.Helper()
	outcome := h.Bandscope("run --json " + arguments).Wait().Expect(0)
	result := outcome.Result()
	if result.Status != "completed" {
		h.t.Fatalf("%s did not complete:\n%s%s", outcome.name, outcome.Stdout, outcome.Stderr)
	}
	return result
}
