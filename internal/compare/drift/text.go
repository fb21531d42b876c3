package drift

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/units"
)

// These keep a large cluster on a screen or two. Its JSON has everything.
const mostEntries, mostValues = 20, 4

// Write prints the comparison for people.
func (c *Comparison) Write(w io.Writer) error {
	var out strings.Builder
	row := func(label string, lines ...string) {
		for _, line := range lists.Filter(lines, func(line string) bool { return line != "" }) {
			fmt.Fprintf(&out, "%-9s%s\n", label, text.Printable(line))
			label = ""
		}
	}
	row("A", c.A.words())
	row("B", c.B.words())
	row("Unlike", report.Known("The two measured different things: %s.", c.Unlike))
	row("Verdict", c.Verdict+": "+c.Brief)
	row("Worse", append(c.everywhereLines(slower), c.entryLines(c.Worse, "new")...)...)
	row("Better", append(c.everywhereLines(faster), c.entryLines(c.Better, "cleared")...)...)
	row("Came", c.Came)
	row("Changed", c.changeLines()...)
	row("Typical", lists.Map(lists.Filter(c.Typical, func(s Shift) bool { return !s.Everywhere }), Shift.words)...)
	row("Options", cmp.Or(joined(lists.Map(c.Options, report.Difference.Words)), "the same"))
	row("Notes", c.Notes...)
	if c.Gate != nil {
		row("Gate", c.Gate.Reason)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (s Side) words() string {
	return s.Name + ": " + report.Join(", ", s.Started.Local().Format(time.DateTime), string(s.Verdict), s.Brief)
}

const indent = "  "

// everywhereLines set the changes that all cards share beside the figures that moved on all.
func (c *Comparison) everywhereLines(direction string) []string {
	moved := lists.Filter(c.Typical, func(s Shift) bool { return s.Everywhere && s.direction() == direction })
	if moved == nil {
		return nil
	}
	lines := append([]string{"everywhere"}, lists.Map(moved, func(s Shift) string { return indent + s.words() })...)
	for _, change := range lists.Filter(c.Changes, func(change Change) bool { return change.Everywhere }) {
		lines = append(lines, indent+"changed: "+change.Words())
	}
	return lines
}

// likeness is the same for entries that one may speak for.
func (e Entry) likeness() string {
	const bandsForEachFold = 5
	figures := lists.Map(e.Figures, func(s Shift) string { return s.Figure })
	return fmt.Sprint(e.Went, e.Card == "", e.Findings, figures, e.Changes, math.Round(e.farthest()*bandsForEachFold))
}

// entryLines give like entries one block, with the figures of the first, which moved the most.
func (c *Comparison) entryLines(all []Entry, verb string) (lines []string) {
	blocks := lists.GroupBy(all, Entry.likeness)
	for _, like := range blocks[:min(len(blocks), mostEntries)] {
		first := like[0]
		lines = append(lines, placesWords(lists.Map(like, func(e Entry) place { return e.place })))
		if first.Went {
			lines = append(lines, indent+"missing: only A has it")
		}
		for _, f := range first.Findings {
			lines = append(lines, indent+verb+": "+f.Summary)
		}
		for _, figure := range first.Figures {
			lines = append(lines, indent+figure.words())
		}
		for _, change := range first.Changes {
			lines = append(lines, indent+"changed: "+change.Words())
		}
	}
	return append(lines, report.Known("and %d more, which --json lists", max(0, len(blocks)-mostEntries)))
}

// placesWords is such as "gpu[01-04] mlx5_0, mlx5_1; gpu07 mlx5_3".
func placesWords(places []place) string {
	var parts []string
	byHost := lists.GroupBy(places, func(p place) string { return p.Host })
	groups := lists.GroupBy(byHost, func(ofHost []place) string {
		_, cards := spreadOf(ofHost)
		return joined(cards)
	})
	for _, same := range groups[:min(len(groups), mostValues)] {
		hosts, cards := spreadOf(slices.Concat(same...))
		parts = append(parts, cmp.Or(report.Join(" ", hosts, joined(cards)), "the cluster"))
	}
	if len(groups) > mostValues {
		parts = append(parts, fmt.Sprintf("and others, %d in all", len(places)))
	}
	return strings.Join(parts, "; ")
}

// changeLines leave out the changes that stand beside an entry, and give one line to a fact with many values.
func (c *Comparison) changeLines() (lines []string) {
	entries := map[string][]place{}
	for _, entry := range slices.Concat(c.Worse, c.Better) {
		entries[entry.Host] = append(entries[entry.Host], entry.place)
	}
	isApart := func(at place) bool {
		return !slices.ContainsFunc(entries[at.Host], func(entry place) bool { return entry.covers(at) })
	}
	others := lists.Filter(c.Changes, func(change Change) bool {
		return change.Everywhere || slices.ContainsFunc(change.places, isApart)
	})
	for _, ofFact := range lists.GroupBy(others, func(change Change) string { return change.Name }) {
		if len(ofFact) <= mostValues {
			lines = append(lines, lists.Map(ofFact, Change.line)...)
			continue
		}
		whole := changeOf(ofFact[0].Difference, lists.FlatMap(ofFact, func(c Change) []place { return c.places }))
		lines = append(lines, fmt.Sprintf("%s on %s, such as %s → %s on %s",
			whole.Name, whole.counted(), whole.A, whole.B, placesWords(ofFact[0].places)))
	}
	if len(c.Changes) == 0 {
		return []string{"nothing in the inventory, as far as both sides tell"}
	}
	return lines
}

func (c Change) counted() string {
	if c.Cards == nil {
		return units.Several(c.Count, "host")
	}
	return units.Several(c.Count, "card")
}

func (c Change) line() string {
	if c.Everywhere {
		return c.Words() + " on all " + c.counted()
	}
	return c.Words() + " on " + placesWords(c.places)
}
