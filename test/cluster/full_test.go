//go:build full

package cluster_test

import "testing"

func TestSixteenHostsWithASlowHost(t *testing.T) {
	c := shapedCluster(t, 16)
	c.slowHost(7)
	c.meshWithADeath(16, "-D 500ms", "Host h7")
}

func TestSixteenHostsWithASlowPair(t *testing.T) {
	c := shapedCluster(t, 16)
	c.slowPair(3, 11)
	c.meshWithADeath(16, "-D 500ms", "The pair h3 and h11")
}

func TestManyToOneSharesTheReceiversLink(t *testing.T) {
	c := shapedCluster(t, 5)
	c.must(shape, "", "to1", 20)
	c.expect(meshTest+"-D 2s --pattern many-to-one 'h[1-5]'", 0, `4 tests together: (1[6-9]|20)\.\d+ Mb/s, fairness (0\.9|1)`)
}

func TestSlurm(t *testing.T) {
	c := newCluster(t, 2)
	t.Setenv("SLURM_CONF", c.folder+"/slurm.conf")
	c.must(`set -e; hostname head; mkdir -p /run/munge state h1 h2
	printf '127.0.0.1 localhost\n192.0.2.254 head\n192.0.2.1 h1\n192.0.2.2 h2\n' >hosts; mount --bind hosts /etc/hosts
	mungekey -c -k munge.key; munged --force --key-file="$PWD/munge.key" --log-file="$PWD/munge.log" --pid-file="$PWD/munge.pid" --seed-file="$PWD/seed"
	printf '%%s\n' ClusterName=test SlurmctldHost=head SlurmUser=root ProctrackType=proctrack/linuxproc TaskPlugin=task/none MpiDefault=none \
		"StateSaveLocation=$PWD/state" "SlurmdSpoolDir=$PWD/%%n" "SlurmdPidFile=$PWD/%%n.pid" "SlurmctldPidFile=$PWD/head.pid" \
		"SlurmctldLogFile=$PWD/head.log" "SlurmdLogFile=$PWD/%%n.log" ReturnToService=2 \
		'NodeName=h[1-2] CPUs=1' 'PartitionName=all Nodes=ALL Default=YES' >slurm.conf
	slurmctld; for host in h1 h2; do nsenter --net=/run/netns/$host slurmd -N $host || { cat $host.log; exit 1; }; done`)
	t.Cleanup(func() { c.shell("kill $(cat head.pid munge.pid); umount /etc/hosts") })
	c.until(`[ "$(sinfo -h -t idle -o %D)" = 2 ]`)
	c.expect("salloc -N 2 $BANDSCOPE run send_lat -c tcp -n 100 --json slurm://h2", 0, `"status":"completed"`)
	c.expect("salloc -N 2 $BANDSCOPE mesh send_bw -c tcp -D 200ms --rate 10Mbit --slurm", 0, `slurm://h2.*2 links measured`)
	c.expect("salloc -N 1 -w h1 $BANDSCOPE run send_lat -c tcp slurm://h2", 1, "cannot start an agent on slurm://h2: .*Unable to create step")
	c.until("! pgrep '^agent-'")
}
