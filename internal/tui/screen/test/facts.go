package test

import (
	"fmt"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/units"
)

// facts says what the run uses, or before it starts what it would.
func (c *charts) facts(width, _ int) drawing {
	box := ui.Panel{Title: "This run"}
	if c.Sample == nil {
		box.Title = "The next run"
	}
	row := func(name, words string) {
		box.Lines = append(box.Lines, ui.Plain.Wrap(ui.Dim.Paint(ui.Fit(name, len("Measured "))), words, width)...)
	}
	r := c.run
	if c.view == "facts" {
		for _, each := range c.notes() {
			box.Lines = append(box.Lines, each.ink.Wrap(each.sign, each.words, width)...)
		}
	}
	row("Test", report.Join(", ", report.Join(" on ", r.Spec.Test, r.Spec.Transport), plan.Option("size").Get(r.Spec)))
	for side, name := range []string{"Local", "Peer"} {
		ends := report.Ends(r.Setup, side == 1)
		if len(ends) > 2 {
			names := strings.Join(lists.Map(ends, report.CardName), ",")
			row(name, report.Join(", ", ends[0].Host, report.BriefList(names), report.MemoryWords(ends[0])))
			continue
		}
		for _, end := range ends {
			row(name, endWords(end))
		}
	}
	if r.Loopback {
		row("Path", report.LinkShare(r.Setup, 0))
	} else if r.Ceiling > 0 {
		row("Ceiling", report.Join(", ", c.w.Unit.Rate(r.Ceiling)+" of payload", r.CeilingHop))
	}
	row("Priority", report.Priority(r.Setup))
	if r.Messages > 0 {
		row("Measured", units.Count(r.Messages)+" messages, "+units.MessageRate(r.MessagesPerSecond))
	}
	if local, peer := r.Local.Usage, r.Peer.Usage; local != (model.Usage{}) {
		row("CPU", fmt.Sprintf("%.2f cores", local.User+local.System)+report.Known(", peer %.2f", peer.User+peer.System))
	}
	row("GIDs", r.GIDReason)
	return drawing{Panel: box}
}

func endWords(end model.End) string {
	return report.Join(", ", report.EndName(end), end.Fabric, report.Known("%g Gb/s", end.RateGbps),
		report.Known("GID %s", end.GID), report.Known("CPU %s", units.Ranges(end.CPUs)), report.MemoryWords(end))
}
