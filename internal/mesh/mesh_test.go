package mesh

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/run"
)

func TestRanges(t *testing.T) {
	for text, want := range map[string]string{
		"node[08-10,20] a,A": "node08 node09 node10 node20 a", "ssh://r[1-2]n[1, 3]": "ssh://r1n1 ssh://r1n3 ssh://r2n1 ssh://r2n3",
		"[::1]:[7-8]": "[::1]:7 [::1]:8", "n[3-1]": "rising numbers", "n[1-": "not closed", "n[1-99999][1-99999]": "limit of 2048",
		strings.Repeat("[1]", 300000): "limit of 16 KiB",
	} {
		var hosts Hosts
		err := hosts.Add(text)
		if got := strings.Join(hosts.Names, " "); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q gives %.80q, %v; want %q", text, got, err, want)
		}
	}
}

func TestHostFileAsPeopleKeepIt(t *testing.T) {
	var hosts Hosts
	err := hosts.addLines("\ufeff# rack 1\r\na slots=8 max_slots=8\r\n\r\n  b\tslots = 2 # spare\r\na\rc[1, 2 ]\nd 8\ne 16 all.q@e UNDEFINED\n 127.0.0.1 4")
	if got := strings.Join(hosts.Names, " "); got != "a b c1 c2 d e 127.0.0.1" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if err := new(Hosts).addLines("# none yet\n"); err == nil {
		t.Error("a file without a host was taken")
	}
}

func TestHostFileInUTF16(t *testing.T) {
	for _, text := range []string{"\xff\xfea\x00\r\x00\n\x00b\x00", "\xfe\xff\x00a\x00\n\x00b"} {
		var hosts Hosts
		if err := hosts.addLines(text); err != nil || !slices.Equal(hosts.Names, []string{"a", "b"}) {
			t.Errorf("%q gives %q, %v", text, hosts.Names, err)
		}
	}
}

func FuzzHosts(f *testing.F) {
	f.Add("n[01-16,20]x[1-2] slots=8\n[::1]:5 # c")
	for text := range hostFiles {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var hosts Hosts
		if err := hosts.addLines(text); err == nil && slices.ContainsFunc(hosts.Names, isNoHost) {
			t.Errorf("it took %q", hosts.Names)
		}
		if len(hosts.Names) > MostHosts || len(hosts.seen) != len(hosts.Names) {
			t.Errorf("%d names, %d of them distinct", len(hosts.Names), len(hosts.seen))
		}
	})
}

func TestPairsMeetOnceInDisjointSteps(t *testing.T) {
	for hosts := 2; hosts < 40; hosts++ {
		for _, pattern := range []Pattern{AllPairs, Quick, Bisection} {
			seen, met := map[Link]bool{}, map[int]bool{}
			for step := range pattern.Steps(hosts) {
				busy := map[int]bool{}
				for _, l := range pattern.step(hosts, step) {
					if seen[l] || busy[l.From] || busy[l.To] || l.From == l.To {
						t.Fatalf("%s of %d: step %d repeats %v or one of its hosts", pattern, hosts, step, l)
					}
					seen[l], busy[l.From], busy[l.To], met[l.From] = true, true, true, true
				}
			}
			if pattern == AllPairs && len(seen) != hosts*(hosts-1) || pattern == Quick && len(met) != hosts {
				t.Errorf("%s of %d has %d links among %d hosts", pattern, hosts, len(seen), len(met))
			}
		}
	}
}

// simulate runs a mesh of eight hosts whose links have a figure of 100, or 50 where slow says so.
func simulate(pattern Pattern, cards []string, slow func(from, to, card string) bool) *Map {
	r := &Run{Config: Config{Hosts: strings.Split("abcdefgh", ""), Pattern: pattern}}
	r.test = func(_ context.Context, s model.Spec, pair run.Pair) (result model.Result) {
		result.BitsPerSecond = 100
		if slow(pair.From, pair.Peer, s.Device) {
			result.BitsPerSecond = 50
		}
		return result
	}
	r.found = Map{Hosts: r.Hosts, Pattern: pattern, Threshold: UsualBandwidthShare, Gone: make([]string, 8)}
	for _, card := range cards {
		r.found.Rails = append(r.found.Rails, newRail(card, 1, 8))
	}
	r.runAll(context.Background())
	return &r.found
}

func TestBlame(t *testing.T) {
	one, two := []string{""}, []string{"x", "y"}
	for _, c := range []struct {
		cards []string
		slow  func(from, to, card string) bool
		want  string
	}{
		{one, func(_, _, _ string) bool { return false }, ""},
		{one, func(from, to, _ string) bool { return from == "c" || to == "c" }, "host[c]"},
		{one, func(from, _, _ string) bool { return from == "c" }, "direction[c]"},
		{one, func(from, to, _ string) bool { return from+to == "cd" || from+to == "dc" }, "pair[c d]"},
		{one, func(from, to, _ string) bool { return from+to == "dc" }, "direction[d c]"},
		{one, func(from, to, _ string) bool {
			return strings.Contains(from+to, "a") || from+to == "gh" || from+to == "hg"
		}, "host[a] pair[g h]"},
		{two, func(from, to, card string) bool { return card == "y" && strings.Contains(from+to, "c") }, "card[c]y/1"},
		{two, func(from, to, _ string) bool { return strings.Contains(from+to, "c") }, "host[c]"},
	} {
		for _, pattern := range []Pattern{AllPairs, Quick} {
			var got []string
			for _, blame := range simulate(pattern, c.cards, c.slow).Blames {
				got = append(got, fmt.Sprint(blame.Kind, blame.Hosts, blame.Card))
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("%s blames %q, want %q", pattern, got, c.want)
			}
		}
	}
}

func TestAnOutlierThatIsFineAloneIsNotBlamed(t *testing.T) {
	runs := 0
	m := simulate(Ring, []string{""}, func(from, _, _ string) bool {
		if from != "c" {
			return false
		}
		runs++
		return runs == 1
	})
	if len(m.Blames) > 0 || runs != 2 || !slices.Contains(m.Summary(), "Nothing is at fault.") {
		t.Errorf("after %d runs: %q", runs, m.Summary())
	}
}

func TestSumAndFairness(t *testing.T) {
	m := simulate(ManyToOne, []string{""}, func(from, _, _ string) bool { return from == "b" })
	if want := (Total{Tests: 7, BitsPerSecond: 650, Fairness: 650.0 * 650 / (7 * 62500)}); len(m.Blames) > 0 || !slices.Equal(m.Totals, []Total{want}) {
		t.Errorf("got %v and %v, want %v", m.Totals, m.Blames, want)
	}
}

func TestSlowerPortsAreJudgedAmongThemselves(t *testing.T) {
	m, rail := &Map{Threshold: UsualBandwidthShare, Gone: make([]string, 3)}, newRail("", 0, 3)
	rail.Rates = []float32{400, 400, 100}
	for l, figure := range map[Link]float32{{0, 1}: 390, {0, 2}: 97, {2, 0}: 96, {2, 1}: 80} {
		rail.set(l, outcome{figure: figure})
	}
	if m.Grade(rail, Link{0, 2}) != Fine || m.Grade(rail, Link{2, 1}) != Low {
		t.Errorf("typical: %v", rail.Typical)
	}
}

func TestOneBadLinkShowsAmong512HostsAndIsKept(t *testing.T) {
	m := &Map{Hosts: make([]string, 512), Gone: make([]string, 512), Threshold: UsualBandwidthShare, Rails: []*Rail{newRail("", 0, 512)}}
	for _, l := range Ring.step(512, 0) {
		m.Rails[0].set(l, outcome{figure: 100})
	}
	m.Rails[0].set(Link{300, 77}, outcome{figure: 10})
	stored, _ := json.Marshal(m)
	var again Map
	if err := json.Unmarshal(stored, &again); err != nil {
		t.Fatal(err)
	}
	// The legend has the glyph too.
	if text := again.Text(30); strings.Count(text, Poor.Glyph()) != 2 || text != m.Text(30) || strings.Count(text, "\n") > 33 {
		t.Errorf("want one poor block in:\n%s", text)
	}
}
