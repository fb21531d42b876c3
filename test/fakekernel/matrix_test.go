package fakekernel_test

import (
	"strings"
	"testing"

	"github.com/bandscope/bandscope/test/fakekernel"
)

// A row is a test that must complete with so many messages.
type row struct {
	options  string
	messages uint64
}

// Streams are long enough to go round every card's rings, where stale entries lie.
var (
	reliable = []row{
		{"send_bw --verify -n 1100 -s 1000", 1100},
		{"send_bw --verify -n 600 -s 24 -I 32 -b", 1200},
		{"send_bw --verify -n 100 -s 1000 -e -r 4", 100},
		{"send_bw -n 4800 -s 64 -l 8 --recv-post-list 4", 4800},
		// Every request completes, in queues that leave no entry to spare.
		{"send_bw -n 1100 -s 8 -Q 1 -t 127 -r 127 --warmup 10ms", 1100},
		{"send_lat --verify -n 20", 20},
		{"send_lat --verify -n 20 -s 1000 -e", 20},
		{"read_bw --verify -n 600 -s 5000 -q 2 --region-per-qp --reversed", 1200},
		{"read_lat --verify -n 20", 20},
	}
	writes = []row{
		{"write_lat --verify -n 20 -s 90", 20},
		{"write_bw -n 1024 -s 64 -l 8", 1024},
		{"write_bw -n 8 -s 64 -l 8", 8},
		{"write_bw -n 600 --warmup 20ms", 600},
	}
	verifiedWrites = []row{
		{"write_bw --verify -n 600 -s 5000", 600},
		{"write_bw --verify -n 200 -s 64 --threads 2 -q 3 --working-set 1M", 600},
	}
	atomics = []row{
		{"atomic_bw --verify -n 600 -A compare_swap", 600},
		{"atomic_lat --verify -n 20 -A compare_swap", 20},
	}
	additions = []row{
		{"atomic_bw --verify -n 600", 600},
	}
	ofRC = []row{
		{"send_bw -n 600 -s 8 -Q 1 -q 3 -b", 3600},
		{"send_bw --verify -n 600 -s 64 -l 8 --immediate -b", 1200},
		{"write_bw --verify -n 600 -s 64 -l 8 -I 64", 600},
		{"send_bw --verify -n 400 -s 1000 --srq -q 3", 1200},
		{"send_bw --verify -n 100 -s 1000 --credits -r 4", 100},
		{"send_bw --verify -n 600 -s 90 -I 90 -t 16 -Q 16 --post-api classic", 600},
		{"write_bw --verify -n 600 -s 1000 -l 4 -m 1024 --sl 1 --post-api classic", 600},
	}
	datagrams = []row{
		{"send_bw --verify -n 1100 -s 4096", 1100},
		{"send_bw --verify -n 600 -s 24 -I 32 -l 8 --immediate --post-api classic", 600},
		// The warm-up's messages have another length, which must not stay behind in the ring.
		{"send_bw -n 1100 --warmup 50ms --rate 20000msg", 1100},
		{"send_lat --verify -n 20", 20},
	}
	ofUC = []row{
		{"send_bw --verify -n 600 -s 5000", 600},
		{"write_bw -n 600 -s 1000 --immediate", 600},
	}
	frames = []row{
		{"send_bw -n 600 -s 1000 --mac 02:00:00:00:00:01 --peer-mac 02:00:00:00:00:02", 600},
		{"send_bw -n 600 -q 2 --flows 5 --flow-burst 3 --vlan 7 --mac 02:00:00:00:00:01 --peer-mac 02:00:00:00:00:02", 1200},
		{"send_lat -n 20 --flows 3 --ip 2001:db8::1 --peer-ip 2001:db8::2 --tcp-header", 20},
		{"send_lat -n 20 --mac 02:00:00:00:00:01 --peer-mac 02:00:00:00:00:02", 20},
	}
)

func over(transport string, lists ...[]row) (rows []row) {
	for _, list := range lists {
		for _, r := range list {
			rows = append(rows, row{r.options + " -c " + transport, r.messages})
		}
	}
	return rows
}

func (h host) matrix() []row {
	rows := over("ud", datagrams)
	if h.is(fakekernel.EFA) {
		rows = append(rows, over("srd", reliable)...)
		if *current != "" { // Debian 12's libefa has no writes.
			rows = append(rows, over("srd", writes, verifiedWrites)...)
		}
		return rows
	}
	rows = append(rows, over("rc", reliable, writes, verifiedWrites, atomics, ofRC)...)
	// Debian 12's libbnxt_re puts the addend in the wrong field, which --verify reports.
	if *current != "" || !h.is(fakekernel.Broadcom) {
		rows = append(rows, over("rc", additions)...)
	}
	switch h.Card {
	case fakekernel.ConnectX:
		rows = append(rows, over("uc", ofUC)...)
		rows = append(rows, over("xrc", reliable, writes, atomics, additions)...)
		rows = append(rows, over("dc", reliable, writes, atomics, additions)...)
	case fakekernel.ConnectXRoCE:
		rows = append(rows, over("raw", frames)...)
	}
	return rows
}

func (r row) run(t *testing.T, h host, more string) {
	t.Helper()
	result := h.complete(t, r.options+more)
	// On a busy machine, a ping that nothing acknowledges can be late enough to count as lost.
	if result.Messages+result.Lost != r.messages || result.Lost != 0 && !strings.Contains(r.options, "_lat") {
		t.Errorf("%d messages and %d lost, want %d", result.Messages, result.Lost, r.messages)
	}
	if strings.Contains(r.options, "--verify") && result.Verified != result.Messages {
		t.Errorf("%d of %d verified", result.Verified, result.Messages)
	}
}

func TestMatrix(t *testing.T) {
	onEachCard(t, func(t *testing.T, h host) {
		for _, r := range h.matrix() {
			t.Run(r.options, func(t *testing.T) { r.run(t, h, "") })
		}
	})
}

func TestBetweenTwoDevices(t *testing.T) {
	onEachCard(t, func(t *testing.T, h host) {
		row{"send_bw --verify -n 100 -s 1000", 100}.run(t, h, " --peer-device "+h.Device(1))
	})
}
