// Package cluster_test runs bandscope among hosts that are network namespaces.
package cluster_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/bandscope/bandscope/test/internal/enclosure"
)

func TestMain(m *testing.M) { os.Exit(enclosure.Main(m)) }

// A cluster has the hosts h1, h2 and so on, at 192.0.2.1, 192.0.2.2 and so on.
type cluster struct {
	*testing.T
	folder string
}

func newCluster(t *testing.T, size int) cluster {
	t.Helper()
	c := cluster{t, enclosure.Enter(t)}
	c.must(`for i in $(seq %d); do
		ip netns add h$i && ip link add to$i type veth peer name eth0 netns h$i && ip link set to$i master switch up &&
		printf 'address add 192.0.2.%%d/24 dev eth0\nlink set eth0 up\nlink set lo up\n' $i | ip -n h$i -batch - || exit
	done`, size)
	t.Cleanup(func() {
		if t.Failed() {
			logs, _ := c.shell("tail -n 15 *.log 2>/dev/null")
			t.Log(logs)
		}
		c.shell(`for i in $(seq %d); do ip netns pids h$i | xargs -r kill -9; ip link delete to$i; ip netns delete h$i; done; ip neighbour flush all`, size)
	})
	return c
}

// nameHosts lets every program find the hosts as prefix1, prefix2 and so on, and this machine as head.
func (c cluster) nameHosts(prefix string, size int) {
	c.must(`printf '127.0.0.1 localhost\n192.0.2.254 head\n' >hosts; for i in $(seq %d); do echo "192.0.2.$i %s$i"; done >>hosts
		mount --bind hosts /etc/hosts`, size, prefix)
	c.Cleanup(func() { c.must("umount /etc/hosts") })
}

// step is a subtest on the same hosts.
func (c cluster) step(name string, test func(c cluster)) {
	c.Run(name, func(t *testing.T) { test(cluster{t, c.folder}) })
}

// shell runs a script, in which $BANDSCOPE is the program, and returns its output and status.
func (c cluster) shell(format string, arguments ...any) (string, int) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, "bash", "-c", fmt.Sprintf(format, arguments...))
	command.Dir, command.WaitDelay = c.folder, time.Second
	output, _ := command.CombinedOutput()
	return string(output), command.ProcessState.ExitCode()
}

func (c cluster) must(format string, arguments ...any) string {
	c.Helper()
	output, status := c.shell(format, arguments...)
	if status != 0 {
		c.Fatalf("status %d from %s:\n%s", status, fmt.Sprintf(format, arguments...), output)
	}
	return output
}

func (c cluster) expect(script string, status int, pattern string) {
	c.Helper()
	output, got := c.shell("%s", script)
	if got != status || !regexp.MustCompile("(?s)"+pattern).MatchString(output) {
		c.Errorf("%s: status %d, want %d and %s in:\n%s", script, got, status, pattern, output)
	}
}

// until waits for a script to succeed.
func (c cluster) until(script string) {
	c.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		output, status := c.shell("%s", script)
		if status == 0 {
			return
		}
		if time.Now().After(deadline) {
			c.Fatalf("it never held that %s:\n%s", script, strings.TrimSpace(output))
		}
	}
}
