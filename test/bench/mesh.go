package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/bandscope/bandscope/test/nullverbs/stock"
)

const (
	meshAgents = 200
	// The first rounds also describe the hosts, so they are left out.
	firstRounds = 2
	meshRuns    = 12000
	standIns    = "github.com/bandscope/bandscope/engine/internal/standins"
)

// A meshCost has the coordinator's times for one round, in which every agent sends to its partner, and then receives.
type meshCost struct {
	wall, processor time.Duration
	peakBytes       int64
}

// coordinate has the mesh print to a file, since a reader that woke for each line would take a share of the cores.
func coordinate(ctx context.Context, t *tools, test string, hosts []string) (meshCost, error) {
	mesh := stock.Command(ctx, t.env, t.binary, append(strings.Fields("mesh "+test+" -s 64 -n 100 --json --no-save"), hosts...)...)
	output, err := os.CreateTemp(t.folder, "mesh")
	if err != nil {
		return meshCost{}, err
	}
	defer os.Remove(output.Name())
	defer output.Close()
	mesh.Stdout = output
	if err := mesh.Start(); err != nil {
		return meshCost{}, err
	}
	runs := &runCount{lines: bufio.NewReader(io.NewSectionReader(output, 0, math.MaxInt64))}
	perRound := len(hosts)
	first, err := runs.await(ctx, firstRounds*perRound)
	began, taken := time.Now(), processorTime(mesh.Process.Pid)
	last, lastErr := runs.await(ctx, first+meshRuns)
	overRounds := func(total time.Duration) time.Duration {
		return total / time.Duration(max(1, last-first)) * time.Duration(perRound)
	}
	cost := meshCost{wall: overRounds(time.Since(began)), processor: overRounds(processorTime(mesh.Process.Pid) - taken)}
	_ = mesh.Process.Kill()
	_ = mesh.Wait()
	cost.peakBytes = mesh.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10
	return cost, cmp.Or(err, lastErr)
}

// A runCount follows a growing file of results.
type runCount struct {
	lines *bufio.Reader
	part  string
	seen  int
}

// await returns the count once the file, read to its end, has reached it. Each run must have a rate,
// since the mesh takes one without for a failure, and does other work.
func (c *runCount) await(ctx context.Context, wanted int) (int, error) {
	for ctx.Err() == nil {
		text, err := c.lines.ReadString('\n')
		c.part += text
		switch {
		case err != nil && c.seen >= wanted:
			return c.seen, nil
		case err != nil:
			time.Sleep(100 * time.Millisecond)
		case !strings.Contains(c.part, `"bits_per_second"`):
			return c.seen, fmt.Errorf("a run of the mesh gave no figure: %s", c.part)
		default:
			c.part, c.seen = "", c.seen+1
		}
	}
	return c.seen, ctx.Err()
}

// amongProcesses has real agents. Here they take turns at their work, which a cluster does side by side,
// so its wall clock means nothing.
func amongProcesses(ctx context.Context, t *tools) (meshCost, error) {
	var hosts []string
	for range meshAgents {
		agent, address, err := t.startAgent(ctx)
		if err != nil {
			return meshCost{}, err
		}
		defer agent.Stop()
		hosts = append(hosts, address)
	}
	return coordinate(ctx, t, "write_bw", hosts)
}

// amongStandIns has agents whose tests take no time.
func amongStandIns(count int, test string) func(context.Context, *tools) (meshCost, error) {
	return func(ctx context.Context, t *tools) (meshCost, error) {
		program := filepath.Join(t.folder, "standins")
		if _, err := stock.Run(exec.CommandContext(ctx, "go", "build", "-o", program, standIns)); err != nil {
			return meshCost{}, err
		}
		agents := stock.Command(ctx, t.env, program, strconv.Itoa(count))
		input, _ := agents.StdinPipe()
		output, _ := agents.StdoutPipe()
		if err := agents.Start(); err != nil {
			return meshCost{}, err
		}
		defer func() { _, _ = input.Close(), agents.Wait() }()
		var hosts []string
		for lines := bufio.NewScanner(output); len(hosts) < count && lines.Scan(); {
			hosts = append(hosts, lines.Text())
		}
		return coordinate(ctx, t, test, hosts)
	}
}

func meshCase(name string, among func(context.Context, *tools) (meshCost, error), figure func(meshCost) float64, bound float64, unit string) benchCase {
	measure := func(ctx context.Context, t *tools) (float64, error) {
		cost, err := among(ctx, t)
		return figure(cost), err
	}
	return benchCase{
		name: "mesh of " + name, against: fmt.Sprint(bound, " ", unit), format: "%.0f " + unit, target: atMost(1), round: inTurn(measure, fixed(bound)),
	}
}

func wallMilliseconds(cost meshCost) float64 { return milliseconds(cost.wall) }

func processorMilliseconds(cost meshCost) float64 { return milliseconds(cost.processor) }

func peakMegabytes(cost meshCost) float64 { return float64(cost.peakBytes) / 1e6 }
