//go:build full

package commands_test

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/test/gpu"
	"github.com/bandscope/bandscope/test/internal/build"
	"github.com/bandscope/bandscope/test/nullhost"
	"github.com/bandscope/bandscope/test/subnetsim"
)

func TestAnAcceptanceNamesANarrowCableBetweenSwitchesOnce(t *testing.T) {
	s := subnetsim.Start(t, subnetsim.Tree{Leaves: 2, Spines: 1, HostsPerLeaf: 2, Degraded: []string{"1:3:1xHDR"}})
	script, err := filepath.Abs("../nullverbs/on-subnet")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	// The simulated hosts' data does not cross.
	command := s.Command(ctx, "", build.Binary(t), "accept", "node[1-4]", "--json", "--config", "/dev/stdin",
		"--launcher", "env LD_PRELOAD="+s.Library+" "+script+" {host}")
	command.Stdin = strings.NewReader("[verify]\nenabled = false\n")
	own := build.Environment("HOME="+t.TempDir(), "NULLVERBS_LIBRARY="+build.NullDevice(t))
	command.Env = slices.Concat(own, s.Environment(""), []string{"LD_PRELOAD="})
	var said strings.Builder
	command.Stderr = &said
	output, _ := command.Output()
	var found accept.Acceptance
	if err := json.Unmarshal(output, &found); err != nil {
		t.Fatalf("%v in:\n%s%s", err, output, &said)
	}
	if err := found.Text(&said); err != nil {
		t.Fatal(err)
	}
	t.Log(&said)
	if found.Failures() != 1 || found.Findings[0].SwitchPort != "leaf1:3" || command.ProcessState.ExitCode() != 3 {
		t.Errorf("status %d, with the findings %+v", command.ProcessState.ExitCode(), found.Findings)
	}
	if card := found.Hosts[2].Cards[0]; card.FarEnd != "leaf2:1" || card.Cable != "4xHDR" {
		t.Errorf("node3 has %+v", card)
	}
	if method := found.Steps[slices.Index(accept.Steps, accept.Bandwidth)].Method; !strings.Contains(method, "routes") {
		t.Errorf("the bandwidth step ran without routes: %s", method)
	}
}

// withoutMeshes leaves the steps that use all of a host's cards at once.
const withoutMeshes = `printf '[latency]\nenabled = false\n[bandwidth]\nenabled = false\n' >a.toml
`

func TestAnAcceptanceLoadsTheCardsFromTheirGPUs(t *testing.T) {
	layout := nullhost.Layout{Cards: 2, Gbps: 25}
	tree := layout.Tree(t)
	pose := lists.Map(nullhost.Wrap(tree.Root(), "node"), plan.Quote)
	gpus := gpu.Environment(build.GPU(t), "FAKEGPU_GPUS="+tree.GPUs[0].Address+","+tree.GPUs[1].Address)
	switches := strings.Join(slices.Concat(layout.Switches(), gpus, []string{"NULLVERBS_FABRIC=$HOME NULLVERBS_ONLY_SENDS_CROSS=1 NULLVERBS_DOZE=1"}), " ")
	hosts := newNullHosts(t, "*) "+switches+"; [ $1 = c ] && NULLVERBS_DMABUF=0 NULLVERBS_PEERMEM=0; shift; "+
		"exec "+strings.Join(pose, " ")+` "$@";;`)
	hosts.expect(onSockets+withoutMeshes+"accept a b --config a.toml --json", 0, `"memory":"cuda"`, "from cuda memory")
	hosts.expect(onSockets+withoutMeshes+"accept a b c d --config a.toml", 3, "on 1 of 4 hosts", "Faulty:   c\n")
	hosts.expect(onSockets+withoutMeshes+"accept a c --config a.toml --memory host", 0, "2 of 2 hosts sound")
}

// Sends between processes cannot fill a link, so these cards are held far below theirs, and must fail for that alone.
func TestAnAcceptanceOnEFASends(t *testing.T) {
	hosts := newNullHosts(t, "*) NULLVERBS_MODEL=efa NULLVERBS_GBPS=1 NULLVERBS_DOZE=1 NULLVERBS_FABRIC=$HOME;;")
	hosts.expect(onSockets+withoutMeshes+"accept a b --config a.toml --json", 3,
		"send_bw with messages of the usual size on 4 queue pairs", `"brief":"1 finding`, `"kind":"slow"`, `"verified_messages":`)
}

func TestAnAcceptanceIsBrokenOffSoonAfterItsBudget(t *testing.T) {
	hosts := newNullHosts(t, "*) ;;")
	hosts.expect(onSockets+"accept a b -c tcp -D 1h --budget 1s", 1,
		"The budget of 1s ran out before the load step had ended", "accept --resume 2")
}

func TestAnAcceptanceThatIsToldToEndPrintsWhatItHas(t *testing.T) {
	hosts := newNullHosts(t, "dead) exit 1;;")
	hosts.expect(onSockets+`bandscope accept --launcher "$HOME/host {host}" a b dead -c tcp -D 1m &
		until steps .local/share/bandscope/history/.acceptances/* 2>/dev/null | grep -q doctor=done; do sleep 0.02; done
		kill $!; wait $!`, 1, "dead: the host does not answer", "These steps did not finish", "was stopped before its end")
}

func TestAHostThatHangsInAnAcceptanceCostsOnlyItself(t *testing.T) {
	hosts := newNullHosts(t, "b) echo $$ >>$HOME/pid;;")
	hosts.expect(onSockets+`printf '[latency]\nenabled = false\n[bandwidth]\nenabled = false\n[load]\nduration = 1\n' >a.toml
		bandscope accept --launcher "$HOME/host {host}" a b c $short --config a.toml &
		until steps .local/share/bandscope/history/.acceptances/* 2>/dev/null | grep -q doctor=done; do sleep 0.02; done
		kill -STOP $(cat pid); wait $!; status=$?; echo launched $(wc -l <pid).; exit $status`, 3,
		"1 finding on 1 of 3 hosts", "b: the host was lost", "Sound:    a,c", "launched 1.")
}
