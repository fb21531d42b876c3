package tui

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/bandscope/bandscope/engine"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/units"
)

func (h *historyScreen) view(width, height int) []string {
	below := h.footnotes(width - 1)
	below = below[:min(len(below), height/3)]
	h.width, h.rows = width, height-len(below)-panelRows-1
	box := panel{title: "Runs", topRight: report.Join("  ", accent.paint(report.Known("/%s", h.filter)), dim.paint(units.Several(len(h.listed), "run")))}
	if len(h.listed) == 0 {
		reason := cmp.Or(when(!h.loaded, "Reading the history…"), when(h.filter != "", "No run matches."), "No run has ended yet. Every one that does is kept here.")
		box.lines = centred(reason, width-panelColumns, h.rows)
		return append(box.render(width, height-len(below)), below...)
	}
	from, to := h.scroll.around(h.cursor, len(h.listed), h.rows)
	box.lines = []string{dim.paint(historyRow("  ", "started", "test", "result", "effect", "label, and what changed from the run below"))}
	for i := from; i < to; i++ {
		box.lines = append(box.lines, h.row(i))
	}
	box.bottomRight = outOfSight(from, to, len(h.listed))
	return append(box.render(width, height-len(below)), below...)
}

func historyRow(mark, started, test, outcome, effect, rest string) string {
	return fmt.Sprintf("%s%s %s %11s %6s  %s", mark, fit(started, 11), fit(test, 21), outcome, effect, rest)
}

func (h *historyScreen) row(i int) string {
	entry := h.listed[i]
	var changes, effect string
	if i+1 < len(h.listed) && h.listed[i+1].MeshOutcome == "" {
		changes, effect = entry.Since(h.listed[i+1])
	}
	mark := " " + either(h.test.baseline.is(entry.ID), "b", " ")
	rest := report.Join(" ", report.Known("[%s]", report.Printable(entry.Label)), changes)
	outcome := entry.Outcome()
	if entry.IsEvidence() && !entry.IsLatency() {
		outcome = h.test.look.rate(entry.Figure)
	}
	if entry.MeshOutcome != "" {
		// The column has room for the verdict only.
		size, verdict, _ := strings.Cut(outcome, ", ")
		outcome, rest = verdict, report.Join(" ", size, report.Known("[%s]", report.Printable(entry.Label)))
	}
	line := historyRow(mark, entry.Started.Local().Format("01-02 15:04"), entry.Title(), outcome, effect, rest)
	if i == h.cursor {
		return selected.paint("▸" + line[1:])
	}
	return line
}

// footnotes have the room that a row lacks.
func (h *historyScreen) footnotes(width int) (lines []string) {
	if len(h.listed) > 0 {
		lines = exactly(wrap(dim, " ▸ ", h.about(h.listed[h.cursor]), width), 3)
	}
	if len(h.warnings) > 0 {
		lines = append(lines, wrap(warning, " ⚠ ", units.Several(len(h.warnings), "record")+" left out: "+h.warnings[0].Error(), width)...)
	}
	return lines
}

func (h *historyScreen) about(entry history.Entry) string {
	if entry.Folded > 0 {
		return "enter lists the runs of this suite, whose group is " + entry.Group + "."
	}
	if entry.MeshOutcome != "" {
		return fmt.Sprintf("%s, %s, a mesh of %s. enter opens its heat map.", entry.ID, entry.Started.Local().Format(time.DateTime), entry.MeshOutcome)
	}
	text := fmt.Sprintf("%s, %s, %s → %s, %s.", entry.ID, entry.Started.Local().Format(time.DateTime), entry.Hosts[0], entry.Hosts[1], entry.Status)
	if h.cursor+1 < len(h.listed) && h.listed[h.cursor+1].MeshOutcome == "" {
		changes, _ := entry.Since(h.listed[h.cursor+1])
		text += report.Known(" Changed: %s.", changes)
	}
	return text + " " + entry.Given.CommandOn(engine.Pair{Peer: entry.Peer, From: entry.From, Launcher: entry.Launcher})
}
