package perftest

import (
	"strings"
	"testing"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/peer/perftest"
	"github.com/bandscope/bandscope/internal/engine/spec"
)

const (
	toPeer  = " -E 02:00:00:00:00:01"
	packets = toPeer + " -j 192.0.2.1 -J 192.0.2.2 -k 7 -K 9"
)

func parseValid(t *testing.T, line string) *invocation {
	t.Helper()
	v, err := parseLine(line)
	if err == nil {
		err = spec.Validate(v.Spec)
	}
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return v
}

func TestRawTasksTakeTheirFlags(t *testing.T) {
	for line, want := range map[string]endpoint.FrameKnobs{
		"raw_ethernet_burst_lat -P" + packets:                            {Task: endpoint.Bursts, Depth: 128, SignalEvery: 100, ReplyEvery: 1},
		"raw_ethernet_burst_lat -Z -t 16 -Q 4 --reply_every 8" + packets: {Task: endpoint.Bursts, Depth: 16, SignalEvery: 4, ReplyEvery: 8},
		"raw_ethernet_fs_rate -Z -q 4":                                   {Task: endpoint.Rules, QPs: 4, ReplyEvery: 1},
		"raw_ethernet_bw -b -v -t 8" + packets:                           {Task: endpoint.Forwarding, Depth: 8, SignalEvery: 8, ReplyEvery: 1},
		"raw_ethernet_bw -Z --sniffer -J 192.0.2.2":                      {Task: endpoint.Sniffing, ReplyEvery: 1, AnyPort: true},
	} {
		if v := parseValid(t, line); v.Knobs.Frames != want || v.warnings != nil {
			t.Errorf("%s: %+v, %q", line, v.Knobs.Frames, v.warnings)
		}
	}
	v := parseValid(t, "raw_ethernet_burst_lat -P --rate_limit 500 --rate_units p --burst_size 10"+toPeer)
	if v.Spec.Rate.MessagesPerSecond != 500 || v.Knobs.Burst != 10 || v.warnings != nil {
		t.Errorf("the pace is %+v in bursts of %d: %q", v.Spec.Rate, v.Knobs.Burst, v.warnings)
	}
}

func TestTheCardCanPaceBursts(t *testing.T) {
	v := parseValid(t, "raw_ethernet_burst_lat -P --rate_limit 2 --rate_limit_type PP --burst_size 9000"+toPeer)
	if want := (endpoint.Pacing{BitsPerSecond: 2e9, BurstBytes: 9000}); v.Knobs.Pacing != want || spec.Paced(&v.Spec) {
		t.Errorf("the card's pace is %+v, and the poller's %+v", v.Knobs.Pacing, v.Spec.Rate)
	}
}

func TestAGroupGivesTheMACAddress(t *testing.T) {
	client := parseValid(t, "raw_ethernet_bw -P --raw_mcast -J 239.129.2.3")
	server := parseValid(t, "raw_ethernet_bw -Z --raw_mcast -J ff15::1:203")
	if client.Spec.PeerMAC != "01:00:5e:01:02:03" || server.Spec.MAC != "33:33:00:01:02:03" {
		t.Errorf("the client sends to %s, and the server takes %s", client.Spec.PeerMAC, server.Spec.MAC)
	}
}

func TestRawFlagsAreRefusedWithTheReason(t *testing.T) {
	for line, want := range map[string]string{
		"raw_ethernet_bw -Z -G":                                    "--use_rss is not supported",
		"raw_ethernet_bw -Z --flows 2":                             "need -j and -J",
		"raw_ethernet_bw -Z --flows_burst 2" + packets:             "needs --flows",
		"raw_ethernet_bw -Z --flows 50 --flows_burst 30" + packets: "a multiple of 1500",
		"raw_ethernet_bw -Z --raw_mcast -J 192.0.2.1":              "the group's address",
		"raw_ethernet_bw -Z -b --raw_mcast -J 239.1.1.1":           "one way",
		"raw_ethernet_bw -Z -v -q 2":                               "--mac_fwd uses one queue pair",
		"raw_ethernet_bw -Z -v --sniffer":                          "neither --sniffer",
		"raw_ethernet_bw -Z -b --sniffer" + toPeer:                 "--sniffer does not go with -b",
		"raw_ethernet_burst_lat -P -D 4" + toPeer:                  "-n instead of -D",
		"raw_ethernet_burst_lat -P --reply_every 0" + toPeer:       "takes 1 or more",
		"raw_ethernet_burst_lat -P --reply_every 400" + toPeer:     "at least 3 replies",
		"raw_ethernet_fs_rate -Z --flows 2":                        "takes no --flows",
		"raw_ethernet_fs_rate -Z -n 9000000 -q 2":                  "-n times -q",
	} {
		if _, err := parseLine(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestRawFlagsOfAnotherProgramDrawAWarning(t *testing.T) {
	for line, warnings := range map[string]int{
		"raw_ethernet_bw -P --reply_every 2 --sniffer" + toPeer:                 2,
		"raw_ethernet_lat -P -v --sniffer --raw_mcast --reply_every 2" + toPeer: 4,
		"raw_ethernet_lat -P --flows 2 --flows_burst 2" + packets:               1,
	} {
		if v := parseValid(t, line); len(v.warnings) != warnings || v.task() != "" {
			t.Errorf("%s: %q, with the task %q", line, v.warnings, v.task())
		}
	}
}

func TestRulesAreReportedInWholeTimes(t *testing.T) {
	var out strings.Builder
	p := &printer{invocation: parseValid(t, "raw_ethernet_fs_rate -Z"), out: &out}
	row := perftest.Row{RoundTrips: []uint64{9000, 1000, 4000, 2000}}
	row.Result.Messages, row.Result.Latency = 4, &model.Latency{Mean: 2000}
	p.row(row)
	if got := strings.Join(strings.Fields(out.String()), " "); got != "4 1.00 9.00 3.00 4.00 250000.00" {
		t.Errorf("the row is %q", got)
	}
}
