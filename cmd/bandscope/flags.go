package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/cli"
	"github.com/bandscope/bandscope/internal/engine/agent"
	"github.com/bandscope/bandscope/internal/engine/run"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/presets"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/store"
)

// globals are the flags that every command takes.
type globals struct {
	json                  bool
	sysfs, from, launcher string
	connections           agent.Pool
	prometheus            prometheusFlag
}

func (g *globals) register(flags *pflag.FlagSet) {
	flags.BoolVar(&g.json, "json", false, "print JSON")
	flags.StringVar(&g.sysfs, "sysfs", "", "read this host's devices from a captured tree in `DIR`")
	flags.StringVar(&g.from, "from", "", "run this end on `HOST` instead of this machine")
	flags.StringVar(&g.launcher, "launcher", "",
		"start an agent on each host with this `COMMAND`, such as 'kubectl exec -i {host} --'")
}

// pair makes the two ends from the flags and an optional HOST.
func (g *globals) pair(host []string) (pair run.Pair, err error) {
	pair = run.Pair{From: strings.TrimSpace(g.from), Launcher: g.launcher, Connections: &g.connections}
	if len(host) > 0 {
		pair.Peer = host[0]
		if advice := switchAdvice(pair.Peer); advice != "" || strings.TrimSpace(pair.Peer) == "" {
			return pair, cli.Usagef("%q is not a host%s", pair.Peer, advice)
		}
	}
	if g.sysfs != "" {
		if _, err := os.ReadDir(g.sysfs); err != nil {
			return pair, cli.Usagef("--sysfs needs a folder that holds a copy of /sys: %w", err)
		}
		pair.Sysfs = os.DirFS(g.sysfs)
	}
	return pair, cli.Usage(pair.Validate())
}

// hostFlags name many hosts, beside the arguments.
type hostFlags struct {
	file  string
	slurm bool
}

func (h *hostFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&h.file, "hostfile", "",
		"take hosts from `FILE`: a list, a scheduler's or MPI's file, or CSV with a heading")
	flags.BoolVar(&h.slurm, "slurm", false, "take the nodes of the current Slurm allocation")
}

func (h *hostFlags) list(args []string) (_ []string, err error) {
	var hosts mesh.Hosts
	for _, text := range args {
		err = cmp.Or(err, hosts.Add(text))
	}
	if h.file != "" {
		err = cmp.Or(err, hosts.AddFile(h.file))
	}
	if h.slurm {
		err = cmp.Or(err, hosts.AddAllocation())
	}
	if err != nil {
		return nil, cli.Usage(err)
	}
	for _, note := range hosts.Notes {
		report.Warn("%s", note)
	}
	return hosts.Names, nil
}

// testFlags holds the text of each test option that was given, by the option's name.
type testFlags struct {
	given            plan.Settings
	allSizes, noSave bool
	preset, label    string
}

// register declares every test option, or only those that are named.
func (t *testFlags) register(flags *pflag.FlagSet, only ...string) {
	t.given = plan.Settings{}
	for _, option := range spec.Options() {
		if only != nil && !slices.Contains(only, option.Name) {
			continue
		}
		flags.FuncP(option.Name, option.Short, option.Help, func(text string) error {
			t.given[option.Name] = text
			return nil
		})
		flag := flags.Lookup(option.Name)
		if only == nil {
			flag.Annotations = map[string][]string{listedApart: nil}
		}
		if option.IsSwitch() {
			flag.NoOptDefVal = "on"
		}
	}
	if only == nil {
		flags.BoolVarP(&t.allSizes, "all", "a", false, "sweep the sizes from 2 B to 8 MiB")
		flags.StringVar(&t.preset, "preset", "", "start from the settings saved under `NAME`, or in a .toml file")
		t.registerKeeping(flags)
	}
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(plan.OptionName(name))
	})
}

func (t *testFlags) registerKeeping(flags *pflag.FlagSet) {
	flags.StringVar(&t.label, "label", "", "name the runs `TEXT` in the history")
	flags.BoolVar(&t.noSave, "no-save", false, "keep the runs out of the history")
}

// offerOptions hides all test options but some, and lists those under their headings in --help.
func offerOptions(command *cobra.Command, offered []spec.Option) {
	for _, option := range spec.Options() {
		isThis := func(other spec.Option) bool { return other.Name == option.Name }
		command.Flags().Lookup(option.Name).Hidden = !slices.ContainsFunc(offered, isThis)
	}
	command.SetUsageTemplate(command.UsageTemplate() + report.OptionsHelp(offered))
}

// listedApart marks the flags that report.OptionsHelp lists under their headings.
const listedApart = "listed apart"

// keepOptionsApart hides those flags in --help alone, so that completions and man pages still have them.
func keepOptionsApart(root *cobra.Command) {
	help := root.HelpFunc()
	root.SetHelpFunc(func(command *cobra.Command, args []string) {
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if _, apart := flag.Annotations[listedApart]; apart {
				flag.Hidden = true
			}
		})
		help(command, args)
	})
}

func (t *testFlags) sweep() (sweep plan.Sweep, err error) {
	if _, sized := t.given["size"]; t.allSizes && sized {
		return sweep, cli.Usagef("--all and --size both give the sizes: give one")
	} else if t.allSizes {
		t.given["size"] = plan.AllSizes
		if strings.EqualFold(t.given["transport"], "raw") {
			t.given["size"] = plan.AllFrames
		}
	}
	if store.IsReserved(t.label) {
		return sweep, cli.Usagef("--label: %q names the latest run, so choose another", t.label)
	}
	settings := plan.Settings{}
	if t.preset != "" {
		if settings, err = presets.Load(t.preset); err != nil {
			return sweep, cli.Usage(err)
		}
	}
	if sweep, err = settings.With(t.given).Sweep(); err != nil {
		return sweep, cli.Usagef("%w%s", err, valueAdvice(t.given))
	}
	return sweep, nil
}

// job says where the runs on a pair are kept, and how they are printed.
func (t *testFlags) job(shared *globals, pair run.Pair) cli.Job {
	keeper := &history.Keeper{Pair: pair, Label: t.label}
	if !t.noSave {
		keeper.Store = new(store.Default())
	}
	return cli.Job{Keeper: keeper, JSON: shared.json, Metrics: shared.prometheus.set()}
}

// single is for commands that take one value of each option.
func (t *testFlags) single() (model.Spec, error) {
	sweep, err := t.sweep()
	if err == nil && len(sweep.Axes) > 0 {
		err = cli.Usagef("--%s takes one value here; several make a sweep in `bandscope run`", sweep.Axes[0].Option.Name)
	}
	return sweep.Base, err
}

// singleAndHost reads [HOST] too.
func (t *testFlags) singleAndHost(shared *globals, args []string) (s model.Spec, pair run.Pair, err error) {
	if pair, err = shared.pair(args); err == nil {
		s, err = t.single()
	}
	return s, pair, err
}

// testAndHost reads TEST [HOST]. A preset may name the test instead.
func (t *testFlags) testAndHost(shared *globals, args []string) (sweep plan.Sweep, pair run.Pair, err error) {
	if len(args) > 0 && t.given["test"] == "" {
		if _, err := plan.ParseValues(plan.Option("test"), args[0]); err == nil || t.preset == "" || len(args) > 1 {
			t.given["test"], args = args[0], args[1:]
		}
	}
	if sweep, err = t.sweep(); err != nil {
		return sweep, pair, err
	}
	pair, err = shared.pair(args)
	return sweep, pair, cmp.Or(cli.Usage(sweep.Validate()), err)
}

// explainStray adds what may have been meant when the word that was taken for a host led nowhere.
func explainStray(root *cobra.Command, args []string, err error) error {
	if meant := meantCommand(root, args); err != nil && meant != "" {
		return fmt.Errorf("%w (or did you mean `%s`?)", err, meant)
	}
	return err
}

// arguments bounds the number of a command's arguments.
func arguments(most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case !command.HasParent() && len(args) > 0 && isTest(args[0]):
			return cli.Usagef("%s is a test, not a host: write `bandscope run %s`", args[0], strings.Join(args, " "))
		case len(args) > most && meantCommand(command, args) != "":
			return cli.Usagef("%q is not a command%s", args[0], didYouMean(meantCommand(command, args)))
		case len(args) > most:
			return cli.Usagef("%q is one argument too many for `%s`%s",
				args[most], command.UseLine(), switchAdvice(args[most]))
		}
		return nil
	}
}

// needing makes a wrong number of arguments bad usage.
func needing(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if err := check(command, args); err != nil {
			return cli.Usagef("`%s` %w", command.UseLine(), err)
		}
		return nil
	}
}

func switchAdvice(stray string) string {
	if word := strings.ToLower(stray); slices.Contains([]string{"on", "off", "true", "false"}, word) {
		return "; a switch takes its value after an equals sign, as in --relaxed-ordering=" + word
	}
	return ""
}
