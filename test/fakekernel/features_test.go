package fakekernel_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bandscope/bandscope/test/fakekernel"
	"github.com/bandscope/bandscope/test/internal/build"
	"github.com/bandscope/bandscope/test/nullverbs/stock"
)

// A feature is a test that uses one, and what the card must then have been asked.
type feature struct {
	card            fakekernel.Card
	options, option string
	asked           string
	// recent features are newer than the system's rdma-core.
	recent bool
}

var features = []feature{
	{fakekernel.ConnectX, "write_bw -c dc --dc-streams 4", "dc-streams", "4 streams|stream 3", false},
	{fakekernel.ConnectX, "write_bw --null-region", "null-region", "null key for access 0|null key for access 2", false},
	{fakekernel.ConnectX, "send_lat -I 0 --null-region", "null-region", "null key for access 1", false},
	{fakekernel.ConnectX, "send_bw --out-of-order", "out-of-order", "any order on type 2", true},
	{fakekernel.ConnectX, "write_bw -c xrc --out-of-order", "out-of-order", "on type 9|on type 10", true},
	{fakekernel.ConnectX, "send_lat -c dc --out-of-order --dc-streams 2", "out-of-order", "on type 255|stream 1", true},
	{fakekernel.ConnectX, "send_bw --verify --tph-hint 2 --tph-memory persistent", "tph-hint", "hint 2|memory 1|hinted region", true},
	{fakekernel.EFA, "write_bw --immediate --unsolicited", "unsolicited", "unsolicited writes", true},
	{fakekernel.EFA, "write_lat --unsolicited", "unsolicited", "unsolicited writes", true},
}

func expectFeatures(t *testing.T, output, asked string) {
	t.Helper()
	expectNoViolation(t, output)
	for want := range strings.SplitSeq(asked, "|") {
		if !strings.Contains(output, want+"\n") {
			t.Errorf("the card was not asked for %q:\n%s", want, output)
		}
	}
}

func TestAVendorsFeatureIsUsedOrRefused(t *testing.T) {
	for _, f := range features {
		t.Run(f.options, func(t *testing.T) {
			h := newHost(t, f.card)
			if f.recent && *current == "" {
				t.Log("the system's rdma-core may lack this, so only the refusal is tested")
			} else {
				arguments := strings.Fields("run --no-save -n 100 -s 1000 -d " + h.Device(0) + " " + f.options)
				stdout, stderr, err := h.with("FEATURES=1").execute(t, build.Binary(t), arguments...)
				if err != nil {
					t.Fatalf("%v:\n%s%s", err, stdout, stderr)
				}
				expectFeatures(t, stderr, f.asked)
			}
			// An old libefa has no writes at all.
			reason := h.refused(t, f.options)
			if !strings.Contains(reason, "--"+f.option) && (*current != "" || !strings.Contains(reason, "no write on srd")) {
				t.Errorf("--%s is not in: %s", f.option, reason)
			}
		})
	}
}

func TestPerftestsFlagsReachTheCard(t *testing.T) {
	h := newHost(t, fakekernel.ConnectXRoCE).with("FEATURES=1 HOLLOW=1")
	run := func(line string) string {
		stdout, stderr, err := h.execute(t, build.Binary(t), strings.Fields(line)...)
		if err != nil {
			t.Fatalf("%s: %v:\n%s%s", line, err, stdout, stderr)
		}
		return stderr
	}
	client := func(line string) string {
		return run(line + " -p " + h.serve(t, build.Binary(t), line+" -p PORT") + " " + stock.Loopback)
	}
	expectFeatures(t, run("raw_ethernet_bw --client -E 02:00:00:00:00:01 -n 100 --rate_limit 2 --rate_limit_type PP "+
		"--burst_size 9000 --typical_pkt_size 1500"), "2000000 kb/s, bursts of 9000, packets of 1500")
	said := client("ib_write_bw -n 100 -c DC --log_dci_streams 3 --log_active_dci_streams 1")
	if expectFeatures(t, said, "8 streams|stream 1"); strings.Contains(said, "stream 2") {
		t.Errorf("more than two streams were used:\n%s", said)
	}
	expectNoViolation(t, client("ib_write_bw -n 100 --no_lock"))
	if *current != "" {
		expectFeatures(t, client("ib_read_bw -n 100 --ph 3 --tph_mem vm --cpu_id 0"), "tag of CPU 0 for memory 0|hint 3")
	}
}

func TestNewerStructuresAreAsRDMACoreHasThem(t *testing.T) {
	if *current == "" {
		t.Log("without -rdma-core there are no newer headers to compare with")
		return
	}
	compiler := exec.CommandContext(t.Context(), "cc", "-fsyntax-only", "-I", filepath.Join(*current, "include"),
		"-I", "../../internal/engine/transport/verbs", "testdata/layouts.c")
	if output, err := compiler.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, output)
	}
}
