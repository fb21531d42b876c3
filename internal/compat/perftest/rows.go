package perftest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/peer/perftest"
	"github.com/bandscope/bandscope/internal/outfile"
	"github.com/bandscope/bandscope/internal/report"
)

// A printer writes the report of one invocation.
type printer struct {
	*invocation
	out io.Writer
	// info is the JSON's test_info.
	info     map[string]any
	failures []error
	// cycleRate is in cycles a microsecond with -C, and otherwise zero.
	cycleRate float64
	// peer decides whether the heading is that of old releases, so that both ends' reports read alike.
	peer perftest.Release
}

// text prints what --output leaves out.
func (p *printer) text(format string, arguments ...any) {
	if p.output == "" {
		fmt.Fprintf(p.out, format, arguments...)
	}
}

func (p *printer) row(row perftest.Row) {
	switch {
	case !p.latency():
		p.bandwidthRows(row)
		p.warnOfOtherSizes(row.Result)
	case p.timesRules():
		p.rulesRow(row)
	case row.Result.Latency == nil: // The server of a read or an atomic sees nothing.
	case p.duration != 0:
		p.timedLatency(row.Result)
	case len(row.RoundTrips) < fewestTimes:
		p.failures = append(p.failures, fmt.Errorf("only %d pings came back, which is too few for a report", len(row.RoundTrips)))
	default:
		p.countedLatency(row)
	}
	for name := range strings.SplitSeq(p.Spec.Counters, ",") {
		if at := slices.IndexFunc(row.Result.Counters, func(c model.Counter) bool { return c.Name == name }); at >= 0 {
			p.text("\t%s=%d\n", name, row.Result.Counters[at].Change)
		}
	}
	if limit := row.Result.Limit; limit.Kind == model.LimitStarved {
		report.Warn("at %d bytes the limit was %s", row.Result.Spec.Size, limit.Detail)
	}
}

func (p *printer) bandwidthRows(row perftest.Row) {
	own, theirs := row.Sent, row.Received
	sum := perftest.Report{
		Size: max(own.Size, theirs.Size), Messages: cmp.Or(own.Messages, theirs.Messages),
		Peak: own.Peak + theirs.Peak, Average: own.Average + theirs.Average, Rate: own.Rate + theirs.Rate,
	}
	p.bandwidth(sum, row)
	if p.both {
		const format = "%s\n\n %s results: \n%[1]s\n%[3]s\n%s\n"
		p.text(format, rule, "Local", p.header(), bandwidthRow(own, p.Gigabits))
		p.text(format, rule, "Remote", p.header(), bandwidthRow(theirs, p.Gigabits))
	}
	if p.checks && row.Result.Verified > 0 {
		p.text(" Validated every byte of %d messages\n", row.Result.Verified)
	}
	if sent := uint64(p.Spec.Iterations * max(1, p.Spec.QPs)); p.receives() && !p.Spec.Bidirectional && sum.Messages < sent {
		report.Warn("only %d of the %d messages of %d bytes arrived", sum.Messages, sent, sum.Size)
	}
	if least := p.leastBandwidth.number; sum.Average < least {
		p.failures = append(p.failures, fmt.Errorf("BW result is below bw limit: %.2f against %g at %d bytes", sum.Average, least, sum.Size))
	}
	if least := p.leastRate.number; sum.Rate < least {
		p.failures = append(p.failures, fmt.Errorf("the message rate is below msg_rate limit: %.6f against %g at %d bytes", sum.Rate, least, sum.Size))
	}
}

func bandwidthRow(r perftest.Report, gigabits bool) string {
	format := " %-7d    %-10d       %-7.2f            %-7.2f\t\t   %-7.6f"
	if gigabits && r.Average < 0.1 {
		format = " %-7d    %d           %-7.6f            %-7.6f            %-7.6f"
	}
	return fmt.Sprintf(format, r.Size, r.Messages, r.Peak, r.Average, r.Rate)
}

func (p *printer) bandwidth(r perftest.Report, row perftest.Row) {
	text := bandwidthRow(r, p.Gigabits)
	if p.PerPort {
		first, second := row.Ports[0], row.Ports[1]
		text += fmt.Sprintf("        %-7.2f            %-7.6f              %-7.2f            %-7.6f", first.Average, first.Rate, second.Average, second.Rate)
	}
	p.line(text, row.Result, map[string]any{
		"MsgSize": r.Size, "n_iterations": r.Messages, "BW_peak": r.Peak, "BW_average": r.Average, "MsgRate": r.Rate,
	})
}

// bareKeys has, for each value of --output, its figure's key in the JSON without and with that flag.
var bareKeys = map[string]struct{ usual, bare string }{
	"bandwidth": {"BW_average", "bw_avg"}, "message_rate": {"MsgRate", "msgRate_avg"}, "latency": {"t_avg", "avg_lat"},
}

// line prints one row, and writes its figures to the JSON file in place of the last row's.
func (p *printer) line(text string, result model.Result, figures map[string]any) {
	if host := result.Local.Usage.Host; p.cpu && host != nil {
		// As in perftest, the kernel's time counts neither as busy nor as idle.
		share := 100 * host.User / max(host.User, float64(host.Cores)-host.System-host.Interrupt, 1e-9)
		text, figures["CPU_util"] = text+fmt.Sprintf("\t    %-3.2f", share), share
	}
	p.text("%s\n", text)
	if keys, only := bareKeys[p.output]; only {
		fmt.Fprintf(p.out, "%f\n", figures[keys.usual])
		figures = map[string]any{keys.bare: figures[keys.usual]}
	}
	if !p.json {
		return
	}
	if err := p.writeJSON(figures); err != nil {
		p.json = false
		p.failures = append(p.failures, fmt.Errorf("--out_json: %w", err))
	}
}

func (p *printer) writeJSON(figures map[string]any) error {
	document, err := json.MarshalIndent(struct {
		Info    map[string]any `json:"test_info"`
		Results map[string]any `json:"results"`
	}{p.info, figures}, "", "  ")
	if err != nil {
		return err
	}
	return outfile.Replace(p.jsonFile, append(document, '\n'))
}
