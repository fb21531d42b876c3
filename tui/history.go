package tui

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/bandscope/bandscope/internal/export"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/units"
)

// historyMsg is the list of runs, newest first.
type historyMsg struct {
	entries  []history.Entry
	warnings []error
}

// historyScreen lists the kept runs, each with what changed from the one before.
type historyScreen struct {
	keeper   *history.Keeper
	store    history.Store
	desk     *desk
	test     *testScreen
	leave    func() tea.Cmd
	openMesh func(record history.Record, again bool) tea.Cmd
	moveTo   func(move) tea.Cmd

	historyMsg
	loaded bool
	filter string
	// listed are the entries that pass the filter.
	listed []history.Entry
	cursor int
	scroll scroll
	// width and rows are those of the last view.
	width, rows int
}

func (h *historyScreen) title() string { return "History" }

func (h *historyScreen) load() tea.Cmd {
	return func() tea.Msg {
		_ = h.keeper.Flush() // The Test screen tells of a failure.
		entries, warnings := h.store.List()
		slices.Reverse(entries)
		return historyMsg{entries, warnings}
	}
}

func (h *historyScreen) update(msg tea.Msg) tea.Cmd {
	if list, isList := msg.(historyMsg); isList {
		h.historyMsg, h.loaded = list, true
		h.setFilter(h.filter)
	}
	return nil
}

// setFilter keeps a cursor that has left the top on its run.
func (h *historyScreen) setFilter(filter string) {
	var chosen string
	if h.cursor > 0 && h.cursor < len(h.listed) {
		chosen = h.listed[h.cursor].ID
	}
	h.filter = filter
	h.listed = slices.DeleteFunc(slices.Clone(h.entries), func(entry history.Entry) bool { return !entry.Matches(filter) })
	if filter == "" {
		h.listed = history.Fold(h.listed)
	}
	h.cursor = max(0, slices.IndexFunc(h.listed, func(entry history.Entry) bool { return chosen != "" && entry.ID == chosen }))
}

func (h *historyScreen) move(lines int) { h.cursor = clamp(h.cursor+lines, 0, len(h.listed)-1) }

func (h *historyScreen) back() (left bool) {
	if h.filter == "" {
		return false
	}
	h.setFilter("")
	return true
}

func (h *historyScreen) click(_, y int) {
	if line := y - 2; line >= 0 && line < h.rows {
		h.move(int(h.scroll) + line - h.cursor)
	}
}

func (h *historyScreen) actions() []action {
	none := when(len(h.listed) == 0, "there is no run")
	open := action{Binding: chartsKey, brief: "charts", unavailable: none, do: h.withRecord(func(record history.Record) tea.Cmd {
		if record.Mesh != nil {
			return h.openMesh(record, false)
		}
		h.test.recall(record, h.width-wideFormWidth-panelColumns-chartMargin)
		return h.leave()
	})}
	if none == "" && h.listed[h.cursor].Folded > 0 {
		none = "this is a whole suite; enter lists its runs"
		open.brief, open.do = "list", just(func() { h.setFilter(h.listed[h.cursor].Group) })
	}
	return append(moves("", h.move), open,
		action{Binding: exportKey, brief: "export", unavailable: none, do: h.withRecord(h.askExport)},
		action{Binding: rerunKey, brief: "run again", unavailable: none, do: h.withRecord(h.rerun)},
		action{Binding: baselineKey, brief: "baseline", unavailable: none, do: h.withRecord(h.pin)},
		action{Binding: findKey, brief: "filter", do: func(tea.KeyMsg) tea.Cmd {
			return h.desk.ask(prompt{question: "Show runs with:", typed: []rune(h.filter), changed: h.setFilter, accept: func(string) error { return nil }})
		}},
		action{Binding: labelKey, brief: "label", unavailable: none, do: always(h.askLabel)},
		action{Binding: deleteKey, brief: "delete", unavailable: none, do: always(h.askDelete)},
		h.test.unitAction(),
	)
}

func (h *historyScreen) withRecord(use func(history.Record) tea.Cmd) func(tea.KeyMsg) tea.Cmd {
	return func(tea.KeyMsg) tea.Cmd {
		record, err := h.store.Load(h.listed[h.cursor].ID)
		if err != nil {
			h.desk.say(err.Error())
			return nil
		}
		return use(record)
	}
}

// rerun takes the console to the run's hosts. It takes no launcher from a file, since that is a shell command.
func (h *historyScreen) rerun(record history.Record) tea.Cmd {
	pair := h.keeper.Pair
	elsewhere := record.Peer != pair.Peer || record.From != pair.From
	pair.From, pair.Peer = record.From, record.Peer
	if record.Launcher != pair.Launcher && (record.Mesh != nil || record.From != "" || record.Peer != "") {
		h.desk.say("That run had " + cmp.Or(report.Known("--launcher %s", when(record.Launcher != "", plan.Quote(record.Launcher))), "no launcher") +
			". Open the console the same way to run it again.")
		return nil
	}
	if record.Mesh != nil {
		return h.openMesh(record, true)
	}
	if elsewhere {
		_, err := record.Given.Sweep()
		if err = cmp.Or(err, pair.Validate()); err != nil {
			h.desk.say(err.Error())
			return nil
		}
		return h.moveTo(move{from: pair.From, peer: pair.Peer, settings: record.Given, toTest: true, start: true})
	}
	if err := h.test.form.load(record.Given); err != nil {
		h.desk.say(err.Error())
		return nil
	}
	return tea.Batch(h.leave(), h.test.start())
}

func (h *historyScreen) pin(record history.Record) tea.Cmd {
	switch {
	case h.test.baseline.is(record.ID):
		h.test.baseline = nil
	case record.Result.Messages == 0:
		h.desk.say("That run measured nothing.")
	default:
		h.test.baseline = &baseline{settingsOf(record), &record.ID, record.Result.Figures}
	}
	return nil
}

// edit changes the entry of a run in the list, which then stays where it is.
func (h *historyScreen) edit(id string, change func(at int)) {
	if at := slices.IndexFunc(h.entries, func(entry history.Entry) bool { return entry.ID == id }); at >= 0 {
		cursor := h.cursor
		change(at)
		h.setFilter(h.filter)
		h.move(cursor - h.cursor)
	}
}

func (h *historyScreen) askLabel() tea.Cmd {
	entry := h.listed[h.cursor]
	return h.desk.ask(prompt{question: "Label:", typed: []rune(entry.Label), accept: func(label string) error {
		label = strings.TrimSpace(label)
		err := h.store.SetLabel(entry.ID, label)
		if err == nil {
			h.edit(entry.ID, func(at int) { h.entries[at].Label = label })
		}
		return err
	}})
}

func (h *historyScreen) askDelete() tea.Cmd {
	id := h.listed[h.cursor].ID
	return h.desk.ask(prompt{question: "Delete run " + id + " for good? Type y:", accept: func(answer string) error {
		if !strings.HasPrefix(strings.ToLower(answer), "y") {
			return nil
		}
		err := h.store.Delete(id)
		if err == nil {
			h.edit(id, func(at int) { h.entries = slices.Delete(h.entries, at, at+1) })
		}
		return err
	}})
}

func (h *historyScreen) askExport(chosen history.Record) tea.Cmd {
	var ids []string
	for _, entry := range slices.Backward(h.entries) {
		if entry.ID == chosen.ID || chosen.Group != "" && entry.Group == chosen.Group || h.test.baseline.is(entry.ID) {
			ids = append(ids, entry.ID)
		}
	}
	question := "Write a report of " + units.Several(len(ids), "run") + " to:"
	return h.desk.ask(prompt{question: question, typed: []rune("bandscope-" + chosen.ID + ".html"), accept: func(path string) error {
		path = fromHome(path)
		err := h.export(ids, path)
		if err == nil {
			whole, _ := filepath.Abs(path)
			h.desk.say("Wrote " + whole)
		}
		return err
	}})
}

func (h *historyScreen) export(ids []string, path string) (err error) {
	records := make([]history.Record, len(ids))
	for i, id := range ids {
		if records[i], err = h.store.Load(id); err != nil {
			return err
		}
	}
	var page bytes.Buffer
	if err := export.HTML(&page, records); err != nil {
		return err
	}
	return writeNew(path, page.Bytes())
}
