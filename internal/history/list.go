package history

import (
	"bufio"
	"cmp"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/stats"
	"github.com/bandscope/bandscope/internal/store"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/units"
)

// Title is a record's test, such as "write_bw rc 64 KiB".
func Title(h store.Header) string {
	test := h.Used.Get("test") + " " + h.Used.Get("transport")
	switch {
	case IsAB(h):
		return text.Printable("A/B " + h.Subject)
	case IsFolded(h):
		return text.Printable("suite " + h.GroupName)
	case h.Kind == store.Subnet:
		return text.Printable("subnet of " + h.Subject)
	case h.Kind == store.Acceptance:
		return text.Printable(strings.TrimSpace("acceptance" + test))
	case h.Kind == store.Mesh:
		return text.Printable(strings.TrimSpace("mesh " + test))
	}
	return text.Printable(strings.TrimSpace(test + " " + h.Used.Get("size")))
}

// Outcome is a record's figure, or how it ended if that was badly.
func Outcome(h store.Header) string {
	if h.Brief != "" || h.Figure == 0 || h.Status == model.Failed {
		return text.Printable(cmp.Or(h.Brief, string(h.Status)))
	}
	return report.Figure(h.Figure, h.IsLatency())
}

// IsFolded reports whether a header stands for a whole suite or A/B, and so for no one run.
func IsFolded(h store.Header) bool { return h.Group != "" && h.ID == "" }

// Fold puts one header in place of the runs of each suite and A/B, so that those do not bury the other
// runs. Headers are oldest first, and groups are those of Store.Groups.
func Fold(headers []store.Header, groups ...store.Header) (folded []store.Header) {
	records := map[string]store.Header{}
	for _, h := range groups {
		records[h.ID] = h
	}
	folds := func(h store.Header) bool { return h.Kind == store.Suite || h.Kind == store.AB }
	runs := map[string][]store.Header{}
	for _, h := range headers {
		if !folds(h) || runs[h.Group] == nil {
			folded = append(folded, h)
		}
		if folds(h) {
			runs[h.Group] = append(runs[h.Group], h)
		}
	}
	for i, h := range folded {
		if folds(h) {
			folded[i] = foldGroup(runs[h.Group], records[h.Group])
		}
	}
	return folded
}

func foldGroup(runs []store.Header, record store.Header) store.Header {
	first := runs[0]
	whole := store.Header{Started: first.Started, Label: first.Label, Peer: first.Peer, Hosts: first.Hosts}
	whole.Join(store.Group{Kind: first.Kind, ID: first.Group, Name: first.GroupName})
	var failed, unsupported int
	for _, run := range runs {
		if run.Status == model.Unsupported {
			unsupported++
		} else if run.Verdict == model.VerdictFailed {
			whole.Verdict = model.VerdictFailed
			failed++
		}
		whole.Verdict = cmp.Or(run.GroupVerdict, whole.Verdict)
	}
	whole.Brief = units.Several(len(runs), "run") +
		report.Known(", %d failed", failed) + report.Known(", %d unsupported", unsupported)
	if whole.Verdict = cmp.Or(record.Verdict, whole.Verdict); whole.Kind == store.AB {
		whole.Subject, whole.Brief = wordAB(runs, record)
		if !strings.HasPrefix(whole.Brief, NoVerdict) {
			whole.Verdict = cmp.Or(whole.Verdict, model.VerdictPassed)
		}
	}
	return whole
}

// widestColumn keeps one long cell from pushing every row apart.
const widestColumn = 32

type tableRow [9]string

// Table lists headers[from:], each with what changed since the one before it.
// The records that are kept apart, discoveries and acceptances, are oldest first too and take their places by time.
func Table(w io.Writer, headers []store.Header, from int, apart ...store.Header) error {
	rows := make([]tableRow, 0, 1+len(headers)-from+len(apart))
	rows = append(rows, tableRow{"run", "time", "verdict", "test", "figure", "effect", "changed", "group", "label"})
	for i := from; i < len(headers); i++ {
		for ; len(apart) > 0 && apart[0].Started.Before(headers[i].Started); apart = apart[1:] {
			rows = append(rows, apartRow(apart[0]))
		}
		changes, effect := Since(headers, i)
		rows = append(rows, rowOf(headers[i], changes, effect))
	}
	return writeAligned(w, append(rows, lists.Map(apart, apartRow)...))
}

func apartRow(h store.Header) tableRow {
	h.Brief = cmp.Or(h.Brief, h.Outcome)
	return rowOf(h, "", "")
}

// Newest cuts the runs and the records apart to the last few of both together. It returns the place of the first run.
func Newest(count int, runs, apart []store.Header) (from int, _ []store.Header) {
	from, first := len(runs), len(apart)
	for ; count > 0 && from+first > 0; count-- {
		if first == 0 || from > 0 && runs[from-1].Started.After(apart[first-1].Started) {
			from--
		} else {
			first--
		}
	}
	return from, apart[first:]
}

func rowOf(h store.Header, changes, effect string) tableRow {
	// The end of an id is its random part, which names the run as well as the whole does.
	name, outcome := h.ID[strings.LastIndex(h.ID, "-")+1:], Outcome(h)
	if h.Status == model.Stopped && h.Figure > 0 {
		outcome += " (stopped)"
	}
	if IsAB(h) {
		outcome, changes = Ruling(h)
	}
	return tableRow{
		text.Printable(name), h.Started.Local().Format(time.DateTime),
		text.Printable(string(h.Verdict)), Title(h), outcome, effect, changes,
		text.Printable(h.Group), text.Printable(h.Label),
	}
}

func writeAligned(w io.Writer, rows []tableRow) error {
	var widths [len(tableRow{})]int
	for _, row := range rows {
		for i, text := range row {
			if len(text) > widths[i] {
				widths[i] = max(widths[i], min(ansi.StringWidth(text), widestColumn))
			}
		}
	}
	out := bufio.NewWriterSize(w, 64<<10)
	for _, row := range rows {
		gap := 0
		for i, text := range row {
			if text != "" {
				_, _ = out.WriteString(strings.Repeat(" ", gap)) // Flush returns the first error.
				_, _ = out.WriteString(text)
				gap = 0
			}
			gap += 2 + max(0, widths[i]-ansi.StringWidth(text))
		}
		_ = out.WriteByte('\n')
	}
	return out.Flush()
}

// incidental are the options that an experiment sets for its own ends.
var incidental = []string{"duration", "warmup", FlowLabel}

// MostRepeats is how many runs on each side of a change tell its effect from noise.
const MostRepeats = 12

// Since is what a list says of the run at a place beside the one before it. Headers are oldest first.
func Since(headers []store.Header, at int) (changes, effect string) {
	if at == 0 {
		return "", ""
	}
	h, before := headers[at], headers[at-1]
	if h.Brief != "" || before.Brief != "" {
		return "", ""
	}
	// Without a change there is no effect, only noise. A new label tells of a change outside the options.
	if changes = changesOf(before, h); changes == "" && h.Label == before.Label || !isComparable(before, h) {
		return changes, ""
	}
	ratio := stats.Consecutive(repeats(headers, at-1, -1), repeats(headers, at, 1))
	if !ratio.Clear() {
		return changes, report.Change(ratio.Value) + "?"
	}
	return changes, report.Change(ratio.Value)
}

// Recap has a line for each run, with the options in which it differs from a like run before it.
func Recap(results []model.Result) []string {
	lines := lists.Map(results, report.Summary)
	headers := lists.Map(results, func(r model.Result) store.Header { return NewRecord(r.Spec, "", r, Series{}).Header })
	for i := 1; i < len(headers); i++ {
		if isComparable(headers[i-1], headers[i]) {
			lines[i] += report.Known("; %s", changesOf(headers[i-1], headers[i]))
		}
	}
	return lines
}

// repeats are the figures of a run and of the like ones next to it in one direction.
func repeats(headers []store.Header, at, step int) (figures []float64) {
	first := headers[at]
	for ; at >= 0 && at < len(headers) && len(figures) < MostRepeats; at += step {
		h := headers[at]
		if !h.HasFigure() || h.Label != first.Label || h.Peer != first.Peer ||
			h.From != first.From || h.Used != first.Used {
			break
		}
		figures = append(figures, h.Figure)
	}
	return figures
}

// changesOf names what a person changed, and leaves out the automatic values that followed. A narrow
// list shows only the first change, so the incidental ones go last.
func changesOf(before, h store.Header) string {
	var first, last []string
	if before.Peer != h.Peer {
		first = append(first, report.OptionChange("peer", before.Peer, h.Peer))
	}
	if before.From != h.From {
		first = append(first, report.OptionChange("from", cmp.Or(before.From, "here"), cmp.Or(h.From, "here")))
	}
	for _, name := range givenApart(before, h, "") {
		switch from, to := before.Used.Get(name), h.Used.Get(name); {
		case from == to:
		case slices.Contains(incidental, name):
			last = append(last, report.OptionChange(name, from, to))
		default:
			first = append(first, report.OptionChange(name, from, to))
		}
	}
	return text.Printable(strings.Join(append(first, last...), ", "))
}

// isComparable is false of runs of different tests or transports.
func isComparable(before, h store.Header) bool {
	same := func(option string) bool { return h.Used.Get(option) == before.Used.Get(option) }
	return h.HasFigure() && before.HasFigure() && h.LatencyKind == before.LatencyKind && same("test") && same("transport")
}
