package hosts

import "testing"

func TestSkipsFailUnderCI(t *testing.T) {
	for output, accepted := range map[string]bool{
		"--- PASS: TestA (0.00s)\nPASS\n":                                true,
		"--- PASS: TestA (0.00s)\n    --- SKIP: TestA/b (0.00s)\nPASS\n": false,
		"testing: warning: no tests to run\nPASS\n":                      false,
	} {
		if err := requireNoSkips(output); (err == nil) != accepted {
			t.Errorf("%q: got %v, want accepted=%v", output, err, accepted)
		}
	}
}
