//go:build full

package commands_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/units"
	"github.com/bandscope/bandscope/pcie"
	"github.com/bandscope/bandscope/test/internal/build"
	"github.com/bandscope/bandscope/test/internal/hosts"
	"github.com/bandscope/bandscope/test/nullhost"
	"github.com/bandscope/bandscope/test/nullverbs/stock"
)

// At this rate the usual queues of an acceptance outlast a poller's absence of 0.4 s.
const posedGbps = 10

// A posedHost is an agent on loopback, with the null device and a sysfs of its own.
type posedHost struct {
	nullhost.Layout
	switches []string
	dead     bool

	address string
	agent   *stock.Server
}

type posedCluster struct {
	*testing.T
	hosts []*posedHost
	env   []string
}

// poseCluster starts sound hosts, as far as plant leaves them so.
func poseCluster(t *testing.T, count, cards int, plant func(hosts []*posedHost)) posedCluster {
	t.Helper()
	probe := nullhost.Wrap(t.TempDir(), "node", "true")
	if !hosts.UnderCI() && exec.Command(probe[0], probe[1:]...).Run() != nil {
		t.Skip("posing as a host takes user namespaces")
	}
	home, fabric := t.TempDir(), t.TempDir()
	c := posedCluster{T: t, env: build.Environment("PATH="+filepath.Dir(build.Binary(t))+":"+os.Getenv("PATH"),
		"HOME="+home, "BANDSCOPE_TOKEN=a-token-for-hosts-that-are-posed")}
	for range count {
		c.hosts = append(c.hosts, &posedHost{
			Layout: nullhost.Layout{Cards: cards, Gbps: posedGbps, WithoutGPUs: true},
			switches: []string{
				"LD_PRELOAD=" + build.NullDevice(t), "NULLVERBS_FABRIC=" + fabric, "NULLVERBS_ONLY_SENDS_CROSS=1",
				"NULLVERBS_DOZE=1", "NULLVERBS_LATENCY_NS=5000",
			},
		})
	}
	plant(c.hosts)
	for i, host := range c.hosts {
		c.start(host, fmt.Sprint("node", i+1))
	}
	for _, host := range c.hosts {
		if host.dead {
			host.agent.Stop()
		}
	}
	return c
}

func (c posedCluster) start(host *posedHost, name string) {
	c.Helper()
	var err error
	host.agent, err = stock.Serve(func(port string) *exec.Cmd {
		host.address = net.JoinHostPort(stock.Loopback, port)
		line := nullhost.Wrap(host.Tree(c).Root(), name, slices.Concat([]string{"env"}, host.switches, host.Switches(),
			[]string{"bandscope", "serve", "--listen", host.address})...)
		return stock.Command(c.Context(), c.env, line[0], line[1:]...)
	})
	if err != nil {
		c.Fatal(err)
	}
	c.Cleanup(host.agent.Stop)
}

func (c posedCluster) command(script string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(c.Context(), 12*time.Minute)
	c.Cleanup(cancel)
	return stock.Command(ctx, c.env, "sh", "-c", "exec "+script)
}

func (c posedCluster) accept(options string) (found accept.Acceptance, status int) {
	c.Helper()
	addresses := lists.Map(c.hosts, func(host *posedHost) string { return host.address })
	command := c.command("bandscope accept --json " + options + " " + strings.Join(addresses, " "))
	var output, said strings.Builder
	command.Stdout, command.Stderr = &output, &said
	_ = command.Run() // The status tells.
	if err := json.Unmarshal([]byte(output.String()), &found); err != nil {
		c.Fatalf("%v:\n%s%s", err, &said, &output)
	}
	if err := found.Text(&said); err != nil {
		c.Fatal(err)
	}
	c.Logf("after %v:\n%s", found.Ended.Sub(found.Started).Round(time.Second), &said)
	return found, command.ProcessState.ExitCode()
}

// expect takes all findings, each as its kind, the number of its host, its cards and its steps.
func (c posedCluster) expect(found accept.Acceptance, status int, wanted ...string) {
	c.Helper()
	var outlines, faulty, sound []string
	for _, f := range lists.Filter(found.Findings, func(f accept.Finding) bool { return !isOfThisMachine(f) }) {
		numbers := lists.Map(f.Hosts, func(name string) string {
			return strconv.Itoa(slices.IndexFunc(c.hosts, func(host *posedHost) bool { return host.address == name }))
		})
		outlines = append(outlines, strings.Join(strings.Fields(fmt.Sprint(f.Kind, " ", numbers, " ", f.Card, " ", f.Steps)), " "))
		faulty = append(faulty, f.Hosts...)
	}
	for _, host := range c.hosts {
		if !slices.Contains(faulty, host.address) && (faulty != nil || wanted == nil) {
			sound = append(sound, host.address)
		}
	}
	wantStatus, wantVerdict := 3, model.VerdictFailed
	if wanted == nil {
		wantStatus, wantVerdict = 0, model.VerdictPassed
	}
	if !slices.Equal(outlines, wanted) || status != wantStatus || found.Verdict != wantVerdict || found.Unjudged != nil ||
		found.Sound != units.HostRanges(sound) || found.Faulty != units.HostRanges(faulty) {
		c.Errorf("status %d with\n%q, want %d with\n%q", status, outlines, wantStatus, wanted)
	}
}

// isOfThisMachine holds for the warnings that posed hosts take from the machine that they all run on.
func isOfThisMachine(f accept.Finding) bool {
	return f.Status == "warn" && (f.Kind == "rdma-cm" || f.Kind == "memlock")
}

// repeats runs a finding's own command.
func (c posedCluster) repeats(f accept.Finding, status int, says string) {
	c.Helper()
	command := c.command(f.Command)
	output, _ := command.CombinedOutput()
	if got := command.ProcessState.ExitCode(); got != status || !strings.Contains(string(output), says) {
		c.Errorf("%s: status %d, want %d and %q:\n%s", f.Command, got, status, says, output)
	}
}

func (h *posedHost) holdAll(gbps float64) {
	h.Held = map[int]float64{}
	for card := range h.Cards {
		h.Held[card] = gbps
	}
}

func TestAcceptanceReportsFivePlantedFaultsAndNothingElse(t *testing.T) {
	c := poseCluster(t, 16, 4, func(hosts []*posedHost) {
		hosts[2].Narrow = map[int]pcie.Link{1: {SpeedGTs: 2.5, Width: 4}}
		hosts[5].holdAll(posedGbps / 2)
		hosts[8].Firmware = "28.36.1010"
		hosts[11].switches = append(hosts[11].switches, "NULLVERBS_FAULTY=2", "NULLVERBS_CORRUPT_EVERY=20")
		hosts[14].dead = true
	})
	found, status := c.accept("")
	c.expect(found, status,
		"unreachable [14] [doctor]", "corruption [11] null2/1 [verify]",
		"pcie-link [2] null1 [doctor inventory load bandwidth]", "slow [5] all cards [load bandwidth]",
		"firmware [8] all cards [inventory]")
	if t.Failed() {
		return
	}
	if slot := found.Findings[2].Slot; slot != "2" {
		t.Errorf("the narrow card is in slot %q", slot)
	}
	c.repeats(found.Findings[0], 1, "refused")
	c.repeats(found.Findings[1], 1, "verification failed")
	c.repeats(found.Findings[2], 3, "below --min-bandwidth")
	c.repeats(found.Findings[3], 3, "below --min-bandwidth")
	c.repeats(found.Findings[4], 0, "28.36.1010 here")
}

func TestAcceptancePassesSoundHostsTenTimes(t *testing.T) {
	for range 10 {
		t.Run("", func(t *testing.T) {
			c := poseCluster(t, 16, 4, func([]*posedHost) {})
			c.expect(c.accept("--budget 2m"))
		})
	}
}

func TestAcceptanceFailsAClusterThatIsSlowEverywhere(t *testing.T) {
	c := poseCluster(t, 4, 2, func(hosts []*posedHost) {
		for _, host := range hosts {
			host.holdAll(posedGbps / 2)
		}
	})
	found, status := c.accept("")
	if c.expect(found, status, "slow [] [load bandwidth]"); !t.Failed() {
		c.repeats(found.Findings[0], 3, "below --min-bandwidth")
	}
}

func TestAcceptanceLosesOnlyAHostThatHangsOrDies(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"hangs": syscall.SIGSTOP, "dies": syscall.SIGKILL} {
		t.Run(name, func(t *testing.T) {
			log := filepath.Join(t.TempDir(), "log")
			c := poseCluster(t, 5, 2, func(hosts []*posedHost) {
				hosts[1].switches = append(hosts[1].switches, "NULLVERBS_LOG="+log)
			})
			go signalAfterFirstTest(t.Context(), log, c.hosts[1].agent.PID(), signal)
			found, status := c.accept("")
			// The step in which it is lost depends on the moment.
			if len(found.Findings) > 0 {
				found.Findings[0].Steps = nil
			}
			c.expect(found, status, "unreachable [1] []")
		})
	}
}

// signalAfterFirstTest waits for the null device to log a queue pair's end.
func signalAfterFirstTest(ctx context.Context, log string, pid int, signal syscall.Signal) {
	for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		if lines, _ := os.ReadFile(log); len(lines) > 0 {
			time.Sleep(time.Second)
			_ = syscall.Kill(pid, signal) // If it fails, the acceptance passes and the test does not.
			return
		}
	}
}
