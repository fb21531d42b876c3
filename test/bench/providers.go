package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bandscope/bandscope/test/fakekernel"
	"github.com/bandscope/bandscope/test/nullverbs/stock"
)

// perftest629 names the folder of perftest 6.29's programs.
const perftest629 = "BANDSCOPE_PERFTEST_629"

// A provider is one of rdma-core's libraries, over the stand-in kernel's instant card.
type provider struct {
	name      string
	card      fakekernel.Card
	workloads []workload
	// bare lists the verbs that the bare loop tries. The fastest counts.
	bare []calls
}

var (
	everyPoll = []calls{{builder: true}, {builder: true, extended: true}, {builder: true, extended: true, relay: true}}

	mlx5 = provider{
		"mlx5", fakekernel.ConnectX,
		slices.Concat(everyVerb("RC"), postings("write_bw", "DC")[:1], postings("write_bw", "XRC")[:1],
			[]workload{{"send_lat", "RC", 1, 1, false}}),
		everyPoll,
	}
	// EFA signals every request, and the libefa of Debian 12 has no writes.
	efa = provider{
		"efa", fakekernel.EFA,
		slices.Concat([]workload{
			{"send_bw", "SRD", 1, 1, false}, {"send_bw", "SRD", 1, 32, false},
			{"read_bw", "SRD", 1, 1, false}, {"read_bw", "SRD", 1, 32, false},
		}, receivesAndTrips("SRD")),
		everyPoll,
	}
	bnxt = provider{"bnxt", fakekernel.Broadcom, everyVerb("RC"), []calls{{}}}
)

func postings(test, transport string) []workload {
	return []workload{{test, transport, 1, 1, false}, {test, transport, 64, 1, false}, {test, transport, 32, 32, false}}
}

// A receiver cannot tell how the sender signals or lists its requests.
func receivesAndTrips(transport string) []workload {
	return []workload{
		{"send_bw", transport, 1, 1, true}, {"send_bw", transport, 1, 32, true}, {"read_lat", transport, 1, 1, false},
	}
}

func everyVerb(transport string) []workload {
	return slices.Concat(postings("write_bw", transport), postings("send_bw", transport), postings("read_bw", transport),
		receivesAndTrips(transport))
}

func (p provider) cases() (rows []benchCase) {
	for _, w := range p.workloads {
		name := p.name + " " + w.String()
		beside := benchCase{
			name: name + " / perftest", against: "perftest", format: "%.1f M msg/s", target: p.lead(w),
			round: inTurn(p.bandscope(w), p.perftests(w)),
		}
		bare := benchCase{
			name: name + " / bare", against: "the bare loop", format: "%.1f M msg/s", target: atLeast(0.9),
			round: inTurn(p.bandscope(w), p.bareLoops(w)),
		}
		switch {
		case w.isLatency():
			rows = append(rows, perTrip(beside))
		case w.transport == "DC" || w.transport == "XRC":
			rows = append(rows, beside)
		default:
			rows = append(rows, beside, bare)
		}
	}
	return rows
}

// lead is how far ahead of perftest bandscope should be. Only libmlx5 lets a program do without its locks.
func (p provider) lead(w workload) target {
	switch {
	case p.card != fakekernel.ConnectX:
		return atLeast(1)
	case w.list > 1:
		return atLeast(1.1)
	}
	return atLeast(1.3)
}

// perTrip turns rates into the time of a sample. The card takes none, so that is the tool's and the library's own.
func perTrip(c benchCase) benchCase {
	rates := c.round
	c.format, c.target = "%.1f ns", atMost(1)
	c.round = func(ctx context.Context, t *tools) (round, error) {
		r, err := rates(ctx, t)
		return round{1e3 / r.ours, 1e3 / r.theirs}, err
	}
	return c
}

// environments are those of the end that is timed and of the other one.
func (p provider) environments(t *tools, w workload) (timed, other []string, err error) {
	library, err := fakekernel.BuildInstant(t.folder)
	if err != nil {
		return nil, nil, err
	}
	host, err := p.card.Host(library, filepath.Join(t.folder, p.name), 1)
	stopwatch := "FAKEKERNEL_TIME_REQUESTS=60"
	if w.atReceiver {
		stopwatch = "FAKEKERNEL_TIME_RECEIVES=60"
	}
	return slices.Concat(t.env, host, []string{stopwatch}), slices.Concat(t.env, host), err
}

// timePair runs a server and its client until the card has timed one of them, and returns millions of messages a second.
func (p provider) timePair(
	ctx context.Context, t *tools, w workload, server, client func(port string) []string,
) (float64, error) {
	clientEnv, serverEnv, err := p.environments(t, w)
	if err != nil {
		return 0, err
	}
	if w.atReceiver {
		clientEnv, serverEnv = serverEnv, clientEnv
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	command := func(env, words []string) *exec.Cmd { return stock.Command(ctx, env, words[0], words[1:]...) }
	listener, err := stock.Serve(func(port string) *exec.Cmd { return command(serverEnv, server(port)) })
	if err != nil {
		return 0, err
	}
	if w.atReceiver {
		go func() {
			listener.Wait()
			cancel()
		}()
	}
	output, err := command(clientEnv, client(listener.Port)).CombinedOutput()
	listener.Stop()
	return timedRate(string(output)+listener.Output(), err)
}

// timedRate needs the error only if there is no rate, since the stopwatch cuts a pair's run short.
func timedRate(output string, err error) (float64, error) {
	rate, found := fakekernel.Rate(output)
	if !found {
		return 0, errors.Join(err, fmt.Errorf("the card timed nothing:\n%s", output))
	}
	return rate / 1e6, nil
}

func (p provider) bandscope(w workload) figureFunc {
	return func(ctx context.Context, t *tools) (float64, error) {
		options := strings.Fields("run --no-save " + w.test + w.bandscopeFlags())
		return p.timePair(ctx, t, w, func(port string) []string {
			return []string{t.binary, "serve", "--listen", net.JoinHostPort(stock.Loopback, port)}
		}, func(port string) []string {
			return slices.Concat([]string{t.binary}, options, []string{net.JoinHostPort(stock.Loopback, port)})
		})
	}
}

func (p provider) perftest(w workload, folder, more string) figureFunc {
	options := strings.Fields(w.perftestFlags() + more + " -F -x 0 -d " + p.card.Device(0))
	server := func(port string) []string {
		return slices.Concat([]string{filepath.Join(folder, "ib_"+w.test), "-p", port}, options)
	}
	client := func(port string) []string { return append(server(port), stock.Loopback) }
	return func(ctx context.Context, t *tools) (float64, error) { return p.timePair(ctx, t, w, server, client) }
}

// perftests is the faster of the perftest on PATH and 6.29.
func (p provider) perftests(w workload) figureFunc {
	if folder := os.Getenv(perftest629); folder != "" {
		return better(p.perftest(w, "", ""), p.perftest(w, folder, ""))
	}
	return p.perftest(w, "", "")
}

// unlockedCases hold bandscope against 6.29 with the option that gives it a thread domain too.
func unlockedCases() (rows []benchCase) {
	folder := os.Getenv(perftest629)
	if folder == "" {
		return nil
	}
	for _, w := range postings("write_bw", "RC")[:2] {
		rows = append(rows, benchCase{
			name: "mlx5 " + w.String() + " / --no_lock", against: "perftest 6.29", format: "%.1f M msg/s",
			target: atLeast(1), round: inTurn(mlx5.bandscope(w), mlx5.perftest(w, folder, " --no_lock")),
		})
	}
	return rows
}

// controlCase holds a bare loop against the fastest of all three, of which it is one. How far it falls short is
// what the noise of the machine costs any program in the rows that are against the bare loop.
func controlCase() benchCase {
	w, plain := postings("write_bw", "RC")[0], mlx5
	plain.bare = everyPoll[:1]
	return benchCase{
		name: "mlx5 " + w.String() + ", a bare loop in bandscope's place / bare", against: "the bare loop",
		format: "%.1f M msg/s", target: atLeast(0.9), round: inTurn(plain.bareLoops(w), mlx5.bareLoops(w)),
	}
}

func (p provider) bareLoops(w workload) figureFunc {
	return func(ctx context.Context, t *tools) (fastest float64, err error) {
		env, _, err := p.environments(t, w)
		if err != nil {
			return 0, err
		}
		for _, with := range p.bare {
			if with.relay && w.signalEvery*w.list > 1 {
				continue
			}
			program, err := t.bareLoop(ctx, w, with)
			if err != nil {
				return 0, err
			}
			output, err := stock.Command(ctx, env, program).CombinedOutput()
			rate, err := timedRate(string(output), err)
			if err != nil {
				return 0, err
			}
			fastest = max(fastest, rate)
		}
		return fastest, nil
	}
}
