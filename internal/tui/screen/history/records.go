package history

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/launcher"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/store"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
	"github.com/bandscope/bandscope/internal/units"
)

// withRecord makes an action of a use for the selected run's record.
func (s *screen) withRecord(use func(history.Record)) func() {
	return func() {
		var record history.Record
		entry := s.selected()
		s.w.Try(func() (err error) {
			record, err = history.Load(s.store.Holding(entry.Kind), entry.ID)
			return err
		}, func() { use(record) })
	}
}

// readSelected fetches the selected run's record for the details. A mesh's may be vast, and is left alone.
func (s *screen) readSelected() {
	entry := s.selected()
	if isSpanning(entry) || entry.ID == "" || entry.ID == s.record.ID {
		return
	}
	s.w.Go(func() func() {
		record, err := history.Load(s.store, entry.ID)
		return func() {
			if entry.ID == s.selected().ID && !s.w.Failed(err) {
				s.record = record
			}
		}
	})
}

// selectedRecord is zero until it has been read.
func (s *screen) selectedRecord() history.Record {
	if s.record.ID != s.selected().ID {
		return history.Record{}
	}
	return s.record
}

func (s *screen) copyCommand() {
	command := commandOf(s.selected())
	s.w.Copy(command, "Copied: "+command)
}

func (s *screen) open(record history.Record) {
	s.w.Send(workspace.RecordMsg{Record: record, Width: s.width})
}

// rerun takes the console to the run's hosts, with the console's own launcher: a record has only a program's name.
func (s *screen) rerun(record history.Record) {
	pair := s.w.Keeper.Pair
	ofMany := record.Mesh != nil || record.Acceptance != nil
	remote := ofMany || record.From != "" || record.Peer != ""
	switch {
	case remote && record.Launcher != launcher.Program(pair.Launcher):
		had := cmp.Or(report.Known("a --launcher that ran %s", record.Launcher), "no launcher")
		s.w.Say("That run had " + had + ". Open the console the same way to run it again.")
	case ofMany:
		s.w.Send(workspace.RecordMsg{Record: record, Rerun: true})
	case record.Peer != pair.Peer || record.From != pair.From:
		s.w.Failed(s.w.Move(workspace.Move{
			From: record.From, Peer: record.Peer, Settings: record.Given, Show: workspace.Test, Start: true,
		}))
	default:
		s.w.Send(workspace.LoadMsg{Settings: record.Given, Start: true})
	}
}

func (s *screen) pin(record history.Record) {
	switch {
	case s.w.Baseline.Is(record.ID):
		s.w.Baseline = nil
	case record.Result.Messages == 0:
		s.w.Say("That run measured nothing.")
	default:
		settings := workspace.RecordSettings(record)
		s.w.Baseline = &workspace.Baseline{RunSettings: settings, ID: &record.ID, Figures: record.Result.Figures}
	}
}

func idsOf(runs []store.Header) []string {
	return lists.Map(runs, func(run store.Header) string { return run.ID })
}

func (s *screen) askLabel() {
	entry := s.selected()
	ids := idsOf(s.runsOf(entry))
	s.w.Ask(&ui.Prompt{Question: "Label:", Text: entry.Label, Accept: func(text string) error {
		label := strings.TrimSpace(text)
		if store.IsReserved(label) {
			return fmt.Errorf("%q names a run by its place, so it cannot be a label", label)
		}
		s.readAfter(func() (err error) {
			for _, id := range ids {
				err = cmp.Or(err, s.store.Holding(entry.Kind).SetLabel(id, label))
			}
			return err
		})
		return nil
	}})
}

func (s *screen) askDelete() {
	entry := s.selected()
	ids, what := idsOf(s.runsOf(entry)), "run "+entry.ID
	if history.IsFolded(entry) {
		what = history.Title(entry) + " and its " + units.Several(len(ids), "run")
	} else if entry.Kind == store.Acceptance {
		what = "acceptance " + entry.ID
	}
	s.w.Ask(&ui.Prompt{Question: "Delete " + what + " for good? Type y:", Accept: func(answer string) error {
		if strings.HasPrefix(strings.ToLower(answer), "y") {
			s.readAfter(func() error {
				// The reading that follows tells of damaged records.
				_, err := s.store.WholeIndex(func(error) {}).Delete(ids)
				return err
			})
		}
		return nil
	}})
}

func (s *screen) askExport() {
	chosen := s.selected()
	ids := idsOf(lists.Filter(s.runs, func(run store.Header) bool {
		return run.ID == chosen.ID || chosen.Group != "" && run.Group == chosen.Group || s.w.Baseline.Is(run.ID)
	}))
	question := "Write a report of " + units.Several(len(ids), "run") + " to:"
	if chosen.Kind == store.Acceptance {
		ids, question = []string{chosen.ID}, "Write the report to:"
	}
	from := s.store.Holding(chosen.Kind)
	s.w.AskExport(question, nameOf(chosen), func() (records []history.Record, err error) {
		records = make([]history.Record, len(ids))
		for i, id := range ids {
			if records[i], err = history.Load(from, id); err != nil {
				return nil, err
			}
		}
		return records, nil
	})
}
