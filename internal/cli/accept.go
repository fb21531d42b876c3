package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/topology"
	"github.com/bandscope/bandscope/internal/units"
)

// Accept runs an acceptance, and prints its verdict and its findings.
func Accept(ctx context.Context, job Job, config accept.Config) error {
	// Under a damaged map the switches keep their own names.
	config.Rename = func(s *topology.Subnet) { _ = history.ApplyNames(s, "") }
	run := accept.Start(ctx, config)
	followed := make(chan struct{})
	go func() {
		defer close(followed)
		followAcceptance(run)
	}()
	job.Keeper.KeepAcceptance(run)
	<-followed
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

// followAcceptance shows the progress until the acceptance has ended.
func followAcceptance(run *accept.Run) {
	defer showStatus("")
	ticks := time.Tick(200 * time.Millisecond)
	for {
		select {
		case <-ticks:
			var now accept.Progress
			run.Look(func(_ *accept.Acceptance, progress accept.Progress) { now = progress })
			if now.Step != "" {
				showStatus(fmt.Sprintf("%2.0f%%  %s left  %s%s", 100*now.Share, units.Clock(now.Left), now.Step,
					report.Known(": %s", text.Printable(now.Words))))
			}
		case <-run.Ended():
			return
		}
	}
}
