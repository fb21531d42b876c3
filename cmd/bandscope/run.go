package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"github.com/bandscope/bandscope/engine"
	"github.com/bandscope/bandscope/internal/report"
)

const defaultDuration = 2 * time.Second

func newRun(shared *globals) *cobra.Command {
	options := &testFlags{}
	command := &cobra.Command{
		Use:   "run TEST [HOST]",
		Short: "Run a test without a screen",
		Long: "Runs a test and prints its figures. Ctrl-C ends it early and still prints them.\n\n" +
			"TEST is send, write, read or atomic, and then _bw or _lat. HOST is name[:port] of\n" +
			"a host that runs `bandscope serve`; without it, both ends run on this machine.",
		Example:   "  bandscope run write_bw node2 -s 1M -q 4\n  bandscope run send_lat -c tcp --json",
		ValidArgs: testOption().Steps(), Args: arguments(2),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 && options.given["test"] == "" {
				options.given["test"], args = args[0], args[1:]
			}
			spec, err := options.spec()
			if err != nil {
				return err
			}
			if err := spec.Validate(); err != nil {
				return usageError(err)
			}
			pair, err := shared.pair(args)
			if err != nil {
				return err
			}
			return runTest(command.Context(), shared, spec, pair)
		},
	}
	options.register(command.Flags())
	command.SetUsageTemplate(command.UsageTemplate() + report.OptionsHelp())
	return command
}

func runTest(ctx context.Context, shared *globals, spec engine.Spec, pair engine.Pair) error {
	if spec.Duration == 0 && spec.Iterations == 0 {
		spec.Duration = defaultDuration
	}
	run := engine.Start(ctx, spec, pair)
	showProgress(run)
	result := run.Wait()
	if err := printResult(shared, result); err != nil {
		return err
	}
	for _, note := range result.Notes {
		warn("%s", note)
	}
	switch {
	case result.Error != "":
		return errors.New(result.Error)
	case result.Messages == 0:
		return errors.New("interrupted before the first message after the warm-up, so nothing was measured")
	}
	return nil
}

func printResult(shared *globals, result engine.Result) error {
	if shared.json {
		return printJSON(result)
	}
	if result.Messages == 0 {
		return nil
	}
	return report.Result(os.Stdout, result)
}

// showProgress keeps one line of a terminal up to date. A log gets only the start of each stall.
func showProgress(run *engine.Run) {
	width, _, err := term.GetSize(os.Stderr.Fd())
	live := err == nil && width > 0 && !strings.HasPrefix(os.Getenv("TERM"), "dumb")
	var last engine.Phase
	for sample := range run.Samples() {
		if live {
			fmt.Fprint(os.Stderr, "\r"+ansi.Truncate(report.Progress(sample), width-1, "")+ansi.EraseLineRight)
		} else if sample.Phase == engine.Stalled && last != engine.Stalled {
			warn("%s", report.Progress(sample))
		}
		last = sample.Phase
	}
	if live {
		fmt.Fprint(os.Stderr, "\r"+ansi.EraseLineRight)
	}
}
