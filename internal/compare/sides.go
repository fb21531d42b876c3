package compare

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/stats"
	"github.com/bandscope/bandscope/internal/store"
)

// A reader finds the runs of names, and remembers why some of them may be missing.
type reader struct {
	history.Index
	missing error
}

func newReader(index history.Index) *reader {
	r := &reader{Index: index}
	r.Depth, r.Warn = history.WithoutPlots, func(err error) {
		index.Warn(err)
		r.missing = cmp.Or(r.missing, errors.New("one of the runs cannot be read"))
	}
	return r
}

// Records passes over the acceptances that share a label with runs.
func (r *reader) Records(name string) ([]history.Record, error) {
	records, err := r.Index.Records(name)
	records = slices.DeleteFunc(records, func(record history.Record) bool { return record.Kind == store.Acceptance })
	if err == nil && len(records) == 0 {
		err = fmt.Errorf("%q is an acceptance, and no run", name)
	}
	return records, err
}

func (r *reader) checkWhole(name string, records []history.Record) {
	if history.IsFile(name) {
		return
	}
	for _, record := range records {
		r.missing = cmp.Or(r.missing, r.CheckWhole(name, record.Header))
	}
}

// Named compares the runs that two names stand for.
func Named(index history.Index, names [2]string) (Comparison, error) {
	var named [2][]history.Record
	r := newReader(index)
	for i, name := range names {
		var err error
		if named[i], err = r.Records(name); err != nil {
			return Comparison{}, err
		}
	}
	sides, note := r.widen(names, named)
	c, err := between(names, sides)
	if note != "" {
		c.Notes = append(c.Notes, note)
	}
	r.checkWhole(names[0], sides[0])
	r.checkWhole(names[1], sides[1])
	if c.ungateable = r.missing; overlap(sides) {
		c.ungateable = fmt.Errorf("%q and %q have runs in common", names[0], names[1])
	}
	return c, err
}

// widen lets a run stand for its sweep or its repeat. Names from one group must still stand for
// different runs, so each rule is narrower than the last.
func (r *reader) widen(names [2]string, named [2][]history.Record) (sides [2][]history.Record, note string) {
	rules := []func(run, other store.Header) bool{
		func(run, other store.Header) bool { return sameSetting(run, other, history.FlowLabel) },
		func(run, other store.Header) bool { return sameSetting(run, other, "") },
	}
	// An id picks one point out of a sweep, unless the other side is plainly a whole one.
	single := func(side int) bool { return standsForGroup(names[side], named[side]) }
	picksPoint := single(0) && single(1) && (!store.IsReserved(names[0]) || !store.IsReserved(names[1]))
	if !picksPoint && r.isSweep(names[0], named[0]) && r.isSweep(names[1], named[1]) {
		rules = slices.Insert(rules, 0, func(_, _ store.Header) bool { return true })
	}
	for _, belongs := range rules {
		for i := range names {
			sides[i] = named[i]
			if run := named[i][0]; single(i) {
				sides[i] = r.Load(r.Where(func(e store.Header) bool {
					return e.Group == run.Group && e.Peer == run.Peer && belongs(run.Header, e)
				}))
			}
		}
		if len(sides[0]) > 0 && len(sides[1]) > 0 && !overlap(sides) {
			return sides, ""
		}
	}
	if overlap(named) {
		return named, "A and B have runs in common."
	}
	return named, "A and B are from one repeat, so neither stands for the rest of it."
}

func standsForGroup(name string, records []history.Record) bool {
	return len(records) == 1 && records[0].Group != "" && name != records[0].Label && !history.IsFile(name)
}

// isSweep reports whether a name's runs, or the group of its one run, are of several settings. An A/B's
// are too, but a run of one names its side.
func (r *reader) isSweep(name string, records []history.Record) bool {
	first := records[0].Header
	differs := func(e store.Header) bool { return !sameSetting(first, e, history.FlowLabel) }
	if standsForGroup(name, records) {
		differsInGroup := func(e store.Header) bool { return e.Group == first.Group && differs(e) }
		return first.Kind != store.AB && slices.ContainsFunc(r.Headers, differsInGroup)
	}
	return slices.ContainsFunc(records, func(record history.Record) bool { return differs(record.Header) })
}

// sameSetting reports whether two runs were given the same options, but for one.
func sameSetting(a, b store.Header, ignored string) bool {
	within := func(some, all map[string]string) bool {
		for name, value := range some {
			if name != ignored && all[name] != value {
				return false
			}
		}
		return true
	}
	return within(a.Given, b.Given) && within(b.Given, a.Given)
}

func overlap(sides [2][]history.Record) bool {
	ofA := lists.Set(lists.Map(sides[0], history.Record.Identity))
	return slices.ContainsFunc(sides[1], func(record history.Record) bool { return ofA[record.Identity()] })
}

// ErrNotTwoSides is the cause when some runs are not one group of two settings.
var ErrNotTwoSides = errors.New("is not an A/B, nor another group of two settings")

// ABGroup is the group of a new A/B. A coin orders its runs, so its name tells which side opened it.
func ABGroup(aIsFirst bool) store.Group {
	order := history.OpenedByB
	if aIsFirst {
		order = "ab"
	}
	return store.Group{Kind: store.AB, ID: store.NewGroup().ID + "-" + order, Name: order}
}

// Within compares the two sides of the group that a name, or the run with that name, stands for.
func Within(index history.Index, name string) (Comparison, error) {
	r := newReader(index)
	records, err := r.Records(name)
	if err != nil {
		return Comparison{}, err
	}
	if group := records[0].Group; len(records) == 1 && group != "" && !history.IsFile(name) {
		records = r.Load(r.Where(func(e store.Header) bool { return e.Group == group }))
	}
	r.checkWhole(name, records)
	c, err := Sides(name, records)
	c.ungateable = r.missing
	return c, err
}

// Sides compares the two settings of one group. The runs of an A/B count in pairs, as in the console.
func Sides(name string, records []history.Record) (Comparison, error) {
	records = slices.Clone(records)
	slices.SortStableFunc(records, func(a, b history.Record) int { return a.Started.Compare(b.Started) })
	settings := bySetting(records, history.FlowLabel)
	if len(settings) == 1 {
		settings = bySetting(records, "")
	}
	outsideGroup := func(r history.Record) bool { return r.Group == "" || r.Group != records[0].Group }
	if len(settings) != 2 || slices.ContainsFunc(records, outsideGroup) {
		return Comparison{}, fmt.Errorf("%q %w", name, ErrNotTwoSides)
	}
	isAB := records[0].Kind == store.AB
	group, sides := records[0].Group, [2][]history.Record(settings)
	if isAB && records[0].GroupName == history.OpenedByB {
		slices.Reverse(sides[:])
	}
	names, paired := [2]string{group, group}, pairs(records, sides[0])
	if !isAB || paired[0] == nil {
		return between(names, sides)
	}
	c, err := between(names, paired)
	if err == nil {
		// The runs that have lost their pair still count against their side.
		c.records = sides
		c.Notes = c.notes()
		for i := range c.Points {
			c.Points[i].pair()
		}
		c.pair()
		c.Notes = append(c.Notes, "The two took turns, so the runs are compared in pairs.")
	}
	return c, err
}

func (p *Point) pair() {
	if p.measured() && len(p.A.figures) == len(p.B.figures) {
		p.setRatio(stats.Paired(p.A.figures, p.B.figures))
	}
}

// bySetting parts runs by the options that they were given, in the order of each setting's first run.
func bySetting(records []history.Record, ignored string) (settings [][]history.Record) {
	for _, record := range records {
		at := slices.IndexFunc(settings, func(runs []history.Record) bool {
			return sameSetting(runs[0].Header, record.Header, ignored)
		})
		if at < 0 {
			at, settings = len(settings), append(settings, nil)
		}
		settings[at] = append(settings[at], record)
	}
	return settings
}

// pairs keeps the pairs whose runs both completed. It gives none if a deleted run has put them out of step.
func pairs(records, ofA []history.Record) (sides [2][]history.Record) {
	isA := func(r history.Record) bool {
		return slices.ContainsFunc(ofA, func(a history.Record) bool { return a.ID == r.ID })
	}
	whole := func(r history.Record) bool { return r.HasFigure() && r.Status == model.Completed }
	for i := 1; i < len(records); i += 2 {
		a, b := records[i-1], records[i]
		if isA(a) == isA(b) {
			return [2][]history.Record{}
		} else if isA(b) {
			a, b = b, a
		}
		if whole(a) && whole(b) {
			sides[0], sides[1] = append(sides[0], a), append(sides[1], b)
		}
	}
	return sides
}
