// Package tui is bandscope's console: it shows the hosts' ports, runs tests and draws them live.
//
// This package has the frame, the keys that work everywhere and the list of screens. Each screen is a
// package under screen/, which draws with ui, shares state through workspace, and imports no other screen.
package tui

import (
	"context"
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/report"
	_ "github.com/bandscope/bandscope/internal/tui/noquery" // It must be initialised before bubbletea.
	"github.com/bandscope/bandscope/internal/tui/workspace"
)

// framesPerSecond is how often the renderer looks for a new frame, and so bounds how long a key waits.
const framesPerSecond = 50

// Config is what the command line asked for.
type Config = workspace.Config

// Run shows the console until the user quits or ctx is done. However it ends, it restores the terminal,
// stops the running job and waits for it. It returns the last runs, oldest first, with an error too.
func Run(ctx context.Context, config Config) ([]model.Result, error) {
	if len(config.Sweep.Axes) > workspace.MostAxes {
		return nil, fmt.Errorf("the console sweeps at most %d options; `bandscope run` takes more", workspace.MostAxes)
	}
	defer paceCollector()()
	w := workspace.New(config, func() workspace.Backend { return workspace.Connect(ctx, config.Keeper) })
	results, err := New(w).run(ctx)
	if err := w.Remember(); err != nil {
		report.Warn("the settings are not kept for next time: %v", err)
	}
	return results, err
}

func (c *Console) run(ctx context.Context, options ...tea.ProgramOption) ([]model.Result, error) {
	program := tea.NewProgram(c, append(options,
		tea.WithAltScreen(), tea.WithMouseCellMotion(), tea.WithFPS(framesPerSecond), tea.WithoutSignalHandler())...)
	defer context.AfterFunc(ctx, program.Quit)()

	_, err := program.Run()
	results := c.w.Close()
	// A suite's summary is printed before a mesh's.
	for _, s := range slices.Backward(c.screens) {
		s.Update(workspace.ExitMsg{})
	}
	// After a hang-up the terminal is gone, and failing to read it is no news.
	if err != nil && ctx.Err() == nil {
		return results, fmt.Errorf("console: %w", err)
	}
	return results, nil
}
