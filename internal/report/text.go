// Package report writes results, devices and findings as text for people.
package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/text"
)

// Known formats a value unless it is zero, which stands for one that could not be read.
func Known[T comparable](format string, value T) string {
	var zero T
	if value == zero {
		return ""
	}
	return fmt.Sprintf(format, value)
}

// Join puts a separator between the parts that are not empty.
func Join(separator string, parts ...string) string {
	return strings.Join(lists.NonZero(parts), separator)
}

// FirstFew lists at most some names, and counts the rest.
func FirstFew(names []string, few int) string {
	return strings.Join(names[:min(few, len(names))], ", ") + Known(" and %d more", max(0, len(names)-few))
}

// Enumerate lists the parts that are not empty, with a conjunction before the last, as in "a, b or c".
func Enumerate(conjunction string, parts ...string) string {
	parts = lists.NonZero(parts)
	last := max(0, len(parts)-1)
	return Join(" "+conjunction+" ", strings.Join(parts[:last], ", "), cmp.Or(parts[last:]...))
}

// Wrap makes a sentence printable and breaks it into lines of some width. A label begins the first, and an indent
// the others. It breaks only at spaces, so that names, flags and commands can be copied whole.
func Wrap(label, indent, sentence string, width int) []string {
	lines := []string{label}
	for i, word := range strings.Fields(text.Printable(sentence)) {
		switch last := len(lines) - 1; {
		case i == 0:
			lines[last] += word
		case ansi.StringWidth(lines[last])+ansi.StringWidth(word) < width:
			lines[last] += " " + word
		default:
			lines = append(lines, indent+word)
		}
	}
	return lines
}

// Difference is an option or a fact that two sides do not share.
type Difference struct {
	Name string `json:"name"`
	A    string `json:"a"`
	B    string `json:"b"`
}

// Words are such as "qps 1 → 4".
func (d Difference) Words() string { return d.Name + " " + d.A + " → " + d.B }

// OptionChange is such as "qps 1→4".
func OptionChange(name, from, to string) string {
	absent := "none"
	if from == "on" || to == "on" {
		absent = "off"
	}
	return name + " " + BriefList(cmp.Or(from, absent)) + "→" + BriefList(cmp.Or(to, absent))
}

// Warn writes one line to standard error.
func Warn(format string, arguments ...any) {
	fmt.Fprintln(os.Stderr, "bandscope: "+text.Printable(fmt.Sprintf(format, arguments...)))
}

// WarnOf is Warn for an error that the work goes on after.
func WarnOf(err error) { Warn("%v", err) }

// JSON writes a value on one line.
func JSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

const flagColumns, helpColumns = 26, 54

// OptionsHelp lists test options under their headings, for --help. It leaves out the first, which names the test.
func OptionsHelp(options []spec.Option) string {
	var text strings.Builder
	var group string
	for _, option := range options[1:] {
		if option.Group != group {
			group = option.Group
			fmt.Fprintf(&text, "\n%s options:\n", group)
		}
		flag, help := "      --"+option.Name, option.Help
		if option.Short != "" {
			flag = "  -" + option.Short + ", --" + option.Name
		}
		if option.Default != "" {
			help += " (default: " + option.Default + ")"
		}
		if len(flag)+2 > flagColumns {
			text.WriteString(flag + "\n")
			flag = ""
		}
		for line := range strings.SplitSeq(ansi.Wordwrap(help, helpColumns, ""), "\n") {
			fmt.Fprintf(&text, "%-*s%s\n", flagColumns, flag, line)
			flag = ""
		}
	}
	return text.String()
}
