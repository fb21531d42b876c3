package export

import (
	"encoding/csv"
	"encoding/xml"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/accept/accepttest"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/store"
)

func recordOf(a *accept.Acceptance) history.Record {
	return history.Record{Acceptance: a, Header: store.Header{
		ID: a.ID, Kind: store.Acceptance, Started: a.Started, Status: model.Completed, Verdict: a.Verdict, Brief: a.Brief,
	}}
}

func wantInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		_, rest, found := strings.Cut(text, part)
		if !found {
			t.Fatalf("%q is missing, or out of order", part)
		}
		text = rest
	}
}

func TestAnAcceptanceHasEveryPartInOrder(t *testing.T) {
	a := accepttest.Simulated(6, 4, true)
	for _, write := range []Format{HTML, markdown} {
		text := written(t, write, recordOf(a))
		wantInOrder(t, text, "Verdict: failed", "Faulty hosts", "Findings", "Evidence", "Fix", "--from", "Heat maps", "Load out",
			"below 90% of line", "All 80 links", "Inventory", "Gen5x8", "What was and was not tested", "Method")
		wantAll(t, text, "28.36.1010", "not reached", "leaf1", "No route to host")
	}
}

func TestAClusterThatCouldNotBeJudgedIsNotCalledFailed(t *testing.T) {
	c := accepttest.New(4, 2)
	c.Hosts[1].Cards[1].Loaded, c.Steps[3].LeftOut = 0, []string{"No room."}
	record := recordOf(c.Judged())
	wantAll(t, written(t, markdown, record), "## Verdict: unsure, 4 hosts, not all judged")
	wantAll(t, written(t, HTML, record), `"verdict unsure"><strong>Verdict: unsure, `)
}

func TestAClusterThatIsSlowEverywhereIsNotGreen(t *testing.T) {
	c := accepttest.New(4, 1)
	c.Hold(0.25, func(int, int, int) bool { return true })
	wantAll(t, written(t, markdown, recordOf(c.Judged())), "Links that are fine: 0 of 12", "| **99.", "25% of line")
}

func TestBandsHoldEachHostOnce(t *testing.T) {
	for _, hosts := range []int{2, 32, 33, 100, 1000} {
		for _, perLeaf := range []int{1, 3, 32, 5000} {
			for _, faulty := range []int{0, 2, hosts} {
				c, leaves, all := &cluster{}, []string{}, []int{}
				for host := range hosts {
					c.hosts, leaves = append(c.hosts, clusterHost{name: fmt.Sprint("n", host)}), append(leaves, fmt.Sprint(host/perLeaf))
					all = append(all, host)
				}
				c.faulty = all[hosts-faulty:]
				var held []int
				bands := c.newGrid(leaves).bands
				for _, b := range bands {
					held = append(held, b.hosts...)
				}
				if slices.Sort(held); len(bands) > mostBands || !slices.Equal(held, all) {
					t.Errorf("%d hosts, %d on a leaf and %d faulty: %d bands hold %d", hosts, perLeaf, faulty, len(bands), len(held))
				}
			}
		}
	}
}

func TestABlockShowsItsWorstLink(t *testing.T) {
	c := accepttest.New(40, 2)
	c.Hold(0.3, func(from, to, card int) bool { return from == 38 && to == 39 && card == 1 })
	page := written(t, HTML, meshOf(c.Judged()))
	if !regexp.MustCompile(`<td class="p" title="ssh://gpu39 → ssh://gpu40 on mlx5_1/1: 1[12]\d\.\d Gb/s">1[12]\d<`).MatchString(page) {
		t.Error("no cell has the bad link")
	}
}

const hostile = "=1+1 <script>x</script>\"><img src=x>\n# ``` | [a](b) *c* _d_ \x1b[2J]]>"

func hostileAcceptance() history.Record {
	c := accepttest.New(3, 1)
	host := &c.Hosts[1]
	host.Name, host.Address, host.Kernel = hostile, hostile, hostile
	host.Cards[0].Model, host.Cards[0].FarEnd, host.Cards[0].Slot = hostile, hostile+":1", hostile
	c.SlowSender(1)
	c.Steps[0].Method, c.Steps[0].LeftOut = hostile, []string{hostile}
	record := recordOf(c.Judged())
	record.Label = hostile
	return record
}

func TestHostileNamesInAClusterStayText(t *testing.T) {
	accepted := hostileAcceptance()
	for _, record := range []history.Record{accepted, meshOf(accepted.Acceptance)} {
		wantOnlyText(t, record)
		for _, row := range linkRows(t, record) {
			for column, cell := range row {
				if strings.HasPrefix(cell, "=") || strings.ContainsAny(cell, "\n\x1b") {
					t.Errorf("%s is %q", column, cell)
				}
			}
		}
		junitOf(t, record)
	}
}

func linkRows(t *testing.T, record history.Record) (rows []map[string]string) {
	t.Helper()
	var text strings.Builder
	if err := csvOfAll(&text, []history.Record{record}); err != nil {
		t.Fatal(err)
	}
	table, err := csv.NewReader(strings.NewReader(text.String())).ReadAll()
	if err != nil || len(table) < 2 {
		t.Fatal(err, table)
	}
	for _, cells := range table[1:] {
		row := map[string]string{}
		for i, name := range table[0] {
			row[name] = cells[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func TestCSVHasARowForEachLink(t *testing.T) {
	rows := linkRows(t, recordOf(accepttest.Simulated(3, 2, true)))
	slow := slices.IndexFunc(rows, func(row map[string]string) bool { return row["from"] == "gpu03" })
	got := fmt.Sprintf("%d %s %s %s %s %.4s %.4s %q", len(rows), rows[slow]["step"], rows[slow]["rail"], rows[slow]["from_leaf"],
		rows[slow]["grade"], rows[slow]["share_of_line"], rows[len(rows)-1]["latency_ns"][:2], rows[slow]["latency_ns"])
	if want := `24 bandwidth mlx5_0/1 leaf1 poor 0.45 19 ""`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	rows = linkRows(t, keptMesh(t))
	if last := rows[len(rows)-1]; len(rows) != 20 || last["grade"] != "gone" || last["bits_per_second"] != "" || last["remark"] == "" {
		t.Errorf("%d rows end in %v", len(rows), last)
	}
	mixed := []history.Record{keptMesh(t), sample(t)}
	if csvOfAll(io.Discard, mixed) == nil || junitOfAll(io.Discard, mixed) == nil {
		t.Error("a run passed for a mesh")
	}
}

type junitFile struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Cases    []struct {
		Name    string    `xml:"name,attr"`
		Failure *struct{} `xml:"failure"`
		Error   *struct{} `xml:"error"`
	} `xml:"testsuite>testcase"`
}

// junitOf checks the counts and the verdict, and gives the names of the cases that failed.
func junitOf(t *testing.T, record history.Record) (failed []string) {
	t.Helper()
	var text strings.Builder
	var file junitFile
	if err := junitOfAll(&text, []history.Record{record}); err != nil {
		t.Fatal(err)
	}
	if err := xml.Unmarshal([]byte(text.String()), &file); err != nil {
		t.Fatal(err)
	}
	errors := 0
	for _, c := range file.Cases {
		if c.Failure != nil {
			failed = append(failed, c.Name)
		} else if c.Error != nil {
			errors++
		}
	}
	passed := record.Verdict == model.VerdictPassed
	if file.Tests != len(file.Cases) || file.Failures != len(failed) || file.Errors != errors || passed != (failed == nil) || passed && errors > 0 {
		t.Errorf("the verdict is %s:\n%s", record.Verdict, text.String())
	}
	return failed
}

func TestJUnitAgreesWithTheJudge(t *testing.T) {
	faulty := accepttest.Simulated(8, 2, true)
	failed := junitOf(t, recordOf(faulty))
	for _, host := range faulty.Hosts {
		if slices.Contains(failed, host.Name) != (host.Verdict == model.VerdictFailed) {
			t.Errorf("%s is %q, and the failures are %v", host.Name, host.Verdict, failed)
		}
	}
	if got := junitOf(t, meshOf(faulty)); !slices.Equal(got, []string{"verdict", "ssh://gpu02", "ssh://gpu03"}) {
		t.Errorf("the mesh's failures are %v", got)
	}
	for _, change := range []func(*accepttest.Cluster){
		func(*accepttest.Cluster) {},
		func(c *accepttest.Cluster) {
			c.Check(1, "warn", "cpu-governor", "host", "it is powersave", "change it")
		},
		func(c *accepttest.Cluster) { c.Steps[len(c.Steps)-1].State = accept.Interrupted },
		func(c *accepttest.Cluster) {
			c.Hold(accepttest.Starved, func(from, _, _ int) bool { return from == 1 })
		},
		func(c *accepttest.Cluster) { c.Blame("switch", 0, 0, 1).Parts = []mesh.Part{{}} },
	} {
		c := accepttest.New(4, 1)
		change(c)
		a := c.Judged()
		junitOf(t, recordOf(a))
		junitOf(t, meshOf(a))
	}
}

func TestSeveralClustersShareAReport(t *testing.T) {
	records := slices.Repeat([]history.Record{recordOf(accepttest.Simulated(3, 1, true))}, mostClusters+1)
	page := written(t, HTML, append(records, sample(t))...)
	if got := strings.Count(page, "<h3>Heat maps</h3>"); got != mostClusters {
		t.Errorf("%d are given in full", got)
	}
	for _, link := range regexp.MustCompile(`href="#([^"]*)"`).FindAllStringSubmatch(page, -1) {
		if strings.Count(page, `id="`+link[1]+`"`) != 1 {
			t.Errorf("%s does not lead to one place", link[0])
		}
	}
	// A browser does not print what is within a closed details element.
	if strings.Count(page, "<details") != strings.Count(page, "</summary></details>") {
		t.Error("a fold holds more than its title")
	}
}
