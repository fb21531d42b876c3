package lab_test

import (
	"strings"
	"testing"

	"github.com/bandscope/bandscope/test/internal/hosts"
)

// Wherever it can, a case verifies its messages, which shows that they arrive whole.
func TestCoverage(t *testing.T) {
	_, peer := hosts.Open(t)
	peer.Serve()
	type coverage struct {
		options  string
		messages uint64
	}
	for _, c := range plusWhenFull([]coverage{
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
	}, []coverage{
		{"write_bw -c uc", 40},
		{"write_lat -c uc", 40},
		{"send_lat -c udp --reversed", 40},
		{"write_lat -e --verify", 40},
		{"read_lat -R --verify", 40},
		{"send_lat -c ud --multicast --verify", 40},
	}) {
		t.Run(c.options, func(t *testing.T) {
			local, peer := hosts.Open(t)
			options := c.options + " -n 40 " + peer.Address
			if !strings.HasPrefix(options, "atomic") {
				options += " -s 1000"
			}

			result := local.Measure(options)

			// A slow moment can make a ping count as lost.
			if result.Messages+result.Lost != c.messages || result.Lost > c.messages/4 {
				t.Errorf("%d messages and %d lost, want %d", result.Messages, result.Lost, c.messages)
			}
			if strings.Contains(options, "--verify") && result.Verified != result.Messages {
				t.Errorf("%d of %d verified", result.Verified, result.Messages)
			}
		})
	}
}

func TestTwoDevicesAtOnce(t *testing.T) {
	local, peer := hosts.Open(t)
	local.AddDevice("198.51.100.2/24")
	peer.AddDevice("198.51.100.1/24")
	peer.Serve()
	const received = "/sys/class/infiniband/rxe1/ports/1/hw_counters/rcvd_pkts"

	result := local.Measure("write_bw --dual-port --verify -n 30 -s 1K " + peer.Address)

	if len(result.Flows) != 2 || result.Flows[1].Messages != 30 || result.Verified != 60 || peer.Counter(received) < 30 {
		t.Errorf("rxe1 received %d packets for %+v", peer.Counter(received), result)
	}
}

func TestHugePages(t *testing.T) {
	local, _ := hosts.Open(t)
	expectFailure(t, local.Bandscope("run write_bw --huge-pages -n 5"), "vm.nr_hugepages")
	local.Stage("echo 4 >/proc/sys/vm/nr_hugepages", "echo 0 >/proc/sys/vm/nr_hugepages")
	expectTotals(t, local.Measure("read_bw --huge-pages --verify -n 5 -s 4K"), 5, 4096)
}

func TestLoss(t *testing.T) {
	local, peer := hosts.Open(t)
	peer.Serve()
	local.Shape("netem loss 1%")
	// Of 4000, 40 are expected to go; the bounds are five standard deviations away.
	if result := local.Measure("send_bw -c ud -n 4000 -s 64 --verify " + peer.Address); result.Sent != 4000 || result.Lost < 8 || result.Lost > 75 {
		t.Errorf("%d of %d lost", result.Lost, result.Sent)
	}
	if result := local.Measure("write_bw -n 500 -s 1K -t 8 --verify " + peer.Address); result.Verified != 500 {
		t.Errorf("%d of 500 verified", result.Verified)
	}
	// Loss makes a shared queue's receives complete out of order.
	if result := local.Measure("send_bw -n 60 -s 16K -q 4 -t 2 -r 8 --srq --verify " + peer.Address); result.Verified != 240 {
		t.Errorf("%d of 240 verified", result.Verified)
	}
}
