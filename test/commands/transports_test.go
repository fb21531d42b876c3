//go:build full

package commands_test

import (
	"context"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bandscope/bandscope/test/internal/build"
	"github.com/bandscope/bandscope/test/nullverbs"
	"github.com/bandscope/bandscope/test/nullverbs/stock"
)

// A meeting is of bandscope and stock perftest on the test device. Ours is 0 to serve and 1 to be the client.
type meeting struct {
	model, line string
	ours        int
}

// hold returns what the client printed, and the folder with each end's queue pair changes.
func (m meeting) hold(t *testing.T) (stock.Report, string, error) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	folder, fabric := t.TempDir(), t.TempDir()
	command := func(end int, rest string) *exec.Cmd {
		words, log := strings.Fields(m.line+" -F -n 100 -p "+rest), "theirs"
		if end == m.ours {
			words, log = slices.Insert(words, 0, build.Binary(t)), "ours"
		}
		return stock.Command(ctx, []string{
			"LD_PRELOAD=" + build.NullDevice(t), "NULLVERBS_MODEL=" + m.model, "NULLVERBS_EXPLAIN=1", "NULLVERBS_REORDER=1",
			"NULLVERBS_FABRIC=" + fabric, "NULLVERBS_CHANGES=" + filepath.Join(folder, log),
		}, words[0], words[1:]...)
	}
	server, err := stock.Serve(func(port string) *exec.Cmd { return command(0, port) })
	if err != nil {
		return "", "", err
	}
	defer server.Stop()
	output, err := stock.Output(command(1, server.Port+" "+stock.Loopback))
	return stock.Report(output), folder, err
}

// attributes are those that an end set on its way to sending, by kind of queue pair, state and name.
func attributes(t *testing.T, path string) map[string]uint32 {
	t.Helper()
	changes, err := nullverbs.ReadChanges(path)
	if err != nil {
		t.Fatal(err)
	}
	set := map[string]uint32{}
	for _, change := range changes {
		for name, value := range change.Attributes {
			// These differ between any two ends.
			if change.State != "ERR" && !strings.Contains(name, "psn") && !slices.Contains([]string{"dest_qp_num", "mask"}, name) {
				set[change.Transport+" "+change.State+" "+name] = value
			}
		}
	}
	return set
}

// meaningless are what perftest sets for receiving on a queue pair that only sends, and the other way about.
var meaningless = []string{
	"XRC_SEND RTR max_dest_rd_atomic", "XRC_SEND RTR min_rnr_timer",
	"XRC_RECV RTS max_rd_atomic", "XRC_RECV RTS rnr_retry", "XRC_RECV RTS retry_cnt",
}

func expectAlike(t *testing.T, ours, theirs map[string]uint32) {
	t.Helper()
	for name, want := range theirs {
		got, set := ours[name]
		grantsLess := set && strings.HasSuffix(name, "qp_access_flags") && got&^want == 0
		if (got != want || !set) && !grantsLess && !slices.Contains(meaningless, name) {
			t.Errorf("%s is %d (set: %v), and perftest's is %d", name, got, set, want)
		}
	}
	if len(theirs) < 3 {
		t.Errorf("perftest set only %v", theirs)
	}
}

func TestStockPerftestMeetsUsInEachTransport(t *testing.T) {
	for _, c := range []struct{ model, transport, tests string }{
		{"generic", "RC", "send_bw read_lat"},
		{"generic", "XRC", "send_bw send_lat write_lat read_bw atomic_bw"},
		{"mlx5", "DC", "send_bw send_lat write_lat read_bw atomic_bw"},
		{"efa", "SRD -x 0", "send_bw send_lat read_bw"},
	} {
		for test := range strings.FieldsSeq(c.tests) {
			line := "ib_" + test + " -c " + c.transport
			t.Run(line, func(t *testing.T) {
				ours, theirs := map[string]uint32{}, map[string]uint32{}
				for end := range 2 {
					var folder string
					report, err := stock.Calibrated(func() (report stock.Report, err error) {
						report, folder, err = meeting{c.model, line, end}.hold(t)
						return report, err
					})
					if count, _ := report.Figure(stock.Iterations); err != nil || count != 100 {
						t.Fatalf("as end %d: %v\n%s", end, err, report)
					}
					maps.Copy(ours, attributes(t, filepath.Join(folder, "ours")))
					maps.Copy(theirs, attributes(t, filepath.Join(folder, "theirs")))
				}
				expectAlike(t, ours, theirs)
			})
		}
	}
}

// Raw frames have no handshake, so the client tries again until the server is there to answer.
func TestStockRawEthernetMeetsUs(t *testing.T) {
	for _, program := range []string{"raw_ethernet_bw", "raw_ethernet_lat"} {
		for ours := range 2 {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			env := []string{"LD_PRELOAD=" + build.NullDevice(t), "NULLVERBS_LINK=ethernet", "NULLVERBS_FABRIC=" + t.TempDir()}
			run := func(ctx context.Context, end int) (string, error) {
				words := strings.Fields(fmt.Sprintf("%s %s -F -n 100 -B 02:00:00:00:00:0%d -E 02:00:00:00:00:0%d -j 127.0.0.2 -J 127.0.0.1 -k 5002 -K 5001",
					program, []string{"--server", "--client"}[end], 1+end, 2-end))
				if end == ours {
					words = slices.Insert(words, 0, build.Binary(t))
				}
				return stock.Calibrated(func() (string, error) { return stock.Output(stock.Command(ctx, env, words[0], words[1:]...)) })
			}
			served, stop := context.WithCancel(ctx)
			var clients sync.WaitGroup
			clients.Go(func() {
				for served.Err() == nil {
					time.Sleep(time.Second)
					patient, cancel := context.WithTimeout(served, 5*time.Second)
					_, _ = run(patient, 1)
					cancel()
				}
			})
			output, err := run(ctx, 0)
			stop()
			clients.Wait()
			if count, _ := stock.Report(output).Figure(stock.Iterations); err != nil || count != 100 {
				t.Errorf("%s with bandscope as end %d: %v\n%s", program, ours, err, output)
			}
		}
	}
}
