// Package tui is bandscope's console: it shows the hosts' ports, runs tests and draws them live.
package tui

import (
	"context"
	"fmt"
	"os/signal"
	"syscall"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/bandscope/bandscope/engine"
	_ "github.com/bandscope/bandscope/tui/internal/noquery" // It must be initialised before bubbletea.
)

// framesPerSecond is enough for keys to feel immediate, and halves the renderer's idle wake-ups.
const framesPerSecond = 30

// Config is what the command line asked for.
type Config struct {
	Pair engine.Pair
	// Spec holds the options that were given. Test and Transport may be empty.
	Spec engine.Spec
}

// Run shows the console until the user quits, a signal ends it or ctx is done. However it ends, it
// restores the terminal, stops a live run and waits for it. It returns the last runs, oldest first,
// with an error too.
func Run(ctx context.Context, config Config) ([]engine.Result, error) {
	ctx, release := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer release()
	return show(ctx, newConsole(config, engineBackend(ctx, config.Pair)))
}

func show(ctx context.Context, c *console, options ...tea.ProgramOption) ([]engine.Result, error) {
	options = append(options, tea.WithAltScreen(), tea.WithFPS(framesPerSecond), tea.WithoutSignalHandler())
	program := tea.NewProgram(c, options...)
	defer context.AfterFunc(ctx, program.Quit)()

	_, err := program.Run()
	results := c.test.runner.finish()
	// After a hang-up the terminal is gone, and failing to read it is no news.
	if err != nil && ctx.Err() == nil {
		return results, fmt.Errorf("console: %w", err)
	}
	return results, nil
}

// backend is all that the console asks of the engine.
type backend struct {
	localHost, peerHost func() (engine.Host, error)
	resolve             func(s engine.Spec, local, peer engine.Host) (engine.Setup, error)
	start               func(engine.Spec) liveRun
	// probe runs a test that is no result of the user's.
	probe    func(engine.Spec) engine.Result
	activity func(side) ([]engine.Activity, error)
}

func engineBackend(ctx context.Context, pair engine.Pair) backend {
	watching := &watchers{pair: pair}
	return backend{
		activity:  func(of side) ([]engine.Activity, error) { return watching.read(ctx, of) },
		probe:     func(s engine.Spec) engine.Result { return engine.Start(ctx, s, pair).Wait() },
		localHost: pair.LocalHost,
		peerHost:  func() (engine.Host, error) { return pair.PeerHost(ctx) },
		resolve:   engine.Resolve,
		start:     func(s engine.Spec) liveRun { return engine.Start(ctx, s, pair) },
	}
}
