package fabric

import (
	"image"
	"slices"

	"github.com/bandscope/bandscope/internal/tui/ui"
)

// A pane is one of the panels below the ports.
type pane struct {
	ui.Panel
	// id is zero for one that cannot have the focus.
	id int
	// least is how many lines it is given before any later pane is shown.
	least int
	// cursor is a line to keep in sight, if there is one.
	cursor *int
	// chart, if set, replaces the lines once the pane's size is known.
	chart func(width, height int) []string
	// anyRow is what a click does, in place of moving the focus, on a line that has no use for it.
	anyRow func()
}

func (p pane) wantedRows() int { return max(1, len(p.Lines)) + ui.PanelRows }

func wantedRows(stack []pane) (rows int) {
	for _, box := range stack {
		rows += box.wantedRows()
	}
	return rows
}

func (s *screen) drawStack(stack []pane, x, y, width, height int) (lines []string) {
	for i, rows := range shareRows(stack, s.focus, height) {
		if rows > 0 {
			lines = append(lines, s.drawPane(stack[i], x, y+len(lines), width, rows)...)
		}
	}
	return lines
}

func (s *screen) drawPane(box pane, x, y, width, height int) []string {
	viewport := new(ui.Viewport)
	if box.id == s.focus {
		viewport = &s.scrolled
	}
	box.Focus(box.id == s.focus)
	if box.cursor != nil {
		viewport.Follow(*box.cursor, height)
	}
	if box.chart != nil {
		box.Lines = box.chart(width, height)
	}
	s.OnLineClick(image.Rect(x, y, x+width, y+height), box.Panel, viewport, func() {
		if box.anyRow != nil {
			box.anyRow()
		} else if box.id != 0 && box.id != s.focus {
			s.setFocus(box.id)
		}
	})
	return viewport.Render(box.Panel, width, height)
}

// shareRows gives the pane with the focus all that it wants, and each other its least while there is room. It deals
// the rest in turn to those with more to show. What is still left goes to the chart, or else to the last pane.
func shareRows(stack []pane, focus, height int) []int {
	heights := make([]int, len(stack))
	give := func(i, rows int) {
		rows = ui.Clamp(rows, 0, height)
		heights[i], height = heights[i]+rows, height-rows
	}
	if at := slices.IndexFunc(stack, func(box pane) bool { return box.id == focus }); at >= 0 {
		give(at, stack[at].wantedRows())
	}
	for i, box := range stack {
		least := min(box.least+ui.PanelRows, box.wantedRows())
		// A few lines of a long text are of use, but not a squashed chart.
		if heights[i] == 0 && (height >= least || box.chart == nil && height > ui.PanelRows+1) {
			give(i, least)
		}
	}
	for before := -1; height != before; {
		before = height
		for i := range stack {
			if heights[i] > 0 && heights[i] < stack[i].wantedRows() {
				give(i, 1)
			}
		}
	}
	taker := 0
	for i := range stack {
		if heights[i] > 0 && stack[taker].chart == nil {
			taker = i
		}
	}
	give(taker, height)
	return heights
}
