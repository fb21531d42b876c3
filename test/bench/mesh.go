package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/bandscope/bandscope/test/nullverbs/stock"
)

const meshAgents, meshSteps = 200, 10

// meshCost runs some steps of a mesh of real agents, and returns the coordinator's processor time for
// each and its peak memory. The agents' own work would fill this machine's cores, where a cluster does it
// side by side, so they are kept to the first core and the wall clock is not used.
func meshCost(ctx context.Context, t *tools) (perStep time.Duration, peakBytes int64, err error) {
	arguments := []string{"-c", "1", t.binary, "mesh", "send_bw", "-c", "tcp", "-s", "64", "-n", "10", "--json", "--no-save"}
	for range meshAgents {
		agent, err := stock.Serve(func(port string) *exec.Cmd {
			return stock.Command(ctx, t.env, "taskset", "-c", "0", t.binary, "serve", "--listen", net.JoinHostPort(stock.Loopback, port))
		})
		if err != nil {
			return 0, 0, err
		}
		defer agent.Stop()
		arguments = append(arguments, net.JoinHostPort(stock.Loopback, agent.Port))
	}
	mesh := stock.Command(ctx, t.env, "taskset", arguments...)
	output, _ := mesh.StdoutPipe()
	if err := mesh.Start(); err != nil {
		return 0, 0, err
	}
	var marks []time.Duration
	// The first two steps describe the hosts.
	for lines, runs := bufio.NewScanner(output), 1; len(marks) < 2 && lines.Scan() && strings.Contains(lines.Text(), `"completed"`); runs++ {
		if runs == meshAgents || runs == meshAgents+meshSteps*meshAgents/2 {
			marks = append(marks, processorTime(mesh.Process.Pid))
		}
	}
	_ = mesh.Process.Kill()
	if _ = mesh.Wait(); len(marks) < 2 {
		return 0, 0, errors.New("a run of the mesh did not complete")
	}
	return (marks[1] - marks[0]) / meshSteps, mesh.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10, nil
}

func processorTime(pid int) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, thread := range threads {
		text, _ := os.ReadFile(thread)
		first, _, _ := strings.Cut(string(text), " ")
		nanoseconds, _ := strconv.Atoi(first)
		total += time.Duration(nanoseconds)
	}
	return total
}

func meshMilliseconds(ctx context.Context, t *tools) (float64, error) {
	perStep, _, err := meshCost(ctx, t)
	return perStep.Seconds() * 1e3, err
}

func meshMegabytes(ctx context.Context, t *tools) (float64, error) {
	_, peak, err := meshCost(ctx, t)
	return float64(peak) / 1e6, err
}
