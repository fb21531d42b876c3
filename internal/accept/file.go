package accept

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/bounded"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/tomlfile"
)

const largestFile = 1 << 20

// patterns are those that grade each link.
var patterns = []mesh.Pattern{mesh.AllPairs, mesh.Quick, mesh.Ring, mesh.Cables}

// settingKeys go above the tables.
var settingKeys = slices.Concat([]string{"format"}, GoalNames, Options)

// ReadFile takes the settings of a TOML file: what Set takes, and then a table for each step that it changes.
func (c *Config) ReadFile(path string) error {
	content, err := bounded.ReadFile(path, largestFile)
	if err != nil {
		return err
	}
	if err := c.read(content); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (c *Config) read(content []byte) error {
	text, err := tomlfile.Decode(content)
	if err != nil {
		return err
	}
	tables, err := tomlfile.Read(text)
	if err != nil {
		return err
	}
	for _, pair := range tables[0].Pairs {
		if err := c.takeSetting(pair); err != nil {
			return tomlfile.FaultAt(pair.Line, "%w", err)
		}
	}
	for _, table := range tables[1:] {
		if err := c.takeTable(table); err != nil {
			return err
		}
	}
	return nil
}

func (c *Config) takeSetting(pair tomlfile.Pair) error {
	text := strings.Join(pair.Values, ",")
	switch step, key, _ := strings.Cut(pair.Key, "."); {
	case key != "" && slices.Contains(Steps, StepName(step)):
		return fmt.Errorf("write %.64q as the key %.64q in a table [%s]", pair.Key, key, step)
	case !slices.Contains(settingKeys, pair.Key):
		return fmt.Errorf("%.64q is no key above the tables; the keys are %s", pair.Key, strings.Join(settingKeys, ", "))
	case pair.Key == "format" && text != "1":
		return fmt.Errorf("it has format %.64q, and this bandscope reads format 1", text)
	case pair.Key == "format":
		return nil
	}
	if err := c.Set(pair.Key, text); err != nil {
		return fmt.Errorf("%s: %w", pair.Key, err)
	}
	return nil
}

func (c *Config) takeTable(table tomlfile.Table) error {
	step := StepName(plan.OptionName(strings.Join(table.Path, ".")))
	if !slices.Contains(Steps, step) {
		names := lists.Map(Steps, func(name StepName) string { return string(name) })
		return tomlfile.FaultAt(table.Line, "[%.64s] is no step; the steps are %s, and the other settings go above them",
			step, strings.Join(names, ", "))
	}
	if _, seen := c.Plans[step]; seen {
		return tomlfile.FaultAt(table.Line, "%s is given twice", step)
	}
	var changes Plan
	for _, pair := range table.Pairs {
		if keys := keysOf(step); !slices.Contains(keys, pair.Key) {
			if slices.Contains(settingKeys, pair.Key) {
				return tomlfile.FaultAt(pair.Line, "%s holds for the whole acceptance, so it goes above the first table", pair.Key)
			}
			return tomlfile.FaultAt(pair.Line, "%.64q is no key of [%s], which takes %s", pair.Key, step, strings.Join(keys, ", "))
		}
		if err := changes.set(step, pair.Key, strings.Join(pair.Values, ",")); err != nil {
			return tomlfile.FaultAt(pair.Line, "%s: %w", pair.Key, err)
		}
	}
	if c.Plans == nil {
		c.Plans = map[StepName]Plan{}
	}
	c.Plans[step] = changes
	return nil
}

func keysOf(step StepName) []string {
	keys := []string{"enabled"}
	if step == Bandwidth || step == Latency {
		keys = append(keys, "pattern")
	}
	if slices.Contains(trafficSteps, step) {
		keys = slices.Concat(keys, []string{"test"}, stepOptions)
	}
	return keys
}

func (p *Plan) set(step StepName, key, text string) (err error) {
	var s model.Spec
	switch key {
	case "enabled":
		// It is spelled as any switch is.
		err = plan.Option("verify").Set(&s, text)
		p.Off = !s.Verify && !strings.EqualFold(text, "auto")
		return err
	case "pattern":
		if p.Pattern, _ = mesh.ParsePattern(text); !slices.Contains(patterns, p.Pattern) {
			return fmt.Errorf("%.64q is not one of the patterns %v", text, patterns)
		}
		return nil
	}
	if err := plan.Option(key).Set(&s, text); err != nil {
		return err
	}
	if s.Test != "" && plan.IsLatency(s) != (step == Latency) {
		return fmt.Errorf("%s does not measure what the %s step judges", s.Test, step)
	}
	p.Options = p.Options.With(plan.Settings{key: text})
	return nil
}
