package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/bandscope/bandscope/engine"
	"github.com/bandscope/bandscope/ibdev"
	"github.com/bandscope/bandscope/pcie"
)

// Devices lists a host's devices with their ports and GID tables. What is not known is left out.
func Devices(w io.Writer, host engine.Host) error {
	var text listing
	if len(host.Devices) == 0 {
		text.line(0, "No RDMA devices on "+cmp.Or(host.Name, "this host")+".")
		text.line(0, "Load the card's driver, or add a software device:")
		text.line(1, "rdma link add rxe0 type rxe netdev INTERFACE")
		text.line(0, "TCP needs no device: bandscope run send_bw -c tcp")
	}
	for i, device := range host.Devices {
		if i > 0 {
			text.line(0)
		}
		text.device(host, device)
	}
	for _, card := range host.IdleCards {
		text.line(0)
		text.line(0, IdleCardWords(card))
		text.card(&card)
	}
	return text.writeTo(w)
}

// listing collects indented lines. Its text may come from a peer, so only what prints gets in.
type listing struct {
	lines strings.Builder
}

// line adds a line whose cells are aligned with those of the lines next to it.
func (l *listing) line(depth int, cells ...string) {
	for i, cell := range cells {
		cells[i] = printingOnly(cell)
	}
	l.lines.WriteString(strings.Repeat("  ", depth) + strings.TrimRight(strings.Join(cells, "\t"), "\t") + "\n")
}

func (l *listing) writeTo(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, l.lines.String()); err != nil {
		return err
	}
	return table.Flush()
}

func printingOnly(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return -1
		}
		return r
	}, text)
}

func (l *listing) device(host engine.Host, device engine.Device) {
	l.line(0, joinKnown("  ", device.Name, known("driver %s", device.Driver),
		known("firmware %s", device.Firmware), known("GUID %s", device.NodeGUID)))
	if device.Problem != "" {
		l.line(1, "warning: verbs cannot open it: "+device.Problem)
	}
	l.facts(1, DeviceFacts(device))
	if device.Card != nil {
		l.card(device.Card)
	}
	for _, port := range device.OwnPorts() {
		l.port(host, port)
	}
}

func (l *listing) facts(depth int, facts []Fact) {
	for _, fact := range facts {
		l.line(depth, fact.Label+" "+fact.Text)
	}
}

func (l *listing) card(card *pcie.Card) {
	l.facts(1, CardFacts(card))
	for _, hop := range PathTree(card) {
		l.line(2, hop)
	}
	l.line(1, "relaxed ordering")
	l.facts(2, OrderingFacts(card))
	if hazard := card.RelaxedOrderingHazard(); hazard != "" {
		l.line(1, "warning: "+hazard)
	}
}

func (l *listing) port(host engine.Host, port ibdev.Port) {
	l.line(1, fmt.Sprintf("port %d  %s", port.Number, LinkWords(port, "  ")))
	l.facts(2, PortFacts(host, port))
	if len(port.GIDs) == 0 && port.GIDSlots > 0 {
		l.line(2, "no GIDs")
	}
	for _, gid := range port.GIDs {
		l.line(2, fmt.Sprintf("GID %d", gid.Index), gid.Address.String(), gid.Type, gid.Netdev)
	}
}

// known formats a value unless it is zero, which stands for one that could not be read.
func known[T comparable](format string, value T) string {
	var zero T
	if value == zero {
		return ""
	}
	return fmt.Sprintf(format, value)
}

func joinKnown(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
