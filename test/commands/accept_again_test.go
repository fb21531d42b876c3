package commands_test

import "testing"

// onSockets has `accept`, whose tests are short, and `steps`, which prints the states of the one in a JSON file.
const onSockets = `accept() { bandscope accept --launcher "$HOME/host {host}" "$@"; }
steps() { grep -o '"name":"[a-z]*","state":"[a-z]*"' "$@" | cut -d'"' -f4,8 | tr '"\n' '= '; }
short='-c tcp -D 10ms --warmup 0'
`

func TestAnAcceptanceRefusesWhatDoesNotApply(t *testing.T) {
	hosts := newNullHosts(t, identicalHosts)
	for arguments, want := range map[string]string{
		"a":                          "at least two hosts",
		"a b --bidirectional":        "--bidirectional: it does not apply to an acceptance",
		"a b -c udp":                 "udp may lose messages",
		"a b -c tcp --mtu 1024":      "--mtu does not apply",
		"a b -s 1K,2K":               "--size: ",
		"a b --budget 0":             `--budget: "0" is not a time`,
		"a b --config none.toml":     "none.toml: no such file",
		"--retry-failed --resume":    "give one",
		"--retry-failed -s 1K":       "give only its id",
		"a b --from c":               "--from and --sysfs do not apply",
		"a b --outlier-below 0.93":   "is not a percentage",
		"a b -c tcp --cards mlx5_0 ": "--cards",
	} {
		hosts.expect(onSockets+"accept "+arguments, 2, want)
	}
	hosts.expect(onSockets+"accept --resume", 1, `no acceptance matches "last"`)
}

func TestAKilledAcceptanceKeepsItsStepsAndGoesOn(t *testing.T) {
	hosts := newNullHosts(t, "*) ;;")
	hosts.expect(onSockets+`printf '[latency]\nenabled = false\n[bandwidth]\nenabled = false\n[verify]\nduration = "1s"\n' >a.toml
		bandscope accept --launcher "$HOME/host {host}" a b $short --config a.toml --label night &
		saved=.local/share/bandscope/history/.acceptances
		until steps $saved/* 2>/dev/null | grep -q load=done; do sleep 0.02; done; kill -9 $!
		bandscope accept --resume; accept --retry-failed`, 2, "give --launcher again", "go on with --resume first")
	hosts.expect(onSockets+`accept --resume night --json >out; echo status $?; steps out; cat out`, 0,
		"status 0", "load=done bandwidth=skipped latency=skipped verify=done", `"earlier":["`, `"verdict":"passed"`)
	hosts.expect(onSockets+"accept --resume; accept --retry-failed", 2, "ran to its end", "nothing to repeat")
}

func TestARepeatedAcceptanceLeavesMostSoundHostsAlone(t *testing.T) {
	hosts := newNullHosts(t, `n2) [ -e $HOME/mended ] || exit 1; echo $1 >>$HOME/reached;; *) echo $1 >>$HOME/reached;;`)
	hosts.expect(onSockets+`printf '[latency]\nenabled = false\n[bandwidth]\nenabled = false\n' >a.toml
		accept 'n[1-6]' $short --config a.toml`, 3, "n2: the host does not answer", "n[1,3-6]")
	hosts.expect(onSockets+"accept --retry-failed", 3, "n2: the host does not answer", "n[1,3-6]")
	hosts.expect(onSockets+"touch mended; rm reached; accept --retry-failed && echo reached $(sort reached).", 0,
		"6 of 6 hosts sound", "reached n1 n2 n3 n4.")
}
