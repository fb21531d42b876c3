package mesh

import (
	"encoding/csv"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	encodings "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/bandscope/bandscope/internal/bounded"
	"github.com/bandscope/bandscope/internal/engine/run"
	"github.com/bandscope/bandscope/internal/lists"
)

const largestHostFile = 1 << 20

// AddFile reads a host file: a list, a scheduler's or MPI's file, one like /etc/hosts, or a table with a heading.
func (h *Hosts) AddFile(path string) error {
	text, err := bounded.ReadFile(path, largestHostFile)
	if err != nil {
		return err
	}
	noted := len(h.Notes)
	if err := h.addLines(string(text)); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for i := noted; i < len(h.Notes); i++ {
		h.Notes[i] = path + ": " + h.Notes[i]
	}
	return nil
}

// A line is one of a file that is neither blank nor a comment.
type line struct {
	number int
	text   string
}

func linesOf(text string) (lines []line, err error) {
	// Windows PowerShell saves text as UTF-16.
	text, _, err = transform.String(encodings.BOMOverride(transform.Nop), text)
	text = strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n").Replace(text)
	for i, each := range strings.Split(text, "\n") {
		// A spreadsheet saves an empty row as its delimiters.
		if content := strings.Trim(each, " \t\u00a0,;\"\x1a"); content != "" && content[0] != '#' {
			lines = append(lines, line{i + 1, each})
		}
	}
	return lines, err
}

func (h *Hosts) addLines(text string) error {
	lines, err := linesOf(text)
	if err != nil {
		return err
	}
	read := (&listing{single: len(lines) == 1, notes: &h.Notes}).hosts
	if found, rows := findTable(lines); found != nil {
		h.Notes = append(h.Notes, found.note())
		read, lines = found.hosts, rows
	}
	named := false
	for _, each := range lines {
		entries, err := read(each)
		if err == nil {
			err = h.addChecked(entries)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", each.number, err)
		}
		named = named || entries != nil
	}
	if !named {
		return errors.New("it names no host")
	}
	return nil
}

// addChecked refuses here what could never be reached, while its line is known.
func (h *Hosts) addChecked(entries []string) error {
	known := len(h.Names)
	if err := h.Add(strings.Join(entries, " ")); err != nil {
		return err
	}
	if at := slices.IndexFunc(h.Names[known:], isNoHost); at >= 0 {
		return run.Pair{From: h.Names[known+at]}.Validate()
	}
	return nil
}

func isNoHost(name string) bool {
	return run.Pair{From: name}.Validate() != nil && run.Pair{From: name, Launcher: "{host}"}.Validate() != nil
}

var (
	// settingPattern matches such as slots=8, with the name of a host before it.
	settingPattern = regexp.MustCompile(`\s[a-zA-Z][\w-]*\s*=\s*("[^"]*"|\S*)`)
	// queuePattern matches what Grid Engine keeps after a count: the queue, and the cores.
	queuePattern = regexp.MustCompile(`(\s\d+)\s+[\w.-]+@[\w.-]+(\s+(UNDEFINED|<NULL>|[\d,:]+))?$`)
	// slotsPattern matches MPICH's name:count.
	slotsPattern = regexp.MustCompile(`^([^:]+):(\d+)(:ifhn=\S+)?$`)
	// ownNamePattern matches the names that every /etc/hosts has.
	ownNamePattern = regexp.MustCompile(`^(localhost\d?(\..*)?|ip6-.*|broadcasthost)$`)
	numberPattern  = regexp.MustCompile(`\[[\d,\s-]*\]|\d+`)
)

// firstAgentPort parts slot counts from ports: an agent needs privileges to listen below it.
const firstAgentPort = 1024

// A listing is a host file without a heading.
type listing struct {
	// single means that it has one line, and so no columns.
	single bool
	notes  *[]string
	// addressed means that a line like those of /etc/hosts has been seen.
	addressed bool
}

func (f *listing) hosts(l line) ([]string, error) {
	text, _, _ := strings.Cut(l.text, "#")
	text = strings.TrimSpace(text)
	// A setting ends a host's entry as a count does.
	fields := words(settingPattern.ReplaceAllString(queuePattern.ReplaceAllString(text, "$1"), " 1"))
	fields = lists.Map(fields, func(field string) string { return strings.Trim(field, `"`) })
	fields = lists.NonZero(fields)
	switch {
	case len(fields) == 0:
		return nil, nil
	case isCount(fields[0]):
		return nil, fmt.Errorf("%.80q begins with a number, where a host is expected", text)
	case len(fields) > 1 && isAddress(fields[0]) && !slices.ContainsFunc(fields[1:], isNoAlias):
		return f.named(l, fields[1]), nil
	}
	names, counted := withoutCounts(fields)
	if len(names) > 1 && !counted && !alike(names) &&
		(!f.single || len(names) < len(fields) || slices.ContainsFunc(names, isAddress)) {
		return nil, fmt.Errorf("%.80q may be several hosts, or one with more about it: put one host on each line, or head its column with \"host\"", text)
	}
	return names, nil
}

// named takes the name that follows an address.
func (f *listing) named(l line, name string) []string {
	if !f.addressed {
		f.addressed = true
		*f.notes = append(*f.notes, fmt.Sprintf("lines such as line %d are read as in /etc/hosts: each is one host, by its first name, and localhost is left out", l.number))
	}
	if ownNamePattern.MatchString(name) {
		return nil
	}
	return []string{name}
}

// withoutCounts also reports whether each name had a count, as in LSF's "a 8 b 8".
func withoutCounts(fields []string) (names []string, counted bool) {
	counted = true
	for i, field := range fields {
		if isCount(field) {
			continue
		}
		name := withoutSlots(field)
		names = append(names, name)
		counted = counted && (name != field || i+1 < len(fields) && isCount(fields[i+1]))
	}
	return names, counted
}

func withoutSlots(field string) string {
	if parts := slotsPattern.FindStringSubmatch(field); parts != nil {
		if count, err := strconv.Atoi(parts[2]); err == nil && count < firstAgentPort {
			return parts[1]
		}
	}
	return field
}

// alike holds for names that differ only in their numbers, or that all say how they are reached.
func alike(names []string) bool {
	stem := func(name string) string {
		if isAddress(name) || strings.Contains(name, ":") {
			return ""
		}
		return strings.ToLower(numberPattern.ReplaceAllString(name, "0"))
	}
	return !slices.ContainsFunc(names, func(name string) bool { return stem(name) != stem(names[0]) })
}

func isCount(field string) bool { return strings.Trim(field, "0123456789") == "" }

func isAddress(field string) bool {
	_, err := netip.ParseAddr(field)
	return err == nil
}

func isNoAlias(field string) bool {
	return isCount(field) || isAddress(field) || strings.ContainsAny(field, ":[")
}

// headings are those of a column of hosts, the likeliest first.
var headings = []string{
	"hostname", "host", "hostnames", "hosts", "nodename", "node", "nodes", "nodelist", "fqdn",
	"server", "machine", "name", "address", "ipaddress", "ip",
}

// A table is a host file with a heading, as a spreadsheet or a scheduler prints one.
type table struct {
	// delimiter is a space for any run of blanks.
	delimiter rune
	heading   line
	columns   []string
	column    int
	titled    bool
}

// findTable returns nil if the lines have no heading. A few lines of a title may come before one of several columns.
func findTable(lines []line) (_ *table, rows []line) {
	const mostTitles = 4
	for at, each := range lines[:min(len(lines), mostTitles+1)] {
		t := &table{delimiter: ' ', heading: each, titled: at > 0}
		if i := strings.IndexAny(each.text, ",;\t"); i >= 0 {
			t.delimiter = rune(each.text[i])
		}
		t.columns, _ = t.cells(each)
		// Without rows, "server,client" is a list.
		if t.findColumn() && (at == 0 || t.delimiter != ' ') &&
			(at+1 < len(lines) || strings.HasPrefix(strings.ToLower(t.columns[t.column]), "host")) {
			return t, lines[at+1:]
		}
	}
	return nil, nil
}

func (t *table) findColumn() bool {
	// "node 8" and "server slots=8" are hosts.
	if slices.ContainsFunc(t.columns, func(cell string) bool {
		return cell != "" && isCount(cell) || isAddress(cell) || strings.Contains(cell, "=")
	}) {
		return false
	}
	plain := strings.NewReplacer(" ", "", "_", "", "-", "")
	for _, heading := range headings {
		heads := func(cell string) bool { return strings.EqualFold(plain.Replace(cell), heading) }
		if t.column = slices.IndexFunc(t.columns, heads); t.column >= 0 {
			// Alone on its line, such a word may well be a host's name.
			return len(t.columns) > 1 || !slices.Contains([]string{"node", "server", "machine"}, t.columns[0])
		}
	}
	return false
}

func (t *table) note() string {
	return fmt.Sprintf("the hosts are the column %q under the heading on line %d%s", t.columns[t.column], t.heading.number,
		when(t.titled, "; the lines above it are left out"))
}

func (t *table) cells(l line) ([]string, error) {
	if t.delimiter == ' ' {
		return strings.Fields(strings.ReplaceAll(l.text, `"`, "")), nil
	}
	reader := csv.NewReader(strings.NewReader(l.text))
	reader.Comma, reader.TrimLeadingSpace = t.delimiter, t.delimiter != '\t'
	cells, err := reader.Read()
	if err != nil {
		return nil, errors.New("its quotes do not pair up, or a cell goes on to the next line")
	}
	return lists.Map(cells, strings.TrimSpace), nil
}

func (t *table) hosts(l line) ([]string, error) {
	cells, err := t.cells(l)
	switch {
	case err != nil:
		return nil, err
	case slices.Equal(cells, t.columns):
		// Files that were joined repeat the heading.
		return nil, nil
	case t.column >= len(cells) || cells[t.column] == "":
		return nil, fmt.Errorf("it has nothing in the column %q", t.columns[t.column])
	case t.column > 0 && len(cells) > len(t.columns), t.column > 0 && t.delimiter == ' ' && len(cells) < len(t.columns):
		return nil, fmt.Errorf("it has %d cells and the heading %d, so the column %q cannot be found",
			len(cells), len(t.columns), t.columns[t.column])
	case len(words(cells[t.column])) != 1, strings.EqualFold(cells[t.column], "total"):
		return nil, fmt.Errorf("%.80q in the column %q is not one host or range", cells[t.column], t.columns[t.column])
	}
	return []string{withoutSlots(cells[t.column])}, nil
}
