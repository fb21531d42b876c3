package ui

import (
	"image"

	"github.com/bandscope/bandscope/internal/report"
)

// A Window picks the items to draw around a cursor, where drawing them all for a Viewport would be
// too slow or they run across. Its zero value is at the start.
type Window struct {
	// From and To bound the items in sight.
	From, To int
	// top is the row of the panel on which Fill put the first of them.
	count, top int
}

// Follow brings the cursor into sight among some items, even if there is no room.
func (w *Window) Follow(cursor, count, room int) {
	room = Clamp(room, 1, count)
	w.From = Clamp(follow(w.From, cursor, room), 0, count-room)
	w.To, w.count = min(w.From+room, count), count
}

// follow moves the first item in sight as little as it takes to show the cursor and its neighbours.
func follow(first, cursor, room int) int {
	margin := Clamp(room-2, 0, 1)
	return min(max(first, cursor+1+margin-room), cursor-margin)
}

// Fill adds a line to a panel for each item in sight, and a count of the others.
func (w *Window) Fill(box *Panel, line func(item int) string) {
	w.top, box.BottomRight = 1+len(box.Lines), OutOfSight(w.From, w.To, w.count)
	for item := w.From; item < w.To; item++ {
		box.Lines = append(box.Lines, line(item))
	}
}

// OnRowClick makes the lines that a window has filled in take clicks, in the area of their panel.
func (z *Zones) OnRowClick(area image.Rectangle, w Window, click func(item int)) {
	z.OnClick(area.Min.X, area.Min.Y+w.top, area.Dx(), w.To-w.From, func(_, y int) { click(w.From + y) })
}

// OutOfSight counts the items on each side of a window.
func OutOfSight(from, to, count int) string {
	return Dim.Paint(report.Join(" ", report.Known("↑%d", from), report.Known("↓%d", count-to)))
}

// NextWhere goes round a list from the item after the cursor, and is -1 if none is wanted.
func NextWhere(cursor, count int, wanted func(item int) bool) int {
	for step := range count {
		if item := (cursor + 1 + step) % count; wanted(item) {
			return item
		}
	}
	return -1
}
