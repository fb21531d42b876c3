package fabric

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
)

// providers is what one host's libfabric offers.
type providers struct {
	offers []model.Provider
	err    error
}

// askProviders follows a host's answer, so that the ports never wait for libfabric to load.
func (s *screen) askProviders(msg workspace.HostMsg) {
	if msg.Err != nil || msg.Host.Stock != "" || msg.Host.Captured || msg.Routine && s.providers[msg.Side] != nil {
		return
	}
	s.w.Go(func() func() {
		offers, err := s.hosts.Backend.Providers(msg.Side)
		return func() {
			s.providers[msg.Side] = &providers{offers, err}
			s.relist(workspace.OnLibfabric(s.w.Sweep.Base.Transport))
		}
	})
}

// providerEntries has one entry for each provider of either host, since a test uses it at both ends.
func (s *screen) providerEntries() (entries []entry) {
	var names []string
	for _, known := range s.providers {
		if known != nil {
			names = append(names, lists.Map(known.offers, func(p model.Provider) string { return p.Name })...)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if s.passes(transportName(name), "libfabric") {
			entries = append(entries, entry{Target: workspace.Target{Sockets: true, Provider: name}})
		}
	}
	return entries
}

func transportName(provider string) string {
	return text.Printable(report.ProviderTransport(model.Provider{Name: provider}))
}

func (s *screen) offers(side workspace.Side, provider string) []model.Provider {
	known := cmp.Or(s.providers[side], &providers{})
	return lists.Filter(known.offers, func(p model.Provider) bool { return p.Name == provider })
}

// transportOf names an entry that needs no port.
func transportOf(e entry) string {
	if e.Provider == "" {
		return workspace.TCP
	}
	return transportName(e.Provider)
}

// transportStrip lists the transports that need no port, for the foot of the ports' panel, which is on row y.
func (s *screen) transportStrip(y, width int) string {
	const caption, more = "other transports", " …"
	tcp := s.indexOf(sockets)
	chip := func(i int) string {
		if i == s.cursor {
			return ui.Selected.Paint("  ▸ " + transportOf(s.entries[i]))
		}
		return "  " + transportOf(s.entries[i])
	}
	room := width - len(caption) - 2*ui.Width(more)
	first, used := tcp, 0
	for i := tcp; i <= s.cursor; i++ {
		for used += ui.Width(chip(i)); used > room && first < i; first++ {
			used -= ui.Width(chip(first))
		}
	}
	strip := ui.Dim.Paint(caption)
	if first > tcp {
		strip += ui.Dim.Paint(more)
	}
	for i := first; i < len(s.entries); i++ {
		if room -= ui.Width(chip(i)); room < 0 && i > first {
			return strip + ui.Dim.Paint(more)
		}
		s.OnClick(ui.PanelColumns/2+ui.Width(strip), y, ui.Width(chip(i)), 1, func(int, int) { s.clickEntry(i) })
		strip += chip(i)
	}
	return strip
}

// transportsPane says what each transport that needs no port can do.
func (s *screen) transportsPane(width int) pane {
	box := pane{Panel: ui.Panel{Title: "TCP and libfabric"}, least: 3}
	for i := s.indexOf(sockets); i < len(s.entries); i++ {
		if i == s.cursor {
			box.cursor = new(len(box.Lines))
		}
		box.Add(func() { s.clickEntry(i) }, s.transportLines(i, width)...)
	}
	for _, side := range s.hosts.Sides() {
		if known := s.providers[side]; known != nil && known.err != nil {
			box.Lines = append(box.Lines, ui.Warning.Wrap("! ", s.hosts.Name(side)+": "+known.err.Error(), width)...)
		}
	}
	return box
}

// transportLines is one line or, in a wide panel, one for each kind of endpoint.
func (s *screen) transportLines(i, width int) []string {
	const nameWidth, wide = 18, 90
	e := s.entries[i]
	name := ui.Pointer(i == s.cursor) + ui.Plain.SelectedIf(i == s.cursor).Paint(ui.Fit(transportOf(e), nameWidth)) + " "
	if e.Provider == "" {
		return []string{name + "send_bw and send_lat over sockets"}
	}
	var all []model.Provider
	var lacking string
	for _, side := range s.hosts.Sides() {
		offers := s.offers(side, e.Provider)
		if len(offers) == 0 && s.providers[side] != nil {
			lacking = "not on " + s.hosts.Name(side)
		}
		all = append(all, offers...)
	}
	if width >= wide && lacking == "" {
		return endpointLines(name, all, width)
	}
	var endpoints, classes []string
	for _, offer := range all {
		endpoints, classes = append(endpoints, offer.Endpoint), append(classes, offer.Classes...)
	}
	words := report.Join("  ", eachOnce(endpoints), ui.Warning.Paint(lacking), ui.Dim.Paint(eachOnce(classes)))
	return []string{name + words}
}

func endpointLines(name string, offers []model.Provider, width int) (lines []string) {
	for _, offer := range lists.DistinctBy(offers, func(p model.Provider) string { return p.Endpoint }) {
		label := name + ui.Fit(text.Printable(offer.Endpoint), len("dgram "))
		lines = append(lines, ui.Plain.Wrap(label, report.ProviderWords(offer), width)...)
		name = ui.Spaces(ui.Width(name))
	}
	return lines
}

func eachOnce(words []string) string {
	slices.Sort(words)
	return text.Printable(strings.Join(slices.Compact(words), " "))
}

func (s *screen) providerDetail(provider string, width int) (lines []string) {
	for _, side := range s.hosts.Sides() {
		facts := lists.Map(s.offers(side, provider), func(p model.Provider) report.Fact {
			return report.Fact{Label: p.Endpoint, Text: report.ProviderWords(p)}
		})
		if len(facts) > 0 {
			lines = slices.Concat(lines, []string{ui.Strong.Paint(s.hosts.Name(side))}, factLines(facts, width))
		}
	}
	return lines
}
