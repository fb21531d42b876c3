package test

import (
	"strings"

	"github.com/bandscope/bandscope/internal/presets"
	"github.com/bandscope/bandscope/internal/tui/ui"
)

func (s *screen) presetActions() []ui.Action {
	return []ui.Action{
		ui.Bind("y", "show and copy the command for these settings", s.showCommand),
		ui.Bind("Y", "show perftest's commands for these settings, and copy the server's", s.showPerftest),
		ui.Bind("p", "load a preset", s.askPreset),
		ui.Bind("P", "save these settings as a preset", s.askPresetName),
		s.w.SaveSuiteAction(),
	}
}

func (s *screen) showCommand() {
	command := s.settings.Sweep().Settings().CommandOn(s.w.Keeper.Pair)
	s.w.Copy(command, "Copied, if the terminal allows: "+command)
}

func (s *screen) showPerftest() {
	if server, client, caveat, err := s.settings.Sweep().Perftest(s.w.Hosts.Peer); !s.w.Failed(err) {
		s.w.Copy(server, "Server (copied): "+server+"  Client: "+client+"  "+caveat)
	}
}

func (s *screen) askPresetName() {
	s.w.Ask(&ui.Prompt{Question: "Save these settings as:", Choices: presets.Names(), Accept: func(name string) error {
		err := presets.Save(name, s.settings.Sweep().Settings())
		if err == nil {
			s.w.Say("Saved. p loads it here, and --preset does on the command line.")
		}
		return err
	}})
}

func (s *screen) askPreset() {
	const longestList = 80
	names := presets.Names()
	if len(names) == 0 {
		s.w.Say("There are no presets yet. P saves these settings as one.")
		return
	}
	question := "Load the preset (" + ui.Shorten(strings.Join(names, ", "), longestList) + "):"
	s.w.Ask(&ui.Prompt{Question: question, Text: names[0], Choices: names, Accept: func(name string) error {
		settings, err := presets.Load(name)
		if err != nil {
			return err
		}
		s.runner.Stop()
		s.remember(func() { err = s.form.load(settings) })
		return err
	}})
}
