package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/bandscope/bandscope/engine"
)

// globals are the flags that every command takes.
type globals struct {
	json  bool
	sysfs string
}

func (g *globals) register(flags *pflag.FlagSet) {
	flags.BoolVar(&g.json, "json", false, "print JSON")
	flags.StringVar(&g.sysfs, "sysfs", "", "read this host's devices from a captured tree in `DIR`")
}

// pair makes the two ends from the flags and an optional HOST.
func (g *globals) pair(host []string) (pair engine.Pair, err error) {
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
	pair.Sysfs = os.DirFS(g.sysfs)
	return pair, nil
}

func switchAdvice(stray string) string {
	if word := strings.ToLower(stray); slices.Contains([]string{"on", "off", "true", "false"}, word) {
		return "; a switch takes its value after an equals sign, as in --relaxed-ordering=" + word
	}
	return ""
}

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// testFlags holds the text of each test option that was given, by the option's name.
type testFlags struct{ given map[string]string }

// register hides the flags, which optionsHelp lists under their headings.
func (t *testFlags) register(flags *pflag.FlagSet) {
	t.given = map[string]string{}
	for _, option := range engine.Options() {
		flags.FuncP(option.Name, option.Short, option.Help, func(text string) error {
			t.given[option.Name] = text
			return nil
		})
		flag := flags.Lookup(option.Name)
		flag.Hidden = true
		if option.IsSwitch() {
			flag.NoOptDefVal = "on"
		}
	}
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.ToLower(strings.ReplaceAll(name, "_", "-")))
	})
}

func (t *testFlags) spec() (s engine.Spec, err error) {
	for _, option := range engine.Options() {
		if text, given := t.given[option.Name]; given {
			if err := option.Set(&s, text); err != nil {
				return s, usageError(fmt.Errorf("--%s: %w", option.Name, err))
			}
		}
	}
	return s, nil
}

func testOption() engine.Option { return engine.Options()[0] }
