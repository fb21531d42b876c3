package nullverbs

import (
	"strings"
	"testing"
)

func TestLogAddsUpBothModes(t *testing.T) {
	log, err := parseLog("1 2 3 4 5 6 7\n10 20 30 40 50\n")
	if err != nil {
		t.Fatal(err)
	}
	if got, want := log.Total(), (Counts{11, 22, 33, 44, 55, 6, 7}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestLogNamesTheBadLine(t *testing.T) {
	for _, line := range []string{"1 2", "1 2 3 4 x", "1 2 3 4 -5", "\n"} {
		if _, err := parseLog("1 2 3 4 5\n" + line); err == nil || !strings.Contains(err.Error(), "line 2") {
			t.Errorf("%q gave %v, want an error on line 2", line, err)
		}
	}
}

func FuzzLog(f *testing.F) {
	f.Add("1 2 3 4 5 6 7\n1 2 3 4 5")
	f.Fuzz(func(t *testing.T, text string) {
		log, err := parseLog(text)
		if ended := strings.Count(text, "\n"); err == nil && len(log) != ended && len(log) != ended+1 {
			t.Errorf("%d entries from %d lines", len(log), ended)
		}
	})
}
