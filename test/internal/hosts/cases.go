package hosts

import (
	"strings"
	"testing"
)

// A Case is one kind of traffic, for the lab or a real card. Wherever it can, it verifies its
// messages, which shows that they arrive whole.
type Case struct {
	Options  string
	Messages uint64
}

// Cases each test something that no other does.
var Cases = []Case{
	{"send_bw -c uc --verify", 40},
	{"write_bw -c uc --immediate", 40},
	{"send_bw -c ud --verify --warmup 50ms --rate 500msg", 40},
	{"send_lat -c ud --verify --post-api classic", 40},
	{"send_bw -c udp --verify", 40},
	{"write_bw -b --verify -l 4", 80},
	{"read_bw --reversed --verify -o 2 --region-per-qp -q 2", 80},
	{"send_bw --immediate --verify --srq -q 3 --recv-post-list 4", 120},
	{"atomic_bw -A compare_swap --verify -t 8", 40},
	{"atomic_lat --verify -e", 40},
	{"send_bw -e -b --verify -t 4 -r 4", 80},
	{"write_bw --threads 2 -q 3 --verify --working-set 1M --post-api classic", 120},
	{"write_bw -R -q 2 --verify", 80},
	{"send_lat -R -c ud --verify", 40},
	{"send_bw -c ud --multicast --verify", 40},
	{"send_bw --credits -r 4 --sl 1 --pkey-index 0 --qp-timeout 18 --retries 6 --verify", 40},
}

// Variations only vary what Cases test.
var Variations = []Case{
	{"write_bw -c uc", 40},
	{"write_lat -c uc", 40},
	{"send_lat -c udp --reversed", 40},
	{"write_lat -e --verify", 40},
	{"read_lat -R --verify", 40},
	{"send_lat -c ud --multicast --verify", 40},
}

// Arguments are those of `bandscope run`.
func (c Case) Arguments() string {
	if strings.HasPrefix(c.Options, "atomic") {
		return c.Options + " -n 40"
	}
	return c.Options + " -n 40 -s 1000"
}

// Judge holds a completed run to the case.
func (c Case) Judge(t *testing.T, result Result) {
	t.Helper()
	// A slow moment can make a ping count as lost.
	if result.Messages+result.Lost != c.Messages || result.Lost > c.Messages/4 {
		t.Errorf("%d messages and %d lost, want %d", result.Messages, result.Lost, c.Messages)
	}
	if strings.Contains(c.Options, "--verify") && result.Verified != result.Messages {
		t.Errorf("%d of %d verified", result.Verified, result.Messages)
	}
}
