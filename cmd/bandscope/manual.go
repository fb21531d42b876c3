//go:build manual

package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"

	"github.com/bandscope/bandscope/engine"
)

// Only the build that makes the packages has this command, so that no other carries a Markdown parser.
func init() { buildCommands = append(buildCommands, newManual()) }

func newManual() *cobra.Command {
	return &cobra.Command{
		Use: "manual FOLDER", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			root := command.Root()
			root.DisableAutoGenTag = true
			prepareForManual(root)
			return doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "bandscope " + root.Version, Manual: "bandscope manual"}, args[0])
		},
	}
}

func prepareForManual(command *cobra.Command) {
	// The stand-ins for other tools read their own flags, which only their --help knows.
	command.Hidden = command.Hidden || command.GroupID == stockGroup || command.Name() == "completion"
	command.Long = escapeMarkdown.Replace(command.Long)
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		flag.Usage = strings.ReplaceAll(flag.Usage, "`", "")
	})
	for _, option := range engine.Options() {
		if flag := command.Flags().Lookup(option.Name); flag != nil && flag.Usage == option.Help {
			flag.Usage = escapeMarkdown.Replace(describeOption(option))
		}
	}
	for _, child := range command.Commands() {
		prepareForManual(child)
	}
}

var escapeMarkdown = strings.NewReplacer("_", `\_`, "*", `\*`)

func describeOption(option engine.Option) string {
	text := option.Help + ". Takes " + option.Accepts() + "."
	if option.Default != "" {
		text += " Default: " + option.Default + "."
	}
	return text
}
