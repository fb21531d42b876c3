package accept

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/bandscope/bandscope/internal/engine/run"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/units"
)

// command is the least that shows a fault again: the traffic that fell short, or else the check that found it.
func (q *inquiry) command(f *fault) string {
	var words []string
	switch c, found := bestTrial(f); {
	case f.kind() == unreachableKind && len(f.hosts()) == 1:
		words = []string{"devices", q.Hosts[f.places[0].host].Address}
	case found && f.kind() != unreachableKind:
		pair := run.Pair{From: q.Hosts[c.trial.from.host].Address, Peer: q.Hosts[c.trial.to.host].Address}
		pair.Launcher = q.Launcher
		return text.Printable(q.settingsFor(f, c).CommandOn(pair))
	case f.lead().step == Subnet || f.places == nil:
		words = q.subnetWords(f)
	default:
		words = []string{"doctor", q.besideSoundHosts(f)}
	}
	command := "bandscope " + strings.Join(lists.Map(words, plan.Quote), " ")
	return text.Printable(command + plan.LauncherBlank(q.Launcher))
}

// bestTrial prefers one card alone to all together, and bandwidth to latency.
func bestTrial(f *fault) (clue, bool) {
	for _, step := range []StepName{Verify, Bandwidth, Load, Latency} {
		for _, c := range f.clues {
			fits := c.kind == f.kind() || !isSymptom(f.kind()) && f.kind() != corruptionKind
			if c.step == step && fits && c.trial != nil && c.trial.from.host != c.trial.to.host {
				return c, true
			}
		}
	}
	return clue{}, false
}

func (q *inquiry) settingsFor(f *fault, c clue) plan.Settings {
	settings, t := plan.SettingsOf(q.step(c.step).Spec), c.trial
	for _, name := range []string{"interval", "cards", "min-link-share", "min-bandwidth", "max-latency"} {
		delete(settings, name)
	}
	// The load takes a GPU's memory where a host has one.
	if card := q.cardAt(t.from); c.step == Load && card != nil && card.Memory != "" && card.Memory != spec.HostMemory {
		settings["memory"] = card.Memory
		if partner := q.cardAt(t.to); partner != nil && partner.Memory != card.Memory {
			settings["peer-memory"] = partner.Memory
		}
	}
	goal := t.goal
	switch {
	case c.step == Load && c.kind != failureKind && t.from.device != "":
		goal = q.loadCards(f, c, settings)
	case t.from.device != "":
		settings["device"], settings["peer-device"] = t.from.device, t.to.device
		if max(t.from.port, t.to.port) > 1 {
			settings["port"], settings["peer-port"] = fmt.Sprint(t.from.port), fmt.Sprint(t.to.port)
		}
	}
	switch {
	case goal == 0:
	case c.step == Latency:
		settings["max-latency"] = time.Duration(roughly(goal)).String()
	default:
		settings["min-bandwidth"] = fmt.Sprintf("%.6gGbit", roughly(goal)/1e9)
	}
	return settings
}

// loadCards names the cards to load, and returns the goal for their sum, if that is how they are judged. A share of
// the link would not do behind a narrow PCIe link, since a run takes that for the link.
func (q *inquiry) loadCards(f *fault, c clue, settings plan.Settings) (goal float64) {
	host := q.Hosts[c.trial.from.host]
	cards := lists.Filter(host.Cards, func(card Card) bool { return !card.Spare })
	names := lists.Map(cards, func(card Card) string { return portName(&card) })
	if f.kind() != pcieKind && q.Goals.LineShare > 0 && c.trial.figure < q.Goals.LineShare*c.trial.line {
		settings["cards"], settings["min-link-share"] = strings.Join(names, ","), fmt.Sprintf("%.4g%%", 100*q.Goals.LineShare)
		return 0
	}
	if f.kind() == pcieKind {
		names = lists.Filter(names, func(name string) bool {
			return slices.ContainsFunc(f.places, func(at place) bool {
				return at.overlaps(q.placeOf(c.at.host, name))
			})
		})
	}
	settings["cards"] = cmp.Or(strings.Join(names, ","), c.trial.from.card())
	return c.trial.goal * float64(max(1, len(names)))
}

// roughly keeps three digits.
func roughly(value float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(value))-2)
	return math.Round(value/unit) * unit
}

// subnetWords read the subnet from a card that is on it.
func (q *inquiry) subnetWords(f *fault) []string {
	for i, host := range q.Hosts {
		for _, card := range host.Cards {
			onIt := f.places == nil && card.FarEnd != "" || f.places != nil && card.on(i).overlaps(f.places[0])
			if host.Gone == "" && onIt && card.State == "ACTIVE" {
				return []string{"subnet", host.Address, "-d", card.Device}
			}
		}
	}
	return []string{"subnet", q.Hosts[max(0, slices.IndexFunc(q.Hosts, func(h Host) bool { return h.Gone == "" }))].Address}
}

// besideSoundHosts adds enough of the others for the doctor to tell which is the odd one out.
func (q *inquiry) besideSoundHosts(f *fault) string {
	hosts := f.hosts()
	wanted := 2
	if slices.ContainsFunc(f.clues, func(c clue) bool { return c.step == Inventory }) {
		wanted = 2*len(hosts) + 1
	}
	for _, mayHaveFaults := range []bool{false, true} {
		for host, faults := range q.owned {
			fits := mayHaveFaults || !slices.ContainsFunc(faults, (*fault).fails)
			if len(hosts) < wanted && fits && q.Hosts[host].Gone == "" && !slices.Contains(hosts, host) {
				hosts = append(hosts, host)
			}
		}
	}
	return units.HostRanges(lists.Map(hosts, func(host int) string { return q.Hosts[host].Address }))
}
