package run

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bandscope/bandscope/internal/engine/endpoint"
)

func TestOnlyALossWhoseResultIsSlowIsForetold(t *testing.T) {
	lost := &endpoint.Failure{Kind: endpoint.PeerLost, Message: "lost the agent"}
	for _, c := range []struct {
		ending   error
		windDown time.Duration
		want     string
	}{
		{lost, time.Second, lost.Message},
		{&endpoint.Failure{Kind: endpoint.LinkLost, Message: "went down"}, time.Second, "went down"},
		{lost, time.Millisecond, ""},
		{nil, time.Second, ""},
		{endpoint.ErrStopped, time.Second, ""},
		{errors.New("a request failed"), time.Second, ""},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := &Run{failing: make(chan string, 1), ended: make(chan struct{})}
			r.foretell(c.ending)
			time.Sleep(c.windDown)
			close(r.ended)
			synctest.Wait()
			var got string
			if len(r.Failing()) > 0 {
				got = <-r.Failing()
			}
			if got != c.want {
				t.Errorf("%v, wound down in %v: got %q, want %q", c.ending, c.windDown, got, c.want)
			}
		})
	}
}
