// Command bandscope is an RDMA benchmark console.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"github.com/bandscope/bandscope/internal/cli"
	"github.com/bandscope/bandscope/internal/compat/perftest"
	"github.com/bandscope/bandscope/internal/compat/qperf"
	"github.com/bandscope/bandscope/internal/report"
)

func main() {
	words := os.Args[1:]
	// Through a link with another tool's name, the program is that tool's command.
	name := filepath.Base(os.Args[0])
	if program, found := perftest.ProgramIn(name); found || name == "qperf" {
		words = append([]string{cmp.Or(program, name)}, words...)
	}
	shared := &globals{prometheus: prometheusFlag{words: words}}
	command, err := newRoot(shared, words).ExecuteC()
	os.Exit(shared.prometheus.end(command, cli.ExitStatus(command.CommandPath(), err)))
}

// The groups of commands: bandscope's own, and those that stand in for other tools.
const ownGroup, externalGroup = "own", "external"

// version is set by the Makefile.
var version string

func buildVersion() string {
	if info, found := debug.ReadBuildInfo(); found {
		return cmp.Or(version, info.Main.Version)
	}
	return version
}

func newVersion(shared *globals) *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: arguments(0),
		RunE: func(*cobra.Command, []string) error {
			if shared.json {
				return report.JSON(os.Stdout, map[string]any{"schema": 1, "version": buildVersion()})
			}
			_, err := fmt.Println("bandscope version", buildVersion())
			return err
		},
	}
}

// catchSignals leaves out the commands that only read, which have nothing to wind down.
func catchSignals(command *cobra.Command, _ []string) {
	if !slices.Contains([]string{"history", "compare", "report"}, command.Name()) {
		command.SetContext(cli.CatchSignals(command.Context()))
	}
}

// buildCommands are those that a build tag adds.
var buildCommands []*cobra.Command

// newRoot is given the words of the command line, after the program's name.
func newRoot(shared *globals, words []string) *cobra.Command {
	options := &testFlags{}
	var suiteName, meshHosts string
	root := &cobra.Command{
		Use:   "bandscope [HOST]",
		Short: "An RDMA benchmark console",
		Long: "Opens the console, which shows the RDMA ports, runs tests and draws them live.\n\n" +
			"HOST is name[:port] of a host that runs `bandscope serve`, or ssh://NAME or\n" +
			"slurm://NODE, which need nothing there. Without it, both ends run on this machine.\n" +
			"Without a terminal, it runs the test once and prints the result.\n" +
			"Test options are those of `bandscope run`, and --test names the test.",
		Version: buildVersion(), Args: arguments(1), ValidArgsFunction: cobra.NoFileCompletions,
		SilenceErrors: true, SilenceUsage: true, PersistentPreRun: catchSignals,
		RunE: func(command *cobra.Command, args []string) error {
			if err := refuseMistyped(command, args, shared.isUnknownHost); err != nil {
				return err
			}
			return explainStray(command, args, openConsole(command.Context(), shared, options, suiteName, meshHosts, args))
		},
	}
	root.SetArgs(words)
	root.SetFlagErrorFunc(explainFlag)
	cobra.OnFinalize(shared.connections.Close)
	shared.register(root.PersistentFlags())
	options.register(root.Flags())
	root.Flags().StringVar(&suiteName, "suite", "", "open on the suite in `FILE`, or on quick or acceptance, and run it")
	root.Flags().StringVar(&meshHosts, "mesh", "", "open on the Mesh screen, with these `HOSTS`")
	root.AddGroup(&cobra.Group{ID: ownGroup, Title: "Commands:"},
		&cobra.Group{ID: externalGroup, Title: "In place of other tools:"})
	for _, command := range []*cobra.Command{
		newRun(shared), newTune(shared), newSuite(shared), newMesh(shared), newAccept(shared), newServe(shared),
		newDevices(shared), newDoctor(shared), newTopo(shared), newSubnet(shared), newWatch(shared),
		newHistory(shared), newCompare(shared), newReport(shared),
	} {
		command.GroupID = ownGroup
		root.AddCommand(command)
	}
	root.AddCommand(append(newPerftests(), newQperf())...)
	root.AddCommand(append(buildCommands, newVersion(shared))...)
	shared.prometheus.offer(root)
	refuseLooseValues(root, words)
	keepOptionsApart(root)
	offerCompletions(root, shared)
	return root
}

// newPerftests makes ib_write_bw and its siblings, which read their own flags.
func newPerftests() (commands []*cobra.Command) {
	for _, program := range perftest.Programs() {
		commands = append(commands, &cobra.Command{
			Use: program, Short: "perftest's program of that name, with its flags and report",
			GroupID: externalGroup, DisableFlagParsing: true,
			RunE: func(command *cobra.Command, args []string) error {
				err := cli.Printing(command.Context(), func(ctx context.Context, out io.Writer) error {
					return perftest.Main(ctx, program, args, out)
				})
				if errors.Is(err, perftest.ErrShown) {
					return cli.ErrFailed
				}
				return err
			},
		})
	}
	return commands
}

func newQperf() *cobra.Command {
	return &cobra.Command{
		Use:   "qperf [HOST [OPTIONS] TEST...]",
		Short: "Be qperf: its command line, output and protocol",
		Long:  "Without a host, starts a server that admits anyone. See `bandscope qperf --help`.",

		GroupID: externalGroup, DisableFlagParsing: true,
		RunE: func(command *cobra.Command, args []string) error {
			return qperf.Run(command.Context(), args, command.OutOrStdout())
		},
	}
}
