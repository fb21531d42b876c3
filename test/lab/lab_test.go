// Package lab_test runs bandscope on real verbs, between two virtual hosts with Soft-RoCE.
package lab_test

import (
	"os"
	"slices"
	"testing"

	"github.com/bandscope/bandscope/test/internal/hosts"
)

func TestMain(m *testing.M) { os.Exit(hosts.Main(m)) }

// plusWhenFull leaves out, unless the run is a full one, rows that vary what the others already test.
func plusWhenFull[Row any](rows, variations []Row) []Row {
	if hosts.Full() {
		return slices.Concat(rows, variations)
	}
	return rows
}

func TestHostsAnswerWithTheCableCut(t *testing.T) {
	local, peer := hosts.Open(t)
	peer.CutCable()
	if names := peer.Shell("uname -n") + local.Shell("uname -n"); names != "host1\nhost2\n" {
		t.Errorf("the commands ran on %q", names)
	}
}
