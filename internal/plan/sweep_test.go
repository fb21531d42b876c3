package plan

import (
	"strings"
	"testing"
)

func TestParseValues(t *testing.T) {
	for _, c := range []struct{ option, text, want string }{
		{"qps", "1, 2,4,", "1|2|4"},
		{"size", "512..4k", "512 B|1 KiB|2 KiB|4 KiB"},
		{"qps", "1,3..13", "1|3|6|12"},
		{"rate", "1Gbit..2Gbit", "1 Gbit|2 Gbit"},
		{"inline", "auto,0", "auto|0 B"},
		{"cpus", "0,1", "0-1"},
		{"flow-label", "1;2,5", "1|2,5"},
		{"iterations", "1,000", "error: thousands"},
		{"qps", "8..2", "error: no doubling range"},
		{"sl", "0..7", "error: list the values"},
		{"transport", "rc..ud", "error: no doubling range"},
		{"qps", "1,,2", "error: whole number"},
	} {
		values, err := ParseValues(Option(c.option), c.text)
		if words, fails := strings.CutPrefix(c.want, "error: "); fails && (err == nil || !strings.Contains(err.Error(), words)) ||
			!fails && strings.Join(values, "|") != c.want {
			t.Errorf("%s %q gives %q (%v), want %s", c.option, c.text, values, err, c.want)
		}
	}
}

func FuzzParseValues(f *testing.F) {
	f.Add("2..8M,7")
	f.Add("1kmsg..1Gbit")
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"size", "rate", "duration", "cpus", "min-rate"} {
			values, _ := ParseValues(Option(name), text)
			for _, value := range values {
				if err := new(Sweep).Set(Option(name), value); err != nil {
					t.Errorf("%s %q holds a value that is refused: %v", name, text, err)
				}
			}
		}
	})
}
