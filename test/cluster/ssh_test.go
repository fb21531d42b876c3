package cluster_test

import (
	"os"
	"testing"
)

// withSSH starts a real sshd on h1 and h2. Only a jump through h1 is configured for h2. Each host
// has a cache of its own, a login that chatters, and a folder that comes first on its PATH.
func withSSH(t *testing.T) cluster {
	t.Helper()
	c := newCluster(t, 2)
	c.must(`set -e; mkdir -p /run/sshd bin; ssh-keygen -q -t ed25519 -N '' -f key
	printf '%%s\n' 'Host h1' 'HostName 192.0.2.1' 'Host h2' 'HostName 192.0.2.2' 'ProxyJump h1' 'Host *' "IdentityFile $PWD/key" \
		'StrictHostKeyChecking no' 'UserKnownHostsFile /dev/null' 'LogLevel error' 'KexAlgorithms curve25519-sha256' >config
	printf '#!/bin/sh\nexec %%s -F %%s "$@"\n' "$(command -v ssh)" "$PWD/config" >bin/ssh; chmod +x bin/ssh
	for host in h1 h2; do
		mkdir -p $host/bin
		printf '%%s\n' "HostKey $PWD/key" "AuthorizedKeysFile $PWD/key.pub" 'StrictModes no' 'PidFile none' 'PermitUserRC no' \
			"SetEnv HOME=$PWD/$host PATH=$PWD/$host/bin:/usr/bin:/bin" \
			'ForceCommand printf "Welcome.\nNo newline"; eval "$SSH_ORIGINAL_COMMAND"' >$host/config
		ip netns exec $host "$(command -v sshd)" -f "$PWD/$host/config" -E "$PWD/$host.log"
	done`)
	t.Setenv("PATH", c.folder+"/bin:"+os.Getenv("PATH"))
	c.until("ssh h2 true")
	return c
}

func TestSSH(t *testing.T) {
	c := withSSH(t)
	const run, copies = "$BANDSCOPE run send_bw -c tcp -n 10 --json ", "stat -c '%%i %%n' h1/.cache/bandscope/*"
	refuses := func(program, script, message string) {
		c.Helper()
		c.must(`printf '#!/bin/sh\n%s\n' >h1/bin/%s; chmod +x h1/bin/%[2]s`, script, program)
		c.expect(run+"ssh://h1", 1, message)
		c.must("rm h1/bin/%s", program)
	}
	refuses("uname", "echo riscv64", "its processor is riscv64")
	refuses("head", `/usr/bin/head "$@" | tr a b`, "wrong checksum")
	c.until(`[ -z "$(ls h1/.cache/bandscope)" ]`)

	c.expect(run+"ssh://root@h1:22", 0, `"status":"completed"`)
	first := c.must(copies)
	c.expect(run+"ssh://h2 --from ssh://h1", 0, `"status":"completed"`)
	if second := c.must(copies); first != second {
		t.Errorf("the program was copied again:\n%s%s", first, second)
	}
	c.expect(run+"ssh://h1:23", 1, "Connection refused.*must work without a question")
	c.expect(run+"'ssh://-oProxyCommand=touch x'", 2, "is not a host")

	// The copy is made to ask for a library that no host has.
	c.must(`sed -i s/libibverbs.so.1/libibverbz.so.1/ h2/.cache/bandscope/agent-*`)
	c.expect(run+"ssh://h2", 1, "it lacks the libraries libibverbz.so.1; install")
	c.must("rm h2/.cache/bandscope/agent-*")

	c.must(`$BANDSCOPE run send_lat -c tcp -D 1m --rate 10msg --samples ssh://h2 --from ssh://h1 >samples 2>&1 & echo $! >client`)
	c.until("grep -q measuring samples")
	c.must("kill -9 $(cat client)")
	c.until(`! pgrep -x ssh && ! pgrep '^agent-'`)
}
