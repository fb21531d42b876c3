package perftest

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/peer/perftest"
	"github.com/bandscope/bandscope/internal/report"
)

var rawTitles = map[endpoint.FrameTask]string{
	endpoint.Bursts: "Send Test", endpoint.Rules: "Send Test", endpoint.Forwarding: "Send Bidirectional BW forwarding Test",
}

// rawQueues prints the queues of a task that has its own, and reports whether this is one.
func (p *printer) rawQueues(s model.Spec) bool {
	knobs := p.Knobs.Frames
	if knobs.Depth == 0 && !p.timesRules() {
		return false
	}
	if !p.timesRules() {
		p.setting(" TX depth        : %d\n", "TX_depth", knobs.Depth)
	}
	p.setting(" RX depth        : %d\n", "RX_depth", s.RxDepth)
	if !p.latency() {
		p.setting(" CQ Moderation   : %d\n", "CQ_Moderation", knobs.SignalEvery)
	}
	return true
}

// warnOfOtherSizes is for the tasks that take frames of any sender. They verify each one's length.
func (p *printer) warnOfOtherSizes(result model.Result) {
	if shorter := result.Messages - result.Verified; p.task() != "" && shorter > 0 {
		report.Warn("%d of the %d frames were shorter than %d bytes, so the bandwidth is too high; the message rate holds",
			shorter, result.Messages, result.Spec.Size)
	}
}

func (p *printer) timesRules() bool { return p.task() == endpoint.Rules }

func (p *printer) rulesHeader() string {
	if p.timed() {
		return " #flows\t\tfs_avg_time[usec]    \tfps[flow per sec]"
	}
	return " #flows\tfs_min_time[usec]\tfs_max_time[usec]\tfs_typical_time[usec]\tfs_avg_time[usec]\tfps[flow per sec]"
}

func (p *printer) rulesRow(row perftest.Row) {
	if row.Result.Latency == nil {
		p.failures = append(p.failures, errors.New("no rule was made in the time that was measured; raise -D"))
		return
	}
	// The engine gives half of each time, as of any send_lat.
	count, nanoseconds := row.Result.Messages, 2*row.Result.Latency.Mean
	unit := cmp.Or(p.cycleRate, 1) / 1e3
	mean, rate := nanoseconds*unit, 1e9/nanoseconds
	figures := map[string]any{"n_flows": count, "t_avg": mean, "fps": rate}
	if p.timed() {
		p.line(fmt.Sprintf("%d               %-7.2f\t\t%-7.2f", count, mean, rate), row.Result, figures)
		return
	}
	times := p.listTimes(row.RoundTrips, unit, 0)
	least, most, typical := times[0], times[len(times)-1], median(times)
	figures["t_min"], figures["t_max"], figures["t_typical"] = least, most, typical
	p.line(fmt.Sprintf("%d          %-7.2f        \t\t%-7.2f      \t%-7.2f  \t       \t\t%-7.2f     \t%-7.2f",
		count, least, most, typical, mean, rate), row.Result, figures)
}
