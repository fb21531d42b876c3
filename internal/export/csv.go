// Package export writes runs for other programs and other people: CSV, Markdown, HTML and
// HdrHistogram's percentile file.
package export

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bandscope/bandscope/engine"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
)

// CSV writes a row for each run. docs/formats.md gives the columns.
type CSV struct {
	writer *csv.Writer
	headed bool
}

// NewCSV writes nothing until the first row.
func NewCSV(w io.Writer) *CSV { return &CSV{writer: csv.NewWriter(w)} }

// Row writes and flushes one run, after the header if it is the first.
func (c *CSV) Row(label string, result engine.Result) error {
	var names, values []string
	for _, cell := range cells(label, result) {
		names, values = append(names, cell.name), append(values, cell.value)
	}
	rows := [][]string{names, values}
	if c.headed {
		rows = rows[1:]
	}
	c.headed = true
	return c.writer.WriteAll(rows)
}

type cell struct{ name, value string }

func cells(label string, r engine.Result) []cell {
	var started, lost, unconfirmed string
	if !r.Started.IsZero() {
		started = r.Started.UTC().Format(time.RFC3339)
	}
	if r.Lost != nil {
		lost = strconv.FormatUint(*r.Lost, 10)
	}
	if r.Unconfirmed {
		unconfirmed = "yes"
	}
	return slices.Concat([]cell{
		{"id", textCell(r.ID)}, {"started", started}, {"label", textCell(label)}, {"status", textCell(string(r.Status))},
		{"local_host", textCell(r.Local.Host)}, {"peer_host", textCell(r.Peer.Host)},
		{"messages", measured(float64(r.Messages))}, {"bytes", measured(float64(r.Bytes))}, {"lost", lost}, {"seconds", measured(r.Seconds)},
		{"bits_per_second", measured(r.BitsPerSecond)}, {"messages_per_second", measured(r.MessagesPerSecond)},
		{"unconfirmed", unconfirmed}, {"ceiling_bits_per_second", measured(r.Ceiling)}, {"limit", textCell(r.Limit.Kind)},
	}, latencyCells("latency", r.LatencyKind, r.Latency), latencyCells("probe", r.ProbeKind, r.Probe),
		optionCells(r.Spec), []cell{{"error", textCell(r.Error)}})
}

func latencyCells(prefix string, kind engine.LatencyKind, latency *engine.Latency) []cell {
	var times engine.Latency
	spell := measured
	if latency != nil {
		times, spell = *latency, number
	}
	cells := []cell{{prefix + "_kind", textCell(string(kind))}}
	for _, figure := range report.LatencyFigures(times) {
		cells = append(cells, cell{prefix + "_" + strings.ReplaceAll(figure.Name, ".", "") + "_ns", spell(figure.Nanoseconds)})
	}
	return cells
}

func optionCells(s engine.Spec) (cells []cell) {
	for _, option := range engine.Options() {
		value := textCell(option.Get(s))
		if quantity, isNumber := plan.Quantity(option, option.Get(s)); isNumber {
			value = number(quantity)
		}
		cells = append(cells, cell{option.Name, value})
	}
	var unit string
	if s.Rate.BitsPerSecond > 0 {
		unit = "bits_per_second"
	} else if s.Rate.MessagesPerSecond > 0 {
		unit = "messages_per_second"
	}
	return append(cells, cell{"rate_unit", unit})
}

func number(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

func measured(value float64) string {
	if value == 0 {
		return ""
	}
	return number(value)
}

// textCell puts an apostrophe before what a spreadsheet would take for a formula. One that parts
// cells at semicolons finds a new cell after each.
func textCell(text string) string {
	parts := strings.Split(report.Printable(text), ";")
	for i, part := range parts {
		if strings.IndexAny(strings.TrimLeft(part, ` "`), "=+-@＝＋－＠") == 0 {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
