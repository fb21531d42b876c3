package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"github.com/bandscope/bandscope/engine"
	"github.com/bandscope/bandscope/internal/batch"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/suite"
	"github.com/bandscope/bandscope/tui"
)

// version is set by the Makefile.
var version string

func buildVersion() string {
	if info, found := debug.ReadBuildInfo(); found {
		return cmp.Or(version, info.Main.Version)
	}
	return version
}

func newRoot() *cobra.Command {
	shared, options := &globals{}, &testFlags{}
	var suiteName, meshHosts string
	root := &cobra.Command{
		Use:   "bandscope [HOST]",
		Short: "An RDMA benchmark console",
		Long: "Opens the console, which shows the RDMA ports, runs tests and draws them live.\n\n" +
			"HOST is name[:port] of a host that runs `bandscope serve`, or ssh://NAME or\n" +
			"slurm://NODE, which need nothing there. Without it, both ends run on this machine.\n" +
			"With no terminal, the opening test runs once.\n" +
			"Test options are those of `bandscope run`, and --test names the test.",
		Version: buildVersion(), Args: arguments(1),
		SilenceErrors: true, SilenceUsage: true, SuggestionsMinimumDistance: 2,
		RunE: func(command *cobra.Command, args []string) error {
			return explainStray(command, args, openConsole(command.Context(), shared, options, suiteName, meshHosts, args))
		},
	}
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError(err) })
	cobra.OnFinalize(shared.connections.Close)
	shared.register(root.PersistentFlags())
	options.register(root.Flags())
	root.Flags().StringVar(&suiteName, "suite", "", "open on the suite in `FILE`, or on quick or acceptance, and run it")
	root.Flags().StringVar(&meshHosts, "mesh", "", "open on the Mesh screen, with these `HOSTS`")
	root.AddGroup(&cobra.Group{ID: ownGroup, Title: "Commands:"}, &cobra.Group{ID: stockGroup, Title: "In place of other tools:"})
	for _, command := range []*cobra.Command{
		newRun(shared), newTune(shared), newSuite(shared), newMesh(shared), newServe(shared), newDevices(shared), newDoctor(shared), newWatch(shared),
		newHistory(shared), newCompare(shared), newReport(shared),
	} {
		command.GroupID = ownGroup
		root.AddCommand(command)
	}
	root.AddCommand(append(newPerftests(), newQperf())...)
	return root
}

func openConsole(ctx context.Context, shared *globals, options *testFlags, suiteName, meshHosts string, args []string) error {
	opened, err := consoleSuite(options, suiteName)
	if err != nil {
		return err
	}
	pair, err := shared.pair(args)
	if err != nil {
		return err
	}
	sweep, err := options.sweep()
	if err != nil {
		return err
	}
	if err := (plan.Sweep{Base: plan.WithTest(sweep.Base), Axes: sweep.Axes}).Validate(); err != nil {
		return usageError(err)
	}
	keeper := options.keeper(pair)
	if headless := shared.json || !hasTerminal(); headless && opened != nil {
		return exitFor(batch.Suite(ctx, batch.Job{Keeper: keeper, JSON: shared.json}, opened, suite.NewTally(opened.Indexes()), 0))
	} else if headless {
		return runOpeningTest(ctx, batch.Job{Keeper: keeper, JSON: shared.json}, sweep)
	}
	var caseFailed bool
	results, err := tui.Run(ctx, tui.Config{Keeper: keeper, Sweep: sweep, Suite: opened, MeshHosts: meshHosts, TakeSuite: func(s *suite.Suite, tally *suite.Tally) {
		fmt.Print(tally.Summary(s.Name))
		caseFailed = tally.Count(suite.Failed) > 0
	}})
	for _, result := range results {
		fmt.Println(report.Summary(result))
	}
	if trouble := keeper.Flush(); trouble != nil {
		report.Warn("%v", trouble)
	}
	if err == nil && len(results) > 0 && results[len(results)-1].Status == engine.Failed {
		return &exitError{status: exitFailed}
	}
	return exitFor(batch.Outcome{Err: err, Missed: caseFailed})
}

func hasTerminal() bool {
	return term.IsTerminal(os.Stdin.Fd()) && term.IsTerminal(os.Stdout.Fd()) && os.Getenv("TERM") != "dumb"
}

func runOpeningTest(ctx context.Context, job batch.Job, sweep plan.Sweep) error {
	pair := job.Keeper.Pair
	local, err := pair.LocalHost()
	if err != nil {
		return err
	}
	peer, err := pair.PeerHost(ctx)
	if err != nil {
		return err
	}
	var notice string
	if sweep.Base, notice = plan.Opening(sweep.Base, local, peer); notice != "" {
		report.Warn("%s", notice)
	}
	return exitFor(batch.Run(ctx, job, sweep, 1))
}

// explainStray adds what may have been meant when the word that was taken for a host led nowhere.
func explainStray(root *cobra.Command, args []string, err error) error {
	if err == nil || len(args) == 0 {
		return err
	}
	if similar := root.SuggestionsFor(args[0]); len(similar) > 0 {
		return fmt.Errorf("%w (or did you mean `bandscope %s`?)", err, similar[0])
	}
	return err
}

// arguments bounds the number of a command's arguments.
func arguments(most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case !command.HasParent() && len(args) > 0 && slices.Contains(plan.Option("test").Steps(), args[0]):
			return usageError(fmt.Errorf("%s is a test, not a host: write `bandscope run %s`", args[0], strings.Join(args, " ")))
		case len(args) > most:
			return usageError(fmt.Errorf("%q is one argument too many for `%s`%s", args[most], command.UseLine(), switchAdvice(args[most])))
		}
		return nil
	}
}
