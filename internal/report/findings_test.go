package report

import (
	"strings"
	"testing"

	"github.com/bandscope/bandscope/internal/doctor"
)

func TestFindingsListing(t *testing.T) {
	findings := []doctor.Finding{
		{Host: "node1", Check: "gid", Subject: "rxe0/1", Status: doctor.Pass, Detail: "fine\a"},
		{Host: "node1", Check: "memlock", Subject: "host", Status: doctor.Unknown, Detail: strings.Repeat("long ", 14) + "text"},
		{Host: "node2", Check: "port-state", Subject: "rxe0/1", Status: doctor.Fail, Detail: "DOWN", Fix: "check the\x1b cable"},
	}
	const want = `node1
  pass    rxe0/1 gid
          fine
  unknown host memlock
          long long long long long long long long long long long long long
          long text

node2
  FAIL    rxe0/1 port-state
          DOWN
          fix: check the cable

1 pass, 0 warn, 1 fail, 1 unknown
`
	var got strings.Builder
	if err := Findings(&got, findings); err != nil || got.String() != want {
		t.Errorf("got %v and\n%s", err, &got)
	}
}
