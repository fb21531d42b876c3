package cluster_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bandscope/bandscope/internal/lists"
)

// mentions are blocks that TestManual runs after the manual's own. They complete the commands that
// it has only within a sentence or a table.
var mentions = []string{
	"bandscope --version\nbandscope version\nbandscope help run\nbandscope accept --help",
	"bandscope completion bash\nbandscope completion bash --help",
	"bandscope devices --json",
	"bandscope topo --json",
	"node2$ bandscope serve --no-auth\nBANDSCOPE_TOKEN=none bandscope run write_bw node2 -D 1 --csv",
	"bandscope run send_bw -c raw -D 1",
	"bandscope tune write_bw node2 --for rate --budget 10s",
	"bandscope --suite quick node2",
	"bandscope mesh write_bw 'ssh://node[1-2]' --cards all --json",
	"bandscope accept 'ssh://node[1-2]' --json\nbandscope compare handover last-accept",
	"bandscope subnet ssh://node2 --label before",
	"bandscope subnet diff last",
	"bandscope subnet --record before --json",
	"bandscope history --since 1h --csv\nbandscope history --json\nbandscope history delete last",
}

var (
	quoted = regexp.MustCompile("`([^`\n]+)`")
	// The reference has a heading for each command.
	commandHeading = regexp.MustCompile(`(?m)^## bandscope (\w+)$`)
	placeholder    = regexp.MustCompile(`^\[?[A-Z]+\]?(\.\.\.)?\]?$`)
)

func TestManualMentionsNoCommandThatIsNotRun(t *testing.T) {
	examples := slices.Clone(mentions)
	for _, s := range snippets(t) {
		if s.language == "sh" {
			examples = append(examples, s.body)
		}
	}
	lines := strings.Split(strings.Join(examples, "\n"), "\n")
	pages := readPages(t)
	commands := []string{"bandscope", "bin/bandscope"}
	for _, p := range pages {
		commands = append(commands, lists.Map(commandHeading.FindAllStringSubmatch(p.text, -1), lastOf)...)
	}
	for _, p := range pages {
		for _, found := range quoted.FindAllStringSubmatch(block.ReplaceAllString(p.text, ""), -1) {
			words := strings.Fields(found[1])
			isRunBy := func(line string) bool { return hasInOrder(line, words) }
			if len(words) > 1 && slices.Contains(commands, words[0]) && !slices.ContainsFunc(lines, isRunBy) {
				t.Errorf("%s: nothing runs %s; give it an example, or a row of mentions", p.name, found[0])
			}
		}
	}
}

func lastOf(groups []string) string { return groups[len(groups)-1] }

// hasInOrder says whether a command line has all the words but their placeholders, such as HOST.
func hasInOrder(line string, words []string) bool {
	rest := strings.Fields(comment.ReplaceAllString(line, ""))
	for _, word := range words {
		if placeholder.MatchString(word) {
			continue
		}
		at := slices.Index(rest, word)
		if at < 0 {
			return false
		}
		rest = rest[at+1:]
	}
	return true
}
