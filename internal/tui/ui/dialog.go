package ui

import (
	"slices"

	"github.com/bandscope/bandscope/internal/text"
)

// A Prompt asks for a line of text.
type Prompt struct {
	Question string
	// Text is typed in already.
	Text string
	// Choices are what the arrows fill in. With a ListTitle they are listed above the question.
	Choices   []string
	ListTitle string
	// Changed, if set, is given the text after each edit, and "" when the prompt is cancelled.
	Changed func(text string)
	// Accept, if set, is given the answer. An error keeps the prompt open.
	Accept func(text string) error
}

// A Dialog is the foot of the console, where any screen can say or ask something.
type Dialog struct {
	message string
	prompt  *Prompt
	input   *Input
	list    Viewport
	finder  *Finder
}

// Say shows a message until the next key.
func (d *Dialog) Say(message string) { d.message = message }

// Failed shows an error, and reports whether there was one.
func (d *Dialog) Failed(err error) bool {
	if err != nil {
		d.Say(err.Error())
	}
	return err != nil
}

// Ask opens a prompt, which takes all keys until it is answered or cancelled.
func (d *Dialog) Ask(p *Prompt) { d.prompt, d.input = p, NewInput(p.Text) }

// Find opens a finder, which takes all keys until an item is picked or it is closed.
func (d *Dialog) Find(f *Finder) {
	d.finder, f.input = f, NewInput("")
	f.search()
}

func (d *Dialog) closeFinder() { d.finder = nil }

// Cover is the open finder, which is drawn over the foot of the screen and takes at most a height.
func (d *Dialog) Cover(width, height int) []string {
	if d.finder == nil {
		return nil
	}
	return d.finder.view(width, height)
}

// Click takes a click on a row of Cover or of View. Above a finder, it closes that.
func (d *Dialog) Click(row int) {
	switch {
	case d.finder != nil && row < 0:
		d.closeFinder()
	case d.finder != nil:
		d.finder.click(row, d.closeFinder)
	case d.prompt != nil && d.prompt.ListTitle != "":
		if line := d.list.LineAt(row); line >= 0 && line < len(d.prompt.Choices) {
			d.input = NewInput(d.prompt.Choices[line])
		}
	}
}

// Actions are nil unless a prompt or a finder is open.
func (d *Dialog) Actions() []Action {
	if d.finder != nil {
		return d.finder.actions(d.closeFinder)
	}
	p := d.prompt
	if p == nil {
		return nil
	}
	changed := func() {
		if p.Changed != nil {
			p.Changed(d.input.Value())
		}
	}
	accept := func() {
		if p.Accept == nil || !d.Failed(p.Accept(d.input.Value())) {
			d.prompt = nil
		}
	}
	cancel := func() {
		d.prompt = nil
		d.input.Reset()
		changed()
	}
	choose := BindEach("↑↓", "fill in a choice", d.choose).HintIf(len(p.Choices) > 1, "choose")
	return slices.Concat([]Action{choose}, Confirm("ok", accept, cancel), []Action{d.input.Action(changed)})
}

func (d *Dialog) choose(key string) {
	choices := d.prompt.Choices
	if len(choices) == 0 {
		return
	}
	at := slices.Index(choices, d.input.Value())
	if at < 0 && key == "up" {
		at = len(choices)
	}
	d.input = NewInput(choices[(at+Rows[key]+len(choices))%len(choices)])
}

// View is empty when there is nothing to say or ask.
func (d *Dialog) View(width int) []string {
	message := Warning.Wrap(" ", d.message, width-1)
	if d.prompt == nil {
		return message
	}
	before, after := d.input.Split("█")
	return slices.Concat(d.choiceList(width), message, Selected.Wrap(" ", d.prompt.Question+" "+before+after, width-1))
}

func (d *Dialog) choiceList(width int) []string {
	// This leaves room for the question and an error on the smallest screen.
	const mostRows = 6
	if d.prompt.ListTitle == "" {
		return nil
	}
	box := Panel{Title: d.prompt.ListTitle}
	at := slices.Index(d.prompt.Choices, d.input.Value())
	for i, choice := range d.prompt.Choices {
		box.Lines = append(box.Lines, Pointer(i == at)+Plain.SelectedIf(i == at).Paint(text.Printable(choice)))
	}
	d.list.Follow(max(0, at), mostRows+PanelRows)
	return d.list.Render(box, width, min(len(box.Lines), mostRows)+PanelRows)
}
