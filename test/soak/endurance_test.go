//go:build full

package soak_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bandscope/bandscope/test/internal/terminal"
)

// The console keeps its chart's points for 1.8 hours, and the runtime keeps each thread that it has ever needed.
var gauges = []struct {
	name      string
	read      func(pid int) int
	allowance int
}{
	{"KiB resident", residentKiB, 6 << 10},
	{"threads", func(pid int) int { return len(entries(pid, "task")) }, 2},
	{"descriptors", descriptors, 0},
}

// residentKiB leaves out the pages of files, which the kernel drops and reads again as it likes.
func residentKiB(pid int) int {
	var resident, ofFiles int
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	_, _ = fmt.Sscan(string(text), new(int), &resident, &ofFiles)
	return (resident - ofFiles) * os.Getpagesize() >> 10
}

func entries(pid int, folder string) []string {
	found, _ := filepath.Glob(fmt.Sprintf("/proc/%d/%s/*", pid, folder))
	return found
}

// descriptors leaves out the claims on cores, which go to whichever process asks first.
// A claim is a socket, and the files of two namespaces.
func descriptors(pid int) (count int) {
	for _, entry := range entries(pid, "fd") {
		switch target, _ := os.Readlink(entry); {
		case strings.HasPrefix(target, "user:"):
			count--
		case !strings.HasPrefix(target, "time:"):
			count++
		}
	}
	return count
}

// A patient is a process, with a series of readings for each gauge.
type patient struct {
	name     string
	pid      int
	readings [3][]int
}

// fewestReadings give each fifth one.
const fewestReadings = 5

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

// A pair is a console and the agent that it tests against.
type pair struct {
	name           string
	console, agent *terminal.Raw
	// restless starts a new run at every reading.
	restless bool
}

func (s stage) openPair(name, address, options string, restless bool) pair {
	p := pair{name: name, agent: s.serve("node2", address), restless: restless}
	interval := 100 * time.Millisecond / time.Duration(*haste)
	p.console = terminal.StartRaw(s, 160, 50, s.bandscope("node1", fmt.Sprint(address, " ", options, " --interval ", interval)))
	p.console.WaitFor("null0")
	p.console.Type("2")
	p.console.WaitFor("ready")
	p.console.Type("\r")
	p.console.WaitFor("running")
	return p
}

// goOn waits for a frame that shows a run in progress, since the header's clock is drawn each second.
func (p pair) goOn(t *testing.T) {
	if text := p.console.Tail() + p.agent.Tail(); strings.Contains(text, "failed") {
		t.Fatalf("%s: a run has failed:\n%s", p.name, text)
	}
	for i := 0; p.restless && i < *haste; i++ {
		p.agent.Forget()
		p.console.Type("r")
		p.agent.WaitFor("started")
	}
	p.console.Forget()
	p.console.WaitFor("running")
}

func TestEndurance(t *testing.T) {
	const paced = " --rate 1Gbit -e"
	s := newStage(t, 4)
	pairs := []pair{
		s.openPair("one run", "127.0.0.1:18601", "--test send_bw -c tcp --rate 1Gbit", false),
		s.openPair("many runs", "127.0.0.1:18602", "--test write_bw -q 4"+paced, true),
		s.openPair("one run on 4 cards and ROCm", "127.0.0.1:18603", "--test read_bw --cards all --memory rocm"+paced, false),
		s.openPair("many runs on 4 cards and CUDA", "127.0.0.1:18604", "--test write_bw --cards all --memory cuda"+paced, true),
	}
	var patients []*patient
	for _, p := range pairs {
		patients = append(patients, &patient{name: p.name + ", console", pid: p.console.Process.Pid},
			&patient{name: p.name + ", agent", pid: p.agent.Process.Pid})
	}
	rounds := 0
	for began := time.Now(); time.Since(began) < *duration || rounds < fewestReadings; rounds++ {
		for _, p := range pairs {
			p.goOn(t)
		}
		for _, p := range patients {
			for i, gauge := range gauges {
				p.readings[i] = append(p.readings[i], gauge.read(p.pid))
			}
		}
	}
	t.Logf("%d new runs in each restless console, in %v", rounds**haste, *duration)
	for _, p := range patients {
		p.judge(t)
	}
}
