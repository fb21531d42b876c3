package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/engine/run"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/store"
	"github.com/bandscope/bandscope/internal/subnetview"
	"github.com/bandscope/bandscope/internal/topology"
	"github.com/bandscope/bandscope/internal/units"
)

// The formats of --export.
const (
	ExportGraphviz = "graphviz"
	ExportSlurm    = "slurm"
)

// FewPorts is the most whose counters are read without being asked for.
const FewPorts = 1000

// Subnet is what the subnet commands share: where the map comes from, and what becomes of it.
type Subnet struct {
	// Open reaches the live subnet.
	Open func(context.Context) (topology.Fabric, error)
	Peer string
	// File is a dump and Record a discovery in the history. Either takes the place of the live subnet.
	File, Record string
	NameMap      string
	// Errors says whether to look for errors that grow. It is nil to do so on a small subnet.
	Errors *bool
	// Store is nil when nothing is to be saved.
	Store *store.Store
	Label string
	JSON  bool
}

// FabricOf opens the subnet at a port of the peer, or else of this host.
func FabricOf(pair run.Pair, device string, port int) func(context.Context) (topology.Fabric, error) {
	return func(ctx context.Context) (topology.Fabric, error) {
		return pair.Subnet(ctx, pair.Peer != "", device, port)
	}
}

// names refuses a map that was asked for and cannot be read. The system's must not stand in the way.
func (c Subnet) names() (topology.Names, error) {
	names, err := history.ReadNames(c.NameMap)
	if err != nil && c.NameMap == "" {
		report.Warn("%v; the nodes keep their own descriptions", err)
		return nil, nil
	}
	return names, err
}

// live discovers the subnet, and keeps the port open for some work.
func (c Subnet) live(ctx context.Context, work func(topology.Fabric, *topology.Subnet) error) error {
	names, err := c.names()
	if err != nil {
		return err
	}
	fabric, err := c.Open(ctx)
	if err != nil {
		return err
	}
	defer fabric.Close()
	var shown time.Time
	s, err := fabric.Discover(ctx, func(nodes int) {
		if time.Since(shown) > 100*time.Millisecond {
			shown = time.Now()
			showStatus("discovering: " + units.Several(nodes, "node"))
		}
	})
	showStatus("")
	if err == nil {
		s.Rename(names)
		err = work(fabric, s)
	}
	if errors.Is(err, context.Canceled) {
		return errors.New("it was stopped before it had read the subnet")
	}
	return err
}

// survey has a survey even with an error, if only its saving failed.
func (c Subnet) survey(ctx context.Context) (v subnetview.Survey, err error) {
	if c.File != "" || c.Record != "" {
		return c.saved()
	}
	err = c.live(ctx, func(fabric topology.Fabric, s *topology.Subnet) error {
		growth, err := c.growth(ctx, fabric, s)
		if err != nil {
			return err
		}
		v = subnetview.Survey{Subnet: s, Findings: doctor.ExamineSubnet(s, growth)}
		if c.Store == nil {
			return nil
		}
		discovery := history.NewDiscovery(s, v.Findings, c.Peer)
		discovery.Label = c.Label
		if err = discovery.Save(*c.Store); err == nil {
			v.Record = discovery.ID
		}
		return err
	})
	return v, err
}

func (c Subnet) saved() (v subnetview.Survey, _ error) {
	names, err := c.names()
	if err != nil {
		return v, err
	}
	if c.Record != "" {
		found, err := history.FindDiscovery(store.Default(), c.Record, report.WarnOf)
		if err == nil {
			found.Subnet.Rename(names)
		}
		return subnetview.Survey{Subnet: found.Subnet, Findings: found.Findings, Record: found.ID}, err
	}
	path := c.File
	if path == "-" {
		path = os.Stdin.Name()
	}
	s, err := history.ReadDump(path)
	if err != nil {
		return v, err
	}
	s.Rename(names)
	s.Notes = append(s.Notes, "A dump has no counters or managers, so those were not looked at.")
	return subnetview.Survey{Subnet: s, Findings: doctor.ExamineSubnet(s, nil)}, nil
}

type traffics = map[topology.End]topology.Traffic

// growth reads every cabled port twice, and notes on the subnet what it did not see.
func (c Subnet) growth(ctx context.Context, fabric topology.Fabric, s *topology.Subnet) (traffics, error) {
	ports := s.Cabled()
	if !*cmp.Or(c.Errors, new(len(ports) <= FewPorts)) {
		s.Notes = append(s.Notes, "Errors were not looked at; --errors reads every port twice.")
		return nil, nil
	}
	showStatus("reading the counters of " + units.Several(len(ports), "port"))
	defer showStatus("")
	first, err := fabric.Counters(ctx, s, ports)
	var second map[topology.End]topology.Counters
	if err == nil && len(first) > 0 {
		if err = pause(ctx, time.Second); err == nil {
			second, err = fabric.Counters(ctx, s, ports)
		}
	}
	if err != nil && (c.Errors != nil || ctx.Err() != nil) {
		return nil, err
	} else if err != nil {
		s.Notes = append(s.Notes, fmt.Sprintf("Errors were not looked at: %v.", err))
		return nil, nil
	}
	return growthBetween(s, first, second), nil
}

func growthBetween(s *topology.Subnet, first, second map[topology.End]topology.Counters) traffics {
	growth := topology.Growth(first, second)
	var unread, stuck []topology.End
	for _, end := range s.Cabled() {
		after := second[end]
		if _, isRead := growth[end]; !isRead {
			unread = append(unread, end)
		} else if slices.ContainsFunc(after.Saturated, func(name string) bool { return after.Errors[name] > 0 }) {
			stuck = append(stuck, end)
		}
	}
	notePorts(s, unread, "Errors were not looked at where a port did not answer: ")
	notePorts(s, stuck, "An error counter is stuck at its maximum, and shows no growth: ")
	if totals := largestTotals(s, second); totals != nil {
		s.Notes = append(s.Notes, "Errors since the counters were last cleared, which may be long ago: "+report.FirstFew(totals, 3)+".")
	}
	return growth
}

// largestTotals passes over the few errors that any link counts when it is plugged in.
func largestTotals(s *topology.Subnet, readings map[topology.End]topology.Counters) []string {
	const notable = 100
	largest := func(end topology.End) uint64 {
		return slices.Max(append(slices.Collect(maps.Values(readings[end].Errors)), 0))
	}
	ports := lists.Filter(s.Cabled(), func(end topology.End) bool { return largest(end) >= notable })
	slices.SortStableFunc(ports, func(a, b topology.End) int { return cmp.Compare(largest(b), largest(a)) })
	var totals []string
	for _, end := range ports {
		for _, name := range slices.Sorted(maps.Keys(readings[end].Errors)) {
			if count := readings[end].Errors[name]; count >= notable {
				totals = append(totals, fmt.Sprint(s.Name(end), " ", name, " ", count))
			}
		}
	}
	return totals
}

func notePorts(s *topology.Subnet, ports []topology.End, sentence string) {
	if ports != nil {
		s.Notes = append(s.Notes, sentence+report.FirstFew(lists.Map(ports, s.Name), 3)+".")
	}
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(length):
		return nil
	}
}

// Show prints the subnet and its findings, or else exports it.
func (c Subnet) Show(ctx context.Context, tree bool, export string) error {
	v, unsaved := c.survey(ctx)
	if v.Subnet == nil {
		return unsaved
	}
	var err error
	switch {
	case export == ExportGraphviz:
		err = v.Graphviz(os.Stdout)
	case export == ExportSlurm:
		err = v.Slurm(os.Stdout)
	case c.JSON:
		err = report.JSON(os.Stdout, v.Document())
	default:
		err = v.Print(os.Stdout, tree)
	}
	outcome := Outcome{Err: cmp.Or(err, unsaved), Incomplete: v.Subnet.IsPartial()}
	if export == "" {
		outcome.Missed = slices.ContainsFunc(v.Findings, doctor.SubnetFinding.Fails)
	} else if outcome.Incomplete {
		report.Warn("the map is partial; `bandscope subnet` says where")
	}
	return outcome.Exit()
}

// naming is for the dump or the record that a name stands for.
func (c Subnet) naming(name string) Subnet {
	if c.Record = name; history.IsFile(name) || name == "-" || strings.Contains(name, "/") {
		c.File, c.Record = name, ""
	}
	return c
}

// Diff compares two dumps or records, or one with the subnet as it is.
func (c Subnet) Diff(ctx context.Context, names []string) error {
	before, err := c.naming(names[0]).saved()
	if err != nil {
		return err
	}
	if len(names) > 1 {
		c = c.naming(names[1])
	}
	after, unsaved := c.survey(ctx)
	if after.Subnet == nil {
		return unsaved
	}
	comparison := subnetview.Compare(before.Subnet, after.Subnet)
	err = printEither(c.JSON, comparison.Document(), comparison.Print)
	outcome := Outcome{Err: cmp.Or(err, unsaved), Incomplete: before.Subnet.IsPartial() || after.Subnet.IsPartial()}
	outcome.Missed = slices.ContainsFunc(comparison.Changes, func(change topology.Change) bool {
		return change.Kind == topology.Unplugged || change.Kind == topology.Degraded || change.Kind == topology.Moved
	})
	return outcome.Exit()
}
