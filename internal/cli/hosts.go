package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"time"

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

// describedHost is the peer's, or else this one, if it tells of its devices.
func describedHost(ctx context.Context, pair run.Pair) (model.Host, error) {
	host, err := pair.PeerHost(ctx)
	if err == nil && host.Stock != "" {
		err = fmt.Errorf("%s tells nothing of its host's devices; run `bandscope serve` there", host.Stock)
	}
	return host, err
}

// Devices lists the peer's devices, or else this host's.
func Devices(ctx context.Context, pair run.Pair, asJSON bool) error {
	host, err := describedHost(ctx, pair)
	if err != nil {
		return err
	}
	host = history.FarEndFinder(pair, true).Known(ctx, host)
	return printEither(asJSON, host, func(w io.Writer) error { return report.Devices(w, host) })
}

// Providers lists the peer's libfabric providers, or else this host's.
func Providers(ctx context.Context, pair run.Pair, asJSON bool) error {
	providers, err := pair.Providers(ctx, true)
	if err != nil {
		return err
	}
	return printEither(asJSON, providers, func(w io.Writer) error { return report.Providers(w, providers) })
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

func printFindings(findings []doctor.Finding, all, asJSON bool) error {
	err := printEither(asJSON, map[string]any{"findings": findings},
		func(w io.Writer) error { return doctor.Print(w, findings, all) })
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
	draw := drawOver()
	show := func(ports []endpoint.Activity) error {
		if asJSON {
			return report.JSON(os.Stdout, map[string]any{"time": time.Now(), "ports": ports})
		}
		return draw(append([]string{time.Now().Format(time.TimeOnly)}, report.Activities(ports)...))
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
