package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"

	"github.com/bandscope/bandscope/engine/model"
	"github.com/bandscope/bandscope/ibdev"
	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/engine/endpoint"
	"github.com/bandscope/bandscope/internal/engine/run"
	"github.com/bandscope/bandscope/internal/history"
	"github.com/bandscope/bandscope/internal/mesh"
	"github.com/bandscope/bandscope/internal/metrics"
	"github.com/bandscope/bandscope/internal/report"
)

// Devices lists the peer's devices, or else this host's.
func Devices(ctx context.Context, pair run.Pair, asJSON bool) error {
	host, err := pair.PeerHost(ctx)
	switch {
	case err != nil:
		return err
	case host.Stock != "":
		return fmt.Errorf("%s tells nothing of its host's devices; run `bandscope serve` there", host.Stock)
	}
	host = history.FarEndFinder(pair, true).Known(ctx, host)
	if asJSON {
		return report.JSON(os.Stdout, host)
	}
	return report.Devices(os.Stdout, host)
}

// Providers lists the peer's libfabric providers, or else this host's.
func Providers(ctx context.Context, pair run.Pair, asJSON bool) error {
	providers, err := pair.Providers(ctx, true)
	if err != nil {
		return err
	}
	if asJSON {
		return report.JSON(os.Stdout, providers)
	}
	return report.Providers(os.Stdout, providers)
}

// Doctor checks this host and the pair. all lists the checks that pass too.
func Doctor(ctx context.Context, ports model.Spec, pair run.Pair, all, asJSON bool, set *metrics.Set) error {
	findings, err := doctor.Visit(ctx, ports, pair)
	if err != nil {
		return err
	}
	set.TakeChecks(findings)
	return printFindings(findings, all, asJSON)
}

// DoctorAmong checks several hosts, and finds the odd ones out.
func DoctorAmong(ctx context.Context, pair run.Pair, hosts []string, all, asJSON bool, set *metrics.Set) error {
	findings := mesh.Examine(ctx, pair, hosts)
	set.TakeChecks(findings, hosts...)
	if !asJSON {
		findings = doctor.FoldHosts(findings, len(hosts))
	}
	return printFindings(findings, all, asJSON)
}

func printFindings(findings []doctor.Finding, all, asJSON bool) (err error) {
	if asJSON {
		err = report.JSON(os.Stdout, map[string]any{"findings": findings})
	} else {
		err = doctor.Print(os.Stdout, findings, all)
	}
	if err == nil && slices.ContainsFunc(findings, doctor.Finding.Fails) {
		return errCheck
	}
	return err
}

// Watch prints the ports' activity at each of the Spec's intervals, for its duration or until ctx ends.
func Watch(ctx context.Context, s model.Spec, pair run.Pair, asJSON bool) error {
	names := strings.FieldsFunc(s.Counters, func(r rune) bool { return r == ',' })
	watcher, err := pair.WatchPeer(ctx, names...)
	if err != nil {
		return err
	}
	defer watcher.Close()
	ports, err := watcher.Read(ctx)
	if err = cmp.Or(err, checkWatched(ports, names)); err != nil {
		return err
	}
	show := showTable()
	if asJSON {
		show = func(ports []endpoint.Activity) error {
			return report.JSON(os.Stdout, map[string]any{"time": time.Now(), "ports": ports})
		}
	}
	interval := cmp.Or(s.Interval, time.Second)
	ticks := time.Tick(interval)
	for elapsed := time.Duration(0); err == nil && (s.Duration == 0 || elapsed < s.Duration); elapsed += interval {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
		if ports, err = watcher.Read(ctx); err == nil {
			err = show(ports)
		}
	}
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func checkWatched(ports []endpoint.Activity, names []string) error {
	if len(ports) == 0 {
		return errors.New("sysfs shows no RDMA port to watch; `bandscope doctor` says more")
	}
	for _, name := range names {
		if !slices.ContainsFunc(ports, func(port endpoint.Activity) bool {
			return slices.ContainsFunc(port.Counters, func(c ibdev.Counter) bool { return c.Name == path.Base(name) })
		}) {
			return fmt.Errorf("--counters: no port has the counter %q", name)
		}
	}
	return nil
}

func showTable() func([]endpoint.Activity) error {
	draw := drawOver()
	return func(ports []endpoint.Activity) error {
		return draw(append([]string{time.Now().Format(time.TimeOnly)}, report.Activities(ports)...))
	}
}

// drawOver draws over the last lines on a terminal that holds them, and otherwise adds more.
func drawOver() func(lines []string) error {
	drawn := 0
	return func(lines []string) error {
		var back string
		if width, height, err := term.GetSize(os.Stdout.Fd()); err == nil && len(lines) < height {
			for i := range lines {
				lines[i] = ansi.Truncate(lines[i], width-1, "…")
			}
			if drawn > 0 {
				back = ansi.CursorUp(drawn) + ansi.EraseScreenBelow
			}
			drawn = len(lines)
		}
		_, err := fmt.Println(back + strings.Join(lines, "\n"))
		return err
	}
}
