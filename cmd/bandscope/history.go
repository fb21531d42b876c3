package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/bandscope/bandscope/internal/cli"
	"github.com/bandscope/bandscope/internal/compare"
	"github.com/bandscope/bandscope/internal/history"
)

const (
	storedRunHelp = "A run is named by its id or a unique part of it, by last or last~N, or by a label\n" +
		"or a group, which stand for all their runs. An acceptance is named in the same\n" +
		"ways, and last-accept and last-accept~N count only acceptances."
	runHelp = storedRunHelp + " A file of\n`run --json` or `accept --json` names what is in it."
)

func newHistory(shared *globals) *cobra.Command {
	var listing cli.Listing
	var since string
	command := &cobra.Command{
		Use:   "history",
		Short: "List past runs, with what changed and its effect",
		Args:  arguments(0),
		RunE: func(command *cobra.Command, _ []string) (err error) {
			if command.Flags().Changed("since") {
				listing.Since, err = history.ParseMoment(since, time.Now())
			}
			switch listing.JSON = shared.json; {
			case err != nil:
				return cli.Usagef("--since: %w", err)
			case listing.CSV && shared.json:
				return cli.Usagef("give --csv or --json, not both")
			case command.Flags().Changed("last") && listing.Last < 1:
				return cli.Usagef("--last takes a number of runs, from 1")
			}
			return cli.History(listing)
		},
	}
	command.Flags().StringVar(&listing.Filter, "filter", "",
		"list the runs that hold all of these `WORDS`, such as 'write_bw qps=4' or failed")
	command.Flags().IntVar(&listing.Last, "last", 0, "list the newest `N` runs")
	command.Flags().StringVar(&since, "since", "", "list the runs from `WHEN` on: "+momentHelp)
	command.Flags().BoolVar(&listing.CSV, "csv", false, "print CSV")
	command.AddCommand(newHistoryLabel(), newHistoryDelete(), newHistoryPrune(shared))
	return command
}

const momentHelp = "an age such as 36h, 7d or 2w, or a time such as 2026-03-01 or yesterday"

func newHistoryPrune(shared *globals) *cobra.Command {
	var job cli.PruneJob
	var limit string
	command := &cobra.Command{
		Use:   "prune --older-than WHEN",
		Short: "Delete old records of every kind",
		Long: "Deletes the runs, meshes, subnet maps and acceptances that started before WHEN. It\n" +
			"keeps those with a label and those that it cannot read. It keeps a whole sweep,\n" +
			"repeat, suite or A/B if it keeps any of its runs.",
		Example: "  bandscope history prune --older-than 90d --dry-run",
		Args:    arguments(0),
		RunE: func(command *cobra.Command, _ []string) (err error) {
			if !command.Flags().Changed("older-than") {
				return cli.Usagef("give a limit, as in `bandscope history prune --older-than 90d`")
			}
			if job.Before, err = history.ParseLimit(limit, time.Now()); err != nil {
				return cli.Usagef("--older-than: %w", err)
			}
			job.JSON = shared.json
			return cli.Prune(job)
		},
	}
	command.Flags().StringVar(&limit, "older-than", "", "delete what started before `WHEN`: "+momentHelp)
	command.Flags().BoolVar(&job.DryRun, "dry-run", false, "list what would be deleted, and delete nothing")
	command.Flags().BoolVar(&job.Labelled, "labelled", false, "delete old records that have a label too")
	return command
}

func newHistoryLabel() *cobra.Command {
	return &cobra.Command{
		Use:   "label RUN TEXT",
		Short: "Label runs; empty TEXT takes the label off",
		Long:  "Labels runs. Empty TEXT takes the label off.\n\n" + storedRunHelp,
		Args:  needing(cobra.ExactArgs(2)), ValidArgsFunction: completeRun,
		RunE: func(_ *cobra.Command, args []string) error {
			return cli.Label(args[0], args[1])
		},
	}
}

func newHistoryDelete() *cobra.Command {
	return &cobra.Command{
		Use:   "delete RUN...",
		Short: "Delete runs from the history",
		Long:  "Deletes runs from the history, or none if a name is wrong.\n\n" + storedRunHelp,
		Args:  needing(cobra.MinimumNArgs(1)), ValidArgsFunction: completeRun,
		RunE: func(_ *cobra.Command, args []string) error { return cli.Delete(args) },
	}
}

func newCompare(shared *globals) *cobra.Command {
	var failBelow string
	command := &cobra.Command{
		Use:   "compare A [B]",
		Short: "Say whether runs or an acceptance B did better than A, and what differed",
		Long: "Gives B's throughput or median latency over A's, and what differed in options\n" +
			"and hosts. It takes 3 runs of each to tell a difference from noise. A run that\n" +
			"was part of a --repeat stands for all of it. Sweeps are compared point by point,\n" +
			"and meshes link by link. Given only the group of an A/B, or one of its runs, it\n" +
			"compares the two sides.\n\n" +
			"Of two acceptances it says what got worse, and what changed on those hosts. Given\n" +
			"only one, it compares that with the one before it.\n\n" + runHelp,
		Example: "  bandscope compare before after\n  bandscope compare baseline.json last --fail-below 95%\n" +
			"  bandscope compare last-accept",
		Args: needing(cobra.RangeArgs(1, 2)), ValidArgsFunction: completeRun,
		RunE: func(command *cobra.Command, args []string) error {
			if !command.Flags().Changed("fail-below") {
				return cli.Compare(args, 0, shared.json)
			}
			share, err := compare.ParseShare(failBelow)
			if err != nil {
				return cli.Usagef("--fail-below: %w", err)
			}
			return cli.Compare(args, share, shared.json)
		},
	}
	command.Flags().StringVar(&failBelow, "fail-below", "",
		"exit with 3 if B has a failed run, or less than this `SHARE` of A's performance (0.95 or 95%)")
	return command
}

func newReport(shared *globals) *cobra.Command {
	var format, output string
	command := &cobra.Command{
		Use:   "report RUN...",
		Short: "Write a report as one HTML file, Markdown, CSV, JUnit or an HdrHistogram file",
		Long: "Writes a report of runs, a suite, a mesh or an acceptance: the verdict, the findings,\n" +
			"the figures, the hosts, and what was and was not tested.\n\n" + runHelp,
		Example: "  bandscope report last -o report.html\n  bandscope report before after",
		Args:    needing(cobra.MinimumNArgs(1)), ValidArgsFunction: completeRun,
		RunE: func(_ *cobra.Command, args []string) error {
			if shared.json {
				return cli.Usagef("a report has no JSON form; `bandscope history --json` prints the runs")
			}
			return cli.Report(args, format, output)
		},
	}
	command.Flags().StringVar(&format, "format", "",
		"`FORMAT` is markdown, html, csv, junit or hgrm (default: as FILE ends, or markdown)")
	command.Flags().StringVarP(&output, "output", "o", "", "write to `FILE`")
	return command
}
