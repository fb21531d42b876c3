//go:build full

package soak_test

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bandscope/bandscope/test/internal/build"
	"github.com/bandscope/bandscope/test/internal/enclosure"
	"github.com/bandscope/bandscope/test/internal/terminal"
)

// The console keeps its chart's points for 1.8 hours, and the runtime keeps each thread that it has ever needed.
var gauges = []struct {
	name      string
	read      func(pid int) int
	allowance int
}{
	{"KiB resident", residentKiB, 6 << 10},
	{"threads", entries("task"), 2},
	{"descriptors", entries("fd"), 0},
}

func residentKiB(pid int) (resident int) {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	_, _ = fmt.Sscan(string(text), new(int), &resident)
	return resident * os.Getpagesize() >> 10
}

func entries(folder string) func(pid int) int {
	return func(pid int) int {
		found, _ := os.ReadDir(fmt.Sprintf("/proc/%d/%s", pid, folder))
		return len(found)
	}
}

// A patient is a process, with a series of readings for each gauge.
type patient struct {
	name     string
	pid      int
	readings [3][]int
}

// judge compares the median of the second fifth, when everything has been used once, with that of the last.
func (p *patient) judge(t *testing.T) {
	for i, gauge := range gauges {
		fifth := len(p.readings[i]) / 5
		median := func(from int) int { return slices.Sorted(slices.Values(p.readings[i][from : from+fifth]))[fifth/2] }
		early, late := median(fifth), median(len(p.readings[i])-fifth)
		t.Logf("%s: %d to %d %s", p.name, early, late, gauge.name)
		if late == 0 || late > early+gauge.allowance {
			t.Errorf("%s has ended, or grew by more than %d %s", p.name, gauge.allowance, gauge.name)
		}
	}
}

func openPair(t *testing.T, name, address, options string) (*terminal.Raw, []*patient) {
	agent := terminal.StartRaw(t, 80, 24, exec.Command(build.Binary(t), "serve", "--listen", address))
	agent.WaitFor("Listening")
	console := terminal.StartRaw(t, 160, 50, exec.Command(build.Binary(t), strings.Fields(address+" "+options)...))
	console.WaitFor("null0")
	console.Type("2")
	console.WaitFor("Options")
	console.Type("\r")
	console.WaitFor("running")
	return console, []*patient{{name: name + ", console", pid: console.Process.Pid}, {name: name + ", agent", pid: agent.Process.Pid}}
}

// One pair has a single run over TCP. The other, on the null device, starts a new run at every reading.
func TestEndurance(t *testing.T) {
	device := build.NullDevice(t)
	enclosure.Enter(t)
	t.Setenv("LD_PRELOAD", device)
	steady, first := openPair(t, "one run", "127.0.0.1:18601", "--test send_bw -c tcp --rate 1Gbit")
	restless, second := openPair(t, "many runs", "127.0.0.1:18602", "--test write_bw -q 4 --rate 1Gbit -e")
	patients, runs := slices.Concat(first, second), 0
	for began := time.Now(); time.Since(began) < *duration; runs++ {
		steady.Forget()
		restless.Forget()
		restless.Type("r")
		restless.WaitFor("warm-up")
		restless.WaitFor("running")
		time.Sleep(time.Second)
		if text := steady.Tail() + restless.Tail(); strings.Contains(text, "failed") || !strings.Contains(steady.Tail(), "running") {
			t.Fatalf("after %v a run has ended:\n%s", time.Since(began), text)
		}
		for _, p := range patients {
			for i, gauge := range gauges {
				p.readings[i] = append(p.readings[i], gauge.read(p.pid))
			}
		}
	}
	t.Logf("%d runs in %v", runs, *duration)
	for _, p := range patients {
		p.judge(t)
	}
}
