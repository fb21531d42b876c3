// Package terminal drives a program in tmux, the way that a person at a keyboard would.
package terminal

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

const (
	// patience is generous because a virtual host can take seconds to draw a frame.
	patience     = 2 * time.Minute
	pollInterval = 50 * time.Millisecond
)

// wrapper records the program's status and then keeps the pane, so that the last screen can be read.
// The trap lets it outlive a Ctrl-C without the program inheriting an ignored signal.
const wrapper = `trap : INT; "$@"; echo $? >"$0.new"; mv "$0.new" "$0"; read -r _`

// Terminal is one program on a tmux server of its own, which ends with the test.
type Terminal struct {
	t      testing.TB
	folder string
}

// Start runs a command, with this process's environment, on a terminal of the given size.
func Start(tb testing.TB, width, height int, command ...string) *Terminal {
	tb.Helper()
	folder, err := os.MkdirTemp("", "tmux") //nolint:usetesting // t.TempDir can be too long for a socket
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { os.RemoveAll(folder) })

	terminal := &Terminal{t: tb, folder: folder}
	terminal.tmux(slices.Concat([]string{
		"set-option", "-g", "status", "off", ";",
		"new-session", "-d", "-x", strconv.Itoa(width), "-y", strconv.Itoa(height),
		"sh", "-c", wrapper, terminal.statusFile(),
	}, command)...)
	tb.Cleanup(func() { terminal.tmux("kill-server") })
	return terminal
}

// Press sends keys by their tmux names, such as "Enter", "Down", "C-c" or "q".
func (term *Terminal) Press(keys ...string) {
	term.t.Helper()
	term.tmux(append([]string{"send-keys", "--"}, keys...)...)
}

// Resize changes the terminal's size under the program.
func (term *Terminal) Resize(width, height int) {
	term.t.Helper()
	term.tmux("resize-window", "-x", strconv.Itoa(width), "-y", strconv.Itoa(height))
}

// Screen returns the visible text, without colours.
func (term *Terminal) Screen() string {
	term.t.Helper()
	return term.tmux("capture-pane", "-p")
}

// Restored reports whether the ordinary screen and the cursor are showing.
func (term *Terminal) Restored() bool {
	term.t.Helper()
	return term.tmux("display-message", "-p", "#{alternate_on} #{cursor_flag}") == "0 1\n"
}

// WaitFor waits for a screen that matches every regular expression, and returns it.
func (term *Terminal) WaitFor(patterns ...string) string {
	term.t.Helper()
	var screen string
	term.waitUntil(fmt.Sprintf("%q", patterns), func() bool {
		screen = term.Screen()
		return !slices.ContainsFunc(patterns, func(pattern string) bool {
			return !regexp.MustCompile(pattern).MatchString(screen)
		})
	})
	return screen
}

// WaitExit waits for the program to end and returns its exit status.
func (term *Terminal) WaitExit() int {
	term.t.Helper()
	var text []byte
	term.waitUntil("the program to end", func() bool {
		var err error
		text, err = os.ReadFile(term.statusFile())
		return err == nil
	})
	status, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		term.t.Fatal(err)
	}
	return status
}

func (term *Terminal) waitUntil(what string, done func() bool) {
	term.t.Helper()
	for deadline, looked := time.Now().Add(patience), time.Now(); !done(); looked = time.Now() {
		if time.Now().After(deadline) {
			term.t.Fatalf("waited %v for %s; the screen is:\n%s", patience, what, term.Screen())
		}
		// On an emulated host a look is so costly that it would starve the program.
		time.Sleep(min(max(pollInterval, 2*time.Since(looked)), time.Second))
	}
}

func (term *Terminal) statusFile() string { return filepath.Join(term.folder, "status") }

func (term *Terminal) tmux(arguments ...string) string {
	term.t.Helper()
	options := []string{"-u", "-f", os.DevNull, "-S", filepath.Join(term.folder, "socket")}
	output, err := exec.Command("tmux", append(options, arguments...)...).CombinedOutput()
	if err != nil {
		term.t.Fatalf("tmux %s: %v\n%s", strings.Join(arguments, " "), err, output)
	}
	return string(output)
}
