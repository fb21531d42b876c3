package subnet

import (
	"cmp"
	"fmt"
	"image"
	"maps"
	"slices"

	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/topology"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/units"
)

const (
	// mostFindings bounds the wording of a frame. The tree marks them all.
	mostFindings = 20
	// roomyHeight is the panel's from which its sections stand apart, and the whole subnet's follow a node's.
	roomyHeight = 20
	wholeTitle  = "The whole subnet"
)

func (s *screen) drawDetails(area image.Rectangle) []string {
	t, width := s.tree, area.Dx()-ui.PanelColumns
	at, title := t.selected(), wholeTitle
	var sections [][]string
	if at.branch != nil {
		title, sections = at.branch.name, s.sectionsOf(at.end, width)
	}
	if at.branch != nil && area.Dy() >= roomyHeight {
		sections = append(sections, []string{ui.Strong.Paint(wholeTitle)})
	}
	if at.branch == nil || area.Dy() >= roomyHeight {
		sections = append(sections, findingLines(t.faults.all, width), t.overview(width))
	}
	if at.end.Port != 0 {
		title = t.Name(at.end) + " ─ " + t.farEnd(at.end)
	}
	box := ui.Panel{Title: title}
	box.Focus(s.onDetails)
	for _, section := range sections {
		if len(section) > 0 && len(box.Lines) > 0 && area.Dy() >= roomyHeight {
			box.Lines = append(box.Lines, "")
		}
		box.Lines = append(box.Lines, section...)
	}
	s.OnClickIn(area, func(int, int) { s.onDetails = true })
	return s.details.Render(box, area.Dx(), area.Dy())
}

func (s *screen) sectionsOf(end topology.End, width int) [][]string {
	t := s.tree
	findings, about := t.faults.within[end.Node], end
	if port := t.Port(end); port != nil {
		if findings = t.faults.at[end]; t.Node(port.Peer.Node) != nil {
			about = port.Peer
		}
	}
	sections := [][]string{findingLines(findings, width)}
	sections = append(sections, s.routes(width)...)
	return append(sections, t.nodeFacts(about, width), t.portFacts(end, width), s.counterFacts(end, width))
}

func findingLines(findings []doctor.SubnetFinding, width int) (lines []string) {
	for i, f := range findings[:min(len(findings), mostFindings)] {
		sign, ink := signOf(findings[i : i+1])
		lines = slices.Concat(lines, ink.Wrap(sign+" ", f.Subject+": "+f.Detail, width), ui.Plain.Wrap("  fix: ", f.Fix, width))
	}
	if more := len(findings) - mostFindings; more > 0 {
		lines = append(lines, ui.Dim.Paint(fmt.Sprintf("And %d more; n goes to each.", more)))
	}
	return lines
}

// fact is empty without a value.
func fact(name, value string, width int) []string {
	const nameColumns = 9
	return ui.Plain.Wrap(ui.Dim.Paint(ui.Fit(name, nameColumns)), value, width)
}

func (t *tree) overview(width int) []string {
	sources := map[string]string{"walk": "a walk", "administrator": "the subnet administrator", "file": "a dump"}
	lines := fact("source", report.Join(", ", sources[t.Source], report.Known("%d requests", t.Requests)), width)
	if t.Node(t.Root.Node) != nil {
		lines = append(lines, fact("from", t.Name(t.Root), width)...)
	}
	for _, manager := range t.Managers {
		lines = append(lines, fact("manager", report.Join(", ", t.Name(manager.End), managerWords(manager)), width)...)
	}
	if t.Adaptive {
		lines = append(lines, fact("routing", "adaptive", width)...)
	}
	for _, note := range t.Notes {
		lines = append(lines, fact("note", note, width)...)
	}
	return lines
}

func managerWords(m topology.Manager) string {
	return report.Join(", ", m.State, report.Known("LID %d", m.LID), report.Known("priority %d", m.Priority))
}

func (t *tree) nodeFacts(end topology.End, width int) []string {
	node, port := t.Node(end.Node), cmp.Or(t.Port(end), &topology.Port{})
	name := report.Join(", ", cmp.Or(node.Description, node.Name()), report.Known("LID %d", t.LID(end)),
		report.Known("LMC %d", port.LMC), report.Known("level %d", node.Level))
	lines := slices.Concat(
		fact(text.Printable(string(node.Kind)), name, width),
		fact("GUID", report.Join(", ", node.GUID.String(), report.Known("port %v", port.GUID)), width),
		fact("model", report.Join(", ", report.Known("device %d", node.DeviceID), report.Known("vendor %#x", node.VendorID)), width))
	if b := t.branches[end.Node]; b != nil {
		lines = append(lines, fact("cables", t.cabling(b), width)...)
	}
	for _, manager := range t.Managers {
		if manager.Node == end.Node {
			lines = append(lines, fact("manager", managerWords(manager), width)...)
		}
	}
	return lines
}

func (t *tree) portFacts(end topology.End, width int) []string {
	port := t.Port(end)
	if port == nil {
		return nil
	}
	var farBest topology.Rate
	if far := t.Port(port.Peer); far != nil {
		farBest = far.Best
	}
	link := report.Join(", ", port.String(), report.Known("%.4g Gb/s", port.Gbps()), port.State, port.Physical)
	best := report.Join(", ", report.Known("%v here", port.Best), report.Known("%v at the far end", farBest))
	return slices.Concat(fact("link", link, width), fact("enabled", best, width))
}

func (s *screen) counterFacts(end topology.End, width int) []string {
	if s.live == nil {
		return nil
	}
	reading, grown := s.live.counters[end], s.live.growth[end].Errors
	counts := lists.Map(slices.Sorted(maps.Keys(reading.Errors)), func(name string) string {
		return name + " " + units.Count(reading.Errors[name]) + report.Known(" (+%d)", grown[name])
	})
	return slices.Concat(
		fact("errors", report.Join(", ", counts...), width),
		fact("full", report.Join(", ", reading.Saturated...), width))
}

// routes are the way to the selected node and the way back.
func (s *screen) routes(width int) (sections [][]string) {
	t, from, to := s.tree, s.home(), s.tree.target()
	switch {
	case s.live == nil || t.Node(to.Node) == nil || t.Node(from.Node) == nil:
		return nil
	case from == to:
		return [][]string{{ui.Dim.Paint("Routes are traced from this port.")}}
	case s.live.trip.to != to:
		return [][]string{{ui.Dim.Paint("Tracing the route…")}}
	}
	for way, route := range s.live.trip.routes {
		title := ui.Strong.Paint([]string{"Route", "Back"}[way]) + " " + t.Name(route.From) + " → " + t.Name(route.To)
		lines := []string{title}
		if t.Adaptive && way == 0 {
			lines = append(lines, ui.Dim.Wrap("  ", "One of several: the switches route adaptively.", width)...)
		}
		lines = append(lines, s.hopLines(route, width)...)
		if err := s.live.trip.errs[way]; err != nil {
			lines = append(lines, ui.Warning.Wrap("  ! ", err.Error(), width)...)
		}
		sections = append(sections, lines)
	}
	return sections
}

// hopLines draw a sound cable double, and a faulty one single.
func (s *screen) hopLines(route topology.Route, width int) (lines []string) {
	const longestName, figures = 18, 39
	t := s.tree
	name := ui.Column{Width: min(longestName, (width-figures)/2)}
	for _, exit := range route.Exits() {
		port := t.Port(exit)
		if port == nil {
			continue
		}
		place, _ := t.place(exit)
		cable := "═"
		sign, ink := signOf(t.faults.at[place])
		if sign != "" {
			cable = "─"
		}
		line := "  " + name.Pad(t.Name(exit)) + " " + ink.Paint(cable) + " " + name.Pad(t.farEnd(exit)) + " " +
			ui.Fit(ink.Paint(report.Join(" ", text.Printable(port.String()), sign)), 9) +
			ui.Column{Width: 11, Right: true}.Pad(s.sent(exit))
		lines = append(lines, line+s.hopTrouble(exit))
	}
	return lines
}

func (s *screen) hopTrouble(exit topology.End) (words string) {
	if waits := s.live.traffic[exit].Waits; waits != nil && *waits > 0 {
		words = ui.Warning.Paint(" waits")
	}
	if len(s.live.growth[exit].Errors) > 0 {
		words += ui.Bad.Paint(" errors")
	}
	return words
}
