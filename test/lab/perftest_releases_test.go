//go:build full

package lab_test

import (
	"os"
	"strings"
	"testing"

	"github.com/bandscope/bandscope/test/internal/hosts"
)

// A release of perftest has what goes before a program's name, and the unit in its heading.
type release struct{ name, prefix, unit string }

func onEachRelease(t *testing.T, test func(*testing.T, release)) {
	t.Helper()
	releases := []release{{"6.06", "", "[MB/sec]"}}
	if folder := os.Getenv(hosts.CurrentPerftestVariable); folder != "" {
		releases = append(releases, release{"6.29", folder + "/", "[MiB/sec]"})
	} else {
		t.Logf("without perftest 6.29, whose folder %s does not name", hosts.CurrentPerftestVariable)
	}
	for _, each := range releases {
		t.Run(each.name, func(t *testing.T) { test(t, each) })
	}
}

func TestPerftestReleasesThroughRDMACM(t *testing.T) {
	onEachRelease(t, func(t *testing.T, stock release) {
		for _, command := range []string{
			"ib_write_bw -R -T 32 -s 4096 -n 50", "ib_read_bw -z -q 2 -s 4096 -n 50", "ib_send_bw -R -b -q 2 -s 4096 -n 50",
			"ib_write_lat -R -s 4096 -n 50", "ib_send_lat -R -c UD -s 512 -n 50",
			"ib_read_bw -R -s 4096 -D 2", "ib_atomic_bw -R -n 50", "ib_read_lat -R -n 50", "ib_atomic_lat -z -n 50",
			"ib_write_bw -z -b -s 4096 -n 50", "ib_send_bw -z -c UD -s 512 -n 50", "ib_send_lat -z -n 50",
		} {
			t.Run(command, func(t *testing.T) {
				_, ours := runPerftest(t, stock.prefix, "bandscope ", command)
				_, theirs := runPerftest(t, "bandscope ", stock.prefix, command)
				for _, output := range []string{ours, theirs} {
					if len(perftestRows(output)) != 1 || strings.Contains(command, "_bw") && !strings.Contains(output, stock.unit) {
						t.Errorf("want one row, in %s:\n%s", stock.unit, output)
					}
				}
			})
		}
	})
}

func TestNoRefusalLeavesPerftestWaiting(t *testing.T) {
	onEachRelease(t, func(t *testing.T, stock release) {
		for _, c := range []struct{ ours, theirs, want string }{
			{"ib_write_bw -R --data_validation", "ib_write_bw -R", "needs bandscope at both ends"},
			{"ib_read_bw --data_validation", "ib_read_bw", "needs bandscope at both ends"},
			{"ib_send_bw -R -b -I 4000", "ib_send_bw -R -b", "--inline_size 4000 is past"},
			{"ib_send_lat -z --no_lock", "ib_send_lat -z", "has no thread domain"},
			{"ib_read_bw -z", "ib_read_bw -z -q 2", "same options"},
			{"ib_read_bw -R", "ib_read_bw -R -q 2", "same options"},
		} {
			for _, serves := range []bool{false, true} {
				name := c.ours + map[bool]string{false: " as client", true: " as server"}[serves]
				t.Run(name, func(t *testing.T) {
					ours, theirs := meet(t, "bandscope "+c.ours, stock.prefix+c.theirs, serves)
					if said := ours.Wait().Expect(1).Stderr; !strings.Contains(said, c.want) {
						t.Errorf("want %q in %q", c.want, said)
					}
					if outcome := theirs.Wait(); outcome.Status == 0 {
						t.Errorf("perftest reports a success:\n%s", theirs.Output())
					}
				})
			}
		}
	})
}

// meet starts two commands as each other's peer.
func meet(t *testing.T, first, second string, firstServes bool) (one, other *hosts.Process) {
	t.Helper()
	if !firstServes {
		other, one = meet(t, second, first, true)
		return one, other
	}
	local, peer := hosts.Open(t)
	server, port := startPerftestServer(peer, first)
	return server, local.Start(strings.Fields(second + port + " " + peer.Address)...)
}
