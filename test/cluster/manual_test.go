package cluster_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/bandscope/bandscope/test/internal/build"
	"github.com/bandscope/bandscope/test/internal/enclosure"
	"github.com/bandscope/bandscope/test/internal/terminal"
)

// A manual runs the examples of the README and docs/ on node1, beside an agent on node2.
type manual struct{ cluster }

const manualHosts = 4

func newManual(t *testing.T) cluster {
	t.Helper()
	c := newCluster(t, manualHosts)
	// Each host has a 400 Gb/s card. Its reads and writes move nothing, and so can fill the link.
	card := []string{
		"LD_PRELOAD=" + build.NullDevice(t), "NULLVERBS_FABRIC=" + c.folder + "/fabric",
		"NULLVERBS_LINK_GBPS=400", "NULLVERBS_LATENCY_NS=2000", "NULLVERBS_ONLY_SENDS_CROSS=1",
	}
	c.nameHosts("node", manualHosts)
	// Logins share one connection to each host, which saves their handshakes.
	const sharing = "ControlMaster auto\nControlPersist yes\nControlPath /run/ssh-%h"
	c.startSSH(sharing, strings.Join(card, " "))
	c.must(`mkdir fabric; ln -s $BANDSCOPE bin/bandscope
		printf '#!/bin/sh\npod=$3; shift 4; exec nsenter --net=/run/netns/h${pod#pod} "$@"\n' >bin/kubectl; chmod +x bin/kubectl`)
	c.must("ln -s %q docs", c.inRepository("docs"))
	for host := 1; host <= manualHosts; host++ {
		manual{c}.enterPlainly(host)
	}
	c.until("for host in 1 2 3 4; do ssh node$host true &>/dev/null || exit; done")
	for _, entry := range card {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	return c
}

func (c cluster) inRepository(path string) string {
	c.Helper()
	path, err := filepath.Abs(filepath.Join("../..", path))
	if err != nil {
		c.Fatal(err)
	}
	return path
}

// shorten stands before the binary, and adds the flags that make an example end soon.
const shorten = `#!/bin/sh
quickly="-D 10ms --warmup 0 -s 1K --budget 1m"
case " $* " in
*" -s "* | *" -a "* | *" --perftest "* | *" --route "* | *" cables "*) ;;
" run write_bw "* | " mesh write_bw "* | " --mesh "* | " topo "*"--measure "*) set -- "$@" -s 1K ;;
esac
case " $* " in
*" --list "* | *" --perftest "* | *" quit " | *" --retry-failed "* | *" --help ") ;;
*" -n "* | " ib_"*) set -- "$@" -n 5 ;;
*" --probe "*) set -- "$@" -D 500ms --warmup 0 ;;
" run "* | " mesh "* | " --mesh "* | "  " | " node"* | " ssh:"* | " qperf:"*) set -- "$@" -D 10ms --warmup 0 ;;
" accept "*" tcp "*) set -- "$@" $quickly ;;
" accept "*) set -- "$@" $quickly -t 2 -r 8 ;;
" topo "*"--measure "*) set -- "$@" -D 10ms ;;
" tune "*) set -- "$@" --budget 1s ;;
" suite "*" --last "* | " suite "*" --only "*) set -- "$@" --timeout 200ms ;;
" suite "*) set -- "$@" --last 1 ;;
" --suite "*) set -- "$@" --suite short.toml ;;
" subnet watch "*) set -- "$@" -D 1100ms ;;
" watch "*) set -- "$@" --interval 50ms -D 100ms ;;
" qperf node"*) shift; set -- qperf -n 20 "$@" ;;
esac
exec "$BANDSCOPE" "$@"
`

// Each example runs to its end, as in TestManual, but measures for a moment and needs no Slurm.
func TestShortenedManual(t *testing.T) {
	c := newManual(t)
	c.must("rm bin/bandscope; cat >bin/bandscope <<'END'\n%sEND", shorten)
	c.must(`printf '#!/bin/sh\nshift 2; SLURM_JOB_ID=1 SLURM_JOB_NODELIST=node[1-2] exec "$@"\n' >bin/salloc
		printf '#!/bin/sh\nexec nsenter --net=/run/netns/h${1#--nodelist=node} sh\n' >bin/srun
		printf '[set.one]\ntest = "write_bw"\niterations = 5\n' >short.toml
		chmod +x bin/*`)
	manual{c}.run()
}

// The README promises a live chart, at two keys, on a machine that has no card.
func TestManualsConsoleDrawsAChartWithoutACard(t *testing.T) {
	enclosure.Enter(t)
	console := terminal.Start(t, 80, 24, "env", "LD_PRELOAD="+build.NullDevice(t), "NULLVERBS_DEVICES=0", build.Binary(t))
	console.WaitFor("no RDMA device")
	console.Press("Enter")
	console.WaitFor("Options")
	console.Press("Enter")
	console.WaitFor("running", `Throughput.* [0-9.]*[1-9][0-9.]* [MG]b/s`)
	console.Press("q")
	if status := console.WaitExit(); status != 0 {
		t.Errorf("exit status %d:\n%s", status, console.Screen())
	}
}

func (m manual) run() {
	for _, s := range snippets(m.T) {
		switch {
		case s.file != "":
			m.must("cat >%s <<'END'\n%sEND", s.file, s.body)
		case s.language == "sh":
			m.step(s.page, func(c cluster) { manual{c}.runBlock(s) })
		}
	}
}

func (m manual) runBlock(s snippet) {
	spellings := m.setStages(s.body)
	body := spellings.Replace(s.body)
	if strings.Contains(body, " node2") && !strings.Contains(body, "node2$") {
		m.serve("bandscope serve")
	}
	folder, printed, server := ".", "", ""
	lines := strings.Split(strings.TrimSpace(body), "\n")
	for i, line := range lines {
		line = comment.ReplaceAllString(strings.TrimPrefix(line, "node1$ "), "")
		if command, onPeer := strings.CutPrefix(line, "node2$ "); onPeer {
			m.serve(command)
			server = line
		} else if path, moves := strings.CutPrefix(line, "cd "); moves {
			folder = path
		} else if target, makes := strings.CutPrefix(line, "make "); makes {
			// The case make-lines of test/install runs these in earnest.
			m.must("make --dry-run -C %q %s", m.inRepository("."), target)
		} else {
			printed += m.runLine(folder, line, s.output != "" && i == len(lines)-1)
		}
	}
	if server != "" {
		m.checkServer(server)
	}
	if missing := firstMissing(spellings.Replace(s.output), printed); missing != "" {
		m.Errorf("the manual shows the line\n%s\nafter\n%sbut that printed:\n%s", missing, s.body, printed)
	}
}

var (
	comment = regexp.MustCompile(`\s+# .*`)
	// What a command writes to a file counts as printed, for its expectation.
	writtenFile = regexp.MustCompile(`(?:> ?|-o |--output |--junit )([a-z][\w-]*\.\w+)`)
)

// runLine returns what the command printed. If the manual shows that, the command needs no expectation.
func (m manual) runLine(folder, line string, shown bool) string {
	const onNode1 = "nsenter --net=/run/netns/h1 ~/h1/enter bash -o pipefail /dev/fd/3"
	started := time.Now()
	output, status := m.shell("cd %s && %s 3<<'END'\n%s\nEND", folder, onNode1, line)
	m.Logf("%.1f s, status %d: %s\n%s", time.Since(started).Seconds(), status, line, output)
	if !succeeded(status, output) {
		m.Errorf("status %d from %s:\n%s", status, line, output)
		return output
	}
	written := output
	for _, file := range writtenFile.FindAllStringSubmatch(line, -1) {
		written += m.must("cd %s && cat %s", folder, file[1])
	}
	switch want := expectationOf(line); {
	case want == nil && !shown:
		m.Errorf("nothing checks %s; show its output, or give it a row of expectations. It printed:\n%s", line, output)
	case want != nil && !want.MatchString(written):
		m.Errorf("want %s from %s, which printed:\n%.4000s", want, line, written)
	}
	return output
}

// checkServer waits, since a server may print after its client has ended.
func (m manual) checkServer(line string) {
	want := expectationOf(line)
	if want == nil {
		m.Errorf("nothing checks %s; give it a row of expectations", line)
		return
	}
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		output := m.must("cat server.log")
		if want.MatchString(output) {
			return
		}
		if time.Now().After(deadline) {
			m.Errorf("want %s from %s, which printed:\n%s", want, line, output)
			return
		}
	}
}

var (
	unsteadyMesh = regexp.MustCompile(`neither confirmed nor cleared|Links that are not judged|Busy hosts|step is not judged on`)
	// A row of the grid with a link that failed, or a host that is gone.
	brokenMesh = regexp.MustCompile(`(?m)^ *\S+ +\d+ [ ·▒█?]*[X-]( |$)`)
	// The sentence is wrapped to the width of the page.
	starvedCell = regexp.MustCompile(strings.ReplaceAll(
		`(?m)^~ In [^~]* a poller was kept off its core, so the figure is only a floor\.`, " ", `\s+`))
	failedCell = regexp.MustCompile(`(?m)^✗ `)
)

// succeeded forgives only a verdict on speed. On the null device and shared cores a run may miss a
// threshold, and a mesh or topo may have outliers or be too unsteady to judge.
func succeeded(status int, output string) bool {
	const unfinished, verdict = 1, 3
	if strings.Contains(output, " links measured") && brokenMesh.MatchString(output) {
		return false
	}
	unsteady := unsteadyMesh.MatchString(output) || starvedCell.MatchString(output) && !failedCell.MatchString(output)
	return status == 0 || status == verdict || status == unfinished && unsteady
}

// serve runs a server on node2 until the block ends.
func (m manual) serve(command string) {
	// sshd and slurmd listen there all along.
	const sockets = "$(nsenter --net=/run/netns/h2 ss -Hlt 'not sport 22 and not sport 6818')"
	m.must("nsenter --net=/run/netns/h2 h2/enter bash /dev/fd/3 >server.log 2>&1 3<<'END' & echo $! >server.pid\nexec %s\nEND", command)
	m.Cleanup(func() {
		m.shell("kill $(cat server.pid)")
		m.until(`[ -z "` + sockets + `" ]`)
	})
	m.until(`[ "` + sockets + `" ]`)
}

func TestOnlyAStarvedCellExcusesTopo(t *testing.T) {
	const starved = "~ In null0 to NUMA0 a poller was kept off its core, so the figure is only a\n  floor. Stop\n"
	const failed = "✗ null0 to GPU0 could not run: no cuda memory\n"
	for output, want := range map[string]bool{starved: true, failed + starved: false, failed: false, "": false} {
		if succeeded(1, output) != want || succeeded(2, output) {
			t.Errorf("want %t for status 1, and false for 2, after:\n%s", want, output)
		}
	}
}
