package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/cli"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/store"
)

// subnetFlags are those of `subnet` and the commands under it.
type subnetFlags struct {
	cli.Subnet
	shared         *globals
	options        testFlags
	errors, noSave bool
}

// register declares the flags that all have, and some more options.
func (f *subnetFlags) register(command *cobra.Command, options ...string) {
	f.options.register(command.Flags(), append(options, "device", "port")...)
	command.Flags().StringVar(&f.NameMap, "node-name-map", "",
		"name the nodes by this `FILE`, in place of "+history.SystemNames)
}

// registerKept declares the flags of the commands whose discovery is judged and saved.
func (f *subnetFlags) registerKept(command *cobra.Command) {
	flags := command.Flags()
	flags.BoolVar(&f.errors, "errors", false,
		fmt.Sprintf("read every port twice, to find errors that grow (the default up to %d ports)", cli.FewPorts))
	flags.StringVar(&f.Label, "label", "", "name the discovery `TEXT` in the history")
	flags.BoolVar(&f.noSave, "no-save", false, "keep the discovery out of the history")
}

// complete fills in what follows from the flags and an optional HOST.
func (f *subnetFlags) complete(command *cobra.Command, host []string) (model.Spec, error) {
	settings, pair, err := f.options.singleAndHost(f.shared, host)
	if store.IsReserved(f.Label) {
		return settings, cli.Usagef("--label: %q names the latest discovery, so choose another", f.Label)
	}
	f.Open, f.Peer, f.JSON = cli.FabricOf(pair, settings.Device, settings.Port), pair.Peer, f.shared.json
	if command.Flags().Changed("errors") {
		f.Errors = &f.errors
	}
	if !f.noSave {
		f.Store = new(store.Default())
	}
	return settings, err
}

// refuseLive is for a command that has been given all of its maps.
func refuseLive(command *cobra.Command, given string) error {
	for _, name := range []string{"device", "port", "errors", "label", "from"} {
		if command.Flags().Changed(name) {
			return cli.Usagef("--%s is for a live subnet, and has no use with %s", name, given)
		}
	}
	return nil
}

var subnetExports = []string{cli.ExportGraphviz, cli.ExportSlurm}

func newSubnet(shared *globals) *cobra.Command {
	f := &subnetFlags{shared: shared}
	var tree bool
	var export string
	command := &cobra.Command{
		Use:   "subnet [HOST]",
		Short: "Discover and check the InfiniBand subnet: its switches, adapters and cables",
		Long: "Walks the subnet from this host, or from HOST, reports its faults, and keeps the map in\n" +
			"the history. It only reads, and needs access to /dev/infiniband/umad*. With --file it\n" +
			"reads what ibnetdiscover or iblinkinfo printed, and needs nothing.\n\n" +
			"The exit status is 3 if a check fails, as one does when a switch does not answer.",
		Example: "  bandscope subnet\n  bandscope subnet --file dump.txt --tree\n" +
			"  bandscope subnet --export slurm >topology.conf",
		Args: arguments(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := refuseMistyped(command, args, shared.isUnknownHost); err != nil {
				return err
			}
			if command.Flags().Changed("export") && !slices.Contains(subnetExports, export) {
				return cli.Usagef("--export takes graphviz or slurm, not %q", export)
			} else if export != "" && (tree || shared.json) {
				return cli.Usagef("--export goes with neither --tree nor --json")
			}
			if err := f.checkSource(command, args); err != nil {
				return err
			}
			if _, err := f.complete(command, args); err != nil {
				return err
			}
			return f.Show(command.Context(), tree, export)
		},
	}
	f.register(command)
	f.registerKept(command)
	flags := command.Flags()
	flags.StringVar(&f.File, "file", "", "read this `DUMP` of ibnetdiscover or iblinkinfo; - is standard input")
	flags.StringVar(&f.Record, "record", "", "read the discovery with this `NAME` in the history, such as last")
	flags.BoolVar(&tree, "tree", false, "list every switch's cables too")
	flags.StringVar(&export, "export", "", "print the map in this `FORMAT`: graphviz, or slurm for topology.conf")
	cobra.CheckErr(command.RegisterFlagCompletionFunc("export", oneOf(subnetExports...)))
	cobra.CheckErr(command.RegisterFlagCompletionFunc("record", completeDiscovery))
	command.AddCommand(newSubnetRoute(shared), newSubnetDiff(shared), newSubnetWatch(shared))
	return command
}

// checkSource keeps an empty --file, as from a script's unset variable, from starting a walk.
func (f *subnetFlags) checkSource(command *cobra.Command, host []string) error {
	given := lists.Filter([]string{"file", "record"}, command.Flags().Changed)
	switch {
	case given == nil:
		return nil
	case len(given)+len(host) > 1:
		return cli.Usagef("give only one of HOST, --file and --record")
	case f.File+f.Record == "":
		return cli.Usagef("--%s is empty", given[0])
	}
	return refuseLive(command, "--"+given[0])
}

func newSubnetRoute(shared *globals) *cobra.Command {
	f := &subnetFlags{shared: shared}
	command := &cobra.Command{
		Use:   "route FROM TO",
		Short: "Trace the route between two nodes, and the route back",
		Long: "Follows the switches' forwarding tables, and marks the narrowest cable. FROM and TO are\n" +
			"each a LID, a GUID, a description, or the name of a host with one port. --from HOST\n" +
			"reads the subnet through that host.",
		Example: "  bandscope subnet route node1 'node14 mlx5_0'",
		Args:    needing(cobra.ExactArgs(2)), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			if _, err := f.complete(command, nil); err != nil {
				return err
			}
			return f.Route(command.Context(), args[0], args[1])
		},
	}
	f.register(command)
	refuseDump(command, "forwarding tables, so a route")
	return command
}

// refuseDump says why a command lacks the --file of its parent.
func refuseDump(command *cobra.Command, lacking string) {
	command.Flags().String("file", "", "")
	command.Flags().Lookup("file").Hidden = true
	command.PreRunE = func(command *cobra.Command, _ []string) error {
		if command.Flags().Changed("file") {
			return cli.Usagef("a dump has no %s needs the live subnet", lacking)
		}
		return nil
	}
}

func newSubnetDiff(shared *globals) *cobra.Command {
	f := &subnetFlags{shared: shared}
	command := &cobra.Command{
		Use:   "diff OLD [NEW]",
		Short: "Say which cables were unplugged, degraded, moved or added",
		Long: "OLD and NEW are each a dump, or a discovery in the history: last, last~N, a label, an id\n" +
			"or a unique part of one. Without NEW it discovers the subnet as it is.\n\n" +
			"The exit status is 3 if a cable was unplugged, degraded or moved.",
		Example: "  bandscope subnet diff last\n  bandscope subnet diff before.txt after.txt",
		Args:    needing(cobra.RangeArgs(1, 2)), ValidArgsFunction: completeDiscovery,
		RunE: func(command *cobra.Command, args []string) error {
			if slices.Contains(args, "") {
				return cli.Usagef("the name of a dump or a discovery is empty")
			} else if err := refuseLive(command, "NEW"); err != nil && len(args) > 1 {
				return err
			}
			if _, err := f.complete(command, nil); err != nil {
				return err
			}
			return f.Diff(command.Context(), args)
		},
	}
	f.register(command)
	f.registerKept(command)
	return command
}

func newSubnetWatch(shared *globals) *cobra.Command {
	f := &subnetFlags{shared: shared}
	var top int
	command := &cobra.Command{
		Use:   "watch [HOST]",
		Short: "Rank the subnet's busiest, most congested and most faulty ports",
		Long: fmt.Sprintf("Reads the counters at both ends of every cable until Ctrl-C, and clears none. Between\n"+
			"readings it waits a second for each %d ports. With --json, each ranking is one line.", cli.FewPorts),
		Args: arguments(1),
		RunE: func(command *cobra.Command, args []string) error {
			settings, err := f.complete(command, args)
			if err != nil {
				return err
			} else if top < 1 {
				return cli.Usagef("--top takes a number of ports, from 1")
			}
			return f.Watch(command.Context(), settings.Interval, settings.Duration, top)
		},
	}
	f.register(command, "duration", "interval")
	command.Flags().IntVar(&top, "top", 5, "list the first `N` ports of each ranking")
	refuseDump(command, "counters, so a watch")
	return command
}

func completeDiscovery(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	return completeRecord(store.Default().Subnets(), typed)
}
