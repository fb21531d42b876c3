package endpoint

import "github.com/bandscope/bandscope/engine/internal/spec"

// Job is what one poller does.
type Job string

// The jobs. Stream and Ping make traffic and end by themselves; Receive and Echo answer them.
const (
	Stream  Job = "stream"
	Receive Job = "receive"
	Ping    Job = "ping"
	Echo    Job = "echo"
)

// Drives reports whether the job makes the traffic.
func (j Job) Drives() bool { return j == Stream || j == Ping }

// Sends reports whether this end makes the traffic.
func (p Plan) Sends() bool { return p.Initiator }

// Serves reports whether the other end's traffic comes to this one.
func (p Plan) Serves() bool { return !p.Initiator }

// Jobs lists the pollers of each of this end's lanes. The target of a one-sided test has none.
func (p Plan) Jobs() []Job {
	var jobs []Job
	latency := spec.IsLatency(p.Spec)
	switch {
	case p.Sends() && latency:
		jobs = append(jobs, Ping)
	case p.Sends():
		jobs = append(jobs, Stream)
	}
	switch {
	case p.Serves() && latency && !spec.Fetches(p.Spec):
		jobs = append(jobs, Echo)
	case p.Serves() && spec.Consumes(p.Spec):
		jobs = append(jobs, Receive)
	}
	return jobs
}
