package run

import (
	"flag"
	"fmt"
	"os"
	"runtime/debug"
	"testing"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/agent"
	"github.com/bandscope/bandscope/test/fixture"
)

var restarts = flag.Int("restarts", 300, "runs for TestRestartsLeaveNothing to start and stop")

type holdings struct{ descriptors, threads, residentMiB int }

func held(t *testing.T) (h holdings) {
	t.Helper()
	debug.FreeOSMemory()
	descriptors, _ := os.ReadDir("/proc/self/fd")
	threads, _ := os.ReadDir("/proc/self/task")
	pages, _ := os.ReadFile("/proc/self/statm")
	var size, resident int
	if _, err := fmt.Sscan(string(pages), &size, &resident); err != nil {
		t.Fatal(err)
	}
	return holdings{len(descriptors), len(threads), resident * os.Getpagesize() >> 20}
}

// The agent is in this process, so the counts cover both ends.
func TestRestartsLeaveNothing(t *testing.T) {
	pair, _ := serve(t, agent.Server{Token: "secret"})
	tests := []string{"write_bw size=1M tx-depth=2", "send_lat events", "send_bw transport=tcp", "read_bw threads=2 tx-depth=2"}
	var before holdings
	for i := range *restarts {
		if i == *restarts/5 {
			before = held(t)
		}
		run := Start(t.Context(), fixture.Spec(t, tests[i%len(tests)]), pair)
		<-run.Samples()
		run.Stop()
		if result := run.Wait(); result.Status != model.Stopped {
			t.Fatalf("run %d: %s", i, result.Error)
		}
	}
	after := held(t)
	t.Logf("from %+v to %+v", before, after)
	// The agent may still be closing the last connection, and Go keeps the threads of its busiest moment.
	if after.descriptors > before.descriptors+2 || after.threads > before.threads+8 || after.residentMiB > before.residentMiB+10 {
		t.Errorf("%d runs went from %+v to %+v", *restarts, before, after)
	}
}
