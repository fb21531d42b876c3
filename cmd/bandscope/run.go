package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/bandscope/bandscope/engine"
	"github.com/bandscope/bandscope/internal/batch"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
)

func newRun(shared *globals) *cobra.Command {
	options := &testFlags{}
	command := &cobra.Command{
		Use:   "run TEST [HOST]",
		Short: "Run a test without a screen",
		Long: "Runs a test and prints its figures. Ctrl-C ends it early and still prints them.\n\n" +
			"TEST is send, write, read or atomic, and then _bw or _lat. HOST is name[:port] of\n" +
			"a host that runs `bandscope serve`; without it, both ends run on this machine.\n\n" +
			"Several values make a sweep: a list (-q 1,2,4) or a doubling range (-s 2..8M).",
		Example:   "  bandscope run write_bw node2 -s 1M -q 4\n  bandscope run send_lat -c tcp --json",
		ValidArgs: plan.Option("test").Steps(), Args: arguments(2),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 && options.given["test"] == "" {
				options.given["test"], args = args[0], args[1:]
			}
			sweep, err := options.sweep()
			if err != nil {
				return err
			}
			if err := sweep.Validate(); err != nil {
				return usageError(err)
			}
			pair, err := shared.pair(args)
			if err != nil {
				return err
			}
			return runSweep(command.Context(), shared, sweep, pair)
		},
	}
	options.register(command.Flags())
	command.SetUsageTemplate(command.UsageTemplate() + report.OptionsHelp())
	return command
}

func runSweep(ctx context.Context, shared *globals, sweep plan.Sweep, pair engine.Pair) error {
	outcome := batch.Run(ctx, batch.Job{Sweep: sweep, Pair: pair, JSON: shared.json})
	switch {
	case outcome.Err != nil:
		return outcome.Err
	case outcome.Failed:
		return &exitError{status: exitFailed}
	case outcome.Missed:
		return &exitError{status: exitCheck}
	}
	return nil
}
