package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

var (
	fencedBlock = regexp.MustCompile("(?ms)^```.*?^```$")
	quotedSpan  = regexp.MustCompile("`([^`\n]+)`")
	longFlag    = regexp.MustCompile(`(?:^| )--([a-z][a-z0-9-]*[a-z0-9])(?:[ =]|$)`)
)

// These pages also quote the flags of perftest, qperf and other programs.
var pagesOfOtherTools = []string{"perftest.md", "qperf.md", "performance.md"}

// forEachSpan calls check for everything that the manual has in backticks within a sentence or a table.
// The tests of test/cluster run its blocks.
func forEachSpan(t *testing.T, check func(page, span string)) {
	t.Helper()
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		prose := fencedBlock.ReplaceAllString(readFile(t, page), "")
		for _, span := range quotedSpan.FindAllStringSubmatch(prose, -1) {
			check(filepath.Base(page), span[1])
		}
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheManualMentionsOnlyRealFlags(t *testing.T) {
	root := newRoot(&globals{}, nil)
	all := withDescendants(root)
	forEachSpan(t, func(page, span string) {
		meant := commandsMeant(all, span)
		if meant == nil || slices.Contains(pagesOfOtherTools, page) {
			return
		}
		for _, found := range longFlag.FindAllStringSubmatch(span, -1) {
			has := func(command *cobra.Command) bool { return command.Flag(found[1]) != nil }
			if !slices.ContainsFunc(meant, has) && found[1] != "help" && found[1] != "version" {
				t.Errorf("%s: there is no --%s, as in `%s`", page, found[1], span)
			}
		}
	})
}

// commandsMeant is the command that a span starts with, all of them for a flag alone, and nil for anything else.
func commandsMeant(all []*cobra.Command, span string) []*cobra.Command {
	if strings.HasPrefix(span, "--") {
		return all
	}
	spelled := "bandscope " + strings.TrimPrefix(span, "bandscope ") + " "
	// A command comes after its parent.
	for _, command := range slices.Backward(all) {
		named := command.HasParent() || strings.HasPrefix(span, "bandscope --")
		if named && strings.HasPrefix(spelled, command.CommandPath()+" ") {
			return []*cobra.Command{command}
		}
	}
	return nil
}

var (
	makeTarget = regexp.MustCompile(`\bmake ([a-z][a-z-]*)`)
	goTestRun  = regexp.MustCompile(`^go test .*\./(\S+) .*-run '?([^' ]+)`)
	testName   = regexp.MustCompile(`(?m)^func (Test\w+)`)
)

func TestTheManualMentionsOnlyRealTargetsAndTests(t *testing.T) {
	makefile := readFile(t, "../../Makefile")
	forEachSpan(t, func(page, span string) {
		if found := makeTarget.FindStringSubmatch(span); found != nil && !strings.Contains(makefile, "\n"+found[1]+":") {
			t.Errorf("%s: there is no target for `%s`", page, span)
		}
		found := goTestRun.FindStringSubmatch(span)
		if found == nil || strings.Contains(span, "-bench") {
			return
		}
		if !slices.ContainsFunc(testsOf(t, found[1]), regexp.MustCompile(found[2]).MatchString) {
			t.Errorf("%s: `%s` runs no test", page, span)
		}
	})
}

func testsOf(t *testing.T, folder string) (names []string) {
	t.Helper()
	files, _ := filepath.Glob("../../" + folder + "/*_test.go")
	for _, file := range files {
		for _, found := range testName.FindAllStringSubmatch(readFile(t, file), -1) {
			names = append(names, found[1])
		}
	}
	return names
}
