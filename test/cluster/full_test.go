//go:build full

package cluster_test

import "testing"

func TestSixteenHostsWithASlowHost(t *testing.T) {
	c := shapedCluster(t, 16)
	c.slowHost(7)
	c.meshWithADeath(16, "-D 500ms", "host h7")
}

func TestSixteenHostsWithASlowPair(t *testing.T) {
	c := shapedCluster(t, 16)
	c.slowPair(3, 11)
	c.meshWithADeath(16, "-D 500ms", "pair h3 h11")
}

func TestManual(t *testing.T) {
	c := newManual(t)
	c.startSlurm("node")
	manual{c}.run()
	for _, body := range mentions {
		c.step("mentions", func(c cluster) { manual{c}.runBlock(snippet{body: body}) })
	}
}
