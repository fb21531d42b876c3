package hosts

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// patience bounds every wait. It tells a hang from an emulated host on a busy machine.
const patience = time.Minute

// Jobs and orders are numbered across all tests, which share the hosts and so never run in parallel.
var lastJob, lastOrder int

// Host is one of the two virtual hosts. Its methods fail the test that opened it.
type Host struct {
	Address string
	t       *testing.T
	remote  bool
}

// Open returns host 2, on which the test itself runs, and host 1. Call it in each test and subtest.
func Open(t *testing.T) (local, peer Host) {
	t.Helper()
	if absence != nil {
		t.Skip(absence)
	}
	if os.Getenv(nodeVariable) == "" {
		t.Fatal("hosts.Open needs TestMain to call hosts.Main")
	}
	return Host{Address: "192.0.2.2", t: t}, Host{Address: "192.0.2.1", t: t, remote: true}
}

// Start runs a command in the background. It is killed when the test ends.
func (h Host) Start(command ...string) *Process {
	h.t.Helper()
	process := h.newProcess(strings.Join(command, " "))
	h.submit(order{Job: process.job, Command: command})
	h.t.Cleanup(process.Kill)
	return process
}

// Shell runs a bash script that must succeed, and returns its standard output.
func (h Host) Shell(script string) string {
	h.t.Helper()
	process := h.newProcess(script)
	h.submit(order{Job: process.job, Command: []string{"bash", "-ec", script}})
	return process.Wait().Expect(0).Stdout
}

// Stage runs one script now and another, which undoes it, when the test ends.
func (h Host) Stage(script, undo string) {
	h.t.Helper()
	h.t.Cleanup(func() { h.Shell(undo) })
	h.Shell(script)
}

// Read returns the text of a file, trimmed.
func (h Host) Read(path string) string {
	h.t.Helper()
	process := h.newProcess("read " + path)
	h.submit(order{Job: process.job, File: path})
	return strings.TrimSpace(process.Wait().Expect(0).Stdout)
}

// Counter returns the number in a file.
func (h Host) Counter(path string) uint64 {
	h.t.Helper()
	count, err := strconv.ParseUint(h.Read(path), 10, 64)
	h.check(err)
	return count
}

// WaitUntil polls a condition, and fails the test if it does not come true.
func (h Host) WaitUntil(what string, done func() bool) {
	h.t.Helper()
	if !eventually(done) {
		h.t.Fatalf("waited %v until %s", patience, what)
	}
}

func eventually(done func() bool) bool {
	for deadline := time.Now().Add(patience); !done(); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func (h Host) newProcess(name string) *Process {
	lastJob++
	return &Process{host: h, job: lastJob, name: name}
}

func (h Host) submit(o order) {
	h.t.Helper()
	if !h.remote {
		h.check(o.carryOut())
		return
	}
	text, err := json.Marshal(o)
	h.check(err)
	lastOrder++
	h.check(publish(sharedFile(lastOrder, "order"), text))
}

func (h Host) check(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

// Process is a command that was started on a host.
type Process struct {
	host Host
	job  int
	name string
}

// Signal sends a signal to the process and its children, unless it has ended.
func (p *Process) Signal(signal syscall.Signal) {
	p.host.t.Helper()
	if !p.Ended() {
		p.host.submit(order{Job: p.job, Signal: signal})
	}
}

// Kill ends the process without warning, and waits until it is gone.
func (p *Process) Kill() {
	p.host.t.Helper()
	p.Signal(syscall.SIGKILL)
	p.Wait()
}

// Ended reports whether the process is over.
func (p *Process) Ended() bool { return p.file("status") != "" }

// Output returns what the process has printed so far: standard output, then standard error.
func (p *Process) Output() string { return p.file("stdout") + p.file("stderr") }

// WaitFor waits until the process has printed a text.
func (p *Process) WaitFor(text string) {
	p.host.t.Helper()
	eventually(func() bool { return strings.Contains(p.Output(), text) || p.Ended() })
	if output := p.Output(); !strings.Contains(output, text) {
		p.host.t.Fatalf("%s did not print %q:\n%s", p.name, text, output)
	}
}

// Wait waits for the process to end.
func (p *Process) Wait() Outcome {
	p.host.t.Helper()
	if !eventually(p.Ended) {
		p.host.t.Fatalf("%s is still running after %v:\n%s", p.name, patience, p.Output())
	}
	status, err := strconv.Atoi(p.file("status"))
	p.host.check(err)
	return Outcome{Status: status, Stdout: p.file("stdout"), Stderr: p.file("stderr"), t: p.host.t, name: p.name}
}

func (p *Process) file(kind string) string {
	content, err := os.ReadFile(sharedFile(p.job, kind))
	if !errors.Is(err, fs.ErrNotExist) {
		p.host.check(err)
	}
	return string(content)
}

// Outcome is how a process ended. Status is -1 if a signal ended it.
type Outcome struct {
	Status         int
	Stdout, Stderr string
	t              *testing.T
	name           string
}

// Expect fails the test unless the process ended with the given status.
func (o Outcome) Expect(status int) Outcome {
	o.t.Helper()
	if o.Status != status {
		o.t.Fatalf("%s: exit status %d, want %d\n%s%s", o.name, o.Status, status, o.Stdout, o.Stderr)
	}
	return o
}

// Decode reads standard output, which must be one JSON value and nothing else.
func (o Outcome) Decode(value any) {
	o.t.Helper()
	if err := json.Unmarshal([]byte(o.Stdout), value); err != nil {
		o.t.Fatalf("%s: %v\n%s%s", o.name, err, o.Stdout, o.Stderr)
	}
}
