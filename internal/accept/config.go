package accept

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/run"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/topology"
)

// Config is an acceptance to run. NewConfig gives the usual one.
type Config struct {
	// Spec has only Options.
	Spec  model.Spec
	Goals Goals
	Plans map[StepName]Plan
	// Pair gives the way to the hosts, and its own are not used.
	Pair  run.Pair
	Hosts []string
	// Earlier, if set, takes the place of the hosts, the options and all goals but the budget, and is used up. The run
	// goes on where that one stopped, or with Retry repeats the hosts that it did not find sound.
	Earlier *Acceptance
	Retry   bool
	// Rename, if set, applies the node-name map.
	Rename func(*topology.Subnet)
}

// A Plan changes one step.
type Plan struct {
	Off     bool          `json:"off,omitzero"`
	Pattern mesh.Pattern  `json:"pattern,omitzero"`
	Options plan.Settings `json:"options,omitzero"`
}

const (
	// UsualLineShare lies well below the 97% or so that a sound card reaches, and above any link of fewer lanes or of
	// an earlier generation.
	UsualLineShare = 0.9
	// UsualBudget is that of an acceptance that is given none.
	UsualBudget = 10 * time.Minute

	leastBudget, longestBudget = time.Second, 7 * 24 * time.Hour
)

// Steps are in the order in which they run.
var Steps = []StepName{Doctor, Inventory, Subnet, Load, Bandwidth, Latency, Verify}

var (
	// stepOptions may differ from step to step.
	stepOptions = strings.Fields(`size duration qps tx-depth rx-depth cq-mod post-list inline relaxed-ordering threads
		events post-api mtu gid-index ipv6 rdma-cm data-port sl traffic-class tos flow-label pkey-index hop-limit
		qp-timeout retries socket-buffer domain memory huge-pages warmup stall-timeout`)
	// Options are the test options that an acceptance takes.
	Options = slices.Concat([]string{"transport", "cards"}, stepOptions,
		[]string{"min-link-share", "min-bandwidth", "max-latency"})
	// GoalNames are its settings that are no test options.
	GoalNames = []string{"budget", "outlier-below", "outlier-above"}
)

// NewConfig has the usual goals, and those of some options that an acceptance takes.
func NewConfig(given model.Spec, pair run.Pair, hosts []string) Config {
	c := Config{Pair: pair, Hosts: hosts, Goals: Goals{
		LineShare: UsualLineShare, Budget: UsualBudget,
		OutlierBelow: mesh.UsualBandwidthShare, OutlierAbove: mesh.UsualLatencyFactor,
	}}
	for name, value := range plan.SettingsOf(given).Only(Options...) {
		_ = c.Set(name, value) // An option reads what it wrote.
	}
	return c
}

// Set takes one of Options or GoalNames, as a person typed it.
func (c *Config) Set(name, text string) (err error) {
	switch name {
	case "budget":
		c.Goals.Budget, err = parseBudget(text)
	case "outlier-below":
		percent, _ := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(text, "%")), 64)
		if c.Goals.OutlierBelow = percent / 100; !(percent > 1 && percent <= 100) {
			err = fmt.Errorf("%.64q is not a percentage, such as 93", text)
		}
	case "outlier-above":
		c.Goals.OutlierAbove, _ = strconv.ParseFloat(text, 64)
		if !(c.Goals.OutlierAbove >= 1 && c.Goals.OutlierAbove <= 1e6) {
			err = fmt.Errorf("%.64q is not a multiple, such as 2.1", text)
		}
	default:
		err = c.setOption(name, text)
	}
	return err
}

func parseBudget(text string) (time.Duration, error) {
	var s model.Spec
	if plan.Option("duration").Set(&s, text) != nil || s.Duration < leastBudget || s.Duration > longestBudget {
		return 0, fmt.Errorf("%.64q is not a time from 1s to 168h, such as 10m", text)
	}
	return s.Duration, nil
}

func (c *Config) setOption(name, text string) error {
	if !slices.Contains(Options, name) {
		return errors.New("it does not apply to an acceptance, which chooses its own tests, ports and partners")
	}
	if err := plan.Option(name).Set(&c.Spec, text); err != nil {
		return err
	}
	c.Goals.Bandwidth, c.Goals.Latency = c.Spec.MinBandwidth, c.Spec.MaxLatency
	if name == "min-link-share" {
		c.Goals.LineShare = c.Spec.MinLinkShare
		if strings.EqualFold(strings.TrimSpace(text), "auto") {
			c.Goals.LineShare = UsualLineShare
		}
	}
	return nil
}

// Validate says why the acceptance cannot run.
func (c Config) Validate() error {
	if c.Earlier != nil {
		return c.validateEarlier()
	}
	on := func(step StepName) bool { return !c.Plans[step].Off }
	switch {
	case len(c.Hosts) < 2:
		return errors.New("an acceptance needs at least two hosts")
	case spec.Lossy(&c.Spec):
		return fmt.Errorf("%s may lose messages without an error, so it proves no link; use a reliable transport",
			c.Spec.Transport)
	case !slices.ContainsFunc(Steps, on):
		return errors.New("every step is switched off")
	case c.Goals.Latency > 0 && !on(Latency):
		return errors.New("--max-latency would judge nothing, since the latency step is switched off")
	case c.Goals.Bandwidth > 0 && !on(Load) && !on(Bandwidth):
		return errors.New("--min-bandwidth would judge nothing, since the load and bandwidth steps are switched off")
	}
	return cmp.Or(mesh.ValidateHosts(c.Hosts, c.Pair), c.validateTests())
}

// validateTests refuses an option that no step has a use for.
func (c Config) validateTests() error {
	tests := testMaker{given: c.Spec, plans: c.Plans, hardware: true}
	for _, name := range slices.Sorted(maps.Keys(plan.SettingsOf(c.Spec))) {
		option := plan.Option(name)
		used := func(step StepName) bool { return option.Inapplicable(tests.whole(step)) == "" }
		if !option.Scope.Has(spec.Threshold) && !slices.ContainsFunc(trafficSteps, used) {
			return fmt.Errorf("--%s does not apply: %s", name, option.Inapplicable(tests.whole(Load)))
		}
	}
	if c.Spec.Cards != "" && !spec.OnVerbs(&c.Spec) {
		return errors.New("--cards needs a verbs transport")
	}
	for _, step := range trafficSteps {
		for name := range c.Plans[step].Options {
			if reason := plan.Option(name).Inapplicable(tests.whole(step)); reason != "" {
				return fmt.Errorf("%s does not apply to the %s step: %s", name, step, reason)
			}
		}
		if c.Plans[step].Off {
			continue
		}
		test := tests.of(step, time.Second)
		if err := spec.Validate(test); err != nil {
			return fmt.Errorf("the %s step: %w", step, err)
		}
		if test.Duration > c.Goals.Budget {
			return fmt.Errorf("one test of the %s step takes %v, and the whole budget is %v", step, test.Duration, c.Goals.Budget)
		}
	}
	return nil
}
