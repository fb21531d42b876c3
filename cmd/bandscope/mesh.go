package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bandscope/bandscope/internal/cli"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
)

type meshFlags struct {
	testFlags
	hosts         hostFlags
	reports       reportFlags
	pattern       string
	rails, subnet bool
	share, factor float64
}

func newMesh(shared *globals) *cobra.Command {
	options := &meshFlags{}
	command := &cobra.Command{
		Use:   "mesh TEST HOSTS...",
		Short: "Test many hosts against each other, and name what is at fault",
		Long: "Runs a test between many hosts, runs the outliers again in turn with typical links, and says\n" +
			"whether a host, a card, a port, one direction or one pair is at fault. The exit status is 3 if\n" +
			"something is, and 1 if some links could not be judged, as on a busy host.\n\n" +
			"With --subnet it can also name a cable between switches, or a switch. The pattern cables implies\n" +
			"that, and crosses every such cable with few tests.\n\n" +
			"Each host is as for `bandscope run`, and may hold ranges. This machine only coordinates.\n" +
			"For plain names that run no agent, as in a host file, give --launcher 'ssh {host}'.\n\n" +
			"Each option takes one value, and a test lasts 1 s unless -D or -n is given. Every host takes\n" +
			"both roles, so --reversed and the --peer- options do not apply. A transport of\n" +
			"libfabric also takes its options of `bandscope run`.",
		Example: "  bandscope mesh write_bw 'ssh://node[01-16,20]'\n" +
			"  bandscope mesh read_lat --slurm --pattern quick --rails -o report.html\n" +
			"  bandscope mesh write_bw --slurm --pattern cables",
		Args: needing(cobra.MinimumNArgs(1)), ValidArgs: plan.Option("test").Steps(),
		RunE: func(command *cobra.Command, args []string) error {
			config, err := options.config(shared, args)
			if err = cmp.Or(err, options.reports.check(shared, options.hosts.file)); err != nil {
				return err
			}
			if config.Rails && config.Spec.Port != 0 {
				report.Warn("--port has no effect beside --rails, which tests every port")
			}
			job := options.job(shared, config.Pair)
			job.Reports = options.reports.Reports
			return cli.Mesh(command.Context(), job, config)
		},
	}
	flags := command.Flags()
	options.register(flags)
	flags.Lookup("all").Hidden = true // It makes a sweep, which a mesh refuses.
	options.hosts.register(flags)
	options.reports.register(flags)
	flags.StringVar(&options.pattern, "pattern", string(mesh.AllPairs),
		fmt.Sprintf("who sends to whom: a `PATTERN` of %v", mesh.Patterns))
	flags.BoolVar(&options.rails, "rails", false, "test each card against the one of its name on the other hosts")
	flags.BoolVar(&options.subnet, "subnet", false,
		"read the InfiniBand subnet's routes, and name the cable or switch that is at fault")
	flags.Float64Var(&options.share, "outlier-below", 100*mesh.UsualBandwidthShare,
		"a link below this `PERCENT` of the typical bandwidth is an outlier")
	flags.Float64Var(&options.factor, "outlier-above", mesh.UsualLatencyFactor,
		"a link above this `MULTIPLE` of the typical latency is an outlier")
	offerOptions(command, lists.Filter(spec.Options(), suitsMesh))
	return command
}

// suitsMesh is false of the options that tell one end from the other, or belong to raw Ethernet or libfabric.
func suitsMesh(option spec.Option) bool {
	oneSided := option.Name == "reversed" || strings.HasPrefix(option.Name, "peer-")
	return !oneSided && option.Group != "Raw Ethernet" && option.Group != "libfabric"
}

func (f *meshFlags) config(shared *globals, args []string) (config mesh.Config, err error) {
	f.given["test"], config.Rails, config.Subnet = args[0], f.rails, f.subnet
	if config.Spec, err = f.single(); err != nil {
		return config, err
	}
	if config.Pair, err = shared.pair(nil); err != nil {
		return config, err
	}
	if config.Hosts, err = f.hosts.list(args[1:]); err != nil {
		return config, err
	}
	config.Spec, config.Threshold = plan.Bounded(config.Spec, mesh.UsualDuration), f.share/100
	if plan.IsLatency(config.Spec) {
		config.Threshold = f.factor
	}
	config.Pattern, err = mesh.ParsePattern(f.pattern)
	switch err = cmp.Or(err, config.Validate()); {
	case err != nil:
		return config, cli.Usage(err)
	case shared.from != "":
		return config, cli.Usagef("in a mesh every host sends, so --from does not apply")
	case !(f.share > 1 && f.share <= 100 && f.factor >= 1):
		return config, cli.Usagef("--outlier-below takes a percentage, such as 93, and --outlier-above a multiple, such as 2.1")
	}
	return config, nil
}
