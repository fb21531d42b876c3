package terminal_test

import (
	"testing"

	"github.com/bandscope/bandscope/test/internal/terminal"
)

func TestSizeKeysAndStatus(t *testing.T) {
	term := terminal.Start(t, 80, 24, "sh", "-c", `stty size; read -r status; exit "$status"`)
	term.WaitFor(`^24 80\n`)
	term.Press("7", "Enter")
	if status := term.WaitExit(); status != 7 {
		t.Errorf("status %d, want 7", status)
	}
}

func TestResizeAndInterrupt(t *testing.T) {
	term := terminal.Start(t, 80, 24, "sh", "-c", `while sleep 0.1; do stty size; done`)
	term.WaitFor("24 80")
	term.Resize(160, 50)
	term.WaitFor("50 160")
	term.Press("C-c")
	if status := term.WaitExit(); status != 130 {
		t.Errorf("status %d, want 130", status)
	}
}

func TestRestored(t *testing.T) {
	term := terminal.Start(t, 80, 24, "sh", "-c", `printf '\033[?1049hfull'; read -r _; printf '\033[?1049lback'`)
	term.WaitFor("full")
	if term.Restored() {
		t.Error("the alternate screen counts as restored")
	}
	term.Press("Enter")
	term.WaitFor("back")
	if !term.Restored() {
		t.Error("the ordinary screen does not count as restored")
	}
}
