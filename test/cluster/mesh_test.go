package cluster_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Every link is shaped, so that the links and not two busy cores decide the figures.
const (
	shape    = "tc %s qdisc replace dev %s root tbf rate %dmbit burst 8kb limit 1mb"
	meshTest = "$BANDSCOPE mesh send_bw -c tcp -s 2K --socket-buffer 16K --warmup 50ms --launcher 'ip netns exec {host}' "
)

func shapedCluster(t *testing.T, hosts int) cluster {
	t.Helper()
	c := newCluster(t, hosts)
	c.must("for i in $(seq %d); do "+shape+" || exit; done", hosts, "-n h$i", "eth0", 20)
	return c
}

func (c cluster) slowHost(host int) {
	c.must(shape+" && "+shape, fmt.Sprint("-n h", host), "eth0", 5, "", fmt.Sprint("to", host), 5)
}

// slowPair shapes, at the switch, what each of two hosts gets from the other.
func (c cluster) slowPair(a, b int) {
	for _, ends := range [][2]int{{a, b}, {b, a}} {
		c.must(`tc qdisc add dev to%d root handle 1: htb && tc class add dev to%[1]d parent 1: classid 1:1 htb rate 5mbit &&
			tc filter add dev to%[1]d parent 1: u32 match ip src 192.0.2.%d flowid 1:1`, ends[0], ends[1])
	}
}

// meshWithADeath runs all pairs, removes the last host once tests are under way, and checks who is blamed.
func (c cluster) meshWithADeath(hosts int, options string, want string) {
	c.Helper()
	output, status := c.shell(`%s %s 'h[1-%d]' & mesh=$!
		until ip netns exec h%[3]d ss -Ht state established | grep -q .; do kill -0 $mesh || exit; sleep 0.02; done
		doomed=$(ip netns pids h%[3]d); ip netns delete h%[3]d; kill -9 $doomed; wait $mesh`, meshTest, options, hosts)
	var blamed []string
	for _, match := range regexp.MustCompile(`(?m)^(.*) is (at fault|gone):`).FindAllStringSubmatch(output, -1) {
		blamed = append(blamed, match[1])
	}
	survivors := fmt.Sprintf("%d links measured", (hosts-1)*(hosts-2))
	c.Log(output)
	if status != 3 || !slices.Equal(blamed, []string{fmt.Sprint("Host h", hosts), want}) || !strings.Contains(output, survivors) {
		c.Errorf("status %d; want %s blamed, the last host gone, and %s", status, want, survivors)
	}
}

func TestMeshNamesASlowHost(t *testing.T) {
	c := shapedCluster(t, 4)
	c.slowHost(2)
	c.meshWithADeath(4, "-D 200ms --outlier-below 45", "Host h2")
	c.expect("$BANDSCOPE history", 0, "mesh send_bw tcp +4 hosts, 2 faults")
	c.expect("$BANDSCOPE report last --format html", 0, `Host h2 is at fault.*<title>h1 → h2 has`)
	c.expect("$BANDSCOPE doctor --launcher 'ip netns exec {host}' 'h[1-4]'", 3, "h4.*cannot start an agent")
}
