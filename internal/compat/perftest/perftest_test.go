package perftest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/peer/perftest"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/plan"
)

func parseLine(line string) (*invocation, error) {
	words := strings.Fields(line)
	return parse(words[0], words[1:])
}

func TestFlagsHavePerftestsMeaning(t *testing.T) {
	for line, want := range map[string]string{
		"ib_write_bw":                                                "write_bw -n 5000 -t 128",
		"ib_read_bw -n 50 -a":                                        "read_bw -n 50 -t 50 -Q 50",
		"ib_send_bw -c UD -n 20000":                                  "send_bw -c ud -n 20000 -t 128 -r 16000 -Q 100",
		"ib_write_bw -D 10 -s 1M":                                    "write_bw -s 1MiB -D 6s -t 128 --warmup 2s",
		"ib_write_lat -F --disable_pcie_relaxed":                     "write_lat -n 1000",
		"ib_atomic_lat -A CMP_AND_SWAP -o 4":                         "atomic_lat -n 1000 -o 4 -A compare_swap",
		"ib_read_lat -Q 1 -l 1 --cpu_util --perform_warm_up":         "read_lat -n 1000",
		"ib_write_bw --iter=200 -s 0x1000 --report_gbit -c UC -u 14": "write_bw -c uc -s 4KiB -n 200 -t 128",
		"raw_ethernet_lat --server -E 02:00:00:00:00:01 -j 192.0.2.1 -J 192.0.2.2 -K 7 -D 4": "send_lat -c raw -D 2s --peer-mac 02:00:00:00:00:01 --ip 192.0.2.2 --peer-ip 192.0.2.1 --frame-port 7 --peer-frame-port 20000 --warmup 1s",
		"ib_read_bw -W counters/port_xmit_data":                                              "read_bw -n 1000 -t 128 -W port_xmit_data",
	} {
		v, err := parseLine(line)
		if got := plan.SettingsOf(v.Spec).Command(""); err != nil || got != "bandscope run "+want || spec.Validate(v.Spec) != nil {
			t.Errorf("%s is %s (%v, %v), want %s", line, got, err, spec.Validate(v.Spec), want)
		}
	}
}

func TestFlagsAreRefusedByName(t *testing.T) {
	for line, want := range map[string]string{
		"ib_write_bw --use_neuron=0":    "--use_neuron is not supported",
		"ib_write_bw -Z":                "-Z is not supported",
		"ib_write_bw -g":                "-g is for send tests",
		"ib_send_bw -g -M 255:1":        "a group is 16 bytes",
		"ib_send_bw --connectionless":   "with -g and -M",
		"ib_send_bw --data_validation":  "is for ib_write_bw",
		"ib_write_bw -c RDS":            "give RC or UC or UD",
		"ib_write_bw -D 4 -f 2":         "-f needs",
		"ib_write_bw -H":                "for latency tests",
		"ib_write_lat -n 4":             "5 or more",
		"ib_write_lat -n 20000000":      "at most 10000000",
		"ib_read_bw --output=latency":   "not a figure of this test",
		"ib_read_bw --rate_limit=NaN h": "above zero",
	} {
		if _, err := parseLine(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestGPUFlagsThatDoNotFitAreRefused(t *testing.T) {
	for flags, want := range map[string]string{
		"--use_cuda=-1":                  "a GPU's ordinal",
		"--use_cuda_bus_id=3":            "a GPU's PCI address",
		"--use_cuda=0 --use_rocm=0":      "give one",
		"--use_rocm=0 --mmap file":       "give one",
		"--use_rocm=0 --use_cuda_dmabuf": "need --use_cuda or",
		"--use_cuda=0 --use_data_direct": "need --use_cuda_dmabuf",
		"--use_cuda=0 --use_rocm_dmabuf": "needs --use_rocm",
		"--use_cuda=0 --cuda_mem_type=1": `only 0, device memory, is supported`,
		"--use_cuda=0 --gpu_touch=once":  "--gpu_touch is not supported",
		"--use_cuda=0":                   "give both ends --write_with_imm",
	} {
		if _, err := parseLine("ib_write_lat " + flags); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", flags, err, want)
		}
	}
	if own, _ := LookUp("use_rocm"); own != "--memory" {
		t.Errorf("--use_rocm is taken for %q", own)
	}
}

func TestCommandLinesComeBackAsTheSameTest(t *testing.T) {
	s := model.Spec{Test: "send_bw", Transport: "uc", Size: 4096, Iterations: 900, QPs: 3, TxDepth: 64, RxDepth: 300, CQMod: 8, Bidirectional: true}
	_, client, caveat, err := plan.Sweep{Base: s}.Perftest("perftest://127.0.0.1:1234")
	if err != nil || caveat != "" {
		t.Fatal(err, caveat)
	}
	if v, err := parseLine(client); err != nil || v.Spec != s || v.Server != "127.0.0.1" || v.Port != "1234" {
		t.Errorf("%s gives %+v, %v", client, v.Options, err)
	}
}

func TestLatencyRowDropsTheTailAndKeepsSmallJitter(t *testing.T) {
	file := filepath.Join(t.TempDir(), "out.json")
	v, err := parseLine("ib_send_lat -n 7 --out_json --out_json_file " + file)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	row := perftest.Row{RoundTrips: []uint64{2400, 90000, 2000, 2400, 8000, 2000, 500}}
	row.Result.Spec.Size, row.Result.Messages, row.Result.Latency = 2, 7, &model.Latency{}
	(&printer{invocation: v, out: &out}).row(row)
	if got, want := strings.Join(strings.Fields(out.String()), " "), "2 7 1.00 4.00 1.10 1.10 0.10 4.00 4.00"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	var document struct{ Results map[string]float64 }
	if text, _ := os.ReadFile(file); json.Unmarshal(text, &document) != nil || document.Results["t_max"] != 4 {
		t.Errorf("the JSON is %s", text)
	}
}

func TestEachLimitFailsByItself(t *testing.T) {
	for flags, failures := range map[string]int{"-w 99 -y 1": 0, "-w 101": 1, "-y 3": 1} {
		v, _ := parseLine("ib_write_bw --output bandwidth " + flags)
		var out strings.Builder
		p := &printer{invocation: v, out: &out}
		p.row(perftest.Row{Sent: perftest.Report{Average: 100, Rate: 2}})
		if len(p.failures) != failures || out.String() != "100.000000\n" {
			t.Errorf("%s: %v, %q", flags, p.failures, out.String())
		}
	}
}

func TestPayloadFilesAsPeopleSaveThem(t *testing.T) {
	for _, text := range []string{"0xddccbbaa,0x1", "\ufeff0XDDCCBBAA, 0x00000001,\r\n\r\n", "ddccbbaa\n1\n"} {
		if got, err := parsePayload(text); got != "\xaa\xbb\xcc\xdd\x01\x00\x00\x00" || err != nil {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
}

func FuzzValues(f *testing.F) {
	f.Add("255:1:0:0:0:2:0xc9:133:0:0:0:0:0:0:0:0")
	f.Add("0xaabbccdd, 0x1")
	f.Fuzz(func(t *testing.T, text string) {
		if group, err := parseGroup(text); err == nil && !group.IsMulticast() {
			t.Errorf("%q gives %s, which is no group", text, group)
		}
		if payload, err := parsePayload(text); err == nil && (payload == "" || len(payload)%4 != 0) {
			t.Errorf("%q gives %d bytes", text, len(payload))
		}
	})
}

func TestMessagesNameTheFlagsThatWereTyped(t *testing.T) {
	if v, err := parseLine("ib_read_lat -Q 4"); err != nil || len(v.warnings) != 1 || !strings.HasPrefix(v.warnings[0], "--cq-mod has no effect") {
		t.Errorf("%v, %q", err, v.warnings)
	}
	if got := respell("add --rdma-cm, or give --traffic-class"); got != "add --rdma_cm, or give --tclass" {
		t.Error(got)
	}
}

func TestTooFewAnsweredPingsAreAFailure(t *testing.T) {
	p := printer{invocation: &invocation{}}
	p.Spec.Test, p.Spec.Iterations = "send_lat", 100
	row := perftest.Row{RoundTrips: []uint64{5, 6}}
	row.Result.Latency = new(model.Latency)
	p.row(row)
	if len(p.failures) != 1 {
		t.Errorf("the failures are %v", p.failures)
	}
}

func TestRawProgramsWarnOfFlagsWithoutEffect(t *testing.T) {
	const line = "raw_ethernet_bw --client -E 02:00:00:00:00:01 "
	plain, _ := parseLine(line)
	for flags, warnings := range map[string]int{
		"-m 1024": 1, "--mtu=9000": 1, "-p 1234 -z": 2, "--dlid 3": 1, "-g -M 255:1:0:0:0:0:0:0:0:0:0:0:0:0:0:1": 2, "-S 1": 1,
	} {
		v, err := parseLine(line + flags)
		if err != nil || len(v.warnings) != warnings || plan.SettingsOf(v.Spec).Command("") != plan.SettingsOf(plain.Spec).Command("") {
			t.Errorf("%s: %v, %q, %+v", flags, err, v.warnings, v.Spec)
		}
	}
}

func TestHelpListsWhatAProgramUses(t *testing.T) {
	for program, listed := range map[string]map[string]bool{
		"raw_ethernet_bw":  {"dest_mac": true, "vlan_pcp": true, "tx-depth": true, "mtu": false, "sl": false, "port": false, "latency_gap": false},
		"raw_ethernet_lat": {"latency_gap": true, "tx-depth": false, "rate_limit": false, "connection": false},
		"ib_write_bw":      {"mtu": true, "port": true, "dest_mac": false},
	} {
		var help strings.Builder
		_ = Main(t.Context(), program, []string{"--help"}, &help)
		for flag, want := range listed {
			if strings.Contains(help.String(), " --"+flag+" ") != want {
				t.Errorf("%s lists --%s: want %t", program, flag, want)
			}
		}
	}
}
