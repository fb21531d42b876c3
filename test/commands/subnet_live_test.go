package commands_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bandscope/bandscope/test/internal/build"
	"github.com/bandscope/bandscope/test/subnetsim"
)

func TestSubnetCommandsOnTheSimulator(t *testing.T) {
	binary := build.Binary(t)
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	sim := subnetsim.Start(t, subnetsim.Tree{})
	run := func(status int, line, want string) {
		t.Helper()
		command := sim.Command(t.Context(), "", append([]string{binary}, strings.Fields(line)...)...)
		output, _ := command.CombinedOutput()
		if got := command.ProcessState.ExitCode(); got != status || !regexp.MustCompile(want).Match(output) {
			t.Errorf("%s: status %d, want %d and %s in\n%s", line, got, status, want, output)
		}
	}
	run(0, "subnet --label whole", `No findings.\s+subnet +6 switches, 16 adapters, 24 links`)
	for _, tool := range []string{"ibnetdiscover", "ibnetdiscover -p", "iblinkinfo", "iblinkinfo -l"} {
		dump := filepath.Join(t.TempDir(), "dump")
		if err := os.WriteFile(dump, []byte(sim.Output(t, "", strings.Fields(tool)...)), 0o600); err != nil {
			t.Fatal(err)
		}
		run(0, "subnet diff whole "+dump, "No cable has changed")
		run(0, "subnet --file "+dump, "No findings")
	}
	run(0, "subnet route node1 node14", `leaf4:2 +→ node14 mlx5_0 +4xHDR`)
	run(2, "subnet route node leaf1", `a part of node1 mlx5_0 \(LID 1\)`)
	run(2, "subnet route node1 1", `are both node1 mlx5_0`)
	run(0, "subnet watch -D 1s --json", `"ports":48,"unanswered":0`)
	sim.Do(t, `Unlink "leaf3"[6]`, "sweep")
	run(3, "subnet diff last --errors=false", "unplugged +leaf3:6 - spine2:3")
	run(0, "subnet --record last", `(?s)WARN +leaf3 uplinks.*Errors were not looked at`)
	run(0, "history", `(?s)subnet of 24 links.*whole.*subnet of 23 links`)
	run(0, "history --json", "there are no runs")
	run(0, "history delete whole", "deleted 1 subnet map")
	sim.Do(t, `Error "spine2" 100`)
	run(3, "subnet --errors=false", "a partial map of 5 switches")
}
