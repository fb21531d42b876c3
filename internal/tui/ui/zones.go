package ui

import (
	"image"
	"slices"
)

// Zones are the parts of a view that take clicks. A screen empties them and adds each as it draws it.
// Embedding them makes it a Clicker.
type Zones []zone

type zone struct {
	area  image.Rectangle
	click func(x, y int)
}

// OnClick makes a part take clicks, in its own columns and rows. It lies on top of those before it.
func (z *Zones) OnClick(x, y, width, height int, click func(x, y int)) {
	z.OnClickIn(image.Rect(x, y, x+max(0, width), y+max(0, height)), click)
}

// OnClickIn is OnClick for an area.
func (z *Zones) OnClickIn(area image.Rectangle, click func(x, y int)) {
	*z = append(*z, zone{area, click})
}

// OnLineClick makes a panel that a viewport draws take clicks. One that no line has a use for calls otherwise.
func (z *Zones) OnLineClick(area image.Rectangle, box Panel, v *Viewport, otherwise func()) {
	z.OnClickIn(area, func(_, y int) {
		if click := box.clicks[v.LineAt(y)]; click != nil {
			click()
		} else {
			otherwise()
		}
	})
}

// Click goes to the topmost part at a place.
func (z *Zones) Click(x, y int) {
	for _, each := range slices.Backward(*z) {
		if image.Pt(x, y).In(each.area) {
			each.click(x-each.area.Min.X, y-each.area.Min.Y)
			return
		}
	}
}
