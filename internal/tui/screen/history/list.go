package history

import (
	"image"
	"slices"
	"strings"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/store"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/units"
)

const (
	shortDate = "01-02 15:04"
	// From these widths the list has more columns.
	roomyWidth, vastWidth = 110, 160
)

// A row is one entry in words.
type row struct {
	store.Header
	side, changes, effect string
}

// A column is as wide as its widest cell in sight, up to a limit.
type column struct {
	ui.Column
	widest int
	word   func(row) (string, ui.Ink)
	// ofAll means that a group and a mesh have this cell too. Their outcome runs across the others.
	ofAll bool
}

func (s *screen) tally() string {
	count := len(s.listed)
	if s.filter == "" && s.opened == "" {
		count = len(s.runs)
	}
	filter := ui.Accent.Paint(report.Known("/%s", text.Printable(s.filter)))
	return report.Join("  ", filter, ui.Dim.Paint(units.Several(count, "run")))
}

func (s *screen) listPanel(area image.Rectangle) []string {
	s.window.Follow(s.cursor, len(s.listed), area.Dy()-listOverhead)
	box := ui.Panel{Title: "Runs", TopRight: s.tally()}
	if s.opened != "" {
		box.Title, box.BottomLeft = "Runs of "+history.Title(s.wholes[s.opened]), ui.Dim.Paint("esc all runs")
		s.OnClick(0, area.Max.Y-1, ui.Width(box.BottomLeft)+ui.PanelColumns, 1, func(int, int) { s.Back() })
	}
	rows := s.rowsInSight()
	columns := s.columns(rows)
	headings := lists.Map(columns, func(c column) string { return c.Pad(c.Title) })
	box.Lines = []string{ui.Dim.Paint("  " + strings.TrimRight(strings.Join(headings, s.gap()), " "))}
	s.window.Fill(&box, func(i int) string { return s.line(rows[i-s.window.From], columns, i == s.cursor) })
	s.OnRowClick(area, s.window, func(i int) {
		if i == s.cursor {
			s.enter()
		} else {
			s.move(i - s.cursor)
		}
	})
	return box.RenderIn(area)
}

func (s *screen) rowsInSight() (rows []row) {
	var sides history.Sides
	if history.IsAB(s.wholes[s.opened]) {
		sides = history.SidesOf(s.members[s.opened])
	}
	for i := s.window.From; i < s.window.To; i++ {
		next := row{Header: s.listed[s.place(i)]}
		for side, runs := range sides {
			if slices.ContainsFunc(runs, func(run store.Header) bool { return run.ID == next.ID }) {
				next.side, next.changes = sideNames[side], settingOf(sides, side)
			}
		}
		// One run of an A/B against the one before it shows nothing but noise.
		if next.Kind != store.AB {
			next.changes, next.effect = history.Since(s.listed, s.place(i))
		}
		rows = append(rows, next)
	}
	return rows
}

// columns are those that the width has room for. One without a cell in sight is left out.
func (s *screen) columns(rows []row) (columns []column) {
	add := func(wanted bool, c column) {
		for _, each := range rows {
			if wanted && (!isSpanning(each.Header) || c.ofAll) {
				cell, _ := c.word(each)
				c.Width = ui.Clamp(ui.Width(cell), c.Width, c.widest)
			}
		}
		if c.Width > 0 {
			c.Width = max(c.Width, len(c.Title))
			columns = append(columns, c)
		}
	}
	plain := func(title string, widest int, ink ui.Ink, word func(row) string) column {
		return column{ui.Column{Title: title}, widest, func(r row) (string, ui.Ink) { return word(r), ink }, false}
	}
	roomy, vast := s.width >= roomyWidth, s.width >= vastWidth
	add(true, column{ui.Column{Title: "started"}, len(time.DateTime), s.started, true})
	add(true, column{ui.Column{}, len("✓ passed"), s.judged, true})
	add(true, plain("side", 1, ui.Marked, func(r row) string { return r.side }))
	test := plain("test", s.width/4, ui.Plain, func(r row) string { return history.Title(r.Header) })
	test.Width = len(test.Title)
	add(true, test)
	add(true, column{ui.Column{Title: "result", Right: true}, s.width, s.result, false})
	add(true, column{ui.Column{Title: "effect", Right: true}, s.width, effect, false})
	add(!history.IsAB(s.wholes[s.opened]), plain("trend", s.width, ui.Accent, s.sparkline))
	add(roomy, plain("hosts", s.width/6, ui.Dim, func(r row) string { return hostsOf(r.Header) }))
	add(vast, plain("run", s.width/8, ui.Dim, func(r row) string { return text.Printable(r.ID) }))
	add(true, plain("label and change", s.width, ui.Plain, func(r row) string { return r.remark() }))
	return columns
}

func isSpanning(entry store.Header) bool { return entry.Brief != "" }

func (s *screen) line(r row, columns []column, isSelected bool) string {
	mark := []rune("  ")
	if s.w.Baseline.Is(r.ID) {
		mark[1] = 'b'
	}
	if isSelected {
		mark[0] = '▸'
	}
	var cells []string
	paint := func(cell string, ink ui.Ink) {
		if isSelected && (ink == ui.Plain || ink == ui.Dim) {
			ink = ui.Selected
		}
		cells = append(cells, ink.Paint(cell))
	}
	for i, c := range columns {
		if !isSpanning(r.Header) || c.ofAll {
			cell, ink := c.word(r)
			if i < len(columns)-1 || c.Right {
				cell = c.Pad(cell)
			}
			paint(cell, ink)
		}
	}
	if isSpanning(r.Header) {
		outcome, grounds, ink := outcomeOf(r.Header)
		paint(history.Title(r.Header)+" ", ui.Plain)
		paint(outcome, ink)
		paint(report.Known(" %s", report.Join(" ", r.remark(), grounds)), ui.Dim)
	}
	return ui.Selected.Paint(string(mark)) + strings.Join(cells, s.gap())
}

func (s *screen) gap() string {
	if s.width >= roomyWidth {
		return "  "
	}
	return " "
}

// outcomeOf words what an A/B, a suite or a mesh found.
func outcomeOf(entry store.Header) (outcome, grounds string, ink ui.Ink) {
	outcome, ink = history.Outcome(entry), ui.Strong
	if history.IsAB(entry) {
		outcome, grounds = history.Ruling(entry)
	}
	if outcome == history.NoVerdict {
		ink = ui.Warning
	} else if entry.Verdict == model.VerdictFailed {
		ink = ui.Bad
	}
	return outcome, grounds, ink
}

func (r row) remark() string {
	return report.Join(" ", report.Known("[%s]", text.Printable(r.Label)), r.changes)
}

func hostsOf(entry store.Header) string {
	return text.Printable(report.Join(" → ", entry.Hosts[0], entry.Hosts[1]))
}

func (s *screen) started(r row) (string, ui.Ink) {
	if s.width >= vastWidth {
		return r.Started.Local().Format(time.DateTime), ui.Dim
	}
	return r.Started.Local().Format(shortDate), ui.Dim
}

func (s *screen) judged(r row) (string, ui.Ink) {
	sign, ink := "✓", ui.Good
	switch r.Verdict {
	case "":
		return " ", ui.Plain
	case model.VerdictFailed:
		sign, ink = "✗", ui.Bad
	}
	if s.width >= roomyWidth {
		sign += " " + text.Printable(string(r.Verdict))
	}
	return sign, ink
}

func (s *screen) result(r row) (string, ui.Ink) {
	if !r.HasFigure() {
		return history.Outcome(r.Header), ui.Bad
	}
	return s.w.Unit.Figure(r.Figure, r.IsLatency()), ui.Strong
}

func effect(r row) (string, ui.Ink) {
	rose := strings.HasPrefix(r.effect, "+") || strings.HasPrefix(r.effect, "×")
	switch {
	case strings.HasSuffix(r.effect, "?"):
		return r.effect, ui.Dim
	case rose != r.IsLatency():
		return r.effect, ui.Good
	}
	return r.effect, ui.Warning
}

// sparkline ends at the row's own run. Its height covers at least the top fifth of the figures' size, so
// that a slide of a few percent shows and a link's usual scatter does not.
func (s *screen) sparkline(r row) string {
	const leastRange, headroom, columnsForEachRun = 0.2, 1.34, 13
	trend := s.trends[r.ID]
	if trend.At == 0 {
		return ""
	}
	runs := trend.Runs[max(0, trend.At+1-s.width/columnsForEachRun) : trend.At+1]
	figures := lists.Map(runs, func(run store.Header) float64 { return run.Figure })
	floor := min(0.99*slices.Min(figures), (1-leastRange)*slices.Max(figures))
	heights := lists.Map(figures, func(figure float64) float64 { return figure - floor })
	// An unseen taller bar keeps the others from touching the row above.
	bars := []rune(ui.Sparkline(append(heights, headroom*slices.Max(heights))))
	return string(bars[:len(heights)])
}
