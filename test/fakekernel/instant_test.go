//go:build full

package fakekernel_test

import (
	"strings"
	"testing"

	"github.com/bandscope/bandscope/test/fakekernel"
	"github.com/bandscope/bandscope/test/internal/build"
)

func TestInstantCard(t *testing.T) {
	library, err := fakekernel.BuildInstant(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	onEachCard(t, func(t *testing.T, h host) {
		if h.is(fakekernel.BroadcomVariable) {
			t.Skip("the instant card has no entries of variable size")
		}
		h.environment = append(h.environment, "LD_PRELOAD="+library)
		row{"read_bw -s 8 -n 100000", 100000}.run(t, h, "")
		row{"read_bw -s 8 -n 96000 -l 32", 96000}.run(t, h, "")
		row{"read_lat -n 100000", 100000}.run(t, h, "")
		endless := strings.Fields("run --no-save send_bw -s 8 -D 50 -d " + h.Device(0))
		for _, stopwatch := range []string{"TIME_REQUESTS=5", "TIME_RECEIVES=5"} {
			_, stderr, err := h.with(stopwatch).execute(t, build.Binary(t), endless...)
			if rate, found := fakekernel.Rate(stderr); err != nil || !found || rate == 0 {
				t.Errorf("%s: %v:\n%s", stopwatch, err, stderr)
			}
		}
	})
}
