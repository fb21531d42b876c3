package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
)

// meshColumns is the widest heat map that is printed, which fits 80 columns.
const meshColumns = (80 - mesh.LabelWidth) / 2

// Mesh runs a mesh, and prints its heat map and what is at fault.
func Mesh(ctx context.Context, job Job, config mesh.Config) error {
	var unprinted error
	if job.JSON {
		config.Each = func(from, to string, result *model.Result) {
			unprinted = cmp.Or(unprinted, report.JSON(os.Stdout, struct {
				*model.Result
				From string `json:"from"`
				To   string `json:"to"`
			}{result, from, to}))
		}
	}
	run := mesh.Start(ctx, config)
	showUntil(run.Ended(), func() {
		run.Look(func(_ *mesh.Map, progress string) { showStatus(text.Printable(progress)) })
	})
	record := job.Keeper.KeepMesh(run)
	found, err := run.Wait()
	job.Metrics.TakeMesh(config.Spec.Test, found)
	judged := found.Judge()
	var outcome Outcome
	outcome.TakeMesh(judged)
	unprinted = cmp.Or(unprinted, printMesh(job.Reports.textOutput(), found, judged, job.JSON))
	outcome.Err = errors.Join(err, unprinted, job.Reports.Write(record), job.Keeper.Flush())
	return outcome.Exit()
}

func printMesh(w io.Writer, found *mesh.Map, judged mesh.Judgement, asJSON bool) (err error) {
	summary := found.Summary()
	if asJSON {
		fields := map[string]any{
			"hosts": found.Hosts, "totals": found.Totals, "blames": found.Blames,
			"missed": found.Missed(), "summary": summary,
			"verdict": judged.Verdict, "busy": append([]string{}, found.Busy...), "unjudged": found.Unjudged(),
		}
		if wirings := found.Wirings(); wirings != nil {
			fields["subnets"] = wirings
		}
		return report.JSON(w, map[string]any{"schema": 1, "verdict": judged.Verdict, "mesh": fields})
	}
	if summary != nil {
		_, err = fmt.Fprintf(w, "%s\n%s\n", found.Text(meshColumns), strings.Join(summary, "\n"))
	}
	return err
}
