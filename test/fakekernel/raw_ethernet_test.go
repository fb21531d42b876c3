//go:build full

package fakekernel_test

import (
	"bufio"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/bandscope/bandscope/internal/compat/perftest"
	"github.com/bandscope/bandscope/test/fakekernel"
	"github.com/bandscope/bandscope/test/internal/build"
	"github.com/bandscope/bandscope/test/nullverbs/stock"
)

const innerVariable = "BANDSCOPE_OVER_FAKEKERNEL"

// Frames cross only within a process, so this test runs itself over the stand-in, and is then both ends.
func TestRawProgramsMeet(t *testing.T) {
	if os.Getenv(innerVariable) == "" {
		h := newHost(t, fakekernel.ConnectXRoCE)
		h.environment = append(h.environment, innerVariable+"=1")
		stdout, stderr, err := h.execute(t, os.Args[0], "-test.run=^TestRawProgramsMeet$")
		expectNoViolation(t, stderr)
		if err != nil {
			t.Errorf("%v:\n%s%s", err, stdout, stderr)
		}
		return
	}
	const packets = " -j 127.0.0.2 -J 127.0.0.1 -k 5002 -K 6001"
	for _, c := range []struct{ line, server, client string }{
		{"raw_ethernet_burst_lat --flows 3 --reply_every 4 -t 16" + packets, "-r 1024", "-I 64"},
		{"raw_ethernet_burst_lat -r 16", "", ""},
		{"raw_ethernet_lat --flows 3" + packets, "", ""},
		{"raw_ethernet_bw -s 512 -r 1024", "-v -t 8", "-b"},
		{"raw_ethernet_bw -r 1024" + packets, "--sniffer -B 02:00:00:00:00:09", ""},
		{"raw_ethernet_bw -r 1024 --raw_mcast -J 239.1.2.3", "", ""},
	} {
		t.Run(c.line, func(t *testing.T) {
			line := c.line + " -n 600 -d " + fakekernel.ConnectXRoCE.Device(0)
			server := startRaw(t, line+" --server -B 02:00:00:00:00:01 -E 02:00:00:00:00:02 "+c.server)
			client := startRaw(t, line+" --client -B 02:00:00:00:00:02 -E 02:00:00:00:00:01 "+c.client)
			for end, wait := range []func() stock.Report{server, client} {
				report, silent := wait(), end == 0 && strings.Contains(line, "burst")
				if count, _ := report.Figure(stock.Iterations); count != 600 && !silent {
					t.Errorf("end %d printed:\n%s", end, report)
				}
			}
		})
	}
}

// startRaw returns once the program has printed its heading, and so takes frames.
func startRaw(t *testing.T, line string) (wait func() stock.Report) {
	words := strings.Fields(line)
	reader, writer := io.Pipe()
	go func() { writer.CloseWithError(perftest.Main(t.Context(), words[0], words[1:], writer)) }()
	output, heading := bufio.NewReader(reader), ""
	for !strings.Contains(heading, "#bytes") {
		var err error
		if heading, err = output.ReadString('\n'); err != nil {
			t.Fatalf("%s: %v", line, err)
		}
	}
	return func() stock.Report {
		rest, err := io.ReadAll(output)
		if err != nil {
			t.Errorf("%s: %v", line, err)
		}
		return stock.Report(heading + string(rest))
	}
}

func TestRulesFillTheCard(t *testing.T) {
	h := newHost(t, fakekernel.ConnectXRoCE)
	for options, want := range map[string]string{
		"-n 300 -q 2": "\n600 ", "-n 9000": "cannot make flow rule 8193", "-D 2": "fs_avg_time",
	} {
		stdout, stderr, err := h.execute(t, build.Binary(t), strings.Fields("raw_ethernet_fs_rate --server "+options)...)
		expectNoViolation(t, stderr)
		if !strings.Contains(stdout+stderr, want) || (err != nil) != strings.HasPrefix(want, "cannot") {
			t.Errorf("%s: %v, want %q:\n%s%s", options, err, want, stdout, stderr)
		}
	}
}
