package cluster_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bandscope/bandscope/test/internal/build"
)

// A block is fenced text in the manual, with the name of its file if one stands before it.
var block = regexp.MustCompile("(?ms)(?:^`([\\w.]+)`:\n\n)?^```(\\w*)\n(.*?)^```$")

// A manual runs the examples of the README and docs/ on node1, beside an agent on node2.
type manual struct {
	cluster
	// prefix comes before each command.
	prefix string
	// accepts says whether an example may end with a status.
	accepts func(status int) bool
}

func newManual(t *testing.T) cluster {
	t.Helper()
	device := build.NullDevice(t)
	c := newCluster(t, 4)
	c.nameHosts("node", 4)
	c.startSSH("", fmt.Sprintf("LD_PRELOAD=%s NULLVERBS_FABRIC=%s/fabric", device, c.folder))
	c.must(`mkdir fabric; ln -s $BANDSCOPE bin/bandscope
		printf '#!/bin/sh\npod=$3; shift 4; exec nsenter --net=/run/netns/h${pod#pod} "$@"\n' >bin/kubectl; chmod +x bin/kubectl`)
	c.until("ssh node4 true")
	t.Setenv("LD_PRELOAD", device)
	t.Setenv("NULLVERBS_FABRIC", c.folder+"/fabric")
	return c
}

// A mistake in usage shows at once, so CI has no need to wait for an example's end.
func TestManualIsGoodUsage(t *testing.T) {
	c := newManual(t)
	c.must(`printf '#!/bin/sh\nshift 2; SLURM_JOB_NODELIST=node[1-2] exec "$@"\n' >bin/salloc; chmod +x bin/salloc`)
	const badUsage, notFound = 2, 127
	manual{c, "timeout --signal INT --kill-after 1 0.1", func(status int) bool { return status != badUsage && status != notFound }}.run()
}

func (m manual) run() {
	pages, _ := filepath.Glob("../../docs/*.md")
	if len(pages) == 0 {
		m.Fatal("the manual has no pages")
	}
	for _, page := range slices.Concat([]string{"../../README.md"}, pages) {
		text, err := os.ReadFile(page)
		if err != nil {
			m.Fatal(err)
		}
		for _, found := range block.FindAllStringSubmatch(string(text), -1) {
			switch file, language, body := found[1], found[2], found[3]; {
			case file != "":
				m.must("cat >%s <<'END'\n%sEND", file, body)
			case language == "sh":
				m.step(filepath.Base(page), func(c cluster) { manual{c, m.prefix, m.accepts}.runBlock(body) })
			case language != "text":
				m.Errorf("%s: nothing runs this block; mark it sh or text, or name its file:\n%s", page, body)
			}
		}
	}
}

func (m manual) runBlock(body string) {
	if strings.Contains(body, "bandscope watch") {
		m.stageCounters()
	}
	if !strings.Contains(body, "node2$") {
		m.serve("bandscope serve")
	}
	folder := "."
	for line := range strings.Lines(body) {
		line = strings.TrimPrefix(strings.TrimSpace(line), "node1$ ")
		if server, onPeer := strings.CutPrefix(line, "node2$ "); onPeer {
			m.serve(server)
		} else if path, moves := strings.CutPrefix(line, "cd "); moves {
			folder = path
		} else if target, makes := strings.CutPrefix(line, "make "); makes {
			// test/install runs these in earnest.
			here, _ := os.Getwd()
			m.must("make --dry-run -C %q/../.. %s", here, target)
		} else {
			m.runLine(folder, line)
		}
	}
}

func (m manual) runLine(folder, line string) {
	output, status := m.shell("cd %s && nsenter --net=/run/netns/h1 %s bash -o pipefail /dev/fd/3 3<<'END'\n%s\nEND", folder, m.prefix, line)
	if !m.accepts(status) {
		m.Errorf("status %d from %s:\n%s", status, line, output)
	}
}

// stageCounters puts a port into sysfs until the block ends, since the null device has none there.
func (m manual) stageCounters() {
	m.must(`mount -t tmpfs tmpfs /sys/class && port=/sys/class/infiniband/null0/ports/1 && mkdir -p $port/counters &&
		echo '4: ACTIVE' >$port/state && echo 0 >$port/counters/port_xmit_data`)
	m.Cleanup(func() { m.must("umount /sys/class") })
}

// serve runs a server on node2 until the block ends.
func (m manual) serve(command string) {
	// sshd and slurmd listen there all along.
	const sockets = "$(nsenter --net=/run/netns/h2 ss -Hlt 'not sport 22 and not sport 6818')"
	m.must("nsenter --net=/run/netns/h2 bash /dev/fd/3 >server.log 2>&1 3<<'END' & echo $! >server.pid\nexec %s\nEND", command)
	m.Cleanup(func() {
		m.shell("kill $(cat server.pid)")
		m.until(`[ -z "` + sockets + `" ]`)
	})
	m.until(`[ "` + sockets + `" ]`)
}
