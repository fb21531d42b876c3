package suite

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/tomlfile"
)

const (
	// format is the version of the files that this release writes.
	format      = 1
	optionalKey = "optional"
	// mostChecked bounds the search of a set for a case that has a use for an option.
	mostChecked = 10_000
)

func (s *Suite) readTOML(text string) error {
	tables, err := tomlfile.Read(text)
	if err != nil {
		return err
	}
	if err := checkFormat(tables[0]); err != nil {
		return err
	}
	var defaults tomlfile.Table
	var sets []tomlfile.Table
	for _, t := range tables[1:] {
		switch kind := strings.ToLower(t.Path[0]); {
		case kind == "defaults" && len(t.Path) == 1 && defaults.Path == nil:
			defaults = t
		case kind == "set" && len(t.Path) == 2:
			sets = append(sets, t)
		default:
			return tomlfile.FaultAt(t.Line, "[%.64s] is no table of a suite, which has one [defaults], and [set.NAME] for each set", strings.Join(t.Path, "."))
		}
	}
	if sets == nil {
		return errors.New(`it holds no set, such as [set.first] with test = "send_bw" below it`)
	}
	return s.addSets(defaults, sets)
}

func (s *Suite) addSets(defaults tomlfile.Table, sets []tomlfile.Table) error {
	shared, err := grid{}.with(defaults)
	if err != nil {
		return err
	}
	grids := make([]grid, len(sets))
	for i, set := range sets {
		if grids[i], err = shared.with(set); err != nil {
			return err
		}
		if err := s.addGrid(set, grids[i]); err != nil {
			return err
		}
	}
	for i, set := range sets {
		if err := s.checkUse(set.Pairs, "this set", grids[i]); err != nil {
			return err
		}
	}
	sharedThresholds := slices.DeleteFunc(defaults.Pairs, func(p tomlfile.Pair) bool { return !slices.Contains(thresholds, p.Key) })
	return s.checkUse(sharedThresholds, "any set", grids...)
}

func checkFormat(top tomlfile.Table) error {
	for _, p := range top.Pairs {
		number, err := strconv.Atoi(strings.Join(p.Values, ","))
		switch {
		case p.Key != "format":
			return tomlfile.FaultAt(p.Line, "only format goes above the tables; %.64q belongs in [defaults] or in [set.NAME]", p.Key)
		case err != nil || number < 1:
			return tomlfile.FaultAt(p.Line, "format is a whole number, as in format = %d", format)
		case number > format:
			return tomlfile.FaultAt(p.Line, "it has format %d, from a later bandscope", number)
		}
	}
	return nil
}

// A grid is the sweep of one set.
type grid struct {
	plan.Sweep
	// optional has the tests that a host may lack.
	optional []string
}

var (
	thresholds = spec.OptionNames(spec.Threshold)
	// rivals has the ends that each end replaces. A count goes with a size set: it is that of each size.
	rivals = map[string][]string{
		"duration": {"iterations", "size-set"}, "iterations": {"duration"}, "size-set": {"duration", "iterations"},
	}
)

// with lays a table over the grid. An end that the table gives replaces any other.
func (g grid) with(t tomlfile.Table) (grid, error) {
	for _, p := range t.Pairs {
		for _, name := range rivals[p.Key] {
			_ = g.Set(plan.Option(name), "auto") // Every option takes it.
		}
	}
	for _, p := range t.Pairs {
		if err := g.take(p); err != nil {
			return g, tomlfile.FaultAt(p.Line, "%w", err)
		}
	}
	return g, nil
}

var options = spec.Options()

func (g *grid) take(p tomlfile.Pair) error {
	if p.Key == optionalKey {
		return g.takeOptional(p.Values)
	}
	at := slices.IndexFunc(options, func(option spec.Option) bool { return option.Name == p.Key })
	if at < 0 {
		names := lists.Map(options, func(option spec.Option) string { return option.Name })
		return fmt.Errorf("%.64q is no key; the keys are %s, %s", p.Key, strings.Join(names, ", "), optionalKey)
	}
	text := plan.JoinValues(options[at], p.Values)
	if err := cmp.Or(plan.RefuseDecimalComma(options[at], text), g.Set(options[at], text)); err != nil {
		return fmt.Errorf("%s: %w", p.Key, err)
	}
	return nil
}

func (g *grid) takeOptional(values []string) (err error) {
	test := plan.Option("test")
	switch text := plan.JoinValues(test, values); strings.ToLower(text) {
	case "true", "yes", "on", "1":
		g.optional = test.Steps()
	case "false", "no", "off", "0":
		g.optional = nil
	default:
		if g.optional, err = plan.ParseValues(test, text); err != nil {
			return fmt.Errorf("%s is true, false or a list of tests: %w", optionalKey, err)
		}
	}
	return nil
}

func (s *Suite) addGrid(t tomlfile.Table, g grid) error {
	if g.Base.Test == "" {
		return tomlfile.FaultAt(t.Line, "this set has no test, which is %s", plan.Option("test").Accepts())
	}
	lengths := lists.Map(g.Axes, func(axis plan.Axis) int { return len(axis.Values) })
	telling := lists.Map(g.Axes, func(axis plan.Axis) string { return axis.Option.Name })
	return s.add(t.Path[1], t.Line, lengths, func(point int) Case {
		given := g.Given(point)
		return Case{Spec: given, Optional: slices.Contains(g.optional, given.Test), telling: telling}
	})
}

// checkUse refuses a key that means nothing to any case of the grids, since a threshold that is
// dropped would pass everything.
func (s *Suite) checkUse(pairs []tomlfile.Pair, where string, grids ...grid) error {
	for _, p := range pairs {
		var reason string
		for _, g := range grids {
			if reason = s.disuse(p.Key, g); reason == "" {
				break
			}
		}
		if reason != "" {
			return tomlfile.FaultAt(p.Line, "%s applies to no case of %s: %s", p.Key, where, reason)
		}
	}
	return nil
}

// disuse says why no case of a grid has a use for a key, either as written or with the overrides.
func (s *Suite) disuse(key string, g grid) (reason string) {
	if g.Len() > mostChecked || key == optionalKey {
		return ""
	}
	option := plan.Option(key)
	for point := range g.Len() {
		written := g.Given(point)
		if reason = option.Inapplicable(written); reason == "" || option.Inapplicable(s.overridden(written)) == "" {
			return ""
		}
	}
	return reason
}

// Text writes a sweep as a suite of one set, with the cases in the sweep's order.
func Text(sweep plan.Sweep) string {
	text := fmt.Sprintf("format = %d\n\n[defaults]\n", format)
	for _, option := range options {
		swept := slices.ContainsFunc(sweep.Axes, func(axis plan.Axis) bool { return axis.Option.Name == option.Name })
		if value := option.Get(sweep.Base); value != "" && !swept {
			text += fmt.Sprintf("%s = %q\n", option.Name, value)
		}
	}
	text += "\n[set.sweep]\n"
	for _, axis := range sweep.Axes {
		text += axis.Option.Name + ` = ["` + strings.Join(axis.Values, `", "`) + "\"]\n"
	}
	return text
}
