package history

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestFind(t *testing.T) {
	index := Index{Entries: []Entry{
		{ID: "1-abc", Label: "before", Group: "g1"}, {ID: "2-abd", Label: "before", Group: "g2"}, {ID: "3-xyz", Label: "bd", Group: "g2"}, {ID: "4-q", Label: "g1"},
	}}
	for name, want := range map[string]string{
		"1-abc": "1-abc ", "xy": "3-xyz ", "last": "4-q ", "last~3": "1-abc ", "before": "1-abc 2-abd ", "g2": "2-abd 3-xyz ", "bd": "3-xyz ",
		"ab": `"ab" is ambiguous`, "g1": `"g1" is ambiguous`, "last~4": "no run", "last~99999999999999999999": "no run", "none": "no run", "": "the name",
	} {
		found, err := index.Find(name)
		var got string
		for _, entry := range found {
			got += entry.ID + " "
		}
		if got != want && !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%q finds %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const one = `{"id":"a","status":"completed","spec":{"test":"write_bw"},"bits_per_second":5}`
	two := strings.Replace(one, `"a"`, `"b"`, 1)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(one + "\r\n" + two)
	_, record := sample(t)
	for text, want := range map[string]string{
		"\ufeff" + one + "\r\n\r\n" + two + "\r\n": "2 runs", wide: "2 runs", "[" + one + "," + two + "]": "2 runs",
		strings.ReplaceAll(one+two, ",", ",\n  "): "2 runs", one + one: "1 runs", `{"elapsed":1}` + one: "1 runs", string(record): "1 runs",
		"": "holds no run", one + "\n\n" + two[:30]: "line 3", "Test write_bw": "line 1", `{"schema":2,"status":1,"spec":1}`: "later bandscope",
	} {
		path := filepath.Join(t.TempDir(), "runs.json")
		must(t, os.WriteFile(path, []byte(text), 0o600))
		records, err := readResults(path)
		if got := fmt.Sprint(len(records), " runs ", err); !strings.Contains(got, want) || err == nil && !records[0].IsEvidence() {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func TestFilter(t *testing.T) {
	entry := Entry{Label: "Before", Used: "test=write_bw;size=4 KiB;qps=16"}
	for filter, want := range map[string]bool{"befo WRITE": true, "qps=16 size=4": true, "qps=": true, "qps=1": false, "before read": false} {
		if entry.Matches(filter) != want {
			t.Errorf("%q does not give %v", filter, want)
		}
	}
}
