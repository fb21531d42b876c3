package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Printable keeps text from a user, a peer or sysfs on one line and harmless to a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsPrint(r):
			return r
		}
		return -1
	}, text)
}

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
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}

// OptionChange is such as "qps 1→4".
func OptionChange(name, from, to string) string {
	return name + " " + cmp.Or(from, "none") + "→" + cmp.Or(to, "none")
}
