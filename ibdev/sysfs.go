package ibdev

import (
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// maxAttribute is longer than any value read here, and bounds what a captured tree can feed in.
const maxAttribute = 256

// folder is a place in sysfs. Its methods return a zero for whatever cannot be read, so that one
// odd file costs that value only.
type folder struct {
	sys  fs.FS
	path string
}

func (f folder) sub(name string) folder {
	return folder{f.sys, path.Join(f.path, name)}
}

func (f folder) text(name string) string {
	file, err := f.sys.Open(path.Join(f.path, name))
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	// An attribute arrives whole in one read, and a second would only find its end.
	var buffer [maxAttribute]byte
	length, err := io.ReadAtLeast(file, buffer[:], 1)
	if err != nil {
		return ""
	}
	return printable(string(buffer[:length]))
}

// word reads an attribute of the form "4: ACTIVE" without its number.
func (f folder) word(name string) string {
	text := f.text(name)
	if _, word, numbered := strings.Cut(text, ":"); numbered {
		return strings.TrimSpace(word)
	}
	return text
}

// number reads a decimal or 0x-prefixed attribute.
func (f folder) number(name string) int {
	value, err := strconv.ParseUint(f.text(name), 0, 31)
	if err != nil {
		return 0
	}
	return int(value)
}

// linkName returns the last element of a link's target.
func (f folder) linkName(name string) string {
	target, err := fs.ReadLink(f.sys, path.Join(f.path, name))
	if err != nil {
		return ""
	}
	return printable(path.Base(target))
}

func (f folder) names() []string {
	entries, _ := fs.ReadDir(f.sys, f.path) // The entries before an error are still good.
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

// numbered returns the entries whose names are numbers, in rising order.
func (f folder) numbered() []int {
	var numbers []int
	for _, name := range f.names() {
		if number, err := strconv.Atoi(name); err == nil && number >= 0 && name == strconv.Itoa(number) {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// printable drops surrounding space and every character that a terminal might act on.
func printable(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) || r == unicode.ReplacementChar {
			return -1
		}
		return r
	}, text))
}
