package test

import (
	"cmp"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/tui/ui"
)

// view also returns the option on each line of the list.
func (f *form) view(focused bool, width, height int) (view []string, options map[int]int) {
	box := ui.Panel{Title: "Options", TopRight: ui.Dim.Paint("/ finds any"), BottomLeft: ui.Dim.Paint("(automatic)")}
	box.Border = ui.BorderInk(focused)
	options = map[int]int{}
	for i, option := range f.options {
		if i == f.leading || i > f.leading && option.Group != f.options[i-1].Group {
			box.Lines = append(box.Lines, ui.Dim.Paint("─ "+option.Group))
		}
		if i == f.cursor {
			f.viewport.Follow(len(box.Lines), height)
		}
		options[len(box.Lines)] = i
		box.Lines = append(box.Lines, "")
	}
	// Only the rows in sight are worded.
	for line, i := range options {
		if f.viewport.Reaches(line, len(box.Lines), height) {
			box.Lines[line] = f.row(f.options[i], focused && i == f.cursor, width-ui.PanelColumns)
		}
	}
	return f.viewport.Render(box, width, height), options
}

func (f *form) row(option spec.Option, selected bool, width int) string {
	// A long value takes room from its name, but never all of it.
	room := width - 12
	if selected && f.input != nil {
		before, after := f.input.Split("█")
		typed := ansi.Truncate(ansi.TruncateLeft(before, ui.Width(before)-room, "")+after, room, "")
		return ui.Selected.Paint(ui.Spread("▸ "+option.Name, typed+" ", width))
	}
	value, ink := f.value(option)
	value = ui.Shorten(value, room)
	if selected {
		return ui.Selected.Paint(ui.Spread("▸ "+option.Name, "◂"+value+"▸", width))
	}
	return ui.Spread("  "+option.Name, ink.Paint(value)+" ", width)
}

// value is in brackets when bandscope chose it.
func (f *form) value(option spec.Option) (string, ui.Ink) {
	switch given, swept := option.Get(f.Spec), f.axis(option.Name); {
	case swept != nil:
		return strings.ReplaceAll(swept[0]+"…"+swept[len(swept)-1], " ", ""), ui.Warning
	case !f.applies(option):
		return "n/a", ui.Dim
	case f.Problem != nil && f.lacks(option, given) != "":
		return "✗" + given, ui.Dim
	case given == on:
		return given, ui.Good
	case given != "":
		return text.Printable(given), ui.Strong
	case option.Name == "memory" || option.Name == "peer-memory":
		kind, _ := spec.MemoryOf(&f.Spec, option.Name == "peer-memory")
		return "(" + kind + ")", ui.Plain
	case option.IsSwitch() && option.Default == "":
		return off, ui.Plain
	case f.Setup.Spec.Test == "" || valueOf(option, f.Setup.Spec) == "" && option.Scope.Has(spec.HostBound):
		return "(auto)", ui.Plain
	}
	return "(" + text.Printable(cmp.Or(valueOf(option, f.Setup.Spec), "none")) + ")", ui.Plain
}

// flagged is an option's name with its letter, which is perftest's too.
func flagged(option spec.Option) string { return option.Name + report.Known(" (-%s)", option.Short) }

// explanation is of what the last change did, or of what may be typed.
func (f *form) explanation(width int) []string {
	if f.remark != "" {
		return ui.Warning.Wrap(" ▸ ", f.remark, width)
	}
	return ui.Plain.Wrap(" ▸ ", f.option().Name+" takes "+f.option().Accepts()+".", width)
}

// help is of the selected option. It leaves out a long default, since the row has the value.
func (f *form) help(width int) []string {
	option := f.option()
	if reason := f.inapplicable(option); reason != "" {
		return ui.Dim.Wrap(" ▸ ", option.Name+" does not apply: "+reason+".", width)
	}
	text := flagged(option) + ": " + strings.TrimSuffix(option.Help, ".") + "."
	if reason := f.Setup.GIDReason; reason != "" && strings.HasSuffix(option.Name, "gid-index") {
		return ui.Dim.Wrap(" ▸ ", text+" Chosen for: "+reason+".", width)
	}
	if lines := ui.Dim.Wrap(" ▸ ", text+report.Known(" Default: %s.", option.Default), width); len(lines) <= hintRows {
		return lines
	}
	return ui.Dim.Wrap(" ▸ ", text, width)
}

// transportLine lists the RDMA transports, with those that the ports lack dimmed and marked. It is
// empty where they lack none.
func (f *form) transportLine(width int) []string {
	if f.option().Name != "transport" {
		return nil
	}
	var choices []string
	for _, transport := range f.option().Steps() {
		if f.lacks(f.option(), transport) != "" {
			choices = append(choices, ui.Dim.Paint("✗"+transport))
		} else if spec.OnVerbs(&model.Spec{Transport: transport}) {
			choices = append(choices, transport)
		}
	}
	if len(f.lacking) == 0 {
		return nil
	}
	legend := ui.Dim.Paint("  (✗: no queue pair of it on these ports)")
	return []string{ui.Shorten("   "+strings.Join(choices, " ")+legend, width)}
}
