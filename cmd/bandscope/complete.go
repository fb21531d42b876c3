package main

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/export"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/presets"
	"github.com/bandscope/bandscope/internal/store"
	"github.com/bandscope/bandscope/internal/suite"
)

// offerCompletions tells the shells the values of each command's flags. No completion contacts another host.
func offerCompletions(root *cobra.Command, shared *globals) {
	patterns := lists.Map(mesh.Patterns, func(pattern mesh.Pattern) string { return string(pattern) })
	byFlag := map[string]cobra.CompletionFunc{
		"device": shared.completeDevice, "second-device": shared.completeDevice,
		"cards": shared.completeDevice, "preset": completePreset, "suite": completeSuite, "pattern": oneOf(patterns...),
		"format": oneOf(export.Formats...), "for": oneOf(plan.Goals...),
	}
	for _, option := range spec.Options() {
		if byFlag[option.Name] == nil {
			byFlag[option.Name] = completeOption(option)
		}
	}
	completeFlags(root, byFlag)
}

func completeFlags(command *cobra.Command, byFlag map[string]cobra.CompletionFunc) {
	for name, complete := range byFlag {
		if command.Flags().Lookup(name) != nil {
			cobra.CheckErr(command.RegisterFlagCompletionFunc(name, complete))
		}
	}
	for _, child := range command.Commands() {
		completeFlags(child, byFlag)
	}
}

func oneOf(choices ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveKeepOrder)
}

// completeOption spells sizes and times without their space, as one word of a command line.
func completeOption(option spec.Option) cobra.CompletionFunc {
	return oneOf(lists.Map(option.Steps(), func(step string) string { return strings.ReplaceAll(step, " ", "") })...)
}

func (g *globals) completeDevice(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	pair, err := g.pair(nil)
	if err != nil || pair.From != "" {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	host, _ := pair.LocalHost() // A host that cannot be read has no names to offer.
	names := lists.Map(host.Devices, func(device model.Device) string { return device.Name })
	return oneWord(names), cobra.ShellCompDirectiveNoFileComp
}

func completePreset(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return oneWord(presets.Names()), cobra.ShellCompDirectiveDefault
}

func completeSuite(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return beginningWith(typed, suite.Builtin), cobra.ShellCompDirectiveDefault
}

func completeRun(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	return completeRecord(store.Default(), typed)
}

func completeRecord(records store.Store, typed string) ([]string, cobra.ShellCompDirective) {
	headers := records.WholeIndex(func(error) {}).Headers
	names := append(lists.Map(headers, func(h store.Header) string { return h.Label }), "last")
	if slices.ContainsFunc(headers, func(h store.Header) bool { return h.Kind == store.Acceptance }) {
		names = append(names, store.LastAcceptance)
	}
	return beginningWith(typed, oneWord(lists.SortedDistinct(names))), cobra.ShellCompDirectiveDefault
}

// beginningWith leaves nothing for a word that is none of the names, and so lets the shell offer files.
func beginningWith(typed string, names []string) []string {
	return lists.Filter(names, func(name string) bool { return strings.HasPrefix(name, typed) })
}

// oneWord leaves out the names that a shell would expand, as bash does with what it is offered.
func oneWord(names []string) []string {
	plainWord := regexp.MustCompile(`^[\pL\pN_.+-]+$`)
	return slices.DeleteFunc(names, func(name string) bool { return !plainWord.MatchString(name) })
}
