package history

import (
	"slices"
	"strings"

	"github.com/bandscope/bandscope/internal/engine/spec"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/store"
)

// A Trend is the runs that have a figure for one set of options on one pair of hosts, oldest first.
type Trend struct {
	Runs []store.Header
	// At is the place of the run whose trend this is.
	At int
}

// Trends has the trend of each run whose settings were repeated, by its id. Headers are oldest first.
func Trends(headers []store.Header) map[string]Trend {
	trends := map[string]Trend{}
	for _, runs := range lists.GroupBy(lists.Filter(headers, hasOwnFigure), settingOf) {
		for i := 0; i < len(runs) && len(runs) > 1; i++ {
			trends[runs[i].ID] = Trend{runs, i}
		}
	}
	return trends
}

func hasOwnFigure(h store.Header) bool { return h.HasFigure() && h.Brief == "" }

type setting struct {
	peer, from, options string
	hosts               [2]string
}

// watching are the options that say how a test is watched and judged, and leave its traffic alone.
var watching = append(spec.OptionNames(spec.Threshold),
	"latency-figure", "duration", "warmup", "interval", "stall-timeout", "counters")

func settingOf(h store.Header) setting {
	options := slices.DeleteFunc(strings.Split(string(h.Used), ";"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(watching, name) || name == FlowLabel && h.Kind == store.AB
	})
	return setting{h.Peer, h.From, strings.Join(options, ";"), h.Hosts}
}
