//go:build full

// Package lab_test strikes runs on Soft-RoCE with faults at random moments.
package lab_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bandscope/bandscope/test/internal/hosts"
	"github.com/bandscope/bandscope/test/internal/terminal"
)

var (
	count = flag.Int("faults", 200, "how many faults to stage")
	seed  = flag.Uint64("seed", uint64(time.Now().Unix()), "the seed of the first fault")
)

func TestMain(m *testing.M) { os.Exit(hosts.Main(m)) }

const (
	promised     = 5 * time.Second
	stallTimeout = 2 * time.Second
)

var tests = []string{
	"write_bw -t 8", "read_bw -t 8", "send_bw -t 8", "atomic_bw -t 8", "write_lat", "read_lat", "send_lat", "write_bw -t 4 -q 4 -b",
	"send_bw -t 8 -R", "send_lat -e", "send_bw -c ud --rate 500msg",
}

var faults = map[string]func(*scene){
	"kill the agent": func(s *scene) {
		client := s.startRun("")
		s.strike(func() { s.agent.Signal(syscall.SIGKILL) })
		s.clientSays(client, "lost the agent")
		s.agent.Wait()
	},
	"stop the agent": func(s *scene) {
		client := s.startRun("")
		s.strike(func() { s.agent.Signal(syscall.SIGSTOP) })
		s.clientSays(client, "lost the agent.*silent")
		s.agent.Signal(syscall.SIGCONT)
	},
	"kill the client": func(s *scene) {
		client := s.startRun("")
		s.strike(func() { client.Signal(syscall.SIGKILL) })
		s.agentSays("failed: lost the client")
		s.kept = []int{0, 1}
	},
	"stop the client": func(s *scene) {
		client := s.startRun("")
		s.strike(func() { client.Signal(syscall.SIGSTOP) })
		s.agentSays("failed: lost the client.*silent")
		s.struck = time.Now()
		client.Signal(syscall.SIGCONT)
		// An agent that was waiting for this end to connect has said so first.
		s.clientSays(client, "lost the agent|the peer did not connect")
	},
	"cut the link": func(s *scene) {
		client, host := s.startRun(""), s.eitherHost()
		s.strike(func() { host.Shell("ip link set eth0 down") })
		s.cut = append(s.cut, host)
		s.clientSays(client, "lost the agent|went down|is down|network is unreachable")
		s.agentSays("failed: .*(lost the client|went down|is down|network is unreachable)")
	},
	"drop the RDMA packets": func(s *scene) {
		client, host := s.startRun("--stall-timeout "+stallTimeout.String()), s.eitherHost()
		if strings.Contains(s.test, "-c ud") {
			host = s.peer // Nothing comes back to a sender of datagrams.
		}
		s.strike(func() { host.Drop("udp dport 4791") })
		// An early fault stops rdma_cm's own packets.
		s.clientSays(client, "(stalled|did not acknowledge|shut down).*Likely: .*(UDP port 4791|loses packets)|"+
			"did not connect through rdma_cm.*UDP port 4791")
	},
	"close the terminal": func(s *scene) {
		console := s.startConsole()
		var hadFigure bool
		s.strike(func() {
			hadFigure = strings.Contains(console.Tail(), "mean")
			console.Keys.Close()
		})
		// A run that is stopped before its first figure has status 1, and is not kept. Any other has 0, and is.
		status, ended := console.Ended(promised)
		if !ended || status != 0 && (status != 1 || hadFigure) {
			s.Errorf("ended: %v, with status %d\n%s", ended, status, console.Tail())
		}
		if status == 1 {
			s.kept = []int{0}
		}
		s.agentSays("done")
	},
}

// A scene is one run and its fault.
type scene struct {
	*testing.T
	local, peer hosts.Host
	agent       *hosts.Process
	random      *rand.Rand
	test        string
	// logged is how much of the agent's log came before this scene.
	logged int
	struck time.Time
	// slowest is the longest time from the fault to an end's word of it.
	slowest time.Duration
	// kept has the numbers of runs that the history may gain.
	kept []int
	// client has named a failure, and cut has the host whose link is down.
	client *hosts.Process
	cut    []hosts.Host
}

func (s *scene) eitherHost() hosts.Host { return []hosts.Host{s.local, s.peer}[s.random.IntN(2)] }

func (s *scene) agentLog() string { return s.agent.Output()[s.logged:] }

func (s *scene) startRun(options string) *hosts.Process {
	return s.local.Bandscope(fmt.Sprintf("run --json -D 1h %s %s %s", s.test, s.peer.Address, options))
}

func (s *scene) startConsole() *terminal.Raw {
	console := terminal.StartRaw(s, 80, 24, exec.Command("bandscope", strings.Fields(s.peer.Address+" --test "+s.test)...))
	console.WaitFor("Fabric")
	console.Type("2")
	console.WaitFor("ready")
	console.Type("\r")
	return console
}

// strike counts its moment from the agent's first word of the run, so that some faults fall in the set-up.
func (s *scene) strike(fault func()) {
	s.peer.WaitUntil("the run starts", func() bool { return strings.Contains(s.agentLog(), "started") })
	time.Sleep(time.Duration(s.random.Float64() * float64(1500*time.Millisecond)))
	fault()
	s.struck = time.Now()
}

func (s *scene) says(who string, output func() string, pattern string) {
	s.Helper()
	for wanted := regexp.MustCompile(pattern); !wanted.MatchString(output()); time.Sleep(40 * time.Millisecond) {
		if time.Since(s.struck) > promised {
			s.Errorf("the %s did not say %q within %v:\n%s", who, pattern, promised, output())
			return
		}
	}
	s.slowest = max(s.slowest, time.Since(s.struck))
}

func (s *scene) agentSays(pattern string) {
	s.Helper()
	s.says("agent", s.agentLog, pattern)
}

func (s *scene) clientSays(client *hosts.Process, pattern string) {
	s.Helper()
	s.says("client", client.Output, pattern)
	s.client = client
}

func TestFaults(t *testing.T) {
	local, peer := hosts.Open(t)
	kinds, slowest := slices.Sorted(maps.Keys(faults)), map[string]time.Duration{}
	agent, records := peer.Serve(), 0
	local.Shell("load nf_tables")
	peer.Shell("load nf_tables")
	for number := *seed; number < *seed+uint64(*count); number++ {
		kind, random := kinds[number%uint64(len(kinds))], rand.New(rand.NewPCG(number, 0))
		s := &scene{agent: agent, random: random, test: tests[random.IntN(len(tests))], logged: len(agent.Output()), kept: []int{1}}
		t.Run(fmt.Sprintf("seed %d, %s, %s", number, kind, s.test), func(t *testing.T) {
			s.T = t
			s.local, s.peer = hosts.Open(t)
			faults[kind](s)
			s.awaitClient()
		})
		slowest[kind] = max(slowest[kind], s.slowest)
		if kind == "kill the agent" {
			agent = peer.Serve()
		}
		for _, host := range []hosts.Host{local, peer} {
			host.WaitForPort("ACTIVE")
		}
		local.Measure("write_bw -n 5 -s 1K --no-save " + peer.Address)
		listing := local.Bandscope("history --csv").Wait().Expect(0)
		before := records
		records = max(0, strings.Count(listing.Stdout, "\n")-1)
		if !slices.Contains(s.kept, records-before) || records > 0 && listing.Stderr != "" {
			t.Fatalf("the history went from %d runs to %d: %s", before, records, listing.Stderr)
		}
	}
	for _, kind := range kinds {
		t.Logf("%s: named within %.1f s", kind, slowest[kind].Seconds())
	}
}

// awaitClient holds the client to its exit status. Soft-RoCE lets it go only once the link is back.
func (s *scene) awaitClient() {
	if s.client == nil {
		return
	}
	for _, host := range s.cut {
		host.Shell("ip link set eth0 up")
	}
	if outcome := s.client.Wait().Expect(1); outcome.Result().Status != "failed" {
		s.Errorf("the run did not fail:\n%s", outcome.Stdout)
	}
}
