//go:build full

package lab_test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/bandscope/bandscope/test/internal/hosts"
)

func TestPerftestPeersThatDifferOrDie(t *testing.T) {
	local, peer := hosts.Open(t)
	client := func(serverCommand, command string) (server, client *hosts.Process) {
		server, port := startPerftestServer(peer, serverCommand)
		return server, local.Bandscope(command + port + " " + peer.Address)
	}
	expect := func(failed *hosts.Process, want string) {
		if said := failed.Wait().Expect(1).Stderr; !strings.Contains(said, want) {
			t.Errorf("want %q in %q", want, said)
		}
	}
	_, mismatched := client("ib_read_bw -q 2", "ib_read_bw")
	expect(mismatched, "another number of queue pairs")

	server, bereft := client("ib_write_lat -D 60", "ib_write_lat -D 60")
	bereft.WaitFor("#bytes")
	server.Kill()
	expect(bereft, "the peer closed the connection")

	_, endless := client("ib_write_bw --run_infinitely -s 4096 -t 8", "ib_write_bw --run_infinitely -D 1 -s 4096 -t 8")
	endless.WaitFor("\n 4096 ")
	endless.Signal(syscall.SIGINT)
	endless.Wait().Expect(0)
}
