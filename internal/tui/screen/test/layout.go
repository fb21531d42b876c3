package test

import (
	"cmp"
	"image"
	"slices"

	"github.com/bandscope/bandscope/internal/tui/ui"
)

const (
	leastMainHeight, leastRunsHeight, leastListHeight = 8, 5, 4
	// A lesser panel is worth drawing from this size.
	leastPanelWidth, leastPanelHeight, leastRunsWidth = 40, 9, 50
	// From sideWidth the runs and the facts stand to the right of the main panel.
	sideWidth, sideColumns = 130, 58
)

// layout sets the main panel, the runs and as many other views as there is room for in an area of the screen.
func (c *charts) layout(area image.Rectangle) []string {
	views, main := c.views()
	if c.enlarged {
		return c.mainPanel(views[main], area)
	}
	if c.Sample == nil && len(c.ledger.runs) == 0 && !c.runner.Active() && !c.runner.Waiting {
		return c.welcome(area)
	}
	others := slices.Delete(slices.Clone(views), main, main+1)
	take := func(name string) (view, bool) {
		at := slices.IndexFunc(others, func(v view) bool { return v.name == name })
		if at < 0 {
			return view{}, false
		}
		found := others[at]
		others = slices.Delete(others, at, at+1)
		return found, true
	}
	counters, hasCounters := take("counters")
	top, foot, wide := area, image.Rectangle{}, area.Dx() >= sideWidth
	if area.Dy() >= leastMainHeight+leastRunsHeight+leastPanelHeight+4 {
		top, foot = ui.CutRows(area, area.Dy()-max(leastPanelHeight, area.Dy()/3))
	}
	var chart, runs image.Rectangle
	paired := !wide && !foot.Empty() && area.Dx() >= leastRunsWidth+leastPanelWidth
	switch {
	case wide:
		chart, runs = ui.CutColumns(top, top.Dx()-sideColumns)
	case paired:
		chart = top
		runs, foot = ui.CutColumns(foot, min(sideColumns, foot.Dx()-leastPanelWidth))
	default:
		wanted := ui.Clamp(len(c.table.lines())+ui.PanelRows, leastRunsHeight, top.Dy()*2/5)
		chart, runs = ui.CutRows(top, max(top.Dy()-wanted, min(leastMainHeight, top.Dy())))
	}
	var strips []string
	if rows := counterRows * ui.Clamp(chart.Dy()/8, 1, len(c.counters)); hasCounters && chart.Dy()-rows >= leastMainHeight+ui.PanelRows {
		var under image.Rectangle
		chart, under = ui.CutRows(chart, chart.Dy()-rows-ui.PanelRows)
		strips = c.lesserPanel(counters, under)
	}
	lines := append(c.mainPanel(views[main], chart), strips...)
	if paired {
		return append(lines, ui.Beside(c.runsPanel(runs), c.footPanels(others, foot))...)
	}
	if !wide {
		return slices.Concat(lines, c.runsPanel(runs), c.footPanels(others, foot))
	}
	var side []view
	for _, name := range []string{"facts", "worst"} {
		if v, found := take(name); found {
			side = append(side, v)
		}
	}
	return append(ui.Beside(lines, c.sidePanels(side, runs)), c.footPanels(others, foot)...)
}

func (v view) drawIn(area image.Rectangle) drawing {
	return v.draw(area.Dx()-ui.PanelColumns, area.Dy()-ui.PanelRows)
}

// takeClicks hands on a click in the columns and rows of a panel's inside.
func (c *charts) takeClicks(area image.Rectangle, click func(x, y int)) {
	c.OnClickIn(area, func(x, y int) { click(x-ui.PanelColumns/2, y-1) })
}

func (c *charts) mainPanel(v view, area image.Rectangle) []string {
	c.chartArea = area
	return c.memoised(eachSample, area, func() []string { return c.drawMain(v, area) })
}

// drawMain goes on to the next view at a click on its title.
func (c *charts) drawMain(v view, area image.Rectangle) []string {
	d := v.drawIn(area)
	d.BottomLeft = cmp.Or(c.progress(), d.BottomLeft)
	if d.window != nil {
		c.drawnZoom = d.window.zoom
	}
	c.takeClicks(area, func(x, y int) {
		if y < 0 {
			c.nextView()
		} else if d.click != nil {
			d.click(x, y)
		}
	})
	return d.RenderIn(area)
}

// lesserPanel takes the main place at a click on its title, or on an inside that has no use for one.
func (c *charts) lesserPanel(v view, area image.Rectangle) []string {
	d := v.drawIn(area)
	c.takeClicks(area, func(x, y int) {
		if y < 0 || d.click == nil {
			c.view = v.name
		} else {
			d.click(x, y)
		}
	})
	return d.RenderIn(area)
}

// runsPanel selects a row at the first click, and returns to its settings at the second.
func (c *charts) runsPanel(area image.Rectangle) []string {
	if area.Dy() <= ui.PanelRows {
		return ui.Exactly(nil, area.Dy())
	}
	c.runsArea = area
	box, shown := c.table.panel(area.Dx()-ui.PanelColumns, area.Dy()-ui.PanelRows)
	c.takeClicks(area, func(_, y int) {
		if y < 0 || y >= len(shown) {
			return
		}
		if _, single := shown[y].settings(); single && c.table.focused && c.table.chosen == shown[y] {
			c.returnToRun()
		} else {
			c.table.focused, c.table.chosen, c.form.remark = true, shown[y], ""
		}
	})
	return box.RenderIn(area)
}

// sidePanels gives the runs what they need, and some views the rest: the last takes all that is left.
func (c *charts) sidePanels(views []view, area image.Rectangle) []string {
	wanted := ui.Clamp(len(c.table.lines())+ui.PanelRows, leastRunsHeight+1, area.Dy()*2/3)
	if len(views) == 0 || area.Dy()-wanted < leastListHeight {
		return c.runsPanel(area)
	}
	runs, rest := ui.CutRows(area, wanted)
	return append(c.runsPanel(runs), c.memoised(eachSlowInterval, rest, func() []string { return c.stacked(views, rest) })...)
}

func (c *charts) stacked(views []view, rest image.Rectangle) (lines []string) {
	for i, v := range views {
		height := len(v.drawIn(rest).Lines) + ui.PanelRows
		if i == len(views)-1 || rest.Dy()-height < leastListHeight {
			return append(lines, c.lesserPanel(v, rest)...)
		}
		var own image.Rectangle
		own, rest = ui.CutRows(rest, height)
		lines = append(lines, c.lesserPanel(v, own)...)
	}
	return lines
}

func (c *charts) footPanels(views []view, area image.Rectangle) []string {
	if area.Empty() {
		return nil
	}
	return c.memoised(eachSlowInterval, area, func() []string { return c.inARow(views, area) })
}

func (c *charts) inARow(views []view, area image.Rectangle) []string {
	lines := ui.Exactly(nil, area.Dy())
	count := min(area.Dx()/leastPanelWidth, len(views))
	for i, v := range views[:count] {
		var own image.Rectangle
		own, area = ui.CutColumns(area, area.Dx()/(count-i))
		lines = ui.Beside(lines, c.lesserPanel(v, own))
	}
	return lines
}
