package perftest

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/bandscope/bandscope/internal/plan"
)

// rawTests are the engine's tests for the raw_ethernet_ programs.
var rawTests = map[string]string{"raw_ethernet_bw": "send_bw", "raw_ethernet_lat": "send_lat"}

var rawTranslations = []translation{
	{"source_mac", "B", "mac", ""}, {"dest_mac", "E", "peer-mac", ""}, {"local_mac", "", "mac", ""}, {"remote_mac", "", "peer-mac", ""},
	{"local_ip", "", "ip", ""}, {"remote_ip", "", "peer-ip", ""}, {"local_port", "", "frame-port", ""}, {"remote_port", "", "peer-frame-port", ""},
	{"ethertype", "Y", "ethertype", ""}, {"hop_limit", "L", "hop-limit", ""}, {"vlan_pcp", "", "vlan-priority", ""},
	{"tcp", "", "tcp-header", "on"}, {"promiscuous", "", "promiscuous", "on"}, {"vlan_en", "", "vlan", "1"},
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
	s, given := &v.Spec, v.flags.Changed
	sends := v.Initiates || v.latency() || s.Bidirectional
	switch {
	case v.Initiates == given("server") && !s.Bidirectional:
		return errors.New("give --client or --server")
	case v.Server != "" || v.AllSizes:
		return errors.New("a raw Ethernet test takes no HOST or -a; -E gives the peer's MAC address")
	case sends && s.PeerMAC == "":
		return errors.New("-E must give the peer's MAC address")
	case sends && (s.IP == "") != (s.PeerIP == ""):
		return errors.New("give both ends' IP addresses, or neither")
	}
	v.Connectionless = true
	if s.IP == "" && s.PeerIP == "" {
		v.Knobs.AnyType, s.Ethertype = s.Ethertype == 0, cmp.Or(s.Ethertype, localExperiments)
	}
	if s.VLAN != nil && !given("vlan_pcp") {
		s.VLANPriority = 1
	}
	if !v.Initiates {
		s.StallTimeout = mostSeconds * time.Second
	}
	return nil
}
