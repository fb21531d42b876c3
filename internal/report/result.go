package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/units"
)

const (
	resultLabelWidth = 12
	resultValueWidth = 80 - resultLabelWidth
)

// Result writes the table of one run. A figure that was not measured has no row. The run's error
// and notes are left to the caller, since they belong on standard error.
func Result(w io.Writer, r model.Result) error {
	var table strings.Builder
	row := func(label string, lines ...string) {
		for _, line := range lines {
			if line != "" {
				fmt.Fprintf(&table, "%-*s%s\n", resultLabelWidth, label, line)
				label = ""
			}
		}
	}
	row("Test", testOn(r.Spec)+", "+string(r.Status))
	row("Local", describeEnds(r, false)...)
	row("Peer", describeEnds(r, true)...)
	row("GIDs", text.Printable(r.GIDReason))
	row("Priority", Priority(r.Setup))
	row("Options", usedOptions(r.Spec)...)
	if len(r.Sizes) > 0 {
		table.WriteString("\n" + sizesTable(r))
	} else if r.Messages > 0 {
		table.WriteString("\n")
		row("Measured", units.Several(r.Messages, "message")+", "+units.Bytes(r.Bytes)+lasting(", in ", r.Figures))
		row("Delivery", Delivery(r.Figures))
		row(ThroughputTitle(r.Figures), throughput(r))
		if r.Cards == nil {
			row("", flowLines(r)...)
		} else {
			row("", NodeWords(r.Nodes, units.BitRate)...)
			row("Cards", cardsTable(r)...)
		}
		if r.MessagesPerSecond != 0 {
			row("Rate", units.MessageRate(r.MessagesPerSecond))
		}
		row("Latency", latencyTable(r.Latency, LatencyTitle(r.LatencyKind, r.Spec))...)
		probeRows(r, row)
		row("CPU", usageLines(r)...)
		row("Counters", counterLines(r)...)
		routeRows(r.Route, row)
		row("Limit", strings.Split(ansi.Wordwrap(text.Printable(r.Limit.Detail), resultValueWidth, ""), "\n")...)
	}
	if r.Verdict == model.VerdictFailed || r.Spec.HasThreshold() {
		row("Verdict", string(r.Verdict))
	}
	_, err := io.WriteString(w, table.String())
	return err
}

// Summary is a run in one line, with the reasons why it did not pass.
func Summary(r model.Result) string {
	var verdict string
	if r.Verdict == model.VerdictFailed {
		verdict = Failure(r) + ": " + Reasons(r)
	}
	return title(r) + ": " + Join(", ", append(headline(r), verdict)...)
}

// Measured is Summary without the verdict.
func Measured(r model.Result) string { return title(r) + ": " + strings.Join(headline(r), ", ") }

func title(r model.Result) string {
	what := testOn(r.Spec)
	if r.Spec.Size > 0 {
		what += ", " + units.Bytes(r.Spec.Size)
	}
	if len(r.Cards) > 1 {
		what += ", " + units.Several(len(r.Cards), "card")
	}
	what += Known(", %s memory", text.Printable(r.Spec.Memory))
	if r.Spec.QPs > 1 {
		what += fmt.Sprintf(", qps %d", r.Spec.QPs)
	}
	return what + Known(", tx-depth %d", r.Spec.TxDepth)
}

// Headline is a run's main figures. Of a set of sizes, they are the last one's.
func Headline(r model.Result) string {
	figures := strings.Join(headline(r), ", ")
	if count := len(r.Sizes); count > 0 {
		return units.Several(count, "size") + "; at " + units.Bytes(r.Sizes[count-1].Size) + " " + figures
	}
	return figures
}

// sizesTable has a row for each size of a set.
func sizesTable(r model.Result) string {
	var text strings.Builder
	var verified uint64
	column := []string{"size"}
	for _, size := range r.Sizes {
		column, verified = append(column, units.Bytes(size.Size)), verified+size.Verified
	}
	table := NewSweepTable(&text, [][]string{column})
	for i, size := range r.Sizes {
		// A builder takes any write.
		_ = table.Row(column[i+1:i+2], model.Result{
			Status: model.Completed, Verdict: size.Verdict, Setup: r.Setup, Figures: size.Figures,
		})
	}
	if verified > 0 {
		text.WriteString(units.Several(verified, "message") + " verified\n")
	}
	return text.String()
}

func headline(r model.Result) []string {
	if r.Messages == 0 {
		return nil
	}
	figures := []string{units.BitRate(r.BitsPerSecond), units.MessageRate(r.MessagesPerSecond)}
	if r.Seconds == 0 {
		figures = []string{units.Several(r.Messages, "message")}
	}
	if r.Latency != nil && r.LatencyKind != model.Completion {
		figures = []string{
			strings.ToLower(LatencyTitle(r.LatencyKind, r.Spec)) + " p50 " + units.Duration(r.Latency.P50),
			"p99 " + units.Duration(r.Latency.P99),
		}
	}
	if r.Unconfirmed {
		figures[0] += " sent"
	}
	figures[len(figures)-1] += lasting(" over ", r.Figures)
	if r.Loopback {
		figures[len(figures)-1] += " (loopback)"
	}
	if r.Verified > 0 || r.Lost != nil && *r.Lost > 0 {
		figures = append(figures, Delivery(r.Figures))
	}
	return figures
}

func lasting(prefix string, f model.Figures) string {
	if f.Seconds == 0 {
		return ""
	}
	return prefix + units.Duration(f.Seconds*1e9)
}

func testOn(s model.Spec) string { return s.Test + Known(" on %s", s.Transport) }

func describeEnd(end model.End) string {
	var provider, cpus string
	// Only a libfabric end has a fabric and no port.
	if end.Port == 0 {
		provider = Known("provider %s", end.Fabric)
	}
	if len(end.CPUs) > 0 {
		cpus = "CPU " + strings.Trim(fmt.Sprint(end.CPUs), "[]")
	}
	return text.Printable(Join(", ", EndName(end), provider,
		Known("%g Gb/s", end.RateGbps), Known("GID %s", end.GID), cpus))
}

// usedOptions fills lines with the options that the rows above them do not already show.
func usedOptions(s model.Spec) []string {
	s.Test, s.Transport = "", ""
	s.Device, s.Port = "", 0
	s.PeerDevice, s.PeerPort = "", 0
	s.Cards, s.PeerCards = "", ""
	s.SecondDevice, s.SecondPort = "", 0
	s.PeerSecondDevice, s.PeerSecondPort = "", 0
	var lines []string
	for _, option := range spec.Options() {
		value := option.Get(s)
		if value == "" {
			continue
		}
		item, last := option.Name+" "+value, len(lines)-1
		switch {
		case last < 0:
			lines = append(lines, item)
		case ansi.StringWidth(lines[last]+", "+item+",") > resultValueWidth:
			lines[last] += ","
			lines = append(lines, item)
		default:
			lines[last] += ", " + item
		}
	}
	return lines
}

func throughput(r model.Result) string {
	if r.BitsPerSecond == 0 {
		return ""
	}
	rate := units.BitRate(r.BitsPerSecond)
	if share := LinkShare(r.Setup, r.BitsPerSecond); share != "" && (r.Loopback || r.LatencyKind == model.Completion) {
		return rate + " (" + share + ")"
	}
	return rate
}

func latencyTable(latency *model.Latency, title string) []string {
	if latency == nil {
		return nil
	}
	names, values := latencyColumns(*latency)
	return []string{title + " (" + units.Several(latency.Samples, "sample") + ")", names, values}
}

func latencyColumns(latency model.Latency) (names, values string) {
	figures := LatencyFigures(latency)
	width := (resultValueWidth + 1) / len(figures)
	for _, figure := range figures {
		names += fmt.Sprintf("%-*s ", width-1, figure.Name)
		values += fmt.Sprintf("%-*s ", width-1, units.Duration(figure.Nanoseconds))
	}
	return strings.TrimSpace(names), strings.TrimSpace(values)
}

// probeRows sets the probe's idle times over its loaded ones, if it has both.
func probeRows(r model.Result, row func(label string, lines ...string)) {
	title := LatencyTitle(r.ProbeKind, r.Spec)
	if r.Probe == nil || r.ProbeIdle == nil {
		row("Probe", latencyTable(r.Probe, title+" under this load")...)
		return
	}
	names, loaded := latencyColumns(*r.Probe)
	_, idle := latencyColumns(*r.ProbeIdle)
	counts := fmt.Sprintf("%s idle, %d under this load", units.Several(r.ProbeIdle.Samples, "sample"), r.Probe.Samples)
	row("Probe", title+" ("+counts+")", names)
	row("  idle", idle)
	row("  loaded", loaded)
}

// Failure is the word for a run that did not pass: the status that says why, or else the verdict.
func Failure(r model.Result) string {
	if r.Status == model.Unsupported || r.Status == model.Stopped && r.Messages == 0 {
		return string(r.Status)
	}
	return string(model.VerdictFailed)
}

// Reasons says in one line why a run did not pass. A set of sizes may have a reason for each.
func Reasons(r model.Result) string {
	const mostGiven = 3
	reasons := r.Reasons()
	if rest := len(reasons) - mostGiven; rest > 1 {
		reasons = append(reasons[:mostGiven], fmt.Sprintf("%d more thresholds were missed.", rest))
	}
	return text.Printable(strings.Join(reasons, " "))
}

// Progress is a live run in one line.
func Progress(sample model.Sample) string {
	line, total := testOn(sample.Setup.Spec)+": ", sample.Total
	switch sample.Phase {
	case model.Stalled:
		return line + fmt.Sprintf("nothing is completing; the run fails after %v of this", sample.Setup.Spec.StallTimeout)
	case model.WarmingUp:
		return line + "warming up"
	}
	line += fmt.Sprintf("%3.0f%%", 100*sample.Progress)
	switch {
	case total.Latency != nil && total.LatencyKind != model.Completion:
		return line + "  p50 " + units.Duration(total.Latency.P50) + "  p99 " + units.Duration(total.Latency.P99)
	case sample.Live != nil && sample.Offered != nil:
		return line + "  " + units.BitRate(sample.Live.BitsPerSecond) + " of " +
			units.BitRate(sample.Offered.BitsPerSecond) + " sent"
	case sample.Live != nil:
		return line + "  " + units.BitRate(sample.Live.BitsPerSecond) + "  " +
			units.MessageRate(sample.Live.MessagesPerSecond)
	}
	return line
}

const figureWidth = 11

// SweepTable writes a row for each point as it finishes. Each column keeps one unit.
type SweepTable struct {
	w      io.Writer
	names  []string
	widths []int
	// title is the last one, which names the ports and the kind of times.
	title string
}

// NewSweepTable takes, for each swept option, its name and then its values.
func NewSweepTable(w io.Writer, columns [][]string) *SweepTable {
	t := &SweepTable{w: w, widths: make([]int, len(columns))}
	for i, column := range columns {
		t.names = append(t.names, column[0])
		for _, text := range column {
			t.widths[i] = max(t.widths[i], ansi.StringWidth(text))
		}
	}
	return t
}

// Row writes one point, under a new heading if it has other ports or another kind of times.
func (t *SweepTable) Row(values []string, r model.Result) error {
	var text string
	if title := sweepTitle(r); r.Messages > 0 && title != t.title {
		text = title + "\n"
		if t.title == "" {
			text += t.line(t.names, "messages", "Gb/s", "Mmsg/s", "p50 µs", "p99 µs", "lost")
		}
		t.title = title
	}
	_, err := io.WriteString(t.w, text+t.line(values, sweepFigures(r)...))
	return err
}

func sweepTitle(r model.Result) string {
	times := strings.ToLower(LatencyTitle(r.LatencyKind, r.Spec))
	if r.LatencyKind == model.Completion && r.Spec.TxDepth > 0 {
		times = "completion, mostly queueing"
	}
	title := fmt.Sprintf("%s to %s. Times: %s.", EndName(r.Local), EndName(r.Peer), times)
	if r.Loopback {
		title += " Loopback: cable not tested."
	}
	return title
}

func sweepFigures(r model.Result) []string {
	if r.Messages == 0 {
		return []string{string(r.Status)}
	}
	cells := []string{strconv.FormatUint(r.Messages, 10), "-", "-", "-", "-", "-"}
	if r.Seconds > 0 {
		cells[1], cells[2] = fmt.Sprintf("%.6f", r.BitsPerSecond/1e9), fmt.Sprintf("%.6f", r.MessagesPerSecond/1e6)
	}
	if r.Latency != nil {
		cells[3], cells[4] = fmt.Sprintf("%.2f", r.Latency.P50/1e3), fmt.Sprintf("%.2f", r.Latency.P99/1e3)
	}
	if r.Lost != nil {
		cells[5] = strconv.FormatUint(*r.Lost, 10)
	}
	if r.Unconfirmed {
		cells = append(cells, "sent rate")
	}
	if r.Local.Starved || r.Peer.Starved {
		cells = append(cells, "busy host")
	}
	if r.Status != model.Completed {
		cells = append(cells, string(r.Status))
	}
	if r.Verdict == model.VerdictFailed && r.Status != model.Failed {
		cells = append(cells, string(r.Verdict))
	}
	return cells
}

func (t *SweepTable) line(values []string, figures ...string) string {
	var cells []string
	for i, value := range values {
		cells = append(cells, fmt.Sprintf("%*s", t.widths[i], value))
	}
	for _, figure := range figures {
		cells = append(cells, fmt.Sprintf("%*s", figureWidth, figure))
	}
	return strings.Join(cells, " ") + "\n"
}
