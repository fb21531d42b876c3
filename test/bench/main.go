// Command bench measures bandscope beside stock tools on stand-in devices, and prints a Markdown
// table. It exits with 0 unless a tool failed. docs/performance.md gives the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"syscall"
	"time"
)

// roundLimit ends a round whose tool hangs.
const roundLimit = 2 * time.Minute

func main() {
	if err := compare(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func compare() error {
	pattern := flag.String("run", "", "measure only the cases whose names match this `regexp`")
	rounds := flag.Int("rounds", 5, "times to run each pair")
	binary := flag.String("bandscope", "bin/bandscope", "the `binary` to measure")
	watched := flag.String(watchFlag, "", "used by bench itself: run this `spec` and print its highest live rate")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if *watched != "" {
		return printHighestSample(ctx, *watched)
	}
	if *rounds < 1 {
		return errors.New("-rounds must be 1 or more")
	}
	chosen, err := choose(cases, *pattern)
	if err != nil {
		return err
	}
	tools, err := newTools(*binary)
	if err != nil {
		return err
	}
	defer tools.remove()
	if os.Getenv(perftest629) == "" {
		fmt.Fprintf(os.Stderr, "bench: %s is not set, so only the perftest on PATH is measured\n", perftest629)
	}
	return report(ctx, os.Stdout, tools, chosen, *rounds)
}

func choose(all []benchCase, pattern string) ([]benchCase, error) {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("-run: %w", err)
	}
	chosen := slices.DeleteFunc(slices.Clone(all), func(c benchCase) bool { return !wanted.MatchString(c.name) })
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no case matches %q", pattern)
	}
	return chosen, nil
}

// report prints each row as soon as it is measured. A failed case does not stop the others.
func report(ctx context.Context, out io.Writer, tools *tools, chosen []benchCase, rounds int) error {
	fmt.Fprintf(out, "%s Rounds: %d.\n\n%s\n", describeMachine(), rounds, tableHeader)
	var failures []error
	for _, c := range chosen {
		results, err := measure(ctx, tools, c, rounds)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", c.name, err))
			fmt.Fprintln(out, failedRow(c))
			continue
		}
		fmt.Fprintln(out, row(c, results))
	}
	return errors.Join(failures...)
}

func measure(ctx context.Context, tools *tools, c benchCase, rounds int) ([]round, error) {
	var results []round
	limit := roundLimit
	if c.longRound > 0 {
		limit, rounds = c.longRound, 1
	}
	for range rounds {
		limited, cancel := context.WithTimeout(ctx, limit)
		result, err := c.round(limited, tools.with(c.device))
		cancel()
		if err != nil {
			return nil, err
		}
		if !(result.ours > 0 && result.theirs > 0) {
			return nil, fmt.Errorf("a figure is missing: %v against %v", result.ours, result.theirs)
		}
		results = append(results, result)
	}
	return results, nil
}
