package main

import (
	"cmp"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/cli"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/store"
)

type acceptFlags struct {
	testFlags
	hosts         hostFlags
	reports       reportFlags
	file          string
	retry, resume bool
}

func newAccept(shared *globals) *cobra.Command {
	options := &acceptFlags{}
	command := &cobra.Command{
		Use:   "accept HOSTS...",
		Short: "Test a whole cluster, and give one verdict and a list of things to do",
		Long: "Runs the doctor on every host, compares their cards, checks the subnet, loads all the cards of\n" +
			"each host at once, runs bandwidth and latency meshes on every rail, and verifies data. It\n" +
			"judges against line rate and against the other hosts, and fits its tests to --budget.\n\n" +
			"The exit status is 3 if something is at fault, and 1 if it was stopped or could not judge.\n\n" +
			"Each host is as for `bandscope mesh`. With --retry-failed or --resume, the one argument is an\n" +
			"acceptance in the history, by default the last, which gives the hosts and the settings.",
		Example: "  bandscope accept 'ssh://node[01-16]' -o report.html\n" +
			"  bandscope accept --slurm --budget 30m --config site.toml\n" +
			"  bandscope accept --retry-failed",
		RunE: func(command *cobra.Command, args []string) error {
			config, err := options.config(shared, args)
			if err = cmp.Or(err, options.reports.check(shared, options.hosts.file, options.file)); err != nil {
				return err
			}
			job := options.job(shared, config.Pair)
			job.Reports = options.reports.Reports
			return cli.Accept(command.Context(), job, config)
		},
	}
	options.declare(command)
	return command
}

func (f *acceptFlags) declare(command *cobra.Command) {
	flags := command.Flags()
	f.register(flags)
	f.hosts.register(flags)
	f.reports.register(flags)
	flags.Lookup("all").Hidden, flags.Lookup("preset").Hidden = true, true
	flags.Lookup("label").Usage = "name the acceptance `TEXT` in the history"
	flags.Lookup("no-save").Usage = "keep the acceptance out of the history"
	flags.StringVar(&f.file, "config", "", "take thresholds, options and changes to the steps from a TOML `FILE`")
	flags.BoolVar(&f.retry, "retry-failed", false, "test only the hosts that an earlier acceptance did not find sound")
	flags.BoolVar(&f.resume, "resume", false, "continue an acceptance that was interrupted")
	for name, help := range map[string]string{
		"budget":        "fit the tests into this `TIME` (default 10m)",
		"outlier-below": "a link below this `PERCENT` of the typical bandwidth is an outlier (default 93)",
		"outlier-above": "a link above this `MULTIPLE` of the typical latency is an outlier (default 2.1)",
	} {
		flags.Func(name, help, func(text string) error {
			f.given[name] = text
			return nil
		})
	}
	taken := func(option spec.Option) bool { return slices.Contains(accept.Options, option.Name) }
	offerOptions(command, lists.Map(lists.Filter(spec.Options(), taken), asInAcceptance))
}

// asInAcceptance rewords the options whose meaning or default is not that of a run.
func asInAcceptance(option spec.Option) spec.Option {
	switch option.Name {
	case "size":
		option.Help, option.Default = "bytes in each message of the load and bandwidth steps", "1 MiB; 64 KiB without a card"
	case "qps":
		option.Help, option.Default = "queue pairs, or sockets, in those steps", "4; 1 without a card"
	case "duration":
		option.Help, option.Default = "how long each test measures", "what fits the budget"
	case "cards":
		option.Help, option.Default = "test only these cards", "all"
	case "memory":
		option.Default = "each card's nearest GPU in the load step, and otherwise host"
	case "min-link-share":
		option.Help, option.Default = "fail below this share of the payload that a card's line can carry", "90%"
	}
	return option
}

func (f *acceptFlags) config(shared *globals, args []string) (config accept.Config, err error) {
	switch {
	case shared.from != "" || shared.sysfs != "":
		return config, cli.Usagef("in an acceptance this machine only coordinates, so --from and --sysfs do not apply")
	case f.allSizes || f.preset != "":
		return config, cli.Usagef("--all and --preset do not apply to an acceptance; --config takes a file of settings")
	case store.IsReserved(f.label):
		return config, cli.Usagef("--label: %q names the latest run, so choose another", f.label)
	}
	pair, err := shared.pair(nil)
	if err != nil {
		return config, err
	}
	config = accept.NewConfig(model.Spec{}, pair, nil)
	if f.retry || f.resume {
		err = f.takeEarlier(&config, args)
	} else if config.Hosts, err = f.hosts.list(args); err == nil && f.file != "" {
		err = cli.Usage(config.ReadFile(f.file))
	}
	if err != nil {
		return config, err
	}
	for _, name := range slices.Sorted(maps.Keys(f.given)) {
		if err := config.Set(name, f.given[name]); err != nil {
			return config, cli.Usagef("--%s: %w", name, err)
		}
	}
	return config, cli.Usage(config.Validate())
}

func (f *acceptFlags) takeEarlier(config *accept.Config, args []string) error {
	switch {
	case f.retry && f.resume:
		return cli.Usagef("--retry-failed repeats hosts and --resume goes on with the steps: give one")
	case len(args) > 1 || f.hosts != hostFlags{} || f.file != "" || len(f.given) > len(f.given.Only("budget")):
		return cli.Usagef("the earlier acceptance gives the hosts and the settings, so that its verdict stays " +
			"one verdict; give only its id, --budget and --launcher")
	}
	name := "last"
	if len(args) > 0 {
		name = args[0]
	}
	record, err := history.FindAcceptance(store.Default(), name, report.WarnOf)
	if err != nil {
		return err
	}
	config.Earlier, config.Retry = record.Acceptance, f.retry
	config.Goals.Budget, f.label = cmp.Or(record.Acceptance.Goals.Budget, accept.UsualBudget), cmp.Or(f.label, record.Label)
	return nil
}
