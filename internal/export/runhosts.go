package export

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/text"
)

// runHosts has each state of a host once, however many runs met it.
type runHosts struct {
	states []hostState
	// met has, for each run, places in that list.
	met [][]int
}

type hostState struct {
	name, facts string
	checks      []doctor.Finding
}

func hostsOf(records []history.Record) *runHosts {
	hosts := &runHosts{met: make([][]int, len(records))}
	for i, record := range records {
		for _, host := range record.Result.Hosts {
			if host.Name != "" || len(host.Devices) > 0 {
				hosts.met[i] = slices.Compact(append(hosts.met[i], hosts.place(stateOf(host, record.Result))))
			}
		}
	}
	return hosts
}

func (h *runHosts) place(state hostState) int {
	for at, known := range h.states {
		if known.name == state.name && known.facts == state.facts && slices.Equal(known.checks, state.checks) {
			return at
		}
	}
	h.states = append(h.states, state)
	return len(h.states) - 1
}

func (h *runHosts) title(at int) string { return fmt.Sprintf("Host %d: %s", at+1, h.states[at].name) }

func (h *runHosts) namesOf(run int) string {
	return strings.Join(lists.Map(h.met[run], h.title), " · ")
}

// surveyed are the checks whose facts a run does not gather.
var surveyed = []string{"rdma-cm", "cpu-governor", "clock-source", "numa", "pcie-acs", "link-health", "pkey"}

func stateOf(host model.Host, result model.Result) hostState {
	state := hostState{name: cmp.Or(text.Printable(host.Name), "unnamed host"), facts: "The run used no RDMA device."}
	if host.Stock != "" {
		state.facts = "A " + text.Printable(host.Stock) + " server, which tells nothing of its host."
	}
	if len(host.Devices) == 0 || !spec.OnVerbs(&result.Spec) {
		return state
	}
	state.facts = printed(func(w io.Writer) error { return report.Devices(w, host) })
	for _, f := range doctor.Fold(doctor.Examine(host)) {
		if !slices.Contains(surveyed, f.Check) {
			f.Subject = text.Printable(f.Subject)
			f.Detail = text.Printable(f.Detail)
			f.Fix = text.Printable(f.Fix)
			state.checks = append(state.checks, f)
		}
	}
	slices.SortStableFunc(state.checks, func(a, b doctor.Finding) int { return a.Status.Rank() - b.Status.Rank() })
	return state
}

// findings are all warnings, since a run's verdict goes by the run alone.
func (h *runHosts) findings() (all []finding) {
	for _, state := range h.states {
		for _, check := range state.checks {
			if check.Status.IsAmiss() {
				all = append(all, finding{
					Status: doctor.Warn, Summary: state.name + ": " + check.Detail, Fix: check.Fix,
					Where: factsOf(fact{"Host", state.name}, fact{"Part", check.Subject}, fact{"Check", check.Check}),
				})
			}
		}
	}
	return lists.DistinctBy(all, func(f finding) string { return fmt.Sprint(f.Summary, f.Where) })
}

func (h *runHosts) blocks() (blocks []block) {
	for at, state := range h.states {
		blocks = append(blocks, block{Heading: h.title(at)})
		if state.checks == nil {
			blocks = append(blocks, block{Text: state.facts})
			continue
		}
		checks := newTable("Result", "Part", "Check", "Detail")
		for _, check := range state.checks {
			status := string(check.Status)
			checks.add(classed(status, status), plain(check.Subject), classed(unbroken, check.Check), plain(check.Detail))
		}
		blocks = append(blocks, block{Code: state.facts}, checks.block())
	}
	return blocks
}
