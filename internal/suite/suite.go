// Package suite reads files that expand into many tests, runs those and judges them.
package suite

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/bandscope/bandscope/engine"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
)

const (
	largestFile = 1 << 20
	mostCases   = 1_000_000
	// caseDuration is that of a case that is given no end.
	caseDuration = 2 * time.Second
)

// Builtin names the suites that need no file.
var Builtin = []string{"quick", "acceptance"}

//go:embed builtin
var builtin embed.FS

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
	Spec  engine.Spec
	// Invalid says why no pair of hosts could run it.
	Invalid string
	// LinkShare is the least share of the link that passes, from 0 to 1.
	LinkShare float64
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
	return report.Printable(strings.Join(parts, ", "))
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
	indexes := make([]int, s.Len())
	for i := range indexes {
		indexes[i] = i + 1
	}
	return indexes
}

// Case makes the case with an index from 1 to Len.
func (s *Suite) Case(index int) Case {
	at, _ := slices.BinarySearchFunc(s.sets, index, func(of set, index int) int { return cmp.Compare(of.before+of.count, index) })
	of := s.sets[at]
	c := of.at(index - 1 - of.before)
	// libfabric has no queue pairs, and a case moved there would be lost with its thresholds.
	if strings.HasPrefix(s.overridden(engine.Spec{}).Transport, "ofi:") && !slices.Contains(c.telling, "qps") {
		c.Spec.QPs = 0
	}
	c.Index, c.Set, c.Spec = index, of.name, plan.Bounded(s.overridden(c.Spec).Applicable(), caseDuration)
	if err := c.Spec.Validate(); err != nil {
		c.Invalid = cmp.Or(c.Invalid, err.Error())
	}
	if plan.IsLatency(c.Spec) {
		c.LinkShare = 0
	}
	return c
}

func (s *Suite) overridden(given engine.Spec) engine.Spec {
	for name, value := range s.overrides {
		_ = plan.Option(name).Set(&given, value) // Load has tried it.
	}
	return given
}

// add appends a set whose axes have these lengths.
func (s *Suite) add(name string, line int, lengths []int, at func(int) Case) error {
	count := 1
	for _, length := range lengths {
		if count *= length; s.Len()+count > mostCases {
			break
		}
	}
	if s.Len()+count > mostCases {
		return faultAt(line, "with this set the suite is past the limit of %d cases", mostCases)
	}
	s.sets = append(s.sets, set{name, s.Len(), count, at})
	return nil
}

func faultAt(line int, format string, arguments ...any) error {
	return fmt.Errorf("line %d: "+format, append([]any{line}, arguments...)...)
}

// Load reads a file, or else a built-in suite. Overrides are options for every case.
func Load(name string, overrides plan.Settings) (*Suite, error) {
	file, err := open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, largestFile+1))
	if err != nil {
		return nil, err
	}
	s, err := parse(name, text, overrides)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return s, nil
}

func open(name string) (fs.File, error) {
	if known := strings.ToLower(name); slices.Contains(Builtin, known) {
		return builtin.Open("builtin/" + known + ".toml")
	}
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no file %s, and the built-in suites are %s", name, strings.Join(Builtin, " and "))
	}
	return file, err
}

var ubertestOpening = regexp.MustCompile(`^\s*(\{|"?#\w*"?\s*:\s*")`)

func parse(name string, text []byte, overrides plan.Settings) (*Suite, error) {
	if len(text) > largestFile {
		return nil, errors.New("it is past the limit of 1 MiB")
	}
	if sweep, err := overrides.Sweep(); err != nil {
		return nil, err
	} else if len(sweep.Axes) > 0 {
		return nil, fmt.Errorf("--%s takes one value here; list several in the file", sweep.Axes[0].Option.Name)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), text)
	if err != nil {
		return nil, err
	}
	s, clean := &Suite{Name: report.Printable(filepath.Base(name)), overrides: overrides}, lineEnds.Replace(string(text))
	if extension := strings.ToLower(filepath.Ext(name)); extension == ".test" || extension != ".toml" && ubertestOpening.MatchString(clean) {
		err = s.readUbertest(clean)
	} else {
		err = s.readTOML(clean)
	}
	return s, err
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
