package batch

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/bandscope/bandscope/engine"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/report"
)

// meshColumns is the widest heat map that is printed, which fits 80 columns.
const meshColumns = (80 - mesh.LabelWidth) / 2

// Mesh runs a mesh, and prints its heat map and what is at fault.
func Mesh(ctx context.Context, job Job, config mesh.Config) Outcome {
	if job.JSON {
		config.Each = func(from, to string, result *engine.Result) {
			// A closed output shows at the summary.
			_ = report.JSON(os.Stdout, struct {
				*engine.Result
				From string `json:"from"`
				To   string `json:"to"`
			}{result, from, to})
		}
	}
	run := mesh.Start(ctx, config)
	followMesh(run)
	job.Keeper.KeepMesh(run)
	found, err := run.Wait()
	outcome := Outcome{Err: err, Missed: found.Trouble() != ""}
	if job.JSON {
		summary := map[string]any{"schema": 1, "mesh": map[string]any{
			"hosts": found.Hosts, "totals": found.Totals, "blames": found.Blames, "missed": found.Missed(), "summary": found.Summary(),
		}}
		outcome.Err = cmp.Or(err, report.JSON(os.Stdout, summary))
	} else if summary := found.Summary(); summary != nil {
		fmt.Printf("%s\n%s\n", found.Text(meshColumns), strings.Join(summary, "\n"))
	}
	if trouble := job.Keeper.Flush(); trouble != nil {
		report.Warn("%v", trouble)
	}
	return outcome
}

// followMesh shows the progress until the mesh has ended.
func followMesh(run *mesh.Run) {
	defer showStatus("")
	ticks := time.Tick(200 * time.Millisecond)
	for {
		select {
		case <-ticks:
			run.Look(func(_ *mesh.Map, progress string) { showStatus(report.Printable(progress)) })
		case <-run.Ended():
			return
		}
	}
}
