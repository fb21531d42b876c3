package cli

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/store"
	"github.com/bandscope/bandscope/internal/units"
)

// PruneJob is what `history prune` was asked for.
type PruneJob struct {
	Before                 time.Time
	Labelled, DryRun, JSON bool
}

// pruned is the output of `history prune`.
type pruned struct {
	Before  time.Time `json:"before"`
	DryRun  bool      `json:"dry_run"`
	Deleted struct {
		Runs        int `json:"runs"`
		Meshes      int `json:"meshes"`
		Groups      int `json:"groups"`
		Subnets     int `json:"subnets"`
		Acceptances int `json:"acceptances"`
	} `json:"deleted"`
	Bytes int64      `json:"bytes"`
	Kept  store.Kept `json:"kept"`
}

// Prune deletes the old records of every kind, and says what it did, also if it could not finish.
func Prune(job PruneJob) error {
	pruning, err := store.Default().PlanPruning(job.Before, job.Labelled, report.WarnOf)
	if err != nil {
		return fmt.Errorf("%w; nothing was deleted", err)
	}
	if !job.DryRun {
		err = pruning.Delete()
	} else if !job.JSON {
		err = listDoomed(pruning.Doomed)
	}
	done := pruned{Before: job.Before.Truncate(time.Second), DryRun: job.DryRun, Kept: pruning.Kept}
	for _, record := range pruning.Doomed {
		done.count(record)
	}
	if job.JSON {
		return cmp.Or(err, report.JSON(os.Stdout, done))
	}
	_, printErr := fmt.Print(done.words())
	return cmp.Or(err, printErr)
}

// listDoomed has the rows that `history` has for them.
func listDoomed(doomed []store.Doomed) error {
	var runs, groups, apart []store.Header
	for _, record := range doomed {
		switch {
		case record.IsGroup:
			groups = append(groups, record.Header)
		case record.Kind == store.Subnet || record.Kind == store.Acceptance:
			apart = append(apart, record.Header)
		default:
			runs = append(runs, record.Header)
		}
	}
	if len(runs)+len(apart) == 0 {
		return nil
	}
	return history.Table(os.Stdout, history.Fold(runs, groups...), 0, store.Merge(apart)...)
}

func (p *pruned) count(record store.Doomed) {
	p.Bytes += record.Bytes
	switch {
	case record.IsGroup:
		p.Deleted.Groups++
	case record.Kind == store.Mesh:
		p.Deleted.Meshes++
	case record.Kind == store.Subnet:
		p.Deleted.Subnets++
	case record.Kind == store.Acceptance:
		p.Deleted.Acceptances++
	default:
		p.Deleted.Runs++
	}
}

func (p *pruned) words() string {
	deleted, kept := "Deleted", "Kept"
	if p.DryRun {
		deleted, kept = "Would delete", "Would keep"
	}
	gone := report.Enumerate("and",
		counted(p.Deleted.Runs, "run", "runs"), counted(p.Deleted.Meshes, "mesh", "meshes"),
		counted(p.Deleted.Groups, "summary of a suite or an A/B", "summaries of suites and A/Bs"),
		counted(p.Deleted.Subnets, "subnet map", "subnet maps"), counted(p.Deleted.Acceptances, "acceptance", "acceptances"))
	words := fmt.Sprintf("%s %s from before %s", deleted, cmp.Or(gone, "nothing"), p.Before.Local().Format(time.DateTime))
	if p.Bytes > 0 {
		words += " (" + units.Bytes(p.Bytes) + ")"
	}
	stay := report.Enumerate("and",
		counted(p.Kept.Newer, "newer record", "newer records"),
		report.Known("%d with a label (--labelled takes those too)", p.Kept.Labelled),
		report.Known("%d whose group stays", p.Kept.Grouped), report.Known("%d that cannot be read", p.Kept.Unreadable))
	return words + ".\n" + report.Known(kept+" %s.\n", stay)
}

func counted(count int, one, many string) string {
	if count == 1 {
		return "1 " + one
	}
	return report.Known("%d "+many, count)
}
