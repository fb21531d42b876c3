package lab_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/bandscope/bandscope/test/internal/hosts"
)

// qperf runs a test with one program at both ends. The same awk line reads either program's output.
func qperf(t *testing.T, program, test string) float64 {
	t.Helper()
	local, peer := hosts.Open(t)
	server := peer.Start(strings.Fields(program)...)
	defer server.Kill()
	peer.WaitForListener(19765, server)
	text := local.Shell(program + " " + peer.Address + " -t 5 -uu -ub " + test + ` | awk '$1 == "bw" && $4 == "bits/sec" { print $3 }'`)
	bits, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil {
		t.Fatal(err)
	}
	return bits / 1e6
}

func TestQperfAt40Megabits(t *testing.T) {
	local, peer := hosts.Open(t)
	local.Shape("tbf rate 40mbit burst 32k limit 16m")
	peer.Shape("tbf rate 40mbit burst 32k limit 16m")
	// Stock qperf goes second, so it also shows whether bandscope has left anything on the link.
	for _, test := range []string{"-cm1 -m 8K rc_bw", "tcp_bw"} {
		compare(t, "qperf "+test, "Mb/s", qperf(t, "bandscope qperf", test), qperf(t, "qperf", test), 0.03)
	}
}
