//go:build full

package lab_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/bandscope/bandscope/test/internal/hosts"
)

const labGroup = " -g -M 0:0:0:0:0:0:0:0:0:0:255:255:239:1:2:3"

// Debian's perftest lacks these flags, or hangs with them here, so both ends are bandscope.
func TestPerftestFlagsThatStockCannotJudge(t *testing.T) {
	for command, want := range map[string]string{
		"ib_write_bw --write_with_imm -n 50 -s 1024 -b":                     ` 1024 +50 `,
		"ib_write_lat --write_with_imm -n 50":                               ` 2 +50 `,
		"ib_send_bw --send_with_imm -n 50 -s 1024":                          ` 1024 +50 `,
		"ib_write_bw --data_validation --data_validation_debug -n 50 -s 4K": `every byte of 50 messages`,
		"ib_read_bw --data_validation --data_validation_debug -n 50 -s 4K":  `every byte of 50 messages`,
		"ib_send_bw -n 50 -s 512" + labGroup:                                `(?s) 512 +50 .*QPN 0xffffff.* 512 +50 `,
		"ib_send_lat -n 50" + labGroup:                                      `(?s)QPN 0xffffff.* 2 +50 `,
	} {
		if server, client := runPerftest(t, "bandscope ", "bandscope ", command); !regexp.MustCompile(want).MatchString(server + client) {
			t.Errorf("%s: want %s in\n%s%s", command, want, server, client)
		}
	}
}

func TestPerftestGroupHasASecondListener(t *testing.T) {
	_, peer := hosts.Open(t)
	const command = "ib_send_bw -n 50 -s 512 -c UD" + labGroup
	listener := peer.Start(strings.Fields("bandscope " + command + " --connectionless")...)
	peer.WaitUntil("it has joined", func() bool { return listener.Ended() || strings.Contains(listener.Output(), "#bytes") })
	server, _ := runPerftest(t, "bandscope ", "", command)
	for _, output := range []string{server, listener.Wait().Expect(0).Stdout} {
		if !regexp.MustCompile(` 512 +50 `).MatchString(output) {
			t.Errorf("want all 50 messages in\n%s", output)
		}
	}
}
