package agent

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/bandscope/bandscope/internal/engine/wait"
	"github.com/bandscope/bandscope/internal/text"

	"golang.org/x/sys/unix"
)

// A process is a program whose standard input and output lead to an agent.
type process struct {
	command     *exec.Cmd
	connection  net.Conn
	errorOutput errorOutput
	ended       chan struct{}
}

// startProcess keeps the program out of the terminal's signals, so that Ctrl-C ends a run in good order.
func startProcess(command *exec.Cmd) (*process, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot make a pipe (%w); raise `ulimit -n`", err)
	}
	near, far := os.NewFile(uintptr(pair[0]), "near"), os.NewFile(uintptr(pair[1]), "far")
	defer near.Close()
	defer far.Close()
	p := &process{command: command, ended: make(chan struct{})}
	if p.connection, err = net.FileConn(near); err != nil {
		return nil, err
	}
	command.Stdin, command.Stdout = far, far
	if command.Stderr == nil {
		command.Stderr = &p.errorOutput
	}
	command.SysProcAttr = cmp.Or(command.SysProcAttr, &syscall.SysProcAttr{})
	command.SysProcAttr.Setsid, command.WaitDelay = true, 100*time.Millisecond
	if err := command.Start(); err != nil {
		return nil, errors.Join(err, p.connection.Close())
	}
	go func() {
		defer close(p.ended)
		_ = command.Wait() // ProcessState tells the rest.
	}()
	return p, nil
}

// end gives the program a moment to go by itself, and returns its last words or how it ended.
func (p *process) end(grace time.Duration) string {
	_ = p.connection.Close()
	if !wait.AtMost(grace, p.ended) {
		_ = syscall.Kill(-p.command.Process.Pid, syscall.SIGKILL) // With any program that it has started.
		// The kernel may hold on to it for as long as a device takes to let go.
		if !wait.AtMost(grace, p.ended) {
			return "it does not end"
		}
	}
	if said := p.errorOutput.String(); said != "" {
		return said
	}
	return p.command.ProcessState.String()
}

// errorOutput keeps the start of what a program writes to standard error.
type errorOutput struct {
	mutex  sync.Mutex
	output []byte
}

func (c *errorOutput) Write(output []byte) (int, error) {
	const most = 4096
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.output = append(c.output, output[:min(len(output), most-len(c.output))]...)
	return len(output), nil
}

// String is the last lines, before any dump of a Go program's state.
func (c *errorOutput) String() string {
	const most = 3
	c.mutex.Lock()
	defer c.mutex.Unlock()
	output, _, _ := strings.Cut(string(c.output), "\nPC=")
	output, _, _ = strings.Cut(output, "\ngoroutine ")
	lines := strings.FieldsFunc(output, func(r rune) bool { return r == '\n' || r == '\r' })
	return text.Strip(strings.Join(lines[max(0, len(lines)-most):], "; "))
}
