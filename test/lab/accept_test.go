package lab_test

import (
	"testing"

	"github.com/bandscope/bandscope/test/internal/hosts"
)

// Emulated hosts may be too busy to be judged, but are never at fault.
func TestAnAcceptanceFindsNoFault(t *testing.T) {
	local, peer := hosts.Open(t)
	local.Serve()
	peer.ShareAgent()
	process := local.Bandscope("accept " + local.Address + " " + peer.Address + " -s 4K --json")
	outcome := waitLong(process)
	var found struct {
		Status, Verdict string
		Findings        []struct{ Status, Summary string }
		Unjudged        []string
		Hosts           []struct {
			Cards []struct {
				Device   string
				Line     float64 `json:"line_bits_per_second"`
				Loaded   float64 `json:"loaded_bits_per_second"`
				Verified int     `json:"verified_messages"`
			}
		}
	}
	outcome.Decode(&found)
	t.Logf("%s, with %+v and %q", found.Verdict, found.Findings, found.Unjudged)
	if found.Unjudged == nil {
		outcome.Expect(0)
	} else {
		outcome.Expect(1)
	}
	if found.Status != "completed" || len(found.Hosts) != 2 {
		t.Fatalf("it printed:\n%s%s", outcome.Stdout, outcome.Stderr)
	}
	for _, host := range found.Hosts {
		if card := host.Cards[0]; card.Device != "rxe0" || card.Line != 0 || card.Loaded == 0 || card.Verified == 0 {
			t.Errorf("want rxe0 loaded and verified, without a line's rate, and have %+v", card)
		}
	}
}
