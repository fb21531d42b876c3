package run

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/engine/transport/verbs"
	"github.com/bandscope/bandscope/test/fixture"
	"github.com/bandscope/bandscope/test/nullverbs"
)

func offeredTransports() string {
	return strings.Join(verbs.Devices([]string{"null0"})[0].Limits.Transports, " ")
}

func TestOnlyTransportsThatCanBeMadeAreOffered(t *testing.T) {
	for switches, want := range map[string]string{
		"MODEL=bnxt":                         "rc ud",
		"MODEL=mana":                         "rc",
		"MODEL=mlx5":                         "rc uc ud xrc dc",
		"MODEL=mlx5 LACKS=xrc,dc":            "rc uc ud",
		"MODEL=mlx5 LINK=ethernet":           "rc uc ud xrc raw dc",
		"LINK=ethernet LACKS=raw":            "rc uc ud xrc",
		"LINK=ethernet LACKS=rc,uc,ud,xrc":   "raw",
		"LINK=ethernet NET_RAW=0 PART_ID=10": "rc uc ud xrc raw",
		// This one must not pass for EFA.
		"LACKS=rc": "rc uc ud xrc",
	} {
		t.Run(switches, func(t *testing.T) {
			nullverbs.Set(t, strings.Fields(switches)...)
			if got := offeredTransports(); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
			expectAllFreed(t)
		})
	}
}

// Each case has a name for its device that no other has, so that no answer is known for it yet.
func TestOnlyDefiniteAnswersAreRemembered(t *testing.T) {
	for _, errno := range []string{"1", "5", "12"} {
		t.Run("errno "+errno, func(t *testing.T) {
			name := filepath.Base(filepath.Dir(t.TempDir()))
			name = name[len(name)-12:]
			offered := func() []string { return verbs.Devices([]string{name})[0].Limits.Transports }
			nullverbs.Set(t, "MODEL=bnxt", "NAME="+name, "FAIL_NAME=ibv_create_qp", "FAIL_CALL=2", "FAIL_ERRNO="+errno)
			if got := offered(); !slices.Contains(got, "uc") || nullverbs.Injected() == "" {
				t.Errorf("a failure that says nothing of uc leaves %v", got)
			}
			if got := offered(); slices.Contains(got, "uc") {
				t.Errorf("the device was not asked again: %v", got)
			}
			nullverbs.Set(t, "FAIL_CALL=1")
			if got := offered(); slices.Contains(got, "uc") || nullverbs.Injected() != "" {
				t.Errorf("the answer was not remembered: %v", got)
			}
		})
	}
}

func TestDefaultsFollowTheCard(t *testing.T) {
	for _, c := range []struct{ switches, text, want string }{
		{"MODEL=generic", "write_bw", "post-api=wr"},
		{"MODEL=mlx5", "write_bw", "post-api=wr"},
		{"MODEL=efa", "send_bw transport=ud", "post-api=wr"},
		{"MODEL=iwarp", "write_bw", "post-api=classic"},
		{"MODEL=iwarp", "write_bw post-api=wr post-list=4", "post-api=wr"},
		{"MODEL=bnxt", "write_bw size=64 post-list=8", "post-api=classic"},
		{"MODEL=bnxt", "send_bw transport=ud", "post-api=classic"},
		{"MODEL=bnxt", "write_bw post-api=wr", "post-api=wr"},
		{"GRANT_INLINE=32", "send_lat size=100", "inline=32"},
		{"GRANT_INLINE=32", "write_lat size=32 post-api=classic", "inline=32"},
		{"GRANT_INLINE=0", "write_lat", "inline=0"},
		{"MODEL=mana", "send_lat", "inline=0"},
		{"GRANT_DEPTH=48", "write_bw size=8", "tx-depth=48 cq-mod=48"},
		{"GRANT_DEPTH=48", "send_bw size=8 credits", "tx-depth=47 rx-depth=48"},
		{"GRANT_DEPTH=1000", "send_bw transport=ud", "tx-depth=128 rx-depth=1000"},
		{"MODEL=mlx5", "write_bw size=200 inline=200 tx-depth=8192", "tx-depth=8192"},
		{"MODEL=efa", "send_bw sl=0 traffic-class=0 pkey-index=0 mtu=4096", "sl=0"},
		{"MODEL=efa", "send_bw transport=ud mtu=1024", "size=1024"},
		{"MODEL=iwarp", "write_bw tos=32", "tos=32"},
	} {
		t.Run(c.switches+" "+c.text, func(t *testing.T) {
			nullverbs.Set(t, strings.Fields(c.switches)...)
			result := complete(t, c.text+" iterations=200", Pair{})
			expectDelivered(t, result)
			want := fixture.Spec(t, result.Spec.Test+" "+c.want)
			for _, option := range spec.Options() {
				if value := option.Get(want); value != "" && option.Get(result.Spec) != value {
					t.Errorf("%s is %s, want %s", option.Name, option.Get(result.Spec), value)
				}
			}
			expectAllFreed(t)
		})
	}
}

func TestWhatACardWouldNotDoIsRefused(t *testing.T) {
	for _, c := range []struct{ switches, text, option, words string }{
		{"MODEL=bnxt", "write_bw transport=uc", "transport", "has no uc; it has rc, ud"},
		{"MODEL=mana", "send_bw transport=ud", "transport", "has no ud; it has rc"},
		{"MODEL=mlx5 LACKS=dc", "write_bw transport=dc", "transport", "has no dc"},

		{"MODEL=bnxt", "write_bw post-api=wr post-list=8", "post-api", "post list"},
		{"MODEL=bnxt", "send_bw post-api=wr transport=ud warmup=1ms", "post-api", "length"},
		{"MODEL=bnxt", "send_bw post-api=wr verify warmup=1ms", "post-api", "length"},
		{"MODEL=bnxt", "send_bw post-api=wr credits", "post-api", "length"},

		{"GRANT_INLINE=32", "send_lat inline=64", "inline", "limit of 32 bytes"},
		{"MODEL=mana", "write_bw inline=64", "inline", "limit of 0 bytes"},
		{"GRANT_DEPTH=48", "write_bw tx-depth=64", "tx-depth", "limit of 48"},
		{"GRANT_DEPTH=1000", "write_bw tx-depth=1024", "tx-depth", "limit of 1000"},
		{"GRANT_DEPTH=5000", "write_bw tx-depth=8192", "tx-depth", "limit of 5000"},
		{"GRANT_DEPTH=5000", "send_bw size=8 credits tx-depth=5000", "tx-depth", "limit of 4999"},
		{"GRANT_DEPTH=5000", "send_bw size=8 rx-depth=8192", "rx-depth", "limit of 5000"},
		{"MODEL=mlx5", "write_bw size=200 inline=200 tx-depth=16384", "tx-depth", "limit of 8192 for requests with 200 bytes inline"},

		{"MODEL=mlx5", "write_bw out-of-order", "out-of-order", "has no placement in any order"},
		{"MODEL=mlx5", "write_bw transport=dc dc-streams=2", "dc-streams", "has no streams"},
		{"MODEL=generic", "write_bw congestion-control=dcqcn", "congestion-control", "has no dcqcn"},
		{"CONGESTION=11", "write_bw congestion-control=hc3", "congestion-control", "has no hc3"},
		{"MODEL=efa SRD_WRITE=1", "write_bw immediate unsolicited", "unsolicited", "has no writes that use no receive"},
		{"MODEL=generic", "write_bw null-region", "null-region", "has no null memory region"},

		{"MODEL=efa", "send_bw sl=3", "sl", "would ignore"},
		{"MODEL=efa", "send_bw transport=ud sl=3", "sl", "would ignore"},
		{"MODEL=efa", "send_bw traffic-class=96", "traffic-class", "would ignore"},
		{"MODEL=efa", "send_bw tos=96", "tos", "would ignore"},
		{"MODEL=efa", "send_bw flow-label=7", "flow-label", "would ignore"},
		{"MODEL=efa", "send_bw hop-limit=2", "hop-limit", "would ignore"},
		{"MODEL=efa", "send_bw pkey-index=1", "pkey-index", "would ignore"},
		{"MODEL=efa", "send_bw mtu=1024", "mtu", "would ignore"},
		{"MODEL=iwarp", "write_bw mtu=1024", "mtu", "would ignore"},
		{"MODEL=iwarp", "write_bw qp-timeout=20", "qp-timeout", "would ignore"},
		{"MODEL=iwarp", "write_bw retries=1", "retries", "would ignore"},
		{"LINK=ethernet", "send_bw transport=raw mtu=1024", "mtu", "would ignore"},
		{"LINK=ethernet", "write_bw hop-limit=2", "hop-limit", "the route's"},
		{"MODEL=generic", "write_bw ipv6", "ipv6", "would ignore"},
	} {
		t.Run(c.switches+" "+c.text, func(t *testing.T) {
			nullverbs.Set(t, strings.Fields(c.switches)...)
			result := start(t, c.text+" iterations=10", Pair{}).Wait()
			expectFailure(t, result, model.Unsupported, c.words)
			if result.Refused != c.option {
				t.Errorf("the refusal is of %q, want %q", result.Refused, c.option)
			}
			expectAllFreed(t)
		})
	}
}

func TestCongestionControlIsAskedOfLibhns(t *testing.T) {
	const test = "write_bw congestion-control=ldcp iterations=10"
	nullverbs.Set(t, "CONGESTION=2")
	expectDelivered(t, complete(t, test, Pair{}))
	nullverbs.Set(t, "FAIL_NAME=hnsdv_create_qp", "FAIL_CALL=1")
	if start(t, test, Pair{}).Wait(); nullverbs.Injected() == "" {
		t.Error("no queue pair was made through libhns")
	}
	expectAllFreed(t)
}

func TestADCTargetIsNotMovedToTheErrorState(t *testing.T) {
	path := filepath.Join(t.TempDir(), "changes")
	nullverbs.Set(t, "MODEL=mlx5", "CHANGES="+path)
	complete(t, "write_bw transport=dc iterations=10", Pair{})
	changes, err := nullverbs.ReadChanges(path)
	if err != nil {
		t.Fatal(err)
	}
	last := map[string]string{}
	for _, change := range changes {
		last[change.Transport] = change.State
	}
	if last["DCI"] != "ERR" || last["DCT"] != "RTR" {
		t.Errorf("the last states are %v", last)
	}
}
