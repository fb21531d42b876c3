package main

import (
	"context"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/cli"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/suite"
)

var suiteOptions = append(spec.OptionNames(spec.SuiteWide|spec.Threshold), "transport", "latency-figure")

type suiteFlags struct {
	testFlags
	first, last           int
	only, provider, junit string
	list                  bool
	// deadline holds --timeout as its Duration, which reads a time as people write it.
	deadline model.Spec
}

func newSuite(shared *globals) *cobra.Command {
	given := &suiteFlags{}
	command := &cobra.Command{
		Use:   "suite FILE [HOST]",
		Short: "Run a file of many tests, and judge each",
		Long: "Runs a suite and prints its results; `bandscope --suite FILE` runs it in the console.\n\n" +
			"FILE is a TOML suite, one of fi_ubertest's .test files, or a built-in suite: quick\n" +
			"(is this pair healthy?) or acceptance. The test options below replace the file's.\n" +
			"The exit status is 3 if a case failed, and 1 if one that is not optional could not run.",
		Example: "  bandscope suite quick node2\n  bandscope suite all.test --provider shm -y 10 -z 20 --junit out.xml",
		Args:    needing(cobra.RangeArgs(1, 2)), ValidArgsFunction: completeSuite,
		RunE: func(command *cobra.Command, args []string) error { return given.run(command.Context(), shared, args) },
	}
	flags := command.Flags()
	given.register(flags, suiteOptions...)
	flags.IntVarP(&given.first, "first", "y", 1, "begin at the case with this `INDEX`")
	flags.IntVarP(&given.last, "last", "z", 0, "end after the case with this `INDEX`")
	flags.StringVar(&given.only, "only", "", "run the cases with these `INDEXES`, such as 3,7-9")
	flags.BoolVar(&given.list, "list", false, "list the cases, and run none")
	flags.StringVar(&given.provider, "provider", "", "run every case on the libfabric provider `NAME`")
	flags.StringVar(&given.junit, "junit", "", "write JUnit XML to `FILE`")
	flags.Func("timeout", "fail a case that has not ended after this `TIME` (default 5m beyond its duration)",
		func(text string) error { return plan.Option("duration").Set(&given.deadline, text) })
	given.registerKeeping(flags)
	command.PreRun = func(*cobra.Command, []string) {
		if !flags.Changed("last") {
			given.last = math.MaxInt
		}
	}
	return command
}

func (f *suiteFlags) load(name string) (*suite.Suite, error) {
	if f.provider != "" && f.given["transport"] != "" {
		return nil, cli.Usagef("--provider and --transport both say what carries the cases: give one")
	} else if f.provider != "" {
		f.given["transport"] = "ofi:" + strings.TrimPrefix(f.provider, "ofi:")
	}
	if _, err := f.sweep(); err != nil {
		return nil, err
	}
	return loadSuite(name, f.given)
}

func loadSuite(name string, overrides plan.Settings) (*suite.Suite, error) {
	s, err := suite.Load(name, overrides)
	if err != nil {
		return nil, cli.Usage(err)
	}
	for _, warning := range s.Warnings {
		report.Warn("%s", warning)
	}
	return s, nil
}

func (f *suiteFlags) run(ctx context.Context, shared *globals, args []string) error {
	pair, err := shared.pair(args[1:])
	if err != nil {
		return err
	}
	s, err := f.load(args[0])
	if err != nil {
		return err
	}
	indexes, err := s.Select(f.first, f.last, f.only)
	if err == nil {
		err = s.CheckThresholds(indexes)
	}
	switch {
	case err != nil:
		return cli.Usage(err)
	case f.list && f.junit != "":
		return cli.Usagef("--list runs nothing for --junit to report")
	case sameFile(f.junit, args[0]):
		return cli.Usagef("--junit names the suite's own file, which it would overwrite")
	case f.list:
		return cli.List(s, indexes, shared.json)
	}
	return cli.Suite(ctx, f.job(shared, pair), s, indexes, f.deadline.Duration, f.junit)
}

func sameFile(one, other string) bool {
	first, firstErr := os.Stat(one)
	second, secondErr := os.Stat(other)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
