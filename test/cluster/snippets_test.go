package cluster_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A block is fenced text in the manual. A file's name may stand before it, and a text block directly after it.
var block = regexp.MustCompile("(?ms)(?:^`([\\w.]+)`:\n\n)?^```(\\w*)\n(.*?)^```$(?:\n\n```text\n(.*?)^```$)?")

// A snippet is a block of the manual, and the page that it is on.
type snippet struct {
	page, file, language, body string
	// output is what the manual says that an sh block prints.
	output string
}

type page struct{ name, text string }

func readPages(t *testing.T) (pages []page) {
	t.Helper()
	paths, _ := filepath.Glob("../../docs/*.md")
	if len(paths) == 0 {
		t.Fatal("the manual has no pages")
	}
	for _, path := range slices.Concat([]string{"../../README.md"}, paths) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages = append(pages, page{filepath.Base(path), string(text)})
	}
	return pages
}

func snippets(t *testing.T) (all []snippet) {
	t.Helper()
	for _, p := range readPages(t) {
		for _, found := range block.FindAllStringSubmatch(p.text, -1) {
			all = append(all, snippet{p.name, found[1], found[2], found[3], found[4]})
		}
	}
	return all
}

var promptedCommand = regexp.MustCompile(`(?m)^(\w*\$|bandscope) \S`)

func TestManualHasNoBlockThatEscapesItsTests(t *testing.T) {
	for _, s := range snippets(t) {
		switch {
		case s.output != "" && s.language != "sh":
			t.Errorf("%s: this stands where output would, but after no command:\n%s", s.page, s.output)
		case s.file != "", s.language == "sh", s.language == "go":
		case s.language == "json":
			if !json.Valid([]byte(s.body)) {
				t.Errorf("%s: this is not JSON:\n%s", s.page, s.body)
			}
		case s.language != "text" || promptedCommand.MatchString(s.body):
			t.Errorf("%s: nothing runs this block; put its commands into an sh block:\n%s", s.page, s.body)
		}
	}
}

// goFrame makes a package of a block of Go statements.
const goFrame = `package example

import ("context"; "fmt"; "log"; "time"; "github.com/bandscope/bandscope/engine")

var _ = []any{fmt.Print, log.Print, time.Now, engine.Start}

func _(ctx context.Context) {
%s}
`

func TestManualsGoCompiles(t *testing.T) {
	for _, s := range snippets(t) {
		if s.language != "go" {
			continue
		}
		path := filepath.Join(t.TempDir(), "example.go")
		if err := os.WriteFile(path, fmt.Appendf(nil, goFrame, s.body), 0o600); err != nil {
			t.Fatal(err)
		}
		if output, err := exec.CommandContext(t.Context(), "go", "build", path).CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", s.page, err, output)
		}
	}
}

// unsteadyLines depend on what else the machine is doing, so shown output is compared without them.
// The expectations still demand a line of each kind.
var unsteadyLines = regexp.MustCompile(`(?m)` + strings.Join([]string{
	// Verdicts on speed, with their indented continuations.
	`^(Limit|Notes?|Verdict|Gate|PASSED:|FAILED:|UNSURE:|Sound:|Faulty:|Unproven:|Fault:|Nothing is at|! null\d) .*\n( {2,}.*\n)*`,
	`^( *\S+ +\d+ [ ·▒█]*[·▒█] *|· fine .*)\n`,      // A mesh's grid and its legend.
	`^(Cards +card| +null\d +null\d) .*\n`,          // The table of cards.
	`^(.* The best found was|  bandscope run) .*\n`, // The answer of tune.
	`^\w{6}  \d{4}-.*\n`, // Rows of the history.
}, "|"))

const (
	recordID = `\d{8}-\d{6}-\w+`
	// A number may also be a time, a date or an address.
	number = `[-+]?\d+(\.\d+e[-+]\d+|([.:-][0-9a-f]+)*)`
	unit   = `[kMGT]?(b|msg)/s|([KMG]i)?B|[nµm]?s`
)

// A figure is a word of its own, so the digits of leaf1:3, mlx5_0 and 4xHDR are compared.
var figure = regexp.MustCompile(`(^|[ (])(` + recordID + `|0x[0-9a-f]+|` + number + `( ?(` + unit + `))?)\b`)

var (
	// A very short run may have no share of the link, and a poller that found no free core has no CPU.
	unsteadyWords = regexp.MustCompile(` \((under )?#% of [\w' ]*#\)|, CPU #`)
	cellMark      = regexp.MustCompile(`#[!~]`)
	plural        = regexp.MustCompile(`(\w)s\b`)
)

func masked(text string) string {
	text = figure.ReplaceAllString(strings.Join(strings.Fields(text), " "), "$1#")
	text = cellMark.ReplaceAllString(text, "#")
	return plural.ReplaceAllString(unsteadyWords.ReplaceAllString(text, ""), "$1")
}

// firstMissing returns the first of the shown lines that was not printed in its turn, or "". Figures, spacing and
// wrapping do not count, an ellipsis stands for anything, and lines may have been printed that are not shown.
func firstMissing(shown, printed string) string {
	rest := masked(printed)
	for line := range strings.Lines(unsteadyLines.ReplaceAllString(shown, "")) {
		for piece := range strings.SplitSeq(line, "…") {
			var found bool
			if _, rest, found = strings.Cut(rest, masked(piece)); !found {
				return strings.TrimSpace(line)
			}
		}
	}
	return ""
}

func TestManualsOutputIsComparedByItsWords(t *testing.T) {
	const printed = "Test  write_bw on rc\nRate  73 kmsg/s (1% of 9.5 Gb/s)\nRoute leaf1:3 to\n  spine1:1, 1xHDR\nLimit  busy\n"
	for shown, missing := range map[string]string{
		"Test write_bw on rc\n…\nRoute leaf1:3 to spine1:1, 1xHDR\n": "",
		"Rate 1.250 Mmsg/s (100% of 397.5 Mb/s)\nRoute … 1xHDR\n":    "",
		"Limit  the link:\n       it is full\n":                      "",
		"Test read_bw on rc\n":                                       "Test read_bw on rc",
		"Route leaf1:4\n":                                            "Route leaf1:4",
		"Route … 4xHDR\n":                                            "Route … 4xHDR",
		"Route leaf1:3\nTest write_bw\n":                             "Test write_bw",
		"Limit  the link\nSpeed 5 Gb/s\n":                            "Speed 5 Gb/s",
	} {
		if got := firstMissing(shown, printed); got != missing {
			t.Errorf("got %q, want %q missing from:\n%s", got, missing, shown)
		}
	}
}
