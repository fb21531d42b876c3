package perftest

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/agent"
	"github.com/bandscope/bandscope/internal/engine/peer/external"
	"github.com/bandscope/bandscope/internal/engine/spec"
)

// Commands are the command lines of perftest's server and client that come closest to s.
// left names the options that they cannot express.
func Commands(s model.Spec, server string) (commands [2][]string, left []string, err error) {
	if !spec.OnVerbs(&s) {
		return commands, nil, fmt.Errorf("perftest has no %s test", s.Transport)
	}
	if s.Transport == spec.Raw {
		return commands, nil, errors.New("perftest's raw tests need both ends' addresses; see `bandscope raw_ethernet_bw --help`")
	}
	var port string
	if _, address, found := external.Split(server); found {
		server, _ = agent.ParseAddress(address, Port)
		_, port, _ = net.SplitHostPort(server)
	}
	if name, _, err := net.SplitHostPort(server); err == nil {
		server = name
	}
	if s.Test == "write_lat" && spec.UsesGPU(&s) {
		s.Immediate = new(true)
	}
	shared := []string{"ib_" + s.Test}
	for _, option := range spec.Options() {
		words, known := wordsFor(option, s)
		shared = append(shared, words...)
		if !known {
			left = append(left, option.Name)
		}
	}
	shared = append(shared, endingWords(bounded(s))...)
	if port != "" && port != Port {
		shared = append(shared, "-p", port)
	}
	if strings.Contains(server, ":") {
		shared = append(shared, "--ipv6-addr")
	}
	peerMemory, peerExact := memoryWords(spec.MemoryOf(&s, true))
	memory, exact := memoryWords(spec.MemoryOf(&s, false))
	if !exact || !peerExact {
		left = append(left, "the choice of GPU")
	}
	commands[0] = slices.Concat(shared, portWords(s.PeerDevice, s.PeerPort, s.PeerGIDIndex), peerMemory)
	commands[1] = slices.Concat(shared, portWords(s.Device, s.Port, s.GIDIndex), memory)
	commands[1] = append(commands[1], cmp.Or(server, "127.0.0.1"))
	return commands, left, nil
}

// memoryWords take the first GPU where perftest cannot name the one that is meant: the nearest, or AMD's by address.
func memoryWords(kind, gpu string) (words []string, exact bool) {
	byAddress := strings.Contains(gpu, ":")
	switch {
	case kind == spec.HostMemory:
		return nil, true
	case kind == spec.CUDA && byAddress:
		return []string{"--use_cuda_bus_id=" + gpu}, true
	case gpu == "" || byAddress:
		return []string{"--use_" + kind + "=0"}, false
	}
	return []string{"--use_" + kind + "=" + gpu}, true
}

// endingWords covers the whole of the traffic, in the whole seconds that perftest takes.
func endingWords(s model.Spec) []string {
	switch {
	case s.Iterations != 0:
		return []string{"-n", strconv.Itoa(s.Iterations)}
	case s.Duration == 0:
		return []string{"--run_infinitely"}
	}
	whole := s.Duration + 2**spec.WithDefaults(s).Warmup
	return []string{"-D", strconv.Itoa(int(math.Ceil(whole.Seconds())))}
}

func portWords(device string, port int, gid *int) (words []string) {
	if device != "" {
		words = append(words, "-d", device)
	}
	if port != 0 {
		words = append(words, "-i", strconv.Itoa(port))
	}
	if gid != nil {
		words = append(words, "-x", strconv.Itoa(*gid))
	}
	return words
}

// flags spell options, or an option with one value. An empty one needs no flag.
var flags = map[string]string{
	"qps": "-q", "tx-depth": "-t", "rx-depth": "-r", "cq-mod": "-Q", "post-list": "-l", "recv-post-list": "--recv_post_list",
	"outstanding": "-o", "sl": "-S", "traffic-class": "--tclass", "tos": "-T", "flow-label": "--flow_label",
	"pkey-index": "--pkey_index", "qp-timeout": "-u", "retries": "--retry_count",
	"srq on": "--use-srq", "bidirectional on": "-b", "reversed on": "--reversed", "events on": "-e", "ipv6 on": "--ipv6",
	"rdma-cm on": "-R", "dual-port on": "-O", "multicast on": "-g", "huge-pages on": "--use_hugepages",
	"region-per-qp on": "--mr_per_qp", "on-demand-paging on": "--odp", "relaxed-ordering off": "--disable_pcie_relaxed",
	"post-api classic": "--use_old_post_send", "transport uc": "-c UC", "transport ud": "-c UD",
	"transport xrc": "-c XRC", "transport dc": "-c DC", "transport srd": "-c SRD", "atomic-op compare_swap": "-A CMP_AND_SWAP",
	"transport rc": "", "relaxed-ordering on": "", "post-api wr": "", "atomic-op fetch_add": "", "threads 1": "",
	"out-of-order on": "", "out-of-order off": "--no_enhanced_reorder", "unsolicited on": "--unsolicited_write",
	"null-region on": "--use-null-mr", "tph-hint": "--ph",
}

func wordsFor(option spec.Option, s model.Spec) (words []string, known bool) {
	name, value := option.Name, option.Get(s)
	if flag, found := flags[name+" "+value]; found {
		return strings.Fields(flag), true
	}
	switch {
	case value == "" || value == "off":
		return nil, true
	case flags[name] != "":
		return []string{flags[name], value}, true
	case name == "size" && spec.Verb(&s) != spec.Atomic:
		return []string{"-s", strconv.Itoa(s.Size)}, true
	case name == "inline":
		return []string{"-I", strconv.Itoa(*s.Inline)}, true
	case name == "mtu":
		return []string{"-m", strconv.Itoa(s.MTU)}, true
	case name == "dc-streams":
		return []string{"--log_dci_streams", strconv.Itoa(bits.Len(uint(s.DCStreams)) - 1)}, true
	case name == "congestion-control":
		return []string{"--congest_type", strings.ToUpper(value)}, true
	case name == "immediate":
		return []string{"--" + spec.Verb(&s) + "_with_imm"}, true
	}
	return nil, slices.Contains(implied, name)
}

// implied are the options that Commands spells by other means, or that need no word.
var implied = strings.Fields(`test size duration iterations warmup interval stall-timeout
	device port gid-index peer-device peer-port peer-gid-index memory peer-memory`)
