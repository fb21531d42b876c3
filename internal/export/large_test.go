//go:build !race

package export

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/accept"
	"github.com/bandscope/bandscope/internal/accept/accepttest"
)

func TestSweeps(t *testing.T) {
	wantAll(t, written(t, HTML, swept(t, 1, 5)...), `aria-label="Throughput by tx-depth"`, "cq-mod changed too")
	page := written(t, HTML, swept(t, 20, 15)...)
	wantAll(t, page, "Throughput by size and tx-depth", "<title>512 KiB, 15: 300.0 Gb/s</title>")
	if cells := strings.Count(page, `"first cell"`); cells != 300 || len(page) > 6<<20 || strings.Contains(page, "NaN") || strings.Count(page, "<h3>Host ") != 1 {
		t.Errorf("%d cells in %d bytes", cells, len(page))
	}
}

func TestAThousandHostsMakeASmallPage(t *testing.T) {
	a := accepttest.Simulated(1000, 8, true)
	page := written(t, HTML, recordOf(a))
	if t.Logf("%d bytes", len(page)); len(page) > 5e6 {
		t.Error("that is too many")
	}
	wantAll(t, page, `<th class="faulty">gpu0003</th>`, "worst card of its block", "Left out: ", "<span>0007-1000]</span>")
	// The slow sender has more bad links than the table has room for.
	_, links, _ := strings.Cut(page, `<section id="links">`)
	links, _, _ = strings.Cut(links, "</section>")
	wantAll(t, links, ">gpu0002<", ">gpu0003<")
}

func TestHostsThatAllDifferAndFailMakeASmallPage(t *testing.T) {
	a := accepttest.Simulated(250, 8, false)
	for i := range a.Hosts {
		a.Hosts[i].Kernel, a.Hosts[i].Verdict = fmt.Sprint("6.8.", i), model.VerdictFailed
		a.Findings = append(a.Findings, accept.Finding{Status: "fail", Hosts: []string{a.Hosts[i].Name}, Summary: "is bad"})
	}
	wantAll(t, written(t, HTML, recordOf(a)), "last 50 of the 250 findings", "worst 100 of the 250 faulty hosts", "150 other kinds")
}
