package main

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/bandscope/bandscope/internal/cli"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/report"
)

func newDevices(shared *globals) *cobra.Command {
	var providers bool
	command := &cobra.Command{
		Use:   "devices [HOST]",
		Short: "List the RDMA devices, ports and GIDs of this host, or of HOST",
		Args:  arguments(1),
		RunE: func(command *cobra.Command, args []string) error {
			pair, err := shared.pair(args)
			if err != nil {
				return err
			}
			if providers {
				return cli.Providers(command.Context(), pair, shared.json)
			}
			return cli.Devices(command.Context(), pair, shared.json)
		},
	}
	command.Flags().BoolVar(&providers, "providers", false, "list libfabric's providers instead")
	return command
}

func newDoctor(shared *globals) *cobra.Command {
	options, hosts := &testFlags{}, &hostFlags{}
	var all bool
	command := &cobra.Command{
		Use:   "doctor [HOST...]",
		Short: "Check this host, and HOST, for what would break or slow a test",
		Long: "Checks this host and changes nothing. With HOST it also checks that host and the pair, and\n" +
			"sends one byte and then one full packet each way. The exit status is 3 if a check fails.\n\n" +
			"-d, -i, -x and their --peer- forms choose the pair's ports, as for `bandscope run`.\n\n" +
			"With several hosts, given as for `bandscope mesh`, it shows which differ from the rest.",
		RunE: func(command *cobra.Command, args []string) error {
			names, err := hosts.list(args)
			switch {
			case err != nil:
				return err
			case len(names) > 1:
				return examineCluster(command.Context(), shared, options, names, all)
			case len(names) == 1:
				args = names
			}
			ports, pair, err := options.singleAndHost(shared, args)
			if err != nil {
				return err
			}
			return cli.Doctor(command.Context(), ports, pair, all, shared.json, shared.prometheus.set())
		},
	}
	options.register(command.Flags(), spec.OptionNames(spec.SelectsPort)...)
	hosts.register(command.Flags())
	command.Flags().BoolVar(&all, "all", false, "list the checks that pass too")
	return command
}

func examineCluster(ctx context.Context, shared *globals, options *testFlags, names []string, all bool) error {
	pair, err := shared.pair(names[:1])
	if err != nil {
		return err
	}
	if len(options.given) > 0 || shared.from != "" {
		report.Warn("among several hosts no pair is checked, so --from and the options that choose ports have no effect")
	}
	return cli.DoctorAmong(ctx, pair, names, all, shared.json, shared.prometheus.set())
}

func newWatch(shared *globals) *cobra.Command {
	options := &testFlags{}
	command := &cobra.Command{
		Use:   "watch [HOST]",
		Short: "Show every port's throughput and errors, without sending traffic",
		Long: "Reads the counters of every port of this host, or of HOST, each second until Ctrl-C.\n" +
			"With --json, each reading is one line.",
		Args: arguments(1),
		RunE: func(command *cobra.Command, args []string) error {
			settings, pair, err := options.singleAndHost(shared, args)
			if err != nil {
				return err
			}
			return cli.Watch(command.Context(), settings, pair, shared.json)
		},
	}
	options.register(command.Flags(), "duration", "interval", "counters")
	return command
}

func newServe(shared *globals) *cobra.Command {
	var address string
	var noAuth bool
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run an agent that other hosts can test against",
		Long: "Runs the agent, which stays up and takes all test options from its clients.\n\n" +
			"It admits clients that have its token: BANDSCOPE_TOKEN, or else the file bandscope/token\n" +
			"in the config folder, which it creates. It prints the token only to a terminal.",
		Args: arguments(0),
		RunE: func(command *cobra.Command, _ []string) error {
			return cli.Serve(command.Context(), address, noAuth, shared.json)
		},
	}
	command.Flags().StringVar(&address, "listen", ":"+strconv.Itoa(cli.AgentPort), "listen at this `[address]:port`")
	command.Flags().BoolVar(&noAuth, "no-auth", false, "admit anyone who can reach the port")
	return command
}
