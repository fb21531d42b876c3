package cluster_test

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var (
	messageTable = regexp.MustCompile(`(?m)^\| Message \|.*\n\|[-|]+\n((?:\|.*\n)+)`)
	quotedText   = regexp.MustCompile("`([^`]+)`")
)

// A reader searches the page for the words on the screen. An ellipsis stands for a name or a number.
func TestManualQuotesTheProductsMessages(t *testing.T) {
	page, err := os.ReadFile("../../docs/troubleshooting.md")
	if err != nil {
		t.Fatal(err)
	}
	tables := messageTable.FindAllStringSubmatch(string(page), -1)
	if len(tables) == 0 {
		t.Fatal("the page has no table of messages")
	}
	source := productStrings(t)
	for _, table := range tables {
		for row := range strings.Lines(table[1]) {
			messages := quotedText.FindAllStringSubmatch(strings.Split(row, "|")[1], -1)
			if len(messages) == 0 {
				t.Errorf("this row quotes no message: %s", row)
			}
			for _, message := range messages {
				if !regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(message[1]), "…", ".*")).MatchString(source) {
					t.Errorf("the product never says %q", message[1])
				}
			}
		}
	}
}

// productStrings has the product's scripts, and a line for each string in its Go files. Strings that + joins are one.
func productStrings(t *testing.T) string {
	t.Helper()
	var all strings.Builder
	for _, folder := range []string{"cmd", "engine", "ibdev", "internal", "pcie"} {
		err := filepath.WalkDir("../../"+folder, func(path string, _ fs.DirEntry, err error) error {
			var source []byte
			switch {
			case err != nil:
			case strings.HasSuffix(path, ".sh"):
				source, err = os.ReadFile(path)
				all.Write(source)
			case strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go"):
				source, err = os.ReadFile(path)
				writeStrings(&all, source)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return all.String()
}

func writeStrings(to *strings.Builder, source []byte) {
	var words scanner.Scanner
	words.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	inString := false
	for _, kind, literal := words.Scan(); kind != token.EOF; _, kind, literal = words.Scan() {
		if kind == token.STRING {
			text, _ := strconv.Unquote(literal)
			to.WriteString(text)
			inString = true
		} else if kind != token.ADD && inString {
			to.WriteByte('\n')
			inString = false
		}
	}
}
