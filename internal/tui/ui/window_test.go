package ui

import "testing"

func TestAWindowOnNoItemsHidesNone(t *testing.T) {
	var window Window
	var box Panel
	window.Follow(0, 0, 10)
	window.Fill(&box, func(int) string { return "an item" })
	if box.Lines != nil || box.BottomRight != "" {
		t.Errorf("it shows %q and counts %q", box.Lines, box.BottomRight)
	}
}
