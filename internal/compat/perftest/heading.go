package perftest

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/peer/perftest"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
)

var rule = strings.Repeat("-", 87)

func (p *printer) banner() {
	stars := strings.Repeat("*", 36)
	p.text("\n%s\n* Waiting for client to connect... *\n%[1]s\n", stars)
}

func (p *printer) title() string {
	if title, own := rawTitles[p.task()]; own {
		return title
	}
	name := map[string]string{"send": "Send", "write": "RDMA_Write", "read": "RDMA_Read", "atomic": "Atomic FETCH_AND_ADD"}[p.verb()]
	switch {
	case p.Spec.AtomicOp == "compare_swap":
		name = "Atomic CMP_AND_SWAP"
	case p.multicast:
		name += " Multicast"
	case p.Spec.Immediate != nil:
		name += "_imm"
	}
	switch {
	case p.latency():
		return name + " Latency Test"
	case p.Spec.Bidirectional:
		return name + " Bidirectional BW Test"
	}
	return name + " BW Test"
}

func onOff(on bool) string {
	if on {
		return "ON"
	}
	return "OFF"
}

// setting prints a value in a line's format, and keeps it under its key in the JSON.
func (p *printer) setting(format, key string, value any) {
	p.text(format, value)
	p.info[key] = value
}

// laterSetting ends a line with a second setting, which old releases lack.
func (p *printer) laterSetting(label string, on bool) {
	if !p.peer.WritesMB() {
		p.text("\t\t%s      : %s", label, onOff(on))
	}
	p.text("\n")
}

func (p *printer) heading(setup model.Setup, own, peer []perftest.Key) {
	s := setup.Spec
	p.info = map[string]any{"test": strings.ReplaceAll(p.title(), " ", "_")}
	p.chosenGPU(setup.Local.Memory)
	transport, link := p.portKind(setup.Local)
	p.text("%s\n%20s%s\n", rule, "", p.title())
	p.setting(" Dual-port       : %s\t\t", "Dual_port", onOff(s.DualPort))
	p.setting("Device         : %s\n", "Device", text.Printable(s.Device))
	p.setting(" Number of qps   : %d\t\t", "Number_of_qps", len(own))
	p.setting("Transport type : %s\n", "Transport_type", transport)
	p.setting(" Connection type : %s\t\t", "Connection_type", strings.Replace(strings.ToUpper(s.Transport), "RAW", "RawEth", 1))
	p.setting("Using SRQ      : %s\n", "Using_SRQ", onOff(s.SRQ))
	p.setting(" PCIe relax order: %s", "PCIe_relax_order", onOff(spec.Value(s.RelaxedOrdering)))
	p.laterSetting("Lock-free", p.Knobs.LockFree)
	p.setting(" ibv_wr* API     : %s", "ibv_wr_API", onOff(s.PostAPI == "wr"))
	p.laterSetting("Using Enhanced Reorder", spec.Value(s.OutOfOrder))
	p.queues(s)
	if p.logStreams > 0 {
		p.text(" DCS num streams : %d\n DCS active num streams : %d\n", p.logStreams, p.logActiveStreams)
	}
	p.setting(" Mtu             : %d[B]\n", "Mtu", s.MTU)
	p.setting(" Link type       : %s\n", "Link_type", link)
	if s.GIDIndex != nil {
		p.setting(" GID index       : %d\n", "GID_index", *s.GIDIndex)
	}
	if p.fetches() {
		p.setting(" Outstand reads  : %d\n", "Outstand_reads", s.Outstanding)
	} else {
		p.setting(" Max inline data : %d[B]\n", "Max_inline_data", spec.Value(s.Inline))
	}
	p.setting(" rdma_cm QPs\t : %s\n", "rdma_cm_QPs", onOff(spec.Value(s.RDMACM)))
	if kind, _ := spec.MemoryOf(&s, false); kind == spec.ROCm {
		p.setting(" Use ROCm memory : %s\n", "Use_ROCm_memory", onOff(true))
	}
	method := "Ethernet"
	if spec.Value(s.RDMACM) || p.ManagedControl {
		method = "rdma_cm"
	}
	p.setting(" Data ex. method : %s\n", "Data_ex_method", method)
	p.text("%s\n", rule)
	if !p.raw() {
		p.addresses("local", own)
	}
	p.addresses("remote", peer)
	if p.Server != "" || !p.latency() || !p.fetches() {
		p.text("%s\n%s\n", rule, p.header())
	}
	if asked := p.Spec.Outstanding; asked > s.Outstanding {
		report.Warn("-o %d is past the device's limit, so %d is used", asked, s.Outstanding)
	}
}

func (p *printer) queues(s model.Spec) {
	if p.rawQueues(s) {
		return
	}
	if p.Server != "" || p.Initiates || s.Bidirectional {
		p.setting(" TX depth        : %d\n", "TX_depth", max(1, s.TxDepth))
	}
	if s.PostList > 1 {
		p.setting(" Post List       : %d\n", "Post_List", s.PostList)
	}
	if s.RecvPostList > 1 {
		p.setting(" Recv Post List  : %d\n", "Recv_Post_List", s.RecvPostList)
	}
	if p.receives() && (p.Server == "" || s.Bidirectional) {
		p.setting(" RX depth        : %d\n", "RX_depth", s.RxDepth)
	}
	if !p.latency() {
		p.setting(" CQ Moderation   : %d\n", "CQ_Moderation", s.CQMod)
	}
}

func (p *printer) portKind(end model.End) (transport, link string) {
	transport, link = "IB", "Ethernet"
	switch end.Fabric {
	case "InfiniBand":
		link = "IB"
	case "EFA":
		transport, link = "Unknown", "Unknown"
	case "iWARP":
		transport = "IW"
	}
	return transport, cmp.Or(p.link, link)
}

func (p *printer) addresses(side string, keys []perftest.Key) {
	for _, key := range keys {
		p.text(" %s address: LID %s QPN %s PSN %s", side, hexadecimal(key.LID, 4), hexadecimal(key.Number, 6), hexadecimal(key.Sequence, 6))
		if p.verb() == "read" {
			p.text(" OUT %s", hexadecimal(key.Reads, 4))
		}
		if p.verb() == "read" || p.verb() == "write" {
			p.text(" RKey %s VAddr %s", hexadecimal(key.RemoteKey, 8), hexadecimal(key.Address, 16))
		}
		p.text("\n")
		if key.GID.IsValid() {
			p.text(" GID: %s\n", strings.ReplaceAll(strings.Trim(fmt.Sprintf("%02d", key.GID.As16()), "[]"), " ", ":"))
		}
	}
}

// hexadecimal pads as C does, where the prefix counts in the width and zero has none.
func hexadecimal[T uint32 | uint64](value T, width int) string {
	if value == 0 {
		return strings.Repeat("0", width)
	}
	return fmt.Sprintf("0x%0*x", width-2, value)
}

func (p *printer) header() string {
	header := " #bytes     #iterations    BW peak[MiB/sec]    BW average[MiB/sec]   MsgRate[Mpps]"
	switch {
	case p.timesRules():
		header = p.rulesHeader()
	case p.latency() && p.duration != 0:
		header = " #bytes        #iterations       t_avg[usec]    tps average"
	case p.latency():
		header = " #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]    t_avg[usec]    t_stdev[usec]   " +
			"99% percentile[usec]   99.9% percentile[usec] "
	case p.PerPort:
		header += "   BW Port1[MiB/sec]   MsgRate Port1[Mpps]   BW Port2[MiB/sec]   MsgRate Port2[Mpps]"
	}
	if p.Gigabits {
		header = strings.ReplaceAll(header, "MiB/sec", "Gb/sec")
	} else if p.peer.WritesMB() {
		header = strings.ReplaceAll(header, "MiB/sec", "MB/sec")
	}
	if p.cpu {
		header += "    CPU_Util[%]"
	}
	return header
}
