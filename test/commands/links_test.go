package commands_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	link        = regexp.MustCompile(`\]\(([^)#]*)#?([^)]*)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

// The packages hold the README, the changelog, the licence and docs/, and so a link may lead nowhere else.
func TestLinksStayWithinTheManual(t *testing.T) {
	t.Chdir("../..")
	pages, _ := filepath.Glob("docs/*.md")
	texts, places := map[string]string{}, map[[2]string]bool{{"LICENSE"}: true}
	files, _ := filepath.Glob("docs/*")
	for _, file := range files {
		places[[2]string{file}] = true
	}
	for _, page := range append(pages, "README.md", "CHANGELOG.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		texts[page], places[[2]string{page}] = string(text), true
		for _, found := range heading.FindAllStringSubmatch(string(text), -1) {
			places[[2]string{page, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-")}] = true
		}
	}
	for page, text := range texts {
		for _, found := range link.FindAllStringSubmatch(text, -1) {
			target := page
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(page), found[1])
			}
			if !places[[2]string{target, found[2]}] {
				t.Errorf("%s: %s leads nowhere", page, found[0])
			}
		}
		fromMap, _ := filepath.Rel("docs", page)
		if filepath.Base(page) != "README.md" && !strings.Contains(texts["docs/README.md"], "("+fromMap+")") {
			t.Errorf("docs/README.md does not list %s", page)
		}
	}
}
