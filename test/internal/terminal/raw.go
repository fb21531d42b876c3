package terminal

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// Raw is a program on a bare pseudo-terminal, for tests that need its process or its every byte.
type Raw struct {
	// Keys is the terminal's own end. Closing it hangs up.
	Keys    *os.File
	Process *os.Process
	t       testing.TB
	command *exec.Cmd
	ended   chan struct{}

	mutex sync.Mutex
	tail  []byte
}

const keptBytes = 64 << 10

// StartRaw runs a command on a terminal of the given size. It is killed when the test ends.
func StartRaw(tb testing.TB, width, height int, command *exec.Cmd) *Raw {
	tb.Helper()
	command.Env = append(command.Environ(), "TERM=xterm-256color")
	blocking, err := pty.StartWithSize(command, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)})
	if err != nil {
		tb.Fatal(err)
	}
	r := &Raw{Keys: interruptible(tb, blocking), Process: command.Process, t: tb, command: command, ended: make(chan struct{})}
	go func() { _, _ = r.Keys.WriteTo(r) }()
	go func() {
		defer close(r.ended)
		_ = command.Wait()
	}()
	tb.Cleanup(func() {
		_ = r.Process.Kill()
		<-r.ended
		r.Keys.Close()
	})
	return r
}

// interruptible replaces a file that would stay open for as long as a read of it blocks.
func interruptible(tb testing.TB, blocking *os.File) *os.File {
	tb.Helper()
	tb.Helper()
	defer blocking.Close()
	descriptor, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err = errors.Join(err, unix.SetNonblock(descriptor, true)); err != nil {
		tb.Fatal(err)
	}
	return os.NewFile(uintptr(descriptor), "terminal")
}

// Write keeps the end of what the program prints.
func (r *Raw) Write(text []byte) (int, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.tail = append(r.tail, text...)
	if len(r.tail) > 2*keptBytes {
		r.tail = bytes.Clone(r.tail[len(r.tail)-keptBytes:])
	}
	return len(text), nil
}

// Tail is the end of what the program has printed, without escape sequences.
func (r *Raw) Tail() string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return ansi.Strip(string(r.tail))
}

// Forget empties Tail.
func (r *Raw) Forget() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.tail = nil
}

// WaitFor waits until Tail holds a text.
func (r *Raw) WaitFor(text string) {
	r.t.Helper()
	for deadline := time.Now().Add(patience); !strings.Contains(r.Tail(), text); {
		if _, ended := r.Ended(pollInterval); time.Now().After(deadline) || ended && !strings.Contains(r.Tail(), text) {
			r.t.Fatalf("no %q came in:\n%s", text, r.Tail())
		}
	}
}

// Type sends keys. A program that has ended takes none, which shows in Ended.
func (r *Raw) Type(keys string) {
	_ = r.Keys.SetWriteDeadline(time.Now().Add(patience))
	_, _ = r.Keys.WriteString(keys)
}

// Resize changes the terminal's size under the program.
func (r *Raw) Resize(width, height int) {
	if file, err := r.Keys.SyscallConn(); err == nil {
		_ = file.Control(func(descriptor uintptr) {
			_ = unix.IoctlSetWinsize(int(descriptor), unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(width), Row: uint16(height)})
		})
	}
}

// Ended waits for some time, and gives the exit status if the program has ended by then.
func (r *Raw) Ended(within time.Duration) (status int, ended bool) {
	select {
	case <-r.ended:
		return r.command.ProcessState.ExitCode(), true
	case <-time.After(within):
		return 0, false
	}
}
