// Package suite reads files that expand into many tests, runs those and judges them.
package suite

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/bounded"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/tomlfile"
)

const (
	mostCases = 1_000_000
	// caseDuration is that of a case that is given no end.
	caseDuration = 2 * time.Second
)

// Suite is a series of cases, each of which is made when it is asked for.
type Suite struct {
	Name string
	// Warnings tell of what the file says to no effect.
	Warnings []string
	sets     []set
	// overrides replace the file's values in every case.
	overrides plan.Settings
}

// A set is a cross product of values.
type set struct {
	name string
	// before counts the cases of the earlier sets.
	before, count int
	// at makes a case, with every option that was given. The first is at 0.
	at func(point int) Case
}

// Case is one test of a suite.
type Case struct {
	// Index starts at 1, and runs on through the sets.
	Index int
	Set   string
	Spec  model.Spec
	// Invalid says why no pair of hosts could run it.
	Invalid string
	// Optional means that the suite may pass though the case is unsupported or invalid.
	Optional bool
	// telling names the options that tell it from the others of its set.
	telling []string
}

// Title is the test, with what tells it from its neighbours.
func (c Case) Title() string {
	// Without a transport, the card decides.
	parts := []string{strings.TrimSuffix(c.Spec.Test+" on "+c.Spec.Transport, " on ")}
	for _, name := range c.telling {
		switch value := plan.Option(name).Get(c.Spec); {
		case value == "" || name == "test" || name == "transport":
		case value == "on":
			parts = append(parts, name)
		default:
			parts = append(parts, name+" "+value)
		}
	}
	return text.Printable(strings.Join(parts, ", "))
}

// Len counts the cases, invalid ones too.
func (s *Suite) Len() int {
	if len(s.sets) == 0 {
		return 0
	}
	last := s.sets[len(s.sets)-1]
	return last.before + last.count
}

// Indexes lists those of all the cases.
func (s *Suite) Indexes() []int {
	return lists.Map(lists.UpTo(s.Len()), func(place int) int { return place + 1 })
}

// Case makes the case with an index from 1 to Len.
func (s *Suite) Case(index int) Case {
	at, _ := slices.BinarySearchFunc(s.sets, index, func(of set, index int) int {
		return cmp.Compare(of.before+of.count, index)
	})
	of := s.sets[at]
	c := of.at(index - 1 - of.before)
	// libfabric has no queue pairs, and a case moved there would be lost with its thresholds.
	if strings.HasPrefix(s.overridden(model.Spec{}).Transport, "ofi:") && !slices.Contains(c.telling, "qps") {
		c.Spec.QPs = 0
	}
	c.Index, c.Set = index, of.name
	c.Spec = spec.WithLossLimit(plan.Bounded(spec.Applicable(s.overridden(c.Spec)), caseDuration))
	if err := spec.Validate(c.Spec); err != nil {
		c.Invalid = cmp.Or(c.Invalid, err.Error())
	}
	return c
}

func (s *Suite) overridden(given model.Spec) model.Spec {
	for name, value := range s.overrides {
		_ = plan.Option(name).Set(&given, value) // Load has tried it.
	}
	return given
}

// add appends a set whose axes have these lengths.
func (s *Suite) add(name string, line int, lengths []int, at func(int) Case) error {
	count := 1
	for _, length := range lengths {
		// The bound keeps the product from overflowing.
		count = min(count*length, mostCases+1)
	}
	if s.Len()+count > mostCases {
		return tomlfile.FaultAt(line, "with this set the suite is past the limit of %d cases", mostCases)
	}
	s.sets = append(s.sets, set{name, s.Len(), count, at})
	return nil
}

// CheckThresholds refuses one from the command line that none of the cases would be held to.
func (s *Suite) CheckThresholds(indexes []int) error {
	for name := range s.overrides.Only(thresholds...) {
		option := plan.Option(name)
		if !slices.ContainsFunc(indexes, func(index int) bool { return option.Inapplicable(s.Case(index).Spec) == "" }) {
			return fmt.Errorf("--%s applies to none of the cases: %s", name, option.Inapplicable(s.Case(indexes[0]).Spec))
		}
	}
	return nil
}

// Select lists the indexes from first to last, or those of them that a list such as "1-3,7" names.
func (s *Suite) Select(first, last int, only string) (indexes []int, err error) {
	// Each range raises this where it begins, and lowers it after its end.
	steps := make([]int, s.Len()+2)
	for part := range strings.FieldsFuncSeq(cmp.Or(only, fmt.Sprint("1-", s.Len())), isGap) {
		bounds := strings.SplitN(part, "-", 2)
		from, _ := strconv.Atoi(bounds[0]) // What is no number is out of range too.
		to, _ := strconv.Atoi(bounds[len(bounds)-1])
		if from < 1 || to < from || to > s.Len() {
			return nil, fmt.Errorf("--only takes indexes from 1 to %d, as in 3,7-9, and not %q", s.Len(), part)
		}
		steps[from]++
		steps[to+1]--
	}
	for index, ranges := 1, 0; index <= min(last, s.Len()); index++ {
		ranges += steps[index]
		if ranges > 0 && index >= first {
			indexes = append(indexes, index)
		}
	}
	if indexes == nil {
		return nil, fmt.Errorf("that selects no case: %s has cases 1 to %d", s.Name, s.Len())
	}
	return indexes, nil
}

const largestFile = 1 << 20

// Builtin names the suites that need no file.
var Builtin = []string{"quick", "acceptance"}

//go:embed builtin
var builtin embed.FS

// Load reads a file, or else a built-in suite. Overrides are options for every case.
func Load(name string, overrides plan.Settings) (*Suite, error) {
	text, err := read(name)
	if err != nil {
		return nil, err
	}
	s, err := parse(name, text, overrides)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return s, nil
}

func read(name string) ([]byte, error) {
	if known := strings.ToLower(name); slices.Contains(Builtin, known) {
		return builtin.ReadFile("builtin/" + known + ".toml")
	}
	text, err := bounded.ReadFile(name, largestFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no file %s, and the built-in suites are %s", name, strings.Join(Builtin, " and "))
	}
	return text, err
}

var ubertestOpening = regexp.MustCompile(`^\s*(\{|"?#\w*"?\s*:\s*")`)

func parse(name string, content []byte, overrides plan.Settings) (*Suite, error) {
	if sweep, err := overrides.Sweep(); err != nil {
		return nil, err
	} else if len(sweep.Axes) > 0 {
		return nil, fmt.Errorf("--%s takes one value here; list several in the file", sweep.Axes[0].Option.Name)
	}
	clean, err := tomlfile.Decode(content)
	if err != nil {
		return nil, err
	}
	s := &Suite{Name: text.Printable(filepath.Base(name)), overrides: overrides}
	if isUbertest(name, clean) {
		return s, s.readUbertest(clean)
	}
	return s, s.readTOML(clean)
}

// isUbertest goes by the opening of a file whose name does not tell.
func isUbertest(name, text string) bool {
	extension := strings.ToLower(filepath.Ext(name))
	return extension == ".test" || extension != ".toml" && ubertestOpening.MatchString(text)
}
