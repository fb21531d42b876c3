package perftest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/internal/engine/peer/perftest"
	"github.com/bandscope/bandscope/internal/engine/run"
	"github.com/bandscope/bandscope/internal/lists"
	"github.com/bandscope/bandscope/internal/plan"
	"github.com/bandscope/bandscope/internal/report"
)

// ErrShown ends a program that has only shown its help or version, which perftest counts as a failure.
var ErrShown = errors.New("shown")

// Programs names those that Main can be.
func Programs() []string {
	names := lists.Map(plan.Option("test").Steps(), func(test string) string { return "ib_" + test })
	return append(names, slices.Sorted(maps.Keys(rawTests))...)
}

// ProgramIn finds the program that a file's name stands for, such as ib_write_bw in ib_write_bw_custom.
func ProgramIn(name string) (program string, found bool) {
	programs := Programs()
	if at := slices.IndexFunc(programs, func(each string) bool { return strings.Contains(name, each) }); at >= 0 {
		return programs[at], true
	}
	return "", false
}

// usages lists the flags. Scripts read the transports from the line of -c, so that has perftest's form.
func (v *invocation) usages() string {
	transports := map[string]string{
		"send": "RC/XRC/UC/UD/DC/SRD", "write": "RC/XRC/UC/DC", "read": "RC/XRC/DC/SRD", "atomic": "RC/XRC/DC",
	}[v.verb()]
	line := regexp.MustCompile(`--connection value +`)
	return line.ReplaceAllStringFunc(v.flags.FlagUsages(), func(padded string) string {
		return fmt.Sprintf("%-*s", len(padded), "--connection=<"+transports+"> ")
	})
}

// Main is one of perftest's programs, such as ib_write_bw.
func Main(ctx context.Context, program string, arguments []string, out io.Writer) error {
	v, err := parse(program, arguments)
	switch {
	case err != nil:
		return err
	case v.version:
		fmt.Fprintln(out, "Version:", perftest.Version)
		return ErrShown
	case v.help && v.raw():
		fmt.Fprintf(out, "Usage:\n  %s %s [flags]\n\nThis is bandscope.\n\n%s",
			program, v.rawSynopsis(), v.flags.FlagUsages())
		return ErrShown
	case v.help:
		fmt.Fprintf(out, "Usage:\n  %s [flags]        wait for one client\n  %[1]s [flags] HOST   connect to a server\n\n"+
			"This is bandscope. Give both ends the same flags; either may be perftest's own.\n\n%s", program, v.usages())
		return ErrShown
	}
	for _, warning := range v.warnings {
		report.Warn("%s", warning)
	}
	return (&printer{invocation: v, out: out}).run(ctx)
}

func (p *printer) run(ctx context.Context) error {
	if p.cycles {
		p.cycleRate = cyclesPerMicrosecond()
		if p.cycleRate == 0 {
			return errors.New("-C is not supported on this kind of processor")
		}
	}
	if p.endless && p.Spec.Bidirectional {
		report.Warn("the peer reports nothing in an endless run, so each row is twice what this end sent, as in perftest")
	}
	if err := p.listGPUs(); err != nil {
		return err
	}
	p.Listening = p.banner
	p.Greeted = func(peer perftest.Release) { p.peer = peer }
	p.Connected = p.heading
	p.Measured = p.row
	run := run.StartAgainst(ctx, p.Spec, perftest.New(p.Options))
	var last model.Figures
	period := p.rowPeriod()
	due := period
	for sample := range run.Samples() {
		// Samples come a little early or late, so the nearest to each period's end is taken.
		if p.endless && sample.Elapsed+p.Spec.Interval/2 >= due && sample.Total.Seconds > last.Seconds {
			p.interval(sample.Setup.Spec.Size, last, sample.Total)
			last, due = sample.Total, sample.Elapsed.Round(period)+period
		}
	}
	result := run.Wait()
	switch {
	case result.Error != "":
		return errors.New(p.explainGPU(respell(result.Error)))
	case result.Status == model.Stopped && !p.endless:
		return errors.New("stopped before the test was over")
	}
	p.text("%s\n", rule)
	return errors.Join(p.failures...)
}

// interval prints what an endless run has done between two moments.
func (p *printer) interval(size int, before, now model.Figures) {
	messages := now.Messages - before.Messages
	rate, unit := float64(messages)/(now.Seconds-before.Seconds), float64(1<<20)
	if p.Gigabits {
		unit = 1e9 / 8
	}
	if p.Spec.Bidirectional {
		rate *= 2
	}
	p.bandwidth(perftest.Report{Size: uint64(size), Messages: messages, Average: rate * float64(size) / unit, Rate: rate / 1e6}, perftest.Row{})
}
