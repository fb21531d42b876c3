//go:build full

package cluster_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bandscope/bandscope/internal/units"
)

func TestSlurmReadsTheRangesOfAnAcceptance(t *testing.T) {
	// scontrol wants a configuration, and asks no controller for this.
	settings := filepath.Join(t.TempDir(), "slurm.conf")
	if err := os.WriteFile(settings, []byte("ClusterName=test\nSlurmctldHost=localhost\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SLURM_CONF", settings)
	for _, list := range []string{
		"gpu01 gpu02 gpu03 gpu07", "n9 n10 n11", "n099 n100 n1 n01 n0 n00", "login gpu1 store gpu2",
		"r1n1 r1n2 r2n1 r2n2 r10n07", "n1-ib0 n2-ib0 n3-ib0", "n08.dc1.test n09.dc1.test n10.dc1.test", "10.0.0.9 10.0.0.10",
	} {
		names := strings.Fields(list)
		ranges := units.HostRanges(names)
		output, err := exec.Command("scontrol", "show", "hostnames", ranges).CombinedOutput()
		read := strings.Fields(string(output))
		if slices.Sort(read); err != nil || !slices.Equal(read, slices.Sorted(slices.Values(names))) {
			t.Errorf("%s is read as %v, want %s: %v", ranges, read, list, err)
		}
	}
}
