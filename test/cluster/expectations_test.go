package cluster_test

import "regexp"

const (
	someRate    = `[1-9][\d.]* [kMGT]?b/s`
	someLatency = `[1-9][\d.]* [nµm]?s`
	sweepTable  = `messages +\S+/s [^\n]*\n[^\n]*[1-9]\d* +\d+\.\d+ `
	meshSummary = `\d+ links? measured`
	htmlPage    = `<!(?i:doctype) html>.*Verdict.*</html>`
	acceptance  = `^(PASSED|FAILED|UNSURE): .*^(Sound|Faulty|Unproven): +\w`
)

// expectations say what the manual's commands must print, whether or not it shows their output. The first row
// that matches a command applies. In what is printed, a dot matches a line's end too, and ^ a line's start.
var expectations = []struct{ command, printed string }{
	{`--help|bandscope help`, `^Usage:`},
	{`bandscope completion`, `^ *complete .*-F __start_bandscope bandscope`},
	{`bandscope (--)?version`, `^bandscope version \S`},
	{`^node2\$ bandscope serve --no-auth`, `Listening`},
	{`^node2\$ bandscope serve`, `Listening.*token`},
	{`^node2\$ (bandscope )?qperf`, `\A\z`},

	{`jq .bits_per_second`, `^[1-9][\d.e+]*$`},
	{`jq .*@tsv`, `^\d{8}-\d{6}-\w+\t`},
	{`jq .*@csv`, `\A([\d.,e+]+\n)*\z`},
	{`^grep .*\.prom`, `^bandscope_passed\S+ 1`},
	{`^printf .*> ?\w+$`, `\A\z`},
	{`^sed .*> ?mended.txt|^ibnetdiscover`, `4x HDR .*'leaf1'`},

	{`\bib_\w+_bw|raw_ethernet_bw`, `#bytes +#iterations +BW peak.*^ *\d+ +\d+ +[\d.]+ +[\d.]+`},
	{`\bib_\w+_lat|raw_ethernet_\w*lat`, `#bytes +#iterations +t_.*^ *\d+ +\d+ +[\d.]+`},
	{`bandscope qperf \S+ quit`, `^quit:`},
	{`bandscope qperf `, `^\w+:\n +(bw|latency) += +[\d.]+ `},

	{`bandscope run .*--perftest`, `ib_\w+ .*ib_\w+ `},
	{`bandscope run .*--json`, `"status":"completed"`},
	{`bandscope (run|history) .*--csv`, `\A[\w,]*,bits_per_second,[^\n]*\n.*,write_bw,`},
	{`bandscope run .*--repeat`, sweepTable + `.*^median \S+ \S+ of \d+ runs`},
	{`bandscope run .*( -a\b|--preset wide| -\w \w+(,|\.\.)\w)`, sweepTable},
	{`bandscope run .*--cards`, `^Throughput +` + someRate + `.*^Cards +card .*null0 .*` + someRate},
	{`bandscope run .*--probe`, `^Throughput +` + someRate + `.*idle .*loaded `},
	{`bandscope run \w+_bw`, `^Test +\w+_bw on \S+, completed.*^Throughput +` + someRate},
	{`bandscope (run \w+_lat|\S+ .*--test \w+_lat)`, `^Test +\w+_lat on \S+, completed.*^Latency .*p50.*` + someLatency},
	{`bandscope tune `, `The best found was .*^  bandscope run `},
	{`bandscope suite .*--list`, `^ *1  \S+: `},
	{`bandscope suite .*--junit`, `\d+ cases?: \d+ passed.*<testcase .*</testsuite>`},
	{`bandscope (suite|--suite) `, `\d+ cases?: \d+ passed, \d+ failed`},
	{`mesh .*--pattern cables`, meshSummary + `.*Cables between switches that are crossed each way: 4 of 4`},
	{`bandscope mesh .*--json`, `"device":"null3".*^\{"mesh":.*` + meshSummary},
	{`bandscope (mesh|--mesh) `, meshSummary},
	{`accept 'ssh://node\[1-3\]'`, `^FAILED: .*^Faulty: +node\S*3.*` + htmlPage},
	{`bandscope accept .*--json`, `"verdict": ?"(passed|failed)".*"findings":`},
	{`bandscope accept .*\.html`, acceptance + `.*` + htmlPage},
	{`bandscope accept `, acceptance},

	{`bandscope devices .*--providers`, `ofi:tcp.*ofi:shm|ofi:shm.*ofi:tcp`},
	{`bandscope devices .*--json`, `"name": ?"null0"`},
	{`bandscope devices`, `^null0 .*port 1 +ACTIVE`},
	{`bandscope doctor`, `^\d+ pass, \d+ warn, \d+ fail, \d+ unknown`},
	{`bandscope topo .*--json`, `"nearest_gpu": ?"0000:`},
	{`bandscope topo .*--measure`, `^null0 +PIX .*of write_bw from each card to itself.*^null0 +[\d.]+`},
	{`bandscope topo`, `^NUMA node 0 .*^null0 +PIX `},
	{`bandscope watch`, `null0/1`},

	{`bandscope subnet .*--export graphviz`, `graph .*leaf1.*red`},
	{`bandscope subnet .*--export slurm`, `^SwitchName=leaf1 Nodes=node`},
	{`bandscope subnet .*--json`, `"check":"link-width".*"switches":\[.*"leaf1".*"links":\[`},
	{`bandscope subnet route `, `at most ` + someRate},
	{`bandscope subnet diff `, `^No cable has changed|^old .*^new `},
	{`bandscope subnet watch`, `^busiest.*^most congested`},
	{`bandscope subnet .*--tree`, `link-width.*^subnet +\d+ switches, \d+ adapters.*^ +3 +spine1:1 +1xHDR`},
	{`bandscope subnet`, `link-width.*^subnet +\d+ switches, \d+ adapters`},

	{`bandscope history prune .*--dry-run`, `^Would delete .*^Would keep \d+ newer`},
	{`bandscope history prune `, `^Deleted .*\d+ newer`},
	{`bandscope history delete `, `(?i)deleted 1 `},
	{`bandscope history --json`, `"test": ?"write_bw"`},
	{`bandscope history label `, `set the label of 1 run`},
	{`bandscope history --filter`, `\Arun +time [^\n]*\n[^\n]* new-firmware\n\z`},
	{`bandscope history`, `^run +time +verdict .*^\w{6}  \d{4}-[^\n]* passed +write_bw rc [^\n]*` + someRate},
	{`bandscope compare .*--fail-below`, `^A .*^B .*^Verdict +\w.*^Gate +(passed|failed)`},
	{`bandscope compare `, `^A .*^B .*^Verdict +\w`},
	{`bandscope report .*\.html`, htmlPage},
	{`bandscope report `, `^# bandscope: .*^## Verdict: `},

	// Without a terminal, the console runs its opening test once.
	{`^bandscope( (ssh://)?node\d.*)?$`, `^Test +write_bw on rc, completed.*^Throughput +` + someRate},
}

func expectationOf(command string) *regexp.Regexp {
	for _, row := range expectations {
		if regexp.MustCompile(row.command).MatchString(command) {
			return regexp.MustCompile("(?ms)" + row.printed)
		}
	}
	return nil
}
