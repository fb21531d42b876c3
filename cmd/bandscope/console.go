package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/charmbracelet/x/term"

	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/cli"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/suite"
	"github.com/bandscope/bandscope/internal/tui"
)

func openConsole(ctx context.Context, shared *globals, options *testFlags, suiteName, meshHosts string, args []string) error {
	var opened *suite.Suite
	var suiteErr error
	if suiteName != "" {
		// The suite has the options that `bandscope suite` takes, and the form has the rest.
		opened, suiteErr = loadSuite(suiteName, options.given.Only(suiteOptions...))
	}
	pair, pairErr := shared.pair(args)
	sweep, sweepErr := options.sweep()
	if err := cmp.Or(suiteErr, pairErr, sweepErr); err != nil {
		return err
	}
	if err := (plan.Sweep{Base: plan.WithTest(sweep.Base), Axes: sweep.Axes}).Validate(); err != nil {
		return cli.Usage(err)
	}
	job := options.job(shared, pair)
	switch {
	case !shared.json && hasTerminal():
		return showConsole(ctx, tui.Config{Keeper: job.Keeper, Sweep: sweep, Suite: opened, MeshHosts: meshHosts})
	case meshHosts != "":
		return runOpeningMesh(ctx, job, options, meshHosts)
	case opened != nil:
		return cli.Suite(ctx, job, opened, opened.Indexes(), 0, "")
	}
	return cli.RunOpening(ctx, job, sweep)
}

// showConsole ends with the verdicts of the last run or sweep, and of the last suite, mesh and acceptance.
func showConsole(ctx context.Context, config tui.Config) error {
	var outcome cli.Outcome
	config.TakeSuite = func(s *suite.Suite, tally *suite.Tally) {
		fmt.Print(tally.Summary(s.Name))
		outcome.TakeSuite(tally)
	}
	config.TakeMesh = func(found *mesh.Map) {
		fmt.Println(strings.Join(found.Summary(), "\n"))
		outcome.TakeMesh(found.Judge())
	}
	config.TakeAcceptance = func(found *accept.Acceptance) {
		outcome.Err = errors.Join(outcome.Err, found.Text(os.Stdout))
		outcome.TakeAcceptance(found)
	}
	var survey *plan.Survey
	config.TakeSurvey = func(last *plan.Survey) { survey = last }
	results, err := tui.Run(ctx, config)
	for _, line := range history.Recap(results) {
		fmt.Println(line)
	}
	if survey != nil {
		outcome.TakeSurvey(survey)
	} else if len(results) > 0 {
		outcome.Take(results[len(results)-1])
	}
	outcome.Err = errors.Join(err, outcome.Err, config.Keeper.Flush())
	return outcome.Exit()
}

func hasTerminal() bool {
	return term.IsTerminal(os.Stdin.Fd()) && term.IsTerminal(os.Stdout.Fd()) && os.Getenv("TERM") != "dumb"
}

// runOpeningMesh takes its hosts as the Mesh screen does.
func runOpeningMesh(ctx context.Context, job cli.Job, options *testFlags, hosts string) error {
	given, err := options.single()
	if err != nil {
		return err
	}
	test := plan.Bounded(plan.WithTest(given), mesh.UsualDuration)
	config := mesh.Config{Spec: test, Pair: job.Keeper.Pair, Pattern: mesh.AllPairs}
	config.Hosts, err = mesh.ReadHosts(hosts)
	if err = cmp.Or(err, config.Validate()); err != nil {
		return cli.Usage(err)
	}
	return cli.Mesh(ctx, job, config)
}
