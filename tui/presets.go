package tui

import (
	"errors"
	"path/filepath"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/presets"
	"github.com/bandscope/bandscope/internal/suite"
)

func (t *testScreen) presetActions() []action {
	return []action{
		{Binding: commandKey, brief: "command", do: always(t.showCommand)},
		{Binding: perftestKey, do: always(t.showPerftest)},
		{Binding: loadKey, brief: "presets", do: always(t.askPreset)},
		{Binding: saveKey, do: always(t.askPresetName)},
		{Binding: saveSuiteKey, do: always(t.askSuiteFile)},
	}
}

func (t *testScreen) showCommand() tea.Cmd {
	command := t.form.sweep().Settings().CommandOn(t.keeper.Pair)
	t.desk.say("Copied, if the terminal allows: " + command)
	return func() tea.Msg {
		t.hosts.backend.copy(command)
		return nil
	}
}

func (t *testScreen) showPerftest() tea.Cmd {
	server, client, caveat, err := t.form.sweep().Perftest(t.hosts.address)
	if err != nil {
		t.desk.say(err.Error())
		return nil
	}
	t.desk.say("Server (copied): " + server + "  Client: " + client + "  " + caveat)
	return func() tea.Msg {
		t.hosts.backend.copy(server)
		return nil
	}
}

func (t *testScreen) askPresetName() tea.Cmd {
	return t.desk.ask(prompt{question: "Save these settings as:", choices: presets.Names(), accept: func(name string) error {
		err := presets.Save(name, t.form.sweep().Settings())
		if err == nil {
			t.desk.say("Saved. p loads it here, and --preset does on the command line.")
		}
		return err
	}})
}

func (t *testScreen) askPreset() tea.Cmd {
	names := presets.Names()
	if len(names) == 0 {
		t.desk.say("There are no presets yet. P saves these settings as one.")
		return nil
	}
	return t.desk.ask(prompt{
		question: "Load the preset (" + shorten(strings.Join(names, ", "), portsWidth) + "):", typed: []rune(names[0]), choices: names,
		accept: func(name string) error {
			settings, err := presets.Load(name)
			if err == nil {
				t.stop()
				err = t.form.load(settings)
			}
			return err
		},
	})
}

func (t *testScreen) askSuiteFile() tea.Cmd {
	return t.desk.ask(prompt{question: "Save these settings as the suite:", typed: []rune("sweep.toml"), accept: func(path string) error {
		if strings.TrimSpace(path) == "" {
			return errors.New("name a file")
		}
		if path = fromHome(strings.TrimSpace(path)); !strings.EqualFold(filepath.Ext(path), ".toml") {
			path += ".toml"
		}
		err := writeNew(path, []byte(suite.Text(t.form.sweep())))
		if err == nil {
			t.desk.say("Saved. Open it on the Suite screen (S), or: bandscope suite " + plan.Quote(path))
		}
		return err
	}})
}
