package export

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/compare"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/store"
)

func sample(t *testing.T) history.Record {
	t.Helper()
	record, err := history.Load(store.Store{Folder: "../store/testdata"}, "format-1")
	if err != nil {
		t.Fatal(err)
	}
	return record
}

func written(t *testing.T, write Format, records ...history.Record) string {
	t.Helper()
	var text strings.Builder
	if err := write(&text, records); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing", part)
		}
	}
}

func swept(t *testing.T, sizes, depths int) (records []history.Record) {
	t.Helper()
	base := sample(t)
	for i := range sizes * depths {
		result := base.Result
		result.Spec.Size, result.Spec.TxDepth, result.Spec.CQMod, result.BitsPerSecond = 1<<(i/depths), 1+i%depths, 1+i%depths, float64(1+i)*1e9
		records = append(records, history.NewRecord(result.Spec, "", result, base.Series))
	}
	return records
}

func TestCSV(t *testing.T) {
	var text bytes.Buffer
	rows, result := NewCSV(&text), model.Result{}
	result.Spec = model.Spec{Test: "send_bw", Size: 65536, Duration: 1500 * time.Millisecond, Inline: new(0), Rate: model.Rate{BitsPerSecond: 4e10}, Verify: true}
	result.Local.Host = "@SUM(1)"
	labels := map[string]string{"=1+1": "'=1+1", "\t-2": "' -2", "a;+b": "a;'+b", "a,\"b\"\nc": `a,"b" c`, "": ""}
	for label, safe := range labels {
		if err := rows.Row(label, result); err != nil {
			t.Fatal(err)
		}
		table, err := csv.NewReader(strings.NewReader(text.String())).ReadAll()
		if err != nil || strings.Count(text.String(), "local_host") != 1 {
			t.Fatal(err, text.String())
		}
		got := map[string]string{}
		for i, name := range table[0] {
			got[name] = table[len(table)-1][i]
		}
		want := maps.Clone(got)
		for _, option := range spec.Options() {
			want[option.Name] = ""
		}
		maps.Copy(want, map[string]string{
			"label": safe, "local_host": "'@SUM(1)", "test": "send_bw", "size": "65536", "duration": "1.5", "inline": "0", "rate": "40000000000",
			"rate_unit": "bits_per_second", "verify": "on", "lost": "", "bits_per_second": "", "latency_p999_ns": "",
		})
		if !maps.Equal(got, want) || len(got) != len(table[0]) {
			t.Errorf("got %v\nwant %v", got, want)
		}
	}
}

func TestHostileTextStaysText(t *testing.T) {
	r := sample(t)
	r.Label, r.Peer, r.Result.Local.Host, r.Result.Hosts[0].Name, r.Result.Notes = hostile, hostile, hostile, hostile, []string{hostile}
	wantOnlyText(t, r, r)
	wantAll(t, written(t, markdown, r, r), "&lt;script&gt;", `\| \[a\](b)`)
}

func wantOnlyText(t *testing.T, records ...history.Record) {
	t.Helper()
	if found := regexp.MustCompile("<script|<img|\x1b|url\\(|href=\"[^#]|ZgotmplZ").FindString(written(t, HTML, records...)); found != "" {
		t.Errorf("the HTML holds %q", found)
	}
	fence := ""
	for line := range strings.Lines(written(t, markdown, records...)) {
		switch {
		case fence != "" && strings.HasPrefix(line, fence):
			fence = ""
		case fence == "" && strings.HasPrefix(line, "```"):
			fence = strings.TrimSpace(line)
		case fence == "" && regexp.MustCompile("<|\x1b|[^\\\\][`*\\[]| _d").MatchString(cellMarks.ReplaceAllString(line, "|")):
			t.Errorf("markup in %q", line)
		}
	}
}

// cellMarks are the report's own emphasis of a figure or a cell.
var cellMarks = regexp.MustCompile(`\*+[\d.]+\*+|\| \*\*|\*\* \|`)

// csvRow has a result's cells by the names of their columns.
func csvRow(t *testing.T, result model.Result) map[string]string {
	t.Helper()
	var text bytes.Buffer
	if err := NewCSV(&text).Row("", result); err != nil {
		t.Fatal(err)
	}
	table, err := csv.NewReader(&text).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	row := map[string]string{}
	for i, name := range table[0] {
		row[name] = table[1][i]
	}
	return row
}

func TestTheTailAndTheIdleProbeShowOnlyWhereMeasured(t *testing.T) {
	r := sample(t)
	measured := map[string]string{
		"latency_p9999_ns": "11", "probe_p9999_ns": "12", "probe_idle_min_ns": "1", "probe_idle_p50_ns": "2",
		"probe_idle_p99_ns": "3", "probe_idle_p999_ns": "4", "probe_idle_p9999_ns": "5", "probe_idle_max_ns": "6",
		"probe_idle_mean_ns": "7", "probe_idle_stddev_ns": "8",
	}
	if text := written(t, markdown, r); strings.Contains(text, "p99.99") {
		t.Errorf("a record without them gives:\n%s", text)
	}
	without := csvRow(t, r.Result)
	r.Result.Latency.P9999, r.Result.Probe.P9999 = 11, 12
	r.Result.ProbeIdle = &model.Latency{Min: 1, P50: 2, P99: 3, P999: 4, P9999: 5, Max: 6, Mean: 7, Stddev: 8}
	with := csvRow(t, r.Result)
	for column, want := range measured {
		if without[column] != "" || with[column] != want {
			t.Errorf("%s is %q and then %q, want nothing and then %s", column, without[column], with[column], want)
		}
	}
	for _, write := range []Format{HTML, markdown} {
		wantAll(t, written(t, write, r), "p99.99", "  idle      1 ns", "  loaded  ")
	}
}

func TestContent(t *testing.T) {
	r := sample(t)
	r.Result.Ceiling, r.Result.Hosts[0].LockedMemory = 1e11, new(uint64(1<<20))
	r.Series.Spans[1].Low = 0
	page := written(t, HTML, r)
	for _, text := range []string{page, written(t, markdown, r)} {
		wantAll(t, text, "bandscope run write_bw -s 4KiB -D 300ms -t 16 --probe", "Limit ", "null0  firmware")
		if warning := strings.Index(text, "locked memory is limited"); warning < 0 || warning > strings.Index(text, "verbs can open") || strings.Contains(text, "governor") {
			t.Errorf("the warning is not first, or a check has no facts:\n%s", text)
		}
	}
	wantAll(t, page, `<path class="first band"`, `<path class="ceiling"`, "Probe: Round trip, over time", `aria-label="Probe: Round trip"`, `aria-label="Completion time, depth 16"`)
	r.Result.Spec.Transport = "tcp"
	if strings.Contains(written(t, HTML, r), "memlock") {
		t.Error("a TCP run has RDMA findings")
	}
}

func TestHgrm(t *testing.T) {
	r := sample(t)
	text := written(t, hgrm, r)
	match := regexp.MustCompile(`(\S+) +0\.500000`).FindStringSubmatch(text)
	if median, _ := strconv.ParseFloat(match[1], 64); math.Abs(median*1000/r.Result.Probe.P50-1) > 0.01 {
		t.Errorf("the median is %v µs, want %v ns", median, r.Result.Probe.P50)
	}
	wantAll(t, text, fmt.Sprintf(" %d]", r.Result.Probe.Samples))
	other := sample(t)
	other.Result.Probe = nil
	if hgrm(io.Discard, []history.Record{r, other}) == nil || hgrm(io.Discard, []history.Record{{}}) == nil {
		t.Error("mixed or absent times made a distribution")
	}
}

func TestReportOfAnABHasItsVerdict(t *testing.T) {
	var records []history.Record
	group := compare.ABGroup(true)
	for i, record := range slices.Repeat(swept(t, 1, 2), 3) {
		record.ID = fmt.Sprint(i)
		record.Join(group)
		records = append(records, record)
	}
	for _, write := range []Format{HTML, markdown} {
		wantAll(t, written(t, write, records...), "A/B: better: throughput", "B/A 2.000 (2.000 to 2.000)", "tx-depth 1 → 2")
	}
}

// Scripts pick columns by their places, so a new one goes at the end.
func TestCSVColumnsKeepTheirPlaces(t *testing.T) {
	header, err := os.ReadFile("testdata/columns.csv")
	var text bytes.Buffer
	if err = errors.Join(err, NewCSV(&text).Row("", model.Result{})); err != nil || !bytes.HasPrefix(text.Bytes(), bytes.TrimSpace(header)) {
		t.Errorf("%v; is a new option missing from laterOptions?\n%s", err, text.String())
	}
}

func TestASuiteThatEndedEarlyDoesNotPassOnItsRuns(t *testing.T) {
	r := sample(t)
	r.Join(store.Group{Kind: store.Suite, ID: "suite-quick-1", Name: "quick"})
	wantAll(t, written(t, markdown, r), "Verdict: passed", "not the verdict of the whole suite")
	r.Pass = &history.Pass{Verdict: model.VerdictFailed, Runs: []string{r.ID}, Cases: []history.Case{
		{Index: 1, Verdict: "unsupported", Cause: "tcp has no read", Skipped: true}, {Index: 2, Verdict: "passed"},
		{Index: 3, Verdict: "not_run"}, {Index: 4, Verdict: "not_run"},
	}}
	wantAll(t, written(t, markdown, r), "suite quick", "Verdict: failed, with 1 of 4 cases passed", "--only 3-4",
		"| 2 | passed | write_bw", "1 case (1) unsupported, and optional: tcp has no read")
}

func TestRunsThatFailAlikeAreOneFinding(t *testing.T) {
	records := swept(t, 1, 4)
	for _, place := range []int{0, 1, 3} {
		r := &records[place]
		r.Verdict, r.Result.Verdict, r.Result.Status, r.Result.Error = model.VerdictFailed, model.VerdictFailed, model.Failed, "it broke"
	}
	text := written(t, markdown, records...)
	if wantAll(t, text, "failed, 3 of 4 runs", "- Runs 1-2,4: ", "and 2 other runs did not pass"); strings.Contains(text, "### 2. fail") {
		t.Error("there is a second finding")
	}
}
