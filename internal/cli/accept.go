package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/units"
)

// Accept runs an acceptance, and prints its verdict and its findings.
func Accept(ctx context.Context, job Job, config accept.Config) error {
	config.Rename = history.BySystemNames
	run := accept.Start(ctx, config)
	var following sync.WaitGroup
	following.Go(func() { showUntil(run.Ended(), func() { showAcceptance(run) }) })
	job.Keeper.KeepAcceptance(run)
	following.Wait()
	found, err := run.Wait()
	job.Metrics.TakeAcceptance(found)
	unsaved := job.Keeper.Flush()
	if err != nil && unsaved == nil && job.Keeper.Store != nil {
		err = fmt.Errorf("%w; `bandscope accept --resume %s` goes on with it", err, found.ID)
	}
	var outcome Outcome
	outcome.TakeAcceptance(found)
	record := history.Record{Header: found.Header(), Acceptance: found}
	record.Label = job.Keeper.Label
	outcome.Err = errors.Join(err, printAcceptance(job.Reports.textOutput(), found, job.JSON),
		job.Reports.Write(record), unsaved)
	return outcome.Exit()
}

// TakeAcceptance counts an acceptance's verdict in.
func (o *Outcome) TakeAcceptance(a *accept.Acceptance) {
	o.Missed = o.Missed || a.Failures() > 0
	o.Incomplete = o.Incomplete || a.Verdict != model.VerdictPassed
}

func printAcceptance(w io.Writer, a *accept.Acceptance, asJSON bool) error {
	if asJSON {
		return report.JSON(w, a.Document())
	}
	return a.Text(w)
}

func showAcceptance(run *accept.Run) {
	var now accept.Progress
	run.Look(func(_ *accept.Acceptance, progress accept.Progress) { now = progress })
	if now.Step != "" {
		showStatus(fmt.Sprintf("%2.0f%%  %s left  %s%s", 100*now.Share, units.Clock(now.Left), now.Step,
			report.Known(": %s", text.Printable(now.Words))))
	}
}
