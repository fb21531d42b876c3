package tui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/bandscope/bandscope/internal/report"
)

// The desk is the foot of the console, where any screen can say or ask something.
type desk struct {
	// said stays until the next key.
	said   string
	prompt *prompt
}

// A prompt asks for a line of text.
type prompt struct {
	question string
	typed    []rune
	// choices are what the arrows fill in.
	choices []string
	// listed shows the choices above the question.
	listed bool
	scroll scroll
	// changed, if set, hears each edit.
	changed func(text string)
	// accept keeps the prompt open by returning an error.
	accept func(text string) error
	// then, if set, follows an answer that was accepted.
	then tea.Cmd
}

func (d *desk) say(text string) { d.said = text }

func (d *desk) ask(p prompt) tea.Cmd {
	d.prompt = &p
	return nil
}

func (d *desk) actions() []action {
	p := d.prompt
	return []action{
		{Binding: choiceKey, brief: when(len(p.choices) > 1, "choose"), do: func(pressed tea.KeyMsg) tea.Cmd {
			if count := len(p.choices); count > 0 {
				at := slices.Index(p.choices, string(p.typed))
				if at < 0 && pressed.Type == tea.KeyUp {
					at = count
				}
				p.typed = []rune(p.choices[(at+distances[pressed.String()]+count)%count])
			}
			return nil
		}},
		{Binding: acceptKey, brief: "ok", do: func(tea.KeyMsg) tea.Cmd {
			if err := p.accept(string(p.typed)); err != nil {
				d.say(err.Error())
				return nil
			}
			d.prompt = nil
			return p.then
		}},
		{Binding: cancelKey, brief: "cancel", do: func(tea.KeyMsg) tea.Cmd {
			d.prompt = nil
			if p.changed != nil {
				p.changed("")
			}
			return nil
		}},
	}
}

func (d *desk) edit(pressed tea.KeyMsg) {
	p := d.prompt
	p.typed = edited(p.typed, pressed)
	if p.changed != nil {
		p.changed(string(p.typed))
	}
}

func (d *desk) view(width int) []string {
	lines := wrap(warning, " ", d.said, width-1)
	if p := d.prompt; p != nil {
		lines = slices.Concat(p.list(width), lines, wrap(selected, " ", p.question+" "+string(p.typed)+"█", width-1))
	}
	return lines
}

// listedChoices leaves room for the question and an error on the smallest screen.
const listedChoices = 6

func (p *prompt) list(width int) []string {
	if !p.listed {
		return nil
	}
	box, at := panel{title: "Known hosts"}, slices.Index(p.choices, string(p.typed))
	for i, choice := range p.choices {
		choice = report.Printable(choice)
		if i == at {
			box.lines = append(box.lines, selected.paint("▸ "+choice))
		} else {
			box.lines = append(box.lines, "  "+choice)
		}
	}
	p.scroll.follow(max(0, at), listedChoices)
	return box.scrolled(&p.scroll, width, min(len(box.lines), listedChoices)+panelRows)
}
