package workspace

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/bandscope/bandscope/internal/export"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/outfile"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/presets"
	"github.com/bandscope/bandscope/internal/suite"
	"github.com/bandscope/bandscope/internal/tui/ui"
)

// restore takes up the settings and the looks that Remember saved.
func (w *Workspace) restore() {
	settings, last, err := presets.Last()
	if err != nil {
		w.Say("The last settings cannot be read: " + err.Error())
	}
	w.Unit.mebibytes, ui.Light = last.Mebibytes, last.Light
	if last.Peer != w.Keeper.Pair.Peer {
		// Other hosts may have no need for tcp.
		if settings["transport"] == TCP {
			return
		}
		settings = Portable(settings)
	}
	if sweep, err := parse(settings); err == nil && len(w.Sweep.Settings()) == 0 {
		w.Sweep = sweep
	}
}

// Remember saves the settings and the looks for the next console.
func (w *Workspace) Remember() error {
	last := presets.Console{Peer: w.Hosts.Peer, Light: ui.Light, Mebibytes: w.Unit.mebibytes}
	return presets.SaveLast(w.Settings.Chosen(), last)
}

// SaveSuiteAction is the key that writes the settings to a suite file.
func (w *Workspace) SaveSuiteAction() ui.Action {
	return ui.Bind("W", "write these settings, with their sweep, as a suite", func() {
		w.Ask(&ui.Prompt{Question: "Save these settings as the suite:", Text: "sweep.toml", Accept: w.saveSuite})
	})
}

func (w *Workspace) saveSuite(typed string) error {
	path := ExpandHome(strings.TrimSpace(typed))
	if path == "" {
		return errors.New("name a file")
	}
	if !strings.EqualFold(filepath.Ext(path), ".toml") {
		path += ".toml"
	}
	err := writeNew(path, []byte(suite.Text(w.Settings.Sweep())))
	if err == nil {
		w.Say("Saved. Open it on the Suite screen (S), or: bandscope suite " + plan.Quote(path))
	}
	return err
}

// AskExport asks where to write an HTML report, with a name made of an id. load runs on another goroutine.
func (w *Workspace) AskExport(question, id string, load func() ([]history.Record, error)) {
	w.Ask(&ui.Prompt{Question: question, Text: "bandscope-" + id + ".html", Accept: func(typed string) error {
		path := ExpandHome(typed)
		if err := checkNew(path); err != nil {
			return err
		}
		whole, _ := filepath.Abs(path)
		w.Try(func() error { return writeReport(path, load) }, func() { w.Say("Wrote " + whole) })
		return nil
	}})
}

func writeReport(path string, load func() ([]history.Record, error)) error {
	records, err := load()
	if err != nil {
		return err
	}
	var page bytes.Buffer
	if err := export.HTML(&page, records); err != nil {
		return err
	}
	return writeNew(path, page.Bytes())
}

// ExpandHome does for a leading ~/ what a shell would have done.
func ExpandHome(path string) string {
	if rest, atHome := strings.CutPrefix(path, "~/"); atHome {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	return path
}

// checkNew refuses a name that is taken, which is more likely a slip than a wish to lose that file.
func checkNew(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return errors.New(path + " is there already: give another name")
	}
	return outfile.Check(path)
}

// writeNew writes a file that passes checkNew. Any goroutine may call it.
func writeNew(path string, text []byte) error {
	if err := checkNew(path); err != nil {
		return err
	}
	return outfile.Replace(path, text)
}
