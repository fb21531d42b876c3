package export

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/compare"
	"github.com/bandscope/bandscope/internal/engine/run"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/store"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/units"
)

const (
	// mostOpen is the number of runs beyond which each starts folded.
	mostOpen = 3
	// All runs share allSpans, so that hundreds of long ones make a file that still opens at once.
	allSpans, fewestSpans = 10_000, 32
	// mostClusters is the number of meshes and acceptances in one report that have more than their findings.
	mostClusters = 3
)

// describeRuns is the report of anything but one mesh or acceptance.
func describeRuns(records []history.Record) document {
	d, hosts, pass := headOfRuns(records), hostsOf(records), wholePass(records)
	if pass != nil {
		d.headAsSuite(records, pass)
	}
	findings := slices.Concat(failedRuns(records), unfinished(pass), hosts.findings())
	d.add(findingsAnchor, findingsTitle, findingBlocks("", findings)...)
	d.add("results", "Results", resultBlocks(records, pass)...)
	if len(records) == 1 {
		d.add(runAnchor(0), "Figures", oneRun(records[0], hosts.namesOf(0), allSpans)...)
	} else {
		d.add("runs", "Runs", runBlocks(records, hosts)...)
	}
	d.add(inventoryAnchor, inventoryTitle, hosts.blocks()...)
	if runs := slices.DeleteFunc(slices.Clone(records), isCluster); len(runs) > 0 {
		d.add(coverageAnchor, coverageTitle, runCoverage(runs, pass)...)
		d.add(methodAnchor, methodTitle, runMethod(runs)...)
	}
	return d
}

func headOfRuns(records []history.Record) document {
	first := records[0]
	d := document{Kind: "Test report", Title: titleOf(first), About: aboutRun(first), Verdict: model.VerdictPassed}
	var reasons []reason
	failed := 0
	for _, places := range failuresAlike(records) {
		why := text.Printable(strings.Join(records[places[0]].Reasons(), " "))
		named := runsNamed(places)
		reasons = append(reasons, reason{named.Name + " " + named.Value, runAnchor(places[0]), why})
		d.Verdict, failed = model.VerdictFailed, failed+len(places)
	}
	d.explain(reasons)
	d.qualify(scopeOfRuns(records))
	if len(records) == 1 {
		d.Lead = []block{{Tiles: runTiles(first.Result)}}
		return d
	}
	d.Title = units.Several(len(records), "run")
	if !slices.ContainsFunc(records, func(r history.Record) bool { return r.Label != first.Label }) {
		d.Title += text.Printable(report.Known(", %s", first.Label))
	}
	d.About = text.Printable(report.Join(" · ", "The first started "+moment(first.Started), pairsOf(records)))
	d.Tally = fmt.Sprintf(", %d of %d runs", cmp.Or(failed, len(records)), len(records))
	return d
}

func runAnchor(place int) string { return fmt.Sprint("run-", place+1) }

func titleOf(r history.Record) string {
	return history.Title(r.Header) + text.Printable(report.Known(", %s", r.Label))
}

func aboutRun(r history.Record) string {
	return text.Printable(report.Join(" · ", "Started "+moment(r.Started), pairOf(r), "Record "+r.ID))
}

func pairOf(r history.Record) string { return report.Join(" → ", r.Hosts[0], r.Hosts[1]) }

// pairsOf names the hosts if all runs had the same.
func pairsOf(records []history.Record) string {
	pairs := lists.NonZero(lists.Distinct(lists.Map(records, pairOf)))
	if len(pairs) > 1 {
		return units.Several(len(pairs), "pair") + " of hosts"
	}
	return cmp.Or(pairs...)
}

func runTiles(r model.Result) (tiles []tile) {
	timed := r.Latency != nil && r.LatencyKind != model.Completion
	if r.BitsPerSecond > 0 && !timed {
		share := report.LinkShare(r.Setup, r.BitsPerSecond)
		tiles = append(tiles, tile{report.ThroughputTitle(r.Figures), units.BitRate(r.BitsPerSecond), share})
	}
	if r.Latency != nil {
		what := strings.ToLower(report.LatencyTitle(r.LatencyKind, r.Spec))
		tiles = append(tiles, tile{"Median", units.Duration(r.Latency.P50), what},
			tile{"99th percentile", units.Duration(r.Latency.P99), "the worst took " + units.Duration(r.Latency.Max)})
	}
	if r.MessagesPerSecond > 0 {
		lasted := units.Count(r.Messages) + " in " + units.Duration(r.Seconds*1e9)
		tiles = append(tiles, tile{"Message rate", units.MessageRate(r.MessagesPerSecond), lasted})
	}
	return tiles
}

func commandOf(r history.Record) string {
	return text.Printable(plan.Settings(r.Given).CommandOn(run.Pair{Peer: r.Peer, From: r.From, Launcher: r.Launcher}))
}

func resultBlocks(records []history.Record, pass *history.Pass) []block {
	if pass != nil {
		return []block{caseTable(records, pass)}
	}
	blocks := abBlocks(records)
	if plots := sweepPlots(records); plots != nil {
		blocks = append(blocks, block{Plots: plots})
	}
	if len(records) > 1 {
		blocks = append(blocks, summary(records))
	}
	return blocks
}

func runBlocks(records []history.Record, hosts *runHosts) (blocks []block) {
	spans, clusters := max(fewestSpans, allSpans/len(records)), lists.Count(records, isCluster)
	for i, r := range records {
		f := &fold{
			Anchor: runAnchor(i), Title: fmt.Sprintf("Run %d: %s: %s", i+1, titleOf(r), history.Outcome(r.Header)),
			Verdict: verdictOf(r), Open: len(records) <= mostOpen,
		}
		if isCluster(r) {
			f.Blocks = clusterOf(r).nested(f.Anchor+"-", clusters <= mostClusters)
			clusters--
		} else {
			f.Blocks = oneRun(r, hosts.namesOf(i), spans)
		}
		blocks = append(blocks, block{Fold: f})
	}
	return blocks
}

func oneRun(r history.Record, hosts string, spans int) []block {
	blocks := []block{{Aside: report.Join(" · ", text.Printable("Started "+moment(r.Started)+" · Record "+r.ID), hosts)}}
	for _, note := range text.PrintableAll(slices.Concat(r.Reasons(), r.Result.Notes)) {
		blocks = append(blocks, block{Note: note})
	}
	measured := printed(func(w io.Writer) error { return report.Result(w, r.Result) })
	command := commandOf(r)
	if sweep, err := plan.Settings(r.Given).Sweep(); err == nil {
		if server, client, caveat, err := sweep.Perftest(r.Peer); err == nil {
			command += "\n" + printableLines(strings.TrimSpace("# With perftest. "+caveat)+"\n# "+server+"\n# "+client)
		}
	}
	return append(blocks, block{Plots: runPlots(r, spans)}, block{Code: measured},
		block{Code: command})
}

func printableLines(lines string) string {
	return strings.Join(text.PrintableAll(strings.Split(strings.TrimRight(lines, "\n"), "\n")), "\n")
}

// printed is what something writes for a terminal, as printable lines.
func printed(write func(io.Writer) error) string {
	var lines strings.Builder
	_ = write(&lines) // A Builder takes all that is written.
	return printableLines(lines.String())
}

func summary(records []history.Record) block {
	names := lists.Map(varying(records), func(option spec.Option) string { return option.Name })
	names = slices.DeleteFunc(names, func(name string) bool { return name == "test" })
	t := newTable(slices.Concat([]string{"Run", "Test"}, names,
		[]string{"Throughput", "Rate", "Times", "p50", "p99", "Limit", "Status", "Verdict", "Label"})...)
	whole := func(words string) entry { return classed(unbroken, words) }
	for i, r := range records {
		test := r.Spec().Test
		if isCluster(r) {
			test = history.Title(r.Header) + ": " + history.Outcome(r.Header)
		}
		t.add(slices.Concat([]entry{{Text: fmt.Sprint(i + 1), Anchor: runAnchor(i)}, whole(test)},
			lists.Map(lists.Map(names, r.Used.Get), whole), lists.Map(summaryFigures(r.Result.Figures), whole),
			[]entry{whole(r.Result.Limit.Kind), whole(string(r.Status)), verdictEntry(verdictOf(r)), plain(r.Label)})...)
	}
	return t.block()
}

func verdictEntry(verdict model.Verdict) entry {
	return entry{Text: string(verdict), Class: string(verdict)}
}

func summaryFigures(f model.Figures) []string {
	var throughput, rate, times, p50, p99 string
	if f.BitsPerSecond > 0 {
		throughput, rate = units.BitRate(f.BitsPerSecond), units.MessageRate(f.MessagesPerSecond)
	}
	if f.Unconfirmed {
		throughput += " sent"
	}
	if f.Latency != nil {
		times = strings.ReplaceAll(string(f.LatencyKind), "_", " ")
		p50, p99 = units.Duration(f.Latency.P50), units.Duration(f.Latency.P99)
	}
	return []string{throughput, rate, times, p50, p99}
}

// varying lists the options that were given different values, and took them.
func varying(records []history.Record) []spec.Option {
	return slices.DeleteFunc(spec.Options(), func(option spec.Option) bool {
		name, first := option.Name, records[0]
		return !slices.ContainsFunc(records, func(r history.Record) bool {
			return r.Given[name] != first.Given[name] && r.Used.Get(name) != first.Used.Get(name)
		})
	})
}

// abBlocks passes over an A/B that has no usable run of one side among the records.
func abBlocks(records []history.Record) (blocks []block) {
	records = lists.Filter(records, func(r history.Record) bool { return r.Kind == store.AB })
	for _, runs := range lists.GroupBy(records, func(r history.Record) string { return r.Group }) {
		if comparison, err := compare.Sides(runs[0].Group, runs); err == nil && comparison.Usable() == nil {
			blocks = append(blocks, block{Heading: "A/B: " + text.Printable(comparison.Verdict)},
				block{Code: printed(comparison.Write)})
		}
	}
	return blocks
}
