package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/bandscope/bandscope/engine"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/presets"
)

// globals are the flags that every command takes.
type globals struct {
	json                  bool
	sysfs, from, launcher string
	connections           engine.Connections
}

func (g *globals) register(flags *pflag.FlagSet) {
	flags.BoolVar(&g.json, "json", false, "print JSON")
	flags.StringVar(&g.sysfs, "sysfs", "", "read this host's devices from a captured tree in `DIR`")
	flags.StringVar(&g.from, "from", "", "run this end on `HOST` instead of this machine")
	flags.StringVar(&g.launcher, "launcher", "", "start an agent on each host with this `COMMAND`, such as 'kubectl exec -i {host} --'")
}

// pair makes the two ends from the flags and an optional HOST.
func (g *globals) pair(host []string) (pair engine.Pair, err error) {
	pair = engine.Pair{From: strings.TrimSpace(g.from), Launcher: g.launcher, Connections: &g.connections}
	if len(host) > 0 {
		pair.Peer = host[0]
		if advice := switchAdvice(pair.Peer); advice != "" || strings.TrimSpace(pair.Peer) == "" {
			return pair, usageError(fmt.Errorf("%q is not a host%s", pair.Peer, advice))
		}
	}
	if err := pair.Validate(); err != nil {
		return pair, usageError(err)
	}
	if g.sysfs == "" {
		return pair, nil
	}
	if _, err := os.ReadDir(g.sysfs); err != nil {
		return pair, usageError(fmt.Errorf("--sysfs needs a folder that holds a copy of /sys: %w", err))
	}
	if pair.Sysfs = os.DirFS(g.sysfs); pair.Validate() != nil {
		return pair, usageError(pair.Validate())
	}
	return pair, nil
}

func switchAdvice(stray string) string {
	if word := strings.ToLower(stray); slices.Contains([]string{"on", "off", "true", "false"}, word) {
		return "; a switch takes its value after an equals sign, as in --relaxed-ordering=" + word
	}
	return ""
}

// testFlags holds the text of each test option that was given, by the option's name.
type testFlags struct {
	given            plan.Settings
	allSizes, noSave bool
	preset, label    string
}

// register hides the flags, which report.OptionsHelp lists under their headings. Given
// names, it takes only those.
func (t *testFlags) register(flags *pflag.FlagSet, only ...string) {
	t.given = plan.Settings{}
	for _, option := range engine.Options() {
		if only != nil && !slices.Contains(only, option.Name) {
			continue
		}
		flags.FuncP(option.Name, option.Short, option.Help, func(text string) error {
			t.given[option.Name] = text
			return nil
		})
		flag := flags.Lookup(option.Name)
		flag.Hidden = only == nil
		if option.IsSwitch() {
			flag.NoOptDefVal = "on"
		}
	}
	if only == nil {
		flags.BoolVarP(&t.allSizes, "all", "a", false, "sweep the sizes from 2 B to 8 MiB")
		flags.StringVar(&t.preset, "preset", "", "start from the settings saved under `NAME`, or in a .toml file")
		flags.StringVar(&t.label, "label", "", "name the runs `TEXT` in the history")
		flags.BoolVar(&t.noSave, "no-save", false, "keep the runs out of the history")
	}
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(plan.OptionName(name))
	})
}

func (t *testFlags) sweep() (sweep plan.Sweep, err error) {
	if _, sized := t.given["size"]; t.allSizes && sized {
		return sweep, usageError(errors.New("--all and --size both give the sizes: give one"))
	} else if t.allSizes {
		if t.given["size"] = plan.AllSizes; strings.EqualFold(t.given["transport"], "raw") {
			t.given["size"] = "64..8K"
		}
	}
	if history.IsReserved(t.label) {
		return sweep, usageError(fmt.Errorf("--label: %q names the latest run, so choose another", t.label))
	}
	settings := plan.Settings{}
	if t.preset != "" {
		if settings, err = presets.Load(t.preset); err != nil {
			return sweep, usageError(err)
		}
	}
	if sweep, err = settings.With(t.given).Sweep(); err != nil {
		return sweep, usageError(err)
	}
	return sweep, nil
}

func (t *testFlags) keeper(pair engine.Pair) *history.Keeper {
	keeper := &history.Keeper{Pair: pair, Label: t.label}
	if !t.noSave {
		keeper.Store = new(history.Default())
	}
	return keeper
}

// single is for commands that take one value of each option.
func (t *testFlags) single() (engine.Spec, error) {
	sweep, err := t.sweep()
	if err == nil && len(sweep.Axes) > 0 {
		err = usageError(fmt.Errorf("--%s takes one value here; several make a sweep in `bandscope run`", sweep.Axes[0].Option.Name))
	}
	return sweep.Base, err
}
