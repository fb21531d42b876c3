package perftest

import (
	"slices"

	"github.com/bandscope/bandscope/internal/engine/spec"
)

// LookUp reports whether perftest's programs have a flag, given by its name or its letter. If `bandscope run`
// has the same under another name, own is that flag as it would be typed.
func LookUp(name string) (own string, found bool) {
	flag := declared("", name)
	if flag == nil || flag.Name == "version" {
		return "", false
	}
	for _, t := range translations {
		if t.name == flag.Name && t.fixed != "" && t.fixed != "on" {
			return "--" + t.option + "=" + t.fixed, true
		}
	}
	for _, option := range spec.Options() {
		if slices.Contains(FlagsOf(option.Name), flag.Name) {
			return "--" + option.Name, true
		}
	}
	return "", true
}
