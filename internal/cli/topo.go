package cli

import (
	"cmp"
	"context"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/run"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/topo"
)

// Topo shows the peer's cards and GPUs, or else this host's. With settings, it measures the ways between them too.
func Topo(ctx context.Context, pair run.Pair, settings *model.Spec, asJSON bool) error {
	host, err := describedHost(ctx, pair)
	if err != nil {
		return err
	}
	found := topo.Of(host)
	var outcome Outcome
	if settings != nil {
		outcome = measureTopo(ctx, found, *settings, topo.Alone(pair))
	}
	outcome.Err = cmp.Or(printEither(asJSON, found.Document(), found.Print), outcome.Err)
	return outcome.Exit()
}

func measureTopo(ctx context.Context, found *topo.Map, settings model.Spec, pair run.Pair) Outcome {
	if err := found.Obstacle(); err != nil {
		return Outcome{Err: err}
	}
	defer showStatus("")
	found.Begin(settings)
	place, left := found.Next()
	for ; left && ctx.Err() == nil; place, left = found.Next() {
		showStatus(text.Printable(found.Progress() + " measured; now " + found.Name(place)))
		result := run.Start(ctx, found.Test(place), pair).Wait()
		// A run that Ctrl-C met while it was being set up may say that it failed.
		if ctx.Err() != nil {
			break
		}
		found.Take(result)
	}
	return Outcome{
		Failed:     found.Any(func(c topo.Cell) bool { return c.Error != "" }),
		Missed:     found.Any(topo.Cell.Slow),
		Incomplete: left || found.Any(topo.Cell.Unjudged),
	}
}
