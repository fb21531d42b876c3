package accept

import (
	"slices"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/tui/ui"
)

const busy = "the acceptance is running"

func (s *screen) Actions() []ui.Action {
	idle := !s.running()
	if s.printout != nil && !s.setsUp() {
		leave := ui.Bind("i", "leave the notes in full", func() { s.printout = nil }).Hint("back")
		return append(ui.Moves("scroll", func(lines int) { s.printout.first += lines }), leave, s.exportAction())
	}
	run := ui.Bind("r", "run the acceptance of all the hosts", s.runAll).HintIf(idle, "run").
		RefuseIf(!idle, busy).RefuseIf(s.hosts == "", "e names the hosts first").Refuse(s.w.Busy()).Traffic()
	hosts := ui.Bind("e", "name the hosts to accept: ranges, @FILE, or slurm for the allocation", s.askHosts).
		HintIf(idle, "hosts").RefuseIf(!idle, busy)
	file := ui.Bind("p", "load a file of thresholds and steps, as a preset", s.askFile).RefuseIf(!idle, busy)
	if s.setsUp() {
		budget := ui.BindEach("←→ h l", "give it less time, or more", func(key string) { s.stepBudget(ui.Columns[key]) })
		return []ui.Action{hosts, run, budget.Hint("budget"), file.Hint("settings")}
	}
	stop := ui.Bind("s", "stop the test, and keep what it has", s.stop).
		HintIf(!idle, "stop").RefuseIf(idle, "no acceptance is running")
	return slices.Concat([]ui.Action{stop}, s.findingActions(), []ui.Action{s.exportAction(), run, hosts, file}, s.viewActions())
}

func (s *screen) setsUp() bool { return s.board == nil || s.preparing }

func (s *screen) findingActions() []ui.Action {
	const faultless = "there is no finding"
	idle, count := !s.running(), len(s.board.Findings)
	rest := ui.Bind("R", "run the failures again, or go on with an acceptance that was stopped", s.runRest)
	passed := s.board.Verdict == model.VerdictPassed
	return []ui.Action{
		ui.Bind("n", "move to the next finding", func() { s.showFinding((s.finding + 1) % count) }).
			HintIf(count > 1, "next").RefuseIf(count == 0, faultless),
		ui.Bind("enter", "open this card and a partner on the Test screen", s.open).HintIf(idle, "open").RefuseIf(!idle, busy),
		rest.HintIf(idle && !passed, "retry").HintIf(idle && !s.board.Finished(), "go on").
			RefuseIf(!idle, busy).RefuseIf(passed, "nothing has failed").Refuse(s.w.Busy()).Traffic(),
		ui.Bind("y", "copy the command that tests this finding again", s.copyCommand).RefuseIf(count == 0, faultless),
	}
}

func (s *screen) viewActions() []ui.Action {
	return []ui.Action{
		ui.BindEach(ui.Arrows, "move by a finding, or by a card", s.arrow),
		ui.Jump(s.arrow),
		ui.Bind("tab", "move between the findings and the cards", func() { s.focus = gridFocus - s.focus }).
			HintIf(!s.running(), "panel").RefuseIf(s.running(), busy),
		ui.Bind("v", "view the cards' latency, or their rates", func() { s.view = (s.view + 1) % len(views) }).Hint("view"),
		ui.Bind("z", "enlarge the panel, or share the screen", func() { s.enlarged = !s.enlarged }).Hint("enlarge"),
		ui.Bind("i", "show the findings and the notes in full, as text to select", s.showPrintout).
			HintIf(!s.running(), "in full").RefuseIf(s.running(), busy),
	}
}

// arrow gives the cards the keys that go across, which the findings have no use for.
func (s *screen) arrow(key string) {
	switch next := s.finding + ui.Rows[key]; {
	case s.focus == gridFocus || ui.Columns[key] != 0 && !s.enlarged:
		s.focus = gridFocus
		s.move(key)
	case len(s.board.Findings) == 0 || next == len(s.board.Findings):
		s.follows = false
		s.list.Scroll(ui.Rows[key])
	default:
		s.showFinding(next)
	}
}

func (s *screen) copyCommand() {
	command := text.Printable(s.board.Findings[s.finding].Command)
	s.w.Copy(command, "Copied: "+command)
}

func (s *screen) exportAction() ui.Action {
	return ui.Bind("E", "export the acceptance as an HTML report", s.askExport).
		HintIf(!s.running(), "export").RefuseIf(s.running(), busy)
}

func (s *screen) askExport() {
	records := []history.Record{s.record}
	s.w.AskExport("Write the report to:", s.record.ID, func() ([]history.Record, error) { return records, nil })
}
