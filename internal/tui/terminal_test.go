package tui_test

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

const timeout = time.Minute

// terminalQuery matches a request for a colour, the cursor's position or the terminal's attributes.
var terminalQuery = regexp.MustCompile(`\x1b\]1[01];\?|\x1b\[6n|\x1b\[0?c`)

// silentTerminal runs the binary on a pseudo-terminal that never answers.
type silentTerminal struct {
	t          *testing.T
	command    *exec.Cmd
	outer, tty *os.File
	modes      unix.Termios

	lock   sync.Mutex
	output strings.Builder
}

func openSilentTerminal(t *testing.T, binary string, environment ...string) *silentTerminal {
	t.Helper()
	outer, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	s := &silentTerminal{t: t, outer: outer, tty: tty}
	s.modes = s.currentModes()
	if err := pty.Setsize(outer, &pty.Winsize{Cols: 80, Rows: 24}); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	s.command = exec.CommandContext(ctx, binary, "--transport", "tcp")
	// With CI set, or under tmux, no query would be sent in any case.
	s.command.Env = slices.Concat(environment, []string{"TERM=xterm-256color", "HOME=" + t.TempDir()})
	s.command.Stdin, s.command.Stdout, s.command.Stderr = tty, tty, tty
	s.command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := s.command.Start(); err != nil {
		t.Fatal(err)
	}
	var reader sync.WaitGroup
	reader.Go(func() { _, _ = io.Copy(s, outer) })
	t.Cleanup(func() {
		cancel()
		_ = s.command.Wait()
		tty.Close()
		reader.Wait()
		outer.Close()
	})
	return s
}

func (s *silentTerminal) Write(data []byte) (int, error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	return s.output.Write(data)
}

func (s *silentTerminal) currentModes() unix.Termios {
	s.t.Helper()
	modes, err := unix.IoctlGetTermios(int(s.outer.Fd()), unix.TCGETS)
	if err != nil {
		s.t.Fatal(err)
	}
	return *modes
}

func (s *silentTerminal) press(keys string) {
	s.t.Helper()
	if _, err := s.outer.WriteString(keys); err != nil {
		s.t.Fatal(err)
	}
}

// waitFor returns all that has been written, once it matches a pattern.
func (s *silentTerminal) waitFor(pattern string) string {
	s.t.Helper()
	for deadline := time.Now().Add(timeout); ; time.Sleep(10 * time.Millisecond) {
		s.lock.Lock()
		output := s.output.String()
		s.lock.Unlock()
		if regexp.MustCompile(pattern).MatchString(output) {
			return output
		}
		if time.Now().After(deadline) {
			s.t.Fatalf("no %q in %q", pattern, output)
		}
	}
}

// serve starts an agent on loopback, and returns its address.
func serve(t *testing.T, binary, token string) string {
	t.Helper()
	agent := &silentTerminal{t: t, command: exec.CommandContext(t.Context(), binary, "serve", "--listen", "127.0.0.1:0")}
	agent.command.Env, agent.command.Stdout, agent.command.Stderr = []string{token, "HOME=" + t.TempDir()}, agent, agent
	if err := agent.command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = agent.command.Wait() })
	return regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(agent.waitFor(`Listening on 127\.0\.0\.1:\d+\.`))
}

func TestOnAPseudoTerminal(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "bandscope")
	// Leaving out the debugger's tables halves the time to link.
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", "-o", binary, "../../cmd/bandscope")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	colour := regexp.MustCompile(`\x1b\[(\d+;)*3\d(;\d+)*m`)

	t.Run("starts in colour without a query", func(t *testing.T) {
		output := openSilentTerminal(t, binary).waitFor("quit")
		if terminalQuery.MatchString(output) || !colour.MatchString(output) {
			t.Errorf("it wrote %q", output)
		}
	})
	t.Run("NO_COLOR", func(t *testing.T) {
		if output := openSilentTerminal(t, binary, "NO_COLOR=1").waitFor("quit"); colour.MatchString(output) {
			t.Errorf("it wrote %q", output)
		}
	})
	t.Run("runs a mesh, and then one of its pairs", func(t *testing.T) {
		const token = "BANDSCOPE_TOKEN=for-the-console-on-loopback"
		first, second := serve(t, binary, token), serve(t, binary, token)
		s := openSilentTerminal(t, binary, token, "NO_COLOR=1")
		s.waitFor("ready")
		s.press("2/duration\re200ms\r/warmup\re0s\r")
		s.press("4e" + first + " " + second + "\rmmr")
		s.waitFor(first + " → " + second + ` has [\d.]+ .?b/s`)
		s.waitFor("2 links measured")
		s.press("\r")
		s.waitFor(`\[2 Test\].*` + first[len(first)-5:] + " → .*" + second[len(second)-5:] + " .*ready")
		s.press("\r")
		s.waitFor("mean ")
		s.press("s3")
		s.waitFor("mesh send_bw tcp")
		s.waitFor("--from")
	})
	t.Run("keeps an A/B as one row, with a record of its own", func(t *testing.T) {
		data := t.TempDir()
		s := openSilentTerminal(t, binary, "NO_COLOR=1", "XDG_DATA_HOME="+data)
		s.waitFor("ready")
		s.press("2/duration\re50ms\r/warmup\re0s\r/size\rc")
		s.waitFor(`A/B of size 64 KiB→128 KiB: (better|worse|no clear difference)`)
		s.press("3")
		s.waitFor(`A/B size 64 KiB→128 KiB`)
		if records, _ := filepath.Glob(data + "/bandscope/history/.groups/*.jsonl"); len(records) != 1 {
			t.Errorf("the groups are %q", records)
		}
	})
	for name, signal := range map[string]syscall.Signal{"q": 0, "SIGTERM": syscall.SIGTERM, "SIGHUP": syscall.SIGHUP} {
		t.Run("is restored after "+name, func(t *testing.T) {
			s := openSilentTerminal(t, binary)
			s.waitFor("quit")
			if s.currentModes() == s.modes {
				t.Fatal("the terminal is not in raw mode")
			}
			s.press("\r\r")
			s.waitFor("mean ")
			if signal == 0 {
				s.press("q")
			} else if err := s.command.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			if err := s.command.Wait(); err != nil {
				t.Errorf("it ended with %v", err)
			}
			// The ordinary screen, the cursor, and then the summary.
			s.waitFor(`(?s)\x1b\[\?1049l.*\x1b\[\?25h.*send_bw on tcp.*b/s`)
			if s.currentModes() != s.modes {
				t.Error("the terminal's modes were not restored")
			}
		})
	}
}
