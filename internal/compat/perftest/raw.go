package perftest

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/plan"
)

// rawTests are the engine's tests for the raw_ethernet_ programs.
var rawTests = map[string]string{
	"raw_ethernet_bw": "send_bw", "raw_ethernet_lat": "send_lat",
	"raw_ethernet_burst_lat": "send_lat", "raw_ethernet_fs_rate": "send_lat",
}

var rawTranslations = []translation{
	{"source_mac", "B", "mac", ""}, {"dest_mac", "E", "peer-mac", ""}, {"local_mac", "", "mac", ""}, {"remote_mac", "", "peer-mac", ""},
	{"local_ip", "", "ip", ""}, {"remote_ip", "", "peer-ip", ""}, {"local_port", "", "frame-port", ""}, {"remote_port", "", "peer-frame-port", ""},
	{"ethertype", "Y", "ethertype", ""}, {"hop_limit", "L", "hop-limit", ""}, {"vlan_pcp", "", "vlan-priority", ""},
	{"tcp", "", "tcp-header", "on"}, {"promiscuous", "", "promiscuous", "on"}, {"vlan_en", "", "vlan", "1"},
	{"flows", "", "flows", ""}, {"flows_burst", "", "flow-burst", ""},
}

// flowFlags name the ends of the client's frames, whichever end they are given to, so each sets
// one option at the client and another at the server.
var flowFlags = []struct{ name, short, atClient, atServer string }{
	{"source_ip", "j", "ip", "peer-ip"}, {"dest_ip", "J", "peer-ip", "ip"},
	{"source_port", "k", "frame-port", "peer-frame-port"}, {"dest_port", "K", "peer-frame-port", "frame-port"},
}

func (v *invocation) declareRaw() {
	v.translate(rawTranslations)
	v.flags.BoolVarP(&v.Initiates, "client", "P", false, "send, or ping")
	v.flags.BoolP("server", "Z", false, "receive, or answer")
	v.flags.Bool("raw_ipv6", false, "the addresses are IPv6, which they also show by themselves")
	for _, f := range flowFlags {
		v.flags.StringP(f.name, f.short, "", "of the frames that the client sends")
	}
	v.declareRawTasks()
	v.ignoreOnRaw()
	v.hideFromRawHelp()
}

// localExperiments is the type that is set aside for frames such as these.
const localExperiments = 0x88b5

func (v *invocation) readFlow() error {
	for _, f := range flowFlags {
		flag, option := v.flags.Lookup(f.name), f.atServer
		if !flag.Changed {
			continue
		}
		if v.Initiates {
			option = f.atClient
		}
		if err := plan.Option(option).Set(&v.Spec, flag.Value.String()); err != nil {
			return fmt.Errorf("--%s: %w", f.name, err)
		}
	}
	return nil
}

func (v *invocation) completeRaw() error {
	if err := v.readFlow(); err != nil {
		return err
	}
	for _, each := range slices.Concat(v.rawTaskRules(), v.rawRules(), v.rawFlowRules()) {
		if each.broken {
			return errors.New(each.message)
		}
	}
	v.Connectionless = true
	v.completeRawTask()
	v.completeAddresses()
	s := &v.Spec
	if s.VLAN != nil && !v.flags.Changed("vlan_pcp") {
		s.VLANPriority = 1
	}
	v.Knobs.AwaitsFirst = !v.Initiates
	if !v.Initiates && (v.endless || s.Bidirectional) {
		s.StallTimeout = mostSeconds * time.Second
	}
	return nil
}

func (v *invocation) rawRules() []requirement {
	s := &v.Spec
	addresses := (v.Initiates || v.latency() || s.Bidirectional) && v.task() != endpoint.Rules && !v.toGroup
	return []requirement{
		{v.Initiates == v.flags.Changed("server") && !s.Bidirectional && v.task() != endpoint.Forwarding,
			"give --client or --server"},
		{v.Server != "" || v.AllSizes, "a raw Ethernet test takes no HOST or -a; -E gives the peer's MAC address"},
		{addresses && s.PeerMAC == "", "-E must give the peer's MAC address"},
		{addresses && (s.IP == "") != (s.PeerIP == ""), "give both ends' IP addresses, or neither"},
		{v.toGroup && s.Bidirectional, "--raw_mcast is one way, so it does not go with -b"},
		{v.toGroup && !v.group().IsMulticast(), "--raw_mcast needs the group's address, such as -J 239.1.1.1"},
	}
}

func (v *invocation) rawFlowRules() []requirement {
	s := &v.Spec
	cycle := spec.FlowCycle(s)
	return []requirement{
		{s.Flows > 1 && !v.hasIP(), "--flows differ in their UDP or TCP ports, so they need -j and -J"},
		{s.FlowBurst > 1 && s.Flows <= 1, "--flows_burst needs --flows above 1"},
		{s.Iterations != 0 && s.Iterations < cycle,
			fmt.Sprintf("-n %d would not reach every flow; give a multiple of %d", s.Iterations, cycle)},
	}
}

func (v *invocation) hasIP() bool { return v.Spec.IP != "" || v.Spec.PeerIP != "" }

// group is the address to which the client's frames go.
func (v *invocation) group() netip.Addr {
	text := v.Spec.IP
	if v.Initiates {
		text = v.Spec.PeerIP
	}
	address, _ := netip.ParseAddr(text)
	return address
}

// groupMAC is the Ethernet address of an IP group.
func groupMAC(group netip.Addr) string {
	ip := group.As16()
	if group.Is4() {
		return net.HardwareAddr{0x01, 0x00, 0x5e, ip[13] & 0x7f, ip[14], ip[15]}.String()
	}
	return net.HardwareAddr{0x33, 0x33, ip[12], ip[13], ip[14], ip[15]}.String()
}

func (v *invocation) completeAddresses() {
	s := &v.Spec
	switch {
	case v.task() == endpoint.Rules:
		return
	case !v.hasIP():
		v.Knobs.AnyType, s.Ethertype = s.Ethertype == 0, cmp.Or(s.Ethertype, localExperiments)
	case v.toGroup && v.Initiates:
		s.PeerMAC = groupMAC(v.group())
	case v.toGroup:
		s.MAC = groupMAC(v.group())
	}
	// Without ports, perftest's packets have no UDP header.
	v.Knobs.Frames.AnyPort = s.FramePort == 0 && s.PeerFramePort == 0 && max(s.QPs, s.Flows) <= 1
	if s.Ethertype == 0 && !v.Initiates {
		s.FramePort = cmp.Or(s.FramePort, spec.TargetFramePort)
		s.PeerFramePort = cmp.Or(s.PeerFramePort, spec.InitiatorFramePort)
	}
}
