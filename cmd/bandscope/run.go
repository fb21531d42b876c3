package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/cli"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/plan"
)

const mostRepeats = 100_000

func newRun(shared *globals) *cobra.Command {
	options := &testFlags{}
	var repeat int
	var asPerftest, asCSV, samples bool
	command := &cobra.Command{
		Use:   "run TEST [HOST]",
		Short: "Run a test or a sweep, and print its figures",
		Long: "Runs a test and prints its figures. Ctrl-C ends it early and still prints them.\n\n" +
			"TEST is send, write, read or atomic, and then _bw or _lat. HOST is name[:port] of\n" +
			"a host that runs `bandscope serve`; without it, both ends run on this machine.\n" +
			"ssh://HOST and slurm://NODE start an agent there for the run.\n" +
			"perftest://HOST and qperf://HOST run against those tools' own servers.\n\n" +
			"Several values make a sweep: a list (-q 1,2,4) or a doubling range (-s 2..8M).",
		Example:   "  bandscope run write_bw node2 -s 1M -q 4\n  bandscope run send_lat -c tcp --json",
		ValidArgs: plan.Option("test").Steps(), Args: arguments(2),
		RunE: func(command *cobra.Command, args []string) error {
			sweep, pair, err := options.testAndHost(shared, args)
			switch {
			case err != nil:
				return err
			case asPerftest:
				return cli.PrintPerftest(sweep, pair.Peer)
			case repeat < 1 || repeat > mostRepeats:
				return cli.Usagef("--repeat takes a number from 1 to %d", mostRepeats)
			case asCSV && (shared.json || samples):
				return cli.Usagef("--csv goes with neither --json nor --samples")
			}
			job := options.job(shared, pair)
			job.JSON, job.CSV, job.Samples = shared.json || samples, asCSV, samples
			return cli.Run(command.Context(), job, sweep, repeat)
		},
	}
	options.register(command.Flags())
	command.Flags().IntVar(&repeat, "repeat", 1, "run each test `N` times, and give the median and its interval")
	command.Flags().BoolVar(&asCSV, "csv", false, "print a row of CSV for each run")
	command.Flags().BoolVar(&samples, "samples", false, "print JSON, with a line for each live sample too")
	command.Flags().BoolVar(&asPerftest, "perftest", false,
		"print perftest's server and client commands for the test, and run nothing")
	offerOptions(command, spec.Options())
	return command
}

func newTune(shared *globals) *cobra.Command {
	options := &testFlags{}
	var goal, budget string
	command := &cobra.Command{
		Use:   "tune TEST [HOST]",
		Short: "Find the cheapest settings within 2% of the best",
		Long: "Searches depth, signalling, inline, post list, queue pairs and threads, from the values\n" +
			"that are given. It takes the test options of `bandscope run`.",
		Example:   "  bandscope tune write_bw node2 -s 4K\n  bandscope tune write_bw node2 --for rate --budget 1m",
		ValidArgs: plan.Option("test").Steps(), Args: arguments(2),
		RunE: func(command *cobra.Command, args []string) error {
			sweep, pair, err := options.testAndHost(shared, args)
			if err != nil {
				return err
			}
			if len(sweep.Axes) > 0 {
				return cli.Usagef("a tuning starts from one value of each option")
			}
			var limit model.Spec
			if err := plan.Option("duration").Set(&limit, budget); err != nil {
				return cli.Usagef("--budget: %w", err)
			}
			tuning, err := plan.NewTuning(sweep.Base, strings.ToLower(goal), limit.Duration)
			if err != nil {
				return cli.Usage(err)
			}
			return cli.Tune(command.Context(), options.job(shared, pair), tuning)
		},
	}
	options.register(command.Flags())
	command.Flags().StringVar(&goal, "for", "",
		"the `goal`: bandwidth, rate (of 8 B messages, unless -s is given) or latency")
	command.Flags().StringVar(&budget, "budget", plan.DefaultBudget.String(), "the `time` to spend")
	return command
}
