package cluster_test

import (
	"regexp"
	"strings"
	"testing"
)

const shortAcceptance = "$BANDSCOPE accept -c tcp -s 2K --socket-buffer 16K -D 30ms --warmup 0 "

var busyMesh = regexp.MustCompile(`(?s)UNSURE: \d+ hosts, not all judged.*Not judged:\n(  - The (bandwidth|latency) step is not judged on [^:]*quota\.\n)+\n`)

// expectSound forgives only meshes whose pollers were starved, which must not pass.
func (c cluster) expectSound(script, hosts string) {
	c.Helper()
	output, status := c.shell("%s", script)
	passed := status == 0 && strings.Contains(output, "Sound:    "+hosts+"\n")
	if c.Logf("status %d", status); !passed && (status != 1 || !busyMesh.MatchString(output)) {
		c.Errorf("%s: want %s sound in:\n%s", script, hosts, output)
	}
}

func TestAnAcceptanceThroughSSHRepeatsTheHostThatWasDown(t *testing.T) {
	c := shapedCluster(t, 2)
	c.nameHosts("h", 2)
	c.startSSH("", "")
	c.until("ssh h2 true")
	c.must("rm h2/enter; ln -s /bin/false h2/enter")
	c.expect(shortAcceptance+"'ssh://h[1-2]'", 3, `1 finding on 1 of 2 hosts.* h2: the host does not answer.*Faulty: +h2\n`)
	c.must("ln -sf /usr/bin/env h2/enter")
	c.expectSound("$BANDSCOPE accept --retry-failed", "h[1-2]")
	c.until(noAgent)
}
