package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/run"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
	"github.com/bandscope/bandscope/internal/stats"
	"github.com/bandscope/bandscope/internal/store"
	"github.com/bandscope/bandscope/internal/text"
	"github.com/bandscope/bandscope/internal/tui/ui"
	"github.com/bandscope/bandscope/internal/units"
)

var sideNames = [2]string{"A", "B"}

const labelWidth = 10

// details has what matters most first, since a small screen cuts the rest.
func (s *screen) details(width int) ui.Panel {
	entry, page := s.selected(), &ui.Sheet{Width: width, LabelWidth: labelWidth}
	switch {
	case history.IsAB(entry):
		page.Lines = s.verdictLines(entry, width)
		s.describeGroup(page, entry)
	case history.IsFolded(entry):
		page.Add("Outcome", ui.Strong, entry.Brief)
		s.describeGroup(page, entry)
	case entry.Kind == store.Mesh:
		page.Add("Outcome", ui.Strong, entry.Brief+". enter opens its heat map.")
		page.Add("Hosts", ui.Plain, entry.AllHosts)
		page.AddList("Options", optionsOf(entry))
	case entry.Kind == store.Acceptance:
		page.Add("Outcome", ui.Strong, entry.Brief+". enter opens its findings.")
		page.Add("Hosts", ui.Plain, units.HostRanges(strings.Fields(entry.AllHosts)))
		page.Add("Label", ui.Plain, entry.Label)
		page.AddList("Options", optionsOf(entry))
	default:
		s.describeRun(page, entry)
	}
	started := ui.Dim.Paint(entry.Started.Local().Format(time.DateTime))
	return ui.Panel{Title: text.Printable(nameOf(entry)), TopRight: started, Lines: page.Lines}
}

// verdictLines are an A/B's verdict, and each side with its mean.
func (s *screen) verdictLines(whole store.Header, width int) []string {
	page, sides := &ui.Sheet{Width: width, LabelWidth: labelWidth}, history.SidesOf(s.members[whole.Group])
	verdict, grounds, ink := outcomeOf(whole)
	page.Add("Verdict", ink, report.Join(": ", verdict, grounds))
	for side, name := range sideNames {
		found := "no run was finished"
		if figures := sides.Figures(side); figures != nil {
			word := func(value float64) string { return s.w.Unit.Figure(value, sides[side][0].IsLatency()) }
			found = fmt.Sprintf("mean %s of %s, %s to %s", word(stats.Mean(figures)), units.Several(len(figures), "run"),
				word(slices.Min(figures)), word(slices.Max(figures)))
		}
		page.Add("Side "+name, ui.Plain, report.Join(": ", settingOf(sides, side), found))
	}
	return page.Lines
}

// settingOf is what sets a side apart, such as "qps 4".
func settingOf(sides history.Sides, side int) string {
	return text.Printable(strings.Join(lists.Map(sides.Differences(), func(d report.Difference) string {
		return d.Name + " " + cmp.Or([]string{d.A, d.B}[side], "none")
	}), ", "))
}

// describeGroup lists the runs that failed first.
func (s *screen) describeGroup(page *ui.Sheet, whole store.Header) {
	const mostListed = 60
	runs := s.members[whole.Group]
	page.Add("Hosts", ui.Plain, hostsOf(whole))
	page.Add("Label", ui.Plain, whole.Label)
	if history.IsAB(whole) {
		for side, ofSide := range history.SidesOf(runs) {
			page.AddList("Runs of "+sideNames[side], lists.Map(ofSide, s.resultOf))
			if ofSide != nil {
				page.Add("", ui.Accent, commandOf(ofSide[0]))
			}
		}
		return
	}
	listed := 0
	for _, verdict := range []model.Verdict{model.VerdictFailed, model.VerdictPassed} {
		for _, run := range runs {
			if run.Verdict == verdict && listed < mostListed {
				_, ink := s.judged(row{Header: run})
				page.Add(string(verdict), ink, history.Title(run)+": "+s.resultOf(run))
				listed++
			}
		}
	}
}

func (s *screen) resultOf(entry store.Header) string {
	result, _ := s.result(row{Header: entry})
	return result
}

// describeRun has what the header tells at once, and the rest when the record has been read.
func (s *screen) describeRun(page *ui.Sheet, entry store.Header) {
	result, hosts := s.selectedRecord().Result, hostsOf(entry)
	if result.Local.Host != "" {
		hosts = report.EndName(result.Local) + " → " + report.EndName(result.Peer)
	}
	page.Add("Failed", ui.Bad, report.Reasons(result))
	page.Add("Command", ui.Accent, commandOf(entry))
	if entry.Kind != store.AB {
		changes, effect := history.Since(s.listed, s.place(s.cursor))
		if change, unclear := strings.CutSuffix(effect, "?"); unclear {
			effect = change + ", which may be noise"
		}
		page.Add("Changed", ui.Plain, report.Join(": ", changes, effect))
	}
	page.Add("Result", ui.Strong, s.measured(entry, result))
	page.Add("Hosts", ui.Plain, hosts)
	page.Add("Label", ui.Plain, entry.Label)
	page.AddList("Latency", timesOf(result.Latency, report.LatencyTitle(result.LatencyKind, result.Spec)))
	page.AddList("Probe", timesOf(result.Probe, "Loaded"))
	page.AddList("", timesOf(result.ProbeIdle, "Idle"))
	page.Add("Limit", ui.Plain, result.Limit.Detail)
	page.Add("Delivery", ui.Plain, report.Delivery(result.Figures))
	page.AddList("Counters", lists.Map(result.Counters, func(counter model.Counter) string {
		end := report.EndOn(result.Setup, counter.Rail, counter.Peer)
		return fmt.Sprintf("%s +%d on %s", counter.Name, counter.Change, report.EndName(end))
	}))
	page.Add("Notes", ui.Warning, strings.Join(result.Notes, " "))
	page.AddList("Options", optionsOf(entry))
}

func (s *screen) measured(entry store.Header, result model.Result) string {
	if !entry.HasFigure() {
		return string(entry.Status)
	}
	words := s.resultOf(entry)
	if result.Seconds > 0 {
		words += ", " + units.MessageRate(result.MessagesPerSecond) + " over " + units.Duration(result.Seconds*1e9)
	}
	return words + ", " + string(entry.Status)
}

func timesOf(latency *model.Latency, title string) []string {
	if latency == nil {
		return nil
	}
	times := lists.Map(report.LatencyFigures(*latency), func(figure report.LatencyFigure) string {
		return figure.Name + " " + units.Duration(figure.Nanoseconds)
	})
	times[0] = report.Join(": ", title, times[0])
	return times
}

func optionsOf(entry store.Header) []string {
	return strings.Split(strings.ReplaceAll(string(entry.Used), "=", " "), ";")
}

func commandOf(entry store.Header) string {
	return plan.Settings(entry.Given).CommandOn(run.Pair{Peer: entry.Peer, From: entry.From, Launcher: entry.Launcher})
}
