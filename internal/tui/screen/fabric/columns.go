package fabric

import (
	"cmp"
	"strings"

	"github.com/bandscope/bandscope/ibdev"
	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
	"github.com/bandscope/bandscope/internal/units"
	"github.com/bandscope/bandscope/pcie"
)

// A row is all that the table knows of a port.
type row struct {
	entry
	// card is empty for a device without one.
	card     pcie.Card
	concerns []doctor.Finding
	traffic  workspace.Traffic
	selected bool
	mark     string
}

const extra = ui.RankOfExtras

// columns are in their order on the screen. Those below the rank extra fit in 80 columns.
var columns = []ui.RankedColumn[row]{
	{Column: ui.Column{Title: "port"}, Cell: row.nameCell},
	{Column: ui.Column{Title: "state"}, Cell: row.stateCell},
	{Column: ui.Column{Title: "link"}, Rank: extra, Cell: plain(row.linkLayer)},
	{Column: ui.Column{Title: "rate"}, Rank: 1, Cell: judged("rate", row.rate)},
	{Column: ui.Column{Title: "PCIe"}, Rank: 1, Cell: judged("PCIe", row.link)},
	{Column: ui.Column{Title: "NUMA"}, Rank: 3, Cell: judged("NUMA", row.numaNode)},
	{Column: ui.Column{Title: "GPU"}, Rank: 2, Cell: judged("GPU", func(r row) string { return r.gpu })},
	{Column: ui.Column{Title: "RO"}, Rank: 2, Cell: judged("RO", row.ordering)},
	{Column: ui.Column{Title: "MTU"}, Rank: 5, Cell: judged("MTU", row.mtu)},
	{Column: ui.Column{Title: "errors"}, Rank: 1, Cell: row.errorsCell},
	{Column: ui.Column{Title: "far end"}, Rank: 3, Longest: longestFarEnd, Cell: judged("far end", row.farEnd)},
	{Column: ui.Column{Title: "other"}, Rank: extra - 1, Cell: row.otherCell},
	{Column: ui.Column{Title: "LID"}, Rank: extra + 1, Cell: plain(row.lid)},
	{Column: ui.Column{Title: "interface"}, Rank: extra + 1, Cell: plain(row.netdev)},
	{Column: ui.Column{Title: "firmware"}, Rank: extra + 3, Cell: plain(row.firmware)},
	{Column: ui.Column{Title: "model"}, Rank: extra + 4, Longest: 28, Cell: plain(row.model)},
	{Column: ui.Column{Title: "PCI address"}, Rank: extra + 5, Cell: plain(row.address)},
	{Column: ui.Column{Title: "driver"}, Rank: extra + 6, Cell: plain(row.driver)},
	{Column: ui.Column{Title: "↑b/s", Width: 5, Right: true}, Rank: 4, Cell: row.sentCell},
	{Column: ui.Column{Title: "↓b/s", Width: 5, Right: true}, Rank: 4, Cell: row.receivedCell},
	{Column: ui.Column{Title: "traffic", Width: 8, Right: true}, Rank: extra + 2, Draw: row.sparkline},
}

// cellOf names the column that shows each of the doctor's checks. The rest go to "other", and mark the port's name.
var cellOf = map[string]string{
	"port-state": "state", "port-rate": "rate", "pair-rate": "rate", "pcie-link": "PCIe", "pcie-bandwidth": "PCIe",
	"numa": "NUMA", "pcie-relaxed-ordering": "RO", "port-mtu": "MTU", "pair-mtu": "MTU", "link-health": "errors",
	"gpu-distance": "GPU", "pcie-acs": "GPU", "pcie-ats": "GPU", "pfc-peer": "far end",
}

// rows are those of the entries that are ports, which come first.
func (s *screen) rows() []row {
	rows := make([]row, s.indexOf(sockets))
	marks := s.marks()
	for i, e := range s.entries[:len(rows)] {
		rows[i] = row{entry: e, concerns: s.concernsOf(e), traffic: s.hosts.Traffic[e.Target], selected: i == s.cursor}
		rows[i].mark = s.markOf(e, marks)
		if e.device.Card != nil {
			rows[i].card = *e.device.Card
		}
	}
	return rows
}

func (r row) concernsIn(column string) []doctor.Finding {
	return lists.Filter(r.concerns, func(f doctor.Finding) bool { return cellOf[f.Check] == column })
}

// marked gives a cell the colour and the sign of its column's worst fault.
func (r row) marked(column string, cell ui.Inked) ui.Inked {
	if status := worstOf(r.concernsIn(column)); status != "" {
		cell.Ink, cell.Sign = statusInks[status], signs[status]
	}
	return cell
}

func plain(words func(row) string) func(row) ui.Inked {
	return func(r row) ui.Inked { return ui.Inked{Text: words(r)} }
}

func judged(column string, words func(row) string) func(row) ui.Inked {
	return func(r row) ui.Inked { return r.marked(column, ui.Inked{Text: words(r)}) }
}

func (r row) nameCell() ui.Inked {
	cell := r.marked("", ui.Inked{Text: r.mark + r.name()})
	cell.Ink = cell.Ink.SelectedIf(r.selected)
	return cell
}

// stateCell dims a port that is down and at no fault, such as a spare.
func (r row) stateCell() ui.Inked {
	cell := ui.Inked{Text: r.port.State, Ink: ui.Dim}
	if r.port.Usable() {
		cell.Ink = ui.Good
	}
	return r.marked("state", cell)
}

func (r row) otherCell() ui.Inked {
	checks := lists.Map(r.concernsIn(""), func(f doctor.Finding) string { return strings.TrimPrefix(f.Check, "pcie-") })
	return r.marked("", ui.Inked{Text: strings.Join(checks, " ")})
}

// roleLabels stand in for the link layer of a port that leads to no other host.
var roleLabels = map[string]string{
	ibdev.RoleNVLink: "NVLink mgmt", ibdev.RoleSMI: "smi", ibdev.RoleRepresentor: "representor",
}

var layerLabels = map[string]string{ibdev.InfiniBand: "IB", ibdev.Ethernet: "Eth"}

func (r row) linkLayer() string {
	return cmp.Or(roleLabels[r.port.Role], layerLabels[r.port.LinkLayer])
}

// rate is empty for a port that is down, whose figure is only the driver's default.
func (r row) rate() string {
	if r.port.State == "DOWN" {
		return ""
	}
	return report.Known("%gG", r.port.RateGbps)
}

func (r row) link() string { return report.LinkName(r.card.Narrowest().Trained()) }

func (r row) numaNode() string {
	if r.card.NUMANode == nil {
		return ""
	}
	return units.Count(*r.card.NUMANode)
}

func (r row) ordering() string {
	return strings.Replace(r.card.RelaxedOrdering.CardBit, pcie.Unknown, "?", 1)
}

func (r row) lid() string {
	const unassigned = 0xffff
	return report.Known("%#x", r.port.LID%unassigned)
}

func (r row) mtu() string      { return report.Known("%d", r.port.MTU) }
func (r row) netdev() string   { return r.port.Netdev }
func (r row) firmware() string { return r.device.Firmware }
func (r row) driver() string   { return r.device.Driver }
func (r row) address() string  { return r.card.Address }
func (r row) model() string    { return cmp.Or(r.card.Own().Model, r.card.Own().ID) }

func (r row) sentCell() ui.Inked { return ui.RateCell(r.traffic.SentBits, ui.Accent, units.Brief) }
func (r row) receivedCell() ui.Inked {
	return ui.RateCell(r.traffic.ReceivedBits, ui.Accent, units.Brief)
}

func (r row) sparkline(width int) string { return r.traffic.Flow.Sparkline(r.port.RateGbps*1e9, width) }
