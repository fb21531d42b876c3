package tui

import (
	"fmt"
	"slices"
	"strings"
)

func (c *console) tooSmall() bool { return c.width < minWidth || c.height < minHeight }

func (c *console) View() string {
	// A serial line reports no size, and the size of any terminal comes just after the first frame.
	if c.width == 0 || c.height == 0 {
		c.width, c.height = minWidth, minHeight
	}
	if c.tooSmall() {
		text := fmt.Sprintf("The terminal is %dx%d; bandscope needs %dx%d. q quits.", c.width, c.height, minWidth, minHeight)
		return strings.Join(exactly(centred(text, c.width, c.height), c.height), "\n")
	}
	desk := c.desk.view(c.width)
	desk = desk[max(0, len(desk)-c.height/2):]
	lines := slices.Concat([]string{c.header()}, c.body(c.height-2-len(desk)), desk, []string{c.footer()})
	return strings.Join(lines, "\n")
}

func (c *console) body(height int) []string {
	if c.helping {
		return helpView(c.showing.title(), c.ownActions(), c.sharedActions(), &c.helpScroll, c.width, height)
	}
	return c.showing.view(c.width, height)
}

// tabs are the program's name and then each numbered screen's.
func (c *console) tabs() []string {
	tabs := []string{" " + strong.paint("bandscope") + " "}
	for i, number := range screenKey.Keys() {
		label := number + " " + c.screens[i].title()
		if c.screens[i] == c.showing {
			tabs = append(tabs, selected.paint("["+label+"]"))
		} else {
			tabs = append(tabs, dim.paint(" "+label+" "))
		}
	}
	return tabs
}

// tabEnds are the columns after each tab.
func (c *console) tabEnds() (ends []int) {
	end := 0
	for _, tab := range c.tabs() {
		end += widthOf(tab)
		ends = append(ends, end)
	}
	return ends
}

func (c *console) header() string {
	tabs, state := strings.Join(c.tabs(), ""), c.test.state()
	room := c.width - widthOf(tabs) - widthOf(state) - 4
	if c.showing == c.mesh {
		return spread(tabs, c.mesh.state()+" ", c.width)
	}
	if c.showing == c.suite || c.suite.running() {
		return spread(tabs, c.hosts.route(c.width-widthOf(tabs)-widthOf(c.suite.state())-4)+"  "+c.suite.state()+" ", c.width)
	}
	return spread(tabs, c.test.route(room)+"  "+state+" ", c.width)
}

func (c *console) footer() string {
	if c.refusal != "" {
		return shorten(warning.paint(" Not now: "+c.refusal+"."), c.width)
	}
	return shorten(keyBar(c.actions(), c.width), c.width)
}
