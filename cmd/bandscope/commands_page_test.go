package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/lists"
)

var update = flag.Bool("update", false, "rewrite the commands page")

// The generated part of the page lies between these headings.
const firstGenerated, firstWritten = "\n## Summary\n", "\n## Hosts\n"

// guides has the page that explains each command. A subcommand shares its parent's.
var guides = map[string]string{
	"bandscope": "[The console](console.md)",
	"accept":    "[Accept a cluster](accept.md)",
	"compare":   "[History](history.md)",
	"devices":   "[Devices](devices.md)",
	"doctor":    "[The doctor's checks](doctor.md)",
	"history":   "[History](history.md)",
	"mesh":      "[Mesh](mesh.md)",
	"report":    "[Reports](reports.md)",
	"run":       "[Test types](test-types.md)",
	"serve":     "[The agent](agent.md)",
	"subnet":    "[The subnet](subnet.md)",
	"suite":     "[Suites](suites.md)",
	"topo":      "[Topology](topology.md)",
	"tune":      "[Tuning](tuning.md)",
	"watch":     "[Bottlenecks and counters](bottlenecks.md#bandscope-watch)",
}

func TestCommandsPageIsCurrent(t *testing.T) {
	const path = "../../docs/commands.md"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(page), firstGenerated)
	_, after, found := strings.Cut(rest, firstWritten)
	if !found {
		t.Fatalf("docs/commands.md needs the headings %q and %q", firstGenerated, firstWritten)
	}
	want := before + firstGenerated + commandsMarkdown(newRoot(&globals{}, nil)) + firstWritten + after
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if string(page) != want {
		t.Error("docs/commands.md is out of date; run: go test ./cmd/bandscope -update")
	}
}

func commandsMarkdown(root *cobra.Command) string {
	var text strings.Builder
	commands := withDescendants(root)
	text.WriteString("\n| Command | What it does |\n|---|---|\n")
	for _, command := range commands {
		path := command.CommandPath()
		fmt.Fprintf(&text, "| [`%s`](#%s) | %s |\n", path, strings.ReplaceAll(path, " ", "-"), command.Short)
	}
	text.WriteString("| `bandscope version` | Print the version, as `--version` (`-v`) does |\n" +
		"| `bandscope completion SHELL` | Print a completion script for bash, zsh, fish or powershell |\n" +
		"| `bandscope help COMMAND` | Describe a command, as `--help` (`-h`) does |\n")

	var replacements []string
	for _, command := range root.Commands() {
		if command.GroupID == externalGroup {
			replacements = append(replacements, "`"+command.Name()+"`")
		}
	}
	fmt.Fprintf(&text, "\nThese commands replace [perftest](perftest.md) and [qperf](qperf.md), "+
		"and take those tools' flags:\n%s.\n", strings.Join(replacements, ", "))

	text.WriteString("\nThe other commands share these flags:\n")
	text.WriteString(flagTable(visibleFlags(root.PersistentFlags())))
	for _, command := range commands {
		text.WriteString(commandSection(command))
	}
	return text.String()
}

// withDescendants lists a command and those of bandscope's own commands that lie under it.
func withDescendants(parent *cobra.Command) []*cobra.Command {
	commands := []*cobra.Command{parent}
	for _, child := range parent.Commands() {
		if parent.HasParent() || child.GroupID == ownGroup {
			commands = append(commands, withDescendants(child)...)
		}
	}
	return commands
}

func commandSection(command *cobra.Command) string {
	usage := strings.TrimSuffix(command.UseLine(), " [flags]")
	text := fmt.Sprintf("\n## %s\n\n`%s`\n\n%s\n", command.CommandPath(), usage,
		escapeMarkdown(cmp.Or(command.Long, command.Short+".")))

	var own []*pflag.Flag
	var options []string
	for _, declared := range visibleFlags(command.LocalNonPersistentFlags()) {
		if slices.ContainsFunc(spec.Options(), func(option spec.Option) bool { return option.Name == declared.Name }) {
			options = append(options, "`--"+declared.Name+"`")
		} else {
			own = append(own, declared)
		}
	}
	var closing []string
	if options != nil {
		closing = append(closing, optionsSentence(options))
	}
	if guide := guides[command.Name()]; guide != "" && strings.Count(command.CommandPath(), " ") < 2 {
		closing = append(closing, "See "+guide+".")
	}
	text += flagTable(own)
	if closing != nil {
		text += "\n" + strings.Join(closing, " ") + "\n"
	}
	return text
}

func optionsSentence(names []string) string {
	const mostListed = 30
	switch {
	case len(names) == len(spec.Options()):
		return "It takes all the [test options](options.md)."
	case len(names) > mostListed:
		return "It takes the [test options](options.md) that its `--help` lists."
	}
	return "It takes these [test options](options.md): " + strings.Join(names, ", ") + "."
}

func visibleFlags(set *pflag.FlagSet) (flags []*pflag.Flag) {
	set.VisitAll(func(declared *pflag.Flag) { flags = append(flags, declared) })
	return lists.Filter(flags, func(declared *pflag.Flag) bool { return !declared.Hidden })
}

func flagTable(flags []*pflag.Flag) string {
	if len(flags) == 0 {
		return ""
	}
	rows := lists.Map(flags, func(declared *pflag.Flag) string {
		value, meaning := pflag.UnquoteUsage(declared)
		name := "`" + strings.TrimSpace("--"+declared.Name+" "+value) + "`"
		if declared.Shorthand != "" {
			name = "`-" + declared.Shorthand + "` " + name
		}
		if !slices.Contains([]string{"", "0", "false", "[]"}, declared.DefValue) {
			meaning += " (default " + declared.DefValue + ")"
		}
		return fmt.Sprintf("| %s | %s |\n", name, escapeMarkdown(meaning))
	})
	return "\n| Flag | Meaning |\n|---|---|\n" + strings.Join(rows, "")
}

var escapeMarkdown = strings.NewReplacer("*", `\*`, "~", `\~`, "|", `\|`, "<", `\<`).Replace
