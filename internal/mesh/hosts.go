// Package mesh tests many hosts against each other, and finds which of them is at fault.
package mesh

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	encodings "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/bandscope/bandscope/internal/bounded"
)

const (
	// MostHosts keeps the cells of one rail within 48 MiB.
	MostHosts       = 2048
	largestHostFile = 1 << 20
	// longestWord has room for a range that lists every host, and bounds the memory that expanding one takes.
	longestWord = 16 << 10
)

var (
	errTooMany = fmt.Errorf("that is past the limit of %d hosts", MostHosts)
	// Brackets with a colon in them hold an IPv6 address.
	rangePattern = regexp.MustCompile(`\[[^\]:]*\]`)
)

// Hosts is a list that names each host once, in the order in which they first came.
type Hosts struct {
	Names []string
	seen  map[string]bool
}

// Add reads names and ranges such as node[01-16,20], parted by commas or spaces.
func (h *Hosts) Add(text string) error {
	for _, word := range words(text) {
		if len(word) > longestWord {
			return fmt.Errorf("%.80q: a name or range is past the limit of 16 KiB", word)
		}
		budget := 4 * MostHosts
		if err := h.expand(word, &budget); err != nil {
			return fmt.Errorf("%.80q: %w", word, err)
		}
	}
	return nil
}

// words parts text at the commas and spaces that are outside brackets.
func words(text string) []string {
	inside := false
	return strings.FieldsFunc(text, func(r rune) bool {
		if r == '[' || r == ']' {
			inside = r == '['
		}
		return !inside && (r == ',' || unicode.IsSpace(r))
	})
}

// expand spends from a budget, since a range may name one host over and over.
func (h *Hosts) expand(word string, budget *int) error {
	*budget--
	if *budget < 0 {
		return errTooMany
	}
	at := rangePattern.FindStringIndex(word)
	if at == nil {
		return h.addOne(word)
	}
	for part := range strings.SplitSeq(word[at[0]+1:at[1]-1], ",") {
		from, to, isRange := strings.Cut(part, "-")
		from = strings.TrimSpace(from)
		if !isRange {
			to = from
		}
		first, firstErr := strconv.ParseUint(from, 10, 31)
		last, lastErr := strconv.ParseUint(strings.TrimSpace(to), 10, 31)
		if firstErr != nil || lastErr != nil || first > last {
			return errors.New("a range has rising numbers, as in node[01-16,20]")
		}
		for number := first; number <= last; number++ {
			if err := h.expand(fmt.Sprintf("%s%0*d%s", word[:at[0]], len(from), number, word[at[1]:]), budget); err != nil {
				return err
			}
		}
	}
	return nil
}

func (h *Hosts) addOne(name string) error {
	switch key := strings.ToLower(name); {
	case strings.Count(name, "[") != strings.Count(name, "]"):
		return errors.New("a bracket is not closed")
	case h.seen[key]:
	case len(h.Names) == MostHosts:
		return errTooMany
	default:
		if h.seen == nil {
			h.seen = map[string]bool{}
		}
		h.Names, h.seen[key] = append(h.Names, name), true
	}
	return nil
}

// AddFile reads a host file.
func (h *Hosts) AddFile(path string) error {
	text, err := bounded.ReadFile(path, largestHostFile)
	if err != nil {
		return err
	}
	if err := h.addLines(string(text)); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// settingPattern matches what MPI and schedulers keep after a name, such as slots=8 or a bare count.
var settingPattern = regexp.MustCompile(`\s[\w-]+\s*=.*|\s\d+(\s[^\]]*)?$`)

func (h *Hosts) addLines(text string) error {
	// Windows PowerShell saves text as UTF-16.
	text, _, err := transform.String(encodings.BOMOverride(transform.Nop), text)
	if err != nil {
		return err
	}
	text = strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n").Replace(text)
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		if err := h.Add(settingPattern.ReplaceAllString(strings.TrimSpace(line), "")); err != nil {
			return fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	if h.Names == nil {
		return errors.New("it names no host")
	}
	return nil
}

// AddAllocation takes the nodes of the Slurm job that this process is in.
func (h *Hosts) AddAllocation() error {
	var nodes Hosts
	if err := nodes.Add(os.Getenv("SLURM_JOB_NODELIST")); err != nil {
		return fmt.Errorf("SLURM_JOB_NODELIST: %w", err)
	}
	if nodes.Names == nil {
		return errors.New("this is no Slurm job; run it inside salloc or sbatch")
	}
	return h.Add("slurm://" + strings.Join(nodes.Names, " slurm://"))
}
