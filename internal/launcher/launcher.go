// Package launcher keeps the text of a --launcher, which often holds a token or a password, out of
// all that is stored or shown.
package launcher

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

// shell runs every launcher, and so names one whose program cannot be told safely.
const shell = "sh"

// shortestSecret keeps words such as "ssh" and "1" in a message that needs them.
const shortestSecret = 4

var (
	shellWord  = regexp.MustCompile(`(?s)(?:[^\s'"\\;&|]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+`)
	assignment = regexp.MustCompile(`^\w+=`)
	plainName  = regexp.MustCompile(`^\w[\w.+-]*$`)
	// attachedValue finds the values of NAME=VALUE and -pVALUE, also within a quoted script.
	attachedValue = regexp.MustCompile(`(?:=|(?:^|\s)-\w)(?:'([^']*)'|"([^"]*)"|([^\s'";&|]+))`)
	quotes        = strings.NewReplacer(`'`, "", `"`, "", `\`, "")
)

// Program is the name of the program that a launcher runs, such as "ssh" for `env TOKEN=x ssh {host}`.
// It gives a name back as it is.
func Program(launcher string) string {
	if launcher == "" || plainName.MatchString(launcher) {
		return launcher
	}
	// Past a quote that is never closed, or inside a substitution, a word may be part of a value.
	if strings.ContainsAny(shellWord.ReplaceAllString(launcher, ""), `'"`) {
		return shell
	}
	for _, word := range shellWord.FindAllString(launcher, -1) {
		switch name := path.Base(quotes.Replace(word)); {
		case strings.ContainsAny(word, "(`") || strings.Contains(word, "${"):
			return shell
		case assignment.MatchString(quotes.Replace(word)) || slices.Contains([]string{"env", "export", "exec"}, name):
		case plainName.MatchString(name):
			return name
		default:
			return shell
		}
	}
	// It only sets variables for the agent's shell.
	if strings.HasPrefix(launcher, "env ") {
		return "env"
	}
	return shell
}

// Mask hides a launcher's arguments in what it has said, since a program that refuses one often quotes it.
func Mask(launcher, said string) string {
	for _, secret := range secrets(strings.ToValidUTF8(launcher, "\uFFFD")) {
		whole := regexp.MustCompile(`(^|[^\pL\pN])` + regexp.QuoteMeta(secret) + `($|[^\pL\pN])`)
		// Two that are side by side share the mark between them, so one pass finds every other.
		for range 2 {
			said = whole.ReplaceAllString(said, "${1}***${2}")
		}
	}
	return said
}

// secrets lists the longest first, so that hiding one does not break up another.
func secrets(launcher string) (found []string) {
	for _, match := range attachedValue.FindAllStringSubmatch(launcher, -1) {
		found = append(found, cmp.Or(match[1], match[2], match[3]))
	}
	program := Program(launcher)
	for _, word := range shellWord.FindAllString(launcher, -1) {
		word = quotes.Replace(word)
		isOptionName := strings.HasPrefix(word, "--") && !strings.Contains(word, "=")
		if !isOptionName && path.Base(word) != program {
			found = append(found, word)
		}
	}
	found = slices.DeleteFunc(found, func(word string) bool { return len(word) < shortestSecret })
	slices.SortFunc(found, func(a, b string) int { return len(b) - len(a) })
	return found
}
