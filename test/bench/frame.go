package main

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/creack/pty"

	"github.com/bandscope/bandscope/test/nullverbs/stock"
)

// frameEnd is in the line of keys, which is the last of a frame to be written.
const frameEnd = "quit"

// firstFrame returns the milliseconds from starting the console until it has drawn a whole frame.
// The terminal answers no query, and nothing in the environment talks libraries out of asking.
func firstFrame(ctx context.Context, t *tools) (float64, error) {
	console := stock.Command(ctx, t.with("TERM=xterm-256color").env, t.binary)
	console.Env = slices.DeleteFunc(console.Env, func(entry string) bool {
		return strings.HasPrefix(entry, "CI=") || strings.HasPrefix(entry, "NO_COLOR=")
	})
	started := time.Now()
	terminal, err := pty.StartWithSize(console, &pty.Winsize{Cols: 80, Rows: 24})
	if err != nil {
		return 0, err
	}
	defer func() {
		_ = console.Process.Kill()
		_ = console.Wait()
		terminal.Close()
	}()

	var screen []byte
	chunk := make([]byte, 4096)
	for !bytes.Contains(screen, []byte(frameEnd)) {
		count, err := terminal.Read(chunk)
		if err != nil {
			return 0, fmt.Errorf("the console ended without a frame: %w\n%q", err, screen)
		}
		screen = append(screen, chunk[:count]...)
	}
	return float64(time.Since(started)) / float64(time.Millisecond), nil
}
