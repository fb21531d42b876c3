package test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/tui/workspace"
)

// liveCards have the latest sample's rates while the run goes on, and its means afterwards.
func (c *charts) liveCards() []model.Card {
	cards := slices.Clone(c.run.Cards)
	if !c.Live || len(c.Sample.Flows) != len(c.run.Flows) || len(c.run.Flows) == 0 {
		return cards
	}
	for i := range cards {
		cards[i].Rate = model.Rate{}
	}
	for i, flow := range c.run.Flows {
		if flow.Rail < len(cards) {
			cards[flow.Rail].BitsPerSecond += c.Sample.Flows[i].BitsPerSecond
		}
	}
	return cards
}

// trouble ranks a card, the worst highest.
func trouble(card model.Card) float64 {
	switch {
	case card.Error != "":
		return 2
	case card.Slow:
		return 1 - card.Share
	}
	return 0
}

// worstThatFit keeps the cards in their order. Where some must give way, those are the sound ones.
func worstThatFit(cards []model.Card, room int) (shown []model.Card, hidden int) {
	if len(cards) <= room {
		return cards, 0
	}
	places := make([]int, len(cards))
	for i := range places {
		places[i] = i
	}
	slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(trouble(cards[b]), trouble(cards[a])) })
	places = places[:max(0, room-1)]
	slices.Sort(places)
	return lists.Map(places, func(place int) model.Card { return cards[place] }), len(cards) - len(places)
}

// cardBars has a line for each card that fits. remark words what stands after a card's figure, in some columns.
func (c *charts) cardBars(width, height, remarkColumns int, remark func(model.Card) string) []string {
	const figureColumns, widestName = 6, 16
	cards := c.liveCards()
	var top float64
	names := ui.Column{}
	for _, card := range cards {
		top = max(top, card.BitsPerSecond, min(card.Ceiling, 2*card.BitsPerSecond))
		names.Width = ui.Clamp(ui.Width(report.CardName(card.Local)), names.Width, widestName)
	}
	room := max(1, width-names.Width-figureColumns-remarkColumns-2)
	shown, hidden := worstThatFit(cards, height)
	lines := lists.Map(shown, func(card model.Card) string {
		ink, words := ui.Accent, ui.Dim
		if card.Error != "" {
			ink, words = ui.Bad, ui.Bad
		} else if card.Slow {
			ink, words = ui.Warning, ui.Warning
		}
		figure := ui.Column{Width: figureColumns, Right: true}.Pad(c.w.Unit.Brief(card.BitsPerSecond))
		return names.Pad(report.CardName(card.Local)) + " " + ink.Paint(ui.Fit(ui.Bar(card.BitsPerSecond/top, room), room)) +
			ui.Strong.Paint(figure) + " " + words.Paint(ui.Shorten(remark(card), remarkColumns))
	})
	if hidden > 0 && height > 0 {
		lines = append(lines, ui.Dim.Paint(fmt.Sprintf("and %d more; v lists them", hidden)))
	}
	return lines
}

func sign(card model.Card) string {
	switch {
	case card.Error != "":
		return "✗ "
	case card.Slow:
		return "! "
	}
	return ""
}

// besideCards sets the bars to the right of a chart, which draws itself in what is left.
func (c *charts) besideCards(width, height int, chart func(width int) []string) []string {
	const narrowestBars, widestBars, widthForLimits, limitColumns = 25, 52, 36, 13
	own, remarkColumns := ui.Clamp(width*2/5, narrowestBars, widestBars), 2
	if own >= widthForLimits {
		remarkColumns = limitColumns
	}
	bars := c.cardBars(own, height, remarkColumns, func(card model.Card) string {
		if sign(card) == "" || remarkColumns < limitColumns {
			return strings.TrimSpace(sign(card))
		}
		return sign(card) + report.CardState(card)
	})
	if nodes := packed(report.NodeWords(c.run.Nodes, c.w.Unit.Brief), own, height); len(bars)+len(nodes) <= height {
		bars = append(bars, nodes...)
	}
	left := lists.Map(ui.Exactly(chart(width-own-1), height), func(line string) string { return ui.Fit(line, width-own) })
	return ui.Beside(left, ui.Exactly(bars, height))
}

// cardsView gives each card its own limit, and takes several columns for dozens of cards.
func (c *charts) cardsView(width, height int) drawing {
	const leastColumns, barColumns = 30, 34
	box := ui.Panel{Title: "Cards", BottomLeft: strings.Join(report.NodeWords(c.run.Nodes, c.w.Unit.Rate), "  ")}
	_, box.TopRight = c.rates(c.bitRate)
	if blocks := min(width/leastColumns, (len(c.run.Cards)+height-1)/max(1, height)); blocks > 1 {
		all := c.cardBars(width/blocks-1, blocks*height, 2, sign)
		box.Lines = ui.Exactly(nil, height)
		for i, line := range all {
			box.Lines[i%height] += ui.Fit(line, width/blocks)
		}
		return drawing{Panel: box}
	}
	remarkColumns := max(len("! its poller"), width-barColumns)
	box.Lines = c.cardBars(width, height, remarkColumns, func(card model.Card) string {
		words := sign(card) + report.Join("  ", report.GPUName(card.Local), text.Printable(cmp.Or(card.Error, card.Limit.Detail)))
		if ui.Width(words) > remarkColumns {
			return sign(card) + report.Join("  ", report.CardState(card), report.GPUName(card.Local))
		}
		return words
	})
	// What room is left has the reasons of those that stand out, in full.
	for _, card := range lists.Filter(c.run.Cards, func(card model.Card) bool { return sign(card) != "" }) {
		reason := report.CardName(card.Local) + ": " + cmp.Or(card.Error, card.Limit.Detail)
		if lines := ui.Plain.Wrap(sign(card), reason, width); len(box.Lines)+len(lines) <= height {
			box.Lines = append(box.Lines, lines...)
		}
	}
	return drawing{Panel: box}
}

// useCards takes the cards that were marked on the Fabric screen. They need a bandwidth test on RDMA.
func (s *screen) useCards(cards string) {
	next := workspace.WithCards(s.settings.Spec, cards)
	if cards != "" {
		if next.Test = spec.Verb(&next) + "_bw"; !spec.OnVerbs(&next) {
			next.Transport = ""
		}
	}
	if s.form.accepted(validate(next)) {
		s.form.adopt(next)
	}
}

// gpuKind is the memory that is set, or else that of this host's GPUs. It is empty if there are none.
func (s *screen) gpuKind() string {
	if kind, _ := spec.MemoryOf(&s.settings.Spec, false); kind != spec.HostMemory {
		return s.settings.Spec.Memory
	}
	for _, gpu := range s.w.Hosts.States[workspace.Local].Accelerators {
		vendor, _, _ := strings.Cut(gpu.Own().ID, ":")
		if kind := map[string]string{"10de": spec.CUDA, "1002": spec.ROCm}[vendor]; kind != "" {
			return kind
		}
	}
	return ""
}

// compareMemory holds the GPU's against the host's. What a GPU cannot have gives way on both sides, or
// that would be compared too.
func (s *screen) compareMemory() {
	onGPU, _, err := withValue(s.settings.Spec, plan.Option("memory"), s.gpuKind())
	if !s.form.accepted(err) {
		return
	}
	onHost := onGPU
	onHost.Memory, onHost.PeerMemory = spec.HostMemory, ""
	s.compare(onHost, onGPU)
}
