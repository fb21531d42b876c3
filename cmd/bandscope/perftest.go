package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/bandscope/bandscope/internal/batch"
	"github.com/bandscope/bandscope/internal/compat/perftest"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
)

// newPerftests makes ib_write_bw and its seven siblings, which read their own flags.
func newPerftests() (commands []*cobra.Command) {
	for _, test := range plan.Option("test").Steps() {
		commands = append(commands, &cobra.Command{
			Use: "ib_" + test + " [HOST]", Short: "Run " + test + " with perftest's flags, report and protocol",
			GroupID: stockGroup, DisableFlagParsing: true,
			RunE: func(command *cobra.Command, args []string) error {
				err := perftest.Main(command.Context(), test, args, os.Stdout)
				if errors.Is(err, perftest.ErrShown) {
					return &exitError{status: exitFailed}
				}
				return err
			},
		})
	}
	return commands
}

func printPerftest(sweep plan.Sweep, peer string) error {
	if sweep.Base.Iterations == 0 {
		sweep.Base.Duration = cmp.Or(sweep.Base.Duration, batch.DefaultDuration)
	}
	server, client, caveat, err := sweep.Perftest(peer)
	if err != nil {
		return usageError(err)
	}
	if fmt.Printf("%s\n%s\n", server, client); caveat != "" {
		report.Warn("%s", caveat)
	}
	return nil
}
