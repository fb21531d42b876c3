// Package mesh tests many hosts against each other, and finds which of them is at fault.
package mesh

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/sync/errgroup"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/engine/run"
	"github.com/bandscope/bandscope/internal/lists"
)

const (
	// MostHosts keeps the cells of one rail within 48 MiB.
	MostHosts = 2048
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
	// Notes say what was taken from a file in a way that its owner may not expect.
	Notes []string
	seen  map[string]bool
}

// ReadHosts takes names and ranges, @FILE for a host file, or slurm for the current allocation.
func ReadHosts(text string) (_ []string, err error) {
	var hosts Hosts
	switch path, isFile := strings.CutPrefix(strings.TrimSpace(text), "@"); {
	case isFile:
		err = hosts.AddFile(path)
	case strings.EqualFold(path, "slurm"):
		err = hosts.AddAllocation()
	default:
		err = hosts.Add(text)
	}
	return hosts.Names, err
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

// mostVisits bounds the memory that hosts' facts take at one time.
const mostVisits = 64

// Visit describes each host, and gives take its facts or why it has none. take is called from many goroutines.
func Visit(ctx context.Context, pair run.Pair, hosts []string, take func(host int, facts model.Host, err error)) {
	var visits errgroup.Group
	visits.SetLimit(mostVisits)
	for i, host := range hosts {
		visits.Go(func() error {
			facts, err := describeHost(ctx, pair, host)
			take(i, facts, err)
			return nil
		})
	}
	_ = visits.Wait()
}

func describeHost(ctx context.Context, pair run.Pair, host string) (model.Host, error) {
	pair.From, pair.Peer = "", host
	return pair.PeerHost(ctx)
}

func activeCards(host model.Host) (cards []Card) {
	for _, device := range host.Devices {
		for _, port := range device.OwnPorts() {
			if port.Usable() {
				cards = append(cards, Card{device.Name, port.Number})
			}
		}
	}
	return cards
}

// commonCards are those that at least half of the hosts have, so that one that is down is blamed and not passed over.
func commonCards(counts map[Card]int, hosts int) []Card {
	maps.DeleteFunc(counts, func(_ Card, count int) bool { return 2*count < hosts })
	return slices.SortedFunc(maps.Keys(counts), Card.Compare)
}

// oneHost holds when two ends share a kernel and its addresses. Containers on one machine have addresses of their own.
func oneHost(ends [2]model.Host) bool {
	return ends[0].Boot != "" && ends[0].Boot == ends[1].Boot && slices.Equal(ends[0].Networks, ends[1].Networks)
}

// Examine is the doctor among many hosts: the odd ones out, and each host's own findings that are wrong.
func Examine(ctx context.Context, pair run.Pair, names []string) []doctor.Finding {
	traits, own := make([]doctor.Traits, len(names)), make([][]doctor.Finding, len(names))
	Visit(ctx, pair, names, func(i int, host model.Host, err error) {
		if err != nil {
			own[i] = []doctor.Finding{
				{Host: names[i], Check: "reach", Subject: "host", Status: doctor.Fail, Detail: err.Error()},
			}
			return
		}
		host.Name = names[i]
		traits[i] = doctor.TraitsOf(host)
		own[i] = lists.Filter(doctor.Examine(host), func(f doctor.Finding) bool { return f.Status.IsAmiss() })
	})
	findings := append(doctor.OddOnesOut(names, traits), slices.Concat(own...)...)
	slices.SortStableFunc(findings, func(a, b doctor.Finding) int {
		return slices.Index(names, a.Host) - slices.Index(names, b.Host)
	})
	return findings
}
