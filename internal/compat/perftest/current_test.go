package perftest

import (
	"strings"
	"testing"

	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/plan"
)

// longOptions are the names that perftest 6.29 has, in a build with every feature.
var longOptions = strings.Fields(`
	CPU-freq MGID aes_block_size aes_xts all atomic_type bidirectional bind_source_ip burst_size client
	comm_rdma_cm congest_type connection connectionless cpu_id cpu_util cq-mod cqe_poll credentials_path
	cuda_mem_type data_enc_key_app_path data_enc_keys_number data_validation data_validation_debug dest_ip dest_mac
	dest_port disable_dynamic_polling disable_numa disable_pcie_relaxed dlid dont_xchg_versions dualport duration
	encrypt_on_tx ethertype events flow_label flows flows_burst force-link gid-index gpu_touch help hop_limit
	ib-dev ib-port inline_size ipv6 ipv6-addr iters kek_path latency_gap limit_bw limit_msgrate local_ip local_mac
	local_port log_active_dci_streams log_dci_streams mac_fwd margin mcg mmap mmap-offset mr_per_qp mtu noPeak
	no_enhanced_reorder no_lock numa_node odp opencl_platform_id out_json out_json_file output outs
	payload_file_path perform_warm_up ph pin_cores pkey_index port post_list promiscuous qp qp-timeout rate_limit
	rate_limit_type rate_units raw_ipv6 raw_mcast rdma_cm recv_post_list remote_ip remote_mac remote_port
	reply_every report-both report-counters report-cycles report-histogrm report-per-port report-unsorted
	report_gbits retry_count reversed run_infinitely rx-depth send_with_imm server sig_before sig_offload size sl
	sniffer source_ip source_mac source_port tclass tcp tos tph_mem tx-depth typical_pkt_size unsolicited_write
	use-null-mr use-srq use_cuda use_cuda_bus_id use_cuda_dmabuf use_cuda_pcie_mapping use_data_direct use_hl
	use_hugepages use_ib_dm_dmabuf use_mlu use_mlu_dmabuf use_musa use_musa_bus_id use_musa_dmabuf
	use_musa_pcie_mapping use_neuron use_neuron_dmabuf use_old_post_send use_ooo use_opencl use_rocm
	use_rocm_dmabuf use_rss vector version vlan_en vlan_pcp wait_destroy write_with_imm`)

func TestEachOptionOfPerftestIsTakenOrRefusedWithAReason(t *testing.T) {
	if len(longOptions) != 156 {
		t.Fatalf("%d names", len(longOptions))
	}
	for _, program := range []string{"ib_send_bw", "raw_ethernet_bw"} {
		for _, name := range longOptions {
			// Whatever else is wrong with such a line, the flag has been recognised.
			_, err := parse(program, []string{"--" + name})
			if err != nil && strings.Contains(err.Error(), "--help lists") {
				t.Errorf("%s: %v", program, err)
			}
		}
	}
}

func TestFlagsWithoutEffectOnlyWarn(t *testing.T) {
	for line, flags := range map[string][]string{
		"ib_write_bw":  {"-L 64", "-f 1", "--rate_units g", "--rate_limit_type SW", "--burst_size 4", "-y 10G"},
		"ib_read_bw":   {"--recv_post_list 4"},
		"ib_write_lat": {"--rate_limit 10", "-w 100", "-y 1"},
	} {
		plain, _ := parseLine(line)
		for _, flag := range flags {
			v, err := parseLine(line + " " + flag)
			if err != nil || len(v.warnings) != 1 || v.Knobs != plain.Knobs || v.leastRate != (floor{}) ||
				plan.SettingsOf(v.Spec).Command("") != plan.SettingsOf(plain.Spec).Command("") {
				t.Errorf("%s %s: %v, %q, %+v", line, flag, err, v.warnings, v.Options)
			}
		}
	}
}

func TestALimitsSuffixCountsForNothing(t *testing.T) {
	v, err := parseLine("ib_write_bw -w 100M -y 1.5e1Gb/s")
	if err != nil || v.leastBandwidth.number != 100 || v.leastRate.number != 15 || len(v.warnings) != 2 {
		t.Errorf("%v, %q, %v and %v", err, v.warnings, v.leastBandwidth, v.leastRate)
	}
}

func TestBadValuesAreToldWhatTheFlagTakes(t *testing.T) {
	for flags, want := range map[string]string{
		"-D 10s":                    `-D takes whole seconds without a unit, as in -D 10, and not "10s"`,
		"--dlid x":                  `--dlid takes a whole number, and not "x"`,
		"-w NaN":                    `-w takes a number, in the report's unit, and not "NaN"`,
		"--report_gbits=maybe":      `--report_gbits takes no value, and not "maybe"`,
		"-D 9999999999999999999999": `-D cannot take a number as large as "9999999999999999999999"`,
	} {
		if _, err := parseLine("ib_write_bw " + flags); err == nil || err.Error() != want {
			t.Errorf("%s: got %v, want %s", flags, err, want)
		}
	}
}

func TestHelpNamesTheTransportsAsScriptsExpect(t *testing.T) {
	var help strings.Builder
	_ = Main(t.Context(), "ib_write_bw", []string{"--help"}, &help)
	if !strings.Contains(help.String(), "  -c, --connection=<RC/XRC/UC/DC> ") {
		t.Error(help.String())
	}
}

func TestALinksNameMayHaveMoreAroundTheProgram(t *testing.T) {
	for name, want := range map[string]string{
		"ib_write_bw_custom": "ib_write_bw", "site-ib_send_lat.6": "ib_send_lat", "bandscope": "", "ib_write": "",
	} {
		if got, found := ProgramIn(name); got != want || found != (want != "") {
			t.Errorf("%s is %q", name, got)
		}
	}
}

func TestVendorFlagsBecomeOptions(t *testing.T) {
	for line, want := range map[string]string{
		"ib_write_bw -c DC --log_dci_streams 3":                   "--dc-streams 8",
		"ib_write_bw --use_ooo":                                   "--out-of-order",
		"ib_write_bw --congest_type LDCP":                         "--congestion-control ldcp",
		"ib_write_bw -c SRD --write_with_imm --unsolicited_write": "--unsolicited",
		"ib_read_bw --use-null-mr":                                "--null-region",
		"ib_send_bw --ph 1 --tph_mem pm --cpu_id 0":               "--tph-hint 1 --tph-memory persistent",
	} {
		v, err := parseLine(line)
		if got := plan.SettingsOf(v.Spec).Command(""); err != nil || !strings.Contains(got, want) || spec.Validate(v.Spec) != nil {
			t.Errorf("%s is %s (%v, %v), want %s", line, got, err, spec.Validate(v.Spec), want)
		}
	}
}

func TestVendorFlagsThatDoNotFitAreRefused(t *testing.T) {
	for flags, want := range map[string]string{
		"--log_dci_streams 2": "needs -c DC",
		"-c DC --log_dci_streams 1 --log_active_dci_streams 2": "0 to the value",
		"--use_ooo --no_enhanced_reorder":                      "give one",
		"--ph 0 --cpu_id 0":                                    "need each other",
		"--typical_pkt_size 100 --rate_limit 1":                "needs --rate_limit_type PP",
		"--rate_limit 1 --rate_limit_type PP --rate_units p":   "is in bits",
	} {
		if _, err := parseLine("ib_write_bw " + flags); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", flags, err, want)
		}
	}
}
