package accept

import (
	"fmt"
	"maps"
	"slices"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/mesh"
)

func (c Config) validateEarlier() error {
	a := c.Earlier
	switch {
	case c.Retry && a.Verdict == model.VerdictPassed:
		return fmt.Errorf("acceptance %s passed, so there is nothing to repeat", a.ID)
	case c.Retry && !a.Finished():
		return fmt.Errorf("acceptance %s has steps that did not end; go on with --resume first", a.ID)
	case !c.Retry && a.Finished():
		return fmt.Errorf("acceptance %s ran to its end; --retry-failed repeats the hosts that failed", a.ID)
	case a.Launcher != "" && c.Pair.Launcher == "":
		return fmt.Errorf("acceptance %s reached its hosts with a launcher (%s), which is never stored; give --launcher again",
			a.ID, a.Launcher)
	}
	return mesh.ValidateHosts(lists.Map(a.Hosts, func(host Host) string { return host.Address }), c.Pair)
}

// takeUp turns the earlier acceptance into the start of this one.
func (c Config) takeUp() *Acceptance {
	a := c.Earlier
	a.Earlier = append(a.Earlier, a.ID)
	if c.Retry {
		a.reopen()
	}
	for i := range a.Steps {
		if step := &a.Steps[i]; !step.isOver() && !c.Retry {
			step.State = Waiting
			step.LeftOut = slices.DeleteFunc(step.LeftOut, func(line string) bool { return line == a.outOfTime(step.Name) })
			step.Meshes = slices.DeleteFunc(step.Meshes, func(m *mesh.Record) bool { return m.Map.Blames == nil })
		}
	}
	return a
}

// suspects are the addresses of the hosts that were not found sound, and of the ends of a bad link between sound ones.
func (a *Acceptance) suspects() map[string]bool {
	suspects := map[string]bool{}
	for _, host := range a.Hosts {
		if host.Verdict != model.VerdictPassed {
			suspects[host.Address] = true
		}
	}
	implicated := lists.FlatMap(a.meshes(), func(record *mesh.Record) []string { return record.Map.Implicated(suspects) })
	maps.Copy(suspects, lists.Set(implicated))
	return suspects
}

// meshes are those of every step.
func (a *Acceptance) meshes() []*mesh.Record {
	return lists.FlatMap(a.Steps, func(step Step) []*mesh.Record { return step.Meshes })
}

// reopen sets every step to run again, on the suspects and their partners.
func (a *Acceptance) reopen() {
	suspects := a.suspects()
	a.Repeated = a.withPartners(suspects)
	for i := range a.Hosts {
		if host := &a.Hosts[i]; suspects[host.Address] {
			host.Gone = ""
		}
	}
	for i := range a.Steps {
		step := &a.Steps[i]
		step.Meshes = lists.Filter(step.Meshes, func(m *mesh.Record) bool { return m.Map.Forget(suspects) && m.Map.Blames != nil })
		if step.State == Skipped {
			step.Method = ""
		}
		step.State = Waiting
	}
}

// withPartners puts a sound host after each suspect, the nearest that is free. Two more let the sound ones outnumber
// the suspects when inventories and links are compared.
func (a *Acceptance) withPartners(suspects map[string]bool) (addresses []string) {
	const spares = 2
	taken := map[int]bool{}
	partner := func(of int) {
		for distance := range a.Hosts {
			for _, at := range []int{of + distance, of - distance} {
				if at >= 0 && at < len(a.Hosts) && !taken[at] && !suspects[a.Hosts[at].Address] {
					taken[at], addresses = true, append(addresses, a.Hosts[at].Address)
					return
				}
			}
		}
	}
	last := 0
	for at, host := range a.Hosts {
		if suspects[host.Address] {
			addresses, last = append(addresses, host.Address), at
			partner(at)
		}
	}
	for range spares {
		partner(last)
	}
	return addresses
}

func (a *Acceptance) scope() []int {
	if a.Repeated == nil {
		return lists.UpTo(len(a.Hosts))
	}
	byAddress := a.addresses()
	return lists.Map(a.Repeated, func(address string) int { return byAddress[address] })
}

// earlierCorruption is the check that remembers corrupt data on a card that has not been replaced.
const earlierCorruption = "earlier-corruption"

// renew takes a host as it is now. A run without corrupt data does not prove that a card has been mended, so one that
// is still there keeps a warning, also when the host was down for a while.
func (h *Host) renew(now Host) {
	now.Corrupted = h.Corrupted
	for _, card := range h.Cards {
		corrupts := slices.ContainsFunc(card.Setbacks, func(s Setback) bool { return s.Kind == CorruptRun })
		if corrupts && !slices.Contains(now.Corrupted, card.identity()) {
			now.Corrupted = append(now.Corrupted, card.identity())
		}
	}
	for _, card := range now.Cards {
		if slices.Contains(now.Corrupted, card.identity()) {
			now.Checks = append(now.Checks, doctor.Finding{
				Host: h.Name, Check: earlierCorruption, Subject: portName(&card), Status: doctor.Warn,
				Detail: "data was corrupted on it in an earlier acceptance, and it is still the same card",
				Fix:    "unless the cause was found and mended, replace the card: corruption may not come again in a short run",
			})
		}
	}
	*h = now
}

func (c *Card) identity() Identity { return Identity{portName(c), c.GUID} }
