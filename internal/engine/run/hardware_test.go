package run

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/test/fixture"
	"github.com/bandscope/bandscope/test/nullverbs"
)

func expectAllFreed(t *testing.T) {
	t.Helper()
	if alive := nullverbs.Alive(); alive != "" {
		t.Fatalf("not freed: %s", alive)
	}
}

func TestTransportsOfCards(t *testing.T) {
	reliable := []string{
		"send_bw qps=3", "send_lat", "write_bw bidirectional", "write_bw immediate qps=2", "write_lat", "read_bw reversed",
		"read_lat events", "atomic_bw", "atomic_lat atomic-op=compare_swap", "send_bw threads=2 post-list=4 size=64 inline=64",
	}
	for _, card := range []struct {
		switches, options, transport string
		tests                        []string
	}{
		{"MODEL=generic", "transport=xrc", "xrc", reliable},
		{"MODEL=generic", "transport=xrc post-api=classic", "xrc", reliable},
		{"MODEL=mlx5", "transport=dc", "dc", reliable},
		{"MODEL=efa REORDER=1 SRD_WRITE=1", "", "srd", []string{
			"send_bw qps=3", "send_bw bidirectional", "send_lat", "read_bw", "read_lat", "write_bw", "write_lat",
		}},
		{"MODEL=efa", "transport=ud", "ud", []string{"send_bw", "send_lat"}},
		{"MODEL=iwarp", "", "rc", []string{"send_bw", "send_lat", "write_lat", "read_bw qps=2", "send_bw srq"}},
		{"LINK=ethernet", "transport=raw", "raw", []string{
			"send_bw", "send_lat", "send_bw qps=3 vlan=7 tcp-header", "send_bw bidirectional ethertype=0x88b5",
			"send_bw ip=2001:db8::1 peer-ip=2001:db8::2", "send_bw size=64", "send_bw promiscuous",
			"send_bw flows=5 flow-burst=3 threads=2 qps=3", "send_lat flows=4",
			"send_lat ip=2001:db8::1 peer-ip=2001:db8::2 vlan=7 tcp-header",
		}},
	} {
		for _, test := range card.tests {
			for _, extra := range []string{"", " verify"} {
				text := test + " iterations=200 " + card.options + extra
				if extra != "" && isRuledOut(t, fixture.Spec(t, text)) {
					continue
				}
				t.Run(card.switches+" "+text, func(t *testing.T) {
					nullverbs.Set(t, strings.Fields(card.switches)...)
					result := complete(t, text, Pair{})
					expectDelivered(t, result)
					if result.Spec.Transport != card.transport || value(result.Lost) != 0 {
						t.Errorf("ran on %s and lost %d", result.Spec.Transport, value(result.Lost))
					}
					expectAllFreed(t)
				})
			}
		}
	}
}

func TestWhatACardLacksIsNamed(t *testing.T) {
	for _, c := range []struct{ switches, text, words string }{
		{"MODEL=generic", "write_bw transport=dc", "dc"},
		{"MODEL=mlx5", "send_bw transport=srd", "srd"},
		{"MODEL=mlx5", "send_bw transport=raw", "Ethernet"},
		{"MODEL=efa", "send_bw transport=rc", "srd"},
		{"MODEL=efa", "write_bw", "write"},
		{"MODEL=efa SRD_READ=0", "read_bw", "read"},
		{"MODEL=efa", "atomic_bw", "atomic"},
		{"MODEL=efa", "send_bw size=1M", "8928 B"},
		{"MODEL=efa RDMA_SIZE=4096", "read_bw size=8K", "4 KiB"},
		{"MODEL=efa", "send_bw rdma-cm", "rdma_cm"},
		{"MODEL=efa", "send_bw transport=ud cq-mod=2", "--cq-mod"},
		{"MODEL=efa SRD_WRITE=1", "write_bw inline=8", "inline"},
		{"MODEL=iwarp", "send_bw transport=ud", "rc"},
	} {
		t.Run(c.switches+" "+c.text, func(t *testing.T) {
			nullverbs.Set(t, strings.Fields(c.switches)...)
			expectFailure(t, start(t, c.text+" iterations=10", Pair{}).Wait(), model.Unsupported, c.words)
			expectAllFreed(t)
		})
	}
}

func TestAMissingCapabilityIsNamed(t *testing.T) {
	nullverbs.Set(t, "LINK=ethernet", "NET_RAW=0")
	expectFailure(t, start(t, "send_bw transport=raw", Pair{}).Wait(), model.Failed, "CAP_NET_RAW")
}

func TestTcpdumpAcceptsTheFramesSent(t *testing.T) {
	capture := filepath.Join(t.TempDir(), "frames")
	nullverbs.Set(t, "LINK=ethernet", "PCAP="+capture)
	complete(t, "send_bw transport=raw iterations=5 size=200 vlan=7 ip=192.0.2.1 peer-ip=192.0.2.2 peer-frame-port=40001", Pair{})
	decoded, err := exec.Command("sh", "-c", `PATH=$PATH:/usr/sbin tcpdump -envvr - <"$0"`, capture).CombinedOutput()
	for _, want := range []string{"length 196: vlan 7", "192.0.2.1.20000 > 192.0.2.2.40001: [udp sum ok]"} {
		if strings.Count(string(decoded), want) != 5 || strings.Contains(string(decoded), "bad cksum") {
			t.Fatalf("want %q five times (%v):\n%s", want, err, decoded)
		}
	}
}

var faultyRuns = [][2]string{
	{"MODEL=generic", "send_bw srq events"},
	{"MODEL=generic", "write_bw transport=xrc"},
	{"MODEL=mlx5", "send_bw transport=dc"},
	{"MODEL=efa", "send_bw"},
	{"LINK=ethernet", "send_bw transport=raw"},
}

// A call that fails either ends the run by name, or is one that the run can do without.
func TestEachCallMayFail(t *testing.T) {
	for _, c := range faultyRuns {
		t.Run(c[1], func(t *testing.T) {
			failures := 0
			for call := 1; ; call++ {
				nullverbs.Set(t, c[0], fmt.Sprint("FAIL_CALL=", call))
				result := start(t, c[1]+" iterations=2 size=100", Pair{}).Wait()
				struck := nullverbs.Injected()
				if struck == "" {
					break
				}
				expectAllFreed(t)
				if result.Status == model.Completed {
					expectDelivered(t, result)
					continue
				}
				// Two calls only find out what the host has, and the run then lacks something.
				lacks := map[string]string{"ibv_get_device_list": "has no RDMA device", "efadv_query_device": "libefa"}[struck]
				failures++
				if !strings.Contains(result.Error, "input/output error") && (lacks == "" || !strings.Contains(result.Error, lacks)) {
					t.Errorf("%s failed, and the error is: %s", struck, result.Error)
				}
			}
			if failures < 20 {
				t.Errorf("only %d faults ended a run", failures)
			}
		})
	}
}

func TestFaultsInTheMiddleOfARun(t *testing.T) {
	for _, c := range faultyRuns {
		for fault, words := range map[string]string{
			"FAIL_REQUEST=50 FAIL_STATUS=4": "local protection error",
			"EVENT_AT=50":                   "local catastrophic error",
		} {
			t.Run(c[1]+" "+fault, func(t *testing.T) {
				nullverbs.Set(t, strings.Fields(c[0]+" "+fault)...)
				result := start(t, c[1]+" duration=30s warmup=0s size=100", Pair{}).Wait()
				expectFailure(t, result, model.Failed, words)
				expectAllFreed(t)
			})
		}
	}
}

// Soft-RoCE can answer dropped packets with nothing but a flushed queue.
func TestAFlushAloneIsAFailureInTheFabric(t *testing.T) {
	nullverbs.Set(t, "FAIL_REQUEST=50", "FAIL_STATUS=5")
	result := start(t, "write_bw duration=30s warmup=0s", Pair{}).Wait()
	expectFailure(t, result, model.Failed, "shut down")
	if !result.Undelivered {
		t.Errorf("the fabric is not suspected: %s", result.Error)
	}
}
