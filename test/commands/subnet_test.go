package commands_test

import (
	"crypto/rand"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/bandscope/bandscope/test/internal/build"
	"github.com/bandscope/bandscope/test/nullverbs/stock"
)

// The null device takes the simulator's name, so it carries the data while OpenSM keeps the group.
func TestThroughTheSubnetAdministrator(t *testing.T) {
	binary, device := build.Binary(t), build.NullDevice(t)
	t.Setenv("BANDSCOPE_TOKEN", rand.Text())
	on := stock.Subnet(t)
	run := func(line, want string) {
		t.Helper()
		command := on("first", append([]string{binary}, strings.Fields(line)...)...)
		// The simulator's library is the last of the environment.
		command.Env = append(command.Env, command.Env[len(command.Env)-1]+":"+device, "NULLVERBS_NAME=ibsim0")
		if output, err := command.CombinedOutput(); !regexp.MustCompile(want).Match(output) {
			t.Errorf("%s: %v, want %s in\n%s", line, err, want, output)
		}
	}
	groups := func() string {
		output, err := on("first", "saquery", "-g").CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return string(output)
	}
	before := groups()
	run("run send_bw -c ud --multicast --verify -n 50 --json --no-save", `"status":"completed".*"verified":50`)
	if after := groups(); after != before {
		t.Errorf("the groups were\n%s\nand are\n%s", before, after)
	}
	agent, err := stock.Serve(func(port string) *exec.Cmd {
		return stock.Command(t.Context(), []string{"LD_PRELOAD=" + device}, binary, "serve", "--listen", stock.Loopback+":"+port)
	})
	if err != nil {
		t.Fatal(err)
	}
	defer agent.Stop()
	run("doctor --json "+stock.Loopback+":"+agent.Port, `administrator's path to LID 1 has SL 0, MTU \d+`)
}
