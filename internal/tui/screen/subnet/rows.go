package subnet

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/topology"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/units"
)

// A column is one of a port's row.
type column struct {
	ui.Column
	cell func(topology.End) string
}

// columns are as many as a width has room for. The far end's name takes what is left.
func (s *screen) columns(width int) []column {
	const shortestName, longestName, gutter = 18, 34, 2
	t := s.tree
	left := func(title string, width int, cell func(topology.End) string) column {
		return column{ui.Column{Title: title, Width: width}, cell}
	}
	right := func(title string, width int, cell func(topology.End) string) column {
		return column{ui.Column{Title: title, Width: width, Right: true}, cell}
	}
	columns := []column{
		right("port", 5, func(end topology.End) string { return strconv.Itoa(end.Port) }),
		left(" far end", shortestName, func(end topology.End) string { return " " + t.farEnd(end) }),
		left("rate", 9, t.rate),
	}
	if s.live != nil {
		columns = append(columns, right("sent", 11, s.sent), right("received", 11, s.received),
			right("waits/s", 7, s.waits), right("errors", 6, s.errors), left(" load", 11, s.load))
	}
	columns = append(columns,
		right("LID", 5, func(end topology.End) string { return report.Known("%d", t.LID(t.Port(end).Peer)) }),
		left(" GUID", 19, func(end topology.End) string { return ui.Dim.Paint(report.Known(" %v", t.Port(end).Peer.Node)) }))
	spare := width - gutter
	for i, each := range columns {
		if each.Width >= spare {
			columns = columns[:i]
			break
		}
		spare -= each.Width + 1
	}
	columns[1].Width = min(longestName, shortestName+spare)
	return columns
}

func heading(columns []column) string {
	return ui.Dim.Paint("  " + strings.Join(lists.Map(columns, func(c column) string { return c.Pad(c.Title) }), " "))
}

func (s *screen) line(r row, selected bool, columns []column) string {
	mark, ink := ui.Pointer(selected), ui.Strong.SelectedIf(selected)
	fold := "+ "
	if r.isOpen() {
		fold = "▾ "
	}
	switch t := s.tree; {
	case r.branch == nil:
		var findings []doctor.SubnetFinding
		for _, b := range r.tier.branches {
			findings = append(findings, t.faults.within[b.GUID]...)
		}
		return mark + ink.Paint(fold+r.tier.title) + ui.Dim.Paint(fmt.Sprintf("  %d", len(r.tier.branches))) + tally(findings)
	case r.end.Port == 0:
		name := ui.Fit(r.branch.name, columns[0].Width+columns[1].Width-2)
		return mark + " " + ink.Paint(fold+name) + " " + ui.Dim.Paint(t.cabling(r.branch)) + tally(t.faults.within[r.end.Node])
	}
	cells := lists.Map(columns, func(c column) string { return c.Pad(c.cell(r.end)) })
	if selected {
		cells[0], cells[1] = ink.Paint(cells[0]), ink.Paint(cells[1])
	}
	return mark + strings.Join(cells, " ")
}

// tally shows the faults that a fold may hide.
func tally(findings []doctor.SubnetFinding) string {
	if len(findings) == 0 {
		return ""
	}
	sign, ink := signOf(findings)
	return ink.Paint(fmt.Sprintf("  %s %d", sign, len(findings)))
}

func (t *tree) farEnd(end topology.End) string {
	switch port := t.Port(end); {
	case t.Node(port.Peer.Node) != nil:
		return t.Name(port.Peer)
	case slices.Contains(t.Silent, end):
		return "(no answer)"
	case slices.Contains(t.Duplicates, end):
		return "(duplicate GUID)"
	}
	return "-"
}

// rate gives way to the state of a port that is not active, and has the sign of the cable's faults.
func (t *tree) rate(end topology.End) string {
	port := t.Port(end)
	words := port.String()
	sign, ink := signOf(t.faults.at[end])
	if port.State == topology.Down {
		words, ink = strings.ToLower(cmp.Or(port.Physical, port.State)), cmp.Or(ink, ui.Dim)
	} else if port.State != "" && port.State != topology.Active {
		words = port.State
	}
	return ink.Paint(report.Join(" ", text.Printable(words), sign))
}

func (s *screen) bits(rate *float64) string {
	cell := ui.RateCell(rate, ui.Plain, s.w.Unit.Rate)
	return cell.Ink.Paint(cell.Text)
}

func (s *screen) sent(end topology.End) string { return s.bits(s.live.traffic[end].SentBits) }

func (s *screen) received(end topology.End) string { return s.bits(s.live.traffic[end].ReceivedBits) }

func (s *screen) waits(end topology.End) string {
	cell := ui.RateCell(s.live.traffic[end].Waits, ui.Warning, units.Brief)
	return cell.Ink.Paint(cell.Text)
}

// errors are those since the port was first read, with a plus, or else those that it had then.
func (s *screen) errors(end topology.End) string {
	if grown := sum(s.live.growth[end].Errors); grown > 0 {
		return ui.Bad.Paint("+" + units.Brief(grown))
	}
	if reading, known := s.live.counters[end]; known {
		return ui.Dim.Paint(units.Brief(sum(reading.Errors)))
	}
	return ""
}

func sum(counts map[string]uint64) (total float64) {
	for _, count := range counts {
		total += float64(count)
	}
	return total
}

// load draws the busier direction against the cable's rate.
func (s *screen) load(end topology.End) string {
	const cells = 10
	traffic, line := s.live.traffic[end], s.tree.Port(end).Gbps()*1e9
	if traffic.SentBits == nil || traffic.ReceivedBits == nil || line == 0 {
		return ""
	}
	full := ui.Clamp(int(max(*traffic.SentBits, *traffic.ReceivedBits)/line*cells+0.5), 0, cells)
	return " " + ui.Accent.Paint(strings.Repeat("█", full)) + ui.Dim.Paint(strings.Repeat("·", cells-full))
}
