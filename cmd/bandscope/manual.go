//go:build manual

package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/lists"
)

// Only the build that makes the packages has this command.
func init() {
	buildCommands = append(buildCommands, &cobra.Command{
		Use: "manual FOLDER", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error { return writePages(command.Root(), args[0]) },
	})
}

const closingSections = `.SH "EXIT STATUS"
0 if all that was asked for was measured, met and saved, 1 if a test could not run, did not finish or was not saved, 2 for bad usage, and 3 if a threshold or a check failed.
.SH ENVIRONMENT
.TP
.B BANDSCOPE_TOKEN
The secret that admits a client to an agent, in place of the token file.
An agent needs 16 characters or more. The value none accepts an agent that admits anyone.
.TP
.B NO_COLOR
Turns colour off.
.SH FILES
.TP
.I ~/.config/bandscope
The token, and presets.
.TP
.I ~/.local/share/bandscope/history
A file for each run, mesh, subnet map and acceptance.
.TP
.I /usr/share/doc/bandscope/docs
The whole manual.
`

// A page is a man page in roff. cobra's own has one list for a hundred options, and no names for their values.
type page struct{ strings.Builder }

var escape = strings.NewReplacer(`\`, `\e`, "-", `\-`, "`", "", "'", `\(aq`,
	",", `,\:`, "\n\n", "\n.PP\n\\&", "\n", "\n\\&")

// put writes a request, and then text that roff is to take as it is.
func (p *page) put(request, text string) {
	fmt.Fprintf(p, "%s\n\\&%s\n", request, escape.Replace(text))
}

func pageName(command *cobra.Command) string {
	return strings.ReplaceAll(command.CommandPath(), " ", "-")
}

// documented leaves out the stand-ins for other tools, whose flags only their --help knows.
func documented(parent *cobra.Command) []*cobra.Command {
	return lists.Filter(parent.Commands(), func(child *cobra.Command) bool {
		return child.IsAvailableCommand() && child.GroupID != externalGroup &&
			!slices.Contains([]string{"completion", "version"}, child.Name())
	})
}

func writePages(command *cobra.Command, folder string) error {
	var p page
	fmt.Fprintf(&p, ".TH %q 1 \"\" %q\n.ad l\n.nh\n", strings.ToUpper(pageName(command)),
		"bandscope "+command.Root().Version)
	fmt.Fprintf(&p, ".SH NAME\n%s \\- %s\n", pageName(command), escape.Replace(command.Short))
	p.put(".SH SYNOPSIS", command.UseLine())
	p.put(".SH DESCRIPTION", cmp.Or(command.Long, command.Short+"."))
	if command.Example != "" {
		p.put(".SH EXAMPLES\n.nf", command.Example)
		p.WriteString(".fi\n")
	}
	p.commands(command)
	p.flags(command)
	p.testOptions(command)
	p.WriteString(closingSections)
	for _, child := range documented(command) {
		if err := writePages(child, folder); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(folder, pageName(command)+".1"), []byte(p.String()), 0o644)
}

func (p *page) item(term, text string) {
	fmt.Fprintf(p, ".TP\n\\fB%s\\fR\n\\&%s\n", escape.Replace(term), escape.Replace(text))
}

func (p *page) commands(parent *cobra.Command) {
	if len(documented(parent)) > 0 {
		p.WriteString(".SH COMMANDS\n")
	}
	for _, child := range documented(parent) {
		p.item(pageName(child)+"(1)", child.Short)
	}
	if !parent.HasParent() {
		p.standIns(parent)
	}
}

func (p *page) standIns(root *cobra.Command) {
	p.put(`.SH "IN PLACE OF OTHER TOOLS"`, "Each of these takes the other tool's flags, which its --help lists. "+
		"A link to bandscope with its name does the same.")
	for _, child := range root.Commands() {
		if child.GroupID == externalGroup {
			p.item(child.CommandPath(), child.Short)
		}
	}
}

func spell(flag *pflag.Flag, value string) string {
	name := "--" + flag.Name
	if flag.Shorthand != "" {
		name = "-" + flag.Shorthand + ", " + name
	}
	return strings.TrimSpace(name + " " + value)
}

func (p *page) flags(command *cobra.Command) {
	p.WriteString(".SH OPTIONS\n")
	for _, flags := range []*pflag.FlagSet{command.LocalFlags(), command.InheritedFlags()} {
		flags.VisitAll(func(flag *pflag.Flag) {
			if _, apart := flag.Annotations[listedApart]; apart || flag.Hidden {
				return
			}
			value, usage := pflag.UnquoteUsage(flag)
			if !slices.Contains([]string{"", "0", "false"}, flag.DefValue) {
				usage += " (default: " + flag.DefValue + ")"
			}
			p.item(spell(flag, strings.ToUpper(value)), usage)
		})
	}
}

func (p *page) testOptions(command *cobra.Command) {
	var group string
	for _, option := range spec.Options() {
		flag := command.Flags().Lookup(option.Name)
		if flag == nil || flag.Annotations == nil || flag.Hidden {
			continue
		}
		if option.Group != group {
			group = option.Group
			fmt.Fprintf(p, ".SS \"%s options\"\n", group)
		}
		term, text := spell(flag, "VALUE"), option.Help+". Takes "+option.Accepts()+"."
		if option.IsSwitch() {
			term, text = spell(flag, "")+"[=off]", option.Help+"."
		}
		if option.Default != "" {
			text += " Default: " + option.Default + "."
		}
		p.item(term, text)
	}
}
