package presets

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/bandscope/bandscope/internal/plan"
)

var sample = plan.Settings{"test": "write_bw", "size": "64 KiB", "qps": "1,2,4", "relaxed-ordering": "off"}

func TestFormatOneOpensWhole(t *testing.T) {
	settings, console, err := read("testdata/format-1.toml")
	if err != nil || !maps.Equal(settings, sample) || console != (Console{Peer: "node2", Light: true}) {
		t.Errorf("%v, %+v, %v", settings, console, err)
	}
}

func TestSavedPresetComesBack(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	if err := Save("Deep queue", sample); err != nil {
		t.Fatal(err)
	}
	if got, err := Load("deep QUEUE"); err != nil || !maps.Equal(got, sample) || !slices.Equal(Names(), []string{"deep queue"}) {
		t.Errorf("%v, %v", got, err)
	}
	if err := Save("my.toml", sample); err != nil {
		t.Fatal(err)
	}
	if got, err := Load("my.toml"); err != nil || !maps.Equal(got, sample) {
		t.Errorf("%v, %v", got, err)
	}
	if Save("../outside", sample) == nil {
		t.Error("a name left the folder")
	}
}

func TestFilesAsPeopleWriteThem(t *testing.T) {
	settings, _, err := parse([]byte("\uFEFF# mine\r\n\r\nTEST = 'WRITE_BW'\r\nsize = 65536\r\nQps = [1, 2, 4,]\r\nrelaxed_ordering = false"))
	sweep, _ := settings.Sweep()
	if err != nil || !maps.Equal(sweep.Settings(), sample) {
		t.Errorf("%v, %v", settings, err)
	}
	for text, words := range map[string]string{
		"\nsize = 64K": "line 2", "sise = 1": `no option "sise"`, "qps = 0": "--qps", "format = 2": "later bandscope",
		"tx_depth = 1\ntx-depth = 2": "twice", "size = 64K": "in quotes", `format = "1"`: "whole number", "console = 1": "is a table",
		"qps = 1\rsize = 2": "CR alone", "size\u00a0= 2": "no-break",
	} {
		if _, _, err := parse([]byte(text)); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%q: %v, want %q", text, err, words)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("size = [1, '2..8']\n[console]\nlight = true")
	f.Fuzz(func(t *testing.T, text string) {
		if settings, _, err := parse([]byte(text)); err == nil {
			if _, err := settings.Sweep(); err != nil {
				t.Errorf("it accepted what no sweep takes: %v", err)
			}
		}
	})
}
