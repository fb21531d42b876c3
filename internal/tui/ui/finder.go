package ui

import (
	"strings"

	"github.com/bandscope/bandscope/internal/text"
)

// A Finder is a list that narrows as the user types.
type Finder struct {
	// Title names the list, and Sign is the key that opened it.
	Title, Sign string
	// Search returns the items that match, the best first.
	Search func(typed string) []Item

	input    *Input
	items    []Item
	cursor   int
	viewport Viewport
}

// An Item is a line of a Finder.
type Item struct {
	// Name and Value are columns of their own, and Detail takes the rest of the line.
	Name, Value, Detail string
	// Dimmed marks one that is of no use now. Its Detail says why.
	Dimmed bool
	Pick   func()
}

// HasWords reports whether text holds each of the typed words, in any case.
func HasWords(text, typed string) bool {
	text = strings.ToLower(text)
	for word := range strings.FieldsSeq(strings.ToLower(typed)) {
		if !strings.Contains(text, word) {
			return false
		}
	}
	return true
}

func (f *Finder) search() { f.items, f.cursor = f.Search(f.input.Value()), 0 }

func (f *Finder) actions(leave func()) []Action {
	move := func(key string) { f.cursor = Clamp(f.cursor+Rows[key], 0, len(f.items)-1) }
	return []Action{
		BindEach("↑↓ pgup pgdn", "move in the list", move).Hint("move"),
		Bind("enter", "take this one", func() { f.pick(leave) }).
			Hint("take").RefuseIf(len(f.items) == 0, "nothing matches"),
		Bind("esc", "close the list", leave).Hint("close"),
		f.input.Action(f.search),
	}
}

func (f *Finder) pick(leave func()) {
	leave()
	f.items[f.cursor].Pick()
}

func (f *Finder) click(row int, leave func()) {
	if line := f.viewport.LineAt(row); line >= 0 && line < len(f.items) {
		f.cursor = line
		f.pick(leave)
	}
}

func (f *Finder) view(width, height int) []string {
	const widestValue = 14
	var name, value Column
	for _, item := range f.items {
		name.Width = max(name.Width, Width(item.Name))
		value.Width = Clamp(Width(item.Value), value.Width, widestValue)
	}
	box := Panel{Title: f.Title, Border: Accent}
	for i, item := range f.items {
		inks := [...]Ink{Strong, Accent, Plain}
		if item.Dimmed {
			inks = [...]Ink{Dim, Dim, Dim}
		}
		box.Lines = append(box.Lines, Pointer(i == f.cursor)+inks[0].SelectedIf(i == f.cursor).Paint(name.Pad(item.Name))+"  "+
			inks[1].Paint(value.Pad(text.Printable(item.Value)))+"  "+inks[2].Paint(text.Printable(item.Detail)))
	}
	if len(f.items) == 0 {
		box.Lines = []string{Dim.Paint("Nothing matches.")}
	}
	height = min(height-1, len(box.Lines)+PanelRows)
	f.viewport.Follow(f.cursor, height)
	before, after := f.input.Split("█")
	return append(f.viewport.Render(box, width, height), Shorten(Selected.Paint(" "+f.Sign+before+after), width))
}
