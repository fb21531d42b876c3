package ui

import "image"

// CutRows parts an area after some rows, or after all that it has.
func CutRows(area image.Rectangle, rows int) (above, below image.Rectangle) {
	above, below = area, area
	above.Max.Y = area.Min.Y + Clamp(rows, 0, area.Dy())
	below.Min.Y = above.Max.Y
	return above, below
}

// CutColumns parts an area after some columns.
func CutColumns(area image.Rectangle, columns int) (left, right image.Rectangle) {
	left, right = area, area
	left.Max.X = area.Min.X + columns
	right.Min.X = left.Max.X
	return left, right
}
