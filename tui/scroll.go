package tui

import "github.com/bandscope/bandscope/internal/report"

// A scroll is the first visible line of a list that may be longer than its panel.
type scroll int

func (s *scroll) actions() []action {
	return moves("scroll", func(lines int) { *s += scroll(lines) })
}

// follow moves as little as it takes to show a line together with its neighbours.
func (s *scroll) follow(line, height int) {
	margin := clamp(height-2, 0, 1)
	*s = scroll(min(max(int(*s), line+1+margin-height), line-margin))
}

// window keeps the scroll within count lines, and returns those that there is room for.
func (s *scroll) window(count, room int) (from, to int) {
	room = clamp(room, 0, count)
	from = clamp(int(*s), 0, count-room)
	*s = scroll(from)
	return from, from + room
}

// around is a window that holds one of the lines, however little room there is.
func (s *scroll) around(line, count, room int) (from, to int) {
	room = clamp(room, 1, count)
	s.follow(line, room)
	return s.window(count, room)
}

// outOfSight counts the lines on each side of a window.
func outOfSight(from, to, count int) string {
	return dim.paint(report.Join(" ", report.Known("↑%d", from), report.Known("↓%d", count-to)))
}

// scrolled is like render, for a panel that may have more lines than room.
func (p panel) scrolled(at *scroll, width, height int) []string {
	from, to := at.window(len(p.lines), height-panelRows)
	p.lines, p.bottomRight = p.lines[from:to], outOfSight(from, to, len(p.lines))
	return p.render(width, height)
}
