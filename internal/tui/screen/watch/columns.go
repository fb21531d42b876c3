package watch

import (
	"fmt"

	"github.com/bandscope/bandscope/ibdev"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
	"github.com/bandscope/bandscope/internal/units"
)

// A row is one port, at the last reading.
type row struct {
	workspace.Traffic
	at workspace.Target
	// host is empty unless there are two.
	host     string
	lineRate float64
}

// columns are in their order on the screen.
func (s *screen) columns() []ui.RankedColumn[row] {
	const extra = ui.RankOfExtras
	figures := func(title string, width int) ui.Column { return ui.Column{Title: title, Width: width, Right: true} }
	rate := func(of func(row) *float64, spell func(float64) string) func(row) ui.Inked {
		return func(r row) ui.Inked { return ui.RateCell(of(r), ui.Plain, spell) }
	}
	bits, selected := s.w.Unit.Rate, s.rows[s.cursor()].at
	return []ui.RankedColumn[row]{
		{Column: ui.Column{Title: "host"}, Longest: 12, Cell: func(r row) ui.Inked { return ui.Inked{Text: r.host} }},
		{Column: ui.Column{Title: "port"}, Cell: func(r row) ui.Inked { return r.nameCell(r.at == selected) }},
		{Column: ui.Column{Title: "state"}, Rank: 2, Cell: row.stateCell},
		{Column: figures("sent", 11), Cell: rate(func(r row) *float64 { return r.SentBits }, bits)},
		{Column: figures("received", 11), Cell: rate(func(r row) *float64 { return r.ReceivedBits }, bits)},
		{Column: figures("load", 4), Rank: 3, Cell: row.loadCell},
		{Column: figures("↑pkt/s", 6), Rank: extra, Cell: rate(row.sentPackets, units.Brief)},
		{Column: figures("↓pkt/s", 6), Rank: extra, Cell: rate(row.receivedPackets, units.Brief)},
		{Column: figures("peak", 11), Rank: extra + 1, Cell: rate(row.peak, bits)},
		{Column: ui.Column{Title: "counters", Width: 8}, Rank: 1, Cell: row.countersCell},
		{Column: figures("traffic", 8), Rank: 4, Draw: func(r row, width int) string {
			return r.Flow.Sparkline(r.lineRate, width)
		}},
	}
}

func (r row) nameCell(selected bool) ui.Inked {
	return ui.Inked{Text: r.name(), Ink: ui.Plain.SelectedIf(selected)}
}

func (r row) stateCell() ui.Inked {
	switch r.State {
	case ibdev.Active:
		return ui.Inked{Text: r.State, Ink: ui.Good}
	case "INIT", "ARMED":
		return ui.Inked{Text: r.State, Ink: ui.Bad, Sign: "✗"}
	}
	// One that is down may be a spare.
	return ui.Inked{Text: r.State, Ink: ui.Dim}
}

// loadCell is the busier direction's share of the line rate.
func (r row) loadCell() ui.Inked {
	if r.lineRate <= 0 || r.SentBits == nil || r.ReceivedBits == nil {
		return ui.Inked{}
	}
	load := 100 * max(*r.SentBits, *r.ReceivedBits) / r.lineRate
	return ui.RateCell(&load, ui.Plain, func(load float64) string { return fmt.Sprintf("%.0f%%", load) })
}

func (r row) sentPackets() *float64     { return r.SentPackets }
func (r row) receivedPackets() *float64 { return r.ReceivedPackets }

func (r row) peak() *float64 {
	if len(r.Flow.Sent) == 0 {
		return nil
	}
	return new(r.Flow.Peak())
}

// countersCell counts the errors, or else names the kind of a counter that has moved.
func (r row) countersCell() ui.Inked {
	if count := r.NewErrors(); count > 0 {
		return ui.Inked{Text: "+" + units.Brief(float64(count)) + " errors", Ink: ui.Warning, Sign: "!"}
	}
	for _, counter := range r.Counters {
		if counter.Change > 0 {
			return ui.Inked{Text: kindWords(counter.Kind), Ink: ui.Warning, Sign: "!"}
		}
	}
	if len(r.Counters) > 0 {
		return ui.Inked{Text: report.CounterChange(r.Counters[0]), Ink: ui.Warning, Sign: "!"}
	}
	return ui.Inked{}
}

func kindWords(kind string) string {
	if kind == ibdev.KindNotReady {
		return "not ready"
	}
	return kind
}
