package fakekernel_test

import (
	"regexp"
	"testing"
)

// The numbers are those of ibv_wc_status and ibv_event_type.
func TestFaultsAreNamed(t *testing.T) {
	onEachCard(t, func(t *testing.T, h host) {
		for switches, named := range map[string]string{
			"FAIL_REQUEST=50 FAIL_STATUS=4":  "local protection error",
			"FAIL_REQUEST=50 FAIL_STATUS=13": "RNR retry counter exceeded",
			// Either end may be the first to see this one.
			"FAIL_RECEIVE=50 FAIL_STATUS=1": "local length error|remote invalid request error",
			"EVENT_AT=50 EVENT=0":           "CQ error",
			"EVENT_AT=50 EVENT=8":           "local catastrophic error",
			"CORRUPT=50":                    "verification failed",
		} {
			t.Run(switches, func(t *testing.T) { h.with(switches).fails(t, "send_bw --verify -n 600 -s 1000", named) })
		}
	})
}

// Without --verify, completions that are alike are counted together, and a latency test polls libmlx5 with other calls.
func TestFaultsInTheFastLoops(t *testing.T) {
	onEachCard(t, func(t *testing.T, h host) {
		for options, at := range map[string]string{"send_bw -n 2000 -Q 1": "1500", "send_lat -n 20": "15"} {
			options += " -s 8 --warmup 0"
			h.with("FAIL_STATUS=4 FAIL_REQUEST="+at).fails(t, options, "local protection error")
			h.with("FAIL_STATUS=1 FAIL_RECEIVE="+at).fails(t, options, "local length error|remote invalid request error")
		}
	})
}

func (h host) fails(t *testing.T, options, named string) {
	t.Helper()
	result := h.measure(t, options)
	if result.Status != "failed" || !regexp.MustCompile(named).MatchString(result.Error) {
		t.Errorf("want a failure with %q; got %s: %s", named, result.Status, result.Error)
	}
}
